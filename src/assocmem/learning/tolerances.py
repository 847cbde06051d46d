"""The constant of a rule, and the least slack that the table's rounding calls for."""

from typing import NamedTuple

import numpy as np

from assocmem.arrays import Bools, Floats, Ints
from assocmem.compiled import summing_kernel
from assocmem.graph.gaps import ROUNDOFF, SPARES_WHOLE_VALUES
from assocmem.learning.precision import SINGLE_ROUNDOFF
from assocmem.learning.preparing import Table
from assocmem.learning.rule import Terms, Tolerance

# The most that arithmetic is believed to lose, as a share of a rule's terms: some thirty
# roundoffs of float32, or the error of weights fitted in float64.
SINGLE_NOISE, DOUBLE_NOISE = 2e-6, 1e-10
# Other rows will be noisier than the sample's worst, but noise has short tails.
_NOISE_MARGIN = 4
# Rounding three or more terms moves a quarter of the sums or more; typos move far fewer.
_ROUNDED_SHARE = 0.1
# Rarer misses are rounding only if nearly all are by one step, as typos seldom are.
_RARELY_ROUNDED_SHARE, _ONE_STEP_SHARE = 0.02, 0.8
# Gaps wider than this many times what rounding predicts come from something else.
_EXCESS = 1.3
# A rule of this many rounded terms balances exactly on 35% of rows at most.
LONG_RULE, _EXACT_BY_LUCK = 16, 0.4


class Sums(NamedTuple):
    """A rule's terms, added up on each row of the sample that has them all."""

    rows: Ints
    sums: Floats
    sizes: Floats
    """Σ|weight × value|."""


class Fit(NamedTuple):
    """A tolerance, and how the rows of a `Sums` fare under it."""

    tolerance: Tolerance
    holds: Bools
    noise: float
    """The root mean square gap where the rule holds."""


def sums_of(table: Table, terms: Terms) -> Sums:
    """Add up the terms."""
    sums, sizes = _add_terms(table.values, terms.columns, terms.weights)
    rows = np.flatnonzero(sums == sums)
    return Sums(rows, sums[rows], sizes[rows])


def rounding_bound(table: Table, terms: Terms) -> float:
    """The gap that rounding to decimals can make at worst."""
    return float(np.abs(terms.weights) @ table.step[terms.columns] / 2)


def fit_tolerance(table: Table, terms: Terms, sums: Sums, offset: float | None = None) -> Fit:
    """Exact if the rows allow, else rounded. The offset is fitted too unless it is given."""
    fit = _exact_or_rounded(table, terms, sums, offset)
    relative, coarsest = fit.tolerance.relative, table.relative_step[terms.columns].max()
    if not relative or coarsest <= SINGLE_ROUNDOFF:
        return fit
    relative = max(relative, float(coarsest))
    if coarsest * sums.sizes.max() >= 0.5:  # So few digits have made some values whole.
        relative = max(relative, 2 * SPARES_WHOLE_VALUES)
    return fit._replace(tolerance=fit.tolerance._replace(relative=_rounded_up(relative)))


def _exact_or_rounded(table: Table, terms: Terms, sums: Sums, offset: float | None) -> Fit:
    exact = fit_exact(table, terms, sums, offset)
    # Under whole weights a lone miss is more likely a typo; under others, rounding is the norm.
    least = 2 if terms.whole else 1
    if np.count_nonzero(~exact.holds) < least:
        return exact
    if terms.whole and len(terms.columns) >= LONG_RULE and exact.holds.mean() > _EXACT_BY_LUCK:
        return exact
    rounded = fit_rounded(table, terms, sums, offset)
    if rounded is None:
        return exact
    gaps = np.abs(sums.sums[~exact.holds] - exact.tolerance.offset)
    explained = np.count_nonzero(rounded.holds & ~exact.holds)
    share = explained / np.count_nonzero(rounded.holds)
    grain = _grain(table, terms)
    one_step = np.mean(gaps <= 1.01 * grain)
    often = explained >= least and share > _ROUNDED_SHARE
    rarely = explained >= 3 and share > _RARELY_ROUNDED_SHARE and one_step >= _ONE_STEP_SHARE
    by_a_cent = explained >= 2 and grain < 1 and one_step > 0.5  # Nobody mistypes so finely.
    if often or rarely or by_a_cent:
        return rounded
    # A sum of one number has nothing to round, whereas typos fall on any row.
    busy = rounded.holds & busy_rows(table, terms, sums)
    only_where_busy = np.count_nonzero(busy & ~exact.holds) == explained
    often_there = explained >= 2 and explained > _ROUNDED_SHARE * np.count_nonzero(busy)
    return rounded if only_where_busy and often_there else exact


def busy_rows(table: Table, terms: Terms, sums: Sums) -> Bools:
    """Of the rows that were summed, those in which rounding can show: three terms are not zero."""
    return np.asarray(np.count_nonzero(table.values[terms.columns], axis=0)[sums.rows] >= 3)


