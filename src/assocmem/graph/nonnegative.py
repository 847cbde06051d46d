"""Rule matrices with positive weights: the non-binary memory's, and perturbed expanders."""

import math
from itertools import combinations, islice
from typing import Any

import numpy as np
from scipy import sparse

from assocmem.graph.ensembles import Seed

# Each set costs a small SVD, so this many take a few seconds.
_MOST_SETS = 1_000_000


def regular_rules(m: int, n: int, d: int, *, seed: Seed = 0) -> sparse.csr_array:
    """A 0/1 matrix with d ones in each column and nd/m in each row, to within one."""
    if not 1 <= d <= m or n < 1:
        raise ValueError(f"n must be positive and d between 1 and m; got ({m}, {n}, {d}).")
    rng = np.random.default_rng(seed)
    sockets = rng.permutation(np.arange(n * d) % m).reshape(n, d)
    sockets.sort(axis=1)
    # Parallel edges are traded away, since merging them would lower the degrees.
    for column in np.flatnonzero((np.diff(sockets, axis=1) == 0).any(axis=1)):
        mine = sockets[column]
        for slot in range(d):
            while (mine == mine[slot]).sum() > 1:
                theirs, other = sockets[rng.integers(n)], rng.integers(d)
                repeated = (theirs == theirs[other]).sum() > 1
                if theirs[other] not in mine and (repeated or mine[slot] not in theirs):
                    mine[slot], theirs[other] = theirs[other], mine[slot]
    starts = np.arange(n + 1) * d
    return sparse.csc_array((np.ones(n * d), sockets.ravel(), starts), shape=(m, n)).tocsr()


def perturbed_expander(
    m: int, n: int, d: int, *, spread: float = 0.1, seed: Seed = 0
) -> sparse.csr_array:
    """A regular graph with weights 1 ± `spread`, rescaled so that each column sums to d.

    The perturbation makes any columns that satisfy Hall's condition independent. Equal sums
    give every non-negative solution the same l1 norm.
    """
    if not 0 <= spread < 1:
        raise ValueError(f"spread must be at least 0 and below 1; got {spread}.")
    rng = np.random.default_rng(seed)
    rules = regular_rules(m, n, d, seed=rng)
    rules.data += rng.uniform(-spread, spread, rules.nnz)
    rules.data *= d / rules.sum(axis=0)[rules.indices]
    return rules


def complete_rank(matrix: Any) -> int:
    """The largest r for which every r columns are independent. Small matrices only."""
    by_column = sparse.csr_array(matrix, dtype=np.float64).T
    n, m = by_column.shape
    for size in range(1, min(m, n) + 1):
        if math.comb(n, size) > _MOST_SETS:
            raise ValueError(
                f"The complete rank is at least {size - 1}. Going on takes "
                f"{math.comb(n, size):,} sets of columns; the limit is {_MOST_SETS:,}."
            )
        sets = combinations(range(n), size)
        while batch := list(islice(sets, 1 + _MOST_SETS // (m * size))):
            blocks = by_column[np.ravel(batch)].toarray().reshape(-1, size, m)
            if (np.linalg.matrix_rank(blocks) < size).any():
                return size - 1
    return int(min(m, n))
