"""The network of Kumar, Salavati and Shokrollahi: broken rules vote, and cells step by one."""

import numpy as np

from assocmem.arrays import Floats, Ints
from assocmem.compiled import kernel, step
from assocmem.graph.edges import Edges

# The authors allow 20 rounds per unit of error. The errors are unknown here, so each rule that
# is broken at the start earns that many, which bounds the work whatever the size of the gaps.
_ROUNDS_PER_BROKEN_RULE = 20


def check_limits(alphabet: int | None, rounds: int | None) -> None:
    """Refuse options that no voting decoder can use."""
    if alphabet is not None and alphabet < 2:
        raise ValueError(f"alphabet must have at least 2 values; got {alphabet}.")
    if rounds is not None and rounds < 1:
        raise ValueError(f"rounds must be at least 1; got {rounds}.")


def vote(
    edges: Edges,
    records: Floats,
    gaps: Floats,
    slack: Floats,
    *,
    quorum: float | None,
    alphabet: int | None,
    rounds: int | None,
) -> Floats:
    """The errors found when every cell past `quorum` moves, or with None only the winner."""
    if rounds is None:
        allowed = _ROUNDS_PER_BROKEN_RULE * (np.abs(gaps) > slack).sum(axis=1)
    else:
        allowed = np.full(len(gaps), rounds)
    lowest, highest = (-np.inf, np.inf) if alphabet is None else (0.0, alphabet - 1.0)
    errors = np.zeros(records.shape)
    _vote(
        edges,
        np.array(records, order="C"),
        np.array(gaps, order="C"),
        np.array(slack, order="C"),
        -1.0 if quorum is None else float(quorum),
        lowest,
        highest,
        allowed,
        errors,
    )
    return errors


@kernel
def _vote(
    edges: Edges,
    records: Floats,
    gaps: Floats,
    slack: Floats,
    quorum: float,
    lowest: float,
    highest: float,
    rounds: Ints,
    errors: Floats,
) -> None:
    width = records.shape[1]
    signs = np.empty(gaps.shape[1], np.int64)
    votes, voters = np.empty(width, np.int64), np.empty(width, np.int64)
    movers, moves = np.empty(width, np.int64), np.empty(width)
    landmark = np.empty(width)
    for row in range(len(records)):
        gap, error = gaps[row], errors[row]
        signs[:], votes[:], voters[:] = 0, 0, 0
        for rule in range(len(gap)):
            _recount(edges, rule, gap[rule], slack[row, rule], signs, votes, voters)
        left, since, stride = rounds[row], 0, 1
        landmark[:] = 0.0
        while left > 0:
            left, since, moved = left - 1, since + 1, False
            count = _elect(edges, votes, voters, quorum, movers)
            for k in range(count):
                value = records[row, movers[k]] - error[movers[k]]
                wanted = value - (1.0 if votes[movers[k]] > 0 else -1.0)
                clipped = min(max(wanted, lowest), highest)
                moves[k] = np.sign(votes[movers[k]]) if clipped == wanted else value - clipped
                moved |= moves[k] != 0
            if not moved:
                break
            for k in range(count):
                column = movers[k]
                error[column] += moves[k]
                for edge in range(edges.column_start[column], edges.column_start[column + 1]):
                    at = edges.column_rules[edge]
                    gap[at] -= edges.column_weights[edge] * moves[k]
                    _recount(edges, at, gap[at], slack[row, at], signs, votes, voters)
            # Most failures are cycles. Brent's test finds them, and whole turns are skipped.
            same = True
            for column in range(width):
                same &= landmark[column] == error[column]
                if since == stride:
                    landmark[column] = error[column]
            if same:
                left %= since
            if since == stride:
                since, stride = 0, 2 * stride


@step
def _recount(
    edges: Edges, rule: int, gap: float, slack: float, signs: Ints, votes: Ints, voters: Ints
) -> None:
    """Pass a change in the sign of one rule's gap on to its columns."""
    sign = 1 if gap > slack else -1 if gap < -slack else 0
    if sign != signs[rule]:
        swing, joined = sign - signs[rule], abs(sign) - abs(signs[rule])
        signs[rule] = sign
        for edge in range(edges.rule_start[rule], edges.rule_start[rule + 1]):
            votes[edges.rule_columns[edge]] += swing if edges.rule_weights[edge] > 0 else -swing
            voters[edges.rule_columns[edge]] += joined


@step
def _elect(edges: Edges, votes: Ints, voters: Ints, quorum: float, movers: Ints) -> int:
    """List the columns that move this round, and return how many there are."""
    count, strongest = 0, 0.0
    for column in range(len(votes)):
        if votes[column] == 0:
            continue
        degree = edges.column_start[column + 1] - edges.column_start[column]
        if quorum >= 0:
            if voters[column] / degree > quorum:
                movers[count] = column
                count += 1
        elif abs(votes[column]) / degree > strongest:
            movers[0], count, strongest = column, 1, abs(votes[column]) / degree
    return count
