"""Every container gets the same repair, keeps its form, and is never modified."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import polars.testing
import pytest

import assocmem as am

MEMORY = am.Memory.from_equations(["total = net + tax", "net = gross - discount"])
SOUND = {"id": ["007", "008"], "tax": [2, 4], "net": [10, 20], "total": [12, 24]}
SOUND |= {"gross": [11, 25], "discount": [1, 5]}
TYPO = SOUND | {"net": [10, 90]}
BLANK = SOUND | {"net": [None, 90]}


@pytest.mark.parametrize(
    "dtype",
    ["int64", "uint8", "float32", "float64", "Int32", "Float64", "int64[pyarrow]", object, str],
)
def test_pandas_keeps_index_and_types(dtype):
    def frame(cells):
        return pd.DataFrame(cells, index=["x", "x"]).astype({"net": dtype}).rename_axis(columns="c")

    damaged = frame(TYPO)
    result = MEMORY.recall(damaged)
    pd.testing.assert_frame_equal(result.values, frame(SOUND))
    pd.testing.assert_frame_equal(damaged, frame(TYPO))
    assert list(result.changes) == [(1, "net", 90, 20, "corrected", True)]


@pytest.mark.parametrize("cells", [TYPO, BLANK])
@pytest.mark.parametrize("dtype", [pl.Int16, pl.Float32, pl.Float64, pl.String, pl.Decimal(9, 2)])
def test_polars_keeps_types(dtype, cells):
    damaged = pl.DataFrame(cells).cast({"net": dtype})
    polars.testing.assert_frame_equal(
        MEMORY.recall(damaged).values, pl.DataFrame(SOUND).cast({"net": dtype})
    )
    polars.testing.assert_frame_equal(damaged, pl.DataFrame(cells).cast({"net": dtype}))


def test_pandas_nulls_and_decimals():
    result = MEMORY.recall(pd.DataFrame(BLANK).astype({"net": "Int64"}))
    assert result.values["net"].tolist() == [10, 20]
    result = MEMORY.recall(pd.DataFrame(SOUND | {"net": [Decimal(10), Decimal("2.5")]}))
    assert result.values["net"].tolist() == [Decimal(10), Decimal(20)]


def test_numbers_that_pandas_read_as_text_are_learned_from():
    a, b = np.random.default_rng(0).integers(1000, size=(2, 60))
    frame = pd.DataFrame({"a": [" . ", *map(str, a[1:])], "b": b, "total": a + b})
    assert am.learn(frame).recall(frame).values["a"].tolist() == list(map(str, a))


def test_one_record_keeps_its_shape():
    assert MEMORY.recall([12, 99, 2, 11, 1]).values.tolist() == [12, 10, 2, 11, 1]
    row = pd.DataFrame(TYPO).iloc[1]
    pd.testing.assert_series_equal(MEMORY.recall(row).values, pd.DataFrame(SOUND).iloc[1])


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.int32, np.float32, np.float64])
def test_arrays_keep_their_type(dtype, order):
    damaged = np.array([[12, 99, 2, 11, 1]] * 200, dtype, order=order)
    values = MEMORY.recall(damaged).values
    assert values.dtype == dtype
    assert (values[:, 1] == 10).all()
    assert (damaged[:, 1] == 99).all()


def test_masked_cells_are_blanks():
    masked = np.ma.array([12, 10, 2, 11, 1], mask=[1, 0, 0, 0, 0])
    assert MEMORY.recall(masked).changes[0].kind == "filled"


def test_a_long_id_survives_beside_a_repair():
    frame = pd.DataFrame(TYPO | {"id": [2**62 + 1, 2**62 + 3]})
    assert MEMORY.recall(frame).values["id"].tolist() == [2**62 + 1, 2**62 + 3]


@pytest.mark.parametrize("library", [pd, pl])
def test_names_match_whatever_their_case_or_spaces(library):
    frame = library.DataFrame({f" {name.upper()}": cells for name, cells in TYPO.items()})
    assert MEMORY.recall(frame).changes[0].column == " NET"


@pytest.mark.parametrize(
    ("records", "message"),
    [
        (np.ones((2, 4)), "have 4 numeric columns; these rules need 5"),
        (np.ones((2, 2, 5)), "1-D or 2-D"),
        ([[1, 2], [3]], "array of numbers"),
        ([1, 2, np.inf, np.nan, 5], "column 2 holds inf"),
        (pd.DataFrame(SOUND).drop(columns="tax"), "Missing: 'tax'"),
        (pd.DataFrame(SOUND).rename(columns={"id": "tax"}), "Duplicate column name 'tax'"),
        (pd.DataFrame(SOUND | {"tax": ["2", "four"]}), "'tax' must hold numbers, but row 1"),
        (pl.DataFrame(SOUND | {"tax": ["2", "four"]}), "'tax' must hold numbers, but row 1"),
        (pl.DataFrame(SOUND).rename({"id": "Tax", "tax": "TAX"}), "Both 'Tax' and 'TAX'"),
    ],
)
def test_bad_records_name_their_cause(records, message):
    with pytest.raises(ValueError, match=message):
        MEMORY.recall(records)


def test_names_match_however_their_accents_are_composed():
    memory = am.Memory.from_equations(["total = caf\u00e9 + tea"])
    frame = pl.DataFrame({"total": [5], " CAFE\u0301": [2], "tea": [3]})
    assert memory.recall(frame).status.tolist() == ["clean"]
