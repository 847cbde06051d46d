"""Sparse Gauss-Jordan elimination that takes unknown cells one at a time, and gives them back.

Each unknown column is solved from one rule, its pivot, and is eliminated from all the others.
The gap of a pivot rule is then the error in its cell. Every other rule has become an implied
rule that is free of the unknowns, so the unknowns explain the record when none of those is broken.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Floats, Integer
from assocmem.compiled import step
from assocmem.graph.edges import Edges, Indices

# A difference this far below its operands is rounding error where exact arithmetic gives zero.
CANCELLED = 1e-10
_ARITHMETIC = 2.0**-49
_MOST_ENTRIES = 2**23

_RULE = np.dtype(
    [
        ("measured", "f8"),  # The gap and its slack before any elimination.
        ("slack", "f8"),
        ("gap", "f8"),  # The gap and a bound on its uncertainty after it.
        ("noise", "f8"),
        ("image", "f8"),  # The weight here of the column that was last transformed.
        ("pivot", "i4"),  # The unknown that this rule solves for, or -1.
        ("cover", "i4"),  # The shares of the unknowns that appear in it as written.
        ("live", "?"),
        ("in_image", "?"),
    ],
    align=True,
)
_PIVOT = np.dtype(
    [(name, "u4") for name in ("column", "rule", "share", "first", "last", "live")]
    + [(name, "f8") for name in ("weight", "gap", "noise")]
)
_ENTRY = np.dtype([("rule", "u8"), ("weight", "f8"), ("gap", "f8"), ("noise", "f8")])
_SIZE = np.dtype([(name, "i8") for name in ("pivots", "entries", "live", "image", "work", "full")])


class Tableau(NamedTuple):
    """The elimination so far. Pivots and entries keep the gaps they replaced, for `pop_to`."""

    rules: NDArray[Any]
    pivots: NDArray[Any]
    entries: NDArray[Any]
    live: Indices
    """The rules that were broken or have an unknown."""
    image: Indices
    size: NDArray[Any]


def new_tableau(rules: int) -> Tableau:
    """An empty tableau whose gaps are all zero."""
    state = np.zeros(rules, _RULE)
    state["pivot"] = -1
    return Tableau(
        state,
        np.empty(rules, _PIVOT),
        np.empty(min(rules * rules, _MOST_ENTRIES), _ENTRY),
        np.empty(rules + 1, np.uint32),
        np.empty(rules + 1, np.uint32),
        np.zeros(1, _SIZE),
    )


@step
def load(tableau: Tableau, gaps: Floats, slack: Floats) -> None:
    """Start on a record, with no unknowns."""
    live = 0
    for index in range(len(gaps)):
        rule = tableau.rules[index]
        set_gap(rule, gaps[index], slack[index])
        rule.pivot, rule.cover = -1, 0
        rule.live = not abs(gaps[index]) <= slack[index]
        tableau.live[live] = index
        live += rule.live
    size = tableau.size[0]
    size.pivots, size.entries, size.live, size.full = 0, 0, live, False


@step
def set_gap(rule: Any, gap: float, slack: float) -> None:
    """Give a rule a new measurement. Unknowns already taken need a `replay` afterwards."""
    rule.measured, rule.slack = gap, slack
    rule.gap, rule.noise = gap, slack + _ARITHMETIC * abs(gap)


@step
def is_broken(rule: Any) -> bool:
    """Whether this is an implied rule that does not hold."""
    return bool((rule.pivot < 0) & (abs(rule.gap) > rule.noise))


@step
def is_explained(tableau: Tableau) -> bool:
    """Whether the unknowns account for every gap."""
    broken = False
    for index in tableau.live[: tableau.size[0].live]:
        broken |= is_broken(tableau.rules[index])
    return not broken


@step
def transform(tableau: Tableau, edges: Edges, column: Integer) -> int:
    """Put a column through the elimination, into `image`; return its best pivot rule.

    The answer is -1 when the column depends on the unknowns. Its image then says on which.
    """
    rules, size = tableau.rules, tableau.size[0]
    for index in tableau.image[: size.image]:
        rules[index].image, rules[index].in_image = 0.0, False
    count = 0
    for edge in range(edges.column_start[column], edges.column_start[column + 1]):
        rule = rules[edges.column_rules[edge]]
        rule.image, rule.in_image = edges.column_weights[edge], True
        tableau.image[count] = edges.column_rules[edge]
        count += 1
    done = -1
    while True:
        upcoming = size.pivots
        for index in tableau.image[:count]:
            upcoming = min(upcoming, rules[index].pivot if rules[index].pivot > done else upcoming)
        size.work += count
        if upcoming == size.pivots:
            break
        done, pivot = upcoming, tableau.pivots[upcoming]
        amount = rules[pivot.rule].image = rules[pivot.rule].image / pivot.weight
        for place in range(pivot.first, pivot.last if amount else pivot.first):
            entry = tableau.entries[place]
            rule = rules[entry.rule]
            tableau.image[count] = entry.rule
            count += not rule.in_image
            rest = rule.image - amount * entry.weight
            rule.image, rule.in_image = rest * (abs(rest) > CANCELLED * abs(rule.image)), True
    size.image = count
    best, best_precision = -1, 0.0
    for index in tableau.image[:count]:
        precision = abs(rules[index].image) / (rules[index].noise + 1e-100)
        if (rules[index].pivot < 0) & (precision > best_precision):
            best, best_precision = index, precision
    return best


@step
def push(tableau: Tableau, edges: Edges, column: Integer, share: Integer) -> bool:
    """Make a cell unknown, adding `share` to the cover of its rules, unless it is dependent."""
    chosen = transform(tableau, edges, column)
    rules, size = tableau.rules, tableau.size[0]
    size.full |= size.entries + size.image > len(tableau.entries)
    if chosen < 0 or size.full:
        return False
    pivot = tableau.pivots[size.pivots]
    pivot.column, pivot.rule, pivot.weight = column, chosen, rules[chosen].image
    pivot.share, pivot.first, pivot.live = share, size.entries, size.live
    last, live = size.entries, size.live
    for index in tableau.image[: size.image]:
        entry = tableau.entries[last]
        entry.rule, entry.weight = index, rules[index].image
        last += (index != chosen) & (entry.weight != 0)
    for edge in range(edges.column_start[column], edges.column_start[column + 1]):
        rule = rules[edges.column_rules[edge]]
        tableau.live[live] = edges.column_rules[edge]
        live += not rule.live
        rule.live, rule.cover = True, rule.cover + share
    pivot.last, size.entries, size.live = last, last, live
    rules[chosen].pivot = size.pivots
    size.pivots += 1
    _eliminate(rules, tableau.entries, pivot)
    return True


@step
def pop_to(tableau: Tableau, edges: Edges, pivots: int) -> None:
    """Give back the latest unknowns until that many are left."""
    rules, size = tableau.rules, tableau.size[0]
    while size.pivots > pivots:
        size.pivots -= 1
        pivot = tableau.pivots[size.pivots]
        own = rules[pivot.rule]
        own.pivot, own.gap, own.noise = -1, pivot.gap, pivot.noise
        for place in range(pivot.first, pivot.last):
            entry = tableau.entries[place]
            rules[entry.rule].gap, rules[entry.rule].noise = entry.gap, entry.noise
        for edge in range(edges.column_start[pivot.column], edges.column_start[pivot.column + 1]):
            rules[edges.column_rules[edge]].cover -= pivot.share
        for index in tableau.live[pivot.live : size.live]:
            rules[index].live = False
        size.entries, size.live = pivot.first, pivot.live


@step
def replay(tableau: Tableau) -> None:
    """Repeat the elimination after every live rule was measured anew."""
    for place in range(tableau.size[0].pivots):
        _eliminate(tableau.rules, tableau.entries, tableau.pivots[place])


@step
def unfold(tableau: Tableau, mixture: Floats) -> None:
    """Turn a mixture of the tableau's rules into the same mixture of the rules as written."""
    for place in range(tableau.size[0].pivots - 1, -1, -1):
        pivot = tableau.pivots[place]
        total = mixture[pivot.rule]
        bulk = abs(total)
        for index in range(pivot.first, pivot.last):
            part = tableau.entries[index].weight * mixture[tableau.entries[index].rule]
            total -= part
            bulk += abs(part)
        mixture[pivot.rule] = total / pivot.weight * (abs(total) > CANCELLED * bulk)
    tableau.size[0].work += tableau.size[0].entries


@step
def _eliminate(rules: NDArray[Any], entries: NDArray[Any], pivot: Any) -> None:
    own = rules[pivot.rule]
    pivot.gap, pivot.noise = own.gap, own.noise
    error = own.gap / pivot.weight
    noise = own.noise / abs(pivot.weight) + _ARITHMETIC * abs(error)
    own.gap, own.noise = error, noise
    for place in range(pivot.first, pivot.last):
        entry = entries[place]
        rule = rules[entry.rule]
        entry.gap, entry.noise = rule.gap, rule.noise
        rule.gap -= entry.weight * error
        rule.noise += abs(entry.weight) * noise
