"""What may and may not change: exactness, rounding, locks, vetoes, habits and exceptions."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import assocmem as am
from assocmem.graph.notes import ColumnNote, Exemption, RuleNote

NAN = np.nan
CHAIN = ["total = net + tax", "net = gross - discount"]  # Columns: total net tax gross discount.
SUM = am.Memory.from_equations(["total = a + b"])


def noted(equations, rule_notes=None, extra=(), **column_notes):
    plain = am.Memory.from_equations(equations)
    names = [*plain.columns, *extra]
    return am.Memory(
        np.pad(plain.matrix.toarray(), ((0, 0), (0, len(extra)))),
        plain.offsets,
        names,
        rule_notes=rule_notes,
        column_notes=[column_notes.get(name, ColumnNote()) for name in names],
    )


@pytest.mark.parametrize("dtype", [np.int64, np.float64])
def test_an_error_of_one_near_1e13_is_found(dtype):
    sound = np.array([[3e13 + 7, 2e13, 1e13 + 7, 2e13 + 5, 5]] * 70, dtype)
    damaged = sound + np.array([0, 1, 0, 0, 0], dtype)
    np.testing.assert_array_equal(am.Memory.from_equations(CHAIN).recall(damaged).values, sound)


def test_an_error_of_one_near_1e13_is_found_beside_a_blank():
    memory = am.Memory.from_equations(["a = b + c", "b = d + e", "b = 3 f", "a = g + h"])
    sound = np.array([4e13, 3e13, 1e13, 3e13 - 5, 5, 1e13, 4e13 - 1, 1])
    damaged = sound + [NAN, 1, 0, 0, 0, 0, 0, 0]  # noqa: RUF005
    np.testing.assert_array_equal(memory.recall(damaged).values, sound)


@pytest.mark.parametrize("typo", [12.43, 1234.0, 1e18, -9.9e99, 1e300])
def test_a_decimal_comes_back_to_its_last_digit(typo):
    result = am.Memory.from_equations(CHAIN).recall([14.81, typo, 2.47, 12.44, 0.1])
    assert result.values.tolist() == [14.81, 12.34, 2.47, 12.44, 0.1]


def test_float32_rounding_is_not_an_error():
    gross, discount, tax = np.random.default_rng(0).lognormal(8, 3, (3, 500))
    net = gross - discount
    records = np.column_stack([net + tax, net, tax, gross, discount]).astype(np.float32)
    assert am.Memory.from_equations(CHAIN).recall(records).counts["clean"] == 500


def test_gaps_within_the_tolerance_are_left_alone():
    memory = am.Memory.from_equations(CHAIN, tolerance=0.015)
    result = memory.recall([[12.01, 10, 2, 10.99, 1], [12.01, 15, 2, 10.99, 1]])
    assert result.status.tolist() == ["clean", "repaired"]
    assert result.changes.new == pytest.approx([10.0])


def test_only_locks_and_trust_choose():
    assert SUM.recall([9, 3, 4]).status == "ambiguous"
    assert SUM.recall([9, 3, 4], locked=["a", "b"]).values.tolist() == [7, 3, 4]
    assert SUM.recall([9, 3, 4], trust={"b": 0.5}).values.tolist() == [9, 3, 6]
    assert SUM.recall([9, 3, 4], locked=[0, 1, 2]).status == "failed"
    all_but_one_impossible = noted(["total = a + b"], a=ColumnNote(0, True), b=ColumnNote(0, True))
    assert all_but_one_impossible.recall([1, 30, 40]).status == "ambiguous"


@pytest.mark.parametrize(
    ("note", "record"),
    [
        (ColumnNote(decimals=0), [12.5, 99, 2, 11.5, 1]),
        (ColumnNote(nonnegative=True), [1, 9, 2, 0, 1]),
    ],
)
def test_a_fraction_or_a_negative_is_vetoed(note, record):
    assert noted(CHAIN).recall(record).status == "repaired"
    result = noted(CHAIN, net=note).recall(record)
    assert (result.status[0], result.values.tolist()) == ("failed", record)


def test_a_value_that_the_type_cannot_hold_is_vetoed():
    memory = am.Memory.from_equations(["a = b + c", "a = d + e"])
    assert memory.recall(np.array([1, 200, 100, 150, 150], np.uint8)).status == "failed"


def test_a_frozen_cell_fails_its_group_alone():
    memory = am.Memory.from_equations([*CHAIN, "p = q", "q = r"])
    result = memory.recall([[12, 99, 2, 11, 1, 5, 6, 5]] * 2, frozen=([0], ["net"]))
    assert result.status.tolist() == ["failed", "repaired"]
    assert [(c.row, c.column) for c in result.changes] == [(0, 6), (1, 1), (1, 6)]


def test_a_habit_flags_but_never_changes():
    memory = noted(["shipped = ordered"], [RuleNote(100, 0.9, habit=True)])
    result = memory.recall([[5, 5], [4, 5], [NAN, 5]], locked=["ordered"])
    assert result.status.tolist() == ["clean", "failed", "unchecked"]
    assert len(result.changes) == 0


def test_an_unconfirmed_fill_needs_a_reliable_rule():
    result = noted(["total = a + b"], [RuleNote(100, 0.9)]).recall([NAN, 3, 4])
    assert (result.status[0], list(result.suspects)) == ("unchecked", [(0, 0, 7, 0.9)])
    assert noted(["total = a + b"], [RuleNote(100, 0.99)]).recall([NAN, 3, 4]).values[0] == 7


@pytest.mark.parametrize(
    ("values", "years"), [((1991.0,), [1991, 2000]), (("old",), ["old", "new"])]
)
def test_exempt_rows_are_neither_corrected_nor_filled(values, years):
    memory = noted(["total = a + b"], [RuleNote(50, exemption=Exemption("year", values))])
    frame = pd.DataFrame({"total": [NAN, NAN, NAN, 9], "a": 3, "b": 4})
    result = memory.recall(frame.assign(year=[*years, None, years[0]]))
    assert result.status.tolist() == ["unchecked", "repaired", "unchecked", "unchecked"]
    assert result.exempt.tolist() == [2]
    assert len(memory.recall(frame).changes) == 0


def test_a_former_constant_may_be_a_missing_term():
    memory = noted(
        ["gross = net", "total = gross + tax"], extra=["off"], off=ColumnNote(constant=0)
    )
    #                        gross net total tax off
    result = memory.recall(
        [[100, 90, 99, 9, 10], [150, 90, 99, 9, 0], [NAN, 90, NAN, 9, 10]], accept=0.1
    )
    assert result.status.tolist() == ["ambiguous", "repaired", "unchecked"]
    assert [(change.row, change.new) for change in result.changes] == [(1, 90)]


def test_accepted_suspects_are_marked_as_guesses():
    memory = noted(["total = a + b"], a=ColumnNote(0, True), b=ColumnNote(0, True))
    result = memory.recall([[1, 30, 40], [75, 30, 40]], accept=0.99)
    assert result.status.tolist() == ["repaired", "ambiguous"]
    assert list(result.changes) == [(0, 0, 1, 70, "guessed", False)]


def test_coverage_does_not_depend_on_how_rules_are_written():
    matrix = np.pad(am.Memory.from_equations(CHAIN).matrix.toarray(), ((0, 0), (0, 1)))
    for rules in (matrix, np.array([[1, 1], [2, -1], [3, 0]]) @ matrix):
        assert am.Memory(rules).coverage() == ((1,), (0, 2, 3, 4), (5,))


def test_memories_and_results_are_immutable_and_travel():
    memory = pickle.loads(pickle.dumps(am.Memory.from_equations(CHAIN)))
    records = [[12, 99, 2, 11, 1], [13, 10, 2, 11, 1]] * 50
    with ThreadPoolExecutor(4) as pool:
        results = [pickle.loads(pickle.dumps(r)) for r in pool.map(memory.recall, [records] * 8)]
    assert all(list(r.changes) == list(results[0].changes) for r in results)
    assert results[0].suspects.to_frame().shape == (100, 4)
    with pytest.raises(AttributeError):
        memory.profile = None
    with pytest.raises(AttributeError):
        results[0].values = None
    with pytest.raises(ValueError, match="read-only"):
        memory.offsets[0] = 1


def test_no_rules_and_no_records():
    assert am.Memory(np.zeros((0, 3))).recall([1, 2, 3]).status == "unchecked"
    empty = SUM.recall(np.zeros((0, 3)))
    assert (len(empty.status), len(empty.changes), len(empty.suspects)) == (0, 0, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decoder": "magic"}, "one of auto, expander"),
        ({"locked": ["c"]}, "locked names the column 'c'"),
        ({"trust": {"a": 0}}, "must be positive"),
        ({"trust": [1, 2]}, "needs 3 weights"),
        ({"accept": 90}, "between 0 and 1"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(ValueError, match=message):
        SUM.recall([9, 3, 4], **options)


def test_a_frozen_blank_stays_blank_and_stops_nothing_else():
    memory = am.Memory.from_equations([*CHAIN, "gross = p + q"])
    result = memory.recall(
        [[NAN, 10, 2, 11, 1, 5, 6], [NAN, 10, 2, 99, 1, 5, 6]], frozen=([0, 1], [0, 0])
    )
    assert result.status.tolist() == ["clean", "repaired"]
    assert [(change.row, change.column) for change in result.changes] == [(1, 3)]
