"""Rivals of an explanation that is too large for exact search.

A rival that brings in one new cell is found by linear algebra. One that brings in more must
cancel as many old cells, which takes both a short dependent set of columns and a coincidence of
values: exact search looks for those around every pair of cells that lies in such a set.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Floats
from assocmem.compiled import step
from assocmem.graph.edges import Edges, Indices
from assocmem.recall.verdict.case import Case, Setting
from assocmem.recall.verdict.pool import TIE, Pool, empty
from assocmem.recall.verdict.search import GIVEN, Search, search_lightest
from assocmem.recall.verdict.tableau import Tableau, pop_to, push, set_gap
from assocmem.recall.verdict.values import any_rounded

SHORT = 4
"""A dependent set of at most this many columns is short."""
UNTESTED, STURDY, FRAGILE = 0, 1, 2
_COLUMN_BUDGET = 200_000
_RECORD_BUDGET = 30_000_000


class Circuits(NamedTuple):
    """Which columns lie in a short dependent set: found when first needed, kept with the memory."""

    kinds: NDArray[np.uint8]
    tableau: Tableau
    pool: Pool
    unit_trust: Floats


@step
def classify(circuits: Circuits, search: Search, edges: Edges, columns: Indices) -> None:
    """Classify those of the columns that are untested."""
    for column in columns:
        if circuits.kinds[column] == UNTESTED:
            _classify(circuits, search, edges, column)


@step
def _classify(circuits: Circuits, search: Search, edges: Edges, column: int) -> None:
    """Look for other columns that explain an error in this one."""
    tableau, size = circuits.tableau, circuits.tableau.size[0]
    first, last = edges.column_start[column], edges.column_start[column + 1]
    if _overlaps_are_slight(search, edges, column):
        circuits.kinds[column] = STURDY
        return
    for edge in range(first, last):
        rule, weight = tableau.rules[edges.column_rules[edge]], edges.column_weights[edge]
        set_gap(rule, weight, 1e-9 * abs(weight))
        rule.live, tableau.live[edge - first] = True, edges.column_rules[edge]
    size.live, search.barred[column] = last - first, True
    empty(circuits.pool, SHORT - 1.0)
    search_lightest(
        search, tableau, edges, circuits.pool, size.pivots, circuits.unit_trust, 1.0,
        np.int64(SHORT - 1), np.int64(_COLUMN_BUDGET),
    )  # fmt: skip
    for index in tableau.live[: size.live]:
        set_gap(tableau.rules[index], 0.0, 0.0)
        tableau.rules[index].live = False
    search.barred[column] = False
    circuits.kinds[column] = FRAGILE if circuits.pool.size[0].explanations else STURDY


@step
def _overlaps_are_slight(search: Search, edges: Edges, column: int) -> bool:
    """Whether a short set is ruled out because too few columns cannot share all its rules."""
    rules = edges.column_rules[edges.column_start[column] : edges.column_start[column + 1]]
    surplus = 0  # The rules that other columns share with this one, beyond one each.
    for rule in rules:
        for other in edges.rule_columns[edges.rule_start[rule] : edges.rule_start[rule + 1]]:
            surplus += search.barred[other] & (other != column)
            search.barred[other] = True
    for rule in rules:
        for other in edges.rule_columns[edges.rule_start[rule] : edges.rule_start[rule + 1]]:
            search.barred[other] = False
    return SHORT - 1 + surplus < len(rules)


@step
def gather_rivals(
    setting: Setting,
    case: Case,
    search: Search,
    tableau: Tableau,
    pool: Pool,
    kinds: NDArray[np.uint8],
    blanks: int,
) -> bool:
    """Add to the pool the rivals of the explanation in the tableau; say whether it still stands."""
    edges, size = setting.edges, tableau.size[0]
    blamed, weight = case.blamed[: size.pivots - blanks], pool.size[0].weight
    rounded = any_rounded(tableau, setting.gauge)
    deadline = size.work + _RECORD_BUDGET
    for one in range(len(blamed)):
        fragile = kinds[blamed[one]] == FRAGILE
        # Rounding lets columns that are only nearly dependent stand in for each other.
        if not (fragile or rounded or case.replaceable[blanks + one]):
            continue
        for other in range(one, len(blamed) if fragile else one + 1):
            if other > one and kinds[blamed[other]] != FRAGILE:
                continue
            pop_to(tableau, edges, blanks)
            for place in range(len(blamed)):
                if place != one and place != other:
                    push(tableau, edges, blamed[place], GIVEN)
            search_lightest(
                search, tableau, edges, pool, blanks, setting.trust, setting.least_trust,
                1 + (other > one), deadline - size.work,
            )  # fmt: skip
            lighter = pool.size[0].weight < weight * (1 - TIE)
            if lighter or size.work > deadline or size.full or pool.size[0].full:
                return False
            pop_to(tableau, edges, blanks)
    return True
