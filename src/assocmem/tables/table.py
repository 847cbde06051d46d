"""What the commands may ask of a file, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from assocmem.arrays import Floats, Ints
from assocmem.containers import name_key

DecimalMark = Literal[".", ","]

BATCH_CELLS = 1 << 20
"""Eight megabytes of numbers: enough to hide the fixed cost of a batch."""


@dataclass(frozen=True)
class ReadOptions:
    """What settles an ambiguous file. Whatever is left out is taken from the file."""

    sheet: str | None = None
    separator: str | None = None
    decimal: DecimalMark | None = None
    encoding: str | None = None
    header_row: int | None = None
    """The line of the column names, counted from 1; 0 if there is none."""
    blanks: tuple[str, ...] = ()
    """Further spellings of a missing value."""
    text: tuple[str, ...] = ()
    """Columns that hold no quantities, whatever they look like."""
    numbers: tuple[str, ...] = ()
    """Columns that must hold numbers, because rules use them."""
    labels: tuple[str, ...] = ()
    """Columns that are text if present, because rules make exceptions by their spelling."""
    learning: bool = True
    """Whether any column may end up in a rule. If not, only `numbers` are read strictly."""

    def declared_text(self, names: Iterable[str]) -> set[str]:
        """The keys of the columns to read as text, in a table with these names."""
        keys = set(map(name_key, names))
        for name in self.text:
            if name_key(name) not in keys:
                raise ValueError(f"--text names {shown(name)}, but the table has no such column.")
            if name_key(name) in map(name_key, self.numbers):
                raise ValueError(f"--text names {shown(name)}, but a rule needs its numbers.")
        return set(map(name_key, self.text + self.labels))


class Cells(NamedTuple):
    """New values for cells of a batch, addressed by position in its records."""

    row: Ints
    column: Ints
    value: Floats


@dataclass(frozen=True)
class Batch:
    """Consecutive records of a table."""

    records: Any
    """What `learn` and `recall` take: an array, a polars frame, or `GridRecords`."""
    share_done: float
    """How much of the table has been read after this batch."""
    lines: Ints | None = None
    """Each record's line in a text file or row in a sheet, counted from 1."""
    frozen: tuple[Ints, Ints] | None = None
    """The rows and columns of cells that must never change."""
    source: Any = None
    """What the table needs in order to write the batch back."""


Rewrite = Callable[[Batch, Cells], None]


class Source(ABC):
    """What a user names as a table: a file, or a folder of files with the same columns."""

    path: Path
    names: tuple[str, ...] | None
    text_columns: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """Choices made in reading it that its owner should hear of."""

    @property
    def width(self) -> int:
        """The columns of a record."""
        return len(self.names or ())

    @property
    @abstractmethod
    def files(self) -> Sequence["Table"]:
        """Its files, in the order of their records."""


class Table(Source):
    """A file of records that can be read any number of times, and copied with new cells."""

    @property
    def files(self) -> Sequence["Table"]:
        return [self]

    @abstractmethod
    def batches(self) -> Iterator[Batch]:
        """Start over, and yield every record."""

    @abstractmethod
    def rewriter(self, target: Path) -> AbstractContextManager[Rewrite]:
        """Write a copy to `target`. Pass each batch to it in order, with the cells to replace."""


def shown(text: str) -> str:
    """A user's text as a message quotes it."""
    return repr(text if len(text) <= 60 else f"{text[:59]}…")
