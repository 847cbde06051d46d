"""The lightest explanations found for one record."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Floats
from assocmem.compiled import step
from assocmem.recall.verdict.tableau import Tableau

# Sums of trust weights that differ by less than this share are equally light.
TIE = 1e-9
_MOST_EXPLANATIONS = 4096

_CELL = np.dtype([("explanation", "u4"), ("column", "u4"), ("error", "f8"), ("noise", "f8")])
_SIZE = np.dtype([("explanations", "i8"), ("cells", "i8"), ("weight", "f8"), ("full", "i8")])


class Pool(NamedTuple):
    """The wrong cells of each explanation, one explanation after another."""

    cells: NDArray[Any]
    signatures: NDArray[np.uint64]
    size: NDArray[Any]


def new_pool(rules: int) -> Pool:
    """Room for the explanations of a group with that many rules."""
    cells = min(rules, 16) * _MOST_EXPLANATIONS + 16 * rules
    return Pool(np.empty(cells, _CELL), np.empty(_MOST_EXPLANATIONS, np.uint64), np.zeros(1, _SIZE))


@step
def empty(pool: Pool, heaviest: float) -> None:
    """Forget all explanations, and take none heavier than this."""
    size = pool.size[0]
    size.explanations, size.cells, size.weight, size.full = 0, 0, heaviest, False


@step
def offer(pool: Pool, tableau: Tableau, blanks: int, trust: Floats) -> None:
    """Add the explanation in the tableau, whose first pivots are blanks, if it is light enough."""
    weight, signature = 0.0, np.uint64(0)
    pivots = tableau.pivots[blanks : tableau.size[0].pivots]
    for pivot in pivots:
        if abs(tableau.rules[pivot.rule].gap) > tableau.rules[pivot.rule].noise:
            weight += trust[pivot.column]
            signature += _scrambled(pivot.column)
    size = pool.size[0]
    if weight > size.weight * (1 + TIE):
        return
    if weight < size.weight * (1 - TIE):
        empty(pool, weight)
    for known in pool.signatures[: size.explanations]:
        if known == signature:
            return
    if size.explanations == len(pool.signatures) or size.cells + len(pivots) > len(pool.cells):
        size.full = True
        return
    for pivot in pivots:
        rule, cell = tableau.rules[pivot.rule], pool.cells[size.cells]
        cell.explanation, cell.column = size.explanations, pivot.column
        cell.error, cell.noise = rule.gap, rule.noise
        size.cells += abs(rule.gap) > rule.noise
    pool.signatures[size.explanations] = signature
    size.explanations += 1


@step
def _scrambled(column: int) -> np.uint64:
    bits = np.uint64(column + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return bits ^ (bits >> np.uint64(29))
