"""From a rough fit to a rule: refit on all rows, and make the weights whole."""

from collections.abc import Iterator

import numpy as np

from assocmem.arrays import Floats, Ints
from assocmem.learning.decimals import LONGEST_READ, read_decimals
from assocmem.learning.evidence import judge
from assocmem.learning.preparing import Table
from assocmem.learning.regression.completing import completed
from assocmem.learning.rule import Rule, Terms
from assocmem.learning.tolerances import (
    SINGLE_NOISE,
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
# Two sums with a column in common have five columns or more; few columns are in over three.
_SHORTEST_BLEND, _MOST_BLENDED = 5, 3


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
        if whole is None and (pure := _unmixed(table, terms, target, inliers)):
            yield pure
        if whole is None or np.abs(whole).max() > 1:
            yield terms
        seen = table.unusual_counts[terms.columns].min()
        if whole is None and len(terms.columns) <= LONGEST_READ and seen >= _AMPLY_SEEN:
            reading = read_decimals(table, terms.columns, inliers)
            if reading and reading.chance <= _SHORT_BY_CHANCE:
                yield reading.whole


def _unmixed(table: Table, terms: Terms, target: int, rows: Ints) -> Terms | None:
    """A rule with whole weights inside a long fit, if it has one.

    Least squares blends the rounded rules that share a target, since their noise averages out.
    Without the lightest column, the rule that brought it leaves the blend.
    """
    for _ in range(_MOST_BLENDED - 1):
        if len(terms.columns) < _SHORTEST_BLEND:
            break
        lightest = terms.columns[np.abs(terms.weights).argmin()]
        refitted = _refit(table, np.setdiff1d(terms.columns, [target, lightest]), target, rows)
        if refitted is None:
            break
        terms, errors = refitted
        if (whole := whole_weights(terms.weights, errors)) is not None:
            return Terms(terms.columns, whole)
    return None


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
