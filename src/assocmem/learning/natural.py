"""Stage 5: rewrite what was found as the rules that a person would write."""

import numpy as np

from assocmem.arrays import Ints
from assocmem.learning.evidence import judge
from assocmem.learning.mixing import Mixer
from assocmem.learning.preparing import Table
from assocmem.learning.rule import Rule, Terms
from assocmem.learning.span import Span
from assocmem.learning.tolerances import middle, sums_of

# A whole weight up to 12 reads well (`months = 12 years`); a larger one may be a rate.
_READABLE_WEIGHT = 12


def independent(table: Table, rules: list[Rule]) -> list[Rule]:
    """The given rules, and the plainest of the others that say something more."""
    span = Span(table)
    return [rule for rule in sorted(rules, key=_plainness) if span.add(rule) or rule.given]


def natural_rules(table: Table, found: list[Rule]) -> list[Rule]:
    """The shortest rules that say the same, and any margins that follow from them."""
    pool, tried = list(found), {rule.terms.columns.tobytes() for rule in found}
    while True:
        basis = independent(table, pool)
        if len(basis) < 2:
            return basis
        if not _shorten(table, basis, pool, tried):
            return basis + _margins(table, basis, pool)


def is_sum(terms: Terms) -> bool:
    """Whether it reads `total = a + b + ...` or `a + b + ... = constant`."""
    return terms.minority <= 1 and bool((np.abs(terms.weights) == 1).all())


def as_written(rule: Rule) -> Rule:
    """Give the subject a positive weight, and write `400 tax = 33 net` as `tax = 0.0825 net`."""
    weights = rule.terms.weights
    positive = np.count_nonzero(weights > 0)
    if 2 * positive == len(weights):  # A derived column tends to come last.
        unit = np.flatnonzero(np.abs(weights) == 1)
        subject = unit[-1] if unit.size else len(weights) - 1
    else:
        subject = (weights > 0 if 2 * positive < len(weights) else weights < 0).argmax()
    divisor = np.sign(weights[subject])
    largest = np.abs(weights).min() > 1 and np.abs(weights).max() > _READABLE_WEIGHT
    decimal = np.flatnonzero(1e6 % weights == 0)
    if largest and rule.terms.whole and decimal.size:
        divisor = weights[subject if subject in decimal else decimal[-1]]
    return rule.divided_by(divisor)


def _plainness(rule: Rule) -> tuple[float, ...]:
    """A mix of an exact rule with a rounded or partial one must never displace it."""
    terms = rule.terms
    return (
        rule.given is None,
        rule.exemption is not None,
        rule.tolerance.rounded,
        len(terms.columns),
        not terms.whole,
        -round(rule.held, 2),
        np.abs(terms.weights).sum(),
        terms.minority,
        -rule.held,
    )


def _shorten(table: Table, basis: list[Rule], pool: list[Rule], tried: set[bytes]) -> bool:
    """Add to the pool shorter mixes of the basis, or take a false rule out; say if it changed."""
    mixer, changed = Mixer(table, basis), False
    for place, rule in enumerate(basis):
        mix = None if rule.given else mixer.shortest_with_rule(place)
        if mix is None or len(mix.terms.columns) >= len(rule.terms.columns):
            continue
        if (key := mix.terms.columns.tobytes()) in tried:
            continue
        if shorter := judge(table, mix.terms):
            tried.add(key)
            pool.append(shorter)
            changed = True
            continue
        # Rules that imply something untrue, such as "rare column = 0", include a near miss.
        parts = [basis[part] for part in mix.rules if not basis[part].given]
        if blurred := _blurring(table, mix.terms, parts):
            pool.remove(max(blurred, key=_plainness))
            return True
        if _is_refuted(table, mix.terms, parts):
            pool.remove(_weakest(parts))
            return True
    return changed


def _blurring(table: Table, terms: Terms, parts: list[Rule]) -> list[Rule]:
    """The rounded parts that add nothing to the others but a mix which failed the test.

    Beside exact rules alone, that is all that one says. Otherwise its tolerance must hide the mix.
    """
    rounded = [part for part in parts if part.tolerance.rounded]
    if len(rounded) == 1 and not any(part.exemption for part in parts):
        return rounded
    widest = (np.abs(terms.weights) * table.spread[terms.columns]).max()
    return [part for part in rounded if widest <= 2 * _usual_slack(table, part)]


def _usual_slack(table: Table, rule: Rule) -> float:
    size = middle(sums_of(table, rule.terms).sizes)
    return rule.tolerance.absolute + rule.tolerance.relative * size


def _weakest(rules: list[Rule]) -> Rule:
    """A rule that is another one less some terms, or else the one broken most often."""
    supports = [set(rule.terms.columns.tolist()) for rule in rules]
    faults = [
        (any(support < other for other in supports), np.count_nonzero(rule.broken))
        for rule, support in zip(rules, supports, strict=True)
    ]
    return rules[faults.index(max(faults))]


def _is_refuted(table: Table, terms: Terms, parts: list[Rule]) -> bool:
    """Whether a mix fails on most rows that test its rarest column, and not for want of rows."""
    if len(terms.columns) == 1:  # It says that a column which varies does not.
        return bool(parts and table.spread[terms.columns].all())
    broken = np.any([part.broken for part in parts], axis=0)
    checkable = ~np.isnan(table.values[terms.columns]).any(axis=0)
    tests = table.unusual[terms.columns] & checkable
    failures = np.count_nonzero(tests & broken, axis=1)
    return bool((10 * failures > np.count_nonzero(tests, axis=1)).any())


def _margins(table: Table, basis: list[Rule], pool: list[Rule]) -> list[Rule]:
    """Redundant sums that, like a cross-table's margins, meet each other rule in one column."""
    mixer, kept = Mixer(table, basis), list(basis)
    membership = np.array([rule.terms.dense(len(table.values)) != 0 for rule in basis])

    def crosses(terms: Terms) -> bool:
        shared = membership[:, terms.columns].sum(axis=1)
        return is_sum(terms) and len(terms.columns) > 2 and shared.max() <= 1

    def keep(rule: Rule | None) -> None:
        nonlocal membership
        if rule:
            kept.append(rule)
            membership = np.vstack([membership, rule.terms.dense(len(table.values)) != 0])

    for rule in sorted(pool, key=_plainness):
        if crosses(rule.terms):
            keep(rule)
    for column in np.flatnonzero(membership.any(axis=0)).tolist():
        neighbours: Ints = np.flatnonzero(membership[membership[:, column]].any(axis=0))
        mix = mixer.shortest_with_column(column, without=neighbours)
        if mix and crosses(mix.terms):
            keep(judge(table, mix.terms))
    return kept[len(basis) :]
