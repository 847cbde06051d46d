"""The cascade and the argument for large groups, on the paper's model and on cross-tables."""

import numpy as np
import pytest
import scipy.optimize
from damaged_records import damaged
from scipy import sparse

import assocmem as am
from assocmem.graph.ensembles import random_errors, random_rules
from assocmem.recall.decoders import Expander


def share_restored(result, sound, within=1e-8):
    right = np.abs(result.values - sound) <= within
    assert right[result.changes.row, result.changes.column].all(), "a wrong repair"
    return right.all(axis=1).mean()


@pytest.mark.parametrize(
    ("size", "errors", "blanks", "kind", "floor"),
    [
        ((100, 800, 5), 8, 0, "integer", 1),
        ((100, 800, 5), 34, 0, "integer", 0.95),
        ((100, 800, 5), 0, 70, "integer", 0.99),
        ((100, 800, 5), 5, 30, "integer", 0.95),
        ((100, 800, 5), 12, 0, "sign", 0.95),
        ((250, 2000, 5), 80, 0, "gaussian", 0.95),
        ((20, 100, 4), 3, 2, "integer", 0.9),
    ],
)
def test_auto_restores(size, errors, blanks, kind, floor):
    rules, sound, records = damaged(size, errors, 60, blanks, kind)
    assert share_restored(am.Memory(rules).recall(records), sound) >= floor


@pytest.mark.parametrize("decoder", ["auto", "expander", "l1"])
@pytest.mark.parametrize("errors", [15, 48, 90, 800])
def test_too_many_errors_never_cause_a_wrong_repair(errors, decoder):
    rules, sound, records = damaged((100, 800, 5), errors, 12)
    result = am.Memory(rules).recall(records, decoder)
    share_restored(result, sound)
    failed = result.status == "failed"
    np.testing.assert_array_equal(result.values[failed], records[failed])


@pytest.mark.parametrize("decoder", ["expander", Expander(epsilon=0.2), "l1"])
def test_named_decoders_restore_a_few_errors(decoder):
    rules, sound, records = damaged((100, 800, 5), 5, 50)
    assert share_restored(am.Memory(rules).recall(records, decoder), sound) >= 0.9


def test_l1_reaches_the_optimum_of_a_peer():
    rules, _, records = damaged((20, 60, 3), 12, 5)
    for record, estimate in zip(records, am.Memory(rules).estimate(records, "l1"), strict=True):
        both = sparse.hstack([rules, -rules])
        peer = scipy.optimize.linprog(np.ones(120), A_eq=both, b_eq=rules @ record)
        assert np.abs(estimate).sum() == pytest.approx(peer.fun)


@pytest.mark.parametrize("errors", [3, 6])
def test_rounded_records_are_restored_to_within_the_rounding(errors):
    rules, sound, records = damaged((50, 400, 4), errors, 100)
    memory = am.Memory(rules, tolerance=abs(rules).sum(axis=1) * 0.005)
    assert share_restored(memory.recall(records.round(2)), sound, within=0.1) >= 0.95


def test_columns_may_differ_in_scale_by_1e12():
    rules, sound, records = damaged((100, 800, 5), 12, 60, blanks=5)
    scales = 10 ** np.random.default_rng(1).uniform(-6, 6, 800)
    result = am.Memory(rules / scales).recall(records * scales)
    assert share_restored(result, sound * scales, within=1e-8 * scales) == 1


def test_mixing_the_rules_loses_no_repair():
    rules, sound, records = damaged((40, 200, 4), 4, 30)
    mixed = np.random.default_rng(1).standard_normal((40, 40)) @ rules
    assert share_restored(am.Memory(mixed).recall(records), sound) == 1


def test_a_result_does_not_depend_on_the_batch():
    rules, _, records = damaged((100, 800, 5), 22, 70)
    together = am.Memory(rules).recall(records).values
    memory = am.Memory(rules)
    np.testing.assert_array_equal([memory.recall(r).values for r in records[::-1]][::-1], together)


def test_a_twin_column_is_doubted_while_the_rest_is_repaired():
    rules, sound, records = damaged((100, 800, 5), 9, 20)
    records[:, 0] = sound[:, 0] + 7
    twinned = sparse.hstack([rules, 2 * rules[:, [0]]])
    result = am.Memory(twinned).recall(np.pad(records, ((0, 0), (0, 1))))
    assert set(result.status) == {"ambiguous"}
    assert set(result.suspects.column) == {0, 800}
    np.testing.assert_allclose(result.values[:, 1:800], sound[:, 1:], atol=1e-9)


@pytest.mark.parametrize("others", [0, 6])
@pytest.mark.parametrize("pair", [{(0, 0): 1000, (1, 1): 1000}, {(0, 0): 1000, (0, 1): -1000}])
def test_errors_that_a_cross_table_cannot_place_stay_unchanged(pair, others):
    side, ones = np.eye(15), np.ones((1, 15))
    memory = am.Memory(np.vstack([np.kron(side, ones), np.kron(ones, side)]))
    table = np.diag([0, 0, *(37 * np.arange(1, others + 1) ** 3), *[0] * (13 - others)])
    for cell, error in pair.items():
        table[cell] = error
    result = memory.recall(table.ravel())
    assert result.status == "ambiguous"
    assert not set(result.changes.column) & set(result.suspects.column)
    assert {15 * row + column for row, column in pair} <= set(result.suspects.column)
    assert (result.changes.new == 0).all()


def test_a_large_memory_stays_sparse():
    rules = random_rules(10_000, 100_000, 7)
    result = am.Memory(rules).recall(random_errors(1, 100_000, 1000))
    assert (result.status[0], np.abs(result.values).max()) == ("repaired", 0)


@pytest.mark.parametrize("errors", [6, 8, 10])
@pytest.mark.parametrize("rescaled", [False, True])
def test_gaps_that_collide_easily_are_not_taken_for_evidence(errors, rescaled):
    rules, sound, records = damaged((40, 320, 4), errors, 40, kind="sign")
    scales = np.random.default_rng(0).uniform(0.5, 2, (40, 1)) if rescaled else 1
    share_restored(am.Memory(rules * scales).recall(sound + (records - sound) * 0.02), sound)


def test_a_tolerance_far_below_the_values_costs_no_repair():
    rules, sound, records = damaged((250, 2000, 5), 70, 40, kind="gaussian")
    assert share_restored(am.Memory(rules, tolerance=1e-9).recall(records), sound, 1e-6) == 1
