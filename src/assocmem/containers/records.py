"""What the rest of the package may ask of a user's array or frame."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Bools, Floats, Ints

Label = str | int
"""A column's name in a frame, or its position in an array."""


class CellTypes(NamedTuple):
    """What each column's type can hold."""

    roundoff: Floats
    """The largest relative error of storing a number: 2⁻²⁴ for float32, else 2⁻⁵³."""
    whole: Bools
    lowest: Floats
    highest: Floats


class Records(ABC):
    """A user's array or frame. Columns are addressed by their position in it."""

    height: int
    width: int
    names: tuple[str, ...] | None
    """Every column's name, text columns included; None for an array."""

    @abstractmethod
    def numeric_columns(self) -> list[int]:
        """The columns that hold numbers."""

    @abstractmethod
    def block(self, columns: Sequence[int]) -> Floats:
        """Those columns as float64 in any memory order, NaN where blank. It may be a view."""

    @abstractmethod
    def cell_types(self, columns: Sequence[int]) -> CellTypes:
        """What those columns can hold."""

    @abstractmethod
    def texts(self, column: int) -> NDArray[np.object_]:
        """Any column as strings, None where blank."""

    @abstractmethod
    def label(self, column: int) -> Label:
        """What the user calls that column."""

    @abstractmethod
    def with_cells(self, rows: Ints, columns: Ints, values: Floats) -> Any:
        """A copy of the user's container with those cells replaced."""


def cell_types_of(dtypes: Sequence[np.dtype[Any]]) -> CellTypes:
    """What columns of these NumPy types can hold."""
    known = {dtype: _limits(dtype) for dtype in set(dtypes)}
    roundoff, whole, lowest, highest = np.array([known[d] for d in dtypes]).reshape(-1, 4).T.copy()
    return CellTypes(roundoff, whole > 0, lowest, highest)


def _limits(dtype: np.dtype[Any]) -> tuple[float, float, float, float]:
    if dtype.kind == "f":
        real = np.finfo(dtype if dtype.itemsize < 8 else np.float64)
        return float(real.eps) / 2, False, float(real.min), float(real.max)
    if dtype.kind == "b":
        return 2.0**-53, True, 0, 1
    return 2.0**-53, True, max(np.iinfo(dtype).min, -(2**53)), min(np.iinfo(dtype).max, 2**53)
