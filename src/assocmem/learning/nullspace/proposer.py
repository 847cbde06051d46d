"""The null-space proposer: its stages in order."""

from dataclasses import dataclass

import numpy as np

from assocmem.arrays import Floats
from assocmem.learning.nullspace.basis import sparsest_basis
from assocmem.learning.nullspace.fitting import as_candidates, exact_rule
from assocmem.learning.nullspace.span import complement_and_loners
from assocmem.learning.protocol import Candidates


@dataclass(frozen=True)
class NullSpace:
    """Proposes the sparsest basis of the rules that the records obey."""

    def propose(self, records: Floats, rng: np.random.Generator) -> Candidates:
        """Independent candidate rules, sparsest first, with whole weights where those fit."""
        complete = ~np.isnan(records).any(axis=1)
        sound = records if complete.all() else records[complete]
        rules = []
        if len(sound) > 1:
            exact, loners = complement_and_loners(sound, rng)
            if not loners.all():
                rows = sparsest_basis(exact.basis, rng, exact.noise)
                rules = [exact_rule(row, exact.noise, exact.moments) for row in rows]
        return as_candidates(rules, records.shape[1])
