from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from table_files import read, rewritten

from assocmem.tables import npy
from assocmem.tables import parquet as parquet_files


def test_parquet_keeps_types_index_and_compression(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet_files, "BATCH_CELLS", 1)
    count = 2500
    frame = pd.DataFrame(
        {
            "tags": [[1, 2]] * count,
            "small": pd.array([None, *range(1, count)], "Int16"),
            "single": np.arange(count, dtype="f4"),
            "money": [Decimal("10.25")] * count,
            "kind": pd.Categorical(["x", "y"] * (count // 2)),
        },
        index=np.arange(count) ** 2,
    )
    frame.to_parquet(tmp_path / "t.parquet", compression="gzip")
    changes = {(2400, "small"): 7, (2100, "small"): 8, (0, "small"): 9}
    changes |= {(5, "single"): 0.1, (6, "money"): 1.15}
    copy = rewritten(tmp_path / "t.parquet", changes)
    for (row, name), value in changes.items():
        kind = {"money": lambda x: Decimal(str(x)), "single": np.float32, "small": int}[name]
        frame.loc[row**2, name] = kind(value)
    pd.testing.assert_frame_equal(pd.read_parquet(copy), frame)
    assert parquet.read_metadata(copy).row_group(0).column(1).compression == "GZIP"
    assert read(copy).columns == ["small", "single", "money", "kind"]


@pytest.mark.parametrize(("dtype", "order"), [("<i2", "C"), (">f8", "F"), ("f4", "F")])
def test_npy_equals_the_file_that_numpy_saves(tmp_path, monkeypatch, dtype, order):
    monkeypatch.setattr(npy, "BATCH_CELLS", 9)
    array = np.array(np.arange(30).reshape(10, 3), dtype, order=order)
    np.save(tmp_path / "t.npy", array)
    array[8, 1] = 77
    np.save(tmp_path / "sound.npy", array)
    copy = rewritten(tmp_path / "t.npy", {(8, 1): 77})
    assert copy.read_bytes() == (tmp_path / "sound.npy").read_bytes()


@pytest.mark.parametrize("name", ["t.npy", "t.parquet"])
def test_cut_files_are_refused(tmp_path, name):
    np.save(tmp_path / "t.npy", np.ones((50, 3)))
    parquet.write_table(pa.table({"a": range(50)}), tmp_path / "t.parquet")
    path = tmp_path / name
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match="damaged or cut off"):
        read(path)


def test_pickled_objects_are_never_loaded(tmp_path):
    np.save(tmp_path / "t.npy", np.array([{}, {}]))
    with pytest.raises(ValueError, match=r"not a \.npy file of numbers"):
        read(tmp_path / "t.npy")


def test_the_files_of_a_folder_must_match(tmp_path):
    parquet.write_table(pa.table({"a": [1]}), tmp_path / "1.parquet")
    parquet.write_table(pa.table({"b": [1]}), tmp_path / "2.parquet")
    with pytest.raises(ValueError, match="have different columns"):
        read(tmp_path)
