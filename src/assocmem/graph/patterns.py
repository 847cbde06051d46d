"""Patterns of bounded integers: the non-binary memory of Kumar, Salavati and Shokrollahi."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from assocmem.arrays import Floats, Ints
from assocmem.compiled import kernel, step
from assocmem.graph.edges import Edges, edges_of
from assocmem.graph.ensembles import Seed
from assocmem.graph.nonnegative import regular_rules

# A search that succeeds at all nearly always does so well within this many steps per column.
_STEPS_PER_COLUMN = 2000
# A cell that has moved rests for up to this many steps, so that the search cannot just undo it.
_LONGEST_REST = 8


def bounded_patterns(
    rules: sparse.csr_array, offsets: ArrayLike, count: int, *, alphabet: int, seed: Seed = 0
) -> Ints:
    """Patterns over 0..alphabet − 1 with `rules @ pattern == offsets`, one per row.

    Each is found by tabu search from its own random start, so they are independent but only
    roughly uniform. Finding one is NP-hard in general: rules that are too tight are refused.
    """
    if alphabet < 2:
        raise ValueError(f"alphabet must have at least 2 values; got {alphabet}.")
    targets = np.zeros(rules.shape[0]) + np.asarray(offsets, dtype=np.float64)
    if (rules.data % 1).any() or (targets % 1).any():
        raise ValueError("Bounded patterns need rules with whole weights and offsets.")
    rng = np.random.default_rng(seed)
    edges = edges_of(rules)
    patterns = rng.integers(alphabet, size=(count, rules.shape[1]))
    for pattern in patterns:
        noise = int(rng.integers(2**62))
        if not _search(edges, pattern, rules @ pattern - targets, alphabet, noise):
            raise ValueError(
                f"No pattern found in {_STEPS_PER_COLUMN * len(pattern):,} steps; there may be "
                "none. Use fewer rules, or fewer rules per column."
            )
    return patterns


def generated_patterns(dimension: int, n: int, d: int, count: int, *, seed: Seed = 0) -> Ints:
    """Patterns uG over 0..d, for random bits u and a 0/1 generator G with d ones per column."""
    rng = np.random.default_rng(seed)
    generator = regular_rules(dimension, n, d, seed=rng)
    return np.asarray(rng.integers(2, size=(count, dimension)) @ generator, dtype=np.int64)


def log2_guaranteed_patterns(rules: sparse.csr_array, alphabet: int) -> float:
    """By pigeonhole, some offsets of these whole-number rules store 2 to this power patterns."""
    outcomes = abs(rules).sum(axis=1) * (alphabet - 1) + 1
    return float(rules.shape[1] * math.log2(alphabet) - np.log2(outcomes).sum())


@kernel
def _search(edges: Edges, pattern: Ints, gaps: Floats, alphabet: int, noise: int) -> bool:
    """Step one cell at a time, always the one that leaves Σ gap² lowest, until that is zero."""
    width = len(pattern)
    slope, curve, resting = np.zeros(width), np.zeros(width), np.zeros(width, np.int64)
    for column in range(width):
        for edge in range(edges.column_start[column], edges.column_start[column + 1]):
            slope[column] += 2 * edges.column_weights[edge] * gaps[edges.column_rules[edge]]
            curve[column] += edges.column_weights[edge] ** 2
    misfit = 0.0
    for gap in gaps:
        misfit += gap * gap
    for now in range(_STEPS_PER_COLUMN * width):
        if misfit == 0:
            break
        noise = noise * 6364136223846793005 + 1442695040888963407  # Knuth's generator.
        column = ((noise >> 33) & 0x7FFFFFFF) % width
        best, mover, move = np.inf, -1, 0
        for _ in range(width):  # Ties go to the first from a random start.
            column = column + 1 if column + 1 < width else 0
            rise = pattern[column] == 0 or (slope[column] < 0 and pattern[column] < alphabet - 1)
            change = curve[column] + (slope[column] if rise else -slope[column])
            if change < best and resting[column] <= now and curve[column] > 0:
                best, mover, move = change, column, 1 if rise else -1
        if mover >= 0:
            misfit += best
            pattern[mover] += move
            resting[mover] = now + 2 + ((noise >> 20) & 0xFFF) % _LONGEST_REST
            _shift_slopes(edges, mover, move, slope)
    return misfit == 0


@step
def _shift_slopes(edges: Edges, column: int, move: int, slope: Floats) -> None:
    for edge in range(edges.column_start[column], edges.column_start[column + 1]):
        rule, shift = edges.column_rules[edge], 2 * move * edges.column_weights[edge]
        for term in range(edges.rule_start[rule], edges.rule_start[rule + 1]):
            slope[edges.rule_columns[term]] += shift * edges.rule_weights[term]
