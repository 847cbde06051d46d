"""The fast path: the l0 decoder, and in the same pass the verdict on the plainest of its results.

A result is plain when the record has no blank, its rules are exact, trust is even, no blamed
column lies in a short dependent set, and the columns that its rules enclose peel: some column
always has a rule to itself. Peeling shows that they are independent with no elimination, so the
explanation has no rival among them. Everything else goes on to the full verdict.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Floats, Ints
from assocmem.compiled import inlined, kernel
from assocmem.graph.edges import Edges, Indices
from assocmem.graph.gaps import is_rounded
from assocmem.recall.decoders.l0 import Worklist, decode
from assocmem.recall.enclosure import Sieve, enclosed_columns
from assocmem.recall.findings import CORRECTION, REPAIRED
from assocmem.recall.units import ANY_UNIT, dividing
from assocmem.recall.verdict.case import Setting
from assocmem.recall.verdict.chance import (
    EVEN,
    is_beyond_chance,
    lightest_weight,
    with_error,
    with_gap,
)
from assocmem.recall.verdict.judge import FEW
from assocmem.recall.verdict.rivals import SHORT, STURDY, UNTESTED, Circuits, classify
from assocmem.recall.verdict.search import Search
from assocmem.recall.verdict.values import SPARE, is_possible, keeps_digits, tidy

_HASTY = 3


@kernel
def decode_and_settle(
    setting: Setting,
    work: Worklist,
    sieve: Sieve,
    circuits: Circuits,
    search: Search,
    records: Floats,
    gaps: Floats,
    slack: Floats,
    rows: Ints,
    proposals: Indices,
    sizes: Ints,
    status: NDArray[np.uint8],
    found: NDArray[Any],
) -> int:
    """Make a proposal for each of `rows`, settle the plain ones, and count their findings."""
    edges, trust, count = setting.edges, setting.trust, 0
    sharers = np.zeros(gaps.shape[1], np.int32)
    for place, row in enumerate(rows):
        # Haste is right 99 times in 100, and far cheaper than making the very best move first.
        for sure_gain in (_HASTY, search.widest):
            sizes[place], broken, enclosed, solved = decode(
                edges, sieve, trust, work, gaps[row], slack[row], proposals[place], sure_gain
            )
            if solved or sure_gain == search.widest:
                break
        blamed = proposals[place, : sizes[place]]
        if not (solved and setting.even_trust):
            continue
        for at, column in enumerate(blamed):  # Now, so that the waits for memory overlap.
            found[count + at].value = records[row, column]
        sturdy = True
        for column in blamed:
            if circuits.kinds[column] == UNTESTED:
                classify(circuits, search, edges, blamed)
            sturdy &= circuits.kinds[column] == STURDY
        touched = _add_rules_that_cancelled(edges, work, blamed, broken)
        if touched > broken:
            enclosed = enclosed_columns(edges, sieve, work.troubled, work.enclosed)
        # A rival must be short, or have two edges to spare for a rule that it alone touches.
        certain = 2 * len(blamed) <= SHORT or len(blamed) * search.widest - broken < 2
        likely = len(blamed) > FEW and _beats_chance(
            setting, work, gaps[row], slack[row], blamed, broken, enclosed
        )
        if not (
            sturdy and (certain or likely) and _peels(edges, work.enclosed[:enclosed], sharers)
        ):
            continue
        if _correct(setting, work, slack[row], blamed, row, found[count:]):
            status[row], count = REPAIRED, count + len(blamed)
    return count


@inlined
def _add_rules_that_cancelled(edges: Edges, work: Worklist, blamed: Indices, count: int) -> int:
    for column in blamed:
        for edge in range(edges.column_start[column], edges.column_start[column + 1]):
            rule = edges.column_rules[edge]
            if not work.troubled[rule]:
                work.troubled[rule], work.rules[count] = True, rule
                count += 1
    return count


@inlined
def _beats_chance(
    setting: Setting,
    work: Worklist,
    gaps: Floats,
    slack: Floats,
    blamed: Indices,
    broken: int,
    enclosed: int,
) -> bool:
    odds, unit, finest, grain = EVEN, ANY_UNIT, np.inf, setting.grain
    for rule in work.rules[:broken]:
        room = slack[rule] / grain[rule]
        unit, finest = dividing(unit, gaps[rule] / grain[rule], room), min(finest, room)
    for rule in work.rules[:broken]:
        odds = with_gap(odds, gaps[rule] / grain[rule], slack[rule] / grain[rule], unit)
    for place, column in enumerate(blamed):
        gap = work.errors[column] * lightest_weight(setting.edges, grain, column)
        odds = with_error(odds, gap, finest, unit, place, enclosed)
    return is_beyond_chance(odds, broken, len(blamed), enclosed)


@inlined
def _peels(edges: Edges, columns: Indices, sharers: NDArray[np.int32]) -> bool:
    """Whether the columns can be removed one by one, each with a rule that no other left has."""
    for column in columns:
        for edge in range(edges.column_start[column], edges.column_start[column + 1]):
            sharers[edges.column_rules[edge]] += 1
    left, before = len(columns), len(columns) + 1
    while 0 < left < before:
        before, left = left, 0
        for column in columns[:before]:
            alone = False
            for edge in range(edges.column_start[column], edges.column_start[column + 1]):
                alone |= sharers[edges.column_rules[edge]] == 1
            for edge in range(edges.column_start[column], edges.column_start[column + 1]):
                sharers[edges.column_rules[edge]] -= alone
            columns[left] = column
            left += not alone
    for column in columns[:left]:
        for edge in range(edges.column_start[column], edges.column_start[column + 1]):
            sharers[edges.column_rules[edge]] = 0
    return left == 0


@inlined
def _correct(
    setting: Setting,
    work: Worklist,
    slack: Floats,
    blamed: Indices,
    row: int,
    found: NDArray[Any],
) -> bool:
    """Take each error from its finding's value; say if that is precise enough and possible."""
    edges, sound = setting.edges, True
    for place, column in enumerate(blamed):
        error, stiffest = work.errors[column], 0.0
        for edge in range(edges.column_start[column], edges.column_start[column + 1]):
            rule, weight = edges.column_rules[edge], edges.column_weights[edge]
            sound &= not is_rounded(setting.gauge, rule, slack[rule])
            sound &= abs(work.gaps[rule]) <= SPARE * slack[rule]
            sound &= keeps_digits(weight * error, setting.gauge.relative[rule], slack[rule])
            stiffest = max(stiffest, abs(weight) / slack[rule])
        value = tidy(found[place].value - error, SPARE / stiffest, setting.limits[column])
        sound &= is_possible(value, setting.limits[column]) & (abs(error) * stiffest > 4)
        finding = found[place]
        finding.row, finding.column, finding.value = row, column, value
        finding.kind, finding.explanation = CORRECTION, 0
    return sound
