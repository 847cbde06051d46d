"""Groups of rows to which a rule does not apply, such as one year with another definition."""

import numpy as np
from scipy.special import rel_entr

from assocmem.arrays import Bools, Ints
from assocmem.graph.notes import Exemption
from assocmem.learning.preparing import Table

# Fewer rows than this may all be mistyped.
_SMALLEST_GROUP = 4
# In nats: chance should single out a group for fewer than one rule in 20,000.
_MARGIN = 10.0


def find_exemption(
    table: Table, columns: Ints, rows: Ints, holds: Bools
) -> tuple[Exemption | None, Bools]:
    """The groups in which most of `rows` break a rule on `columns`, and which rows they hold."""
    exemption, exempt, best_gain = None, np.zeros(len(rows), bool), 0.0
    misses = np.count_nonzero(~holds)
    if misses < _SMALLEST_GROUP:
        return exemption, exempt
    for grouping in table.groupings:
        if grouping.numeric_column is not None and grouping.numeric_column in columns:
            continue  # A wrong value would excuse itself.
        codes = grouping.codes[rows]
        failed = np.bincount(codes[~holds], minlength=len(grouping.values))
        sizes = np.bincount(codes, minlength=len(grouping.values))
        groups = np.flatnonzero((2 * failed > sizes) & (failed >= _SMALLEST_GROUP))
        groups = groups[groups > 0]
        if not groups.size:
            continue
        inside = failed[groups] / sizes[groups]
        outside = (misses - failed[groups].sum() + 1) / (len(rows) - sizes[groups].sum() + 2)
        surprise = sizes[groups] * (rel_entr(inside, outside) + rel_entr(1 - inside, 1 - outside))
        gains = surprise - np.log(len(table.groupings) * len(sizes)) - _MARGIN
        if (gain := gains[gains > 0].sum()) > best_gain:
            groups = groups[gains > 0]
            exemption = Exemption(grouping.label, tuple(grouping.values[groups].tolist()))
            exempt, best_gain = np.isin(codes, groups), gain
    return exemption, exempt
