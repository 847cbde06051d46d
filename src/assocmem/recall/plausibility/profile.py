"""What records usually look like: a small model of each column, given a few earlier ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Ints

PREDICTORS, QUANTILES, LEVELS, COMMON = 6, 12, 3, 12

SUMMARY = np.dtype(
    [
        # Values are modelled as asinh(value / knee): linear near zero, logarithmic far from it.
        ("knee", "f8"),
        # The most frequent values, their shares, and how much likelier than the smooth model says
        # each one is. The last lift is for every other value.
        ("common", "f8", COMMON),
        ("shares", "f4", COMMON),
        ("lifts", "f4", COMMON + 1),
        # Values are written to this many decimals, and the rules pin them to ± blur last digits.
        ("decimals", "i4"),
        ("blur", "f4"),
        ("centre", "f4"),
        ("quantiles", "f4", QUANTILES),
        # The prediction is centre + shift + Σ weight × (predictor - its centre).
        ("predictors", "i4", PREDICTORS),
        ("weights", "f4", PREDICTORS),
        ("shift", "f4"),
        # How far values stray from the prediction, at a low, a middling and a high prediction.
        ("levels", "f4", LEVELS),
        ("spreads", "f4", LEVELS),
    ],
    align=True,
)
FIELDS = tuple(SUMMARY.names or ())
MAX_DECIMALS = 300


@dataclass(frozen=True, eq=False)
class Profile:
    """A summary of each column that helps to rank suspects."""

    columns: Ints
    """Their positions among the memory's columns."""
    summaries: NDArray[Any]
    """A SUMMARY for each. Predictors are positions in this array."""

    def __post_init__(self) -> None:
        self.columns.flags.writeable = self.summaries.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.columns, self.summaries)  # Unpickled arrays are read-only again.

    def entries(self) -> list[dict[str, Any]]:
        """Each summary as plain data, in the fewest digits that read back exactly."""
        fields = [_plain(self.summaries[name]) for name in FIELDS]
        return [dict(zip(FIELDS, values, strict=True)) for values in zip(*fields, strict=True)]

    @classmethod
    def from_entries(cls, columns: Sequence[int], entries: Sequence[Mapping[str, Any]]) -> Self:
        """The inverse of `entries`, for data that may have been damaged."""
        summaries = np.zeros(len(entries), SUMMARY)
        for name in FIELDS:
            try:
                with np.errstate(over="ignore"):
                    values = np.array([entry[name] for entry in entries], SUMMARY[name].base)
                summaries[name] = values.reshape(summaries[name].shape)
            except (KeyError, OverflowError, TypeError, ValueError):
                raise ValueError(f"{name} is missing or malformed") from None
            if not (np.isfinite(values) & _in_range(name, values, len(entries))).all():
                raise ValueError(f"{name} is out of range")
        if len(set(columns)) < len(columns):
            raise ValueError("a column is listed twice")
        return cls(np.array(columns, np.int64), summaries)


def _plain(values: NDArray[Any]) -> Any:
    return (values.astype(str).astype(float) if values.dtype == np.float32 else values).tolist()


def _in_range(name: str, values: NDArray[Any], count: int) -> Any:
    match name:
        case "predictors":
            return (values >= 0) & (values < count)
        case "decimals":
            return (values >= -MAX_DECIMALS) & (values <= MAX_DECIMALS)
        case "knee" | "lifts" | "spreads":
            return values > 0
        case "shares" | "blur":
            return values >= 0
    return True
