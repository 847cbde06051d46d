"""The first step of the paper's learning phase (§3.1.1), which all its learners share."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from assocmem.arrays import Floats
from assocmem.learning.nullspace.moments import Moments
from assocmem.learning.protocol import Candidates
from assocmem.learning.weights import STANDARD_ERRORS, whole_weights

# The factorisations that follow the SVD add about this much to an entry's error.
_LEAST_NOISE = 1e-14
# In standard units, a rule misses float64 records by about the first of these, and float32
# records by well under the second.
_ROUNDING, _COARSEST = 1e-15, 1e-5


class RuleSpace(NamedTuple):
    """Every rule that holds exactly on the complete records, in standard units."""

    basis: Floats
    """Orthonormal rows: the paper's matrix A."""
    noise: float
    """The standard error of an entry in a rule of length 1."""
    moments: Moments
    patterns: Floats
    """The complete records."""
    triangle: Floats
    """R of their QR factorisation, which has the same rules in fewer rows."""
    cutoff: float
    """A singular value of `triangle` below this belongs to a rule."""

    @classmethod
    def of(cls, records: Floats) -> Self:
        """The space is empty when the records are too few to tell rules from accidents."""
        complete = records[~np.isnan(records).any(axis=1)]
        if len(complete) < len(records) and len(complete) <= records.shape[1]:
            raise ValueError(
                f"The papers' learners use complete records only, and {len(complete)} are too "
                f"few for {records.shape[1]} columns. method='auto' can use records with blanks."
            )
        moments = Moments.of(complete)
        count, width = complete.shape
        # Not the default learner's Gram matrix: that is faster, but squares the condition number,
        # and these learners have no later stage that would win the digits back.
        patterns = (complete - moments.mean) / moments.spread
        triangle = np.linalg.qr(patterns - patterns.mean(axis=0), mode="r") / np.sqrt(count)
        _, sizes, directions = np.linalg.svd(triangle)
        sizes = np.pad(sizes, (0, width - len(sizes))).clip(min=_ROUNDING)
        # The rules begin at the steepest fall in the spectrum: columns may be nearly dependent.
        falls = np.where(sizes < _COARSEST, np.append(1.0, sizes[:-1]) / sizes, 0)
        dimension = int(falls.argmax())
        if not falls.any() or count <= dimension + 1:
            return cls(directions[:0], _LEAST_NOISE, moments, patterns, triangle, 0.0)
        noise = 1 / (falls[dimension] * np.sqrt(count - dimension)) + _LEAST_NOISE
        cutoff = sizes[dimension] * np.sqrt(falls[dimension])
        return cls(directions[dimension:], noise, moments, patterns, triangle, cutoff)

    @property
    def zero(self) -> float:
        """Entries of a unit rule below this are noise, even after an ill-conditioned solve."""
        return max(1e-9, 10 * STANDARD_ERRORS * self.noise)

    def candidates(self, rules: Floats) -> Candidates:
        """Rules of this space in the records' units, with whole weights where those fit."""
        units = rules / np.linalg.norm(rules, axis=1, keepdims=True)
        supports = np.abs(units) > STANDARD_ERRORS * self.noise
        matrix = np.zeros(units.shape)
        for support in np.unique(supports, axis=0):  # Dense rules share theirs.
            # The entries that were dropped leave a gap, which a refit on the others closes.
            _, sizes, directions = np.linalg.svd(self.triangle[:, support], full_matrices=False)
            broken = directions[sizes > self.cutoff][: support.sum() - 1]
            spread = self.moments.spread[support]
            for row in np.flatnonzero((supports == support).all(axis=1)):
                weights = (units[row, support] - units[row, support] @ broken.T @ broken) / spread
                whole = whole_weights(weights, self.noise / spread)
                matrix[row, support] = weights / np.abs(weights).max() if whole is None else whole
        return Candidates(sparse.csr_array(matrix), matrix @ self.moments.mean)


def nearest_on_support(basis: Floats, row: Floats, zero: float) -> Floats:
    """Project `row` on the part of an orthonormal basis's span that is zero where it is.

    The result is all zeros if there is no such part.
    """
    support = np.abs(row) > zero * np.linalg.norm(row)
    directions = np.linalg.svd(basis[:, support], full_matrices=False).U.T @ basis
    # The singular values could tell too, but they hold the leak only as 1 − leak²/2.
    inside = directions[np.abs(directions[:, ~support]).max(axis=1, initial=0) < zero] * support
    return np.asarray(inside.T @ (inside @ row))


def without(missing: Floats, new: Floats) -> Floats:
    """Orthonormal rows for what is still missing once the combination `new` of them is found."""
    return np.asarray(np.linalg.qr(new[:, None], mode="complete").Q[:, 1:].T @ missing)
