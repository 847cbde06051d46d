"""How a candidate fared on the sample: the facts that the questions share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from assocmem.arrays import Bools, Floats, Ints
from assocmem.compiled import summing_kernel
from assocmem.graph.notes import Exemption
from assocmem.learning.preparing import Table
from assocmem.learning.rule import Terms
from assocmem.learning.tolerances import Fit

LEAST_ROWS = 4
"""What fewer rows show is an anecdote."""
MANY_TERMS = 8
"""Neither correlation nor a smooth curve ties this many columns together."""
LEAST_HELD = 0.3
"""The share of rows on which even the longest rule must hold."""
# A rule must hold on a clear majority, so that its exceptions cannot be a rival rule. A long
# one has no rivals but meets more typos, and may bear them in this share of its cells.
_CLEAR_MAJORITY, _WRONG_CELLS = 0.6, 0.025
# Dummies, and ratings from 1 to 5. A column with eight times as many is not worth counting.
_FEW_VALUES, _WORTH_COUNTING = 5, 40
# Whole weights up to the hours in a day are ones that a person chose; larger ones fit anything.
_SMALL_WEIGHT = 24


def least_held(terms: Terms) -> float:
    """The share of rows on which a rule of this length must hold."""
    return max(LEAST_HELD, min(_CLEAR_MAJORITY, (1 - _WRONG_CELLS) ** len(terms.columns)))


@dataclass
class Trial:
    """A candidate, the rows on which it held and failed, and its gaps where it failed."""

    table: Table
    terms: Terms
    fit: Fit
    held: Ints
    missed: Ints
    misses: Floats
    exemption: Exemption | None

    def __post_init__(self) -> None:
        table, (columns, weights) = self.table, self.terms
        self.length = len(columns)
        self.checked = len(self.held) + len(self.missed)
        self.share_held = len(self.held) / max(self.checked, 1)
        verdicts = np.zeros(table.height, np.int8)
        verdicts[self.held], verdicts[self.missed] = 1, -1
        self.unusual_held, self.unusual_missed = _count_unusual(table.unusual, columns, verdicts)
        self.sizes = np.abs(weights)
        self.spreads = self.sizes * table.spread[columns]
        small = self.sizes.max() <= max(_SMALL_WEIGHT, self.length)
        self.chosen_weights = small and self.terms.whole

    def values(self, rows: Ints) -> Floats:
        """The rule's columns in those rows."""
        return self.table.values[np.ix_(self.terms.columns, rows)]

    @cached_property
    def surprise(self) -> Floats:
        """For each term, the nats by which chance would miss its value on a typical row."""
        table, columns = self.table, self.terms.columns
        share = self.unusual_held / max(len(self.held), 1)
        grain = np.maximum(self.sizes * table.step[columns], 2 * self.fit.tolerance.absolute)
        # A uniform column is four median distances wide.
        chance = np.maximum(table.coincidence[columns], grain / (4 * self.spreads))
        return np.asarray(entr(share) + entr(1 - share) - share * np.log(chance.clip(1e-12, 1)))

    @cached_property
    def value_counts(self) -> Ints:
        """Each column's distinct values where the rule holds; a lower bound, if many."""
        counts = self.table.distinct[self.terms.columns]
        for term in np.flatnonzero(counts <= _WORTH_COUNTING):
            counts[term] = len(np.unique(self.table.values[self.terms.columns[term], self.held]))
        return counts

    @cached_property
    def weak_form(self) -> bool:
        """Whether it has only two columns, or only columns of a few recurring values."""
        few = min(_FEW_VALUES, len(self.held) // 2)
        return bool(self.length == 2 or self.value_counts.max() <= few)


@summing_kernel
def _count_unusual(unusual: Bools, columns: Ints, verdicts: NDArray[np.int8]) -> tuple[Ints, Ints]:
    """For each column, its unusual cells in rows whose verdict is 1, and in those with -1."""
    held, missed = np.zeros(len(columns), np.int64), np.zeros(len(columns), np.int64)
    for term in range(len(columns)):
        column, for_rule, against = unusual[columns[term]], 0, 0
        for row in range(len(verdicts)):
            for_rule += column[row] & (verdicts[row] > 0)
            against += column[row] & (verdicts[row] < 0)
        held[term], missed[term] = for_rule, against
    return held, missed
