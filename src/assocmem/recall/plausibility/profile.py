"""What records usually look like."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from assocmem.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Profile:
    """The typical size of each column."""

    columns: Ints
    typical: Floats

    def entries(self) -> list[dict[str, Any]]:
        """Plain data for each column."""
        return [{"typical": value} for value in self.typical.tolist()]

    @classmethod
    def from_entries(cls, columns: Sequence[int], entries: Sequence[Mapping[str, Any]]) -> Self:
        """The inverse of `entries`."""
        return cls(np.array(columns), np.array([entry["typical"] for entry in entries]))
