from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from scipy.linalg import null_space
from scipy.optimize import linprog

import assocmem as am
from assocmem.experiments.scoring import rules_missed
from assocmem.graph.binary import binary_records, binary_rules
from assocmem.graph.ensembles import random_errors, random_records, random_rules
from assocmem.graph.patterns import generated_patterns
from assocmem.learning.methods import ErSpud, Exhaustive, Neural, Projector, learner_named

METHODS = ["er-spud", "exhaustive", "neural", "projector"]
rank = np.linalg.matrix_rank


def cross_table(count=200):
    a, b, c, d = np.random.default_rng(0).integers(1000, size=(4, count)).astype(float)
    return np.column_stack([a, b, c, d, a + b, c + d, a + c, b + d, a + b + c + d])


def propose(learner, records):
    return learner.propose(records, np.random.default_rng(0))


def greedy_sizes(rows):
    """The numbers of terms in a sparsest basis among `rows`."""
    kept = []
    for row in sorted(rows, key=lambda row: (np.abs(row) > 1e-8).sum()):
        if rank(np.array([*kept, row]), tol=1e-7) > len(kept):
            kept.append(row)
    return [(np.abs(row) > 1e-8).sum() for row in kept]


@pytest.mark.parametrize("weights", ["integer", "sign", "gaussian"])
def test_er_spud_recovers_every_rule(weights):
    rules = random_rules(12, 150, 2, weights=weights, seed=1)
    memory = am.learn(random_records(rules, 400), method="er-spud")
    assert memory.matrix.shape == rules.shape
    assert rules_missed(rules, memory.matrix) == 0


@pytest.mark.parametrize("pairs", ["settled", "all", "columns"])
def test_er_spud_factors_any_observations(pairs):
    coefficients = random_rules(5, 40, 1, weights="gaussian", seed=2)
    observations = np.random.default_rng(0).standard_normal((5, 5)) @ coefficients
    dictionary, found, programs = ErSpud(pairs=pairs).factor(observations)
    assert rules_missed(coefficients, found) == 0
    np.testing.assert_allclose(dictionary @ found, observations, atol=1e-10)
    printed = observations @ observations.T @ np.linalg.inv(found @ found.T)
    assert not np.allclose(printed @ found, observations)
    assert programs == {"all": 780, "columns": 40}.get(pairs, programs) <= 780


@pytest.mark.parametrize("seed", range(2))
def test_all_pairs_equals_fig_3_on_another_solver(seed):
    m, n = 5, 12  # Too few columns to recover the planted rows, so the answer is the algorithm's.
    planted = random_rules(m, n, 4, weights="gaussian", seed=seed)
    observations = np.random.default_rng(seed).standard_normal((m, m)) @ planted
    rows = []
    for i, j in combinations(range(n), 2):
        target = np.append(observations[:, i] + observations[:, j], np.zeros(n))
        bounds = np.block([[observations.T, -np.eye(n)], [-observations.T, -np.eye(n)]])
        cost = np.append(np.zeros(m), np.ones(n))
        best = linprog(cost, bounds, np.zeros(2 * n), [target], [1], bounds=(None, None))
        rows.append(best.x[:m] @ observations)
    found = ErSpud(pairs="all").factor(observations).coefficients
    assert np.count_nonzero(found, axis=1).tolist() == greedy_sizes(rows)
    assert rules_missed(sparse.csr_array(found), np.array(rows)) == 0


def test_er_spud_refuses_a_singular_dictionary():
    with pytest.raises(ValueError, match="2 rows but rank 1"):
        ErSpud().factor(np.ones((2, 9)))


def test_exhaustive_finds_only_three_term_rules_in_a_cross_table():
    matrix = am.learn(cross_table(), method="exhaustive").matrix.toarray()
    assert rank(matrix) == 5
    assert (np.count_nonzero(matrix, axis=1) == 3).all()
    assert set(matrix.ravel()) == {-1, 0, 1}


@pytest.mark.parametrize("seed", range(10))
def test_exhaustive_equals_brute_force(seed):
    records = random_records(random_rules(4, 9, 3, seed=seed), 40, seed=seed)
    rows = []
    for support in (s for size in range(1, 8) for s in combinations(range(9), size)):
        for weights in null_space(records[:, support], rcond=1e-10).T:
            rows.append(np.zeros(9))
            rows[-1][list(support)] = weights
    records = records[:, records.std(axis=0) > 1e-9]  # A learner is given no constant column.
    found = propose(Exhaustive(), records).matrix
    assert np.diff(found.indptr).tolist() == [size for size in greedy_sizes(rows) if size > 1]


