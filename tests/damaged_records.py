"""Records of the paper's model with errors and blanks, for tests and benchmarks."""

import numpy as np

from assocmem.graph.ensembles import random_errors, random_records, random_rules


def damaged(size, errors, count, blanks=0, kind="integer", seed=0):
    """The rules, the sound records, and the damaged ones."""
    rng = np.random.default_rng(seed)
    rules = random_rules(*size, weights=kind, seed=rng)
    sound = random_records(rules, count, seed=rng)
    records = sound + random_errors(count, size[1], errors, values=kind, seed=rng)
    records[random_errors(count, size[1], blanks, seed=rng) != 0] = np.nan
    return rules, sound, records
