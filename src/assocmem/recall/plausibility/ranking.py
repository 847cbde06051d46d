"""Probabilities of rival explanations."""

import numpy as np

from assocmem.arrays import Floats
from assocmem.recall.findings import Rivals
from assocmem.recall.plausibility.profile import Profile


def explanation_probabilities(profile: Profile | None, records: Floats, rivals: Rivals) -> Floats:
    """For each entry of `rivals`, the probability of its explanation within its case."""
    _, first = np.unique(rivals.explanation, return_index=True)
    return np.asarray(1 / np.bincount(rivals.case[first])[rivals.case])
