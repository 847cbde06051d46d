"""polars frames as records."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from assocmem.arrays import Floats, Ints
from assocmem.containers.frame import BLANK_SPELLINGS, FrameRecords, as_text, by_column, cells_in
from assocmem.containers.records import Columns

_NUMPY_TYPES: dict[type[pl.DataType], np.dtype[Any]] = {
    dtype: np.dtype(str(dtype).lower().removesuffix("ean"))
    for dtype in (
        *(pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64),
        *(pl.Float32, pl.Float64, pl.Boolean),
    )
}


class PolarsRecords(FrameRecords):
    """A polars frame. Its types survive a repair."""

    def __init__(self, frame: pl.DataFrame) -> None:
        super().__init__(frame, frame.columns)
        self._columns, self._dtypes = frame.get_columns(), frame.dtypes

    def block(self, columns: Columns) -> Floats:
        if len(columns) == 0:
            return np.empty((self.height, 0))
        return pl.DataFrame([self._floats(column) for column in columns]).to_numpy()

    def texts(self, column: int, rows: Ints | None = None) -> NDArray[np.object_]:
        series = self._columns[column] if rows is None else self._columns[column].gather(rows)
        if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary, pl.Duration):
            return np.array(
                [None if cell is None else str(cell) for cell in series.to_list()], object
            )
        return np.asarray(series.cast(pl.String).to_numpy(), object)

    def with_cells(self, rows: Ints, columns: Ints, values: Floats) -> Any:
        result, by_type = list(self._columns), defaultdict(list)
        for column in np.flatnonzero(np.bincount(columns)).tolist():
            kind = type(self._dtypes[column])
            plain = kind in _NUMPY_TYPES and not result[column].has_nulls()
            by_type[kind if plain else None].append(column)
        for numpy_type, alike in by_type.items():
            patch = _scattered if numpy_type is None else _patched_as_block
            cells = cells_in(np.array(alike), self.width, rows, columns, values)
            patched = patch([result[column] for column in alike], *cells)
            for column, series in zip(alike, patched, strict=True):
                result[column] = series
        return pl.DataFrame(result)

    def _floats(self, column: int) -> pl.Series:
        series, dtype = self._columns[column], self._dtypes[column]
        if isinstance(dtype, pl.Float64):
            return series
        if dtype.is_numeric() or dtype in (pl.Null, pl.Boolean):
            return series.cast(pl.Float64)
        texts = pl.Series(series.name, self.texts(column).tolist(), pl.String).str.strip_chars()
        numbers = texts.cast(pl.Float64, strict=False)
        if len(stray := (numbers.is_null() & ~texts.is_in(BLANK_SPELLINGS)).arg_true()):
            raise self._not_numbers(column, stray[0], series[stray[0]])
        return numbers

    def _holds_numbers(self, column: int) -> bool:
        return self._dtypes[column].is_numeric()

    def _numpy_type(self, column: int) -> np.dtype[Any]:
        dtype = self._dtypes[column]
        whole = dtype.is_integer() or getattr(dtype, "scale", None) == 0
        return _NUMPY_TYPES.get(type(dtype), _NUMPY_TYPES[pl.Int64 if whole else pl.Float64])


def _patched_as_block(
    columns: list[pl.Series], rows: Ints, places: Ints, values: Floats
) -> list[pl.Series]:
    """One large copy costs far fewer page faults than a copy of each column."""
    frame = pl.DataFrame(columns)
    block = frame.to_numpy(writable=True)
    block[rows, places] = values
    return pl.from_numpy(block, frame.columns, orient="row").get_columns()


def _scattered(
    columns: list[pl.Series], rows: Ints, places: Ints, values: Floats
) -> Iterator[pl.Series]:
    for place, here in by_column(places):
        series = columns[place]
        written = series.dtype == pl.String or series.dtype.is_decimal()
        new = pl.Series([as_text(value) for value in values[here]] if written else values[here])
        series = series.cast(pl.Float64) if series.dtype == pl.Null else series.clone()
        yield series.scatter(rows[here], new.cast(series.dtype))
