"""What a way of learning is."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from scipy import sparse

from assocmem.arrays import Floats


class Candidates(NamedTuple):
    """Proposed rules, `matrix @ record == offsets`, in the units of the records."""

    matrix: sparse.csr_array
    offsets: Floats


@runtime_checkable
class Learner(Protocol):
    """Proposes rules. The test of evidence, not the learner, decides which are kept."""

    def propose(self, records: Floats, rng: np.random.Generator) -> Candidates:
        """Candidate rules for a block of distinct records, which must not be modified.

        No column is constant, and a blank is NaN. Input outside the learner's model raises
        ValueError.
        """
        ...
