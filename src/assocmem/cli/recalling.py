"""Recall on one file, batch by batch. This is what a cluster's worker runs."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from assocmem.arrays import Ints
from assocmem.memory import Memory
from assocmem.recall.matching import find_names
from assocmem.recall.result import Result
from assocmem.report.tally import EXAMPLES, Tally
from assocmem.tables.audit import rules_behind
from assocmem.tables.grid import as_frame
from assocmem.tables.table import Batch, Cells, Table


class Findings(NamedTuple):
    """What was found in a batch. Rows count from the start of the batch."""

    tally: Tally
    changes: pl.DataFrame
    suspects: pl.DataFrame
    for_page: tuple[Any, Result, Ints | None] | None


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

    def __call__(self, table: Table) -> Iterator[tuple[float, Findings]]:
        with ExitStack() as stack:
            rewrite = None
            if self.target:
                target = copy_path(table, self.root, self.target)
                rewrite = stack.enter_context(table.rewriter(target))
            for batch in table.batches():
                records = as_frame(batch.records) if self.for_page else batch.records
                result = self.memory.recall(records, frozen=batch.frozen, **self.options)
                changes = result.changes.to_frame()
                if rewrite:
                    columns = _positions(result.changes.column, table.names)
                    rewrite(batch, Cells(result.changes.row, columns, result.changes.new))
                listed = self._listed(table, batch, result, changes)
                tally = Tally.of(result, *listed)
                for_page = (records, result, batch.lines) if self.for_page else None
                yield batch.share_done, Findings(tally, listed[0], listed[1], for_page)

    def _listed(
        self, table: Table, batch: Batch, result: Result, changes: pl.DataFrame
    ) -> list[pl.DataFrame]:
        """The changes, the suspects, and the first records that failed."""
        changes = changes.with_columns(pl.col("old").fill_nan(None))
        if self.equations is not None:
            changes = changes.with_columns(
                rules_behind(
                    self.memory.rules.matrix,
                    self.equations,
                    result.broken[result.changes.row],
                    _positions(result.changes.column, self._rule_columns(table)),
                    np.isnan(result.changes.old),
                )
            )
        failed = np.flatnonzero(result.status == "failed" if result.counts["failed"] else [])
        listed = changes, result.suspects.to_frame(), pl.DataFrame({"row": failed[:EXAMPLES]})
        return [self._located(rows, table, batch) for rows in listed]

    def _rule_columns(self, table: Table) -> tuple[str, ...] | None:
        """The names of the matrix's columns. One without names takes the number columns."""
        numeric = tuple(name for name in table.names or () if name not in table.text_columns)
        return table.names and (self.memory.rules.columns or numeric)

    def _located(self, rows: pl.DataFrame, table: Table, batch: Batch) -> pl.DataFrame:
        """Add where a person finds each row: its line, or its file in a folder."""
        if batch.lines is not None:
            return rows.insert_column(1, pl.Series("line", batch.lines[rows["row"].to_numpy()]))
        if table.path != self.root:
            file = table.path.relative_to(self.root).as_posix()
            return rows.insert_column(1, pl.Series("file", [file] * len(rows), pl.String))
        return rows


def copy_path(table: Table, root: Path, target: Path) -> Path:
    """Where a file's copy goes: to `target` itself, or to the same place under it."""
    return target / table.path.relative_to(root)


def _positions(labels: NDArray[Any], names: tuple[str, ...] | None) -> Ints:
    if names is None:
        return labels.astype(np.int64)
    distinct, codes = np.unique(labels.astype(str), return_inverse=True)
    return find_names(distinct.tolist(), names)[codes]
