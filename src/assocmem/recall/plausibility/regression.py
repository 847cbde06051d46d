"""Predict each column from a few earlier ones. Every column is fitted at once, a row apiece."""

import numpy as np

from assocmem.arrays import Bools, Floats, Ints
from assocmem.recall.plausibility.profile import PREDICTORS

# A predictor that the chosen ones explain but for this share would only add noise.
_COLLINEAR = 1e-4
_RECORDS_PER_PREDICTOR = 8


def choose_predictors(scaled: Floats, targets: Ints) -> tuple[Ints, Bools]:
    """Forward selection among the columns before each target, and which choices are real."""
    known = ~np.isnan(scaled)
    correlation, pairs = _correlations(scaled, known)
    each, counts = np.arange(len(targets)), known[targets].sum(axis=1)
    # A predictor must be there for most records in which its target is.
    allowed = (np.arange(len(scaled)) < targets[:, None]) & (
        pairs[targets] >= 0.7 * counts[:, None]
    )
    chosen = np.zeros((len(targets), PREDICTORS), np.int64)
    real = np.zeros(chosen.shape, np.bool_)
    factor = np.zeros((len(targets), PREDICTORS, len(scaled)))  # Each target's partial Cholesky.
    covariance, variance = correlation[targets], np.ones(allowed.shape)
    for term in range(PREDICTORS):
        gains = allowed * (variance > _COLLINEAR) * covariance**2 / np.maximum(variance, _COLLINEAR)
        chosen[:, term] = best = gains.argmax(axis=1)
        explained = gains[each, best] / np.maximum(variance[each, targets], _COLLINEAR**2)
        # The best of many useless predictors gains about 2 log(their number) / records.
        real[:, term] = explained * (counts - term) > 2 * np.log(len(scaled)) + 2
        real[:, term] &= counts >= _RECORDS_PER_PREDICTOR * (term + 1)
        fresh = correlation[best] - np.einsum("tk,tkc->tc", factor[each, :, best], factor)
        fresh *= (real[:, term] / np.sqrt(np.maximum(variance[each, best], _COLLINEAR)))[:, None]
        factor[:, term] = fresh
        covariance -= fresh[each, targets][:, None] * fresh
        variance -= fresh**2
    return chosen * real, real


def fit_robustly(
    scaled: Floats, targets: Ints, chosen: Ints, real: Bools
) -> tuple[Floats, Floats, Floats]:
    """Each target's weights and then its shift; its predictions; and its misses, NaN if blank."""
    blank = np.isnan(scaled)
    padded = np.vstack([np.where(blank, 0, scaled), np.zeros(len(blank.T)), np.ones(len(blank.T))])
    terms = np.c_[np.where(real, chosen, -2), np.full(len(targets), -1)]
    design, observed = padded[terms], padded[targets]
    usable = ~(blank[targets] | (blank[chosen] & real[:, :, None]).any(axis=1))
    trust, ridge = usable * 1.0, 1e-9 * np.eye(PREDICTORS + 1)
    for _ in range(2):
        weighted = design * trust[:, None]
        weights = np.linalg.solve(weighted @ design.mT + ridge, weighted @ observed[:, :, None])
        predicted = (weights.mT @ design)[:, 0]
        misses = (observed - predicted) * usable
        typical = np.abs(misses).sum(axis=1) / np.maximum(usable.sum(axis=1), 1) + 1e-12
        trust = usable / (3 + (misses / typical[:, None]) ** 2)  # A step toward Student's t.
    return weights[:, :, 0], predicted, np.where(usable, misses, np.nan)


def _correlations(scaled: Floats, known: Bools) -> tuple[Floats, Floats]:
    """Correlations over the records that each pair of columns shares, and how many those are."""
    filled, present = np.where(known, scaled, 0), known * 1.0
    filled -= present * (filled.sum(axis=1) / present.sum(axis=1))[:, None]
    if known.all():
        pairs = np.full((len(scaled),) * 2, float(len(known.T)))
        squares = (filled**2).sum(axis=1)[:, None]
    else:
        pairs, squares = present @ present.T, filled**2 @ present.T
    return filled @ filled.T / (np.sqrt(squares * squares.T) + 1e-300), pairs
