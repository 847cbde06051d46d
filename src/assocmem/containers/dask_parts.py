"""Dask arrays and frames as parts. Dask's own configuration decides where they are computed."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import dask
import dask.array
import numpy as np

from assocmem.containers.parts import Outcome, Parts
from assocmem.containers.records import Records
from assocmem.containers.wrapping import as_records


class DaskParts(Parts):
    """A Dask collection with a record per row."""

    def __init__(self, table: Any) -> None:
        self._is_array = isinstance(table, dask.array.Array)
        if self._is_array and table.ndim != 2:
            raise ValueError(f"A Dask array of records must be 2-D; got shape {table.shape}.")
        self._table = table.rechunk({1: -1}) if self._is_array else table
        parts = self._table.to_delayed()
        self.parts: list[Any] = list(parts.ravel() if self._is_array else parts)
        """Each part, delayed."""
        self.empty: Any = (
            np.empty((0, table.shape[1]), table.dtype) if self._is_array else table._meta
        )
        """A part with no rows."""

    def map(self, task: Callable[[Records], Outcome]) -> Iterator[Outcome]:
        yield from dask.compute(*(dask.delayed(_run)(task, part) for part in self.parts))

    def table_of(self, parts: Sequence[Any]) -> Any:
        """A collection like this one, from delayed parts like its own."""
        if self._is_array:
            return self._stacked(parts, self.empty.shape[1:], self.empty.dtype)
        from dask.dataframe import from_delayed

        divisions = self._table.divisions if self._table.known_divisions else None
        with dask.config.set({"dataframe.convert-string": False}):
            return from_delayed(list(parts), self.empty, divisions, verify_meta=False)

    def column_of(self, parts: Sequence[Any], dtype: Any) -> Any:
        """A Dask array with an entry per record, from a delayed array per part."""
        return self._stacked(parts, (), dtype)

    def _stacked(self, parts: Sequence[Any], shape: tuple[int, ...], dtype: Any) -> Any:
        heights = self._table.chunks[0] if self._is_array else [np.nan] * len(parts)
        return dask.array.concatenate(
            [
                dask.array.from_delayed(part, (height, *shape), dtype)
                for part, height in zip(parts, heights, strict=True)
            ]
        )


def _run(task: Callable[[Records], Outcome], part: Any) -> Outcome:
    return task(as_records(part))
