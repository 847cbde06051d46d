"""Propose that a run of dummy columns sums to 1. Regression cannot: no few of them predict any."""

import numpy as np

from assocmem.arrays import Bools
from assocmem.learning.evidence import judge
from assocmem.learning.preparing import Table
from assocmem.learning.rule import Rule, Terms

# Typos aside, a dummy is 0 or 1, and a full set has a 1 in every row.
_NEARLY_ALL = 0.9


def dummy_sums(table: Table) -> list[Rule]:
    """The runs of neighbouring dummies that mark different rows, and pass the test as sums."""
    columns = table.varying[np.isin(table.mode[table.varying], (0, 1))]
    values = table.values[columns]
    ones, present = values == 1, ~np.isnan(values)
    binary = (ones | (values == 0)).sum(axis=1) >= _NEARLY_ALL * present.sum(axis=1)
    columns, ones, present = columns[binary], ones[binary], present[binary]
    rules, start = [], 0
    while start < len(columns):
        length, marked = _exclusive_run(ones[start:])
        run = slice(start, start + length)
        complete = present[run].all(axis=0)
        full = length > 2 and marked[complete].sum() > _NEARLY_ALL * complete.sum()
        if full and (rule := judge(table, Terms(columns[run], np.ones(length)))):
            rules.append(rule)
            start += length
        else:
            start += 1
    return rules


def _exclusive_run(ones: Bools) -> tuple[int, Bools]:
    """How many of the first columns mostly mark new rows, and the rows that they mark."""
    marked = np.zeros(ones.shape[1], bool)
    for length, column in enumerate(ones):
        if 2 * np.count_nonzero(column & marked) > np.count_nonzero(column):
            return length, marked
        marked |= column
    return len(ones), marked
