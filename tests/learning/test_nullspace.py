"""The null-space proposer against planted rules."""

import numpy as np
import pytest
from scipy import sparse

import assocmem as am
from assocmem.graph.ensembles import random_errors, random_records, random_rules
from assocmem.learning.nullspace import NullSpace

KINDS = ["integer", "sign", "gaussian"]


def planted(size=(40, 320, 4), kind="integer", count=None):
    rules = random_rules(*size, weights=kind, seed=1)
    return rules.toarray(), random_records(rules, count or size[1] * 11 // 10, seed=2)


def propose(records):
    records.flags.writeable = False
    return NullSpace().propose(records, np.random.default_rng(0))


def by_support(rows):
    return {tuple(np.flatnonzero(row)): row[row != 0] for row in rows}


def assert_recovered(matrix, truth, rtol=1e-9):
    """The same supports and proportions, and the smallest whole weights if those were planted."""
    found, expected = by_support(matrix.toarray()), by_support(truth)
    assert found.keys() == expected.keys()
    assert matrix.shape[0] == len(truth)
    for support, weights in expected.items():
        learned = found[support] * np.sign(found[support] @ weights)
        if (weights == weights.round()).all():
            np.testing.assert_array_equal(learned, weights / np.gcd.reduce(weights.astype(int)))
        else:
            scale = np.abs(weights).max() / np.abs(learned).max()
            np.testing.assert_allclose(learned * scale, weights, rtol=rtol, atol=rtol)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [(100, 800, 5), (40, 160, 8), (75, 300, 15), (100, 300, 6)])
def test_learn_recovers_the_papers_model(size, kind):
    truth, records = planted(size, kind)
    assert_recovered(am.learn(records).matrix, truth)


def test_weights_a_million_times_smaller_than_the_rest_are_kept():
    rules = random_rules(40, 320, 4, weights="gaussian")
    rules.data[::40] = 1e-6
    assert_recovered(propose(random_records(rules, 352)).matrix, rules.toarray())


def test_columns_that_are_in_every_rule():
    truth, _ = planted()
    truth[:, :8] = np.random.default_rng(0).choice([-2, -1, 1, 2], (40, 8))
    assert_recovered(propose(random_records(sparse.csr_array(truth), 352)).matrix, truth)


def test_constant_terms_come_out_whole():
    truth, records = planted()
    shift = np.random.default_rng(0).integers(-1000, 1000, 320)
    matrix, offsets = propose(records + shift)
    assert_recovered(matrix, truth)
    np.testing.assert_array_equal(offsets, matrix @ shift)


@pytest.mark.parametrize("values", [[-1, 1], range(10**6)])
def test_whole_number_records(values):
    free = np.random.default_rng(0).choice(np.array(values, float), (360, 280))
    sums = random_rules(40, 280, 4).toarray()
    matrix, offsets = propose(np.hstack([free, -free @ sums.T]))
    assert_recovered(matrix, np.hstack([sums, np.eye(40)]))
    assert not offsets.any()


@pytest.mark.parametrize("overall", [1.0, 1e-200, 1e200])
@pytest.mark.parametrize("damaged", [False, True])
def test_units_do_not_matter(overall, damaged):
    truth, records = planted((20, 160, 3), "gaussian", 1600)
    records += damaged * random_errors(1600, 160, 1)
    units = np.logspace(-6, 6, 160)
    assert_recovered(propose(records * units * overall).matrix * units, truth)


@pytest.mark.parametrize("kind", ["integer", "gaussian"])
def test_single_precision(kind):
    truth, records = planted(kind=kind)
    assert_recovered(propose(records.astype(np.float32).astype(float)).matrix, truth, 1e-6)


def test_a_partly_sparse_space_gives_its_sparse_rules_and_a_dense_rest():
    truth, _ = planted((30, 320, 4))
    everything = np.vstack([truth, np.random.default_rng(0).standard_normal((10, 320))])
    records = random_records(sparse.csr_array(everything), 352)
    matrix, offsets = propose(records)
    assert_recovered(matrix[:30], truth)
    assert np.linalg.matrix_rank(matrix.toarray()) == 40
    np.testing.assert_allclose(records @ matrix.T - offsets, 0, atol=1e-10)


@pytest.mark.parametrize("count", [1, 100, 281])
def test_too_few_records_give_no_rule(count):
    assert propose(planted(count=count)[1]).matrix.shape == (0, 320)


def test_a_few_records_more_than_the_dimension_are_enough():
    truth, records = planted(count=285)
    assert_recovered(propose(records).matrix, truth)


@pytest.mark.parametrize("shape", [(220, 200), (2000, 200), (50, 3)])
def test_independent_columns_give_no_rule(shape):
    assert propose(np.random.default_rng(0).standard_normal(shape)).matrix.shape[0] == 0


@pytest.mark.parametrize("kind", KINDS)
def test_learn_with_four_errors_in_every_record(kind):
    truth, records = planted((50, 400, 4), kind, 4000)
    assert_recovered(am.learn(records + random_errors(4000, 400, 4)).matrix, truth)


@pytest.mark.parametrize("kind", ["integer", "sign"])
def test_learn_from_two_decimals(kind):
    truth, records = planted((50, 400, 4), kind, 4000)
    memory = am.learn(records.round(2))
    assert_recovered(memory.matrix, truth)
    assert not memory.offsets.any()


@pytest.mark.parametrize("decimals", [1, 4, 5, 6])
def test_any_rounding(decimals):
    truth, records = planted(count=2000)
    assert_recovered(propose(records.round(decimals)).matrix, truth)


@pytest.mark.parametrize(("damaged", "size"), [(5, 1), (30, 1), (100, 1e4)])
def test_some_damaged_records_among_sound_ones(damaged, size):
    truth, records = planted(count=352 + 10 * damaged)
    records[:damaged] += size * random_errors(damaged, 320, 2)
    assert_recovered(propose(records).matrix, truth)


def test_heavy_damage_confined_to_three_columns():
    truth, records = planted(count=3000)
    records[::20, :3] += np.random.default_rng(0).integers(1, 9, (150, 3))
    assert_recovered(propose(records).matrix, truth)


@pytest.mark.parametrize("correlated", [False, True])
def test_blanks_in_every_record(correlated):
    rng = np.random.default_rng(0)
    truth, records = planted((30, 200, 4), count=2000)
    if correlated:  # Some directions then vary less than the blanks do.
        records = rng.standard_normal((2000, 170)) @ records[:170]
    records[random_errors(2000, 200, 2) != 0] = np.nan
    assert_recovered(propose(records).matrix, truth)


def test_a_term_that_only_one_record_shows_stays_in_its_rule():
    net, tax = np.random.default_rng(0).integers(100, size=(2, 50)).astype(float)
    refund = np.eye(50)[7] * 13
    records = np.column_stack([net, tax, refund, net + tax - refund])
    assert_recovered(propose(records).matrix, np.array([[1.0, 1, -1, -1]]))
