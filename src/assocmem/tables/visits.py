"""Visit every batch of a table: here, or on a cluster's workers, a file to each task."""

from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from assocmem.containers import Parts, Records, as_records
from assocmem.tables.table import Source, Table

Outcome = TypeVar("Outcome")

Visit = Callable[[Table], Iterable[tuple[float, Outcome]]]
"""Yields, for each batch of a file, the share of the file that is done and an outcome."""


@dataclass(frozen=True)
class TableParts(Parts):
    """A table, as learning and recall visit it."""

    source: Source
    progress: Callable[[str, float], None]
    client: Any = None
    """A Dask client, or None to work in this process."""

    def map(self, task: Callable[[Records], Outcome]) -> Iterator[Outcome]:
        return self.visit("reading", partial(_on_records, task))

    def visit(self, stage: str, visit: Visit[Outcome]) -> Generator[Outcome, None, None]:
        """The outcomes of all files, in order."""
        files = self.source.files
        for done, outcomes in enumerate(self._by_file(visit)):
            for share, outcome in outcomes:
                self.progress(stage, (done + share) / len(files))
                yield outcome

    def _by_file(self, visit: Visit[Outcome]) -> Iterator[Iterable[tuple[float, Outcome]]]:
        if self.client is None:
            yield from map(visit, self.source.files)
            return
        task = partial(_listed, visit)
        waiting = self.client.map(task, self.source.files, key="assocmem", pure=False)[::-1]
        while waiting:
            yield waiting.pop().result()  # Dropping a future frees its result on the worker.


def _listed(visit: Visit[Outcome], table: Table) -> list[tuple[float, Outcome]]:
    return list(visit(table))


def _on_records(
    task: Callable[[Records], Outcome], table: Table
) -> Iterator[tuple[float, Outcome]]:
    return ((batch.share_done, task(as_records(batch.records))) for batch in table.batches())
