"""Which columns a memory protects."""

from typing import NamedTuple

import numpy as np

from assocmem.arrays import Bools
from assocmem.containers import Label
from assocmem.recall.engine import Engine
from assocmem.recall.groups import LAW, without_empty_columns


class Coverage(NamedTuple):
    """What becomes of a single wrong cell in each column, however the rules are written."""

    located: tuple[Label, ...]
    """It is found and restored."""
    detected: tuple[Label, ...]
    """It is noticed, but another column explains it equally well, or only a habit sees it."""
    uncovered: tuple[Label, ...]
    """No rule sees it."""


def coverage_of(engine: Engine) -> Coverage:
    """Sort a memory's columns by whether any other column is parallel to them."""
    rules = engine.rules
    kinds = np.full(rules.matrix.shape[1], 2)
    kinds[engine.used] = 1
    columns, laws = without_empty_columns(rules.matrix[engine.roles == LAW])
    if len(columns):
        by_column = laws.tocsc()
        # Parallel columns point the same way in any random projection; others almost never do.
        sketch = by_column.T @ np.random.default_rng(0).standard_normal((laws.shape[0], 3))
        kinds[columns[~_has_twin(sketch[:, 0] / sketch[:, 2], sketch[:, 1] / sketch[:, 2])]] = 0
    labels: tuple[Label, ...] = rules.columns or tuple(range(len(kinds)))
    return Coverage(*(tuple(labels[c] for c in np.flatnonzero(kinds == kind)) for kind in range(3)))


def _has_twin(first: np.ndarray, second: np.ndarray) -> Bools:
    order = np.argsort(first)
    alike = np.ones(len(order) - 1, np.bool_)
    for slopes in (first[order], second[order]):
        alike &= np.isclose(slopes[1:], slopes[:-1], rtol=1e-9, atol=0)
    twinned = np.zeros(len(order), np.bool_)
    twinned[order[1:][alike]] = twinned[order[:-1][alike]] = True
    return twinned
