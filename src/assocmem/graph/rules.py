"""A validated, read-only set of rules."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from assocmem.arrays import Floats
from assocmem.graph.notes import ColumnNote, RuleNote

Note = TypeVar("Note")

_MOST_WEIGHTS = 10**9


@dataclass(frozen=True, eq=False)
class Rules:
    """`matrix @ record == offsets`, each rule within its absolute `tolerance`."""

    matrix: sparse.csr_array
    offsets: Floats
    columns: tuple[str, ...] | None
    tolerance: Floats
    rule_notes: tuple[RuleNote, ...]
    column_notes: tuple[ColumnNote, ...] | None
    """None when nothing is known about any column."""

    def __post_init__(self) -> None:
        matrix = self.matrix
        for array in (matrix.data, matrix.indices, matrix.indptr, self.offsets, self.tolerance):
            array.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(vars(self).values())  # Unpickled arrays are read-only again.

    @classmethod
    def checked(
        cls,
        matrix: Any,
        offsets: ArrayLike | None = None,
        columns: Sequence[str] | None = None,
        tolerance: ArrayLike | None = None,
        rule_notes: Sequence[RuleNote] | None = None,
        column_notes: Sequence[ColumnNote] | None = None,
    ) -> Self:
        """Copy and validate what a user passed."""
        weights = _matrix(matrix)
        height, width = weights.shape
        rules = cls(
            weights,
            _per_rule("offsets", offsets, height),
            None if columns is None else _names(columns, width),
            _per_rule("tolerance", tolerance, height),
            (RuleNote(),) * height
            if rule_notes is None
            else _each("rule_notes", rule_notes, height),
            None if column_notes is None else _each("column_notes", column_notes, width),
        )
        if (rules.tolerance < 0).any():
            raise ValueError(f"tolerance must not be negative; got {rules.tolerance.min()}.")
        impossible = (np.diff(weights.indptr) == 0) & (np.abs(rules.offsets) > rules.tolerance)
        if impossible.any():
            rule = impossible.argmax()
            raise ValueError(f"Rule {rule} can never hold: it says 0 = {rules.offsets[rule]:g}.")
        return rules


def _matrix(matrix: Any) -> sparse.csr_array:
    if not sparse.issparse(matrix):
        matrix = np.asarray(matrix)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError(
            "matrix must be a 2-D array of real numbers with a rule per row; "
            f"got shape {matrix.shape} of {matrix.dtype}."
        )
    given = sparse.csr_array(matrix)
    if max(given.nnz, *given.shape) > _MOST_WEIGHTS:
        raise ValueError(f"matrix is too large: the limit is {_MOST_WEIGHTS:,} weights or columns.")
    copies = given.data.astype(float), given.indices.astype("i4"), given.indptr.astype("i4")
    weights = sparse.csr_array(copies, shape=given.shape)
    weights.sum_duplicates()
    weights.eliminate_zeros()
    if not np.isfinite(weights.data).all():
        raise ValueError("matrix holds NaN or an infinity; weights must be finite.")
    return weights


def _per_rule(name: str, values: ArrayLike | None, count: int) -> Floats:
    try:
        array = np.array(0.0 if values is None else values, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be numbers; got {values!r}.") from None
    if array.shape not in ((), (count,)):
        raise ValueError(f"{name} has shape {array.shape}; there are {count} rules.")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or an infinity; it must be finite.")
    return array + np.zeros(count)


def _names(columns: Sequence[str], width: int) -> tuple[str, ...]:
    names = _each("columns", [str(name) for name in columns], width)
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"Duplicate column name {repeated[0]!r}; each column needs its own.")
    return names


def _each(name: str, items: Sequence[Note], count: int) -> tuple[Note, ...]:
    if len(items) != count:
        raise ValueError(f"{name} has {len(items)} entries; the matrix needs {count}.")
    return tuple(items)
