"""Regress every column, round after round, hiding what earlier rounds have found."""

from collections.abc import Callable
from itertools import count

import numpy as np

from assocmem.arrays import Bools, Ints
from assocmem.compiled import on_every_core
from assocmem.learning.preparing import Table
from assocmem.learning.regression.polishing import polish
from assocmem.learning.regression.stepwise import Explanation, Problem, explain
from assocmem.learning.rule import Rule, Terms
from assocmem.learning.span import Span

# Four rows for each term of the longest rule; up to eight times as many to make up for blanks.
_ROWS, _MOST_ROWS = 260, 2080
# Rounds without a new rule before giving up. One typo can sway a fit to few rows, but such
# fits are cheap, so they are tried more often, each time on another part of the rows.
_PATIENCE, _PATIENCE_IF_SMALL, _SMALL = 2, 8, 100
_MOST_ROUNDS = 24
# Past this width, a target is skipped unless the other columns explain half its variance.
_WIDE, _LEAST_INFLATION = 150, 2.0


def regress(
    table: Table,
    targets: Ints,
    settled: list[Rule],
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> list[Rule]:
    """Rules that explain the `targets`. Some may follow from each other or from `settled`."""
    search, span, found = _Regressions(table), Span(table), []
    targets = search.predictable(targets)
    if not targets.size:
        return []
    for rule in settled:
        span.add(rule)
    patience = _PATIENCE_IF_SMALL if table.height <= _SMALL else _PATIENCE
    fruitless = 0
    for round_number in count():
        hidden = _hide(table, span, round_number, rng)
        rules = search.round(np.setdiff1d(targets, hidden), hidden, settled + found, rng)
        found += rules
        fruitless = 0 if sum(span.add(rule) for rule in rules) else fruitless + 1
        progress(1 - 0.5 ** (round_number + 1))
        if fruitless >= patience or round_number == _MOST_ROUNDS:
            break
    return found


def _hide(table: Table, span: Span, round_number: int, rng: np.random.Generator) -> Ints:
    """A column for each known rule, so that no mix of those can be found again.

    Hiding totals leaves short rules among the parts, and hiding parts those among the totals.
    """
    if not round_number:
        return np.zeros(0, np.int64)
    rank = table.spread.argsort().argsort() / len(table.spread)
    preference = (rank, 1 - rank, rng.random(len(rank)))[(round_number - 1) % 3]
    return span.pivots(preference)


class _Regressions:
    """The table in standard units, and what has been tried on it."""

    def __init__(self, table: Table) -> None:
        self.table = table
        spread = np.where(table.spread > 0, table.spread, 1.0)
        standard = (table.values - table.mode[:, None]) / spread[:, None]
        self.present = ~np.isnan(standard)
        self.standard = np.nan_to_num(standard).clip(-1e12, 1e12)
        # A rule of eight terms can be checked on this share of the rows.
        checkable = self.present[table.varying].mean() ** 8
        self.rows_wanted = int(min(_ROWS / checkable, _MOST_ROWS))
        self.leaders: dict[int, list[int]] = {}
        self.accepted: set[bytes] = set()

    def predictable(self, targets: Ints) -> Ints:
        """In a wide table, the targets that all other columns together predict at all."""
        varying, height = self.table.varying, self.table.height
        if not _WIDE < len(varying) < 0.95 * height:
            return targets
        correlation = np.corrcoef(self.standard[varying].clip(-6, 6))
        inflation = np.linalg.inv(correlation + 1e-6 * np.eye(len(varying))).diagonal()
        adjusted = inflation * (1 - len(varying) / height)
        return np.intersect1d(targets, varying[adjusted > _LEAST_INFLATION])

    def round(
        self, targets: Ints, hidden: Ints, rules: list[Rule], rng: np.random.Generator
    ) -> list[Rule]:
        """Explain each target once, and return the new rules that pass the test."""
        visible = np.setdiff1d(self.table.varying, hidden)
        suspect = np.zeros(self.table.height, bool)
        for rule in rules:
            suspect |= rule.broken
        if suspect.mean() > 0.25:
            suspect[:] = False
        tasks = [
            (target, self._columns(target, visible, rng), self._rows(target, suspect, rng))
            for target in targets.tolist()
        ]
        outcomes = on_every_core(self._explain, tasks)
        passed = [self._judge(outcome) for outcome in outcomes if len(outcome.columns) > 1]
        return [rule for rule in passed if rule]

    def _columns(self, target: int, visible: Ints, rng: np.random.Generator) -> Ints:
        """Leave out a column that led this target astray: a look-alike, such as its log."""
        leaders = self.leaders.get(target, [])
        if not leaders or (self.table.height <= _SMALL and rng.random() < 0.7):
            return visible
        return np.setdiff1d(visible, leaders[-2:])

    def _rows(self, target: int, suspect: Bools, rng: np.random.Generator) -> Ints:
        """Random rows that have the target. Where it is mostly zero, half are from the rest."""
        rows = rng.permutation(np.flatnonzero(self.present[target] & ~suspect))
        wanted = self.rows_wanted
        if self.table.height <= _SMALL and target in self.leaders:
            wanted = max(5, round(len(rows) * rng.uniform(0.5, 1)))
        first = np.zeros(len(rows), bool)
        first[np.flatnonzero(self.table.unusual[target, rows])[: wanted // 2]] = True
        return np.sort(np.concatenate([rows[first], rows[~first]])[:wanted])

    def _explain(self, task: tuple[int, Ints, Ints]) -> Explanation:
        target, columns, rows = task
        values = self.standard.take(rows, axis=1)[columns]
        present = self.present.take(rows, axis=1)[columns]
        place = int(np.searchsorted(columns, target))
        chosen, weights = explain(Problem(values, present, place, self.table.unusual[target, rows]))
        return Explanation(columns[chosen], weights)

    def _judge(self, outcome: Explanation) -> Rule | None:
        columns, weights = outcome
        target, order = int(columns[0]), columns.argsort()
        if (key := columns[order].tobytes()) in self.accepted:
            return None
        rule = None
        if weights is not None:
            weights = weights * self.table.spread[target] / self.table.spread[columns]
            rule = polish(self.table, Terms(columns[order], weights[order]), target)
        if rule is None:
            self.leaders.setdefault(target, []).append(int(columns[1]))
        else:
            self.accepted.add(key)
        return rule
