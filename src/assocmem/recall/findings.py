"""What recall found, as flat arrays."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Floats, Ints

STATUSES = ("failed", "ambiguous", "repaired", "clean", "unchecked")
"""In order of precedence: a record gets the first that any of its groups has."""
FAILED, AMBIGUOUS, REPAIRED, CLEAN, UNCHECKED, UNSETTLED = range(6)

# The kinds of finding. The first four change their cell; the next only list a suspect: a fill
# that nothing vouches for, a cell in one of several explanations, and a repair that was withheld.
CORRECTION, CONFIRMED_FILL, UNCONFIRMED_FILL, GUESS, OFFER, RIVAL, WITHHELD = range(7)
DROPPED = 7

FINDING = np.dtype(
    [("row", "i8"), ("value", "f8")]
    + [(name, "i4") for name in ("column", "group", "explanation", "kind")]
)
"""A value for a cell. `explanation` numbers the rivals within one record and group."""


def joined(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """A copy of these findings as one array. NumPy copies bytes far faster than fields."""
    return np.concatenate([np.empty(0, np.uint8), *(p.view(np.uint8) for p in parts)]).view(FINDING)


class Rivals(NamedTuple):
    """The cells in doubt: an entry for each such cell of each equally light explanation.

    Entries are sorted by case, then by explanation, and both are numbered across all records.
    A case is one group of rules in one record, and exactly one of its explanations is true.
    """

    row: Ints
    case: Ints
    explanation: Ints
    column: Ints
    value: Floats
    """What the cell would be under that explanation."""
