"""A bound on the chance that an explanation fits gaps that it did not cause.

Count what it takes to write the gaps down one by one, and what it takes to write down the
explanation instead. By Kraft's inequality, unrelated gaps have an explanation that is t nats
shorter than they are with probability at most e⁻ᵗ.
"""

import math

import numpy as np

from assocmem.compiled import step
from assocmem.recall.verdict.tableau import Tableau, is_broken

_NATS_TO_SAVE = math.log(1e6)


@step
def length_of_gaps(tableau: Tableau) -> tuple[float, bool]:
    """The nats in the broken implied rules' gaps, and whether those are all whole numbers."""
    live = tableau.live[: tableau.size[0].live]
    whole = True
    for index in live:
        rule = tableau.rules[index]
        whole &= (rule.pivot >= 0) | (abs(rule.gap - np.rint(rule.gap)) <= rule.noise)
    nats, product = 0.0, 1.0
    for index in live:
        rule = tableau.rules[index]
        if is_broken(rule):
            product *= _alternatives(rule.gap, rule.noise, whole)
            if product > 1e200:
                nats, product = nats + math.log(product), 1.0
    return nats + math.log(product), whole


@step
def beats_chance(tableau: Tableau, blanks: int, gaps: float, whole: bool, columns: int) -> bool:
    """Whether the errors in the tableau, picked from that many `columns`, are beyond chance."""
    errors = tableau.size[0].pivots - blanks
    nats, product = 0.0, 1.0
    for place in range(errors):
        rule = tableau.rules[tableau.pivots[blanks + place].rule]
        fits = whole & (abs(rule.gap - np.rint(rule.gap)) <= rule.noise)
        product *= _alternatives(rule.gap, rule.noise, fits) * (columns - place) / (place + 1)
        if product > 1e200:
            nats, product = nats + math.log(product), 1.0
    return columns == errors or gaps - nats - math.log(product) >= _NATS_TO_SAVE


@step
def _alternatives(value: float, noise: float, whole: bool) -> float:
    """e to the entropy of a Laplace variable of this size, at the resolution it is known to."""
    return 1 + 2 * math.e * abs(value) / max(2 * noise, 1.0 if whole else 1e-300)
