"""The null-space proposer: its stages in order."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from assocmem.arrays import Bools, Floats
from assocmem.learning.nullspace.balance import unit
from assocmem.learning.nullspace.basis import independent, sparse_vectors, sparsest_basis
from assocmem.learning.nullspace.cleaning import cleaned
from assocmem.learning.nullspace.fitting import Rule, as_candidates, exact_rule
from assocmem.learning.nullspace.mending import mend
from assocmem.learning.nullspace.span import Complement, complement_and_loners
from assocmem.learning.nullspace.spectrum import below_jumps
from assocmem.learning.nullspace.trimming import trimmed_rules
from assocmem.learning.protocol import Candidates

# The approximate route gains little from more records than this for each column.
_RECORDS_PER_COLUMN = 40
# The share of their squared length by which two versions of one rule may differ: as fitted to
# noisy records, and as computed from exact ones.
_SAME_FIT, _SAME_RULE = 1e-3, 1e-12
# An exact complement with more noise than this has split a group of finely rounded rules.
_MOST_NOISE = 1e-5


@dataclass(frozen=True)
class NullSpace:
    """Proposes the sparsest basis of the rules that the records obey, exactly or nearly."""

    def propose(self, records: Floats, rng: np.random.Generator) -> Candidates:
        """Independent candidate rules, sparsest first, with whole weights where those fit."""
        count, width = records.shape
        rules: list[Rule] = []
        settled = False
        exact = _exact_complement(records, rng)
        if exact and exact.noise < _MOST_NOISE:
            rows = sparsest_basis(exact.basis, rng, exact.noise)
            rules = [exact_rule(row, exact.noise, exact.moments) for row in rows]
            settled = exact.sharp and _cover_all(rules, width)
        if not settled and count > width:
            rules = _with_approximate_rules(rules, records, rng)
        return as_candidates(rules, width)


def _exact_complement(records: Floats, rng: np.random.Generator) -> Complement | None:
    """The complement of the complete records, loners aside; None if they are too few to tell."""
    complete = ~np.isnan(records).any(axis=1)
    # With fewer records than this, any rules would be too many to tell apart by sparsity.
    if complete.sum() <= max(records.shape[1] // 2, 1):
        return None
    records = records if complete.all() else records[complete]
    exact, loners = complement_and_loners(records, rng)
    if loners.mean() > 0.5:
        return None
    # A loner is damaged, unless it is the only evidence of a column that rarely varies.
    if loners.any() and (damaged := loners & ~_sole_witnesses(records, loners)).any():
        return complement_and_loners(records[~damaged], rng)[0]
    return exact


def _sole_witnesses(records: Floats, loners: Bools) -> Bools:
    """The records that vary a column which is constant outside the loners."""
    differs = records != records[loners.argmin()]
    return np.asarray(differs[:, ~differs[~loners].any(axis=0)].any(axis=1))


def _with_approximate_rules(
    exact: list[Rule], records: Floats, rng: np.random.Generator
) -> list[Rule]:
    """The sparsest independent rules among `exact` and those that most records nearly obey."""
    count, width = records.shape
    if count > (enough := _RECORDS_PER_COLUMN * width):
        records = records[rng.choice(count, enough, replace=False)]
    clean = cleaned(records)
    rules = exact
    for basis, noise in _approximate_complements(clean.table, np.isnan(records), len(exact)):
        if len(basis) >= len(rules):
            more = trimmed_rules(sparse_vectors(basis, rng, noise), records, clean)
            rules = _sparsest_independent(rules + more, clean.spread, _SAME_FIT)
        # Beside exact rules, damage is confined to a few columns, where it may be heavy enough
        # to hide a rule until it is mended.
        if not exact and len(rules) >= len(basis) and _cover_all(rules, width):
            break
    # An exact rule with one tiny term must not give way to a near copy without that term.
    return _sparsest_independent(exact + rules, clean.spread, _SAME_RULE)


def _approximate_complements(
    table: Floats, blank: Bools, known: int
) -> Iterator[tuple[Floats, float]]:
    """Those of the table as it is and then, if more are wanted, those of the mended table."""
    yield from below_jumps(table, known)
    if mend(table, blank):
        yield from below_jumps(table, known)


def _sparsest_independent(rules: list[Rule], spread: Floats, least: float) -> list[Rule]:
    rules = sorted(rules, key=lambda rule: len(rule.support))
    rows = as_candidates(rules, len(spread)).matrix.toarray() * spread
    rows = unit(rows / np.abs(rows).max(axis=1, keepdims=True))  # Squares must not overflow.
    return [rules[index] for index in independent(rows @ rows.T, least)]


def _cover_all(rules: list[Rule], width: int) -> bool:
    """Damage in a column keeps it out of every exact rule, so this shows that none is missed."""
    return len(np.unique(as_candidates(rules, width).matrix.indices)) == width
