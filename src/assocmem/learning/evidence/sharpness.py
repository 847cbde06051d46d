"""Is it more than a close fit? A smooth curve can hide within rounding over a short range.

A term's sharpness is how far the best fit misses without it, over how far the rule misses.
"""

import numpy as np

from assocmem.arrays import Floats
from assocmem.learning.evidence.trial import MANY_TERMS, Trial
from assocmem.learning.weights import STANDARD_ERRORS

# Sums of whole percentages have a sharpness of about 15; other whole weights have more ways to
# fit. A curve over a range of ±δ mimics a rule at about 3 / δ, so the bar for free weights
# stands at ranges of ±1%.
_SHARP_SUM, _SHARP_WHOLE, _SHARP_FREE = 10, 30, 300
# No curve adds up to a round whole, so shares need only stand clear of their rounding.
_SHARP_SHARES = 3
# Many sharp terms suffice. But free weights on series that move together can fit any curve, so
# such a term counts only if the others leave this share of its spread unexplained.
_OWN_SHARE = 0.3
# Noise below this share of a term is float64's own.
_NO_NOISE = 1e-12
_ROWS, _LONGEST_REFITTED = 1000, 64


def is_sharp(trial: Trial) -> bool:
    """Whether the terms stand well clear of the rule's noise."""
    noise, rows = trial.fit.noise, len(trial.held)
    if noise <= _NO_NOISE * trial.spreads.max():
        return True
    if not trial.terms.whole:
        noise *= np.sqrt(rows / (rows - trial.length))
    own = _own_spreads(trial)
    of_term = own / noise
    sharpness = np.sort(of_term)
    apart = trial.chosen_weights | (own >= _OWN_SHARE * trial.spreads)
    if np.count_nonzero(apart & (of_term >= _SHARP_SUM)) >= MANY_TERMS:
        return True
    if sharpness[0] * np.sqrt(rows) < STANDARD_ERRORS:
        return False
    if not trial.chosen_weights:
        return bool(sharpness[0] >= _SHARP_FREE) and not _is_curved(trial)
    if np.count_nonzero(sharpness >= 2) >= 2 * MANY_TERMS:  # Noise grows with the terms.
        return True
    weighted = trial.sizes != 1
    is_sum_or_mean = trial.sizes[weighted].tolist() in ([], [trial.length - 1])
    if is_sum_or_mean and trial.length > 2:
        return bool(sharpness[-2] >= (_SHARP_SHARES if _are_shares(trial) else _SHARP_SUM))
    # A blunt term with a weight may be a look-alike of the true one, such as its log.
    return bool(of_term[weighted].min(initial=sharpness[-2]) >= _SHARP_WHOLE)


def _are_shares(trial: Trial) -> bool:
    """Whether it says that some columns add up to 1 or to 100."""
    total = abs(trial.fit.tolerance.offset)
    return trial.terms.minority == 0 and trial.sizes.max() == 1 and total in (1, 100)


def _own_spreads(trial: Trial) -> Floats:
    """How far the best fit misses when it must do without each term."""
    if trial.length > _LONGEST_REFITTED:
        return trial.spreads
    parts = trial.values(trial.held[:_ROWS]) * trial.terms.weights[:, None]
    parts -= parts.mean(axis=1, keepdims=True)
    scatter = np.sqrt(np.mean(parts**2, axis=1))
    # The widest term is the one that the others explain.
    others = np.flatnonzero((scatter > 0) & (np.arange(len(parts)) != scatter.argmax()))
    own = np.where(scatter > 0, scatter, trial.spreads)
    standard = parts[others] / scatter[others, None]
    correlation = standard @ standard.T / parts.shape[1] + 1e-14 * np.eye(len(others))
    own[others] /= np.sqrt(np.abs(np.linalg.inv(correlation).diagonal()))
    return np.minimum(own, 2 * trial.spreads)  # A few huge rows must not vouch for the rest.


def _is_curved(trial: Trial) -> bool:
    """Whether the columns trace a curve, as `year²` does, or a cubic in one explains the gaps."""
    values, tolerance = trial.values(trial.held[:_ROWS]), trial.fit.tolerance
    # Columns that rise and fall together lie on one curve, and any curve nearly lies in a plane.
    steps = np.diff(values[:, values[0].argsort()], axis=1)
    if trial.length > 2 and ((steps >= 0).all(axis=1) | (steps <= 0).all(axis=1)).sum() > 2:
        return True
    slack = tolerance.absolute + tolerance.relative * (trial.sizes @ np.abs(values))
    gaps = (trial.terms.weights @ values - tolerance.offset) / (slack + 1e-300)
    for column in values:
        powers = np.vander(column.argsort().argsort() / len(column), 4)
        if np.var(powers @ np.linalg.lstsq(powers, gaps)[0]) > np.var(gaps) / 2:
            return True
    return False
