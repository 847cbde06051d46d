"""Refit approximate rules on the records that obey them, adding and dropping terms."""

from typing import NamedTuple

import numpy as np

from assocmem.arrays import Floats, Ints
from assocmem.learning.nullspace.cleaning import Cleaned
from assocmem.learning.nullspace.fitting import MOST_FITTED_TERMS, Fit, Rule, fitted, stated
from assocmem.learning.weights import STANDARD_ERRORS

# The spread of the sound records' gaps is read from the best quarter of all records, so most
# records may break a rule. That quarter lies within 0.32 standard deviations of a normal mean.
_BEST_SHARE, _ITS_REACH = 0.25, 0.32
# A sound record lies within this many standard deviations; cutting closer would bias the fit.
_SOUND_WITHIN = 3.5
# Gaps below this, in standard units, are roundoff.
_EXACT = 1e-11
# Trimming settles in three to six steps, and each round of new terms finds smaller weights.
_MOST_TRIMS, _MOST_ROUNDS = 12, 5
# Correlated columns all look like the missing term, so only the likeliest few join at once.
_NEW_TERMS = 10


class _Trimmed(NamedTuple):
    fit: Fit
    mean: Floats
    """Of the rule's columns in the sound records, in standard units."""
    gaps: Floats
    """Of each record; zero for one that is not sound."""


def trimmed_rules(rows: Floats, records: Floats, clean: Cleaned) -> list[Rule]:
    """The rules that vectors in the standard units of `clean` lead to."""
    columns = np.ascontiguousarray(records.T) - clean.mean[:, None]
    columns /= clean.spread[:, None]
    guesses = [(row.nonzero()[0], row[row != 0]) for row in rows]
    done: list[_Trimmed] = []
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        fits = [fit for guess in guesses if (fit := _trimmed(*guess, columns))]
        guesses = []
        scores = np.reshape([fit.gaps for fit in fits], (-1, len(records))) @ clean.table
        for trimmed, score in zip(fits, np.abs(scores), strict=True):
            fit = trimmed.fit
            score[fit.support] = 0.0
            new = np.argsort(-score)[:_NEW_TERMS]
            new = new[score[new] > STANDARD_ERRORS * np.linalg.norm(trimmed.gaps)]
            if new.size and rounds_left and fit.scatter > _EXACT:
                guesses.append((np.append(fit.support, new), np.append(fit.weights, 0.0 * new)))
            else:
                done.append(trimmed)
    return [
        stated(fit, (clean.mean[fit.support] + mean * clean.spread[fit.support]), clean.spread)
        for fit, mean, _ in done
    ]


def _trimmed(support: Ints, weights: Floats, columns: Floats) -> _Trimmed | None:
    """Alternate between choosing the sound records and fitting to them; then drop idle terms."""
    while 2 <= len(support) <= MOST_FITTED_TERMS:
        block = columns[support]
        complete = np.flatnonzero(~np.isnan(block.sum(axis=0)))
        if len(complete) < 2 * len(support):
            return None
        block = block[:, complete]
        gaps = weights @ block
        gaps -= np.median(gaps)
        best = max(int(_BEST_SHARE * len(gaps)), 3 * len(support) // 2)
        reach = np.inf
        for _ in range(_MOST_TRIMS):
            last_reach, reach = reach, np.partition(np.abs(gaps), best)[best] + _EXACT
            if reach > 0.95 * last_reach:
                break
            sound = np.abs(gaps) <= _SOUND_WITHIN * reach / _ITS_REACH
            kept = block[:, sound]
            mean = kept.mean(axis=1)
            kept -= mean[:, None]
            fit = fitted(support, weights, kept @ kept.T / sound.sum(), int(sound.sum()))
            if fit is None:
                return None
            weights = fit.weights
            gaps = weights @ block - weights @ mean
        real = np.abs(weights) > STANDARD_ERRORS * fit.errors + _EXACT
        if real.all():
            every_gap = np.zeros(columns.shape[1])
            every_gap[complete] = gaps * sound
            return _Trimmed(fit, mean, every_gap)
        support, weights = support[real], weights[real] / np.linalg.norm(weights[real])
    return None
