"""What the rest of the package may ask of a user's array or frame."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Bools, Floats, Ints

Label = str | int
"""A column's name in a frame, or its position in an array."""


Columns = Sequence[int] | Ints


@dataclass(frozen=True)
class CellTypes:
    """What each of some columns can hold, by its type."""

    dtypes: tuple[np.dtype[Any], ...]
    """A type per column, or one for all of them."""
    count: int

    @property
    def roundoff(self) -> Floats:
        """The largest relative error of storing a number: 2⁻²⁴ for float32, else 2⁻⁵³."""
        return self._each(0)

    @property
    def whole(self) -> Bools:
        return self._each(1) > 0

    @property
    def lowest(self) -> Floats:
        return self._each(2)

    @property
    def highest(self) -> Floats:
        return self._each(3)

    def _each(self, field: int) -> Floats:
        return np.full(self.count, [_limits(dtype)[field] for dtype in self.dtypes], np.float64)


class Records(ABC):
    """A user's array or frame. Columns are addressed by their position in it."""

    height: int
    width: int
    names: tuple[str, ...] | None
    """Every column's name, text columns included; None for an array."""

    @abstractmethod
    def numeric_columns(self, among: Columns | None = None) -> list[int]:
        """The columns that hold numbers, of all or of some."""

    @abstractmethod
    def block(self, columns: Columns) -> Floats:
        """Those columns as float64 in any memory order, NaN where blank. It may be a view."""

    @abstractmethod
    def cell_types(self, columns: Columns) -> CellTypes:
        """What those columns can hold."""

    @abstractmethod
    def texts(self, column: int, rows: Ints | None = None) -> NDArray[np.object_]:
        """Any column as strings, None where blank, in all rows or some."""

    @abstractmethod
    def labels(self, columns: Columns) -> NDArray[Any]:
        """What the user calls those columns."""

    def label(self, column: int) -> Label:
        """What the user calls that column."""
        label: Label = self.labels([column]).item(0)
        return label

    @abstractmethod
    def with_cells(self, rows: Ints, columns: Ints, values: Floats) -> Any:
        """A copy of the user's container with those cells replaced."""


def name_key(name: str) -> str:
    """What the spellings of one column name have in common."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def is_everything(columns: Columns, width: int) -> bool:
    """Whether these are all the columns, in order."""
    return len(columns) == width and bool((np.arange(width) == columns).all())


@cache
def _limits(dtype: np.dtype[Any]) -> tuple[float, float, float, float]:
    if dtype.kind == "f":
        real = np.finfo(dtype if dtype.itemsize < 8 else np.float64)
        return float(real.eps) / 2, False, float(real.min), float(real.max)
    if dtype.kind == "b":
        return 2.0**-53, True, 0, 1
    return 2.0**-53, True, max(np.iinfo(dtype).min, -(2**53)), min(np.iinfo(dtype).max, 2**53)
