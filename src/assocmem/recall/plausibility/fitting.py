"""Fit a profile to records."""

from scipy import sparse

from assocmem.arrays import Floats
from assocmem.recall.plausibility.profile import Profile


def fit_profile(sample: Floats, matrix: sparse.csr_array) -> Profile | None:
    """A profile of the sample, or None where it would not help."""
    return None
