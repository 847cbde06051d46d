"""Fill the blanks of the sample that exact rules force, so that more rows can test the rest."""

from dataclasses import replace

import numpy as np

from assocmem.learning.preparing import Table
from assocmem.learning.rule import Rule

# With this many complete rows, every rule has had its chance.
_AMPLE_ROWS = 260
# Filling a smaller share of the blanks is not worth another search.
_WORTHWHILE = 0.05


def with_forced_blanks(table: Table, rules: list[Rule]) -> Table | None:
    """The table with fewer blanks, or None if that would not help."""
    blank = np.isnan(table.values[table.varying])
    if np.count_nonzero(~blank.any(axis=0)) >= min(_AMPLE_ROWS, table.height / 2):
        return None
    laws = [rule for rule in rules if _is_exact_law(rule)]
    sound = ~np.any([rule.broken for rule in laws], axis=0)  # A typo must not spread.
    values, filled, before = table.values.copy(), 0, -1
    while filled > before:
        before = filled
        for rule in laws:
            columns, weights = rule.terms
            missing = np.isnan(values[columns])
            terms, rows = np.nonzero(missing & (missing.sum(axis=0) == 1) & sound)
            sums = weights @ np.nan_to_num(values[np.ix_(columns, rows)])
            values[columns[terms], rows] = (rule.tolerance.offset - sums) / weights[terms]
            filled += len(rows)
    if filled <= _WORTHWHILE * np.count_nonzero(blank):
        return None
    return replace(table, sample=replace(table.sample, values=values))


def _is_exact_law(rule: Rule) -> bool:
    exact = rule.terms.whole and not rule.tolerance.absolute and not rule.tolerance.relative
    return exact and not rule.exemption and not (rule.habit_if_broken and rule.broken.any())
