"""Stage 3: ask the proposers for candidates, and keep those that pass the test of evidence."""

from collections.abc import Callable

import numpy as np

from assocmem.arrays import Ints
from assocmem.learning.dummies import dummy_sums
from assocmem.learning.evidence import judge
from assocmem.learning.filling import with_forced_blanks
from assocmem.learning.habits import with_habits
from assocmem.learning.natural import independent, natural_rules
from assocmem.learning.nullspace import NullSpace
from assocmem.learning.preparing import Table
from assocmem.learning.protocol import Learner
from assocmem.learning.rates import with_plain_rates
from assocmem.learning.regression import completed, regress
from assocmem.learning.rule import Rule, rows_of
from assocmem.learning.shared_rounding import with_shared_rounding

Progress = Callable[[str, float], None]

# Regression costs about columns² × rows: half a minute at this width.
_WIDEST_REGRESSION = 1000
# Regression does as well alone up to here, where its search can take in every column.
_NARROWEST_NULL_SPACE = 24


def by_learner(table: Table, learner: Learner, rng: np.random.Generator) -> list[Rule]:
    """A learner's candidates that pass the test, as it wrote them."""
    varying = table.varying
    if len(varying) < 2:
        return []
    values = table.distinct_rows.values
    records = (values if len(varying) == len(values) else values[varying]).T
    records.flags.writeable = False
    candidates = rows_of(learner.propose(records, rng).matrix, varying)
    return [rule for terms in candidates if (rule := judge(table, terms))]


def by_both_proposers(
    table: Table, given: list[Rule], rng: np.random.Generator, progress: Progress
) -> list[Rule]:
    """The given rules, and those that the null space and regression add to them."""
    width = len(table.varying)
    progress("null space", 0.1)
    found = by_learner(table, NullSpace(), rng) if width > _NARROWEST_NULL_SPACE else []
    if not (coded := _is_code(found)):
        found = [_with_terms_that_rounding_hid(table, rule) for rule in found]
    rules = given + found
    # In a random graph, a rule that the null space missed leaves a column out of all the others.
    targets = _uncovered(table, rules) if coded else table.varying
    if targets.size and 2 <= width <= _WIDEST_REGRESSION:
        progress("regression", 0.3)
        rules += dummy_sums(table)
        rules += regress(
            table, targets, rules, rng, lambda share: progress("regression", 0.3 + 0.5 * share)
        )
        # Long rules are seldom complete in a row until short ones have filled some blanks.
        while not coded and (fuller := with_forced_blanks(table, rules)):
            table, rules = fuller, rules + regress(fuller, targets, rules, rng, lambda share: None)
    progress("natural rules", 0.8)
    if coded or width > _WIDEST_REGRESSION:
        return found if len(rules) == len(found) else independent(table, rules)
    rules = with_plain_rates(table, natural_rules(table, rules))
    return with_habits(table, with_shared_rounding(table, rules))


def _with_terms_that_rounding_hid(table: Table, rule: Rule) -> Rule:
    return (rule.tolerance.rounded and judge(table, completed(table, rule.terms))) or rule


def _uncovered(table: Table, rules: list[Rule]) -> Ints:
    uncovered = table.spread > 0
    for rule in rules:
        uncovered[rule.terms.columns] = False
    return np.flatnonzero(uncovered)


def _is_code(rules: list[Rule]) -> bool:
    """Whether these look like a random graph's rules, which have no total and no natural form."""
    mixed = sum(rule.terms.minority > 1 and len(rule.terms.columns) > 6 for rule in rules)
    return mixed >= max(8, 0.6 * len(rules))
