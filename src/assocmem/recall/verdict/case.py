"""What the verdict knows about a group of rules, and its scratch space for one record."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Bools, Floats
from assocmem.graph.edges import Edges, Indices
from assocmem.graph.gaps import Gauge


class Setting(NamedTuple):
    """One group of rules, and what this call knows about its columns."""

    edges: Edges
    gauge: Gauge
    grain: Floats
    """Per rule: its scale, so that gaps can be compared between rules."""
    trust: Floats
    """Per column: the weight of blaming it; infinite when it is locked."""
    least_trust: float
    even_trust: bool
    """Whether all unlocked columns weigh the same."""
    limits: NDArray[Any]
    reliable: Bools
    """Per rule: whether it may fill a blank that nothing confirms."""


class Case(NamedTuple):
    """Scratch space for the record being judged."""

    record: Floats
    unknown: Bools
    """Per column: blank, or blamed by an explanation. All false between records."""
    loose: Bools
    """Per pivot: the rules do not force its value."""
    replaceable: Bools
    """Per pivot: they would not if one more cell were unknown."""
    blamed: Indices
    votes: NDArray[Any]
    """Per column: how the lightest explanations treat it. All zero between records."""


_VOTES = np.dtype(
    [("count", "i4"), ("disputed", "?"), ("listed", "?"), ("error", "f8")], align=True
)


def new_case(rules: int, columns: int) -> Case:
    """Scratch space for a group of this size."""
    return Case(
        np.empty(columns),
        np.zeros(columns, np.bool_),
        np.zeros(rules, np.bool_),
        np.zeros(rules, np.bool_),
        np.empty(rules, np.uint32),
        np.zeros(columns, _VOTES),
    )
