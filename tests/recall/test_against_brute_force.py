"""Statuses, repairs and suspects of tiny rule sets, against the promise read literally."""

from itertools import combinations

import numpy as np
import pytest
import scipy.linalg
from scipy.sparse.csgraph import connected_components

import assocmem as am

PRECEDENCE = ["failed", "ambiguous", "repaired", "clean", "unchecked"]


def rank(matrix):
    return np.linalg.matrix_rank(matrix) if matrix.size else 0


def solve(matrix, record, unknown):
    """The record with its unknown cells solved for, or None if no values fit."""
    solved = record.copy()
    solved[unknown] = 0
    if unknown:
        solved[unknown] = np.linalg.lstsq(matrix[:, unknown], -matrix @ solved)[0]
    return solved if np.abs(matrix @ solved).max() < 1e-8 else None


def is_forced(matrix, cell, unknown):
    return rank(matrix[:, unknown]) > rank(matrix[:, [c for c in unknown if c != cell]])


def judge_group(matrix, record, trust):
    """The status of one group, its new values, its suspects and its confirmed fills."""
    blanks = np.flatnonzero(np.isnan(record)).tolist()
    free = [c for c in range(len(record)) if c not in blanks and trust[c] < np.inf]
    subsets = [list(s) for size in range(rank(matrix) + 1) for s in combinations(free, size)]
    lightest, weight = [], np.inf
    for subset in sorted(subsets, key=lambda subset: trust[subset].sum()):
        if trust[subset].sum() > weight:
            break
        if (solved := solve(matrix, record, blanks + subset)) is not None:
            lightest.append((subset, solved))
            weight = trust[subset].sum()
    if not lightest:
        return "failed", record, set(), set()
    values, first = record.copy(), lightest[0][1]
    blamed = sorted({cell for subset, _ in lightest for cell in subset})
    doubted = {c for c in blamed if any(abs(other[c] - first[c]) > 1e-8 for _, other in lightest)}
    filled = [cell for cell in blanks if is_forced(matrix, cell, blanks + blamed)]
    changed = [cell for cell in blamed if cell not in doubted] + filled
    values[changed] = first[changed]
    confirmed = {
        cell
        for cell in filled
        if all(is_forced(matrix, cell, sorted({*blanks, *blamed, other})) for other in free)
    }
    checkable = rank(matrix) > rank(matrix[:, blanks])
    status = "repaired" if changed else "clean" if checkable else "unchecked"
    return "ambiguous" if doubted else status, values, doubted, confirmed


def judge(matrix, record, trust):
    values, statuses, suspects, confirmed = record.copy(), ["unchecked"], set(), set()
    _, groups = connected_components(np.abs(matrix) @ np.abs(matrix).T)
    for group in set(groups):
        rules = matrix[groups == group]
        if len(columns := np.flatnonzero(rules.any(axis=0))):
            status, values[columns], doubted, sure = judge_group(
                rules[:, columns], record[columns], trust[columns]
            )
            statuses.append(status)
            suspects |= set(columns[list(doubted)])
            confirmed |= set(columns[list(sure)])
    return min(statuses, key=PRECEDENCE.index), values, suspects, confirmed


def tiny_case(rng):
    m, n = rng.integers(1, 6), rng.integers(2, 9)
    matrix = rng.choice([-2.0, -1, -1, 1, 1, 3], (m, n)) * (rng.random((m, n)) < 0.55)
    if rng.random() < 0.3:
        matrix = np.vstack([matrix, rng.integers(-1, 2, m) @ matrix])
    basis = scipy.linalg.null_space(matrix)
    records = rng.normal(0, 10, (4, basis.shape[1])) @ basis.T * (rng.random() < 0.7)
    records -= records @ matrix.T @ np.linalg.pinv(matrix).T
    records[np.abs(records) < 1e-12] = 0
    records += rng.integers(-3, 4, records.shape) * (rng.random(records.shape) < 0.25)
    records[rng.random(records.shape) < rng.choice([0, 0.25])] = np.nan
    return matrix, records


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_tiny_rule_sets_agree_with_brute_force(seed, weighted):
    rng, seen = np.random.default_rng([seed, weighted]), set()
    for _ in range(250):
        matrix, records = tiny_case(rng)
        trust = rng.choice([0.5, 1, 1, 2, np.inf] if weighted else [1.0], matrix.shape[1])
        result = am.Memory(matrix).recall(records, trust=trust)
        for row, record in enumerate(records):
            status, values, suspects, confirmed = judge(matrix, record, trust)
            case = f"{matrix!r} {record.tolist()} {trust}"
            assert result.status[row] == status, case
            np.testing.assert_allclose(result.values[row], values, atol=1e-7, err_msg=case)
            assert {s.column for s in result.suspects if s.row == row} == suspects, case
            fills = [c for c in result.changes if c.row == row and c.kind == "filled"]
            assert {c.column for c in fills if c.confirmed} == confirmed, case
            seen.add(status)
    assert seen >= {"ambiguous", "repaired", "clean", "unchecked"}
