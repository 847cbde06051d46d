"""Fit a rule's weights on its support, and state it in the units of the records."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dpotrf, dtrtri

from assocmem.arrays import Floats, Ints
from assocmem.learning.nullspace.moments import Moments
from assocmem.learning.protocol import Candidates
from assocmem.learning.weights import ROUNDOFF, STANDARD_ERRORS, whole_weights

# A fit costs the cube of the number of terms. Only a dense rule has more, and gains little.
MOST_FITTED_TERMS = 400


class Fit(NamedTuple):
    """A rule in standard units, with weights of length 1."""

    support: Ints
    weights: Floats
    errors: Floats
    """The standard error of each weight."""
    scatter: float
    """The standard deviation of its gaps."""
    records: int


class Rule(NamedTuple):
    """`weights @ record[support] == offset`."""

    support: Ints
    weights: Floats
    offset: float


def fitted(support: Ints, weights: Floats, covariance: Floats, count: int) -> Fit | None:
    """Total least squares from a close guess; None if the support holds more than one rule."""
    factor, singular = dpotrf(covariance + weights[:, None] * weights, lower=True)
    if singular:
        return None
    root = dtrtri(factor, lower=True, overwrite_c=True)[0]
    pull = covariance @ weights
    weights = weights - (root @ (pull - (weights @ pull) * weights)) @ root
    weights /= np.sqrt(weights @ weights)
    variance = abs(float(weights @ covariance @ weights))
    looseness = np.abs(np.vecdot(root.T, root.T) - weights**2)
    errors = np.sqrt(variance * looseness / max(count - len(support), 1))
    return Fit(support, weights, errors, np.sqrt(variance), count)


def exact_rule(row: Floats, noise: float, moments: Moments) -> Rule:
    """The rule for a vector of the complement. Weights that are not whole are refitted."""
    support = (row != 0).nonzero()[0]
    weights, mean = row[support], moments.mean[support]
    scatter = noise * np.sqrt(moments.count)
    fit = Fit(support, weights, np.full(len(support), noise), scatter, moments.count)
    rule = stated(fit, mean, moments.spread)
    if (rule.weights == rule.weights.round()).all() or len(support) > MOST_FITTED_TERMS:
        return rule
    better = fitted(support, weights, moments.among(support), moments.count)
    if better is None:
        return rule
    if (idle := np.abs(better.weights) < noise).any():
        row = np.zeros(len(row))
        row[support[~idle]] = better.weights[~idle]
        return exact_rule(row, noise, moments)
    return stated(fit._replace(weights=better.weights), mean, moments.spread)


def stated(fit: Fit, mean: Floats, spread: Floats) -> Rule:
    """The rule in the records' units, with whole weights and a whole offset where those fit."""
    spread = spread[fit.support]
    raw = fit.weights / spread
    whole = whole_weights(raw, fit.errors / spread)
    weights = raw / np.abs(raw).max() if whole is None else whole
    offset = float(weights @ mean)

    # Whole weights are exact. Any others pass their own errors on to the offset.
    doubt = fit.scatter / np.sqrt(fit.records)
    if whole is None:
        doubt += np.linalg.norm(fit.errors * (mean / spread))
    doubt *= np.abs(weights).max() / np.abs(raw).max()
    doubt += ROUNDOFF * (np.abs(weights) @ np.abs(mean))
    plain = 0 if whole is None else round(offset)
    fits = abs(offset - plain) <= STANDARD_ERRORS * doubt
    return Rule(fit.support, weights, float(plain) if fits else offset)


def as_candidates(rules: list[Rule], width: int) -> Candidates:
    """The rules as one sparse matrix."""
    matrix = sparse.csr_array(
        (
            np.concatenate([np.zeros(0), *(rule.weights for rule in rules)]),
            np.concatenate([np.zeros(0, np.int64), *(rule.support for rule in rules)]),
            np.cumsum([0, *(len(rule.support) for rule in rules)]),
        ),
        shape=(len(rules), width),
    )
    return Candidates(matrix, np.array([rule.offset for rule in rules], dtype=np.float64))
