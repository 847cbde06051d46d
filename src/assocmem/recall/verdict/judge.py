"""Judge a proposal: find the lightest explanations, show that they are, and rule on them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Floats, Ints
from assocmem.compiled import kernel, step
from assocmem.graph.edges import Indices
from assocmem.graph.gaps import measure_rule
from assocmem.recall.findings import FAILED, UNSETTLED
from assocmem.recall.units import Unit
from assocmem.recall.verdict.case import Case, Setting
from assocmem.recall.verdict.chance import (
    Odds,
    is_beyond_chance,
    lightest_weight,
    weigh_gaps,
    with_error,
)
from assocmem.recall.verdict.dependence import Probe, mark_dependence, mark_replaceable
from assocmem.recall.verdict.pool import TIE, Pool, empty, offer
from assocmem.recall.verdict.rivals import Circuits, classify, gather_rivals
from assocmem.recall.verdict.rulings import rule_on
from assocmem.recall.verdict.search import DEEPEST, GIVEN, Search, search_lightest
from assocmem.recall.verdict.tableau import Tableau, is_explained, load, pop_to, push, set_gap
from assocmem.recall.verdict.values import remeasure

FEW = 4
"""Explanations of at most this many cells get an exact search in a group of any size."""
THOROUGH_BUDGET = 3_000_000
"""Steps of exact search, a few nanoseconds each."""
_PROVEN, _IMPOSSIBLE, _UNPROVEN = 0, 1, 2


class Policy(NamedTuple):
    """How hard to look for explanations other than the one proposed."""

    budget: int
    """The steps that one exact search may take."""
    search_up_to: int
    """Proposals of at most this many cells are judged by exact search first."""
    own_cells: int
    """Search for explanations of at most this many cells where the proposal is none."""
    only_veto: bool
    """A lighter explanation rejects the proposal instead of replacing it."""


class Scratch(NamedTuple):
    """Everything that one thread needs to judge records in one group."""

    case: Case
    tableau: Tableau
    search: Search
    probe: Probe
    pool: Pool
    circuits: Circuits


@kernel
def judge_records(
    setting: Setting,
    scratch: Scratch,
    policy: Policy,
    records: Floats,
    gaps: Floats,
    slack: Floats,
    rows: Ints,
    proposals: Indices,
    sizes: Ints,
    status: NDArray[np.uint8],
    found: NDArray[Any],
) -> tuple[int, int]:
    """Judge `rows` in order, while `found` has room; return how many, and their findings.

    The proposal for `rows[i]` blames the columns `proposals[i, :sizes[i]]`.
    """
    case, tableau, _, probe, pool, _ = scratch
    count = 0
    for place, row in enumerate(rows):
        if count + len(pool.cells) + len(tableau.rules) > len(found):
            return place, count
        load(tableau, gaps[row], slack[row])
        blanks = _take_blanks(setting, case, tableau, records[row])
        outcome = _find_lightest(setting, scratch, policy, blanks, proposals[place, : sizes[place]])
        if outcome == _PROVEN:
            verdict, added = rule_on(
                setting, case, probe, tableau, pool, blanks, records[row], found[count:]
            )
            for finding in found[count : count + added]:
                finding.row = row
            count += added
            status[row] = FAILED if tableau.size[0].full else verdict
        else:
            status[row] = FAILED if outcome == _IMPOSSIBLE else UNSETTLED
        for column in range(len(case.unknown) if blanks else 0):
            case.unknown[column] = False
    return len(rows), count


@step
def _take_blanks(setting: Setting, case: Case, tableau: Tableau, given: Floats) -> int:
    """Make the blanks unknown, and return how many of them are independent."""
    size = tableau.size[0]
    live, any_blank = tableau.live[: size.live], False
    for index in live:
        any_blank |= np.isnan(tableau.rules[index].gap)
    if not any_blank:
        return 0
    for column in range(len(given)):
        case.unknown[column] = np.isnan(given[column])
        case.record[column] = 0.0 if case.unknown[column] else given[column]
    for index in live:
        gap, slack = measure_rule(setting.gauge, index, case.record)
        set_gap(tableau.rules[index], gap, slack)
    for place in range(len(case.loose)):
        case.loose[place] = False
    for column in range(len(given)):
        if case.unknown[column] and not push(tableau, setting.edges, np.uint32(column), GIVEN):
            mark_dependence(tableau, case.loose)
    # Whole stand-ins for the blanks keep the gaps of whole records small and exact.
    for pivot in tableau.pivots[: size.pivots]:
        case.record[pivot.column] = -np.rint(tableau.rules[pivot.rule].gap)
    remeasure(tableau, setting.gauge, case.record)
    return int(size.pivots)


@step
def _find_lightest(
    setting: Setting, scratch: Scratch, policy: Policy, blanks: int, proposal: Indices
) -> int:
    """Leave the lightest explanations in the pool, if it can be shown that they are."""
    case, tableau, search, _, pool, _ = scratch
    gaps = weigh_gaps(tableau, setting.grain)
    cells = _take_proposal(setting, case, tableau, pool, blanks, proposal)
    weight = pool.size[0].weight
    if cells == 0:
        return _PROVEN
    if cells > policy.search_up_to and _stands(setting, scratch, blanks, gaps):
        return _PROVEN

    pop_to(tableau, setting.edges, blanks)
    empty(pool, weight)
    # A modest explanation that the gaps are too poor to vouch for may still be proven.
    budget = THOROUGH_BUDGET if policy.search_up_to < cells <= 2 * FEW else policy.budget
    if search_lightest(
        search, tableau, setting.edges, pool, blanks, setting.trust, setting.least_trust,
        policy.own_cells if cells < 0 else DEEPEST, budget,
    ):  # fmt: skip
        vetoed = policy.only_veto and pool.size[0].weight < weight * (1 - TIE)
        return _IMPOSSIBLE if vetoed or pool.size[0].explanations == 0 else _PROVEN
    if 0 < cells <= policy.search_up_to and pool.size[0].weight >= weight * (1 - TIE):
        _take_proposal(setting, case, tableau, pool, blanks, proposal)
        if _stands(setting, scratch, blanks, gaps):
            return _PROVEN
    return _UNPROVEN


@step
def _take_proposal(
    setting: Setting, case: Case, tableau: Tableau, pool: Pool, blanks: int, proposal: Indices
) -> int:
    """Put the cells that a proposal needs into tableau and pool. -1 if it explains nothing."""
    empty(pool, np.inf)
    for _ in range(2):  # The second time, without the cells whose error came out as zero.
        pop_to(tableau, setting.edges, blanks)
        for column in proposal:
            if setting.trust[column] < np.inf:
                push(tableau, setting.edges, column, GIVEN)
        if tableau.size[0].full or not is_explained(tableau):
            return -1
        needed = 0
        for pivot in tableau.pivots[blanks : tableau.size[0].pivots]:
            case.blamed[needed] = pivot.column
            needed += abs(tableau.rules[pivot.rule].gap) > tableau.rules[pivot.rule].noise
        if blanks + needed == tableau.size[0].pivots:
            offer(pool, tableau, blanks, setting.trust)
            return needed
        proposal = case.blamed[:needed]
    return -1


@step
def _stands(setting: Setting, scratch: Scratch, blanks: int, gaps: tuple[Odds, Unit, int]) -> bool:
    """The argument for large explanations: beyond chance, and with every near rival known."""
    case, tableau, search, probe, pool, circuits = scratch
    cells = tableau.size[0].pivots - blanks
    for place in range(blanks + cells):
        case.replaceable[place] = place < blanks
    for column in case.blamed[:cells]:
        case.unknown[column] = True
    enclosed, _ = mark_replaceable(
        probe, tableau, setting.edges, setting.trust, case.unknown, case.replaceable
    )
    for column in case.blamed[:cells]:
        case.unknown[column] = False
    (odds, unit, broken), choices = gaps, enclosed - blanks
    for place, pivot in enumerate(tableau.pivots[blanks : blanks + cells]):
        rule = tableau.rules[pivot.rule]
        weight = lightest_weight(setting.edges, setting.grain, pivot.column)
        odds = with_error(odds, rule.gap * weight, rule.noise * weight, unit, place, choices)
    if not is_beyond_chance(odds, broken, cells, choices):
        return False
    classify(circuits, search, setting.edges, case.blamed[:cells])
    return gather_rivals(setting, case, search, tableau, pool, circuits.kinds, blanks)
