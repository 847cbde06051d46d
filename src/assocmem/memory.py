"""The memory: a set of linear rules, and what can be done with it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from assocmem.graph.notes import ColumnNote, RuleNote
from assocmem.graph.rules import Rules


class Memory:
    """Rules `matrix @ record == offsets`, each within its tolerance."""

    def __init__(
        self,
        matrix: Any,
        offsets: ArrayLike | None = None,
        columns: Sequence[str] | None = None,
        tolerance: ArrayLike | None = None,
        *,
        rule_notes: Sequence[RuleNote] | None = None,
        column_notes: Sequence[ColumnNote] | None = None,
    ) -> None:
        self._rules = Rules.checked(matrix, offsets, columns, tolerance, rule_notes, column_notes)

    @property
    def matrix(self) -> sparse.csr_array:
        """A rule per row. It may hold redundant rules, or none."""
        return sparse.csr_array(self._rules.matrix)

    @property
    def offsets(self) -> np.ndarray:
        """The right-hand sides."""
        return self._rules.offsets

    @property
    def columns(self) -> tuple[str, ...] | None:
        """The names of the matrix's columns, or None for an array."""
        return self._rules.columns
