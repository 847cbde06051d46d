"""Try a candidate on the sample, and put the four questions to it."""

import numpy as np

from assocmem.learning.evidence.chance import beats_chance, needs_every_term
from assocmem.learning.evidence.exemptions import find_exemption
from assocmem.learning.evidence.misses import may_be_habit, misses_pass_for_typos
from assocmem.learning.evidence.sharpness import is_sharp
from assocmem.learning.evidence.trial import LEAST_ROWS, Trial, least_held
from assocmem.learning.preparing import Table
from assocmem.learning.rule import Rule, Terms
from assocmem.learning.tolerances import fit_tolerance, sums_of

_QUESTIONS = (misses_pass_for_typos, needs_every_term, beats_chance, is_sharp)


def judge(table: Table, terms: Terms) -> Rule | None:
    """The rule with these terms, with its constant and tolerance, if the sample bears it out."""
    if len(terms.columns) < 2 or not table.spread[terms.columns].all():
        return None
    sums = sums_of(table, terms)
    if len(sums.rows) < LEAST_ROWS:
        return None
    fit = fit_tolerance(table, terms, sums)
    # An exemption may excuse up to half the rows.
    if np.count_nonzero(fit.holds) < min(0.5, least_held(terms)) * len(sums.rows):
        return None
    exemption, exempt = find_exemption(table, terms.columns, sums.rows, fit.holds)
    held, missed = fit.holds & ~exempt, ~fit.holds & ~exempt
    misses = sums.sums[missed] - fit.tolerance.offset
    trial = Trial(table, terms, fit, sums.rows[held], sums.rows[missed], misses, exemption)
    if not all(question(trial) for question in _QUESTIONS):
        return None
    broken = np.zeros(table.height, bool)
    broken[sums.rows[~fit.holds]] = True
    return Rule(terms, fit.tolerance, broken, trial.share_held, exemption, may_be_habit(trial))
