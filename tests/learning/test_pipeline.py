"""What `learn` and `fit_given` promise, whatever the container, size or options."""

from contextlib import ExitStack

import numpy as np
import pandas as pd
import polars as pl
import pytest
from learning_cases import with_typos
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

import assocmem as am
from assocmem.containers import Batches
from assocmem.graph.ensembles import random_errors, random_records, random_rules
from assocmem.graph.notes import ColumnNote
from assocmem.learning import TooFewRecords, fit_given
from assocmem.learning.blas import one_blas_thread
from assocmem.learning.protocol import Candidates
from assocmem.learning.sampling import MAX_COLUMNS


def invoices(rows, seed=0):
    gross, tax = np.random.default_rng(seed).integers(100, 9000, (2, rows))
    return pd.DataFrame(
        {"who": "x", "year": 2026, "gross": gross, "discount": 0, "net": gross, "tax": tax}
    ).assign(total=gross + tax)


def cross_table(height, width, rows):
    """The records of a cross-table with its margins, and every margin's columns."""
    cells = np.random.default_rng(0).integers(0, 500, (rows, height, width))
    cells = np.concatenate([cells, cells.sum(axis=1, keepdims=True)], axis=1)
    cells = np.concatenate([cells, cells.sum(axis=2, keepdims=True)], axis=2)
    places = np.arange(cells[0].size).reshape(cells[0].shape)
    return pd.DataFrame(cells.reshape(rows, -1)), {tuple(line) for line in [*places, *places.T]}


def supports(matrix):
    return {tuple(np.flatnonzero(row)) for row in matrix.toarray()}


@pytest.mark.parametrize("blanks", [0, 0.15, 0.3])
def test_a_cross_table_keeps_every_margin(blanks):
    table, margins = cross_table(3, 6, 400)
    table = with_typos(table, list(table), 0)[0]
    memory = am.learn(table.mask(np.random.default_rng(1).random(table.shape) < blanks))
    assert supports(memory.matrix) == margins
    assert all((row > 0).sum() == 1 for row in memory.matrix.toarray())


@pytest.mark.parametrize("damage", ["none", "errors", "rounding"])
def test_the_papers_model_is_recovered_with_whole_weights(damage):
    rules = random_rules(30, 240, 4, seed=1)
    records = random_records(rules, 264 if damage == "none" else 2400, seed=2)
    records += random_errors(len(records), 240, 2 * (damage == "errors"), seed=3)
    learned = am.learn(records.round(2) if damage == "rounding" else records).matrix
    assert supports(learned) == supports(rules)
    assert sorted(np.abs(learned.data)) == sorted(np.abs(rules.data))


def test_errors_in_long_rules_of_small_whole_numbers_are_not_taken_for_rounding():
    weights = random_rules(30, 210, 4, seed=1).toarray()
    free = np.random.default_rng(2).integers(-5, 6, (2400, 210))
    memory = am.learn(np.hstack([free, -free @ weights.T]) + random_errors(2400, 240, 2, seed=3))
    assert supports(memory.matrix) == supports(sparse.csr_array(np.hstack([weights, np.eye(30)])))
    assert not memory.tolerance.any()


def test_the_memory_does_not_depend_on_how_the_table_is_cut(tmp_path):
    table = cross_table(2, 2, 12_000)[0].rename(columns=str) / 100
    table = with_typos(pd.concat([table, table[:3000]], ignore_index=True), list(table), 0)[0]
    tables = [
        table,
        pl.from_pandas(table),
        Batches(lambda: (table[start : start + 700] for start in range(0, 16_000, 700))),
        Batches(lambda: [table[:0], table[:1], table[1:]]),
    ]
    for place, records in enumerate(tables):
        am.learn(records).save(tmp_path / str(place))
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1


def test_a_term_that_is_non_zero_only_outside_the_sample_is_found():
    table = invoices(200_000)
    table.loc[[7, 90_000, 150_000], ["discount", "net"]] += [35, -35]
    table["total"] = table.net + table.tax
    memory = am.learn(table)
    assert memory.equations() == ["gross = discount + net", "total = net + tax"]
    assert [(note.checked, note.held) for note in memory.rule_notes] == [(200_000, 1)] * 2
    assert memory.column_notes[2].constant is None