def test_exhaustive_refuses_with_its_cost():
    records = random_records(random_rules(20, 200, 3), 400)
    with pytest.raises(ValueError, match=r"20 of 20 rules have 3 or more.*1,333,500 supports"):
        am.learn(records, method=Exhaustive(budget=10**6))


@pytest.mark.parametrize("method", ["neural", "projector"])
@pytest.mark.parametrize("model", ["paper", "generated"])
def test_spans_the_rule_space(method, model):
    if model == "paper":
        records = random_records(random_rules(20, 100, 3), 400)
    else:
        records = generated_patterns(30, 50, 3, 400).astype(float)
    memory = am.learn(records, method=method)
    assert rank(memory.matrix.toarray()) == 20
    np.testing.assert_allclose(records @ memory.matrix.T - memory.offsets, 0, atol=1e-9)


def test_projector_gives_rows_of_the_reports_matrix_and_recalls_with_l1():
    rules = random_rules(30, 100, 5)
    records = random_records(rules, 300)
    projector = np.eye(100) - np.linalg.pinv(records, rcond=1e-10) @ records
    assert rules_missed(propose(Projector(), records).matrix, projector) == 0
    damaged = records[:10] + random_errors(10, 100, 2)
    result = am.learn(records, method="projector").recall(damaged, decoder="l1")
    np.testing.assert_allclose(result.values, records[:10], atol=1e-8)


def test_the_online_rule_alone_converges_and_its_penalty_makes_it_sparse():
    records = random_records(random_rules(12, 150, 2), 400)
    sizes = {}
    for penalty in (None, 0):
        rng = np.random.default_rng(0)
        found = np.array([Neural(penalty=penalty).train(records, s, rng) for s in np.eye(9, 150)])
        assert np.median(np.abs(found @ records.T).max(axis=1)) < 1e-6
        sizes[penalty] = np.median((np.abs(found) > 1e-6).sum(axis=1))
    assert sizes[None] < 35 < 140 < sizes[0]


@pytest.mark.parametrize("method", ["auto", "er-spud"])
def test_the_binary_memory_is_learned_from_its_records_and_undoes_flips(method):
    rules = binary_rules(20, 200, 3, seed=1)
    records = binary_records(rules, 500)
    memory = am.learn(records[50:], method=method)
    assert rules_missed(rules, memory.matrix) == 0
    flips = -2 * records[:50] * np.abs(random_errors(50, 200, 1, values="sign"))
    result = memory.recall(records[:50] + flips)
    repaired = result.status == "repaired"
    assert repaired.mean() > 0.6
    np.testing.assert_array_equal(result.values[repaired], records[:50][repaired])


@pytest.mark.parametrize("method", ["er-spud", "neural", "projector"])
def test_nearly_dependent_columns_are_not_taken_for_rules(method):
    rules = random_rules(8, 60, 2)
    faint = np.random.default_rng(0).standard_normal((200, 52)) * np.logspace(0, -6, 52)
    records = faint @ null_space(rules.toarray()).T
    found = propose(learner_named(method), records).matrix.toarray()
    assert len(found) == rank(found) == rank(np.vstack([found, rules.toarray()]), tol=1e-7) == 8


@pytest.mark.parametrize("method", METHODS)
def test_offsets_scales_blanks_and_bystanders_are_handled(method):
    sound = (cross_table() + np.arange(9)) * 10.0 ** np.arange(-4, 5)
    sound = np.column_stack([sound, np.random.default_rng(1).standard_normal(200)])
    records = sound.copy()
    records[::9, 2] = np.nan
    matrix, offsets = propose(learner_named(method), records)
    assert rank(matrix.toarray() * sound.std(axis=0) / (abs(matrix) @ sound.std(0))[:, None]) == 5
    assert (np.abs(sound @ matrix.T - offsets) < 1e-11 * (np.abs(sound) @ abs(matrix).T)).all()
    assert not matrix.toarray()[:, -1].any()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(200, 8), (6, 8)])
def test_no_rule_is_invented(method, shape):
    records = np.random.default_rng(0).standard_normal(shape)
    assert propose(learner_named(method), records).matrix.shape == (0, 8)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="Unknown method 'spud'; choose one of 'auto', 'er-spud'"):
        learner_named("spud")
    with pytest.raises(ValueError, match="complete records only"):
        propose(ErSpud(), np.where(np.eye(9), np.nan, cross_table(9)))
