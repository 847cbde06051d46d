"""Explain one column by as few others as will do, in spite of typos and blanks."""

from typing import NamedTuple

import numpy as np

from assocmem.arrays import Bools, Floats, Ints
from assocmem.learning.regression.kernels import EXACT, add_terms, fit_robustly

# Rows are reweighted each time the terms reach one of these counts, the target included.
_STAGES = (2, 3, 4, 5, 7, 9, 12, 17, 24, 33, 48, 65)
# Up to here a search goes on regardless, since the first terms of a sum explain little.
_PATIENT_TERMS = 9
# A term stays if its weight is 3.5 standard errors from zero.
_LEAST_F = 12.0
# A residual above this share of the target's spread is too blunt to pass the test of evidence.
_BLUNT = 0.2
# Rows beyond the fitted weights, without which every fit is perfect.
_SPARE_ROWS = 3


class Problem(NamedTuple):
    """Columns in standard units, a column per row of each array, with 0 for a blank."""

    values: Floats
    present: Bools
    target: int
    telling: Bools
    """The rows in which the target is not its mode."""


class Explanation(NamedTuple):
    """The chosen columns, the target first, and weights if they come near a rule."""

    columns: Ints
    weights: Floats | None


def explain(problem: Problem) -> Explanation:
    """Add terms until the fit is exact or stops improving, then drop those not needed."""
    search = _Search(problem)
    width, height = problem.values.shape
    for stage in _STAGES:
        room = max(5, int(np.count_nonzero(search.base)) // 2)
        best_f = search.grow(min(stage, width, room))
        # The best of many useless columns has an F of about 2 ln(columns).
        stalled = best_f < 2 * np.log(width) + 2 and width > min(_STAGES[-1], height // 2)
        if search.scale < 100 * EXACT or not best_f or (stalled and stage >= _PATIENT_TERMS):
            break
    return search.pruned()


def explain_backwards(problem: Problem) -> Explanation:
    """Start from every column. Slower, but a long sum cannot be mistaken for noise."""
    search = _Search(problem)
    others = np.delete(np.arange(len(problem.values)), problem.target)
    search.fit(np.append(problem.target, others), rounds=10)
    return search.pruned()


class _Search:
    """The terms chosen so far, and their robust fit."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.terms = np.array([problem.target])
        # Large rows are scaled down, since heavy tails would leave only a few that count.
        self.sizes = 1 / np.sqrt(1 + np.mean(problem.values**2, axis=0))
        self.base = self.sizes.copy()
        self.row_weights = self.sizes.copy()
        self.mixes, self.scale = np.ones((1, 1)), np.inf

    def grow(self, count: int) -> float:
        """Add terms up to `count`; return the best F among them, or 0 if none was added."""
        chosen, (values, present, *_) = len(self.terms), self.problem
        if count <= chosen:
            return 0.0
        terms = np.empty(count, np.int64)
        terms[:chosen] = self.terms
        # Early fits are poor, and must not silence the rows that the next term explains.
        row_weights = np.sqrt(self.row_weights * self.base)
        count, best_f = add_terms(values, present, row_weights, terms, chosen, _SPARE_ROWS)
        if count > chosen:
            self.fit(terms[:count], rounds=3)
        return best_f

    def pruned(self) -> Explanation:
        """The outcome, with only the terms that it needs."""
        while self.scale <= _BLUNT and self._prune():
            pass
        return Explanation(self.terms, self.mixes[0] if self.scale <= _BLUNT else None)

    def _prune(self) -> bool:
        """Drop the least needed term, again and again; return whether any went."""
        if self.scale > 100 * EXACT:
            self.fit(self.terms, rounds=4)
        weights = self.mixes[0].copy()
        covariance = self.mixes[1:].T @ self.mixes[1:]
        kept = np.ones(len(weights), bool)
        while True:
            variances = covariance.diagonal() * self.scale**2
            needs = weights**2 / np.where(variances > 1e-100, variances, np.inf)
            needs[~kept] = needs[0] = np.inf
            weakest = needs.argmin()
            if needs[weakest] >= _LEAST_F:
                break
            kept[weakest] = False
            if covariance[weakest, weakest] > 0:
                pull = covariance[weakest] / covariance[weakest, weakest]
                weights -= pull * weights[weakest]
                covariance -= np.outer(pull, covariance[weakest])
        if kept.all():
            return False
        self.fit(self.terms[kept], rounds=2)
        return True

    def fit(self, terms: Ints, rounds: int) -> None:
        """Take these terms, and reweight the rows so many times."""
        values, present, _, telling = self.problem
        base = self.sizes * present[terms].all(axis=0)
        # A row that a dropped term had left blank returns with little trust.
        self.row_weights = np.where(self.base > 0, self.row_weights, 1e-6 * base) * (base > 0)
        self.terms, self.base = terms, base
        self.mixes, self.scale = fit_robustly(
            values[terms], base, telling, self.row_weights, rounds
        )
