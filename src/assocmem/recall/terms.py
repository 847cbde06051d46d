"""What one call knows about the columns: their types, their notes, and the user's trust."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocmem.arrays import Floats, Ints
from assocmem.containers import CellTypes, Label
from assocmem.graph.notes import ColumnNote
from assocmem.recall.matching import ABSENT
from assocmem.recall.verdict.values import LIMITS

Trust = Mapping[Any, float] | ArrayLike | None


def trust_weights(
    locked: Iterable[Label] | Label,
    trust: Trust,
    width: int,
    positions: Ints,
    find: Callable[[Label], int],
) -> Floats:
    """The weight of blaming each of the records' `width` columns; infinite where it is locked."""

    def position(argument: str, label: Label) -> int:
        if (found := find(label)) == ABSENT:
            raise ValueError(f"{argument} names the column {label!r}, which the records lack.")
        return found

    weights = np.ones(width)
    try:
        if trust is not None and hasattr(trust, "items"):
            for label, weight in trust.items():
                weights[position("trust", label)] = weight
        elif trust is not None:
            listed = np.asarray(trust, np.float64)
            if listed.shape != positions.shape:
                raise ValueError(
                    f"trust has shape {listed.shape}; it needs {len(positions)} weights."
                )
            weights[positions[positions != ABSENT]] = listed[positions != ABSENT]
    except TypeError:
        raise ValueError(f"trust must give a number for each column; got {trust!r}.") from None
    if not (weights > 0).all():
        raise ValueError(f"trust weights must be positive; got {weights[~(weights > 0)][0]}.")
    for label in [locked] if isinstance(locked, str | int) else locked:
        weights[position("locked", label)] = np.inf
    return weights


def column_limits(types: CellTypes, notes: list[ColumnNote] | None) -> NDArray[Any]:
    """What each column can hold, by its type and by what is known of it."""
    limits = np.zeros(len(types.whole), LIMITS)
    limits["lowest"], limits["highest"] = types.lowest, types.highest
    if notes is not None:
        limits["steps"] = [0 if note.decimals is None else 10.0**note.decimals for note in notes]
        nonnegative = np.array([note.nonnegative for note in notes], np.bool_)
        limits["lowest"][nonnegative] = 0
    limits["whole"] = types.whole | ((limits["steps"] > 0) & (limits["steps"] <= 1))
    limits["steps"][limits["whole"]] = 1
    return limits
