"""A sum of rounded columns can be exact on a few rows by luck. Its neighbours give that away."""

from dataclasses import replace

import numpy as np

from assocmem.learning.preparing import Table
from assocmem.learning.rule import Rule
from assocmem.learning.tolerances import busy_rows, fit_rounded, sums_of

# Rounding moves a quarter of sums or more. On this many rows, it goes unseen once in 1,000.
_LUCKY_ROWS = 40


def with_shared_rounding(table: Table, rules: list[Rule]) -> list[Rule]:
    """In a table with a rounded sum, allow for rounding in the others that may hide some."""
    rounded = np.zeros(len(table.values), bool)
    for rule in filter(_only_adds, rules):
        rounded[rule.terms.columns] |= rule.tolerance.rounded
    if not rounded.any():
        return rules
    return [_loosened(table, rule, any(rounded[rule.terms.columns])) for rule in rules]


def _only_adds(rule: Rule) -> bool:
    sizes = np.abs(rule.terms.weights)
    return len(sizes) > 2 and bool((sizes == 1).all())


def _loosened(table: Table, rule: Rule, beside_rounded: bool) -> Rule:
    if rule.tolerance.rounded or rule.given or not _only_adds(rule):
        return rule
    sums = sums_of(table, rule.terms)
    if np.count_nonzero(busy_rows(table, rule.terms, sums)) > _LUCKY_ROWS:
        return rule
    fit = fit_rounded(table, rule.terms, sums, rule.tolerance.offset)
    if fit is None:
        return rule
    broken = np.zeros(table.height, bool)
    broken[sums.rows[~fit.holds]] = True
    shows_some = np.count_nonzero(broken) < np.count_nonzero(rule.broken)
    if not (beside_rounded or shows_some):
        return rule
    return replace(rule, tolerance=fit.tolerance, broken=broken)
