"""The terms that regression misjudges: those that are rarely non-zero, or as small as rounding."""

from collections.abc import Callable
from functools import partial

import numpy as np

from assocmem.arrays import Floats
from assocmem.learning.evidence import outnumbered_but_real
from assocmem.learning.preparing import Table
from assocmem.learning.rule import Terms
from assocmem.learning.tolerances import SINGLE_NOISE, Fit, Sums, fit_exact, fit_tolerance, sums_of
from assocmem.learning.weights import STANDARD_ERRORS

# A rare term's weight is read off this many broken rows.
_TRIALS = 12
# Below this share of rows, what is missing is no rare term.
_LEAST_HELD_BEFORE = 0.25
# An exact rule replaces a rounded one if it holds on this share of the rows that that one does.
_AS_GOOD = 0.95
# Rounding hides a few small terms at most, and these many rows show them.
_MOST_HIDDEN, _ROWS = 6, 1000


def completed(table: Table, terms: Terms) -> Terms:
    """The terms with any that close their gaps."""
    if len(terms.columns) < 2 or not len((sums := sums_of(table, terms)).rows):
        return terms
    fit = fit_tolerance(table, terms, sums)
    if terms.whole:
        terms, fit = _with_small_terms(table, terms, sums, fit)
    # A missing term of 0 or 1 would pass for rounding, so exact gaps are looked at first.
    # With few significant digits, no gap is exact but by chance.
    longer = terms
    if table.relative_step[terms.columns].max() <= SINGLE_NOISE:
        longer, exact = _mended(table, terms, partial(fit_exact, offset=None))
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


def _with_small_terms(table: Table, terms: Terms, sums: Sums, fit: Fit) -> tuple[Terms, Fit]:
    """Take in the small columns that quieten a rounded rule's gaps, and drop those that do not.

    Any column no wider than the tolerance fits in such a rule, whether or not it belongs there.
    """
    for _ in range(_MOST_HIDDEN):
        weights, reach = terms.dense(len(table.values)), fit.tolerance.absolute
        small = table.varying[table.spread[table.varying] <= 2 * reach]
        if not (fit.tolerance.rounded and small.size and len(terms.columns) > 2):
            break
        rows, gaps = sums.rows[fit.holds][:_ROWS], sums.sums[fit.holds][:_ROWS]
        shifts = np.nan_to_num(table.values[np.ix_(small, rows)] - table.mode[small, None])
        signs = np.array([[1.0], [-1.0]])
        # Clipped, since a column outside the rule brings its own typos.
        trials = gaps + signs[:, None] * shifts.clip(-4 * reach, 4 * reach)
        gains = len(rows) * np.log(gaps.var() / (trials.var(axis=2) + 1e-300) + 1e-300)
        added = np.abs(weights[small] + signs) - np.abs(weights[small])
        gains -= added * STANDARD_ERRORS**2
        sign, place = np.unravel_index(gains.argmax(), gains.shape)
        if gains[sign, place] <= 0:
            break
        weights[small[place]] += signs[sign, 0]
        terms = Terms.of(weights)
        fit = fit_tolerance(table, terms, sums := sums_of(table, terms))
    return terms, fit
