"""Recall on one file, batch by batch. This is what a cluster's worker runs."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from assocmem.arrays import Ints
from assocmem.memory import Memory
from assocmem.recall.result import Result
from assocmem.report.tally import EXAMPLES, Tally
from assocmem.tables.audit import rules_behind
from assocmem.tables.table import NO_CELLS, Batch, Cells, Table, name_key


class Findings(NamedTuple):
    """What was found in a batch. Rows count from the start of the batch."""

    tally: Tally
    changes: pl.DataFrame
    suspects: pl.DataFrame
    share_done: float
    for_page: tuple[Any, Result] | None


@dataclass(frozen=True)
class FileRecall:
    """Check a file, and write its repaired copy if there is a target."""

    memory: Memory
    options: dict[str, Any]
    """The keywords of `Memory.recall`."""
    root: Path
    """The table: the file itself, or the folder that holds it."""
    target: Path | None
    equations: list[str] | None
    """Given if changes should name the rules behind them."""
    for_page: bool

    def __call__(self, table: Table) -> Iterator[Findings]:
        with ExitStack() as stack:
            rewrite = None
            if target := self.target:
                if table.path != self.root:
                    target /= table.path.relative_to(self.root)
                    target.parent.mkdir(parents=True, exist_ok=True)
                rewrite = stack.enter_context(table.rewriter(target))
            for batch in table.batches():
                if not len(batch.records):
                    if rewrite:
                        rewrite(batch, NO_CELLS)
                    continue
                result = self.memory.recall(batch.records, frozen=batch.frozen, **self.options)
                changes = result.changes.to_frame()
                if rewrite:
                    columns = _positions(changes["column"], table.names)
                    rewrite(batch, Cells(result.changes.row, columns, result.changes.new))
                yield self._findings(table, batch, result, changes)

    def _findings(
        self, table: Table, batch: Batch, result: Result, changes: pl.DataFrame
    ) -> Findings:
        changes = changes.with_columns(pl.col("old").fill_nan(None))
        if self.equations is not None:
            changes = changes.with_columns(
                rules_behind(
                    self.memory.matrix,
                    self.equations,
                    result.broken[result.changes.row],
                    _positions(changes["column"], self._rule_columns(table)),
                    np.isnan(result.changes.old),
                )
            )
        failures = pl.DataFrame({"row": np.flatnonzero(result.status == "failed")[:EXAMPLES]})
        changes, suspects, failures = (
            self._located(rows, table, batch)
            for rows in (changes, result.suspects.to_frame(), failures)
        )
        tally = Tally.of(result, changes, suspects, failures)
        for_page = (batch.records, result) if self.for_page else None
        return Findings(tally, changes, suspects, batch.share_done, for_page)

    def _rule_columns(self, table: Table) -> tuple[str, ...] | None:
        """The names of the matrix's columns. One without names takes the number columns."""
        numeric = tuple(name for name in table.names or () if name not in table.text_columns)
        return table.names and (self.memory.columns or numeric)

    def _located(self, rows: pl.DataFrame, table: Table, batch: Batch) -> pl.DataFrame:
        """Add where a person finds each row: its line, or its file in a folder."""
        if batch.lines is not None:
            return rows.insert_column(1, pl.Series("line", batch.lines[rows["row"].to_numpy()]))
        if table.path != self.root:
            file = table.path.relative_to(self.root).as_posix()
            return rows.insert_column(1, pl.Series("file", [file] * len(rows), pl.String))
        return rows


def _positions(labels: pl.Series, names: tuple[str, ...] | None) -> Ints:
    if names is None or labels.is_empty():
        return labels.to_numpy().astype(np.int64)
    places = {name_key(name): place for place, name in enumerate(names)}
    places |= {name: place for place, name in enumerate(names)}
    found = {label: places.get(label, places[name_key(label)]) for label in labels.unique()}
    return labels.cast(pl.String).replace_strict(found, return_dtype=pl.Int64).to_numpy()
