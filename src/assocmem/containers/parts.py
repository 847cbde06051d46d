"""Tables that arrive in parts, because they are large or lie on other machines."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from assocmem.containers.records import Records
from assocmem.containers.wrapping import as_records

Outcome = TypeVar("Outcome")


class Parts(ABC):
    """A table that can be visited, part by part, any number of times."""

    @abstractmethod
    def map(self, task: Callable[[Records], Outcome]) -> Iterator[Outcome]:
        """The task's outcome on each part, in order. Task and outcomes must be picklable."""


@dataclass(frozen=True)
class Batches(Parts):
    """A table read in batches: `read()` starts over and yields arrays or frames."""

    read: Callable[[], Iterable[Any]]

    def map(self, task: Callable[[Records], Outcome]) -> Iterator[Outcome]:
        return (task(as_records(batch)) for batch in self.read())


def as_parts(table: Any) -> Parts:
    """Any table as parts; an array or a frame is a single part."""
    if isinstance(table, Parts):
        return table
    if is_dask(table):
        from assocmem.containers.dask_parts import DaskParts

        return DaskParts(table)
    records = as_records(table)
    return Batches(lambda: [records])


def is_dask(table: Any) -> bool:
    """Whether this is a Dask collection."""
    return hasattr(type(table), "__dask_graph__")
