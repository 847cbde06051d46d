"""Stage 6: one pass over every row, to count exceptions and gather the notes."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from assocmem.arrays import Bools, Floats, Ints
from assocmem.containers import Parts, Records
from assocmem.graph.gaps import gauge_of, measure
from assocmem.graph.notes import ColumnNote, Exemption, RuleNote
from assocmem.learning.precision import UNROUNDED, raise_decimals
from assocmem.learning.preparing import Table
from assocmem.learning.rule import Rule, matrix_of
from assocmem.learning.sampling import Sample, as_lines, row_hashes, smallest, take_rows
from assocmem.learning.tolerances import SINGLE_NOISE

# A column with fewer unusual values than this in the sample is given as many more from outside.
_WITNESSES = 32
_GAPS_AT_ONCE = 2**17  # Gaps and slack then stay in the cache.


class Tally(NamedTuple):
    """What some rows of the table showed."""

    checked: Ints
    broken: Ints
    lowest: Floats
    highest: Floats
    decimals: Ints
    witnesses: dict[int, Sample]
    """Rows that show what the sample could not, under a key for each rare column or rule."""

    def plus(self, other: "Tally", most_witnesses: int) -> "Tally":
        """The tally of both sets of rows."""
        witnesses = other.witnesses | self.witnesses
        for key in self.witnesses.keys() & other.witnesses.keys():
            witnesses[key] = self.witnesses[key].joined(other.witnesses[key], limit=most_witnesses)
        return Tally(
            self.checked + other.checked,
            self.broken + other.broken,
            np.fmin(self.lowest, other.lowest),
            np.fmax(self.highest, other.highest),
            np.maximum(self.decimals, other.decimals),
            witnesses,
        )

    def rule_notes(self, rules: list[Rule]) -> list[RuleNote]:
        """A note for each of the rules that were counted."""
        counts = zip(rules, self.checked.tolist(), self.broken.tolist(), strict=True)
        return [
            rule.given
            or RuleNote(
                checked,
                1 - broken / max(checked, 1),
                rule.tolerance.relative,
                habit=rule.habit_if_broken and broken > 0,
                exemption=rule.exemption,
            )
            for rule, checked, broken in counts
        ]

    def column_notes(self) -> list[ColumnNote]:
        """A note for each numeric column. Of a blank one, nothing is known."""
        facts = zip(
            self.lowest.tolist(), self.highest.tolist(), self.decimals.tolist(), strict=True
        )
        return [
            ColumnNote(
                decimals if decimals < UNROUNDED and lowest <= highest else None,
                nonnegative=lowest >= 0,
                constant=lowest + 0.0 if lowest == highest else None,
            )
            for lowest, highest, decimals in facts
        ]


def confirm(parts: Parts, table: Table, rules: list[Rule], seed: int, *, seek: bool) -> Tally:
    """Check the rules on all rows. If `seek`, also collect rows that the sample should have had."""
    check = _Check(table, rules, seed, seek)
    tallies = (tally for tally in parts.map(check) if tally is not None)
    return reduce(lambda total, tally: total.plus(tally, check.most_witnesses), tallies)


class _Check:
    """The task for one part. It carries the rules, but not the sample."""

    def __init__(self, table: Table, rules: list[Rule], seed: int, seek: bool) -> None:
        self.layout, self.seed, self.seek = table.sample.layout, seed, seek
        self.matrix = matrix_of(rules, len(table.values))
        tolerances = np.array([rule.tolerance[:3] for rule in rules], float).reshape(-1, 3)
        self.gauge = gauge_of(self.matrix, *tolerances.T)
        self.exemptions = {n: rule.exemption for n, rule in enumerate(rules) if rule.exemption}
        rare = np.flatnonzero(table.unusual_counts < _WITNESSES if seek else [])
        self.rare_modes = {int(column): float(table.mode[column]) for column in rare}
        # However many columns are rare, their witnesses at most double the sample.
        self.most_witnesses = max(1, min(_WITNESSES, table.height // (len(rare) + 1)))
        # A gap far below the table's last decimal is noise that the sample did not show.
        typical = abs(self.matrix) @ (np.nan_to_num(np.abs(table.mode)) + table.spread)
        grains = [table.step[rule.terms.columns].min(initial=np.inf) or np.inf for rule in rules]
        self.noise_limit = np.minimum(SINGLE_NOISE * typical, np.divide(grains, 2))

    def __call__(self, part: Records) -> Tally | None:
        if not part.height or not part.width:
            return None
        block = part.block(self.layout.numeric)
        checked, broken, noisy = self._count(part, block)
        decimals = np.zeros(block.shape[1], np.int64)
        raise_decimals(*as_lines(block), decimals)
        lowest, highest = np.fmin.reduce(block), np.fmax.reduce(block)
        wanted = {-1: noisy}
        for column, mode in self.rare_modes.items():
            if not lowest[column] == highest[column] == mode:
                values = block[:, column]
                wanted[column] = np.flatnonzero((values != mode) & (values == values))
        witnesses = {
            key: self._witnesses(part, block, rows) for key, rows in wanted.items() if rows.size
        }
        return Tally(checked, broken, lowest, highest, decimals, witnesses)

    def _count(self, part: Records, block: Floats) -> tuple[Ints, Ints, Ints]:
        """The rows checked and broken for each rule, and those that miss one by mere noise."""
        count = self.matrix.shape[0]
        checked, broken = np.full(count, len(block)), np.zeros(count, np.int64)
        noisy = [np.zeros(0, np.int64)]
        exempt = {rule: self._exempt(part, groups) for rule, groups in self.exemptions.items()}
        strip = max(_GAPS_AT_ONCE // max(count, 1), 64)
        for start in range(0, len(block) if count else 0, strip):
            gaps, slack = measure(self.gauge, block[start : start + strip])
            for rule, outside in exempt.items():
                gaps[outside[start : start + strip], rule] = np.nan
            gaps = np.abs(gaps, out=gaps)
            rows, rules = np.divmod(np.flatnonzero(~(gaps <= slack)), count)
            misses = gaps[rows, rules]
            checked -= np.bincount(rules[misses != misses], minlength=count)
            broken += np.bincount(rules[misses == misses], minlength=count)
            if self.seek:
                noisy.append(start + rows[misses < self.noise_limit[rules]])
        return checked, broken, np.concatenate(noisy)

    def _exempt(self, part: Records, exemption: Exemption) -> Bools:
        if exemption.column not in self.layout.labels:
            return np.zeros(part.height, bool)
        column = self.layout.labels.index(exemption.column)
        numeric = column in self.layout.numeric
        return np.isin(
            part.block([column])[:, 0] if numeric else part.texts(column), exemption.values
        )

    def _witnesses(self, part: Records, block: Floats, rows: Ints) -> Sample:
        hashes = row_hashes(block[rows], self.seed)
        chosen, counts = smallest(hashes, self.most_witnesses)
        return take_rows(part, block, hashes[chosen], rows[chosen], 0 * counts)  # Counted once.
