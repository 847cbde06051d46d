"""The complement, the sparsest basis and whole weights, against independent answers."""

from itertools import combinations

import numpy as np
import pytest
import scipy.linalg

from assocmem.learning.nullspace import complement, sparsest_basis
from assocmem.learning.nullspace.balance import balance
from assocmem.learning.nullspace.rotation import climb
from assocmem.learning.nullspace.sharpening import parts_of_mixtures
from assocmem.learning.weights import whole_weights


def test_the_complement_agrees_with_the_svd():
    rng = np.random.default_rng(0)
    records = rng.standard_normal((60, 22)) @ rng.standard_normal((22, 30)) + rng.random(30)
    found = complement(records)
    expected = scipy.linalg.null_space(np.column_stack([records, -np.ones(60)]))
    rules = np.column_stack([found.matrix, found.offsets])
    assert len(rules) == expected.shape[1] == 8
    assert scipy.linalg.subspace_angles(rules.T, expected).max() < 1e-10


def fewest_terms(rows):
    """By brute force: every vector with enough zeros to be fixed by them, taken greedily."""
    height, width = rows.shape
    vectors = [
        scipy.linalg.null_space(rows[:, zeros].T)[:, 0] @ rows
        for zeros in combinations(range(width), height - 1)
    ]
    basis = []
    for vector in sorted(vectors, key=lambda vector: np.sum(np.abs(vector) > 1e-9)):
        if np.linalg.matrix_rank([*basis, vector], tol=1e-9) > len(basis):
            basis.append(vector)
    return np.sum(np.abs(basis) > 1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_the_sparsest_basis_agrees_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    planted = rng.standard_normal((4, 20)) * rng.permuted(np.tile(range(20), (4, 1)) < 5, axis=1)
    rows = rng.standard_normal((4, 4)) @ planted
    basis = sparsest_basis(rows, rng)
    assert np.count_nonzero(basis) == fewest_terms(rows)
    assert scipy.linalg.subspace_angles(basis.T, rows.T).max() < 1e-10


def test_a_tie_goes_to_the_rules_that_use_the_columns_evenly():
    # The second rule could trade its first column for the third, which two others use already.
    rows = np.zeros((4, 30))
    rows[0, :3] = 1, 2, 3
    rows[1, [0, 1, *range(3, 12)]] = 1
    rows[2, [2, *range(12, 21)]] = rows[3, [2, *range(21, 30)]] = 1
    mixed = np.vstack([rows[0], rows[1] - rows[0], rows[2:]])
    basis = sparsest_basis(mixed, np.random.default_rng(0))
    assert sorted(map(tuple, basis != 0)) == sorted(map(tuple, rows != 0))


def test_a_mixture_of_two_rules_is_split():
    rules = np.kron(np.eye(3), np.arange(1.0, 7))
    space = balance(rules, 1e-14)
    rows = np.array([rules[0] + 2 * rules[1], rules[2]]) * space.scale
    parts = parts_of_mixtures(rows, space)
    assert sorted(map(tuple, parts != 0)) == sorted(map(tuple, rules[:2] != 0))


@pytest.mark.parametrize(
    ("weights", "uncertainty", "expected"),
    [
        ([0.5, 0, -0.75], 0, [2, 0, -3]),
        ([1.175, -1], 0, [47, -40]),
        ([1e-9, -1e-3], 0, [1, -1e6]),
        ([1.02, 0.99, -1], [0.01, 0.01, 0], [1, 1, -1]),
        ([1.02, 0.99, -1], [1e-6, 1e-6, 0], [102, 99, -100]),
    ],
)
def test_whole_weights(weights, uncertainty, expected):
    assert whole_weights(np.array(weights), np.array(uncertainty)).tolist() == expected


@pytest.mark.parametrize(
    ("weights", "uncertainty"), [([np.pi, 1], 1e-9), ([1, 1], 0.3), ([0, 0], 0), ([1.51, 1], 0.01)]
)
def test_no_whole_weights(weights, uncertainty):
    assert whole_weights(np.array(weights, float), uncertainty) is None


def test_arbitrary_weights_are_seldom_made_whole():
    drawn = np.random.default_rng(0).uniform(1, 3, (1000, 3))
    assert sum(whole_weights(weights, 1e-4) is not None for weights in drawn) < 20


def test_a_lone_row_stays_as_it_is_even_where_its_gradient_vanishes():
    row = np.array([[0.5, -0.5, 0.5, 0.5, 0, 0]], np.float32)
    assert np.allclose(np.abs(climb(row, np.random.default_rng(0))), np.abs(row))
