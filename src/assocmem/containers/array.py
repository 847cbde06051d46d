"""NumPy arrays as records."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Floats, Ints
from assocmem.compiled import chunks_of, on_every_core
from assocmem.containers.records import CellTypes, Columns, Records, is_everything


class ArrayRecords(Records):
    """A 2-D array with a record per row, or a 1-D array that is one record."""

    def __init__(self, table: Any) -> None:
        try:
            masked = np.ma.is_masked(table)
            array = np.ma.filled(table.astype(np.float64), np.nan) if masked else np.asarray(table)
            if array.dtype.kind == "O":
                array = array.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"Records must be a frame or an array of numbers: {error}") from None
        if array.dtype.kind not in "biuf" or array.ndim not in (1, 2):
            raise ValueError(
                "Records must be a frame or a 1-D or 2-D array of real numbers; "
                f"got shape {array.shape} of {array.dtype}."
            )
        self._array = array
        self._rows = np.atleast_2d(array)
        self.height, self.width = self._rows.shape
        self.names = None

    def numeric_columns(self, among: Columns | None = None) -> list[int]:
        return list(range(self.width) if among is None else among)

    def block(self, columns: Columns) -> Floats:
        whole = is_everything(columns, self.width)
        return np.asarray(self._rows if whole else self._rows[:, columns], np.float64)

    def cell_types(self, columns: Columns) -> CellTypes:
        return CellTypes((self._array.dtype,), len(columns))

    def texts(self, column: int, rows: Ints | None = None) -> NDArray[np.object_]:
        values = self._rows[slice(None) if rows is None else rows, column]
        return np.array([None if np.isnan(value) else str(value) for value in values], object)

    def labels(self, columns: Columns) -> NDArray[Any]:
        return np.asarray(columns)

    def with_cells(self, rows: Ints, columns: Ints, values: Floats) -> Any:
        return patched(self._rows, rows, columns, values).reshape(self._array.shape)


def patched(block: NDArray[Any], rows: Ints, columns: Ints, values: Floats) -> NDArray[Any]:
    """A copy of a block in its own memory order, with those cells replaced."""
    copy = np.empty_like(block)
    target, source = (copy, block) if copy.flags.c_contiguous else (copy.T, block.T)
    on_every_core(lambda part: np.copyto(target[part], source[part]), chunks_of(*target.shape))

    def replace(part: slice) -> None:
        copy[rows[part], columns[part]] = values[part]

    on_every_core(replace, chunks_of(len(rows), 1))
    return copy
