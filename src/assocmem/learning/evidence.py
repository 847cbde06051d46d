"""Stage 4: the one test that every candidate rule must pass, whoever proposed it."""

from dataclasses import dataclass
from functools import cached_property
from math import lgamma

import numpy as np
from scipy.special import entr

from assocmem.arrays import Bools, Floats, Ints
from assocmem.compiled import summing_kernel
from assocmem.graph.gaps import ROUNDOFF
from assocmem.learning.exemptions import find_exemption
from assocmem.learning.preparing import Table
from assocmem.learning.rule import Rule, Terms
from assocmem.learning.tolerances import Fit, fit_tolerance, sums_of

# A rule must hold on a clear majority, so that its exceptions cannot be a rival rule.
_CLEAR_MAJORITY = 0.6
# A long rule has no rivals but meets more typos: it may bear them in 2.5% of cells, up to here.
_WRONG_CELLS = 0.025
LEAST_HELD = 0.3
# Two columns, or columns of a few small values, often agree on most rows without any rule.
_NEARLY_ALL = 0.9
# A term is telling if chance would hit its value less than once in 12 (2.5 nats).
_TELLING = 2.5
# Dummies, and ratings from 1 to 5.
_FEW_VALUES = 5
# Typos scatter. One gap on more rows than this is part of how the table was made.
_RECURRING_ROWS, _RECURRING_SHARE = 3, 0.02
# Typos fall on both sides. Frequent gaps on one side are a term that the table lacks.
_FREQUENT_ROWS, _FREQUENT_SHARE, _ONE_SIDED_SHARE = 8, 0.1, 0.95
# Small typos land just past a tolerance too, but not on more rows than this.
_TAIL_SHARE = 0.05
# A rule that only a row or three put to the test is an anecdote.
_LEAST_TESTS = 4
# In nats: under one table in a hundred, however small, should show a rule by chance.
_MARGIN = 5.0
# Whole weights up to this size are ones that a person chose; larger ones can fit anything.
_SMALL_WEIGHT = 24
# A term's sharpness is its own spread over the rule's noise. Sums of whole percentages have
# about 15. A smooth curve over a range of ±δ mimics a rule at about 3 / δ, so with free
# weights the bar is set at ranges of ±1%. No curve has many terms that are sharp at all.
_SHARP_SUM, _SHARP_WHOLE, _SHARP_FREE, _MANY_TERMS = 10, 30, 300, 8


def judge(table: Table, terms: Terms) -> Rule | None:
    """The rule with these terms, with its constant and tolerance, if the sample bears it out."""
    if len(terms.columns) < 2:
        return None
    sums = sums_of(table, terms)
    if len(sums.rows) < _LEAST_TESTS:
        return None
    fit = fit_tolerance(table, terms, sums)
    if np.count_nonzero(fit.holds) < min(0.5, _least_held(terms)) * len(sums.rows):
        return None
    exemption, exempt = find_exemption(table, terms.columns, sums.rows, fit.holds)
    missed = ~fit.holds & ~exempt
    misses = sums.sums[missed] - fit.tolerance.offset
    case = _Case(table, terms, fit, sums.rows[fit.holds & ~exempt], sums.rows[missed], misses)
    if not (
        case.holds_often_enough()
        and case.needs_every_term()
        and case.beats_chance()
        and case.is_sharp()
        and (exemption is None or case.is_clean_elsewhere())
    ):
        return None
    broken = np.zeros(table.height, bool)
    broken[sums.rows[~fit.holds]] = True
    return Rule(terms, fit.tolerance, broken, case.share_held, exemption, case.may_be_habit())


def outnumbered_but_real(held: Ints, missed: Ints) -> Bools:
    """Whether a rare term is borne out although its column has more typos than true values."""
    return (held >= 2) & (4 * held >= missed)


