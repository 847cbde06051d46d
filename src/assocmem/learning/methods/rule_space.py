"""The first step of the paper's learning phase (§3.1.1), which all its learners share."""

from typing import NamedTuple, Self

import numpy as np

from assocmem.arrays import Floats
from assocmem.learning.nullspace import complement
from assocmem.learning.nullspace.fitting import as_candidates, exact_rule
from assocmem.learning.nullspace.moments import Moments
from assocmem.learning.protocol import Candidates
from assocmem.learning.weights import STANDARD_ERRORS

# The factorisations that follow the complement add about this much to an entry's error.
_LEAST_NOISE = 1e-14


class RuleSpace(NamedTuple):
    """Every rule that holds exactly on the complete records, in standard units."""

    basis: Floats
    """Orthonormal rows: the paper's matrix A."""
    noise: float
    """The standard error of an entry in a rule of length 1."""
    moments: Moments
    records: Floats
    """The complete records, in their own units."""

    @classmethod
    def of(cls, records: Floats) -> Self:
        """The space is empty when the records are too few to tell rules from accidents."""
        complete = records[~np.isnan(records).any(axis=1)]
        if len(complete) < len(records) and len(complete) <= records.shape[1]:
            raise ValueError(
                f"The papers' learners use complete records only, and {len(complete)} are too "
                f"few for {records.shape[1]} columns. method='auto' can use records with blanks."
            )
        exact = complement(complete)
        dimension = records.shape[1] - len(exact.basis)
        rules = exact.basis if len(complete) > dimension + 1 else exact.basis[:0]
        return cls(np.linalg.qr(rules.T).Q.T, exact.noise + _LEAST_NOISE, exact.moments, complete)

    @property
    def zero(self) -> float:
        """Entries of a unit rule below this are noise, even after an ill-conditioned solve."""
        return max(1e-9, 10 * STANDARD_ERRORS * self.noise)

    def candidates(self, rules: Floats) -> Candidates:
        """Rules of this space in the records' units, with whole weights where those fit."""
        units = rules / np.linalg.norm(rules, axis=1, keepdims=True)
        units[np.abs(units) < STANDARD_ERRORS * self.noise] = 0
        fitted = [exact_rule(row, self.noise, self.moments) for row in units]
        return as_candidates(fitted, self.basis.shape[1])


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
