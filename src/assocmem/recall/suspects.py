"""Probabilities for the cells in doubt, and the guesses that a user accepts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Bools, Floats, Ints
from assocmem.recall.findings import OFFER, RIVAL, Rivals
from assocmem.recall.plausibility import Profile, explanation_probabilities

# The odds left to an explanation that puts a fraction or a negative where there never was one.
_IMPOSSIBLE = 1e-3


@dataclass(frozen=True, eq=False)
class Doubts:
    """Findings that change nothing, sorted by row, group and explanation, in memory columns."""

    findings: NDArray[Any]
    possible: Bools
    offer_probability: float
    """The share of training records on which the least reliable rule held."""
    rows: Ints
    records: Floats
    """The records `rows`, as they were given."""
    profile: Profile | None

    @cached_property
    def _cases(self) -> Ints:
        return _numbered(self.findings["row"], self.findings["group"], self.findings["kind"])

    @cached_property
    def _explanations(self) -> Ints:
        return _numbered(self._cases, self.findings["explanation"])

    @cached_property
    def _likelihoods(self) -> Floats:
        """Per finding, the probability of its explanation."""
        found, explanations = self.findings, self._explanations
        odds = np.ones(len(found))
        if (rival := found["kind"] == RIVAL).any():
            rivals = Rivals(
                np.searchsorted(self.rows, found["row"][rival]),
                _numbered(self._cases[rival]),
                _numbered(explanations[rival]),
                found["column"][rival].astype(np.int64),
                found["value"][rival],
            )
            odds[rival] = explanation_probabilities(self.profile, self.records, rivals)
        odds[np.bincount(explanations, ~self.possible)[explanations] > 0] *= _IMPOSSIBLE
        totals = np.bincount(self._cases, odds / np.bincount(explanations)[explanations])
        # A withheld repair competes with the missing term, and nothing tells the two apart.
        ceiling = np.select([rival, found["kind"] == OFFER], [1, self.offer_probability], 0.5)
        return np.asarray(ceiling * odds / totals[self._cases])

    @cached_property
    def _suspects(self) -> tuple[Ints, Floats]:
        """Per finding, which suspect it is; and per suspect, its probability."""
        found = self.findings
        order = np.lexsort((found["value"], found["column"], found["row"]))
        suspect = np.empty(len(found), np.int64)
        suspect[order] = _numbered(*(found[key][order] for key in ("row", "column", "value")))
        return suspect, np.minimum(np.bincount(suspect, self._likelihoods), 1.0)

    def ranked(self) -> tuple[NDArray[Any], Floats]:
        """A finding for each suspect, likeliest first in each record, and their probabilities."""
        if len(self.findings) == 0:
            return self.findings, np.zeros(0)
        suspect, probability = self._suspects
        found = self.findings[np.unique(suspect, return_index=True)[1]]
        order = np.lexsort((-probability, found["row"]))
        # Offers for its blanks would bury the cells that explain a record's broken rule.
        disputed = np.isin(found["row"], found["row"][found["kind"] == RIVAL])
        order = order[~(disputed & (found["kind"] == OFFER))[order]]
        return found[order], probability[order]

    def guesses(self, accept: float, allowed: Bools) -> tuple[Bools, Ints]:
        """The findings to apply, and the records in which an explanation remains unsettled.

        Only the likeliest explanation of a case is applied, so guesses never contradict each other.
        """
        found, cases = self.findings, self._cases
        order = np.lexsort((-self._likelihoods, cases))
        leaders = self._explanations[order[np.unique(cases[order], return_index=True)[1]]]
        leading = self._explanations == leaders[cases]
        suspect, probability = self._suspects
        chosen = leading & allowed & self.possible & (probability[suspect] >= accept)
        chosen &= found["kind"] <= RIVAL
        return chosen, found["row"][leading & ~chosen & (found["kind"] != OFFER)]


def _numbered(*keys: NDArray[Any]) -> Ints:
    """Number the runs of equal keys from 0."""
    starts = np.zeros(len(keys[0]), np.bool_)
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return np.cumsum(starts)
