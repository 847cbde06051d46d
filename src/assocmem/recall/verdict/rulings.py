"""From the lightest explanations of a record to what changes in it."""

from typing import Any

from numpy.typing import NDArray

from assocmem.arrays import Floats
from assocmem.compiled import step
from assocmem.recall.findings import (
    AMBIGUOUS,
    CLEAN,
    CONFIRMED_FILL,
    CORRECTION,
    FAILED,
    OFFER,
    REPAIRED,
    RIVAL,
    UNCHECKED,
    UNCONFIRMED_FILL,
)
from assocmem.recall.verdict.case import Case, Setting
from assocmem.recall.verdict.dependence import Probe, mark_dependence, mark_replaceable
from assocmem.recall.verdict.pool import Pool
from assocmem.recall.verdict.search import GIVEN
from assocmem.recall.verdict.tableau import Tableau, push, unfold
from assocmem.recall.verdict.values import (
    is_possible,
    leeway,
    solve_unknowns,
    subtraction_suffices,
    tidy,
)

# Beyond this many explanations, only those that bring a new suspect are reported.
_REPORTED = 128
# A fill this many times less precise than its own rules is a guess, not a forced value.
_BLURRED = 32


@step
def rule_on(
    setting: Setting,
    case: Case,
    probe: Probe,
    tableau: Tableau,
    pool: Pool,
    blanks: int,
    given: Floats,
    found: NDArray[Any],
) -> tuple[int, int]:
    """Write the findings on the record `given`; return its status and their number."""
    edges, size = setting.edges, tableau.size[0]
    cells, explanations = pool.cells[: pool.size[0].cells], pool.size[0].explanations
    if size.pivots == blanks:
        for cell in cells:
            if cell.explanation == 0:
                push(tableau, edges, cell.column, GIVEN)
    if blanks == 0 and subtraction_suffices(tableau, edges, setting.gauge):
        for cell in cells:
            if cell.explanation == 0:
                cell.noise = min(cell.noise, leeway(tableau, edges, cell.column))
                case.record[cell.column] = _less_error(setting, given, cell)
    else:
        for column in range(len(given) if blanks == 0 else 0):
            case.record[column] = given[column]
        if not solve_unknowns(tableau, edges, setting.gauge, setting.limits, case.record):
            return FAILED, 0

    for cell in cells:
        votes = case.votes[cell.column]
        if votes.count == 0:
            votes.error = cell.error
        votes.count += 1
        votes.disputed |= abs(cell.error - votes.error) > 2 * cell.noise
    count = 0
    for cell in cells:
        votes = case.votes[cell.column]
        votes.disputed |= votes.count < explanations
        if cell.explanation == 0 and not votes.disputed:
            count = _note(found, count, cell.column, CORRECTION, case.record[cell.column])
    checkable = True
    if blanks:
        count, checkable = _fill_blanks(setting, case, probe, tableau, cells, blanks, found, count)
    status = CLEAN if checkable else UNCHECKED
    for finding in found[:count]:
        if finding.kind != OFFER:
            possible = is_possible(finding.value, setting.limits[finding.column])
            status = min(status, REPAIRED if possible else FAILED)
    if explanations > 1:
        status, count = (
            min(status, AMBIGUOUS),
            _list_rivals(setting, case, cells, given, found, count),
        )
    for cell in cells:
        votes = case.votes[cell.column]
        votes.count, votes.disputed, votes.listed = 0, False, False
    return status, 0 if status == FAILED or size.full else count


@step
def _fill_blanks(
    setting: Setting,
    case: Case,
    probe: Probe,
    tableau: Tableau,
    cells: NDArray[Any],
    blanks: int,
    found: NDArray[Any],
    count: int,
) -> tuple[int, bool]:
    """Fill the blanks that stay forced when every blamed cell is blank too."""
    for cell in cells:
        rival = cell.explanation > 0 and not case.unknown[cell.column]
        if rival and not push(tableau, setting.edges, cell.column, GIVEN):
            mark_dependence(tableau, case.loose)
        case.unknown[cell.column] = True
    for place in range(tableau.size[0].pivots):  # Only those that will be filled are in question.
        case.replaceable[place] = place >= blanks or case.loose[place]
    _, checkable = mark_replaceable(
        probe, tableau, setting.edges, setting.trust, case.unknown, case.replaceable
    )
    for cell in cells:
        case.unknown[cell.column] = False
    for place in range(blanks):
        if not case.loose[place]:
            column = tableau.pivots[place].column
            kind = _kind_of_fill(setting, probe.mixture, tableau, place, case.replaceable[place])
            count = _note(found, count, column, kind, case.record[column])
    return count, checkable


@step
def _kind_of_fill(
    setting: Setting, mixture: Floats, tableau: Tableau, place: int, replaceable: bool
) -> int:
    edges, pivot = setting.edges, tableau.pivots[place]
    direct = 0.0
    for edge in range(edges.column_start[pivot.column], edges.column_start[pivot.column + 1]):
        index = edges.column_rules[edge]
        direct = max(direct, setting.gauge.absolute[index] / abs(edges.column_weights[edge]))
    if not replaceable and direct == 0:
        return CONFIRMED_FILL
    mixture[pivot.rule] = 1.0
    unfold(tableau, mixture)
    reliable, blur = True, 0.0
    for index in tableau.live[: tableau.size[0].live]:
        reliable &= mixture[index] == 0 or setting.reliable[index]
        blur += abs(mixture[index]) * setting.gauge.absolute[index]
        mixture[index] = 0.0
    if 0 < _BLURRED * direct < blur or (replaceable and not reliable):
        return OFFER
    return UNCONFIRMED_FILL if replaceable else CONFIRMED_FILL


@step
def _list_rivals(
    setting: Setting,
    case: Case,
    cells: NDArray[Any],
    given: Floats,
    found: NDArray[Any],
    count: int,
) -> int:
    first = 0
    while first < len(cells):
        explanation, last = cells[first].explanation, first
        wanted = explanation < _REPORTED
        while last < len(cells) and cells[last].explanation == explanation:
            wanted |= not case.votes[cells[last].column].listed
            case.votes[cells[last].column].listed = True
            last += 1
        for cell in cells[first:last]:
            if wanted and case.votes[cell.column].disputed:
                count = _note(found, count, cell.column, RIVAL, _less_error(setting, given, cell))
                found[count - 1].explanation = explanation
        first = last
    return count


@step
def _less_error(setting: Setting, given: Floats, cell: Any) -> float:
    return tidy(given[cell.column] - cell.error, cell.noise, setting.limits[cell.column])


@step
def _note(found: NDArray[Any], count: int, column: int, kind: int, value: float) -> int:
    finding = found[count]
    finding.column, finding.kind, finding.value, finding.explanation = column, kind, value, 0
    return count + 1
