import numpy as np
import polars as pl
import pytest

from assocmem.tables.number_format import NumberFormat
from assocmem.tables.numbers import TEXT, read_numbers


@pytest.mark.parametrize(
    ("decimal", "spellings"),
    [
        (".", {"1,234.5": 1234.5, " 12 ": 12, "−3.5": -3.5, "(1,000)": -1000, "2.5-": -2.5}),
        (".", {"$1,200": 1200, "-$5": -5, "$(5.25)": -5.25, "7%": 0.07, "1'000": 1000}),
        (".", {" 1e-3": 0.001, "+.5": 0.5, "5.": 5, "−1E+2": -100, "12.5 €": 12.5}),
        (",", {"1.234,5": 1234.5, "1\u00a0234,5": 1234.5, "-0,25": -0.25, "1.234": 1234}),
        (",", {"1,5E-3": 0.0015, ",5": 0.5, "12,5 %": 0.125}),
        (".", dict.fromkeys(["", "NA", " . ", "n/a", "NaN", "#N/A", "-"], np.nan)),
        (".", dict.fromkeys(["1,5", "12,34,567", "0,123", "1.2.3", "1 2", "5 kg", "1-2"], TEXT)),
        (".", dict.fromkeys(["inf", "-inf", "1e999", "#DIV/0!", "--5", "(5", "2024-01-03"], TEXT)),
        (",", dict.fromkeys(["1.5", "1,234.5", "31.01.2024"], TEXT)),
    ],
)
def test_spellings(decimal, spellings):
    values = read_numbers(pl.Series(list(spellings)), decimal)
    np.testing.assert_array_equal(values, list(spellings.values()))


@pytest.mark.parametrize(
    "write",
    [
        "{:.0f}".format,
        "{:.2f}".format,
        "{:,.2f}".format,
        "{:+.1f}".format,
        "{:.3e}".format,
        "{:.1%}".format,
        "{:.2f} €".format,
        lambda x: f"{abs(x):08.0f}",
        lambda x: repr(round(x, 1)),
        lambda x: repr(x),
        lambda x: f"{round(x, 2):.15g}",
        lambda x: f"{x:,.0f}".replace(",", "\u00a0").replace("-", "−"),
        lambda x: f"${x:,.2f}" if x > 0 else f"(${-x:,.2f})",
    ],
)
def test_a_value_is_written_as_its_neighbours_are(write):
    rng = np.random.default_rng(1)
    values = (rng.normal(size=300) * 10 ** rng.uniform(2, 5, 300)).tolist()
    texts = [write(value) for value in values if abs(value) > 1]
    number_format = NumberFormat.of(texts[:150], ".")
    unseen = texts[150:]
    values = read_numbers(pl.Series(unseen), ".").tolist()
    assert [number_format.write(value) for value in values] == unseen


def test_real_digits_are_never_rounded_away_but_float_noise_is():
    prices = NumberFormat.of(["1,50", "2,25"], ",")
    assert [prices.write(value) for value in (0.125, 0.1 + 0.2, 3.0)] == ["0,125", "0,30", "3,00"]
