"""The bipartite graph of rules and columns, as flat arrays that kernels can walk."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from assocmem.arrays import Floats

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
    by_column = matrix.tocsc()
    return Edges(
        matrix.indptr.astype(np.uint32),
        matrix.indices.astype(np.uint32),
        matrix.data.astype(np.float64),
        by_column.indptr.astype(np.uint32),
        by_column.indices.astype(np.uint32),
        by_column.data.astype(np.float64),
    )
