"""Bayes' rule over rival explanations: how usual the record is, times the chance of the slip."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from assocmem.arrays import Floats, Ints
from assocmem.compiled import kernel, on_every_core, step
from assocmem.recall.findings import Rivals
from assocmem.recall.plausibility.density import log_chance, scale, stray_chance
from assocmem.recall.plausibility.profile import SUMMARY, Profile
from assocmem.recall.plausibility.slips import (
    DIGIT_NOISE,
    STRAY,
    shared_decimals,
    slip_chance,
)

# Columns that a rule ties together repeat each other's evidence, so it is discounted.
_PROFILE_WEIGHT = 0.8
# With no profile, a column's values are taken to spread over this many powers of e.
_UNKNOWN_RANGE = 6.0
# The odds that a column's true value has more decimals than its sample had.
_EXTRA_DECIMALS = 1e-3
_EXPLANATIONS_PER_TASK = 16_384


class _Model(NamedTuple):
    summaries: NDArray[Any]
    columns: Ints
    places: Ints
    """For each of the memory's columns, its position in the profile, or -1."""
    affected_start: Ints
    affected: Ints
    """For each profiled column: itself and the columns that it predicts."""


def explanation_probabilities(profile: Profile | None, records: Floats, rivals: Rivals) -> Floats:
    """For each entry of `rivals`, the probability of its explanation within its case."""
    if len(rivals.row) == 0:
        return np.zeros(0)
    model = _model(profile, records.shape[1])
    bounds = _run_bounds(rivals.explanation)
    rows, columns = (np.array(field, np.int64) for field in (rivals.row, rivals.column))
    values, records = np.array(rivals.value, float), np.ascontiguousarray(records, float).view()
    records.flags.writeable = False  # One compiled version serves writable and read-only input.
    scores = np.empty(len(bounds) - 1)

    def score(span: tuple[int, int]) -> None:
        start, stop = span
        work = np.empty((2, len(model.columns)))
        _score(
            model, records, rows, columns, values, bounds[start : stop + 1], work, scores[start:]
        )

    cuts = [*range(0, len(scores), _EXPLANATIONS_PER_TASK), len(scores)]
    on_every_core(score, list(pairwise(cuts)))
    return np.repeat(_shares(scores, _run_bounds(rivals.case[bounds[:-1]])), np.diff(bounds))


def _model(profile: Profile | None, width: int) -> _Model:
    profile = profile or Profile(np.zeros(0, np.int64), np.zeros(0, SUMMARY))
    count = len(profile.columns)
    places = np.full(width, -1)
    places[profile.columns] = np.arange(count)
    predicted, term = np.nonzero(profile.summaries["weights"])
    links = (np.ones(len(term)), (profile.summaries["predictors"][predicted, term], predicted))
    graph = sparse.csr_array(links, shape=(count, count)) + sparse.eye_array(count, format="csr")
    starts, affected = graph.indptr.astype(np.int64), graph.indices.astype(np.int64)
    return _Model(profile.summaries, profile.columns, places, starts, affected)


def _run_bounds(keys: Ints) -> Ints:
    return np.flatnonzero(np.r_[True, keys[1:] != keys[:-1], True])


def _shares(scores: Floats, bounds: Ints) -> Floats:
    """The softmax of each run of scores. One that overflowed ranks last."""
    scores = np.where(np.isfinite(scores), scores, -1e300)
    starts, sizes = bounds[:-1], np.diff(bounds)
    odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
    return np.asarray(odds / np.repeat(np.add.reduceat(odds, starts), sizes))


@kernel
def _score(
    model: _Model,
    records: Floats,
    rows: Ints,
    columns: Ints,
    values: Floats,
    bounds: Ints,
    work: Floats,
    scores: Floats,
) -> None:
    """Each explanation's log odds against the record as it was written."""
    cells, scaled = work[0], work[1]
    loaded = -1
    for explanation in range(len(bounds) - 1):
        start, stop = bounds[explanation], bounds[explanation + 1]
        record = records[rows[start]]
        if rows[start] != loaded:
            loaded = rows[start]
            for place in range(len(cells)):
                _put(model, place, record[model.columns[place]], cells, scaled)
        score = 0.0
        for entry in range(start, stop):
            place, written = model.places[columns[entry]], record[columns[entry]]
            if place < 0:
                score += _unprofiled_log_odds(values[entry], written)
                continue
            before = _log_usualness(model, place, cells, scaled)
            _put(model, place, values[entry], cells, scaled)
            score += _PROFILE_WEIGHT * (_log_usualness(model, place, cells, scaled) - before)
            score += _log_error_chance(model.summaries[place], values[entry], written)
        for entry in range(start, stop):
            if model.places[columns[entry]] >= 0:
                _put(model, model.places[columns[entry]], record[columns[entry]], cells, scaled)
        scores[explanation] = score


@step
def _put(model: _Model, place: int, value: float, cells: Floats, scaled: Floats) -> None:
    cells[place], scaled[place] = value, scale(model.summaries[place], value)


@step
def _log_usualness(model: _Model, place: int, cells: Floats, scaled: Floats) -> float:
    """The part of the record's log chance that depends on one column."""
    total = 0.0
    for link in range(model.affected_start[place], model.affected_start[place + 1]):
        other = model.affected[link]
        total += log_chance(model.summaries, other, cells[other], scaled)
    return total


@step
def _log_error_chance(summary: Any, true: float, written: float) -> float:
    if math.isnan(written) or true == written:
        return 0.0
    units = 10.0**summary.decimals
    slip = slip_chance(true * units, written * units, int(summary.decimals), float(summary.blur))
    too_fine = abs(true * units - round(true * units, 0)) > summary.blur + 3 * DIGIT_NOISE
    odds = _EXTRA_DECIMALS if too_fine else 1.0
    return math.log(odds * (slip + STRAY * stray_chance(summary, written)))


@step
def _unprofiled_log_odds(true: float, written: float) -> float:
    """The same odds for a column of which nothing is known: each order of magnitude is alike."""
    if math.isnan(written) or true == written:
        return 0.0
    decimals, blur = shared_decimals(true, written)
    meant, typed = true * 10.0**decimals, written * 10.0**decimals
    stray = STRAY / (_UNKNOWN_RANGE * (abs(typed) + 1))
    chance = slip_chance(meant, typed, decimals, blur) + stray
    sign_odds = math.log(4) * ((written < 0) - (true < 0))  # Most numbers in tables are positive.
    return math.log(chance * (abs(typed) + 1) / (abs(meant) + 1)) + sign_odds
