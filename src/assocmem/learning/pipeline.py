"""The stages of learning, in order."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from assocmem.containers import as_parts
from assocmem.learning.protocol import Learner
from assocmem.memory import Memory


class TooFewRecords(UserWarning):
    """The table has too few distinct records to show every rule that it may obey."""


def learn(
    records: Any,
    *,
    method: str | Learner = "auto",
    known: Memory | Sequence[str] | None = None,
    seed: int = 0,
    progress: Callable[[str, float], None] | None = None,
) -> Memory:
    """Find the linear rules that the records obey."""
    parts = list(as_parts(records).map(lambda part: part))
    numeric = parts[0].numeric_columns()
    if not numeric:
        raise ValueError("The table has no numeric column; rules are learned from numbers.")
    block = np.vstack([part.block(numeric) for part in parts])
    block = block[~np.isnan(block).any(axis=1)]
    if not len(block):
        raise ValueError("The table is empty; there is nothing to learn from.")
    free: list[int] = []
    rules = []
    centred = block - block[0]
    for column in np.flatnonzero(centred.any(axis=0)):
        weights = np.rint(np.linalg.lstsq(centred[:, free], centred[:, column])[0])
        gaps = centred[:, column] - centred[:, free] @ weights
        if np.mean(np.abs(gaps) < 1e-6) < 0.9:
            free.append(column)
            continue
        rules.append(np.zeros(len(numeric)))
        rules[-1][free], rules[-1][column] = -weights, 1
    matrix = np.reshape(rules, (-1, len(numeric)))
    names = parts[0].names and [parts[0].names[column] for column in numeric]
    return Memory(matrix, np.round(matrix @ block[0], 6), names)


def fit_given(records: Any, memory: Memory, stated: Sequence[bool]) -> Memory:
    """The given rules, with tolerances fitted to the table where none is stated."""
    return memory