def test_constant_columns_do_no_harm():
    memory = am.learn(invoices(200))
    later = invoices(2, seed=1).assign(year=2027)
    later.loc[1, ["discount", "net", "total"]] += [10, -10, -10]
    result = memory.recall(later)
    assert (len(result.changes), result.status.tolist()) == (0, ["clean", "ambiguous"])


def test_column_notes_describe_every_row():
    rows = np.arange(20_000.0)
    table = pd.DataFrame({"a": rows, "b": np.sin(rows), "c": 2.5, "d": np.nan, "e": rows % 7})
    table.loc[12_345, "e"] = -0.25
    assert am.learn(table).column_notes == (
        ColumnNote(0, nonnegative=True),
        ColumnNote(None),
        ColumnNote(1, nonnegative=True, constant=2.5),
        ColumnNote(None),
        ColumnNote(2),
    )


def test_known_rules_are_kept_and_only_the_rest_learned():
    memory = am.learn(invoices(50), known=["2 Total = 2 Gross + 2 Tax"])
    assert memory.equations() == ["2 total = 2 gross + 2 tax", "net = gross"]
    assert [note.checked for note in memory.rule_notes] == [None, 50]


def test_given_rules_get_a_tolerance_only_where_none_is_stated():
    table = invoices(300).eval("tax = 0.2 * net / 100").eval("net = net / 100").round(2)
    given = am.Memory.from_equations(["tax = 0.2 net"] * 2 + ["year = 2026"])
    memory = fit_given(table, given, [False, True, False])
    assert memory.tolerance.tolist() == [0.006, 0, 0]


def test_a_learners_candidates_are_tested_but_not_rewritten():
    class Guesser:
        def propose(self, records, rng):
            assert records.shape == (50, 4)
            return Candidates(sparse.csr_array([[2.0, -1, 1, -1], [1, 0, 0, -1]]), np.zeros(2))

    memory = am.learn(invoices(50), method=Guesser())
    assert np.abs(memory.matrix.toarray()).tolist() == [[0, 2, 0, 1, 1, 1]]


def test_progress_rises_to_one():
    calls = []
    am.learn(invoices(50), progress=lambda stage, share: calls.append(share))
    assert calls == sorted(calls)
    assert (calls[0], calls[-1]) == (0, 1)


@pytest.mark.parametrize(("rows", "copies"), [(1, 1), (12, 1), (12, 50)])
def test_too_few_records_are_reported(rows, copies):
    records = np.tile(np.random.default_rng(0).random((rows, 30)), (copies, 1))
    with pytest.warns(TooFewRecords, match=f"only {rows} distinct .* about 40 records would do"):
        assert am.learn(records).matrix.shape == (0, 30)


@pytest.mark.parametrize(
    ("records", "options", "message"),
    [
        (np.zeros((0, 3)), {}, "The table is empty"),
        (pd.DataFrame({"a": ["x"]}), {}, "no numeric column"),
        (pd.DataFrame({"a": [1, 2], "b": [1, np.inf]}), {}, "Column 'b' holds an infinity"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), {}, "(?i)duplicate|unique"),
        (np.zeros((1, MAX_COLUMNS + 1)), {}, "20,001 numeric columns; learning takes at most"),
        (Batches(lambda: [np.eye(2), np.eye(3)]), {}, "parts of the table differ"),
        (invoices(9), {"known": ["net = vat"]}, "need 'vat'"),
        (np.eye(3), {"known": am.Memory([[1, 1]])}, "3 numeric columns; the given rules need 2"),
        (np.eye(3), {"known": 5}, "known must be a memory or a list"),
        (np.eye(3), {"method": 7}, "method must be a name"),
        (np.eye(3), {"seed": -1}, "seed must be"),
    ],
)
def test_bad_input_gets_one_message(records, options, message):
    with pytest.raises(ValueError, match=message):
        am.learn(records, **options)


def test_overlapping_calls_leave_the_blas_threads_as_they_were():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2), ExitStack() as first, ExitStack() as second:
        first.enter_context(one_blas_thread())
        second.enter_context(one_blas_thread())
        first.close()
        assert 1 in threads()
        second.close()
        assert threads() == {2}
