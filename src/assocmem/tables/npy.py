"""NumPy's .npy files."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError

import numpy as np
from numpy.lib.format import open_memmap

from assocmem.tables.table import BATCH_CELLS, Batch, Cells, ReadOptions, Rewrite, Table


class NpyTable(Table):
    """An array with a record per row, or a single record."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path, self.names = path, None
        options.declared_text(())
        try:
            array = open_memmap(path, "r")
        except (ValueError, EOFError, SyntaxError, TokenError) as error:
            raise ValueError(
                f"This is not a .npy file of numbers, or it is damaged or cut off ({error})."
            ) from None
        if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or not array.size:
            raise ValueError(
                "Records must be a 1-D or 2-D array of real numbers that is not empty; "
                f"got shape {array.shape} of {array.dtype}."
            )
        self._height, self._width = np.atleast_2d(array).shape

    @property
    def width(self) -> int:
        return int(self._width)

    def batches(self) -> Iterator[Batch]:
        step = max(1, BATCH_CELLS // self._width)
        for start in range(0, self._height, step):
            # A mapping per batch, so that pages that were read do not stay resident.
            rows = np.atleast_2d(open_memmap(self.path, "r"))[start : start + step]
            records = np.array(rows, rows.dtype.newbyteorder("="))
            yield Batch(records, (start + len(rows)) / self._height, source=start)

    @contextmanager
    def rewriter(self, target: Path) -> Iterator[Rewrite]:
        def rewrite(batch: Batch, cells: Cells) -> None:
            copy = np.atleast_2d(open_memmap(target, "r+"))
            copy[batch.source + cells.row, cells.column] = cells.value

        shutil.copyfile(self.path, target)
        yield rewrite
