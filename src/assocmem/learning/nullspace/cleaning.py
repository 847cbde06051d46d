"""Tame wild values and fill blanks, so that the rules show in the records' spectrum."""

from typing import NamedTuple

import numpy as np

from assocmem.arrays import Floats

# Quantiles of this many records place a column's bulk well enough.
_SAMPLED = 500


class Cleaned(NamedTuple):
    """Records in standard units, `(column - mean) / spread`, without blanks or wild values."""

    table: Floats
    mean: Floats
    spread: Floats


def cleaned(records: Floats) -> Cleaned:
    """Clip each column to its bulk, standardise it, and fill its blanks."""
    blank = np.isnan(records)
    sample = np.sort(records[:: -(-len(records) // _SAMPLED)], axis=0)  # Blanks sort last.
    last = np.count_nonzero(~np.isnan(sample), axis=0) - 1
    low, high = np.take_along_axis(sample, np.array([last // 20, last - last // 20]), axis=0)
    # For a normal column this is four standard deviations from the mean.
    margin = np.where(high > low, 0.75 * (high - low), np.inf)
    table = np.fmax(np.fmin(records, high + margin), low - margin, order="C")
    present = np.count_nonzero(~blank, axis=0).clip(1)
    table[blank] = 0.0
    mean = table.sum(axis=0) / present
    table -= mean
    table[blank] = 0.0
    reach = np.abs(table).max(axis=0)
    reach[reach == 0] = 1.0
    table /= reach  # Keeps the squares from overflowing.
    spread = np.sqrt(np.einsum("ij,ij->j", table, table) / present)
    spread[spread == 0] = 1.0
    table /= spread
    return Cleaned(table, mean, spread * reach)
