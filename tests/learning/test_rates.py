"""Rates are written as a person would, and tolerances hold on rows that learning never saw."""

import numpy as np
import pandas as pd
import pytest

import assocmem as am

pytestmark = pytest.mark.filterwarnings("ignore::assocmem.learning.TooFewRecords")


def priced(kind, rows, seed, scale=1):
    """A sound table, and its equations."""
    rng = np.random.default_rng(seed)
    net, celsius = rng.uniform(1, 500 * scale, rows).round(2), rng.integers(-10, 35 * scale, rows)
    tax, levy, miles = (0.19 * net).round(2), (0.062 * net).round(2), net.round(1)
    a, b, c = rng.integers(30, 100 * scale, (3, rows))
    columns, equations = {
        "invoice": (
            {"net": net, "tax": tax, "total": (net + tax).round(2)},
            ["tax = 0.19 net", "total = net + tax"],
        ),
        "deductions": (
            {"pay": net, "tax": tax, "levy": levy, "rest": (net - tax - levy).round(2)},
            ["pay = tax + levy + rest", "tax = 0.19 pay", "levy = 0.062 pay"],
        ),
        "distance": ({"miles": miles, "km": (1.609 * miles).round(1)}, ["km = 1.609 miles"]),
        "temperature": ({"c": celsius, "f": (1.8 * celsius + 32).round()}, ["f = 1.8 c + 32"]),
        "grade": (
            {"a": a, "b": b, "c": c, "grade": (0.25 * a + 0.35 * b + 0.4 * c).round(1)},
            ["grade = 0.25 a + 0.35 b + 0.4 c"],
        ),
        "exact": ({"miles": miles, "km": 1.609344 * miles}, ["km = 1.609344 miles"]),
    }[kind]
    return pd.DataFrame(columns), equations


@pytest.mark.parametrize("rows", [80, 600])
@pytest.mark.parametrize(
    "kind", ["invoice", "deductions", "distance", "temperature", "grade", "exact"]
)
def test_rates_are_short_and_hold_on_larger_rows(kind, rows):
    table, equations = priced(kind, rows, seed=rows)
    memory = am.learn(table)
    assert memory.equations() == equations
    assert (memory.recall(priced(kind, 1000, seed=1, scale=20)[0]).status == "clean").all()


@pytest.mark.parametrize("form", ["{:.1f}", "{:.3g}"])
def test_a_small_rounded_table_changes_no_fresh_cell(form):
    for seed in range(4):
        a, b, c, d = np.random.default_rng(seed).lognormal(6, 1.5, (4, 300))
        sums = np.column_stack([a, b, c, d, a + b, c + d, a + c, b + d, a + b + c + d])
        table = pd.DataFrame(sums).map(lambda value: float(form.format(value)))
        memory = am.learn(table[:16])
        assert memory.matrix.shape[0] >= 5
        assert len(memory.recall(table).changes) == 0


@pytest.mark.parametrize(("digits", "spread"), [(3, 0.2), (5, 1.5), (6, 1)])
def test_large_values_of_few_significant_digits_stay_clean(digits, spread):
    a, b, c, d = np.random.default_rng(0).lognormal(14.5, spread, (4, 1500))
    sums = np.column_stack([a, b, c, d, a + b, c + d, a + c, b + d, a + b + c + d])
    table = pd.DataFrame(sums).map(lambda value: float(f"{value:.{digits}g}"))
    memory = am.learn(table[:300])
    assert memory.matrix.shape[0] >= 5  # The sixth margin follows from the others.
    assert (memory.recall(table).status == "clean").all()


def test_a_few_powers_of_a_year_make_no_rule():
    for seed in range(12):
        year = np.random.default_rng(seed).integers(1950, 2010, 20)
        table = pd.DataFrame({"year": year, "square": year**2, "log": np.log(year).astype("f4")})
        assert am.learn(table).equations() == []


def test_a_known_rate_gets_the_tolerance_that_it_does_not_state():
    table = priced("invoice", 200, seed=0)[0]
    memory = am.learn(table, known=["tax = 0.19 net", "total = 1.19 net ± 0.02"])
    assert memory.tolerance[:2].tolist() == [0.00595, 0.02]
    assert len(memory.recall(table).changes) == 0


def test_a_known_rule_that_the_table_contradicts_only_flags():
    table, equations = priced("invoice", 200, seed=0)
    memory = am.learn(table, known=["total = net + tax + 1"])
    assert memory.equations()[1:] == equations
    assert [note.habit for note in memory.rule_notes] == [True, False, False]
    assert len(memory.recall(table).changes) == 0


def test_a_known_rule_is_not_learned_again_without_its_constant_column():
    table = priced("invoice", 200, seed=0)[0].assign(fee=0)
    memory = am.learn(table, known=["total = net + tax + fee"])
    assert memory.equations() == ["total = net + tax + fee", "tax = 0.19 net"]


@pytest.mark.parametrize("rows", [30, 200, 3000])
@pytest.mark.parametrize("seed", range(3))
def test_no_dummy_joins_a_sum_to_explain_its_rounding(rows, seed):
    rng = np.random.default_rng(seed)
    a, b, c, d = rng.lognormal(7, 1, (4, rows))
    table = pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "ab": a + b, "all": a + b + c + d})
    table = table.round().assign(**{flag: rng.integers(2, size=rows) for flag in "xyz"})
    assert am.learn(table).equations() == ["ab = a + b", "all = c + d + ab"]


@pytest.mark.parametrize("seed", range(3))
def test_whole_percentages_that_vary_little_add_up_to_a_hundred(seed):
    shares = np.random.default_rng(seed).dirichlet([5] * 6, 300)
    table = pd.DataFrame(100 * shares, columns=list("abcdef")).round()
    assert am.learn(table).equations() == ["a + b + c + d + e + f = 100"]
