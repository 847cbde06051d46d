"""Stage 2: what the later stages need to know about each column of the sample."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Bools, Floats, Ints
from assocmem.compiled import kernel
from assocmem.containers import Label
from assocmem.learning.precision import precision_of
from assocmem.learning.sampling import Sample, row_hashes

# The sample is in random order, so its first values describe a column to within 10% or so.
_GLANCE = 256
_PRECISION_GLANCE = 64
# Enough for the sound rows of a table of digits to outnumber its typos ten to one.
_MOST_REPEATS = 20
# Repeats never swell the sample past these.
_MOST_ROWS, _MOST_CELLS = 20_000, 2**20


class Grouping(NamedTuple):
    """The rows of the sample, grouped by one column. Row i has `values[codes[i]]`."""

    label: Label
    numeric_column: int | None
    values: NDArray[Any]
    codes: Ints
    """0 for a blank."""


@dataclass(frozen=True)
class Table:
    """The sample, with an entry for each numeric column in every other field."""

    distinct_rows: Sample
    sample: Sample
    """The distinct rows, with the common ones repeated."""
    mode: Floats
    """The commonest value, or the median if none repeats. Other values are called unusual."""
    spread: Floats
    """The median distance of unusual values from the mode; 0 for a constant or blank column."""
    distinct: Ints
    """The distinct values at a glance."""
    coincidence: Floats
    """The chance that two unusual values are equal."""
    step: Floats
    """What it is rounded to: 1 for whole numbers, 0.01 for cents, 0 if nothing."""
    relative_step: Floats
    """The relative error of float32, or of a fixed count of digits; else 0."""

    @property
    def values(self) -> Floats:
        """A column per row of this array, NaN where blank."""
        return self.sample.values

    @property
    def height(self) -> int:
        """The rows in the sample."""
        return len(self.sample.hashes)

    @cached_property
    def varying(self) -> Ints:
        """The columns that can be terms of a learned rule."""
        return np.flatnonzero(self.spread)

    @cached_property
    def unusual(self) -> Bools:
        """The cells that are neither blank nor their column's mode."""
        mode = self.mode[:, None]
        return (self.values < mode) | (self.values > mode)

    @cached_property
    def unusual_counts(self) -> Ints:
        """Each column's unusual cells."""
        return np.asarray(np.count_nonzero(self.unusual, axis=1))

    @cached_property
    def independent_share(self) -> float:
        """The share of rows that are distinct, even when id columns are ignored."""
        glanced = min(self.height, _GLANCE)
        ids = (self.step >= 1) & (self.distinct == glanced)
        rest = np.flatnonzero(~ids & (self.spread > 0))
        if not ids.any() or not rest.size:
            return len(self.distinct_rows.hashes) / self.height
        return len(np.unique(row_hashes(self.values[rest].T, 0))) / self.height

    @cached_property
    def groupings(self) -> list[Grouping]:
        """The numeric and text columns whose values recur, so that they may name groups."""
        layout, found = self.sample.layout, []
        recurring = 2 * self.distinct <= min(self.height, _GLANCE)
        for column in np.flatnonzero(recurring & (self.spread > 0)).tolist():
            values = self.values[column]
            label = layout.labels[layout.numeric[column]]
            found.append(Grouping(label, column, *_coded(values, ~np.isnan(values))))
        for column, texts in zip(layout.textual, self.sample.texts, strict=True):
            present = np.array([text is not None for text in texts], bool)
            found.append(Grouping(layout.labels[column], None, *_coded(texts, present)))
        return found


def prepare(distinct_rows: Sample) -> Table:
    """Describe each column."""
    sample = _with_repeats(distinct_rows)
    values = sample.values
    glance = _first_values(values, np.full(len(values), np.nan), _GLANCE)
    glance.sort(axis=1)
    mode, distinct, coincidence = _count_repeats(glance)
    unusual = _first_values(values, mode, _PRECISION_GLANCE)
    distances = np.sort(np.abs(unusual - mode[:, None]), axis=1)
    middle = np.isfinite(distances).sum(axis=1) // 2
    spread = np.nan_to_num(distances[np.arange(len(values)), middle])
    step, relative_step = precision_of(
        _first_values(np.column_stack([mode, unusual]), np.zeros(len(values)), _PRECISION_GLANCE)
    )
    return Table(distinct_rows, sample, mode, spread, distinct, coincidence, step, relative_step)


def _with_repeats(sample: Sample) -> Sample:
    """Sound rows recur and typos do not, so distinct rows alone overstate the typos."""
    counts = np.maximum(sample.counts, 1)
    repeats = np.minimum(counts // counts.min(), max(_MOST_REPEATS, len(counts)))
    while repeats.sum() > max(len(counts), min(_MOST_ROWS, _MOST_CELLS // len(sample.values))):
        repeats = np.minimum(repeats, repeats.max() * 2 // 3)
    if repeats.max() == 1:
        return sample
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), repeats))
    return sample.take(rows)


def _coded(values: NDArray[Any], present: Bools) -> tuple[NDArray[Any], Ints]:
    distinct, places = np.unique(values[present], return_inverse=True)
    codes = np.zeros(len(values), np.int64)
    codes[present] = places + 1
    return np.concatenate([[None], distinct]), codes


@kernel
def _first_values(values: Floats, skipped: Floats, count: int) -> Floats:
    """Each column's first values that are neither blank nor `skipped`, padded with NaN."""
    first = np.full((len(values), count), np.nan)
    for column in range(len(values)):
        found = 0
        for value in values[column]:
            if value == value and value != skipped[column]:
                first[column, found] = value
                found += 1
                if found == count:
                    break
    return first


@kernel
def _count_repeats(ordered: Floats) -> tuple[Floats, Ints, Floats]:
    """The mode, distinct values and coincidence of each line of sorted values."""
    mode = np.empty(len(ordered))
    distinct = np.zeros(len(ordered), np.int64)
    coincidence = np.ones(len(ordered))
    for column in range(len(ordered)):
        line = ordered[column]
        count, run, longest, equal_pairs = 0, 0, 0, 0
        while count < len(line) and line[count] == line[count]:
            run = run + 1 if count and line[count] == line[count - 1] else 1
            distinct[column] += run == 1
            equal_pairs += run - 1
            if run > longest:
                longest, mode[column] = run, line[count]
            count += 1
        if longest <= 1:
            mode[column] = line[count // 2]
        others = count - longest
        if others > 1:
            equal_pairs -= longest * (longest - 1) // 2
            coincidence[column] = 2 * equal_pairs / (others * (others - 1))
    return mode, distinct, coincidence
