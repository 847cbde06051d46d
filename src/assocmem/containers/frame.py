"""pandas and polars frames as records."""

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Floats, Ints
from assocmem.containers.records import CellTypes, Label, Records, cell_types_of


def is_frame(table: Any) -> bool:
    """Whether this is a frame held in memory."""
    return bool(nw.dependencies.is_into_dataframe(table))


class FrameRecords(Records):
    """A frame with a record per row."""

    def __init__(self, table: Any) -> None:
        self._frame = nw.from_native(table, eager_only=True)
        self._labels = self._frame.columns
        self._dtypes = self._frame.schema.dtypes()
        self.height, self.width = self._frame.shape
        self.names = tuple(map(str, self._labels))

    def numeric_columns(self) -> list[int]:
        return [column for column, dtype in enumerate(self._dtypes) if dtype.is_numeric()]

    def block(self, columns: Sequence[int]) -> Floats:
        block = np.empty((self.height, len(columns)), order="F")
        for place, column in enumerate(columns):
            block[:, place] = self._frame[:, column].cast(nw.Float64).to_numpy()
        return block

    def cell_types(self, columns: Sequence[int]) -> CellTypes:
        names = [str(self._dtypes[column]).lower() for column in columns]
        return cell_types_of([np.dtype(n if n in np.sctypeDict else "f8") for n in names])

    def texts(self, column: int) -> NDArray[np.object_]:
        series = self._frame[:, column]
        texts = np.array(series.cast(nw.String).to_list(), object)
        texts[series.is_null().to_numpy()] = None
        return texts

    def label(self, column: int) -> Label:
        return self._labels[column]

    def with_cells(self, rows: Ints, columns: Ints, values: Floats) -> Any:
        changed = []
        for column in np.unique(columns).tolist():
            series, here = self._frame[:, column], columns == column
            new = nw.new_series("", values[here], backend=series.implementation).cast(series.dtype)
            changed.append(series.scatter(rows[here].tolist(), new))
        return self._frame.clone().with_columns(changed).to_native()
