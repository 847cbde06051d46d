"""How well a rule graph expands: the fewest rules that any s columns touch."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from assocmem.arrays import Ints
from assocmem.compiled import kernel, step
from assocmem.graph.edges import Edges, edges_of
from assocmem.graph.ensembles import Seed
from assocmem.graph.rules import Rules


@dataclass(frozen=True)
class Expansion:
    """Entry s − 1 of each tuple is about the sets of s columns."""

    neighbours: tuple[int, ...]
    """The fewest rules that such a set was found to touch."""
    worst_sets: tuple[tuple[int, ...], ...]
    """A set that touches so few."""
    exact: tuple[bool, ...]
    """Whether no set touches fewer. Otherwise the true minimum may be lower."""
    degree: int
    """d: the most rules that one column is in."""
    theorem_5: float
    """The adversarial errors that Theorem 5 promises for large graphs of this shape."""

    @property
    def ratios(self) -> tuple[float, ...]:
        """1 − ε for each size: the rules touched, as a share of s × d."""
        return tuple(count / (s * self.degree) for s, count in enumerate(self.neighbours, 1))

    @property
    def certified_errors(self) -> int:
        """The errors that Proposition 2 proves the expander decoder corrects on this graph."""
        proven = [exact and r > 3 / 4 for exact, r in zip(self.exact, self.ratios, strict=True)]
        return [*proven, False].index(False) // 2


def theorem_5_bound(m: int, n: int, d: int) -> float:
    """m² / (2d²n). It is asymptotic, and below 1 at most sizes that fit in a computer."""
    return m**2 / (2 * d**2 * n)


def expansion(
    matrix: Any, largest: int = 8, *, work: int = 50_000_000, seed: Seed = 0
) -> Expansion:
    """The expansion of sets of 1 to `largest` columns.

    Greedy growth from many columns gives an estimate for each size. Branch and bound then makes
    it exact, size by size, until `work` sets have been looked at (the default takes a second).
    """
    rules = Rules.checked(matrix).matrix
    m, n = rules.shape
    if largest < 1 or rules.nnz == 0:
        raise ValueError(
            f"Expansion needs a rule and sets of at least 1 column; got largest = {largest} "
            f"and {rules.nnz} weights."
        )
    largest = min(largest, n)
    edges = edges_of(rules)
    degrees = np.diff(edges.column_start).astype(np.int64)
    shuffled = np.random.default_rng(seed).permutation(n)
    starts = shuffled[np.argsort(degrees[shuffled], kind="stable")][: 1 + work // (n * largest)]
    fewest, sets = np.full(largest, m + 1), np.zeros((largest, largest), np.int64)
    _grow(edges, degrees, starts, fewest, sets)
    exact = [True]  # Growth starts from a column of the lowest degree.
    for size in range(2, largest + 1):
        work = _branch(edges, size, fewest, sets[size - 1], work)
        exact.append(work >= 0)
    return Expansion(
        tuple(fewest.tolist()),
        tuple(tuple(sorted(row[:size].tolist())) for size, row in enumerate(sets, 1)),
        tuple(exact),
        int(degrees.max()),
        theorem_5_bound(m, n, int(degrees.max())),
    )


@kernel
def _grow(edges: Edges, degrees: Ints, starts: Ints, fewest: Ints, sets: Ints) -> None:
    """From each start, keep adding the column that brings the fewest new rules."""
    chosen = np.empty(len(fewest), np.int64)
    for column in starts:
        fresh, touched = degrees.copy(), np.zeros(len(edges.rule_start) - 1, np.bool_)
        count = 0
        for last in range(len(fewest)):
            chosen[last] = column
            count += fresh[column]
            for edge in range(edges.column_start[column], edges.column_start[column + 1]):
                rule = edges.column_rules[edge]
                if not touched[rule]:
                    touched[rule] = True
                    for term in range(edges.rule_start[rule], edges.rule_start[rule + 1]):
                        fresh[edges.rule_columns[term]] -= 1
            fresh[column] = len(touched) + 1
            if count < fewest[last]:
                fewest[last] = count
                for k in range(last + 1):
                    sets[last, k] = chosen[k]
            for other in range(len(fresh)):
                if fresh[other] < fresh[column]:
                    column = other


@kernel
def _branch(edges: Edges, size: int, fewest: Ints, worst: Ints, work: int) -> int:
    """Try every set whose beginnings touch fewer rules than the worst so far.

    Returns the work that is left, which is negative if it ran out.
    """
    n = len(edges.column_start) - 1
    cover, chosen = np.zeros(len(edges.rule_start) - 1, np.int64), np.zeros(size, np.int64)
    depth, column, count = 0, 0, 0
    while work >= 0:
        if column > n - (size - depth):
            if depth == 0:
                break
            depth -= 1
            count -= _cover(edges, chosen[depth], cover, -1)
            column = chosen[depth] + 1
            continue
        work -= 1
        reach = count
        for edge in range(edges.column_start[column], edges.column_start[column + 1]):
            reach += cover[edges.column_rules[edge]] == 0
        if reach < fewest[size - 1]:
            chosen[depth] = column
            if depth == size - 1:
                fewest[depth] = reach
                for k in range(size):
                    worst[k] = chosen[k]
            else:
                count += _cover(edges, column, cover, 1)
                depth += 1
        column += 1
    return work


@step
def _cover(edges: Edges, column: int, cover: Ints, change: int) -> int:
    """Add or remove a column, and return how many rules it alone touches."""
    alone = 0
    for edge in range(edges.column_start[column], edges.column_start[column + 1]):
        rule = edges.column_rules[edge]
        alone += cover[rule] == 0 or cover[rule] + change == 0
        cover[rule] += change
    return alone
