"""Which cells outside the unknowns could stand in for one of them."""

from typing import NamedTuple

import numpy as np

from assocmem.arrays import Bools, Floats
from assocmem.compiled import step
from assocmem.graph.edges import Edges, Indices
from assocmem.recall.enclosure import Sieve, enclosed_columns
from assocmem.recall.verdict.tableau import Tableau, transform, unfold

# Far above rounding error, so that no dependent column is missed; each hit is then verified.
_VANISHED = 1e-6


class Probe(NamedTuple):
    """Scratch space for a random implied rule, in which only dependent columns vanish."""

    sieve: Sieve
    random: Floats
    mixture: Floats
    inside: Bools
    enclosed: Indices


def new_probe(sieve: Sieve, random: Floats) -> Probe:
    """Scratch space, given a fixed random weight for each rule."""
    enclosed = np.empty(len(sieve.passed) + 1, np.uint32)
    return Probe(sieve, random, np.zeros(len(random)), np.zeros(len(random), np.bool_), enclosed)


@step
def mark_dependence(tableau: Tableau, marks: Bools) -> None:
    """Mark the pivots on which the column that was last transformed depends."""
    for index in tableau.image[: tableau.size[0].image]:
        rule = tableau.rules[index]
        if rule.pivot >= 0 and rule.image:
            marks[rule.pivot] = True


@step
def mark_replaceable(
    probe: Probe, tableau: Tableau, edges: Edges, trust: Floats, unknown: Bools, marks: Bools
) -> tuple[int, bool]:
    """Mark the pivots that would no longer be forced if one more unlocked cell were unknown.

    Returns how many columns have no rule outside the unknowns' rules, and whether any rule is
    left to check.
    """
    live = tableau.live[: tableau.size[0].live]
    for index in live:
        probe.inside[index] = True
        probe.mixture[index] = probe.random[index] * (tableau.rules[index].pivot < 0)
    unfold(tableau, probe.mixture)
    count = enclosed_columns(edges, probe.sieve, probe.inside, probe.enclosed)
    checkable, all_marked = len(live) < len(tableau.rules), False
    for column in probe.enclosed[:count]:
        if unknown[column]:
            continue
        total, bulk = 0.0, 0.0
        for edge in range(edges.column_start[column], edges.column_start[column + 1]):
            part = edges.column_weights[edge] * probe.mixture[edges.column_rules[edge]]
            total += part
            bulk += abs(part)
        if bulk == 0 and all_marked:
            continue
        if abs(total) > _VANISHED * bulk or transform(tableau, edges, column) >= 0:
            checkable = True
        elif trust[column] < np.inf:
            mark_dependence(tableau, marks)
            all_marked = True
            for place in range(tableau.size[0].pivots):
                all_marked &= marks[place]
    for index in live:
        probe.inside[index], probe.mixture[index] = False, 0.0
    return count, checkable
