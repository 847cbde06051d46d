"""Deliberate exceptions are never corrected, while typos still are."""

import numpy as np
import pandas as pd
import pytest
from learning_cases import repairs, with_typos

import assocmem as am

ROWS = 400


def margins(rng):
    a, b, c, d = rng.integers(50, 500, (4, ROWS))
    sums = {"ab": a + b, "cd": c + d, "ac": a + c, "bd": b + d, "total": a + b + c + d}
    return pd.DataFrame({"a": a, "b": b, "c": c, "d": d} | sums)


def with_exceptions(kind, rng):
    table, some = margins(rng), rng.random(ROWS) < 0.04
    amounts = rng.integers(5, 90, ROWS)
    if kind == "flat fee":
        return table.assign(total=table.total + some * 15)
    if kind == "two flat fees":
        return table.assign(ab=table.ab + some * 15, ac=table.ac - some[::-1] * 5)
    if kind == "two ceilings":
        return table.assign(a=table.a.clip(upper=485), ab=table.ab.clip(upper=900))
    if kind == "another definition":
        return table.assign(total=table.total + (amounts < 30) * rng.integers(-900, 900, ROWS))
    return table.mask(rng.random(table.shape) < 0.01, kind)


@pytest.mark.parametrize(
    "kind", ["flat fee", "two flat fees", "two ceilings", "another definition", -99, 9999]
)
def test_deliberate_exceptions_are_flagged_but_not_changed(kind):
    table = with_exceptions(kind, np.random.default_rng(0))
    result = am.learn(table).recall(table)
    assert result.unresolved.any()
    assert len(result.changes) == 0


@pytest.mark.parametrize(
    ("columns", "slip"),
    [
        (["total"], lambda value, rng: 10 * value),
        (["a"], lambda value, rng: value + rng.integers(1, 90)),
        (["a", "b", "c", "d", "ab", "total"], lambda value, rng: 10 * value),
        (["a", "b", "c", "d", "ab", "cd", "ac", "bd", "total"], lambda value, rng: value + 7),
    ],
)
def test_typos_of_one_sign_or_size_are_still_repaired(columns, slip):
    rng = np.random.default_rng(0)
    table = margins(rng)
    dirty, cells = table.copy(), [(row, rng.choice(columns)) for row in range(0, ROWS, 16)]
    for cell in cells:
        dirty.loc[cell] = slip(dirty.loc[cell], rng)
    assert repairs(am.learn(dirty), dirty, table, cells) == (25, 25, 0)


def test_scattered_typos_make_no_habit():
    for seed in range(5):
        table = margins(np.random.default_rng(seed))
        memory = am.learn(with_typos(table, list(table), seed)[0])
        assert [note.habit for note in memory.rule_notes] == [False] * 6


def test_scattered_typos_of_one_sign_make_no_habit():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        table = margins(rng)[["a", "b", "c", "ab", "ac"]]
        for row in range(0, ROWS, 20):
            table.iloc[row, rng.integers(5)] += rng.integers(5, 90)
        assert [note.habit for note in am.learn(table).rule_notes] == [False] * 2


def test_a_term_seen_once_is_not_taken_for_a_typo():
    table = margins(np.random.default_rng(0)).assign(bonus=0)
    table.loc[7, ["bonus", "total"]] += [1, 250]
    assert len(am.learn(table).recall(table).changes) == 0
