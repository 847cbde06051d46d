"""Regress every column, round after round, hiding what earlier rounds have found."""

from collections.abc import Callable
from functools import partial
from itertools import count

import numpy as np

from assocmem.arrays import Bools, Floats, Ints
from assocmem.compiled import on_every_core
from assocmem.learning.preparing import Table
from assocmem.learning.regression.polishing import polish
from assocmem.learning.regression.stepwise import Explanation, Problem, explain, explain_backwards
from assocmem.learning.rule import Rule, Terms
from assocmem.learning.span import Span

# Four rows for each term of the longest rule; up to eight times as many to make up for blanks.
_ROWS, _MOST_ROWS = 260, 2080
# Rounds without a new rule before giving up. One typo can sway a fit to few rows, but such
# fits are cheap, so they are tried more often, each time on another part of the rows.
_PATIENCE, _PATIENCE_IF_SMALL, _SMALL = 2, 8, 100
_MOST_ROUNDS = 24
# This share of the rows may be set aside, if there are so many rows to each column.
_MOST_SUSPECT, _ROWS_TO_SPARE = 0.25, 4
# Past this width, a target is skipped unless the other columns explain half its variance.
_WIDE, _LEAST_INFLATION = 150, 2.0
# A backward search costs columns³, so only a few targets of a middling table get one.
_FORWARD_SUFFICES, _WIDEST_BACKWARD, _BACKWARD_TARGETS = 24, 300, 3

Search = Callable[[Problem], Explanation]
Task = tuple[int, Ints, Ints]
"""A target, the columns that may explain it, and the rows to fit."""


def regress(
    table: Table,
    targets: Ints,
    settled: list[Rule],
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> list[Rule]:
    """Rules that explain the `targets`. Some may follow from each other or from `settled`."""
    search, span = _Regressions(table), Span(table)
    found: list[Rule] = []
    for rule in settled:
        span.add(rule)
    patience = _PATIENCE_IF_SMALL if table.height <= _SMALL else _PATIENCE
    fruitless = 0
    # The first round hides nothing, which in a wide table would mostly repeat what is settled.
    for round_number in count(int(bool(settled) and len(table.varying) > _WIDE)):
        hidden = _hide(table, span, round_number, rng)
        open_targets = search.predictable(targets, hidden)
        rules = search.round(open_targets, hidden, settled + found, rng, wary=fruitless % 2 == 1)
        if fruitless:
            rules += search.backward_round(open_targets, hidden, rng)
        found += rules
        fruitless = 0 if sum(span.add(rule) for rule in rules) else fruitless + 1
        progress(1 - 0.5 ** (round_number + 1))
        if fruitless >= patience or round_number == _MOST_ROUNDS or not open_targets.size:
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

    def predictable(self, targets: Ints, hidden: Ints) -> Ints:
        """The visible targets; in a wide table, only those that the rest predict at all."""
        visible = np.setdiff1d(self.table.varying, hidden)
        if _WIDE < len(visible) < 0.95 * self.table.height:
            visible = visible[self._inflation(visible) > _LEAST_INFLATION]
        return np.intersect1d(targets, visible)

    def backward_round(self, targets: Ints, hidden: Ints, rng: np.random.Generator) -> list[Rule]:
        """Explain the most predictable targets by all visible columns at once."""
        visible = np.setdiff1d(self.table.varying, hidden)
        rows = np.flatnonzero(self.present[visible].all(axis=0))
        if not _FORWARD_SUFFICES < len(visible) <= min(_WIDEST_BACKWARD, len(rows) / 2):
            return []
        inflation = self._inflation(visible) * np.isin(visible, targets)
        likeliest = np.argsort(-inflation)[:_BACKWARD_TARGETS]
        rows = rng.permutation(rows)[: 12 * len(visible)]
        chosen = visible[likeliest[inflation[likeliest] > _LEAST_INFLATION]]
        return self._run(explain_backwards, [(target, visible, rows) for target in chosen.tolist()])

    def round(
        self, targets: Ints, hidden: Ints, rules: list[Rule], rng: np.random.Generator, wary: bool
    ) -> list[Rule]:
        """Explain each target once, if `wary` on ordinary rows alone; return the new rules."""
        visible = np.setdiff1d(self.table.varying, hidden)
        suspect = np.zeros(self.table.height, bool)
        for rule in rules:
            suspect |= rule.broken
        if suspect.mean() > _MOST_SUSPECT:
            suspect[:] = False
        if wary and self.table.height >= _ROWS_TO_SPARE * len(visible):
            suspect |= self._outlying(visible)
        tasks = [
            (target, self._columns(target, visible, rng), self._rows(target, suspect, rng))
            for target in targets.tolist()
        ]
        return self._run(explain, tasks)

    def _outlying(self, columns: Ints) -> Bools:
        """The rows with the most leverage. Among series that move together, typos have it all."""
        values, ordinary = self.standard[columns], np.ones(self.table.height, bool)
        for _ in range(3):  # Gross typos mask milder ones until they are set aside.
            centred = values - values[:, ordinary].mean(axis=1, keepdims=True)
            scatter = np.atleast_2d(np.cov(values[:, ordinary]))
            scatter += np.diag(1e-6 * scatter.diagonal() + 1e-3)
            leverage = (centred * np.linalg.solve(scatter, centred)).sum(axis=0)
            ordinary = leverage <= np.quantile(leverage, 1 - _MOST_SUSPECT)
        return ~ordinary

    def _inflation(self, columns: Ints) -> Floats:
        """1 / (1 - R²) of each column on the others, with typos clipped and R² adjusted."""
        correlation = np.corrcoef(self.standard[columns].clip(-6, 6))
        inverse = np.linalg.inv(correlation + 1e-6 * np.eye(len(columns)))
        return np.asarray(inverse.diagonal() * (1 - len(columns) / self.table.height))

    def _run(self, search: Search, tasks: list[Task]) -> list[Rule]:
        outcomes = on_every_core(partial(self._explain, search), tasks)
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

    def _explain(self, search: Search, task: Task) -> Explanation:
        target, columns, rows = task
        values = self.standard.take(rows, axis=1)[columns]
        present = self.present.take(rows, axis=1)[columns]
        place = int(np.searchsorted(columns, target))
        chosen, weights = search(Problem(values, present, place, self.table.unusual[target, rows]))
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
