"""The proposal in §5 of Kumar and Salavati's report: take I − GG† as the rules."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg

from assocmem.arrays import Floats
from assocmem.learning.methods.rule_space import RuleSpace
from assocmem.learning.protocol import Candidates


@dataclass(frozen=True)
class Projector:
    """Rows of the projector on the complement of the records' span.

    They are dense, so recall with `decoder="l1"`, which depends on their span alone.
    """

    def propose(self, records: Floats, rng: np.random.Generator) -> Candidates:
        """As many rows as the projector has rank, chosen by pivoting to be far from dependent."""
        space = RuleSpace.of(records)
        in_record_units = np.linalg.qr((space.basis / space.moments.spread).T).Q
        pivots = scipy.linalg.qr(in_record_units.T, mode="r", pivoting=True)[1]
        rows = in_record_units[pivots[: len(space.basis)]] @ in_record_units.T
        # Projecting again removes the rounding that columns of very different scales bring in.
        return space.candidates((rows * space.moments.spread) @ space.basis.T @ space.basis)
