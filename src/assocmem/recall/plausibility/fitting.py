"""Fit a profile to a sample of records. Inside, a column is a row of the array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from assocmem.arrays import Bools, Floats, Ints
from assocmem.recall.plausibility.density import cell_chance
from assocmem.recall.plausibility.margins import on_scale, quantiles, summarise
from assocmem.recall.plausibility.profile import LEVELS, Profile
from assocmem.recall.plausibility.regression import choose_predictors, fit_robustly

_MOST_RECORDS = 400  # Enough for seven weights a column; more did not rank better.
_FEWEST_VALUES = 8  # Fewer say less about a column than the rule for unknown columns does.
_MOST_COLUMNS = 400  # Choosing predictors costs the square of this.
# With so few columns in the rules, two errors in one record often tie, so all are modelled.
_NARROW = 48
_LIFT_RECORDS = 48  # Enough to judge the share of a value that is common.
_LIFT_DOUBT = 1 / _MOST_RECORDS  # One record more on both sides tames the lift of a rare one.
_LARGEST = 1e100  # Beyond this, or below its inverse, squares overflow.


def fit_profile(sample: Floats, matrix: sparse.csr_array) -> Profile | None:
    """A profile of a sample that may have errors and blanks; None if no column would use one."""
    doubtful = _doubtful_columns(matrix)
    if not doubtful.any() or len(sample) < _FEWEST_VALUES:
        return None
    picked = np.random.default_rng(0).permutation(len(sample))[:_MOST_RECORDS]
    values = np.ascontiguousarray(sample[picked].T, np.float64)
    values[(np.abs(values) > _LARGEST) | ((np.abs(values) < 1 / _LARGEST) & (values != 0))] = np.nan
    noise, broken = _rule_noise(values, matrix)
    if broken.mean() < 0.5:
        values = values[:, ~broken]
    columns = _in_model_order(values, doubtful)
    targets = np.flatnonzero(doubtful[columns])
    if len(targets) == 0:
        return None
    summaries, scaled = summarise(values[columns])
    blur = np.rint(noise[columns] * 10.0 ** summaries["decimals"])
    summaries["blur"] = np.clip(blur, summaries["blur"], 1e9)
    summaries["spreads"] = np.nanstd(scaled, axis=1, keepdims=True) + 1e-9
    summaries[targets] = _with_predictions(summaries[targets], scaled, targets)
    return _without_unused(columns, summaries, targets)


def _doubtful_columns(matrix: sparse.csr_array) -> Bools:
    """The columns that are in just the same rules as another, or all those of a narrow table."""
    marks = np.repeat(np.random.default_rng(0).random(matrix.shape[0]) + 1, np.diff(matrix.indptr))
    signature = np.bincount(matrix.indices, marks, matrix.shape[1])
    _, kind, alike = np.unique(signature, return_inverse=True, return_counts=True)
    return np.asarray(
        (signature > 0) & ((alike[kind] > 1) | (np.count_nonzero(signature) <= _NARROW))
    )


def _rule_noise(values: Floats, matrix: sparse.csr_array) -> tuple[Floats, Bools]:
    """How loosely rounding lets the rules pin each column, and which records break a rule."""
    gaps = matrix @ values
    gaps = np.abs(gaps - quantiles(np.sort(gaps, axis=1), [0.5]))
    usual = np.nan_to_num(quantiles(np.sort(gaps, axis=1), [0.75]))
    broken = (gaps > 5 * usual + 1e-6 * (abs(matrix) @ np.abs(values))).any(axis=0)
    noise = np.full(len(values), np.inf)
    per_term = np.repeat(2 * usual, np.diff(matrix.indptr)) / np.abs(matrix.data)
    np.minimum.at(noise, matrix.indices, per_term)
    return np.where(np.isinf(noise), 0, noise), broken


def _in_model_order(values: Floats, doubtful: Bools) -> Ints:
    """The columns that vary: first the mere evidence, then the doubtful ones, totals first."""
    counts = np.count_nonzero(values == values, axis=1)
    varies = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
    sizes = np.nansum(np.abs(values), axis=1) / np.maximum(counts, 1)
    order = np.lexsort((-sizes, doubtful))
    return np.asarray(order[(varies & (counts >= _FEWEST_VALUES))[order]][-_MOST_COLUMNS:])


def _with_predictions(summaries: NDArray[Any], scaled: Floats, targets: Ints) -> NDArray[Any]:
    chosen, real = choose_predictors(scaled, targets)
    weights, predicted, misses = fit_robustly(scaled, targets, chosen, real)
    summaries["predictors"], summaries["weights"] = chosen, weights[:, :-1]
    summaries["shift"] = weights[:, -1]
    summaries["levels"], spreads = _spreads(predicted, misses)
    # Misses on the fitted records are too small, the more so for predictors picked among many.
    counts = np.count_nonzero(misses == misses, axis=1, keepdims=True)
    spreads *= 1 + 4 * (real.sum(axis=1, keepdims=True) + 1) / np.maximum(counts, 1)
    summaries["spreads"] = spreads + 1e-3 * summaries["spreads"]
    summaries["lifts"] = _lifts(summaries, predicted[:, :_LIFT_RECORDS])
    return summaries


def _spreads(predicted: Floats, misses: Floats) -> tuple[Floats, Floats]:
    """The mean prediction, and the scale of the misses, in each band of predictions."""
    usable = misses == misses
    ordered = np.sort(np.where(usable, predicted, np.nan), axis=1)
    cuts = quantiles(ordered, np.arange(1, LEVELS) / LEVELS)
    bands = (predicted[:, None] > cuts[:, :, None]).sum(axis=1)
    keys = (bands + LEVELS * np.arange(len(bands))[:, None])[usable]
    counts, totals = (
        np.bincount(keys, weights, cuts.size + len(cuts)).reshape(-1, LEVELS)
        for weights in (None, np.sqrt(np.abs(misses[usable])))
    )
    # Square roots are averaged since an outlier hardly moves them; for Student's t, the scale is
    # 1.15 times the square of their mean. A thin band borrows ten records from the others.
    overall = totals.sum(axis=1, keepdims=True) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    spreads = 1.15 * ((totals + 10 * overall) / (counts + 10)) ** 2
    return np.nan_to_num(quantiles(ordered, (np.arange(LEVELS) + 0.5) / LEVELS)), spreads


def _lifts(summaries: NDArray[Any], predicted: Floats) -> Floats:
    """The observed share of each common value, and of the rest, over the share predicted."""
    common, shares = summaries["common"], summaries["shares"]
    widths = 10.0 ** -summaries["decimals"][:, None] / np.hypot(common, summaries["knee"][:, None])
    misses = on_scale(summaries, common)[:, :, None] - predicted[:, None]
    spread = summaries["spreads"].mean(axis=1)[:, None, None]
    expected = cell_chance(misses, spread, widths[:, :, None]).mean(axis=2) * (shares > 0)
    observed, expected = (np.c_[s, np.maximum(1 - s.sum(axis=1), 0.02)] for s in (shares, expected))
    return np.asarray((observed + _LIFT_DOUBT) / (expected + _LIFT_DOUBT))


def _without_unused(columns: Ints, summaries: NDArray[Any], targets: Ints) -> Profile:
    kept = np.union1d(targets, summaries["predictors"][summaries["weights"] != 0])
    summaries = summaries[kept]
    summaries["predictors"] = np.searchsorted(kept, summaries["predictors"])
    return Profile(columns[kept], summaries)
