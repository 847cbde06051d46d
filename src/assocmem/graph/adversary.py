"""A search for error patterns that are hard to decode because they hide from the rules."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from assocmem.arrays import Floats, Ints
from assocmem.compiled import kernel, step
from assocmem.graph.edges import Edges, edges_of
from assocmem.graph.ensembles import Seed
from assocmem.graph.rules import Rules

# After the first pass places the errors, later ones move each to a better cell; few then move.
_PASSES = 4
# Gaps cancel when what is left is this small a share of either.
_CANCELLED = 1e-9


def adversarial_errors(
    matrix: Any,
    count: int,
    errors: int,
    *,
    values: Sequence[float] = (-4, -3, -2, -1, 1, 2, 3, 4),
    seed: Seed = 0,
) -> Floats:
    """`count` rows of `errors` non-zeros from `values`, placed to break as few rules as possible.

    Such errors share their rules and cancel in them, which is what poor expansion allows. Each
    row is a local optimum around one random error: not proven to be the worst, and, when nothing
    can cancel, hard only for decoders that rely on expansion.
    """
    rules = Rules.checked(matrix).matrix
    n = rules.shape[1]
    if not 0 <= errors <= n:
        raise ValueError(f"errors must lie between 0 and n = {n}; got {errors}.")
    allowed = np.array(values, dtype=np.float64)
    if allowed.size == 0 or not (np.isfinite(allowed) & (allowed != 0)).all():
        raise ValueError(f"values must be finite and non-zero; got {values!r}.")
    rng, edges = np.random.default_rng(seed), edges_of(rules)
    patterns = np.zeros((count, n))
    for pattern in patterns if errors else ():
        _conspire(edges, rng.permutation(n), rng.permutation(allowed), errors, pattern)
    return patterns


@kernel
def _conspire(edges: Edges, order: Ints, values: Floats, errors: int, pattern: Floats) -> None:
    gaps, cells = np.zeros(len(edges.rule_start) - 1), np.zeros(errors, np.int64)
    _add(edges, order[0], values[0], pattern, gaps)
    for turn in range(_PASSES):
        for slot in range(1, errors):
            if turn > 0:
                _add(edges, cells[slot], -pattern[cells[slot]], pattern, gaps)
            fewest, best = len(gaps) + 1, 0.0
            for column in order:
                if pattern[column] != 0:
                    continue
                for value in values:
                    broken = 0
                    for edge in range(edges.column_start[column], edges.column_start[column + 1]):
                        gap = gaps[edges.column_rules[edge]]
                        broken += _sum(gap, value * edges.column_weights[edge]) != 0
                        broken -= gap != 0
                    if broken < fewest:
                        fewest, cells[slot], best = broken, column, value
            _add(edges, cells[slot], best, pattern, gaps)


@step
def _add(edges: Edges, column: int, value: float, pattern: Floats, gaps: Floats) -> None:
    pattern[column] += value
    for edge in range(edges.column_start[column], edges.column_start[column + 1]):
        rule = edges.column_rules[edge]
        gaps[rule] = _sum(gaps[rule], value * edges.column_weights[edge])


@step
def _sum(gap: float, part: float) -> float:
    return gap + part if abs(gap + part) > _CANCELLED * abs(part) else 0.0
