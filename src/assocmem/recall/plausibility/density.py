"""How likely a value is under a profile. A `scaled` record holds asinh(value / knee) - centre."""

import math
from typing import Any

from numpy.typing import NDArray

from assocmem.arrays import Floats
from assocmem.compiled import step
from assocmem.recall.plausibility.profile import COMMON, LEVELS, PREDICTORS, QUANTILES

_STUDENT_PEAK = 2 / (math.pi * math.sqrt(3))


def cell_chance(miss: Any, spread: Any, width: Any) -> Any:
    """The mass of a cell of that width, `miss` from the centre of Student's t with 3 degrees.

    Its heavy tails keep one odd value, or a table unlike the training one, from deciding a case.
    """
    variance = spread * spread + (_STUDENT_PEAK * width) ** 2  # So that no mass exceeds 1.
    return _STUDENT_PEAK * width / variance**0.5 / (1 + miss * miss / (3 * variance)) ** 2


_cell_chance = step(cell_chance)


@step
def scale(summary: Any, value: float) -> float:
    """A value on the scale on which its column is modelled."""
    return float(math.asinh(value / summary.knee) - summary.centre)


@step
def log_chance(summaries: NDArray[Any], place: int, value: float, scaled: Floats) -> float:
    """The log chance of a column's value given its predictors; 0 for a blank."""
    if math.isnan(value):
        return 0.0
    summary = summaries[place]
    predicted, unknown = float(summary.shift), 0.0
    for term in range(PREDICTORS):
        predictor = summary.predictors[term]
        if math.isnan(scaled[predictor]):
            unknown += (summary.weights[term] * _deviation(summaries[predictor])) ** 2
        else:
            predicted += summary.weights[term] * scaled[predictor]
    spread = math.sqrt(_spread_at(summary, predicted) ** 2 + unknown)
    chance = _cell_chance(scaled[place] - predicted, spread, _width(summary, value))
    return math.log(chance * summary.lifts[_rank(summary, value)] + 1e-300)


@step
def stray_chance(summary: Any, value: float) -> float:
    """The chance that this column of another record holds that value."""
    rank = _rank(summary, value)
    if rank < COMMON:
        return float(summary.shares[rank])
    scaled, width, chance, rest = scale(summary, value), _width(summary, value), 0.0, 1.0
    for knot in range(QUANTILES):
        around = (
            summary.quantiles[min(knot + 1, QUANTILES - 1)] - summary.quantiles[max(knot - 1, 0)]
        )
        spread = max(around / 2, _deviation(summary) / QUANTILES)
        chance += _cell_chance(scaled - summary.quantiles[knot], spread, width) / QUANTILES
    for rank in range(COMMON):
        rest -= summary.shares[rank]
    return chance * max(rest, 0.01)


@step
def _width(summary: Any, value: float) -> float:
    """One unit of the last decimal, on the column's scale."""
    return float(10.0**-summary.decimals / math.hypot(value, summary.knee))


@step
def _deviation(summary: Any) -> float:
    return float(summary.quantiles[QUANTILES - 1] - summary.quantiles[0]) / 3.5  # As for a normal.


@step
def _rank(summary: Any, value: float) -> int:
    """The value's position among the common ones, or COMMON."""
    half_unit = 0.5 * 10.0**-summary.decimals
    for rank in range(COMMON):
        if summary.shares[rank] > 0 and abs(value - summary.common[rank]) < half_unit:
            return rank
    return COMMON


@step
def _spread_at(summary: Any, predicted: float) -> float:
    levels, spreads = summary.levels, summary.spreads
    if predicted <= levels[0]:
        return float(spreads[0])
    for upper in range(1, LEVELS):
        if predicted < levels[upper]:
            share = (predicted - levels[upper - 1]) / (levels[upper] - levels[upper - 1])
            return float(spreads[upper - 1] + share * (spreads[upper] - spreads[upper - 1]))
    return float(spreads[LEVELS - 1])
