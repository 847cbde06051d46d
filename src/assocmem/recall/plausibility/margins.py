"""Summaries of each column on its own. Here a column is a row of the array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Bools, Floats
from assocmem.recall.plausibility.profile import COMMON, MAX_DECIMALS, QUANTILES, SUMMARY
from assocmem.recall.plausibility.slips import DIGIT_NOISE, SIGNIFICANT_DIGITS, UNROUNDED_BLUR

_DECIMALS_SAMPLE = 24


def summarise(columns: Floats) -> tuple[NDArray[Any], Floats]:
    """Summaries in which no column predicts another, and the columns on their own scales."""
    summaries = np.zeros(len(columns), SUMMARY)
    ordered = np.sort(columns, axis=1)
    sizes = np.sort(np.where(columns == 0, np.nan, np.abs(columns)), axis=1)
    low, small, middle = np.c_[quantiles(ordered, [0.05]), quantiles(sizes, [0.1, 0.5])].T
    # Sizes vary by ratios, but a column that crosses zero varies by differences.
    summaries["knee"] = knee = np.where(low < 0, 2 * middle, small / 2)
    spread_out = quantiles(sizes, _evenly(_DECIMALS_SAMPLE))
    summaries["decimals"], unrounded = _decimals(spread_out, middle)
    summaries["blur"] = UNROUNDED_BLUR * unrounded
    knots = np.arcsinh(quantiles(ordered, _evenly(QUANTILES)) / knee[:, None])
    summaries["centre"] = knots.mean(axis=1)
    summaries["quantiles"] = knots - summaries["centre"][:, None]
    summaries["common"], summaries["shares"] = _common_values(ordered)
    summaries["lifts"] = 1
    return summaries, on_scale(summaries, columns)


def on_scale(summaries: NDArray[Any], values: Floats) -> Floats:
    """A row of values for each column, on the scale on which that column is modelled."""
    return np.asarray(
        np.arcsinh(values / summaries["knee"][:, None]) - summaries["centre"][:, None]
    )


def quantiles(ordered: Floats, shares: Any) -> Floats:
    """Quantiles of rows that are sorted with their NaNs last; far faster than `nanquantile`."""
    counts = np.count_nonzero(ordered == ordered, axis=-1, keepdims=True)
    return np.take_along_axis(ordered, (counts * np.asarray(shares)).astype(np.int64), axis=-1)


def _evenly(count: int) -> Floats:
    return (np.arange(count) + 0.5) / count


def _decimals(sizes: Floats, typical: Floats) -> tuple[Floats, Bools]:
    """The fewest decimals that write nearly all of each column's values, and where none do."""
    most = np.clip(SIGNIFICANT_DIGITS - np.ceil(np.log10(typical)), 0, MAX_DECIMALS)
    tried = np.maximum(most[:, None] - np.arange(SIGNIFICANT_DIGITS + 1), 0)
    units = sizes[:, None] * 10.0 ** tried[:, :, None]
    close = (np.abs(units - np.rint(units)) < DIGIT_NOISE) & (units > 0.5)
    fits = close.mean(axis=2) > 0.95
    return np.where(fits, tried, most[:, None]).min(axis=1), ~fits.any(axis=1)


def _common_values(ordered: Floats) -> tuple[Floats, Floats]:
    """The most frequent values and their shares. One seen under three times is not kept."""
    ordered = np.pad(ordered, ((0, 0), (0, COMMON)), constant_values=np.nan)
    starts = np.flatnonzero(np.diff(ordered, axis=1, prepend=np.nan) != 0)
    runs = np.zeros(ordered.shape, np.int32)
    runs.flat[starts] = np.diff(starts, append=ordered.size)
    top = np.argpartition(-runs, COMMON, axis=1)[:, :COMMON]
    counts, values = np.take_along_axis(runs, top, 1), np.take_along_axis(ordered, top, 1)
    # Some repeats are luck, so each count gives up one.
    shares = (counts - 1) / np.count_nonzero(ordered == ordered, axis=1, keepdims=True)
    return np.where(counts >= 3, values, 0), np.where(counts >= 3, shares, 0)
