"""Planted rules are found exactly, and traps yield none."""

import numpy as np
import pandas as pd
import pytest
from learning_cases import in_span, with_typos

import assocmem as am
from assocmem.graph.notes import Exemption

pytestmark = pytest.mark.filterwarnings("ignore::assocmem.learning.TooFewRecords")


def frame(*columns):
    return pd.DataFrame({f"c{place}": column for place, column in enumerate(columns)})


def planted(kind, rows, seed):
    """A sound table, and its rules."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.integers(0, 100, (3, rows))
    x, y = rng.uniform(0, 1000, (2, rows))
    net = rng.lognormal(4, 1, rows).round(2)
    tax = (0.2 * net).round(2)
    sparse = rng.integers(1, 50, (5, rows)) * (rng.random((5, rows)) < 0.15)
    dummies = 1 * (rng.integers(4, size=rows) == np.arange(4)[:, None])
    shares = 100 * rng.dirichlet([5, 3, 2, 1], rows).T
    parts = rng.integers(0, 100, (70, rows))
    columns, rules = {
        "sum": ([np.arange(rows), a, b, a + b], [[0, 1, 1, -1]]),
        "constant term": ([a, b, c, 500 - a - b], [[1, 1, 0, 1]]),
        "money": ([net, tax, (net + tax).round(2)], [[1, -5, 0], [1, 1, -1]]),
        "odd rate": ([net, (0.0825 * net).round(2)], [[0.0825, -1]]),
        "whole units": ([x.round(), y.round(), (x + y).round()], [[1, 1, -1]]),
        "percentages": (shares.round(1), [[1, 1, 1, 1]]),
        "float32": ([v.astype("f4") for v in (x, y, x + y)], [[1, 1, -1]]),
        "real weights": ([x, y, np.pi * x - y / np.e + 3], [[np.pi, -1 / np.e, -1]]),
        "seconds": ([a, b, c, 3600 * a + 60 * b + c], [[3600, 60, 1, -1]]),
        "mostly zero": ([*sparse, sparse.sum(axis=0)], [[1] * 5 + [-1]]),
        "dummies": ([*dummies, x], [[1, 1, 1, 1, 0]]),
        "digits": ([a % 10, b % 10, a % 10 + b % 10], [[1, 1, -1]]),
        "long sum": ([*parts, parts.sum(axis=0)], [[1] * 70 + [-1]]),
    }[kind]
    return frame(*columns), np.array(rules, float)


def says_the_same(memory, rules):
    learned = memory.matrix.toarray()
    return len(learned) == len(rules) and in_span(rules, learned, 1e-4).all()


@pytest.mark.parametrize("dirty", [False, True])
@pytest.mark.parametrize(
    "kind",
    [
        "sum",
        "constant term",
        "money",
        "odd rate",
        "whole units",
        "percentages",
        "float32",
        "real weights",
        "seconds",
        "mostly zero",
        "dummies",
        "digits",
        "long sum",
    ],
)
def test_planted_rules_are_found_and_hold_on_fresh_sound_rows(kind, dirty):
    table, rules = planted(kind, 800, seed=1)
    memory = am.learn(with_typos(table, list(table), 2)[0] if dirty else table)
    assert says_the_same(memory, rules)
    assert (memory.recall(planted(kind, 3000, seed=3)[0]).status == "clean").all()


@pytest.mark.parametrize("rows", [5, 6, 10, 30])
def test_a_tiny_table_shows_its_one_rule(rows):
    for seed in range(3):
        table, rules = planted("sum", rows, seed)
        assert says_the_same(am.learn(table), rules)


def test_a_tiny_table_shows_its_rule_in_spite_of_a_typo():
    table, rules = planted("sum", 8, seed=0)
    table.loc[3, "c1"] += 400
    assert says_the_same(am.learn(table), rules)


@pytest.mark.parametrize("left_out", [0, 1])
def test_many_dummies_with_typos_sum_to_one_unless_a_class_is_left_out(left_out):
    rng = np.random.default_rng(0)
    table = frame(rng.random(500), *np.eye(45)[left_out:, rng.integers(45, size=500)])
    memory = am.learn(with_typos(table, list(table), 0)[0])
    assert memory.matrix.toarray().tolist() == [[0] + [1] * 45] * (1 - left_out)


def test_a_weight_is_not_fitted_to_copies_of_one_row():
    a, other = np.random.default_rng(0).integers(100, 900, (2, 60))
    rare = 2 * (np.arange(60) < 3)
    a[:3] = 500
    assert "c2" not in "".join(am.learn(frame(a, other, rare, a + 37 * rare)).equations())


def trap(kind, rows, seed):
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(50, 150, rows), rng.uniform(80, 120, rows)
    year, level = rng.integers(1980, 2020, rows), rng.normal(100, 30, rows)
    curves = np.array([x, np.log(x), x * x, np.sqrt(x), y, x / y, x * y])
    copied = rng.integers(0, 50, (15, 6))[:, rng.integers(6, size=rows)]
    member = rng.integers(2, size=rows)
    return frame(
        *{
            "digits": rng.integers(0, 10, (8, rows)),
            "coin flips": rng.integers(0, 2, (8, rows)),
            "mostly zero": rng.integers(1, 4, (12, rows)) * (rng.random((12, rows)) < 0.03),
            "curves": curves,
            "rounded curves": curves.round(2),
            "powers of a year": [year, year**2, np.log(year).astype("f4")],
            "correlated counts": (level + rng.normal(0, 0.5, (5, rows))).round(),
            "nearly collinear": level + rng.normal(0, 1e-5, (4, rows)),
            "duplicates": copied,
            "duplicates with ids": [np.arange(rows), *copied],
            "interaction": [x, member, x * member],
            "absent part": [x, y, x + y + level * (rng.random(rows) < 0.3)],
        }[kind]
    )


@pytest.mark.parametrize("rows", [60, 600])
@pytest.mark.parametrize(
    "kind",
    [
        "digits",
        "coin flips",
        "mostly zero",
        "curves",
        "rounded curves",
        "powers of a year",
        "correlated counts",
        "nearly collinear",
        "duplicates",
        "duplicates with ids",
        "interaction",
        "absent part",
    ],
)
def test_no_rule_is_invented(kind, rows):
    assert am.learn(trap(kind, rows, seed=rows)).equations() == []


def test_exact_rules_have_no_tolerance_and_rounded_ones_the_worst_case():
    assert am.learn(planted("sum", 100, 0)[0]).tolerance.tolist() == [0]
    assert am.learn(planted("whole units", 100, 0)[0]).tolerance.tolist() == [1.5]
    assert am.learn(planted("percentages", 100, 0)[0]).tolerance.tolist() == [0.2]


@pytest.mark.parametrize("values", [[700], [1] * 40])
def test_a_rarely_non_zero_term_stays_in_its_rule(values):
    a, b = np.random.default_rng(0).integers(0, 900, (2, 1000))
    rare = np.pad(values, (0, 1000 - len(values)))
    memory = am.learn(frame(a, b, rare, a + b + rare))
    assert memory.equations() == ["c3 = c0 + c1 + c2"]


@pytest.mark.parametrize("share", [0.03, 0.2])
def test_a_habit_changes_nothing_even_beside_a_law(share):
    rng = np.random.default_rng(0)
    ordered, extra = rng.integers(50, 900, (2, 1000))
    shipped = ordered + rng.integers(-40, 40, 1000) * (rng.random(1000) < share)
    table = frame(ordered, shipped, extra, ordered + extra)
    memory = am.learn(table)
    laws = [
        text
        for text, note in zip(memory.equations(), memory.rule_notes, strict=True)
        if not note.habit
    ]
    assert laws == ["c3 = c0 + c2"]
    assert len(memory.recall(table).changes) == 0


def test_a_capped_sum_is_a_habit():
    a, b = np.random.default_rng(0).integers(0, 100, (2, 1000))
    assert [note.habit for note in am.learn(frame(a, b, np.minimum(a + b, 170))).rule_notes] == [
        True
    ]


@pytest.mark.parametrize("groups", [[1980, 1991, 2000, 2010], ["east", "north", "south", "west"]])
def test_a_group_that_breaks_a_rule_is_exempt(groups):
    rng = np.random.default_rng(0)
    a, b, drift = rng.integers(1, 900, (3, 400))
    group = rng.choice(groups, 400)
    table = frame(group, a, b, a + b + drift * (group == groups[1]))
    memory = am.learn(table)
    (note,) = memory.rule_notes
    assert note.exemption == Exemption("c0", (groups[1],))
    assert (note.checked, note.held) == (np.sum(group != groups[1]), 1)
    assert not memory.recall(table).unresolved.any()


@pytest.mark.parametrize("largest", [8e6, 1e9])
def test_large_whole_numbers_are_not_taken_for_float32(largest):
    a, b = np.random.default_rng(0).integers(largest, size=(2, 500))
    table = with_typos(frame(a, b, a + b), ["c0", "c1", "c2"], seed=0)[0]
    memory = am.learn(table)
    assert (memory.tolerance.tolist(), memory.rule_notes[0].relative_tolerance) == ([0], 0)
    assert memory.rule_notes[0].held == 0.95


@pytest.mark.parametrize("form", ["{:.4g}", "{:.7g}", "{:.4f}"])
def test_digits_written_in_any_form_get_enough_slack(form):
    x, y = np.random.default_rng(0).lognormal(2, 2, (2, 4000))
    table = frame(x, y, x + y).map(lambda value: float(form.format(value)))
    assert (am.learn(table[:500]).recall(table).status == "clean").all()
