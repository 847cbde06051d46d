from itertools import product

import numpy as np
import pytest
from scipy import sparse

from assocmem.graph.binary import (
    binary_records,
    binary_rules,
    binary_rules_by_row,
    count_binary_records,
    log2_expected_records,
)
from assocmem.graph.expansion import expansion
from assocmem.graph.nonnegative import complete_rank, perturbed_expander, regular_rules
from assocmem.graph.patterns import bounded_patterns, generated_patterns, log2_guaranteed_patterns


@pytest.mark.parametrize(("m", "n", "d"), [(200, 400, 4), (7, 30, 3), (5, 9, 5), (6, 4, 5)])
@pytest.mark.parametrize("seed", range(5))
def test_regular_rules_have_even_degrees_and_no_parallel_edges(m, n, d, seed):
    matrix = regular_rules(m, n, d, seed=seed).toarray()
    assert set(matrix.ravel()) <= {0, 1}
    assert (matrix.sum(axis=0) == d).all()
    assert np.ptp(matrix.sum(axis=1)) <= 1


@pytest.mark.parametrize("seed", range(6))
def test_perturbation_lifts_the_complete_rank_to_halls_condition(seed):
    matrix = perturbed_expander(8, 12, 3, seed=seed)
    assert (matrix.data > 0).all()
    np.testing.assert_allclose(matrix.sum(axis=0), 3)
    hall = np.greater_equal(expansion(matrix, 9).neighbours, range(1, 10)).argmin()
    assert complete_rank(matrix) == hall >= complete_rank(matrix != 0)


def test_complete_rank_of_known_matrices():
    assert complete_rank(np.vander(np.arange(1, 7), 3).T) == 3
    assert complete_rank([[1, 0, 1], [0, 1, 1], [0, 0, 0]]) == 2
    assert complete_rank([[1, 0], [1, 0]]) == 0
    with pytest.raises(ValueError, match=r"at least 1\. Going on takes 1,999,000 sets"):
        complete_rank(perturbed_expander(50, 2000, 3))


def test_bounded_patterns_obey_their_rules():
    rules = regular_rules(15, 60, 3)
    offsets = rules @ np.random.default_rng(0).integers(5, size=60)
    patterns = bounded_patterns(rules, offsets, 50, alphabet=5)
    assert (patterns @ rules.T == offsets).all()
    assert set(patterns.ravel()) == set(range(5))
    assert len(np.unique(patterns, axis=0)) == 50
    with pytest.raises(ValueError, match="No pattern found"):
        bounded_patterns(rules, 100, 1, alphabet=5)


def test_some_offsets_store_the_guaranteed_number_of_patterns():
    rules = regular_rules(3, 9, 2)
    sums = np.array(list(product(range(3), repeat=9))) @ rules.T
    assert log2_guaranteed_patterns(rules, 3) == pytest.approx(np.log2(3**9 / 13**3))
    assert np.unique(sums, axis=0, return_counts=True)[1].max() >= 3**9 / 13**3


def test_generated_patterns_fill_a_subspace():
    patterns = generated_patterns(20, 50, 3, 200)
    assert np.linalg.matrix_rank(patterns) == 20
    assert set(patterns.ravel()) == {0, 1, 2, 3}


@pytest.mark.parametrize("seed", range(10))
def test_binary_counts_equal_brute_force_and_are_never_zero(seed):
    rules = binary_rules(3, 11, 2, seed=seed)
    every = np.array(list(product([-1, 1], repeat=11)))
    assert count_binary_records(rules) == (every @ rules.T == 0).all(axis=1).sum() > 0


def test_section_4s_estimate_is_the_mean_over_all_signs():
    rules, counts = binary_rules_by_row(2, 7, 4), []
    for signs in product([-1.0, 1.0], repeat=8):
        rules.data[:] = signs
        counts.append(count_binary_records(rules))
    assert 2 ** log2_expected_records(rules) == pytest.approx(np.mean(counts))


def test_binary_records_span_the_null_space():
    rules = binary_rules(10, 100, 3)
    records = binary_records(rules, 200)
    assert (np.abs(records) == 1).all()
    assert not (records @ rules.T).any()
    assert np.linalg.matrix_rank(records) == 90


def test_one_odd_rule_empties_the_binary_memory():
    rules = sparse.csr_array([[1.0, -1, 0, 0], [0, 1, 1, -1]])
    assert count_binary_records(rules) == 0
    assert log2_expected_records(rules) == -np.inf
    with pytest.raises(ValueError, match="Rule 1 has an odd number of terms"):
        binary_records(rules, 1)
    with pytest.raises(ValueError, match=r"weights of \+1 and -1 only"):
        binary_records(2 * rules, 1)
