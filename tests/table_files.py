"""Small helpers for tests of files and of the command line."""

import numpy as np
import polars as pl

from assocmem.tables.formats import open_table
from assocmem.tables.grid import as_frame
from assocmem.tables.table import Cells, ReadOptions

NAMES = ["a1", "a2", "a", "b1", "b2", "b", "first", "second", "total"]
EQUATIONS = [
    "a = a1 + a2",
    "b = b1 + b2",
    "first = a1 + b1",
    "second = a2 + b2",
    "total = a + b",
    "total = first + second",
]


def cross_table(rows, seed=0, low=1, high=400_000):
    """Two-by-two tables with their margins, one in each row: every cell can be located."""
    parts = np.random.default_rng(seed).integers(low, high, (rows, 2, 2))
    parts = np.concatenate([parts, parts.sum(2, keepdims=True)], axis=2)
    return np.concatenate([parts, parts.sum(1, keepdims=True)], axis=1).reshape(rows, 9)


def with_typos(sound, every=12):
    """A copy with one wrong cell in some rows, each column in turn."""
    damaged = sound.copy()
    for count, row in enumerate(range(3, len(sound), every)):
        damaged[row, count % sound.shape[1]] += 1000 * count + 700
    return damaged


def read(path, **options):
    """All the records of a file."""
    table = open_table(path, ReadOptions(**options))
    return pl.concat([as_frame(batch.records) for file in table.files for batch in file.batches()])


def rewritten(path, changes, **options):
    """The path of a copy with the changes, which map (row, column) to a value."""
    table, start = open_table(path, ReadOptions(**options)), 0
    target = path.with_stem("copy")
    with table.rewriter(target) as rewrite:
        for batch in table.batches():
            here = [
                (row - start, table.names.index(column) if table.names else column, value)
                for (row, column), value in changes.items()
                if start <= row < start + len(as_frame(batch.records))
            ]
            rows, columns, values = np.array(here, float).reshape(-1, 3).T
            rewrite(batch, Cells(rows.astype(int), columns.astype(int), values))
            start += len(as_frame(batch.records))
    return target
