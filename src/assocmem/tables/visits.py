"""Visit every batch of a table: here, or on a cluster's workers, a file to each task."""

from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from assocmem.containers import Parts, Records, as_records
from assocmem.tables.table import Source, Table

Outcome = TypeVar("Outcome")


def visit_files(
    source: Source, visit: Callable[[Table], Iterable[Outcome]], client: Any
) -> Generator[Outcome, None, None]:
    """All that `visit` yields for each file, in order. `client` is Dask's, or None."""
    if client is None:
        for table in source.files:
            yield from visit(table)
        return
    waiting = client.map(partial(_listed, visit), source.files, key="assocmem", pure=False)[::-1]
    while waiting:
        yield from waiting.pop().result()  # Dropping a future frees its result on the worker.


@dataclass(frozen=True)
class TableParts(Parts):
    """A table's records, as learning visits them."""

    source: Source
    client: Any = None

    def map(self, task: Callable[[Records], Outcome]) -> Iterator[Outcome]:
        return visit_files(self.source, partial(_on_records, task), self.client)


def _listed(visit: Callable[[Table], Iterable[Outcome]], table: Table) -> list[Outcome]:
    return list(visit(table))


def _on_records(task: Callable[[Records], Outcome], table: Table) -> Iterator[Outcome]:
    return (task(as_records(batch.records)) for batch in table.batches())
