"""Counts and a few examples of what recall found, which add up over batches."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import polars as pl

from assocmem.recall.result import Result

EXAMPLES = 5
"""Of changes and of suspects: as many as fit on one screen with the rest."""


@dataclass
class Tally:
    """What was found in some records."""

    records: int = 0
    broken_records: int = 0
    unresolved_records: int = 0
    suspect_cells: int = 0
    statuses: Counter[str] = field(default_factory=Counter)
    kinds: Counter[str] = field(default_factory=Counter)
    broken: Counter[int] = field(default_factory=Counter)
    """The records that broke each rule."""
    exempt: Counter[int] = field(default_factory=Counter)
    changes: list[dict[str, Any]] = field(default_factory=list)
    suspects: list[dict[str, Any]] = field(default_factory=list)
    failures: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def of(
        cls, result: Result, changes: pl.DataFrame, suspects: pl.DataFrame, failures: pl.DataFrame
    ) -> Self:
        """The tally of one batch."""
        # Beside a blank, the only broken rule may be one that the others imply.
        broken = (np.diff(result.broken.indptr) > 0) | result.unresolved
        broken[result.changes.row[~np.isnan(result.changes.old)]] = True
        return cls(
            len(result.unresolved),
            int(np.count_nonzero(broken)),
            int(np.count_nonzero(result.unresolved)),
            suspects.n_unique(["row", "column"]) if len(suspects) else 0,
            Counter(result.counts),
            Counter(changes["kind"].to_list()),
            Counter(result.broken.indices.tolist()),
            Counter({rule: int(count) for rule, count in enumerate(result.exempt) if count}),
            *(rows.head(EXAMPLES).to_dicts() for rows in (changes, suspects, failures)),
        )

    def add(self, later: Self) -> None:
        """Count in the records that follow these."""
        for name in ("changes", "suspects", "failures"):
            examples = getattr(self, name)
            for example in getattr(later, name)[: EXAMPLES - len(examples)]:
                examples.append(example | {"row": example["row"] + self.records})
        for name in ("statuses", "kinds", "broken", "exempt"):
            getattr(self, name).update(getattr(later, name))
        self.records += later.records
        self.broken_records += later.broken_records
        self.unresolved_records += later.unresolved_records
        self.suspect_cells += later.suspect_cells

    @property
    def checked_any(self) -> bool:
        """Whether any rule could be checked or used in any record."""
        return self.statuses["unchecked"] < self.records
