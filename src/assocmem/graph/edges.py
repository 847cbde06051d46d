"""The bipartite graph of rules and columns, as flat arrays that kernels can walk."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from assocmem.arrays import Floats, read_only

Indices = NDArray[np.uint32]
"""Unsigned, because numba tests every signed index for a negative value."""


class Edges(NamedTuple):
    """Rule i has the terms `rule_start[i]:rule_start[i + 1]`; columns are listed likewise."""

    rule_start: Indices
    rule_columns: Indices
    rule_weights: Floats
    column_start: Indices
    column_rules: Indices
    column_weights: Floats


def edges_of(matrix: sparse.csr_array) -> Edges:
    """The graph of a rule matrix that stores no zeros."""
    return Edges(*flat_arrays(matrix), *flat_arrays(matrix.tocsc()))


def flat_arrays(matrix: sparse.csr_array | sparse.csc_array) -> tuple[Indices, Indices, Floats]:
    """A compressed matrix's starts, indices and weights, read-only and shared where possible."""
    starts, indices = (
        part.astype(np.int32, copy=False).view(np.uint32)
        for part in (matrix.indptr, matrix.indices)
    )
    return read_only(starts), read_only(indices), read_only(np.asarray(matrix.data, np.float64))
