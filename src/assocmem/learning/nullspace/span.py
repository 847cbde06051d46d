"""The complement of the records' span: every exact rule, though in no sparse form yet."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.blas import dgemm
from scipy.linalg.lapack import dpstrf

from assocmem.arrays import Bools, Floats
from assocmem.learning.nullspace.balance import unit
from assocmem.learning.nullspace.moments import Moments

_EPSILON = float(np.finfo(np.float64).eps)
# A column is dependent if the others leave less than this share of its variance. Rounding to
# float32 leaves about 1e-15 for each term of a rule.
DEPENDENT = 1e-10
# Rules under the same rounding leave shares that differ by less than the ratio of these two.
_INDEPENDENT = 1e-6
# Random probes that stand in for a matrix inverse; eight get a norm right within a factor of 2.
_PROBES = 8
# One minus a leverage that counts as 1. A sound record's is about (spare records) / (records).
_LONER_MISFIT = 1e-8


class Complement(NamedTuple):
    """A basis of the rules that some records obey."""

    basis: Floats
    """A rule per row, in the standard units of `moments`."""
    noise: float
    """The standard error of an entry in a rule of length 1."""
    moments: Moments
    sharp: bool
    """No other column is nearly dependent, as some are when records are finely rounded."""

    @property
    def matrix(self) -> Floats:
        """The basis in the units of the records: `matrix @ record == offsets`."""
        return self.basis / self.moments.spread

    @property
    def offsets(self) -> Floats:
        """The constant terms."""
        return self.matrix @ self.moments.mean


def complement(records: Floats) -> Complement:
    """Every rule that holds exactly on records without blanks, constant terms included.

    Records that are no more numerous than their span's dimension also obey accidental rules.
    """
    return complement_and_loners(records, np.random.default_rng(0))[0]


def complement_and_loners(records: Floats, rng: np.random.Generator) -> tuple[Complement, Bools]:
    """The complement, and the records that lie outside the span of all the others."""
    moments = Moments.of(records)
    count, width = records.shape
    factor, pivots, rank, _ = dpstrf(
        moments.correlation, tol=DEPENDENT, lower=True, overwrite_a=True
    )
    sharp = bool((factor.diagonal()[:rank] ** 2 > _INDEPENDENT).all())
    position = np.argsort(pivots)
    # With the identity in place of the unfactored block, the factor solves without being copied.
    factor[rank:, rank:] = np.triu(factor[rank:, rank:], 1) + np.eye(width - rank)

    def solve(sides: Floats, trans: str) -> Floats:
        return np.asarray(solve_triangular(factor, sides, trans, lower=True, check_finite=False))

    def inverse_times(sides: Floats) -> Floats:
        halfway = solve(sides[pivots - 1], "N")
        halfway[rank:] = 0.0
        return solve(halfway, "T")[position]

    basis = solve(np.eye(width, width - rank, k=-rank), "T")[position].T

    # Every product up to the last goes through scipy: numpy's BLAS has threads of its own, and
    # the two sets slow each other down when they take turns.
    probes = rng.standard_normal((count, _PROBES))
    probes -= probes.mean(axis=0)
    covariance = dgemm(1 / count, records, probes, trans_a=True) / moments.spread[:, None]
    roundoff = 4 * _EPSILON * rng.standard_normal((width, _PROBES))
    wobble, from_roundoff = np.hsplit(inverse_times(np.hstack([covariance, roundoff])), 2)
    typical_rule = rng.standard_normal(len(basis)) @ unit(basis) / np.sqrt(max(len(basis), 1))
    gaps = moments.gaps(records, np.vstack([wobble.T, typical_rule]))

    # A loner has leverage 1: regression on the columns reproduces any value given to it.
    loners = np.square(probes - gaps[:, :-1]).mean(axis=1) < _LONER_MISFIT
    # A rule's weights are disturbed by its gaps, and by the roundoff in the correlations.
    from_gaps = gaps[:, -1].std() * wobble
    noise = np.sqrt((from_gaps**2 + from_roundoff**2).mean(axis=1).max())
    return Complement(basis, max(float(noise), _EPSILON), moments, sharp), loners
