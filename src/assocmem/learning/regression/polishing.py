"""From a rough fit to a rule: refit on all rows, make weights whole, add the rare terms."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from assocmem.arrays import Floats, Ints
from assocmem.learning.decimals import LONGEST_READ, read_decimals
from assocmem.learning.evidence import judge, outnumbered_but_real
from assocmem.learning.preparing import Table
from assocmem.learning.rule import Rule, Terms
from assocmem.learning.tolerances import (
    SINGLE_NOISE,
    Fit,
    Sums,
    fit_exact,
    fit_tolerance,
    middle,
    rounding_bound,
    sums_of,
)
from assocmem.learning.weights import STANDARD_ERRORS, whole_weights

# Rounding noise has next to nothing beyond six times its median.
_OUTLYING = 6
# Weights this near to whole numbers are tried as such; the test of evidence has the last word.
_NEARLY_WHOLE = 0.1
# So are short decimals (`f = 1.8 c + 32`), unless most weights would lie as near to some.
_SHORT_BY_CHANCE = 0.25
# On fewer unusual values, a product with a nearly constant column would pass for such a rate.
_AMPLY_SEEN = 15
# A rare term's weight is read off this many broken rows.
_TRIALS = 12
# Below this share of rows, what is missing is no rare term.
_LEAST_HELD_BEFORE = 0.25
# An exact rule replaces a rounded one if it holds on this share of the rows that that one does.
_AS_GOOD = 0.95


def polish(table: Table, rough: Terms, target: int) -> Rule | None:
    """The simplest rule near `rough` that passes the test, unless another holds clearly more."""
    best = None
    for terms in _versions(table, rough, target):
        rule = judge(table, completed(table, terms))
        if rule and (best is None or rule.held > best.held + 0.01 + 1 / table.height):
            best = rule
        if best and best.held > 0.99:
            break
    return best


def completed(table: Table, terms: Terms) -> Terms:
    """Add the rarely non-zero terms that close gaps."""
    if len(terms.columns) < 2 or not len((sums := sums_of(table, terms)).rows):
        return terms
    # A missing term of 0 or 1 would pass for rounding, so exact gaps are looked at first.
    # With few significant digits, no gap is exact but by chance.
    longer = terms
    if table.relative_step[terms.columns].max() <= SINGLE_NOISE:
        longer, exact = _mended(table, terms, partial(fit_exact, offset=None))
    fit = fit_tolerance(table, terms, sums)
    # Rounding passes for a missing term too: any dummy closes some of its gaps, but never all.
    if not fit.tolerance.rounded or (
        longer is not terms and exact.holds.mean() >= _AS_GOOD * fit.holds.mean()
    ):
        return longer
    return _mended(table, terms, fit_tolerance)[0]


def _mended(
    table: Table, terms: Terms, fitted: Callable[[Table, Terms, Sums], Fit]
) -> tuple[Terms, Fit]:
    """The terms with all that close gaps under that kind of tolerance, and their fit."""
    while True:
        fit = fitted(table, terms, sums := sums_of(table, terms))
        if (longer := _with_mending_term(table, terms, sums, fit)) is None:
            return terms, fit
        terms = longer


def _with_mending_term(table: Table, terms: Terms, sums: Sums, fit: Fit) -> Terms | None:
    if fit.holds.all() or fit.holds.mean() < _LEAST_HELD_BEFORE:
        return None
    missed, held = sums.rows[~fit.holds], np.zeros(table.height, bool)
    held[sums.rows[fit.holds]] = True
    gaps = sums.sums[~fit.holds] - fit.tolerance.offset
    slack = fit.tolerance.absolute + (fit.tolerance.relative + 1e-12) * sums.sizes[~fit.holds]
    at_stake = np.count_nonzero(table.unusual & held, axis=1)
    reach = np.count_nonzero(table.unusual[:, missed], axis=1)
    hopeful = (reach > at_stake) | outnumbered_but_real(reach, at_stake)
    hopeful[terms.columns] = False
    best, best_gain = None, 0.0
    for column in np.flatnonzero(hopeful):
        shifts = table.values[column, missed] - table.mode[column]
        weight, mended = _mending_weight(gaps, shifts, slack)
        real = mended > at_stake[column] or outnumbered_but_real(mended, at_stake[column])
        if real and (gain := mended**2 / (mended + at_stake[column])) > best_gain:
            best, best_gain = terms.dense(len(table.values)), gain
            best[column] = weight
    return None if best is None else Terms.of(best)


def _mending_weight(gaps: Floats, shifts: Floats, slack: Floats) -> tuple[float, int]:
    """The simplest weight for a new term that closes the most gaps, and how many it closes."""
    moved = np.abs(shifts) > 0
    gaps, shifts, slack = gaps[moved], shifts[moved], slack[moved]
    ratios = -gaps[:_TRIALS] / shifts[:_TRIALS]
    trials = np.concatenate([[1.0, -1.0], *(ratios.round(decimals) for decimals in (0, 2, 4))])
    trials = trials[trials != 0]
    mended = np.count_nonzero(np.abs(gaps + trials[:, None] * shifts) <= slack, axis=1)
    # Any weight but ±1 was read off one of the rows, and typos can repeat.
    mended[2:] *= mended[2:] >= np.where(trials[2:] == np.rint(trials[2:]), 2, 3)
    return float(trials[mended.argmax()]), int(mended.max())


def _versions(table: Table, rough: Terms, target: int) -> Iterator[Terms]:
    """Readings of a rough fit in which the target has weight 1, the simplest first."""
    sums = sums_of(table, rough)
    telling = table.unusual[target, sums.rows]
    if not telling.any():
        return
    gaps = np.abs(sums.sums - middle(sums.sums))
    noise = max(middle(gaps), middle(gaps[telling]))
    relative = max(SINGLE_NOISE, table.relative_step[rough.columns].max())
    if noise > rounding_bound(table, rough) + relative * middle(sums.sizes[telling]):
        return

    tried = np.zeros(0)
    if np.abs(rough.weights - np.rint(rough.weights)).max() < _NEARLY_WHOLE:
        tried = np.rint(rough.weights)
        yield Terms(rough.columns[tried != 0], tried[tried != 0])
    inliers = sums.rows[gaps <= _OUTLYING * noise + 1e-8 * sums.sizes]
    if refitted := _refit(table, rough.columns[rough.columns != target], target, inliers):
        terms, errors = refitted
        whole = whole_weights(terms.weights, errors)
        if whole is not None and not np.array_equal(whole, tried):
            yield Terms(terms.columns, whole)
        if whole is None or np.abs(whole).max() > 1:
            yield terms
        seen = table.unusual_counts[terms.columns].min()
        if whole is None and len(terms.columns) <= LONGEST_READ and seen >= _AMPLY_SEEN:
            reading = read_decimals(table, terms.columns, inliers)
            if reading and reading.chance <= _SHORT_BY_CHANCE:
                yield reading.whole


def _refit(table: Table, others: Ints, target: int, rows: Ints) -> tuple[Terms, Floats] | None:
    """Least squares without the terms that it cannot tell from zero; and standard errors."""
    others = others[np.count_nonzero(table.unusual[np.ix_(others, rows)], axis=1) > 1]
    while 0 < len(others) < len(rows) - 1:
        columns = np.append(others, target)
        standard = table.values[np.ix_(columns, rows)].T / table.spread[columns]
        triangle = np.asarray(np.linalg.qr(standard - standard.mean(axis=0), mode="r"))
        inverse = np.linalg.pinv(triangle[:-1, :-1])
        slopes = inverse @ triangle[:-1, -1]
        noise = max(abs(triangle[-1, -1]) / np.sqrt(len(rows) - len(columns)), 1e-11)
        errors = noise * np.linalg.norm(inverse, axis=1)
        needs = np.abs(slopes) / (errors + 1e-300)
        if needs.min() >= STANDARD_ERRORS:
            units, order = table.spread[target] / table.spread[columns], columns.argsort()
            weights, errors = np.append(-slopes, 1) * units, np.append(errors, 0) * units
            return Terms(columns[order], weights[order]), errors[order]
        others = np.delete(others, needs.argmin())
    return None
