"""What pandas and polars frames have in common."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Floats, Ints
from assocmem.containers.records import CellTypes, Columns, Records

BLANK_SPELLINGS = ("", ".", "-", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null")


class FrameRecords(Records):
    """A frame with a record per row."""

    def __init__(self, frame: Any, labels: Sequence[Any]) -> None:
        self._frame = frame
        self._labels = np.fromiter(labels, object, len(labels))
        self.height, self.width = frame.shape
        self.names = tuple(map(str, labels))
        if len(set(self.names)) < self.width:
            name = Counter(self.names).most_common(1)[0][0]
            raise ValueError(f"Duplicate column name {name!r}; each column needs its own.")

    def numeric_columns(self, among: Columns | None = None) -> list[int]:
        columns = range(self.width) if among is None else map(int, among)
        return [column for column in columns if self._holds_numbers(column)]

    def cell_types(self, columns: Columns) -> CellTypes:
        return CellTypes(tuple(map(self._numpy_type, columns)), len(columns))

    def labels(self, columns: Columns) -> NDArray[Any]:
        return self._labels[columns]

    @abstractmethod
    def _holds_numbers(self, column: int) -> bool: ...

    @abstractmethod
    def _numpy_type(self, column: int) -> np.dtype[Any]:
        """The NumPy type with the range and precision of that column."""

    def _not_numbers(self, column: int, row: int, value: object) -> ValueError:
        return ValueError(
            f"Column {self._labels[column]!r} must hold numbers, but row {row} holds {value!r}."
        )


def cells_in(
    chosen: Ints, width: int, rows: Ints, columns: Ints, values: Floats
) -> tuple[Ints, Ints, Floats]:
    """The cells that lie in the chosen columns, with each column's place among those."""
    if len(chosen) == width:
        return rows, columns, values
    place = np.full(width, -1)
    place[chosen] = range(len(chosen))
    here = place[columns] >= 0
    return rows[here], place[columns[here]], values[here]


def by_column(columns: Ints) -> Iterator[tuple[int, Ints]]:
    """Each column that occurs, with the places where it does."""
    order = np.argsort(columns.astype(np.min_scalar_type(columns.max(initial=0))), kind="stable")
    counts = np.bincount(columns)
    ends = counts.cumsum()
    for column in np.flatnonzero(counts).tolist():
        yield column, order[ends[column] - counts[column] : ends[column]]


def as_text(value: float) -> str:
    """A number for a column that holds its numbers as text."""
    return np.format_float_positional(value, trim="-")
