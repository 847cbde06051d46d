"""The values that an explanation gives its cells."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Floats
from assocmem.compiled import inlined, step
from assocmem.graph.edges import Edges
from assocmem.graph.gaps import Gauge, is_rounded, measure_rule
from assocmem.recall.verdict.tableau import Tableau, replay, set_gap

LIMITS = np.dtype(
    [("lowest", "f8"), ("highest", "f8"), ("steps", "f8"), ("whole", "?")], align=True
)
"""What a column can hold. `steps` is 10 to its number of decimals, or 0 when that is unknown."""

SPARE = 0.25
"""The share of a rule's slack that one inexact step may use up."""

_POWERS_OF_TEN = 10.0 ** np.arange(23)  # The ones that a float64 holds exactly.
_REFINEMENTS = 24  # Each gains some 13 digits, and an error can be 1e308.
_SWEEPS = 60


@inlined
def tidy(value: float, noise: float, limits: Any) -> float:
    """The plainest number within `noise` of `value`: 12.34, not 12.340000000000002."""
    if limits.steps and abs(np.rint(value * limits.steps) / limits.steps - value) <= noise:
        value = np.rint(value * limits.steps) / limits.steps
    elif noise < 1e-3 and abs(np.rint(value) - value) <= noise:
        value = np.rint(value)
    elif 0 < noise < 1e-3:
        # On a grid a thousand times the noise, a near miss is rounding error and not luck.
        steps = _POWERS_OF_TEN[min(max(int(-0.301 * math.frexp(noise)[1]) - 3, 0), 22)]
        if abs(np.rint(value * steps) / steps - value) <= noise:
            value = np.rint(value * steps) / steps
    elif abs(np.rint(value) - value) <= min(noise, 2.0**-50 * abs(value)):
        value = np.rint(value)
    return float(limits.lowest if 0 < limits.lowest - value <= noise else value) + 0.0


@inlined
def is_possible(value: float, limits: Any) -> bool:
    """Whether a column can hold this value."""
    fraction = limits.whole and value != np.rint(value)
    return bool(limits.lowest <= value <= limits.highest and not fraction)


@inlined
def leeway(tableau: Tableau, edges: Edges, column: int) -> float:
    """How far a cell can move without troubling any of its rules."""
    least = np.inf
    for edge in range(edges.column_start[column], edges.column_start[column + 1]):
        slack = tableau.rules[edges.column_rules[edge]].slack
        least = min(least, slack / abs(edges.column_weights[edge]))
    return least * SPARE


@inlined
def keeps_digits(error: float, relative: float, slack: float) -> bool:
    """An error that dwarfs the rest of its rule has swallowed the digits of the true value."""
    return abs(error) * relative < 0.97 * slack


@step
def any_rounded(tableau: Tableau, gauge: Gauge) -> bool:
    """Whether any live rule allows for rounding."""
    rounded = False
    for index in tableau.live[: tableau.size[0].live]:
        rounded |= is_rounded(gauge, index, tableau.rules[index].slack)
    return rounded


@step
def remeasure(tableau: Tableau, gauge: Gauge, record: Floats) -> bool:
    """Measure the live rules on `record`, and say whether they hold."""
    hold = True
    for index in tableau.live[: tableau.size[0].live]:
        gap, slack = measure_rule(gauge, index, record)
        set_gap(tableau.rules[index], gap, slack)
        hold &= abs(gap) <= slack
    replay(tableau)
    return hold


@step
def subtraction_suffices(tableau: Tableau, edges: Edges, gauge: Gauge) -> bool:
    """Whether each cell less its error is as precise as the rules need, with nothing to round."""
    enough = not any_rounded(tableau, gauge)
    for index in tableau.live[: tableau.size[0].live]:
        rule = tableau.rules[index]
        enough &= (rule.pivot >= 0) | (abs(rule.gap) <= rule.slack * SPARE)
    for pivot in tableau.pivots[: tableau.size[0].pivots]:
        error = tableau.rules[pivot.rule].gap
        for edge in range(edges.column_start[pivot.column], edges.column_start[pivot.column + 1]):
            index, part = edges.column_rules[edge], edges.column_weights[edge] * error
            enough &= keeps_digits(part, gauge.relative[index], tableau.rules[index].slack)
    return enough


@step
def solve_unknowns(
    tableau: Tableau, edges: Edges, gauge: Gauge, limits: NDArray[Any], record: Floats
) -> bool:
    """Set the unknown cells of `record` from its other cells; say whether all rules then hold."""
    pivots = tableau.pivots[: tableau.size[0].pivots]
    for attempt in range(_REFINEMENTS):
        settled = True
        for pivot in pivots:
            rule = tableau.rules[pivot.rule]
            value = record[pivot.column] - rule.gap
            sharp = rule.slack == 0 or (rule.noise < 1e-6 and attempt == 0)
            whole = sharp and abs(value - np.rint(value)) <= rule.noise
            record[pivot.column] = np.rint(value) if whole else value
            settled &= abs(rule.gap) <= rule.noise and attempt > 0
        if settled:
            break
        remeasure(tableau, gauge, record)
    rounded = any_rounded(tableau, gauge)
    if rounded:
        _share_out_rounding(tableau, edges, gauge, record)
    for pivot in pivots:
        noise = tableau.rules[pivot.rule].noise
        if limits[pivot.column].whole and noise >= 0.5 and not rounded:
            return False  # Beyond 2⁵³, float64 cannot tell which whole number it is.
        if not (rounded and limits[pivot.column].steps):
            noise = min(noise, leeway(tableau, edges, pivot.column))
        record[pivot.column] = tidy(record[pivot.column], noise, limits[pivot.column])
    return remeasure(tableau, gauge, record)


@step
def _share_out_rounding(tableau: Tableau, edges: Edges, gauge: Gauge, record: Floats) -> None:
    """Least squares over all of a cell's rules, which lean harder while they remain broken."""
    live = tableau.live[: tableau.size[0].live]
    for index in live:
        rule = tableau.rules[index]
        rule.measured, rule.slack = measure_rule(gauge, index, record)
        rule.slack = max(rule.slack, 1e-100)
        rule.image = 1 / rule.slack**2
    for sweep in range(_SWEEPS):
        for pivot in tableau.pivots[: tableau.size[0].pivots]:
            column = pivot.column
            pull, stiffness = 0.0, 0.0
            for edge in range(edges.column_start[column], edges.column_start[column + 1]):
                rule, weight = tableau.rules[edges.column_rules[edge]], edges.column_weights[edge]
                pull += rule.image * weight * rule.measured
                stiffness += rule.image * weight**2
            record[column] -= pull / stiffness
            for edge in range(edges.column_start[column], edges.column_start[column + 1]):
                rule = tableau.rules[edges.column_rules[edge]]
                rule.measured -= edges.column_weights[edge] * pull / stiffness
        if sweep >= _SWEEPS // 4:
            hold = True
            for index in live:
                rule = tableau.rules[index]
                if abs(rule.measured) > rule.slack:
                    rule.image, hold = rule.image * 1.5, False
            if hold:
                break
    for index in live:
        tableau.rules[index].image = 0.0
