"""The memory: a set of linear rules, and what can be done with it."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from numbers import Real
from typing import Any, NoReturn, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from assocmem.arrays import Floats
from assocmem.containers import Label, as_records, is_dask
from assocmem.equations import format_equations, parse_equations
from assocmem.graph.notes import ColumnNote, RuleNote
from assocmem.graph.rules import Rules
from assocmem.memory_file import read_memory, write_memory
from assocmem.recall.call import Call, Frozen
from assocmem.recall.coverage import Coverage, coverage_of
from assocmem.recall.decoders import Decoder, resolve_decoder
from assocmem.recall.engine import Engine
from assocmem.recall.plausibility import Profile
from assocmem.recall.result import Result
from assocmem.recall.terms import Trust


class Memory:
    """Rules `matrix @ record == offsets`, each within its tolerance.

    >>> memory = Memory.from_equations(["total = net + tax", "net = gross - discount"])
    >>> memory.recall([120, 900, 20, 110, 10]).changes[0]
    Change(row=0, column=1, old=900.0, new=100.0, kind='corrected', confirmed=True)
    """

    rules: Rules
    profile: Profile | None
    """What ordinary records look like, for ranking suspects."""

    def __init__(
        self,
        matrix: Any,
        offsets: ArrayLike | None = None,
        columns: Sequence[str] | None = None,
        tolerance: ArrayLike | None = None,
        *,
        rule_notes: Sequence[RuleNote] | None = None,
        column_notes: Sequence[ColumnNote] | None = None,
        profile: Profile | None = None,
    ) -> None:
        rules = Rules.checked(matrix, offsets, columns, tolerance, rule_notes, column_notes)
        vars(self).update(rules=rules, profile=profile)

    @classmethod
    def from_equations(cls, equations: Sequence[str], tolerance: ArrayLike | None = None) -> Self:
        """The memory of equations such as "total = net + tax": exact, or within `tolerance`."""
        return cls.from_rules(parse_equations(equations, tolerance))

    @classmethod
    def from_rules(cls, rules: Rules, profile: Profile | None = None) -> Self:
        """The memory of rules that are already validated."""
        memory = cls.__new__(cls)
        vars(memory).update(rules=rules, profile=profile)
        return memory

    @property
    def matrix(self) -> sparse.csr_array:
        """A rule per row. It may hold redundant rules, or none."""
        return self.rules.matrix.copy()

    @property
    def offsets(self) -> Floats:
        """The right-hand sides."""
        return self.rules.offsets

    @property
    def columns(self) -> list[str] | None:
        """The names of the matrix's columns, or None for an array."""
        return None if self.rules.columns is None else list(self.rules.columns)

    @property
    def tolerance(self) -> Floats:
        """The gap that each rule allows, beyond the rounding error of the records' type."""
        return self.rules.tolerance

    @property
    def rule_notes(self) -> tuple[RuleNote, ...]:
        """Where each rule came from, and how far it may be trusted."""
        return self.rules.rule_notes

    @property
    def column_notes(self) -> tuple[ColumnNote, ...] | None:
        """What is known about each column, if anything is."""
        return self.rules.column_notes

    def equations(self) -> list[str]:
        """The rules as a person would write them."""
        return format_equations(self.rules)

    def coverage(self) -> Coverage:
        """The columns in which a wrong cell is located, only detected, or not seen."""
        return coverage_of(self._engine)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the memory as a text file that `load` reads back exactly."""
        write_memory(path, self.rules, self.profile)

    def recall(
        self,
        damaged: Any,
        decoder: str | Decoder = "auto",
        *,
        locked: Iterable[Label] | None = (),
        trust: Trust = None,
        accept: float | None = None,
        frozen: Frozen = None,
    ) -> Result:
        """Repair one record or many, where the rules leave no doubt. NaN or null is a blank.

        `locked` columns are never blamed. `trust` weighs the blame on each column (1 by default),
        as a mapping or a weight per column of the memory. `accept` applies the suspects of at
        least that probability, as guesses. `frozen=(rows, columns)` lists cells that may be
        blamed but not changed: their group of rules fails instead. A Dask collection gives a
        `LazyResult`.
        """
        if accept is not None and not (isinstance(accept, Real) and 0 <= accept <= 1):
            raise ValueError(f"accept must be a probability between 0 and 1; got {accept!r}.")
        chosen, locked = resolve_decoder(decoder), () if locked is None else locked
        if is_dask(damaged):
            from assocmem.containers.dask_parts import DaskParts
            from assocmem.recall.lazy import LazyResult

            if frozen is not None:
                raise ValueError("frozen lists rows by position, which a Dask collection lacks.")
            recall = partial(
                self.recall, decoder=decoder, locked=locked, trust=trust, accept=accept
            )
            return cast(Result, LazyResult(recall, DaskParts(damaged)))
        return Call(self._engine, as_records(damaged), locked, trust, frozen).recall(chosen, accept)

    def estimate(self, damaged: Any, decoder: str | Decoder = "expander") -> Floats:
        """A decoder's raw estimate of the errors, with no verdict: for reproducing the papers."""
        records, chosen = as_records(damaged), resolve_decoder(decoder)
        if chosen is not None:
            errors = Call(self._engine, records).estimate(chosen)
        else:  # The cascade has no estimate apart from its verdict.
            errors = Call(self._engine, records).corrections()
        return errors[0] if records.names is None and np.ndim(damaged) == 1 else errors

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self.rules, self.profile)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A Memory cannot be changed; build a new one.")

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_rules, (self.rules, self.profile)

    def __repr__(self) -> str:
        return "<Memory: {} rules on {} columns>".format(*self.rules.matrix.shape)

    def _repr_html_(self) -> str:
        from assocmem.report.notebook import memory_html

        return memory_html(self)


def load(path: str | os.PathLike[str]) -> Memory:
    """Open a memory file, or a rule matrix in Matrix Market or `.npz` form."""
    return Memory.from_rules(*read_memory(path))
