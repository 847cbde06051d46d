"""A bound on the chance that an explanation fits gaps that it did not cause.

Count what it takes to write the gaps down one by one, and what it takes to write down the
explanation instead. By Kraft's inequality, unrelated gaps have an explanation that is t nats
shorter than they are with probability at most e⁻ᵗ.
"""

import math

import numpy as np

from assocmem.compiled import inlined, step
from assocmem.recall.verdict.tableau import Tableau, is_broken

_NATS_TO_SAVE = math.log(1e6)

Odds = tuple[float, float]
"""A product too large for a float: nats, and a factor that is not yet counted in them."""
EVEN: Odds = 0.0, 1.0


@inlined
def is_whole(value: float, noise: float) -> bool:
    """Whether a value could be a whole number."""
    return bool(abs(value - np.rint(value)) <= noise)


@inlined
def with_gap(odds: Odds, gap: float, noise: float, whole: bool) -> Odds:
    """Count a gap, at the resolution that it is known to."""
    return _times(odds, _alternatives(gap, noise, whole))


@inlined
def with_error(
    odds: Odds, error: float, noise: float, whole: bool, place: int, columns: int
) -> Odds:
    """Count the value of an error, and its choice among the `columns` that could have had it."""
    ways = _alternatives(error, noise, whole & is_whole(error, noise)) * (columns - place)
    return _times(odds, (place + 1) / ways)


@inlined
def is_beyond_chance(odds: Odds, errors: int, columns: int) -> bool:
    """Whether the gaps outweigh the errors, or there was no other choice of columns."""
    return columns == errors or odds[0] + math.log(odds[1]) >= _NATS_TO_SAVE


@step
def odds_of_gaps(tableau: Tableau) -> tuple[Odds, bool]:
    """Count the broken implied rules' gaps, and say whether those are all whole numbers."""
    live, odds, whole = tableau.live[: tableau.size[0].live], EVEN, True
    for index in live:
        rule = tableau.rules[index]
        whole &= (rule.pivot >= 0) | is_whole(rule.gap, rule.noise)
    for index in live:
        rule = tableau.rules[index]
        if is_broken(rule):
            odds = with_gap(odds, rule.gap, rule.noise, whole)
    return odds, whole


@step
def beats_chance(tableau: Tableau, blanks: int, odds: Odds, whole: bool, columns: int) -> bool:
    """Whether the errors in the tableau, picked from that many `columns`, are beyond chance."""
    errors = tableau.size[0].pivots - blanks
    for place in range(errors):
        rule = tableau.rules[tableau.pivots[blanks + place].rule]
        odds = with_error(odds, rule.gap, rule.noise, whole, place, columns)
    return is_beyond_chance(odds, errors, columns)


@inlined
def _alternatives(value: float, noise: float, whole: bool) -> float:
    """e to the entropy of a Laplace variable of this size."""
    resolution = max(2 * noise, 2.0**-50 * abs(value), 1.0 if whole else 1e-300)
    return 1 + 2 * math.e * abs(value) / resolution


@inlined
def _times(odds: Odds, factor: float) -> Odds:
    nats, product = odds[0], odds[1] * factor
    return (nats, product) if 1e-200 < product < 1e200 else (nats + math.log(product), 1.0)
