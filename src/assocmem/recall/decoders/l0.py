"""A worklist l0 decoder: make the moves that mend the most rules first."""

import numpy as np

from assocmem.arrays import Bools, Floats, Ints
from assocmem.compiled import kernel, step
from assocmem.graph.edges import Edges, Indices
from assocmem.recall.enclosure import Filing, enclosed_columns


@step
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


@step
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


@kernel
def propose_by_l0(
    edges: Edges,
    filing: Filing,
    trust: Floats,
    measured: Floats,
    slack: Floats,
    rows: Ints,
    proposals: Indices,
    sizes: Ints,
) -> None:
    """Propose wrong cells for each of `rows`. Rules that have a blank are left aside."""
    rules, columns = measured.shape[1], len(trust)
    gaps, noise = np.empty(rules), np.empty(rules)
    broken, inside = np.empty(rules + 1, np.uint32), np.empty(rules, np.bool_)
    worklist = np.empty(columns + 1, np.uint32)
    listed, blamed = np.zeros(columns, np.bool_), np.zeros(columns, np.bool_)
    for place, row in enumerate(rows):
        left = 0
        for rule in range(rules):
            gaps[rule], noise[rule] = measured[row, rule], slack[row, rule]
            inside[rule] = not abs(gaps[rule]) <= noise[rule]
            left += abs(gaps[rule]) > noise[rule]
        count = 0
        for rule in range(rules):
            broken[count] = rule
            count += inside[rule]
        # Unless errors cancel, every rule of a wrong cell is broken: those cells come first.
        waiting = enclosed_columns(edges, filing, broken[:count], inside, worklist)
        size, needed, complete = 0, 3, False
        while left:
            kept, best_gain, before = 0, 0, left
            for column in worklist[:waiting]:
                sound, failing = _count_rules(edges, column, gaps, noise)
                if failing <= sound or trust[column] == np.inf:
                    continue
                mended, error, error_noise = commonest_ratio(edges, column, gaps, noise)
                gain = mended - sound if mended > 1 or failing == 1 else 0
                if gain >= needed and size < rules:
                    left += subtract_error(edges, column, error, error_noise, gaps, noise)
                    proposals[place, size] = column
                    size += not blamed[column]
                    blamed[column] = True
                else:
                    worklist[kept] = column
                    kept, best_gain = kept + 1, max(best_gain, gain)
            waiting = kept
            if left < before:
                needed, complete = 3, False
            elif not complete and best_gain < 2:
                waiting, complete = _neighbours(edges, gaps, noise, listed, worklist), True
            elif 0 < best_gain < needed:
                needed = best_gain
            else:
                break
        for column in proposals[place, :size]:
            blamed[column] = False
        sizes[place] = size


@step
def _count_rules(edges: Edges, column: int, gaps: Floats, noise: Floats) -> tuple[int, int]:
    sound, failing = 0, 0
    for rule in edges.column_rules[edges.column_start[column] : edges.column_start[column + 1]]:
        sound += abs(gaps[rule]) <= noise[rule]
        failing += abs(gaps[rule]) > noise[rule]
    return sound, failing


@step
def _neighbours(edges: Edges, gaps: Floats, noise: Floats, listed: Bools, found: Indices) -> int:
    count = 0
    for rule in range(len(gaps)):
        if abs(gaps[rule]) > noise[rule]:
            for column in edges.rule_columns[edges.rule_start[rule] : edges.rule_start[rule + 1]]:
                found[count] = column
                count += not listed[column]
                listed[column] = True
    for column in found[:count]:
        listed[column] = False
    return count
