"""The rule graph as a grid: a line for each rule, with a dot under each of its columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from assocmem.containers import Label
from assocmem.equations import column_names
from assocmem.graph.rules import Rules

# A larger grid no longer fits two screens.
_MOST_RULES, _MOST_COLUMNS = 60, 120


class Picture(NamedTuple):
    """What to draw, in grid positions."""

    columns: list[tuple[str, bool]]
    """Each column's name, and whether a wrong cell in it is located."""
    rules: list[list[tuple[int, bool]]]
    """For each rule: its columns, and whether their weights are positive."""
    partial: bool


def picture_of(rules: Rules, located: Sequence[Label]) -> Picture:
    """The first rules, with columns in the order in which those rules meet them."""
    matrix = rules.matrix[:_MOST_RULES]
    used, first_seen = np.unique(matrix.indices, return_index=True)
    shown = used[np.argsort(first_seen)][:_MOST_COLUMNS]
    protected = set(located)
    columns = [
        (name, (position if rules.columns is None else name) in protected)
        for position, name in zip(shown.tolist(), column_names(rules, shown), strict=True)
    ]
    dots = [
        [(place, bool(row[place] > 0)) for place in np.flatnonzero(row).tolist()]
        for row in matrix[:, shown].toarray()
    ]
    return Picture(columns, dots, len(shown) < len(used) or len(dots) < len(rules.offsets))
