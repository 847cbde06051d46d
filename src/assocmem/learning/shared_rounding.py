"""A sum of rounded columns can be exact on a few rows by luck. Its neighbours give that away."""

from dataclasses import replace

import numpy as np

from assocmem.learning.preparing import Table
from assocmem.learning.rule import Rule
from assocmem.learning.tolerances import fit_rounded, sums_of

# Rounding moves a quarter of sums or more. On this many rows, it goes unseen once in 1,000.
_LUCKY_ROWS = 40


def with_shared_rounding(table: Table, rules: list[Rule]) -> list[Rule]:
    """Allow for rounding in each seldom checked sum that shares a column with a rounded sum."""
    rounded = np.zeros(len(table.values), bool)
    for rule in filter(_only_adds, rules):
        rounded[rule.terms.columns] |= rule.tolerance.rounded
    return [_loosened(table, rule) if rounded[rule.terms.columns].any() else rule for rule in rules]


def _only_adds(rule: Rule) -> bool:
    sizes = np.abs(rule.terms.weights)
    return len(sizes) > 2 and bool((sizes == 1).all())


def _loosened(table: Table, rule: Rule) -> Rule:
    if rule.tolerance.rounded or rule.given or not _only_adds(rule):
        return rule
    sums = sums_of(table, rule.terms)
    if len(sums.rows) > _LUCKY_ROWS:
        return rule
    fit = fit_rounded(table, rule.terms, sums, rule.tolerance.offset)
    if fit is None:
        return rule
    broken = np.zeros(table.height, bool)
    broken[sums.rows[~fit.holds]] = True
    return replace(rule, tolerance=fit.tolerance, broken=broken)
