"""Exact search for every lightest explanation.

A broken implied rule must contain a wrong cell, so the search tries each of its cells in turn
and then bars it. It deepens one cell at a time, and its work is bounded by a count.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Bools, Floats, Integer
from assocmem.compiled import step
from assocmem.graph.edges import Edges, Indices
from assocmem.recall.verdict.pool import TIE, Pool, offer
from assocmem.recall.verdict.tableau import (
    CANCELLED,
    Tableau,
    is_broken,
    is_explained,
    pop_to,
    push,
    unfold,
)

DEEPEST = 24
GIVEN = np.int64(2)
"""The share with which to push a cell that is unknown before the search starts."""
_CHOSEN = np.int64(1)  # numba would compile `push` anew for each plain literal.

_LEVEL = np.dtype(
    [("first", "i8"), ("next", "i8"), ("last", "i8"), ("needy", "i8"), ("weight", "f8")]
)


class Search(NamedTuple):
    """Scratch space. `barred`, `mixture` and `terms` are all zero between searches."""

    levels: NDArray[Any]
    choices: Indices
    barred: Bools
    mixture: Floats
    terms: Floats
    widest: int
    """The most rules that any column has."""


def new_search(edges: Edges, widest: int) -> Search:
    """Scratch space for searches in this graph."""
    rules, columns = len(edges.rule_start) - 1, len(edges.column_start) - 1
    return Search(
        np.empty(DEEPEST + 1, _LEVEL),
        np.empty(DEEPEST * columns, np.uint32),
        np.zeros(columns, np.bool_),
        np.zeros(rules),
        np.zeros((columns, 2)),
        widest,
    )


@step
def search_lightest(
    search: Search,
    tableau: Tableau,
    edges: Edges,
    pool: Pool,
    blanks: int,
    trust: Floats,
    least_trust: float,
    deepest: Integer,
    budget: Integer,
) -> bool:
    """Offer the pool every explanation that adds at most `deepest` cells to the unknowns.

    Returns whether no explanation as light as the pool's can have been missed.
    """
    size = tableau.size[0]
    given, deadline = size.pivots, size.work + budget
    if is_explained(tableau):
        offer(pool, tableau, blanks, trust)
        return True
    root = search.levels[0]
    root.first, root.needy, root.weight = 0, 0, 0.0
    for place in range(blanks, given):
        root.weight += trust[tableau.pivots[place].column]
    faintest = np.inf
    for index in tableau.live[: size.live]:
        if is_broken(tableau.rules[index]):
            root.needy += tableau.rules[index].cover == 0
            faintest = min(faintest, abs(tableau.rules[index].gap))
    negligible = faintest * 1e-6

    for cells in range(max(1, -(-root.needy // search.widest)), min(int(deepest), DEEPEST) + 1):
        depth, cut_short = 0, False
        _list_choices(search, tableau, edges, root)
        while depth >= 0:
            level = search.levels[depth]
            if level.next == level.last or size.work > deadline:
                for column in search.choices[level.first : level.next]:
                    search.barred[column] = False
                depth -= 1
                pop_to(tableau, edges, given + max(depth, 0))
                continue
            column = search.choices[level.next]
            level.next += 1
            search.barred[column] = True
            weight, heaviest = level.weight + trust[column], pool.size[0].weight * (1 + TIE)
            if weight > heaviest or weight == np.inf:
                continue
            needy = level.needy + _change_in_needy(tableau, edges, column, negligible)
            room_for_more = weight + least_trust <= heaviest
            if needy > (cells - depth - 1) * search.widest:
                cut_short |= room_for_more
            elif push(tableau, edges, column, _CHOSEN):
                size.work += size.live
                if is_explained(tableau):
                    offer(pool, tableau, blanks, trust)
                    size.work += pool.size[0].explanations
                elif room_for_more and depth + 1 < cells:
                    depth += 1
                    below = search.levels[depth]
                    below.first, below.needy, below.weight = level.last, needy, weight
                    _list_choices(search, tableau, edges, below)
                else:
                    cut_short |= room_for_more
                pop_to(tableau, edges, given + depth)
        if size.work > deadline or size.full or pool.size[0].full:
            return False
        if not cut_short or root.weight + (cells + 1) * least_trust > pool.size[0].weight * (
            1 + TIE
        ):
            return True
    return False


@step
def _change_in_needy(tableau: Tableau, edges: Edges, column: int, negligible: float) -> int:
    """A rule needs another wrong cell if it is broken and has none, or holds and has just one."""
    change = 0
    for edge in range(edges.column_start[column], edges.column_start[column + 1]):
        rule = tableau.rules[edges.column_rules[edge]]
        broken = abs(rule.measured) > rule.slack
        strict = (not broken) & (rule.slack < negligible)  # Wide slack can hide a lone error.
        change += (rule.cover == 0) * (strict - broken) - ((rule.cover == 1) & strict)
    tableau.size[0].work += edges.column_start[column + 1] - edges.column_start[column]
    return change


@step
def _list_choices(search: Search, tableau: Tableau, edges: Edges, level: Any) -> None:
    """List the cells of the broken implied rule that seems to have the fewest."""
    live = tableau.live[: tableau.size[0].live]
    chosen, fewest = 0, np.inf
    for index in live:
        rule = tableau.rules[index]
        if is_broken(rule):
            terms = (edges.rule_start[index + 1] - edges.rule_start[index]) * (1.0 + 4 * rule.cover)
            if terms < fewest:
                chosen, fewest = index, terms
    search.mixture[chosen] = 1.0
    unfold(tableau, search.mixture)
    listed = level.first
    for index in live:
        amount, search.mixture[index] = search.mixture[index], 0.0
        if amount:
            for edge in range(edges.rule_start[index], edges.rule_start[index + 1]):
                column, part = edges.rule_columns[edge], amount * edges.rule_weights[edge]
                if search.terms[column, 1] == 0:
                    search.choices[listed] = column
                    listed += 1
                search.terms[column, 0] += part
                search.terms[column, 1] += abs(part) + 1e-300
            tableau.size[0].work += edges.rule_start[index + 1] - edges.rule_start[index]
    level.next = level.last = level.first
    for column in search.choices[level.first : listed]:
        present = abs(search.terms[column, 0]) > CANCELLED * search.terms[column, 1]
        search.terms[column, 0] = search.terms[column, 1] = 0.0
        search.choices[level.last] = column
        level.last += present & (not search.barred[column])
