"""pandas and polars frames as records."""

from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Floats, Ints
from assocmem.containers.records import CellTypes, Columns, Records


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

    def numeric_columns(self, among: Columns | None = None) -> list[int]:
        return [
            c
            for c in (range(self.width) if among is None else among)
            if self._dtypes[c].is_numeric()
        ]

    def block(self, columns: Columns) -> Floats:
        block = np.empty((self.height, len(columns)), order="F")
        for place, column in enumerate(columns):
            block[:, place] = self._frame[:, int(column)].cast(nw.Float64).to_numpy()
        return block

    def cell_types(self, columns: Columns) -> CellTypes:
        names = [str(self._dtypes[column]).lower() for column in columns]
        return CellTypes(
            tuple(np.dtype(n if n in np.sctypeDict else "f8") for n in names), len(names)
        )

    def texts(self, column: int, rows: Ints | None = None) -> NDArray[np.object_]:
        series = self._frame[:, column] if rows is None else self._frame[:, column][rows]
        texts = np.array(series.cast(nw.String).to_list(), object)
        texts[series.is_null().to_numpy()] = None
        return texts

    def labels(self, columns: Columns) -> NDArray[Any]:
        return np.array(self._labels, object)[columns]

    def with_cells(self, rows: Ints, columns: Ints, values: Floats) -> Any:
        changed = []
        for column in np.unique(columns).tolist():
            series, here = self._frame[:, column], columns == column
            new = nw.new_series("", values[here], backend=series.implementation).cast(series.dtype)
            changed.append(series.scatter(rows[here].tolist(), new))
        return self._frame.clone().with_columns(changed).to_native()
