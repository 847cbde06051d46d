"""pandas frames as records. Columns of one NumPy type are read and written as one block."""

from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from assocmem.arrays import Floats, Ints
from assocmem.containers.array import patched
from assocmem.containers.frame import BLANK_SPELLINGS, FrameRecords, as_text, by_column, cells_in
from assocmem.containers.records import Columns, is_everything

_NUMBER_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal", "integer-na"}
_FLOAT = np.dtype(np.float64)


class PandasRecords(FrameRecords):
    """A pandas frame. Its index and types survive a repair."""

    def __init__(self, frame: pd.DataFrame) -> None:
        super().__init__(frame, frame.columns.tolist())
        self._dtypes = frame.dtypes.tolist()

    def block(self, columns: Columns) -> Floats:
        frame = self._select(columns)
        if objects := [p for p, c in enumerate(columns) if self._dtypes[c].kind not in "biuf"]:
            frame = frame.copy(deep=False)
            for place in objects:
                frame.isetitem(place, self._parsed(columns[place]))
        plain = all(isinstance(dtype, np.dtype) for dtype in {self._dtypes[c] for c in columns})
        return np.asarray(frame.to_numpy(_FLOAT, **({} if plain else {"na_value": np.nan})))

    def texts(self, column: int, rows: Ints | None = None) -> NDArray[np.object_]:
        series = self._frame.iloc[slice(None) if rows is None else rows, column]
        # astype would try to decode the cells of an object column that holds bytes.
        strings = series.map(str) if series.dtype == object else series.astype(str)
        texts = strings.to_numpy(object, copy=True)
        texts[series.isna().to_numpy()] = None
        return np.asarray(texts)

    def with_cells(self, rows: Ints, columns: Ints, values: Floats) -> Any:
        frame = self._frame
        changed = np.flatnonzero(np.bincount(columns))
        if len(changed) == 0:
            return frame.copy()
        pieces, order = [], []
        for dtype in {self._dtypes[column] for column in changed}:
            alike = np.flatnonzero([other == dtype for other in self._dtypes])
            pieces.append(self._patch(alike, *cells_in(alike, self.width, rows, columns, values)))
            order += alike.tolist()
        if len(rest := np.setdiff1d(range(self.width), order)):
            pieces.append(self._select(rest))
        result = pieces[0]
        if len(pieces) > 1:
            result = pd.concat(pieces, axis=1).iloc[:, np.argsort([*order, *rest])]
        result.columns, result.attrs = frame.columns, frame.attrs
        return result

    def _patch(self, alike: Ints, rows: Ints, places: Ints, values: Floats) -> pd.DataFrame:
        """A copy of some columns of one type, with those cells replaced."""
        piece, dtype = self._select(alike), self._dtypes[alike[0]]
        if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
            block = patched(piece.to_numpy(), rows, places, values)
            return pd.DataFrame(block, index=piece.index, copy=False)
        piece = piece.copy()
        for place, here in by_column(places):
            cells = piece.iloc[:, place].array.copy()
            held = pd.api.types.infer_dtype(piece.iloc[:, place])
            whole = held in ("integer", "boolean") and (values[here] % 1 == 0).all()
            new = values[here].astype(np.int64) if whole else values[here]
            if held in ("string", "decimal"):
                new = np.array(
                    [(str if held == "string" else Decimal)(as_text(v)) for v in new], object
                )
            cells[rows[here]] = new
            piece.isetitem(place, pd.Series(cells, index=piece.index, dtype=dtype))
        return piece

    def _select(self, columns: Columns) -> pd.DataFrame:
        if is_everything(columns, self.width):
            return self._frame
        if len(columns) and is_everything(np.subtract(columns, columns[0]), len(columns)):
            return self._frame.iloc[:, columns[0] : columns[-1] + 1]  # A view, unlike a list.
        return self._frame.iloc[:, list(columns)]

    def _holds_numbers(self, column: int) -> bool:
        if self._dtypes[column].kind != "O":
            return bool(self._dtypes[column].kind in "iuf")
        series = self._frame.iloc[:, column]
        held = pd.api.types.infer_dtype(series)
        if held != "string":
            return held in _NUMBER_OBJECTS
        # pandas reads a column of numbers as text if it spells a blank in an unusual way.
        if _numbers(series.head(20))[1].any():
            return False
        numbers, stray = _numbers(series)
        return bool(not stray.any() and 0 < numbers.count() < series.count())

    def _parsed(self, column: int) -> pd.Series:
        series = self._frame.iloc[:, column]
        numbers, stray = _numbers(series)
        if stray.any():
            raise self._not_numbers(column, stray.argmax(), series.iloc[stray.argmax()])
        return numbers

    def _numpy_type(self, column: int) -> np.dtype[Any]:
        dtype = self._dtypes[column]
        dtype = getattr(dtype, "numpy_dtype", dtype)
        return dtype if isinstance(dtype, np.dtype) and dtype.kind in "biuf" else _FLOAT


def _numbers(series: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The cells as numbers, and which of them are neither a number nor a blank."""
    texts = series.astype(str).str.strip()
    blank = series.isna() | texts.isin(BLANK_SPELLINGS)
    stray = pd.to_numeric(texts, errors="coerce").isna() & ~blank
    # to_numeric can be a digit out; astype rounds correctly.
    return texts.astype(object).mask(blank | stray, np.nan).astype(_FLOAT), stray


class PandasRow(PandasRecords):
    """A pandas Series as one record, whose index names its columns."""

    def __init__(self, row: pd.Series) -> None:
        super().__init__(row.to_frame().T)
        self._row = row

    def with_cells(self, rows: Ints, columns: Ints, values: Floats) -> Any:
        return super().with_cells(rows, columns, values).iloc[0].rename(self._row.name)
