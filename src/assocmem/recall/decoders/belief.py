"""Belief propagation over the integers, for whole errors under whole weights.

Each cell holds a distribution over the errors -A..A. A rule tells each of its cells how well the
others could make up the rest of its gap, by convolving their distributions. The alphabet and a
first error rate come from the gaps' moments; the prior is then re-estimated on every round.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Floats, Ints
from assocmem.compiled import kernel, step, summing_step
from assocmem.graph.edges import Edges, Indices
from assocmem.recall.units import ANY_UNIT, dividing

Singles = NDArray[np.float32]

_LARGEST_ERROR = 12  # With more values, ratios rarely collide and the l0 decoder does as well.
_WIDEST_WINDOW = 384
_ROUNDS = 60
_FLOOR = 1e-9  # No rule may rule a value out for good: the alphabet is only an estimate.
_IGNORED = 1e-7


class _Beliefs(NamedTuple):
    prior: Floats
    """Over the alphabet."""
    messages: Floats
    """From rule to cell, by column edge and error."""
    incoming: Singles
    """From cell to the rule being updated, by term and error."""
    partial: Singles
    """The distributions of that rule's partial sums, by term."""
    rest: Singles


@kernel
def propose_by_belief(
    edges: Edges,
    trust: Floats,
    measured: Floats,
    slack: Floats,
    proposals: Indices,
    sizes: Ints,
) -> None:
    """Propose the likeliest wrong cells for the records whose gaps suit this decoder."""
    terms = np.max(np.diff(edges.rule_start))
    heaviest = int(np.abs(edges.rule_weights).max())
    gaps = np.empty(measured.shape[1])
    for row in range(len(measured)):
        if not _whole_gaps(measured[row], slack[row], gaps):
            continue
        rate, largest = _estimate_errors(edges, gaps)
        reach = heaviest * largest
        window = int(np.nanmax(np.abs(gaps))) + 3 * reach + 16
        if largest == 0 or window > _WIDEST_WINDOW:
            continue
        prior = np.full(2 * largest + 1, rate / (2 * largest))
        prior[largest] = 1 - rate
        beliefs = _Beliefs(
            prior,
            np.ones((len(edges.column_rules), len(prior))),
            np.empty((terms, len(prior)), np.float32),
            np.empty((terms + 1, window + 2 * reach), np.float32),
            np.empty((2, window + 2 * reach), np.float32),
        )
        doubt = _propagate(edges, trust, gaps, beliefs, reach)
        likeliest = np.argsort(-doubt)[: min((doubt > 0.05).sum(), len(gaps) * 3 // 4)]
        sizes[row] = len(likeliest)
        for rank, column in enumerate(likeliest):
            proposals[row, rank] = column


@step
def _whole_gaps(measured: Floats, slack: Floats, gaps: Floats) -> bool:
    """Write the gaps in units of their greatest common divisor, if they are few of them."""
    unit = ANY_UNIT
    for rule, gap in enumerate(measured):
        if abs(gap) > slack[rule]:
            unit = dividing(unit, gap, slack[rule])
    for rule, gap in enumerate(measured):
        gaps[rule] = 0 if abs(gap) <= slack[rule] else np.rint(gap / unit[0])
        if abs(gaps[rule]) > _WIDEST_WINDOW:
            return False
    return bool(unit[0] < np.inf)


@step
def _estimate_errors(edges: Edges, gaps: Floats) -> tuple[float, int]:
    """The share of cells that are wrong and the largest error; 0 for that if there is no hope."""
    seen, holding, terms, energy, spread, nats = 0, 0.5, 0, 0.0, 0.0, 0.0
    for rule, gap in enumerate(gaps):
        if not np.isnan(gap):
            seen, holding, energy = seen + 1, holding + (gap == 0), energy + gap**2
            nats += math.log1p(2 * math.e * abs(gap))
            for weight in edges.rule_weights[edges.rule_start[rule] : edges.rule_start[rule + 1]]:
                terms, spread = terms + 1, spread + weight**2
    rate = min(-math.log(holding / (seen + 1)) * seen / terms, 0.25)
    # Errors uniform on ±1..A have a mean square near (A + 3/4)² / 3. Too large a guess is safe.
    size = math.sqrt(3 * energy / (rate * spread))
    needed = (len(edges.column_start) - 1) * rate * (1 - math.log(rate) + math.log(size + 1))
    hopeless = needed > 1.1 * nats or size > _LARGEST_ERROR
    return rate, 0 if hopeless else int(size + 1)


@kernel
def _propagate(edges: Edges, trust: Floats, gaps: Floats, beliefs: _Beliefs, reach: int) -> Floats:
    """Each cell's probability of being wrong, once the likeliest errors fit or progress stops."""
    prior, zero = beliefs.prior, len(beliefs.prior) // 2
    doubt, belief, tally = np.zeros(len(trust)), np.empty(len(prior)), np.empty(len(prior))
    residual = np.empty(len(gaps))
    for _ in range(_ROUNDS):
        for rule in range(len(gaps)):
            if not np.isnan(gaps[rule]):
                _update_rule(edges, trust, rule, int(gaps[rule]), beliefs, reach, belief)
            residual[rule] = gaps[rule]
        tally[:], moved = 0.0, 0.0
        for column in range(len(trust)):
            _combine(edges, trust, column, -1, beliefs, belief)
            moved += abs(1 - belief[zero] - doubt[column])
            doubt[column], best = 1 - belief[zero], zero
            for value in range(len(prior)):
                tally[value] += belief[value]
                best = value if belief[value] > belief[best] else best
            for edge in range(edges.column_start[column], edges.column_start[column + 1]):
                residual[edges.column_rules[edge]] -= edges.column_weights[edge] * (best - zero)
        if not (np.abs(residual) > 0).any() or moved < 0.02 * (len(trust) - tally[zero]):
            break
        # Signs share their counts, unless the errors clearly lean to one.
        down, up = tally[:zero].sum(), tally[zero + 1 :].sum()
        leaning = (up - down) ** 2 > 4 * (up + down)
        for value in range(len(prior)):
            mirrored = tally[value if leaning else 2 * zero - value]
            prior[value] = (tally[value] + mirrored + 0.1) / (2 * len(trust))
    return doubt


@step
def _combine(
    edges: Edges, trust: Floats, column: int, without: int, beliefs: _Beliefs, belief: Floats
) -> None:
    """A cell's distribution, given what all its rules but one have told it."""
    for value in range(len(belief)):
        free = trust[column] < np.inf or value == len(belief) // 2
        belief[value] = beliefs.prior[value] * free
    for edge in range(edges.column_start[column], edges.column_start[column + 1]):
        if edges.column_rules[edge] != without:
            for value in range(len(belief)):
                belief[value] *= beliefs.messages[edge, value]
    total = 1e-300
    for value in range(len(belief)):
        total += belief[value]
    for value in range(len(belief)):
        belief[value] *= 1 / total


@summing_step
def _update_rule(
    edges: Edges, trust: Floats, rule: int, gap: int, beliefs: _Beliefs, reach: int, belief: Floats
) -> None:
    """Send a rule's messages. Partial sums are tracked in a window that spans 0 and the gap."""
    first, terms = edges.rule_start[rule], edges.rule_start[rule + 1] - edges.rule_start[rule]
    zero, partial = len(belief) // 2, beliefs.partial
    width = np.uint64((abs(gap) + 3 * reach + 16) // 16 * 16)
    origin, inner = reach + (np.int64(width) - gap) // 2, np.uint64(reach)
    for place in range(width + np.uint64(2 * reach)):
        partial[0, place] = beliefs.rest[0, place] = beliefs.rest[1, place] = 0
    partial[0, origin] = beliefs.rest[terms % 2, origin + gap] = 1
    for term in range(terms):
        _combine(edges, trust, edges.rule_columns[first + term], rule, beliefs, belief)
        weight, before, after = (
            int(edges.rule_weights[first + term]),
            partial[term],
            partial[term + 1],
        )
        for place in range(width + np.uint64(2 * reach)):
            after[place] = 0
        for value in range(len(belief)):
            chance = beliefs.incoming[term, value] = np.float32(belief[value])
            if chance > _IGNORED:
                source = np.uint64(reach - weight * (value - zero))
                for place in range(width):
                    after[inner + place] += chance * before[source + place]
        for place in range(width):  # Subnormal numbers are a hundred times slower.
            after[inner + place] += np.float32(1e-15)
    for term in range(terms - 1, -1, -1):
        column, weight = edges.rule_columns[first + term], int(edges.rule_weights[first + term])
        edge = edges.column_start[column]
        while edges.column_rules[edge] != rule:
            edge += np.uint32(1)
        before, later, rest = partial[term], beliefs.rest[(term + 1) % 2], beliefs.rest[term % 2]
        for place in range(width):
            rest[inner + place] = 1e-15
        total = 1e-300
        for value in range(len(belief)):
            source, fit = np.uint64(reach + weight * (value - zero)), np.float32(0)
            chance = beliefs.incoming[term, value] * (beliefs.incoming[term, value] > _IGNORED)
            for place in range(width):
                fit += before[inner + place] * later[source + place]
                rest[inner + place] += chance * later[source + place]
            belief[value] = fit
            total += belief[value]
        for value in range(len(belief)):
            beliefs.messages[edge, value] = belief[value] / total + _FLOOR
