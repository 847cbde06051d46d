"""A worklist l0 decoder: make the moves that mend the most rules first."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Bools, Floats
from assocmem.compiled import inlined, step
from assocmem.graph.edges import Edges, Indices
from assocmem.recall.enclosure import Sieve, enclosed_columns

_SEEN, _PROPOSED = 0b011, 0b100  # A column's mark holds a small count and a flag.


class Worklist(NamedTuple):
    """Scratch space, which also holds the outcome for the last record."""

    gaps: Floats
    """What is left of the gaps, and a bound on its uncertainty."""
    noise: Floats
    troubled: Bools
    """Per rule: it was broken, or has a blank."""
    rules: Indices
    """The troubled rules."""
    enclosed: Indices
    """The columns that they enclose."""
    errors: Floats
    """Per column. Only those of the proposed columns are meaningful."""
    waiting: Indices
    marks: NDArray[np.uint8]


def new_worklist(rules: int, columns: int) -> Worklist:
    """Scratch space for a group of this size."""
    return Worklist(
        np.empty(rules),
        np.empty(rules),
        np.empty(rules, np.bool_),
        np.empty(rules + 1, np.uint32),
        np.empty(columns + 1, np.uint32),
        np.empty(columns),
        np.empty(columns + 1, np.uint32),
        np.zeros(columns, np.uint8),
    )


@inlined
def commonest_ratio(
    edges: Edges, column: int, gaps: Floats, noise: Floats
) -> tuple[int, float, float]:
    """The error in a column that would mend the most rules: how many, it, and its noise."""
    first, last = edges.column_start[column], edges.column_start[column + 1]
    most, best, best_noise = 0, 0.0, 0.0
    for edge in range(first, last):
        if most >= last - edge:
            break
        rule, scale = edges.column_rules[edge], 1 / edges.column_weights[edge]
        if not abs(gaps[rule]) > noise[rule]:
            continue
        error, error_noise = gaps[rule] * scale, noise[rule] * abs(scale)
        error_noise += 2.0**-51 * abs(error)
        mended = 0
        for other in range(edge, last):
            rule, weight = edges.column_rules[other], edges.column_weights[other]
            equal = abs(gaps[rule] - error * weight) <= noise[rule] + error_noise * abs(weight)
            mended += equal & (abs(gaps[rule]) > noise[rule])
        if mended > most:
            most, best, best_noise = mended, error, error_noise
    return most, best, best_noise


@inlined
def subtract_error(
    edges: Edges, column: int, error: float, error_noise: float, gaps: Floats, noise: Floats
) -> int:
    """Take an error out of the gaps, and return the change in the number of broken rules."""
    change = 0
    for edge in range(edges.column_start[column], edges.column_start[column + 1]):
        rule, weight = edges.column_rules[edge], edges.column_weights[edge]
        change -= abs(gaps[rule]) > noise[rule]
        gaps[rule] -= error * weight
        noise[rule] += error_noise * abs(weight)
        change += abs(gaps[rule]) > noise[rule]
    return change


@inlined
def decode(
    edges: Edges,
    sieve: Sieve,
    trust: Floats,
    work: Worklist,
    measured: Floats,
    slack: Floats,
    proposal: Indices,
    sure_gain: int,
) -> tuple[int, int, int, bool]:
    """Propose wrong cells for one record, leaving aside the rules that have a blank.

    A move that mends `sure_gain` more rules than it breaks is made at once; others wait their turn.
    Returns the numbers of cells, of troubled rules and of enclosed columns, and whether the
    record has no blank and every gap is accounted for.
    """
    gaps, noise, left = work.gaps, work.noise, 0
    for rule in range(len(gaps)):
        gaps[rule], noise[rule] = measured[rule], slack[rule]
        work.troubled[rule] = not abs(measured[rule]) <= slack[rule]
        left += abs(measured[rule]) > slack[rule]
    troubled = np.uint64(0)
    for rule in range(len(gaps)):
        work.rules[troubled] = rule
        troubled += np.uint64(work.troubled[rule])
    complete = left == np.int64(troubled)
    # Unless errors cancel, every rule of a wrong cell is broken: those cells come first.
    enclosed = enclosed_columns(edges, sieve, work.troubled, work.enclosed)
    waiting, size, needed, widened = work.enclosed[:enclosed], 0, sure_gain, False
    while left:
        kept, best_gain, before = 0, 0, left
        for column in waiting:
            sound, failing = _count_rules(edges, column, gaps, noise)
            if failing <= sound or trust[column] == np.inf:
                continue
            mended, error, error_noise = commonest_ratio(edges, column, gaps, noise)
            gain = mended - sound if mended > 1 or failing == 1 else 0
            if gain >= needed and size < len(proposal):
                left += subtract_error(edges, column, error, error_noise, gaps, noise)
                again = work.marks[column] & _PROPOSED
                work.errors[column] = work.errors[column] + error if again else error
                work.marks[column], proposal[size] = _PROPOSED, column
                size += not again
            else:
                work.waiting[kept] = column
                kept, best_gain = kept + 1, max(best_gain, gain)
        waiting = work.waiting[:kept]
        if left < before:
            needed, widened = sure_gain, False
        elif not widened:
            waiting, widened = work.waiting[: _list_suspects(edges, work, complete)], True
        elif 0 < best_gain < needed:
            needed = best_gain
        else:
            break
    for column in proposal[:size]:
        work.marks[column] = 0
    return size, int(np.int64(troubled)), enclosed, complete and left == 0


@inlined
def _count_rules(edges: Edges, column: int, gaps: Floats, noise: Floats) -> tuple[int, int]:
    sound, failing = 0, 0
    for edge in range(edges.column_start[column], edges.column_start[column + 1]):
        rule = edges.column_rules[edge]
        sound += abs(gaps[rule]) <= noise[rule]
        failing += abs(gaps[rule]) > noise[rule]
    return sound, failing


@step
def _list_suspects(edges: Edges, work: Worklist, complete: bool) -> int:
    """List the columns with two broken rules, or with one that may be all they have."""
    count = np.uint64(0)
    for rule in range(len(work.gaps)):
        if abs(work.gaps[rule]) > work.noise[rule]:
            for edge in range(edges.rule_start[rule], edges.rule_start[rule + 1]):
                column = edges.rule_columns[edge]
                several = edges.column_start[column + 1] - edges.column_start[column] > 1
                seen = work.marks[column] & _SEEN
                work.waiting[count] = column
                count += np.uint64(seen == (several & complete))
                work.marks[column] += seen < 2
    for column in range(len(work.marks)):
        work.marks[column] &= _PROPOSED
    return int(np.int64(count))
