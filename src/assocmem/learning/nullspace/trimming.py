"""Refit approximate rules on the records that obey them, adding and dropping terms."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from assocmem.arrays import Floats, Ints
from assocmem.learning.nullspace.balance import unit
from assocmem.learning.nullspace.cleaning import Cleaned
from assocmem.learning.nullspace.elimination import eliminate
from assocmem.learning.nullspace.fitting import MOST_FITTED_TERMS, Fit, Rule, fitted, stated

# The spread of the sound records' gaps is read from the best quarter of all records, so most
# records may break a rule. That quarter lies within 0.32 standard deviations of a normal mean.
_BEST_SHARE, _ITS_REACH = 0.25, 0.32
# In standard deviations: a close cut sheds the errors, and a last wide one leaves no bias.
_LIKELY_WITHIN, _SOUND_WITHIN = 2.0, 4.0
# Standard errors that make a term real: among a million idle columns, none is expected to pass.
_REAL_TERM = 5.5
# Gaps below this, in standard units, are roundoff.
_EXACT = 1e-11
# Trimming settles in three to six steps, and each round of new terms finds smaller weights.
_MOST_TRIMS, _MOST_ROUNDS = 20, 10
# Correlated columns all look like the missing term, so only the likeliest few join at once.
_NEW_TERMS = 10
# Records beyond one for each term, which is the least that a fit needs to show its scatter.
_SPARE_RECORDS = 10


class _Trimmed(NamedTuple):
    fit: Fit
    mean: Floats
    """Of the rule's columns in the sound records, in standard units."""
    gaps: Floats
    """Of each record, clipped so that small errors weigh little; zero if it is not sound."""


def trimmed_rules(rows: Floats, records: Floats, clean: Cleaned) -> list[Rule]:
    """The rules that vectors in the standard units of `clean` lead to."""
    columns = np.ascontiguousarray(records.T) - clean.mean[:, None]
    columns /= clean.spread[:, None]
    trimmed = _grown(rows, columns, clean.table)
    # Fitted weights are precise enough to reveal mixtures of rules that noise had hidden.
    rows = np.zeros((len(trimmed), len(columns)))
    for row, (fit, _, _) in zip(rows, trimmed, strict=True):
        row[fit.support] = fit.weights
    errors = np.array([_REAL_TERM * fit.errors.max() + _EXACT for fit, _, _ in trimmed])
    thinned = eliminate(rows, errors, even_out=False)
    trimmed = [*compress(trimmed, ~thinned), *_grown(unit(rows[thinned]), columns, clean.table)]
    return [
        stated(fit, clean.mean[fit.support] + mean * clean.spread[fit.support], clean.spread)
        for fit, mean, _ in trimmed
    ]


def _grown(rows: Floats | list[Floats], columns: Floats, table: Floats) -> list[_Trimmed]:
    """Fit each row, adding the columns that its gaps correlate with until none does."""
    done: list[_Trimmed] = []
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        fits = [trimmed for row in rows if (trimmed := _trimmed(row, columns))]
        slopes = np.reshape([trimmed.gaps for trimmed in fits], (-1, len(table))) @ table
        rows = []
        for trimmed, slope in zip(fits, slopes, strict=True):
            fit = trimmed.fit
            slope[fit.support] = 0.0
            new = np.argsort(-np.abs(slope))[:_NEW_TERMS]
            new = new[np.abs(slope[new]) > _REAL_TERM * np.linalg.norm(trimmed.gaps)]
            if new.size and rounds_left and fit.scatter > _EXACT:
                row = np.zeros(len(columns))
                row[fit.support], row[new] = fit.weights, -slope[new] / fit.records
                rows.append(row)
            else:
                done.append(trimmed)
    return done


def _trimmed(row: Floats, columns: Floats) -> _Trimmed | None:
    """The rule fitted to its sound records, without the terms that they do not bear out."""
    support, weights = row.nonzero()[0], row[row != 0]
    while 2 <= len(support) <= MOST_FITTED_TERMS:
        trimmed = _concentrated(support, weights / np.linalg.norm(weights), columns[support])
        if trimmed is None:
            break
        fit = trimmed.fit
        real = np.abs(fit.weights) > _REAL_TERM * fit.errors + _EXACT
        if real.all():
            return trimmed
        support, weights = support[real], fit.weights[real]
    return None


def _concentrated(support: Ints, weights: Floats, block: Floats) -> _Trimmed | None:
    """Alternate between choosing the sound records and fitting to them."""
    complete = ~np.isnan(block.sum(axis=0))
    # The best records must outnumber the terms, or they could be fitted by any rule.
    best = max(int(_BEST_SHARE * complete.sum()), len(support) + _SPARE_RECORDS)
    if best >= complete.sum():
        return None
    gaps = weights @ block
    gaps -= np.median(gaps[complete])
    cut = np.inf
    for trims_left in reversed(range(_MOST_TRIMS)):
        sizes = np.abs(gaps)  # The gap of an incomplete record is NaN, which sorts last.
        reach = np.partition(sizes, best)[best] + _EXACT
        last_cut, cut = cut, _LIKELY_WITHIN * reach / _ITS_REACH
        settled = cut > 0.95 * last_cut or reach < 2 * _EXACT or not trims_left
        close = cut
        if settled:
            # Rounding makes gaps discrete, and a quantile of those can be far too small.
            cut = max(cut, _SOUND_WITHIN * np.sqrt(np.mean(sizes[sizes <= 5 * cut] ** 2)))
        sound = sizes <= cut
        kept = block.compress(sound, axis=1)
        mean = kept.mean(axis=1)
        kept -= mean[:, None]
        fit = fitted(support, weights, kept @ kept.T / kept.shape[1], kept.shape[1])
        if fit is None:
            return None
        weights = fit.weights
        gaps = weights @ block - weights @ mean
        if settled:
            return _Trimmed(fit, mean, np.where(sound, gaps.clip(-close, close), 0.0))
    return None