def middle(values: Floats) -> float:
    """A median that is one of the values."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def fit_exact(table: Table, terms: Terms, sums: Sums, offset: float | None) -> Fit:
    """Allow only for floating-point error."""
    single = table.relative_step[terms.columns].any()
    fitted = offset is None and not terms.whole
    typical = middle(sums.sizes) or float(sums.sizes.mean())
    # A row of small values may carry the error of the larger ones that they were computed from.
    reach = sums.sizes + typical
    limit = (SINGLE_NOISE if single else DOUBLE_NOISE) * reach
    if not single and terms.whole and (grain := _grain(table, terms)):
        limit = np.minimum(limit, grain / 2)  # A whole step is never noise.
    if offset is None:
        centre = middle(sums.sums)
        scatter = middle(np.abs(sums.sums - centre))
        offset = simplest(centre, max(min(scatter, limit.min()), 64 * ROUNDOFF * typical))
    gaps = np.abs(sums.sums - offset)
    holds = gaps <= limit
    gaps, reach = gaps[holds], reach[holds]
    noise = float(np.sqrt(gaps @ gaps / max(len(gaps), 1)))
    allowed_anyway = 64 * ROUNDOFF * (sums.sizes[holds] + abs(offset))
    # Float32 sums that happened to be exact here will not be so elsewhere.
    lucky = single and (sums.sizes[holds] % 1).any()
    if (gaps <= allowed_anyway).all() and not fitted and not lucky:
        return Fit(Tolerance(offset), holds, noise)
    relative = _NOISE_MARGIN * float((gaps / (reach + 1e-300)).max(initial=0))
    relative = _rounded_up(max(relative, fitted * DOUBLE_NOISE, single * 2 * SINGLE_ROUNDOFF))
    return Fit(Tolerance(offset, _rounded_up(relative * typical), relative), holds, noise)


def fit_rounded(table: Table, terms: Terms, sums: Sums, offset: float | None) -> Fit | None:
    """Allow for worst-case rounding, if the gaps are as small as rounding would make them."""
    fitted = offset is None and not terms.whole
    steps = table.step[terms.columns]
    halves = np.abs(terms.weights) * steps / 2
    relative = float(table.relative_step[terms.columns].max())
    widest = halves.sum() + relative * sums.sizes
    twins = len(halves) == 2 and halves[0] == halves[1]  # One number always rounds the same way.
    if not widest.any() or (twins and terms.whole and not relative):
        return None
    if offset is None:
        near = sums.sums[np.abs(sums.sums - middle(sums.sums)) <= 1.5 * widest]
        offset = simplest(near.mean(), near.std() * max(0.5, 4 / np.sqrt(len(near))))
    gaps = np.abs(sums.sums - offset)
    within = gaps <= widest * (1 + 1e-9)
    count = np.count_nonzero(within)
    if not sums.sizes[within].any():
        return None
    noise = float(np.sqrt(np.mean(gaps[within] ** 2)))
    expected = np.sqrt((halves @ halves + np.mean((relative * sums.sizes[within]) ** 2)) / 3)
    if noise > expected * (_EXCESS + 1 / np.sqrt(count)):
        return None

    # Whole columns are often counts, which were never rounded: blame the finest columns first.
    needed = (gaps - relative * sums.sizes)[within].max()
    bounds = np.array([halves[steps <= step].sum() for step in np.unique(steps)])
    absolute = float(bounds[(bounds * (1 + 1e-9) >= needed).argmax()])
    if fitted:  # Fitted weights are off by this much on a typical row, more on a large.
        misfit = 4 * noise * np.sqrt(len(steps) / count)
        absolute += misfit
        sizes = sums.sizes[within]  # The narrower their range, the less they say of larger ones.
        relative += misfit / np.clip(sizes.std(), sizes.mean() / 4, sizes.mean())
    absolute, relative = _rounded_up(absolute, digits=3), _rounded_up(relative)
    holds = gaps <= absolute + (relative + 128 * ROUNDOFF) * sums.sizes
    noise = float(np.sqrt(np.mean(gaps[holds | within] ** 2)))
    return Fit(Tolerance(offset, absolute, relative, rounded=True), holds, noise)


def _grain(table: Table, terms: Terms) -> float:
    """The least that a gap can be, short of 0, under whole weights."""
    return float(table.step[terms.columns].min())


def simplest(value: float, leeway: float) -> float:
    """The number with the fewest digits within `leeway` of `value`."""
    if abs(value) <= leeway:
        return 0.0
    shortened = (float(f"{value:.{digits}e}") for digits in range(17))
    return next(short for short in shortened if abs(short - value) <= leeway)


def _rounded_up(value: float, digits: int = 1) -> float:
    if not value:
        return 0.0
    unit = 10.0 ** (np.floor(np.log10(value)) + 1 - digits)
    return float(f"{np.ceil(value / unit - 1e-9) * unit:.{digits}g}")


@summing_kernel
def _add_terms(values: Floats, columns: Ints, weights: Floats) -> tuple[Floats, Floats]:
    sums, sizes = np.zeros(values.shape[1]), np.zeros(values.shape[1])
    for term in range(len(columns)):
        column, weight = values[columns[term]], weights[term]
        for row in range(len(column)):
            sums[row] += weight * column[row]
            sizes[row] += abs(weight * column[row])
    return sums, sizes
