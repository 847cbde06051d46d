"""What recall found, as flat arrays."""

from typing import NamedTuple

from assocmem.arrays import Floats, Ints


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
