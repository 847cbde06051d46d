"""The binary memory of Mazumdar and Rawat (§2.1.2 and §4): ±1 rules on ±1 records."""

import math

import numpy as np
from scipy import sparse

from assocmem.arrays import Floats, Ints
from assocmem.graph.ensembles import Seed, random_rules
from assocmem.graph.patterns import bounded_patterns

# Counting lists the 2^(n/2) sums of each half of the columns: a million at this width.
_WIDEST_COUNT = 40


def binary_rules(m: int, n: int, d: int, *, seed: Seed = 0) -> sparse.csr_array:
    """The model of §2.1.2, mended so that it stores something.

    An odd number of ±1 terms cannot sum to zero, so each odd rule gains one term. Signs are
    uniform among those that balance one hidden random record.
    """
    if n < 2:
        raise ValueError(f"A binary rule needs at least 2 columns; got n = {n}.")
    rng = np.random.default_rng(seed)
    drawn = random_rules(m, n, d, seed=rng)
    hidden = rng.choice([-1.0, 1.0], n)
    rules = sparse.lil_array((m, n))
    for rule, columns in enumerate(np.split(drawn.indices, drawn.indptr[1:-1])):
        if len(columns) % 2:
            free = np.setdiff1d(np.arange(n), columns)
            columns = np.append(columns, rng.choice(free)) if len(free) else columns[1:]
        rules[rule, columns] = hidden[columns] * rng.permutation(np.resize([-1, 1], len(columns)))
    return rules.tocsr()


def binary_rules_by_row(m: int, n: int, terms: int, *, seed: Seed = 0) -> sparse.csr_array:
    """The model of §4: each rule has `terms` uniform signs at uniform positions."""
    if not 1 <= terms <= n or m < 1:
        raise ValueError(f"m must be positive and terms between 1 and n; got ({m}, {n}, {terms}).")
    rng = np.random.default_rng(seed)
    columns = np.ravel([np.sort(rng.choice(n, terms, replace=False)) for _ in range(m)])
    signs = rng.choice([-1.0, 1.0], m * terms)
    return sparse.csr_array((signs, columns, np.arange(m + 1) * terms), shape=(m, n))


def binary_records(rules: sparse.csr_array, count: int, *, seed: Seed = 0) -> Floats:
    """±1 records with `rules @ record == 0`, one per row. See `bounded_patterns`."""
    odd = _terms(rules) % 2 == 1
    if odd.any():
        raise ValueError(f"Rule {odd.argmax()} has an odd number of terms: no ±1 record obeys it.")
    bits = bounded_patterns(rules, rules.sum(axis=1) / 2, count, alphabet=2, seed=seed)
    return 2.0 * bits - 1


def count_binary_records(rules: sparse.csr_array) -> int:
    """Exactly how many ±1 records obey the rules, for up to 40 columns."""
    _terms(rules)
    m, n = rules.shape
    if n > _WIDEST_COUNT:
        raise ValueError(f"Exact counting is limited to {_WIDEST_COUNT} columns; got {n}.")
    halves = []
    for columns in np.array_split(rules.T.toarray().astype(np.int8), 2):
        sums = np.zeros((1, m), np.int8)
        for column in columns:
            sums = np.concatenate([sums + column, sums - column])
        halves.append(np.unique(sums.view(f"V{m}"), return_counts=True))
    # Each half's sums are symmetric about zero, so equal sums are as many as opposite ones.
    (left, left_counts), (right, right_counts) = halves
    _, in_left, in_right = np.intersect1d(left, right, assume_unique=True, return_indices=True)
    return int(left_counts[in_left] @ right_counts[in_right])


def log2_expected_records(rules: sparse.csr_array) -> float:
    """§4's estimate: log₂ of the mean count over all choices of these rules' signs."""
    chances = [math.comb(t, t // 2) / 2**t if t % 2 == 0 else 0 for t in _terms(rules).tolist()]
    return float(rules.shape[1] + sum(map(math.log2, chances))) if all(chances) else -math.inf


def _terms(rules: sparse.csr_array) -> Ints:
    if (np.abs(rules.data) != 1).any():
        raise ValueError("The binary memory needs weights of +1 and -1 only.")
    return np.asarray(np.diff(rules.indptr), dtype=np.int64)
