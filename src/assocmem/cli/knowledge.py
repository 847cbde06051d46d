"""Where a command's rules come from: a memory file, typed equations, or the table itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

from assocmem.cli.options import Learning, Reading
from assocmem.containers import name_key
from assocmem.equations import parse_rules
from assocmem.graph.notes import ColumnNote
from assocmem.graph.rules import Rules
from assocmem.memory import Memory, load
from assocmem.tables.dialect import encoding_of
from assocmem.tables.table import ReadOptions, Source
from assocmem.tables.visits import TableParts


@dataclass(frozen=True)
class Knowledge:
    """What is known before the table is read."""

    options: Learning
    saved: Memory | None
    typed: Rules | None
    stated: Sequence[bool]
    """Which typed rules state their tolerance."""

    @classmethod
    def read(cls, memory_file: Path | None, options: Learning) -> Self:
        """Load the files that the options name."""
        if options.no_learn and not (options.rules or memory_file):
            raise ValueError("--no-learn needs --rules, or there would be no rules.")
        saved = load(memory_file) if memory_file else None
        if not options.rules:
            return cls(options, saved, None, ())
        text = options.rules.read_bytes()
        try:
            typed, stated = parse_rules(text.decode(encoding_of(text)))
        except ValueError as error:
            raise ValueError(f"{options.rules}: {error}") from None
        return cls(options, saved, typed, stated.tolist())

    @property
    def learns(self) -> bool:
        """Whether rules will be learned from the table."""
        return self.saved is None and not self.options.no_learn

    def read_options(self, reading: Reading) -> ReadOptions:
        """How to read a table for these rules."""
        known = [rules for rules in (self.saved and self.saved.rules, self.typed) if rules]
        exceptions = [note.exemption for rules in known for note in rules.rule_notes]
        return ReadOptions(
            reading.sheet,
            "\t" if reading.separator in ("tab", r"\t") else reading.separator,
            reading.decimal,
            reading.encoding,
            reading.header_row,
            reading.blank,
            reading.text,
            numbers=tuple(
                rules.columns[column]
                for rules in known
                if rules.columns
                for column in np.unique(rules.matrix.indices)
            ),
            labels=tuple(
                str(e.column) for e in exceptions if e and any(isinstance(v, str) for v in e.values)
            ),
            learning=self.learns or any(rules.columns is None for rules in known),
        )

    def memory(self, parts: TableParts) -> Memory:
        """The rules to use on this table."""
        if self.saved and not self.typed:
            return self.saved
        from assocmem import learning

        known = None
        if self.typed:
            known = learning.fit_given(parts, _as_memory(self.typed, parts.source), self.stated)
            if not self.learns:
                return _joined(self.saved, known) if self.saved else known
        method, seed = self.options.method, self.options.seed
        return learning.learn(parts, method=method, known=known, seed=seed, progress=parts.progress)


def column_position(name: str, width: int) -> int:
    """The column of an array that `x3` or `3` stands for."""
    match = re.fullmatch("x?([0-9]{1,9})", name_key(name))
    if not match or int(match[1]) >= width:
        raise ValueError(f"There is no column {name!r}; an array's are x0 to x{width - 1}.")
    return int(match[1])


def _as_memory(rules: Rules, source: Source) -> Memory:
    matrix, columns = rules.matrix, rules.columns
    if source.names is None:
        places = [column_position(name, source.width) for name in columns or ()]
        matrix, columns = _moved(matrix, places, source.width), None
    return Memory(matrix, rules.offsets, columns, rules.tolerance, rule_notes=rules.rule_notes)


def _joined(saved: Memory, given: Memory) -> Memory:
    """The saved rules followed by the given ones. The saved columns keep their places."""
    if (saved.columns is None) != (given.columns is None):
        raise ValueError("--memory and --rules must both name their columns, or neither.")
    width, matrix = saved.matrix.shape[1], given.matrix
    notes = list(saved.column_notes or [ColumnNote()] * width)
    if (names := saved.columns) and given.columns:
        places = {name_key(name): place for place, name in enumerate(names)}
        for column, name in enumerate(given.columns):
            if places.setdefault(name_key(name), len(names)) == len(names):
                names.append(name)
                notes.append(given.column_notes[column] if given.column_notes else ColumnNote())
        matrix = _moved(matrix, [places[name_key(name)] for name in given.columns], len(names))
    return Memory(
        sparse.vstack([_moved(saved.matrix, range(width), matrix.shape[1]), matrix]),
        np.concatenate([saved.offsets, given.offsets]),
        names,
        np.concatenate([saved.tolerance, given.tolerance]),
        rule_notes=[*saved.rule_notes, *given.rule_notes],
        column_notes=notes,
        profile=saved.profile,
    )


def _moved(matrix: sparse.csr_array, places: Sequence[int], width: int) -> sparse.csr_array:
    columns = np.array(places, np.int64)[matrix.indices]
    return sparse.csr_array((matrix.data, columns, matrix.indptr), (matrix.shape[0], width))
