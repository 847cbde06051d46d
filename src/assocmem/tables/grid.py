"""Read a grid of typed cells as records, once the kind of each column is known."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from assocmem.arrays import Floats, Ints
from assocmem.containers import name_key
from assocmem.containers.records import CellTypes, Columns, Records
from assocmem.tables.numbers import TEXT, read_numbers
from assocmem.tables.table import DecimalMark, ReadOptions, shown


class Grid(NamedTuple):
    """A batch of cells, of which the plain numbers have been read already."""

    values: Floats
    """A row per column: NaN for an empty cell, `TEXT` for one that is still to be read."""
    lines: Ints
    texts: Callable[[int, Ints], pl.Series]
    """The cells of a column in the given records, as written."""


@dataclass(frozen=True)
class Layout:
    """How to read the columns of a table. Those without a name are left out."""

    names: tuple[str, ...]
    places: Ints
    """Where each is in a grid."""
    numeric: list[bool]
    decimal: DecimalMark
    options: ReadOptions
    unit: str
    """What messages call a record's place: "line" or "row"."""

    @property
    def text_columns(self) -> tuple[str, ...]:
        return tuple(n for n, numeric in zip(self.names, self.numeric, strict=True) if not numeric)

    def read(self, grid: Grid) -> "GridRecords":
        """Finish reading the grid's number columns, in place."""
        unread = (grid.values == TEXT).any(axis=1)[self.places]
        for column in np.flatnonzero(unread & self.numeric).tolist():
            self._read_rest(grid, self.names[column], int(self.places[column]))
        for code in self._blank_numbers:
            grid.values[grid.values == code] = np.nan
        return GridRecords(grid, self)

    @cached_property
    def _blank_numbers(self) -> Floats:
        values = read_numbers(pl.Series(self.options.blanks, dtype=pl.String), self.decimal)
        return values[np.isfinite(values)]

    def _read_rest(self, grid: Grid, name: str, place: int) -> None:
        options = self.options
        rows = np.flatnonzero(grid.values[place] == TEXT)
        texts = grid.texts(place, rows)
        values = read_numbers(texts, self.decimal, options.blanks)
        stray = np.flatnonzero(values == TEXT)
        if len(stray) and (options.learning or name_key(name) in map(name_key, options.numbers)):
            text = texts[int(stray[0])]
            raise ValueError(
                f"{self.unit.capitalize()} {grid.lines[rows[stray[0]]]}, column {shown(name)}: "
                f"{shown(text)} {self._complaint(text)}"
            )
        values[stray] = np.nan
        grid.values[place, rows] = values

    def _complaint(self, text: str) -> str:
        if np.isfinite(read_numbers(pl.Series([text]), "," if self.decimal == "." else ".")[0]):
            return (
                f"is not a number where the decimal mark is {self.decimal!r}. "
                "Correct it, or pass --decimal."
            )
        infinite = text.strip("+- ").lower() in ("inf", "infinity", "∞")
        return (
            f"is {'infinite' if infinite else 'not a number'}. Correct it, or pass --blank if it "
            "means a missing value, or --text if the column holds no quantities."
        )


class GridRecords(Records):
    """A grid as records. Unlike a frame, it decodes only the texts that are asked for."""

    names: tuple[str, ...]

    def __init__(self, grid: Grid, layout: Layout) -> None:
        self.grid, self._layout = grid, layout
        self.names, self.height, self.width = layout.names, len(grid.lines), len(layout.names)

    def numeric_columns(self, among: Columns | None = None) -> list[int]:
        columns = range(self.width) if among is None else map(int, among)
        return [column for column in columns if self._layout.numeric[column]]

    def block(self, columns: Columns) -> Floats:
        for column in columns:
            if not self._layout.numeric[column]:
                raise ValueError(f"Column {shown(self.names[column])} holds text, not numbers.")
        return self.grid.values[self._layout.places[np.asarray(columns, np.int64)]].T

    def cell_types(self, columns: Columns) -> CellTypes:
        return CellTypes((np.dtype(np.float64),), len(columns))

    def texts(self, column: int, rows: Ints | None = None) -> NDArray[np.object_]:
        return np.asarray(self._written(column, rows).to_numpy(), object)

    def labels(self, columns: Columns) -> NDArray[Any]:
        return np.array([self.names[column] for column in columns], object)

    def with_cells(self, rows: Ints, columns: Ints, values: Floats) -> "GridRecords":
        copy = self.grid.values.copy()
        copy[self._layout.places[columns], rows] = values
        return GridRecords(self.grid._replace(values=copy), self._layout)

    def to_frame(self) -> pl.DataFrame:
        """These records with Float64 and String columns."""
        return pl.DataFrame(
            pl.Series(name, self.block([column])[:, 0], nan_to_null=True)
            if self._layout.numeric[column]
            else self._written(column).alias(name)
            for column, name in enumerate(self.names)
        )

    def _written(self, column: int, rows: Ints | None = None) -> pl.Series:
        rows = np.arange(self.height) if rows is None else np.array(rows, np.int64)
        return self.grid.texts(int(self._layout.places[column]), rows).replace("", None)


def as_frame(records: Any) -> Any:
    """A batch's records as a polars frame, or as an array if the columns have no names."""
    return records.to_frame() if isinstance(records, GridRecords) else records
