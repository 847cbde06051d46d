"""Write each fitted rule with the rate that made it: `tax = 0.19 net`, not `0.15967 total`."""

from collections.abc import Iterator

import numpy as np

from assocmem.arrays import Ints
from assocmem.learning.decimals import LONGEST_READ, Reading, read_decimals
from assocmem.learning.evidence import judge
from assocmem.learning.natural import is_sum
from assocmem.learning.preparing import Table
from assocmem.learning.rule import Rule
from assocmem.learning.span import Span
from assocmem.learning.tolerances import rounding_bound
from assocmem.learning.weights import CHANCE

# Rows enough to pin a weight down to a thirtieth of the noise.
_ROWS = 1000
# Other columns are tried in a rule of up to three terms, and only so many of them.
_LONGEST_SWAPPED, _MOST_SWAPS = 3, 12
# Other columns have other typos, so an equivalent rule may hold on this share fewer rows.
_OTHER_TYPOS = 0.05


def with_plain_rates(table: Table, rules: list[Rule]) -> list[Rule]:
    """Rules that say the same, with the fewest digits in their fitted weights."""
    rules = list(rules)
    for place, rule in enumerate(rules):
        if _has_rates(rule):
            rules[place] = _plainest(table, rule, rules[:place] + rules[place + 1 :])
    return rules


def _has_rates(rule: Rule) -> bool:
    terms = rule.terms
    fitted = not terms.whole or (rule.tolerance.rounded and not is_sum(terms))
    return fitted and not rule.given and len(terms.columns) <= LONGEST_READ


def _plainest(table: Table, rule: Rule, others: list[Rule]) -> Rule:
    readings = filter(None, _readings(table, rule, others))
    for reading in sorted(readings, key=lambda reading: reading.digits):
        same = np.array_equal(reading.terms.columns, rule.terms.columns)
        plain = _judged(table, reading)
        if not plain or plain.held < rule.held - (0 if same else _OTHER_TYPOS):
            continue
        if same or _can_replace(table, rule, plain, others):
            return plain
    return rule


def _readings(table: Table, rule: Rule, others: list[Rule]) -> Iterator[Reading | None]:
    """The rule on its own columns, and with one swapped for a column of a rule that it meets."""
    columns = rule.terms.columns
    yield read_decimals(table, columns, np.flatnonzero(~rule.broken)[:_ROWS])
    if len(columns) > _LONGEST_SWAPPED or not rule.tolerance.rounded:
        return
    for swapped, rows in _swaps(rule, others):
        reading = read_decimals(table, swapped, rows)
        if reading and reading.noise <= rounding_bound(table, reading.terms):
            yield reading


def _swaps(rule: Rule, others: list[Rule]) -> Iterator[tuple[Ints, Ints]]:
    """Other sets of columns, and the rows on which the rules that link them hold."""
    columns = rule.terms.columns
    for column in columns:
        linked = [other for other in others if column in other.terms.columns]
        rows = np.flatnonzero(~np.any([one.broken for one in (rule, *linked)], axis=0))[:_ROWS]
        reached = {new for other in linked for new in other.terms.columns.tolist()}
        for new in sorted(reached - set(columns.tolist()))[:_MOST_SWAPS]:
            yield np.sort(np.where(columns == column, new, columns)), rows


def _judged(table: Table, reading: Reading) -> Rule | None:
    """Weights that may be short by chance keep the slack of fitted ones, if they can."""
    believed = reading.chance <= CHANCE
    rule = None if believed else judge(table, reading.terms)
    if rule is None and reading.chance < 1:
        rule = judge(table, reading.whole)
    rule = rule or judge(table, reading.terms)
    return rule and rule.divided_by(rule.terms.weights[reading.subject])


def _can_replace(table: Table, old: Rule, new: Rule, others: list[Rule]) -> bool:
    span = Span(table)
    for other in others:
        span.add(other)
    return span.add(new) and not span.add(old)
