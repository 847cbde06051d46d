"""Stage 1: a sample of the distinct rows, the same however the table is cut into parts."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Floats, Ints
from assocmem.compiled import kernel
from assocmem.containers import Label, Parts, Records

Hashes = NDArray[np.uint64]

# The Gram matrix of this many columns takes 3.2 GB.
MAX_COLUMNS = 20_000
_ROWS_PER_COPY = 128  # Transposing in strips keeps both sides in the cache.


class Layout(NamedTuple):
    """The columns of a table, which all its parts share."""

    names: tuple[str, ...] | None
    labels: tuple[Label, ...]
    numeric: tuple[int, ...]

    @property
    def textual(self) -> list[int]:
        """The columns that hold anything but numbers."""
        return sorted(set(range(len(self.labels))) - set(self.numeric))

    @property
    def numeric_names(self) -> list[str] | None:
        """The names of a memory's columns."""
        return None if self.names is None else [self.names[column] for column in self.numeric]


@dataclass(frozen=True)
class Sample:
    """Distinct rows in the order of their hashes, which is a random order."""

    layout: Layout
    hashes: Hashes
    values: Floats
    """A numeric column per row of this array."""
    texts: NDArray[np.object_]
    """The other columns, likewise."""
    counts: Ints
    """How often each row occurs in the table."""

    def joined(self, *others: "Sample", limit: int | None = None) -> "Sample":
        """The rows of all with the smallest hashes. Of two duplicates, the earlier stays."""
        if any(other.layout != self.layout for other in others):
            raise ValueError("The parts of the table differ in their columns or column types.")
        fields = ((one.hashes, one.values, one.texts, one.counts) for one in (self, *others))
        both = Sample(self.layout, *map(np.hstack, zip(*fields, strict=True)))
        _, rows, places = np.unique(both.hashes, return_index=True, return_inverse=True)
        counts = np.bincount(places, both.counts).astype(np.int64)
        return replace(both.take(rows[:limit]), counts=counts[:limit])

    def take(self, rows: Ints) -> "Sample":
        """Those rows."""
        values, texts = self.values.take(rows, axis=1), self.texts.take(rows, axis=1)
        return Sample(self.layout, self.hashes[rows], values, texts, self.counts[rows])


def sample_size(columns: int) -> int:
    """Enough rows to see a term that is non-zero once in 1,000, and to span a wide table.

    Damaged wide records want 12 rows a column; past 256 MB, 2 have to do.
    """
    return max(5000, min(12 * columns, 2**25 // columns), 2 * columns)


def draw_sample(parts: Parts, seed: int) -> Sample:
    """One pass over the table."""
    sample = None
    for drawn in parts.map(partial(_sample_part, seed=seed)):
        if drawn is not None:
            limit = sample_size(len(drawn.values))
            sample = sample.joined(drawn, limit=limit) if sample else drawn
    if sample is None:
        raise ValueError("The table is empty: it has no rows to learn from.")
    return sample


def row_hashes(block: Floats, seed: int) -> Hashes:
    """A seeded hash of each row's content."""
    keys = np.random.default_rng(seed).integers(2**64, size=[block.shape[1]], dtype=np.uint64)
    hashes = np.zeros(len(block), np.uint64)
    lines, by_row = as_lines(block)
    _add_hashes(lines, by_row, keys, hashes)
    return hashes


def as_lines(block: Floats) -> tuple[Floats, bool]:
    """The block as it lies in memory, read-only, and whether each line is one of its rows."""
    by_row = not block.flags.f_contiguous
    lines = np.ascontiguousarray(block if by_row else block.T).view()
    lines.flags.writeable = False
    return lines, by_row


def smallest(hashes: Hashes, count: int) -> tuple[Ints, Ints]:
    """The first positions of the `count` smallest distinct hashes, and how often each occurs."""
    reach = 2 * count
    while True:  # Hashes are uniform, so a cut spares sorting nearly all of them.
        cut = min(2**64 * reach // max(len(hashes), 1), 2**64 - 1)
        below = np.flatnonzero(hashes <= np.uint64(cut))
        _, first, counts = np.unique(hashes[below], return_index=True, return_counts=True)
        if len(first) >= count or len(below) == len(hashes):
            return below[first[:count]], counts[:count]
        reach *= 8


def take_rows(part: Records, block: Floats, hashes: Hashes, rows: Ints, counts: Ints) -> Sample:
    """Those rows of a part whose numeric columns are `block`."""
    layout = layout_of(part)
    values = np.empty((block.shape[1], len(rows)))
    for start in range(0, len(rows), _ROWS_PER_COPY):
        strip = slice(start, start + _ROWS_PER_COPY)
        values[:, strip] = block[rows[strip]].T
    texts = np.empty((len(layout.textual), len(rows)), object)
    for place, column in enumerate(layout.textual):
        texts[place] = part.texts(column, rows)
    return Sample(layout, hashes, values, texts, counts)


def layout_of(part: Records) -> Layout:
    """The columns of a part."""
    labels = tuple(map(part.label, range(part.width)))
    return Layout(part.names, labels, tuple(part.numeric_columns()))


def _sample_part(part: Records, seed: int) -> Sample | None:
    if not part.height or not part.width:
        return None
    numeric = part.numeric_columns()
    _check_columns(part.names or (), len(numeric))
    block = part.block(numeric)
    if np.isinf(block).any():
        column = part.label(numeric[np.isinf(block).any(axis=0).argmax()])
        raise ValueError(f"Column {column!r} holds an infinity; values must be finite or blank.")
    hashes = row_hashes(block, seed)
    rows, counts = smallest(hashes, sample_size(len(numeric)))
    return take_rows(part, block, hashes[rows], rows, counts)


def _check_columns(names: Iterable[str], numeric: int) -> None:
    if not numeric:
        raise ValueError("The table has no numeric column; rules are learned from numbers.")
    if numeric > MAX_COLUMNS:
        raise ValueError(
            f"The table has {numeric:,} numeric columns; learning takes at most {MAX_COLUMNS:,}."
        )
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"Duplicate column name {repeated[0]!r}; each column needs its own.")


@kernel
def _add_hashes(lines: Floats, by_row: bool, keys: Hashes, hashes: Hashes) -> None:
    """Sum a hash of each cell and its column, so that either memory order gives one answer."""
    for line in range(len(lines)):
        if by_row:
            total = np.uint64(0)
            for place in range(lines.shape[1]):
                total += _cell_hash(lines[line, place], keys[place])
            hashes[line] = total
        else:
            key = keys[line]
            for place in range(lines.shape[1]):
                hashes[place] += _cell_hash(lines[line, place], key)


@kernel
def _cell_hash(value: float, key: np.uint64) -> Any:
    canonical = value + 0.0 if value == value else np.inf  # One zero and one blank.
    bits = np.float64(canonical).view(np.uint64) ^ key
    for multiplier in (np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(32))) * multiplier
    return bits ^ (bits >> np.uint64(32))