@dataclass
class _Case:
    """A candidate, the rows on which it held and failed, and its gaps where it failed."""

    table: Table
    terms: Terms
    fit: Fit
    held: Ints
    missed: Ints
    misses: Floats

    def __post_init__(self) -> None:
        table, columns = self.table, self.terms.columns
        self.checked = len(self.held) + len(self.missed)
        self.share_held = len(self.held) / max(self.checked, 1)
        verdicts = np.zeros(table.height, np.int8)
        verdicts[self.held], verdicts[self.missed] = 1, -1
        self.unusual_held, self.unusual_missed = _count_unusual(table.unusual, columns, verdicts)
        self.sizes = np.abs(self.terms.weights)
        self.spreads = self.sizes * table.spread[columns]
        self.chosen_weights = self.terms.whole and self.sizes.max() <= max(
            _SMALL_WEIGHT, len(columns)
        )

    def holds_often_enough(self) -> bool:
        """Against strong correlation, which misses often and by the same small amounts."""
        if self.blunt and (len(self.missed) > 1 or self.is_weak_form()):
            return self.share_held >= _NEARLY_ALL and not self.recurring
        frequent = len(self.misses) >= max(_FREQUENT_ROWS, _FREQUENT_SHARE * self.checked)
        if frequent and abs(np.sign(self.misses).mean()) >= 2 * _ONE_SIDED_SHARE - 1:
            return False
        if self.crowding and (
            not self.chosen_weights or self.crowding > _TAIL_SHARE * self.checked
        ):
            return False
        return self.share_held >= _least_held(self.terms)

    def is_clean_elsewhere(self) -> bool:
        """Against interactions and loose fits, which hold in some groups and not in others."""
        return not self.blunt and self.share_held >= _NEARLY_ALL

    def needs_every_term(self) -> bool:
        """Against mostly-zero columns, which agree with anything on their zeros."""
        # One row can confirm a weight of ±1, but it can be fitted by any other.
        held, missed = self.unusual_held, self.unusual_missed
        often = held > (_least_held(self.terms) - 0.1) * (held + missed)
        by_majority = often & (held >= np.where(self.sizes == 1, 1, 2))
        return bool(
            (by_majority | outnumbered_but_real(held, missed)).all()
            and np.count_nonzero(by_majority) >= min(len(held), 3)
            and held.max() >= _LEAST_TESTS - 1
        )

    def beats_chance(self) -> bool:
        """Against too few or duplicate records: the rule must save more nats than it costs."""
        count = len(self.sizes)
        patterns = self._patterns(enough=2 * count + 100)
        if patterns <= count:  # Any weights that fit are forced, unless this is a coding.
            if not self.chosen_weights or np.count_nonzero(self.value_counts > 2) > 1:
                return False
            patterns = 0
        cost = _MARGIN * (2 if self.is_weak_form() else 1) + _log_choose(
            len(self.table.varying), count
        )
        cost += _log_choose(count, self.terms.minority) + _log_choose(
            self.checked, len(self.missed)
        )
        if self.terms.whole:
            cost += 2 * np.log(self.sizes).sum()
            repeats = len(self.held) * self.table.independent_share
            tests = max(patterns, repeats) - (self.fit.tolerance.offset != 0)
        else:
            tests = self._patterns(enough=self.checked) - count  # Each weight fits one row.
            if tests < _LEAST_TESTS - 1:
                return False
        # The other terms may be correlated, so only the least surprising one is counted.
        busy = self.surprise[2 * self.unusual_held > len(self.held)]
        per_test = busy.min() if busy.size else self.surprise.max()
        if len(busy) > _MANY_TERMS:
            per_test = np.sort(busy)[-_MANY_TERMS]
        return bool(tests * per_test > cost)

    def is_sharp(self) -> bool:
        """Against smooth curves: without any one term, the fit must be far worse."""
        noise = self.fit.noise
        if noise <= 1e4 * ROUNDOFF * self.spreads.max():
            return True
        if not self.terms.whole:
            noise *= np.sqrt(len(self.held) / (len(self.held) - len(self.sizes)))
        sharpness = np.sort(self._own_spreads()) / noise
        if len(sharpness) >= _MANY_TERMS and sharpness[-_MANY_TERMS] >= _SHARP_SUM:
            return True
        if sharpness[0] * np.sqrt(len(self.held)) < 5:  # Standard errors of the weakest weight.
            return False
        if self.chosen_weights and np.count_nonzero(sharpness >= 2) >= 2 * _MANY_TERMS:
            return True
        if not self.chosen_weights:
            return bool(sharpness[0] >= _SHARP_FREE) and not self._is_curved()
        is_sum = self.sizes.max() == 1 and len(sharpness) > 2
        return bool(sharpness[-2] >= (_SHARP_SUM if is_sum else _SHARP_WHOLE))

    def may_be_habit(self) -> bool:
        """Whether exceptions to this rule are as likely to be sound as mistyped."""
        patterned = self.crowding or 2 * self.recurring > len(self.misses)
        return bool(self.is_weak_form() or patterned or self._is_capped())

    def is_weak_form(self) -> bool:
        """Whether it has only two columns, or only columns of a few recurring values."""
        few = min(_FEW_VALUES, len(self.held) // 2)
        return len(self.sizes) == 2 or (
            self.table.distinct[self.terms.columns].min() <= 8 * few
            and self.value_counts.max() <= few
        )

    @cached_property
    def surprise(self) -> Floats:
        """For each term, the nats by which chance would miss its value on a typical row."""
        table, columns = self.table, self.terms.columns
        share = self.unusual_held / max(len(self.held), 1)
        # A uniform column is four median distances wide.
        grain = np.maximum(self.sizes * table.step[columns], 2 * self.fit.tolerance.absolute)
        chance = np.maximum(table.coincidence[columns], grain / (4 * self.spreads))
        return np.asarray(entr(share) + entr(1 - share) - share * np.log(chance.clip(1e-12, 1)))

    @cached_property
    def blunt(self) -> bool:
        """Whether it has fewer than three telling terms."""
        return np.count_nonzero(self.surprise > _TELLING) < 3

    @cached_property
    def recurring(self) -> int:
        """The rows that share the commonest gap, if that is too many for typos; else 0."""
        if len(self.misses) <= _RECURRING_ROWS:
            return 0
        rows = int(np.unique(self.misses.astype(np.float32), return_counts=True)[1].max())
        return rows if rows > max(_RECURRING_ROWS, _RECURRING_SHARE * self.checked) else 0

    @cached_property
    def crowding(self) -> int:
        """The gaps just past a rounding tolerance, if so many that they are a tail; else 0."""
        near = int(np.count_nonzero(np.abs(self.misses) <= 2 * self.fit.tolerance.absolute))
        return near if near >= max(_RECURRING_ROWS, len(self.misses) / 3) else 0

    @cached_property
    def value_counts(self) -> Ints:
        """Each column's distinct values where the rule holds; a lower bound, if many."""
        counts = self.table.distinct[self.terms.columns]
        for term in np.flatnonzero(counts <= 8 * _FEW_VALUES):
            counts[term] = len(np.unique(self.table.values[self.terms.columns[term], self.held]))
        return counts

    def _patterns(self, enough: int) -> int:
        """The distinct rows, in the rule's columns alone, on which it held."""
        table, columns = self.table, self.terms.columns
        at_least = int(table.distinct[columns].max()) - (table.height - len(self.held))
        if at_least >= min(enough, len(self.held)):
            return at_least
        keys = np.sqrt(np.arange(len(columns)) + np.pi) ** np.e / table.spread[columns]
        prints = sums_of(table, Terms(columns, keys))
        return len(np.unique(prints.sums[np.searchsorted(prints.rows, self.held)]))

    def _is_capped(self) -> bool:
        """Whether the misses are where one column sits at a floor or a ceiling."""
        if len(self.missed) < _LEAST_TESTS:
            return False
        columns = self.terms.columns
        missed = np.sort(self.table.values[np.ix_(columns, self.missed[:100])], axis=1)
        cap = missed[:, [missed.shape[1] // 2]]
        stuck = np.flatnonzero(np.mean(missed == cap, axis=1) >= _NEARLY_ALL)
        held = self.table.values[np.ix_(columns[stuck], self.held)]
        return bool((np.mean(held == cap[stuck], axis=1) < 0.25).any())

    def _is_curved(self) -> bool:
        """Whether a cubic in one of the columns explains most of the gaps."""
        rows, tolerance = self.held[:1000], self.fit.tolerance
        values = self.table.values[np.ix_(self.terms.columns, rows)]
        slack = tolerance.absolute + tolerance.relative * (self.sizes @ np.abs(values))
        gaps = (self.terms.weights @ values - tolerance.offset) / (slack + 1e-300)
        gaps -= gaps.mean()
        for column in values:
            powers = np.vander(column.argsort().argsort() / len(rows), 4)
            if np.var(powers @ np.linalg.lstsq(powers, gaps)[0]) > np.var(gaps) / 2:
                return True
        return False

    def _own_spreads(self) -> Floats:
        """How far the best fit misses when it must do without each term."""
        if len(self.sizes) > 8 * _MANY_TERMS:
            return self.spreads
        rows = self.held[:1000]
        parts = self.table.values[np.ix_(self.terms.columns, rows)] * self.terms.weights[:, None]
        parts -= parts.mean(axis=1, keepdims=True)
        scatter = np.sqrt(np.mean(parts**2, axis=1))
        # The widest term is the one that the others explain.
        others = np.flatnonzero((scatter > 0) & (np.arange(len(parts)) != scatter.argmax()))
        own = np.where(scatter > 0, scatter, self.spreads)
        standard = parts[others] / scatter[others, None]
        correlation = standard @ standard.T / len(rows) + 1e-14 * np.eye(len(others))
        own[others] /= np.sqrt(np.abs(np.diag(np.linalg.inv(correlation))))
        return np.minimum(own, 2 * self.spreads)  # A few huge rows must not vouch for the rest.


def _least_held(terms: Terms) -> float:
    return max(LEAST_HELD, min(_CLEAR_MAJORITY, (1 - _WRONG_CELLS) ** len(terms.columns)))


def _log_choose(total: int, chosen: int) -> float:
    return lgamma(total + 1) - lgamma(chosen + 1) - lgamma(max(total - chosen, 0) + 1)


@summing_kernel
def _count_unusual(unusual: Bools, columns: Ints, verdicts: Ints) -> tuple[Ints, Ints]:
    """For each column, its unusual cells in rows whose verdict is 1, and in those with -1."""
    held, missed = np.zeros(len(columns), np.int64), np.zeros(len(columns), np.int64)
    for term in range(len(columns)):
        column, for_rule, against = unusual[columns[term]], 0, 0
        for row in range(len(verdicts)):
            for_rule += column[row] & (verdicts[row] > 0)
            against += column[row] & (verdicts[row] < 0)
        held[term], missed[term] = for_rule, against
    return held, missed
