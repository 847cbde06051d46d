"""What recall returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from assocmem.arrays import Bools, Floats, Ints, read_only
from assocmem.containers import Label
from assocmem.recall.findings import AMBIGUOUS, CONFIRMED_FILL, STATUSES
from assocmem.recall.suspects import Doubts

if TYPE_CHECKING:
    import polars

_KINDS = ("corrected", "filled", "filled", "guessed")


class Change(NamedTuple):
    """A cell that was corrected, filled or guessed. `old` is NaN for a blank."""

    row: int
    column: Label
    old: float
    new: float
    kind: str
    confirmed: bool


class Suspect(NamedTuple):
    """A value that a cell in doubt may really have."""

    row: int
    column: Label
    value: float
    probability: float


Row = TypeVar("Row", Change, Suspect)


class Listing(Generic[Row]):
    """Rows that iterate as named tuples. Each field is also an attribute that holds an array."""

    def __init__(self, row_type: type[Row], *fields: NDArray[Any]) -> None:
        self._row_type: type[Row] = row_type
        self._fields = dict(zip(row_type._fields, fields, strict=True))

    @classmethod
    def stacked(cls, parts: Sequence[Self], first_rows: Ints) -> Self:
        """The listings of consecutive parts of a table as one."""
        fields = {name: [part._fields[name] for part in parts] for name in parts[0]._fields}
        fields["row"] = [
            rows + first for rows, first in zip(fields["row"], first_rows, strict=True)
        ]
        return cls(parts[0]._row_type, *map(np.concatenate, fields.values()))

    def __len__(self) -> int:
        return len(self._fields["row"])

    def __iter__(self) -> Iterator[Row]:
        return map(self._row_type, *(values.tolist() for values in self._fields.values()))

    def __getitem__(self, index: int) -> Row:
        return self._row_type(*(values.item(index) for values in self._fields.values()))

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name.startswith("_") or name not in self._fields:
            raise AttributeError(name)
        return read_only(self._fields[name])

    def __repr__(self) -> str:
        shown = [repr(self[index]) for index in range(min(len(self), 10))]
        return f"[{', '.join(shown)}{f', ... {len(self)} in all' * (len(self) > 10)}]"

    def to_frame(self) -> "polars.DataFrame":
        """These rows as a polars frame. `pandas.DataFrame(list(rows))` gives a pandas one."""
        import polars

        labels = self._fields["column"]
        return polars.DataFrame(
            self._fields | {"column": labels.astype(str) if labels.dtype == object else labels}
        )


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Repaired records, a status for each, and an account of every change and doubt."""

    values: Any
    """The records in the container, shape and column order in which they came."""
    _codes: NDArray[np.uint8]
    _changes: NDArray[Any]
    _old: Floats
    _doubts: Doubts
    _labels: NDArray[Any]
    _broken: Bools
    exempt: Ints = field(kw_only=True)
    """Per rule, the number of records that its exception leaves out."""

    @property
    def status(self) -> NDArray[np.str_]:
        """Per record: "clean", "repaired", "ambiguous", "failed" or "unchecked"."""
        return read_only(self._status)

    @property
    def counts(self) -> dict[str, int]:
        """The number of records with each status."""
        counts = np.bincount(self._codes, minlength=len(STATUSES))
        return dict(zip(STATUSES, counts.tolist(), strict=True))

    @property
    def unresolved(self) -> Bools:
        """Per record, whether a broken rule remains."""
        return self._codes <= AMBIGUOUS

    @cached_property
    def broken(self) -> sparse.csr_array:
        """Records by rules: which were broken before the repair."""
        return sparse.csr_array(self._broken)

    @cached_property
    def changes(self) -> Listing[Change]:
        """Every cell that differs from the input, by row."""
        order = np.lexsort((self._changes["column"], self._changes["row"]))
        row, column, new, kind = (
            self._changes[key][order] for key in ("row", "column", "value", "kind")
        )
        names = np.array(_KINDS)[kind]
        return Listing(
            Change, row, self._labels[column], self._old[order], new, names, kind <= CONFIRMED_FILL
        )

    @cached_property
    def suspects(self) -> Listing[Suspect]:
        """The cells in doubt, likeliest first in each record."""
        found, probability = self._doubts.ranked()
        labels = self._labels[found["column"]]
        return Listing(Suspect, found["row"], labels, found["value"], probability)

    @cached_property
    def _status(self) -> NDArray[np.str_]:
        return np.array(STATUSES)[self._codes]

    def __repr__(self) -> str:
        parts = [f"{count} {name}" for name, count in self.counts.items() if count]
        return f"<Result: {', '.join(parts) or 'no records'}; {len(self._changes)} cells changed>"

    def _repr_html_(self) -> str:
        from assocmem.report.notebook import result_html

        return result_html(self)
