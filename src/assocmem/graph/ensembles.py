"""The sparse-sub-Gaussian model of Mazumdar and Rawat (§2.1.1): rules, records and errors."""

from typing import Literal

import numpy as np
import scipy.linalg
from scipy import sparse

from assocmem.arrays import Floats

Seed = int | np.random.Generator
Kind = Literal["integer", "sign", "gaussian"]


def random_rules(
    m: int, n: int, d: int, *, weights: Kind = "integer", seed: Seed = 0
) -> sparse.csr_array:
    """An m × n rule matrix in which each column draws d rules, with replacement.

    Weights are uniform on ±1..3 ("integer"), on ±1 ("sign"), or standard normal.
    """
    if min(m, n, d) < 1:
        raise ValueError(f"m, n and d must be positive; got ({m}, {n}, {d}).")
    rng = np.random.default_rng(seed)
    drawn = rng.integers(m, size=n * d, dtype=np.int32)
    starts = np.arange(0, n * d + 1, d, dtype=np.int32)
    pattern = sparse.csc_array((np.ones(n * d, np.bool_), drawn, starts), shape=(m, n))
    pattern.sum_duplicates()
    pattern.data = _nonzero_values(weights, 3, pattern.nnz, rng)
    return pattern.tocsr()


def random_records(rules: sparse.csr_array, count: int, *, seed: Seed = 0) -> Floats:
    """Standard normal records in the null space of `rules`, one per row."""
    records = np.random.default_rng(seed).standard_normal((count, rules.shape[1]))
    inverse_gram = scipy.linalg.pinvh((rules @ rules.T).toarray())
    for _ in range(2):  # The second projection removes the rounding error of the first.
        records -= (records @ rules.T) @ inverse_gram @ rules
    return records


def random_errors(
    count: int, n: int, errors: int, *, values: Kind = "integer", seed: Seed = 0
) -> Floats:
    """`count` rows of n cells, each with `errors` non-zeros at uniform positions.

    Values are uniform on ±1..4 ("integer"), on ±1 ("sign"), or standard normal.
    """
    if not 0 <= errors <= n:
        raise ValueError(f"errors must lie between 0 and n = {n}; got {errors}.")
    rng = np.random.default_rng(seed)
    drawn = np.zeros((count, n))
    for row in drawn:
        row[rng.choice(n, errors, replace=False)] = _nonzero_values(values, 4, errors, rng)
    return drawn


def _nonzero_values(kind: Kind, largest: int, count: int, rng: np.random.Generator) -> Floats:
    if kind == "gaussian":
        return rng.standard_normal(count)
    if kind not in ("integer", "sign"):
        raise ValueError(f"Values are 'integer', 'sign' or 'gaussian'; got {kind!r}.")
    sizes = rng.integers(1, largest + 1, count) if kind == "integer" else 1
    values = rng.choice([-1.0, 1.0], count)
    values *= sizes
    return values
