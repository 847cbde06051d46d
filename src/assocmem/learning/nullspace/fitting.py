"""Fit a rule's weights on its support, and state it in the units of the records."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtri

from assocmem.arrays import Floats, Ints
from assocmem.learning.nullspace.moments import Moments
from assocmem.learning.protocol import Candidates
from assocmem.learning.weights import STANDARD_ERRORS, whole_weights


class Rule(NamedTuple):
    """`weights @ record[support] == offset`."""

    support: Ints
    weights: Floats
    offset: float


def exact_rule(row: Floats, noise: float, moments: Moments) -> Rule:
    support = row.nonzero()[0]
    weights, spread = row[support] / moments.spread[support], moments.spread[support]
    whole = whole_weights(weights, noise / spread)
    weights = weights / np.abs(weights).max() if whole is None else whole
    return Rule(support, weights, float(weights @ moments.mean[support]))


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
    return Candidates(matrix, np.array([rule.offset for rule in rules]))
