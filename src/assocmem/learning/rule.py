"""One rule on its way through the pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from assocmem.arrays import Bools, Floats, Ints
from assocmem.graph.notes import Exemption, RuleNote


class Terms(NamedTuple):
    """The left side of a rule: weights for some of the numeric columns, in column order."""

    columns: Ints
    weights: Floats

    @classmethod
    def of(cls, dense: Floats) -> "Terms":
        """The non-zero entries of a weight for every column."""
        columns = np.flatnonzero(dense)
        return cls(columns, dense[columns])

    def dense(self, width: int) -> Floats:
        """A weight for every column."""
        weights = np.zeros(width)
        weights[self.columns] = self.weights
        return weights

    @property
    def whole(self) -> bool:
        """Whether every weight is a whole number."""
        return bool((self.weights == np.rint(self.weights)).all())

    @property
    def minority(self) -> int:
        """The terms of the rarer sign: 1 in `total = a + b`, 0 in `a + b = 100`."""
        positive = int(np.count_nonzero(self.weights > 0))
        return min(positive, len(self.weights) - positive)


class Tolerance(NamedTuple):
    """A rule holds where its terms sum to `offset` within absolute + relative Σ|terms|."""

    offset: float
    absolute: float = 0.0
    relative: float = 0.0
    rounded: bool = False
    """Whether the slack is for the table's rounding, and not only for floating-point error."""


@dataclass(frozen=True, eq=False)
class Rule:
    """A rule that passed the test of evidence, or that the user gave."""

    terms: Terms
    tolerance: Tolerance
    broken: Bools
    """The rows of the sample that break it, exempt ones included."""
    held: float = 1.0
    exemption: Exemption | None = None
    habit_if_broken: bool = False
    """Whether one exception anywhere in the table makes it a habit."""
    given: RuleNote | None = None
    """The note that it came with, if the user gave it."""

    def divided_by(self, divisor: float) -> "Rule":
        """The same rule on another scale."""
        offset, absolute = self.tolerance.offset / divisor, self.tolerance.absolute / abs(divisor)
        tolerance = self.tolerance._replace(
            offset=float(f"{offset + 0.0:.15g}" if abs(divisor) != 1 else offset + 0.0),
            absolute=float(f"{absolute:.12g}"),
        )
        terms = Terms(self.terms.columns, self.terms.weights / divisor)
        return replace(self, terms=terms, tolerance=tolerance)


def rows_of(matrix: sparse.csr_array, columns: Ints) -> list[Terms]:
    """The rows of a matrix whose column j stands for numeric column `columns[j]`."""
    matrix = sparse.csr_array(
        (matrix.data, columns[matrix.indices], matrix.indptr),
        copy=True,
        shape=(matrix.shape[0], columns.max(initial=0) + 1),
    )
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    indices = matrix.indices.astype(np.int64)
    spans = map(slice, matrix.indptr[:-1], matrix.indptr[1:])
    return [Terms(indices[span], matrix.data[span]) for span in spans]


def matrix_of(rules: Sequence[Rule], width: int) -> sparse.csr_array:
    """A rule per row."""
    starts = np.cumsum([0] + [len(rule.terms.columns) for rule in rules])
    columns = np.concatenate([np.zeros(0, int)] + [rule.terms.columns for rule in rules])
    weights = np.concatenate([np.zeros(0)] + [rule.terms.weights for rule in rules])
    return sparse.csr_array((weights, columns, starts), shape=(len(rules), width))
