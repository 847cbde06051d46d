"""Exceptions that only show their pattern beside the other rules: codes, caps, flat fees."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from assocmem.arrays import Bools, Ints
from assocmem.learning.evidence.misses import recurring
from assocmem.learning.preparing import Table
from assocmem.learning.rule import Rule, matrix_of
from assocmem.learning.tolerances import sums_of

# What surveys write for "no answer".
_NINES = 10.0 ** np.arange(2, 10) - 1
# Typos seldom give one column the same value three times, let alone in a third of the misses.
_REPEATS, _REPEATED_SHARE = 3, 1 / 3
# In a column of fewer values, typos do repeat.
_FEW_VALUES = 12
# Errors of ±1 alone give a half.
_ONE_GAP_SHARE = 2 / 3
# Nobody mistypes one column in a fifth of the rows: there, it means something else.
_REDEFINED = 0.8


def with_habits(table: Table, rules: list[Rule]) -> list[Rule]:
    """Mark the rules whose exceptions look deliberate, so that they never change a cell."""
    if not any(rule.broken.any() for rule in rules):
        return rules
    meant = _coded_columns(table, rules) | _adjusted_columns(table, rules)
    return [
        replace(rule, habit_if_broken=True) if meant[rule.terms.columns].any() else rule
        for rule in rules
    ]


def _coded_columns(table: Table, rules: list[Rule]) -> Bools:
    """The columns that break their rules with a code such as -99, or with a ceiling."""
    coded, nines = np.zeros(len(table.values), bool), np.zeros(len(table.values), int)
    for rule in rules:
        if rule.exemption or not rule.broken.any():
            continue
        columns = rule.terms.columns
        missed, others = (table.values[columns][:, rows] for rows in (rule.broken, ~rule.broken))
        lowest, highest = (end.reduce(others, axis=1, initial=np.nan) for end in (np.fmin, np.fmax))
        extreme = ((missed <= lowest[:, None]) | (missed >= highest[:, None])) & (missed != 0)
        for term in np.flatnonzero(extreme.any(axis=1)):
            column = columns[term]
            values, counts = np.unique(missed[term, extreme[term]], return_counts=True)
            telling = counts > np.count_nonzero(others[term] == values[:, None], axis=1)
            often = counts >= max(_REPEATS, _REPEATED_SHARE * missed.shape[1])
            outside = (values < lowest[term]) | (values > highest[term])
            varied = table.distinct[column] > _FEW_VALUES
            coded[column] |= (telling & often & (varied | (outside & (values != 1)))).any()
            # No slip of the hand makes -99, but one 999 may be a typo.
            votes = counts * np.where(values < 0, 2, 1) * (outside & np.isin(abs(values), _NINES))
            nines[column] = max(nines[column], votes.sum())
    return coded | (nines > 0) if nines.sum() >= 2 else coded


def _adjusted_columns(table: Table, rules: list[Rule]) -> Bools:
    """The columns that take the blame for most of their rules' misses, and not as typos would."""
    rules = [rule for rule in rules if not rule.exemption]
    adjusted = np.zeros(len(table.values), bool)
    if not any(rule.broken.any() for rule in rules):
        return adjusted
    membership = (matrix_of(rules, len(table.values)) != 0).T.tocsr().astype(np.int64)
    broken = sparse.csr_array(np.array([rule.broken for rule in rules])).astype(np.int64)
    # A column is to blame for a row if its rules, and no others, are broken there.
    met = (membership @ broken).tocoo()
    unchecked = (membership.T @ sparse.csr_array(np.isnan(table.values)) > 0).astype(np.int64)
    degrees = membership.sum(axis=1)
    checked = degrees[met.row] - (membership @ unchecked).toarray()[met.row, met.col]
    fits = (met.data == checked) & (met.data == broken.sum(axis=0)[met.col])
    fits &= np.bincount(met.col[fits], minlength=table.height)[met.col] == 1
    blamed, troubled = (np.bincount(met.row, w, len(adjusted)) for w in (fits, None))
    for column in np.flatnonzero(2 * blamed > troubled).tolist():
        rows = met.col[fits & (met.row == column)]
        own = [rule for rule in rules if column in rule.terms.columns]
        rule = max(own, key=lambda rule: np.count_nonzero(rule.broken[rows]))
        redefined = len(rows) > 1 and rule.held < _REDEFINED
        adjusted[column] = redefined or _has_flat_charge(table, rule, rows[rule.broken[rows]])
    for rule in rules:  # Where no other rule can tell the columns apart, any may be to blame.
        if (degrees[rule.terms.columns] == 1).all():
            adjusted[rule.terms.columns] = _has_flat_charge(
                table, rule, np.flatnonzero(rule.broken)
            )
    return adjusted


def _has_flat_charge(table: Table, rule: Rule, rows: Ints) -> bool:
    """Whether one gap, found in these rows, accounts for most of the rule's misses."""
    gaps = rule.terms.weights @ table.values[np.ix_(rule.terms.columns, rows)]
    misses = np.count_nonzero(rule.broken)
    checked = len(sums_of(table, rule.terms).rows)
    return bool(recurring(gaps - rule.tolerance.offset, checked) > _ONE_GAP_SHARE * misses)
