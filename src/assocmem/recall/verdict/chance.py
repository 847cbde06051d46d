"""A bound on the chance that an explanation fits gaps that it did not cause.

Count what it takes to write the gaps down one by one, and what it takes to write down the
explanation instead. By Kraft's inequality, unrelated gaps have an explanation that is t nats
shorter than they are with probability at most e⁻ᵗ. Gaps that are all multiples of one unit
coincide far more easily than real numbers do, so both sides are counted in that unit.
"""

import math

import numpy as np

from assocmem.arrays import Floats
from assocmem.compiled import inlined, step
from assocmem.graph.edges import Edges
from assocmem.recall.units import ANY_UNIT, Unit, dividing
from assocmem.recall.verdict.tableau import Tableau, is_broken

_NATS_TO_SAVE = math.log(1e6)
# Any k independent columns explain k gaps, so a good part of the broken rules must be to spare.
_BROKEN_PER_ERROR = 1.5

Odds = tuple[float, float]
"""A product too large for a float: nats, and a factor that is not yet counted in them."""
EVEN: Odds = 0.0, 1.0


@inlined
def with_gap(odds: Odds, gap: float, noise: float, unit: Unit) -> Odds:
    """Count a gap, at the resolution that it is known to."""
    return _times(odds, _alternatives(gap, noise, unit[0]))


@inlined
def with_error(odds: Odds, gap: float, noise: float, unit: Unit, place: int, columns: int) -> Odds:
    """Count an error, by the least gap it leaves, and its choice among `columns`."""
    return _times(odds, (place + 1) / (_alternatives(gap, noise, unit[0]) * (columns - place)))


@inlined
def lightest_weight(edges: Edges, grain: Floats, column: int) -> float:
    """The size of a column's smallest weight, in the grain of its rule."""
    lightest = np.inf
    for edge in range(edges.column_start[column], edges.column_start[column + 1]):
        lightest = min(lightest, abs(edges.column_weights[edge]) / grain[edges.column_rules[edge]])
    return float(lightest)


@inlined
def is_beyond_chance(odds: Odds, broken: int, errors: int, columns: int) -> bool:
    """Whether the gaps outweigh the errors, or there was no other choice of columns."""
    saves = columns == errors or odds[0] + math.log(odds[1]) >= _NATS_TO_SAVE
    return saves and broken >= _BROKEN_PER_ERROR * errors


@step
def weigh_gaps(tableau: Tableau, grain: Floats) -> tuple[Odds, Unit, int]:
    """The odds of the broken implied rules' gaps, their unit, and their number."""
    live, odds, unit, broken = tableau.live[: tableau.size[0].live], EVEN, ANY_UNIT, 0
    for index in live:
        rule = tableau.rules[index]
        if is_broken(rule):
            unit, broken = (
                dividing(unit, rule.gap / grain[index], rule.noise / grain[index]),
                broken + 1,
            )
    for index in live:
        rule = tableau.rules[index]
        if is_broken(rule):
            odds = with_gap(odds, rule.gap / grain[index], rule.noise / grain[index], unit)
    return odds, unit, broken


@inlined
def _alternatives(value: float, noise: float, unit: float) -> float:
    """e to the entropy of a Laplace variable of this size."""
    return 1 + 2 * math.e * abs(value) / max(2 * noise, unit, 2.0**-50 * abs(value), 1e-300)


@inlined
def _times(odds: Odds, factor: float) -> Odds:
    nats, product = odds[0], odds[1] * factor
    return (nats, product) if 1e-200 < product < 1e200 else (nats + math.log(product), 1.0)
