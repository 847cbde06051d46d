"""How recall and learning are scored, the same way in every experiment."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import norm

from assocmem.arrays import Floats
from assocmem.experiments.design import Measure
from assocmem.memory import Memory
from assocmem.recall.decoders.protocol import Decoder

FAILED = "share of records not restored"
# Far above rounding error, and far below the smallest error that any experiment plants.
_SAME = 1e-6
# Rules count as the same when the angle between them is below about 1e-6.
_PARALLEL = 1 - 1e-12


def count_different(found: Floats, wanted: Floats) -> int:
    """The rows in which the two differ."""
    return int((~(np.abs(found - wanted) <= _SAME)).any(axis=1).sum())


def recall_failures(
    point: tuple[str, str, float],
    memory: Memory,
    decoder: str | Decoder,
    records: Floats,
    errors: Floats,
) -> Iterator[Measure]:
    """A decoder's failures at one (panel, series, x), before and after the verdict."""
    damaged, count = records + errors, len(errors)
    estimate = memory.estimate(damaged, decoder=decoder)
    values = memory.recall(damaged, decoder=decoder).values
    wrong = count_different(np.where(values != damaged, values, records), records)
    yield Measure(*point, count_different(estimate, errors), count)
    yield Measure(*point, count_different(values, records), count, "verdict")
    yield Measure(*point, wrong, count, "wrong")


def rules_missed(planted: sparse.csr_array, learned: sparse.csr_array | Floats) -> int:
    """The planted rules of which no learned rule is a multiple. Empty ones do not count."""
    wanted, found = planted[np.diff(planted.indptr) > 0], sparse.csr_array(learned)
    if not found.shape[0]:
        return int(wanted.shape[0])
    cosines = (wanted @ found.T).toarray() / np.outer(norm(wanted, axis=1), norm(found, axis=1))
    return int((np.abs(cosines).max(axis=1) < _PARALLEL).sum())
