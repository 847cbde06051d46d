"""Recall on Dask collections."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import dask
import numpy as np

from assocmem.containers.dask_parts import DaskParts
from assocmem.recall.result import Change, Listing, Result, Suspect


class LazyResult:
    """A result whose `values`, `status` and `unresolved` are Dask collections.

    Nothing runs until one is computed, or `changes` or `suspects` is read. Compute several
    together, with `dask.compute`, and they share the work.
    """

    def __init__(self, recall: Callable[[Any], Result], table: DaskParts) -> None:
        status = recall(table.empty).status  # Bad options and missing columns are refused now.
        shared = dask.delayed(recall, traverse=False)
        self._results = [dask.delayed(_call)(shared, part) for part in table.parts]
        self.values = table.table_of([result.values for result in self._results])
        self.status = table.column_of([result.status for result in self._results], status.dtype)
        self.unresolved = table.column_of([result.unresolved for result in self._results], np.bool_)

    @cached_property
    def changes(self) -> Listing[Change]:
        """Every cell that differs from the input. Rows count through the whole collection."""
        return self._gathered("changes")

    @cached_property
    def suspects(self) -> Listing[Suspect]:
        """The cells in doubt, likeliest first in each record."""
        return self._gathered("suspects")

    def _gathered(self, name: str) -> Listing[Any]:
        listings, heights = dask.compute(
            [getattr(result, name) for result in self._results],
            [result.status.size for result in self._results],
        )
        return Listing.stacked(listings, np.cumsum([0, *heights[:-1]]))


def _call(recall: Callable[[Any], Result], part: Any) -> Result:
    return recall(part)
