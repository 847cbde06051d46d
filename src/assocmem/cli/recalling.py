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
from assocmem.recall.matching import find_names
from assocmem.recall.result import Result
from assocmem.report.tally import EXAMPLES, Tally
from assocmem.tables.audit import rules_behind
from assocmem.tables.table import Batch, Cells, Table


class Findings(NamedTuple):
    """What was found in a batch. Rows count from the start of the batch."""

    tally: Tally
    changes: pl.DataFrame
    suspects: pl.DataFrame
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

    def __call__(self, table: Table) -> Iterator[tuple[float, Findings]]:
        with ExitStack() as stack:
            rewrite = None
            if self.target:
                target = copy_path(table, self.root, self.target)
                rewrite = stack.enter_context(table.rewriter(target))
            for batch in table.batches():
                result = self.memory.recall(batch.records, frozen=batch.frozen, **self.options)
                changes = result.changes.to_frame()
                if rewrite:
                    columns = _positions(changes["column"], table.names)
                    rewrite(batch, Cells(result.changes.row, columns, result.changes.new))
                yield batch.share_done, self._findings(table, batch, result, changes)

    def _findings(
        self, table: Table, batch: Batch, result: Result, changes: pl.DataFrame
    ) -> Findings:
        changes = changes.with_columns(pl.col("old").fill_nan(None))
        if self.equations is not None:
            changes = changes.with_columns(
                rules_behind(
                    self.memory.rules.matrix,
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
        return Findings(tally, changes, suspects, for_page)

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


def _positions(labels: pl.Series, names: tuple[str, ...] | None) -> Ints:
    if names is None or labels.is_empty():
        return labels.to_numpy().astype(np.int64)
    distinct = labels.unique().to_list()
    return labels.replace_strict(distinct, find_names(distinct, names).tolist()).to_numpy()
