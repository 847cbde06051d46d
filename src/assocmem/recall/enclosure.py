"""Find the columns whose rules all lie in a given set, without visiting every edge of the set."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Bools
from assocmem.compiled import step
from assocmem.graph.edges import Edges, Indices


class Filing(NamedTuple):
    """Each column filed under one of its rules, with two more of them at hand."""

    start: Indices
    entries: NDArray[np.uint32]
    """Rows of (column, one other rule, another)."""


def filing_of(edges: Edges) -> Filing:
    """File the columns of a graph in which each has a rule."""
    first, degree = edges.column_start[:-1], np.diff(edges.column_start)
    columns = np.arange(len(degree), dtype=np.uint32)
    # Starting at a different rule for each column keeps the drawers equally full.
    home, *others = (edges.column_rules[first + (columns + turn) % degree] for turn in range(3))
    sizes = np.bincount(home, minlength=len(edges.rule_start) - 1)
    return Filing(
        np.append(0, sizes.cumsum()).astype(np.uint32),
        np.column_stack([columns, *others])[np.argsort(home, kind="stable")],
    )


@step
def enclosed_columns(
    edges: Edges, filing: Filing, rules: Indices, inside: Bools, found: Indices
) -> int:
    """Write to `found` the columns enclosed by `rules`, the set that `inside` marks."""
    # Both loops count instead of branching: the outcome of each test is a coin toss.
    likely = np.uint64(0)
    for rule in rules:
        for place in range(filing.start[rule], filing.start[rule + 1]):
            found[likely] = filing.entries[place, 0]
            likely += np.uint64(inside[filing.entries[place, 1]] & inside[filing.entries[place, 2]])
    count = np.uint64(0)
    for column in found[:likely]:
        enclosed = True
        for edge in range(edges.column_start[column], edges.column_start[column + 1]):
            enclosed &= inside[edges.column_rules[edge]]
        found[count] = column
        count += np.uint64(enclosed)
    return int(np.int64(count))
