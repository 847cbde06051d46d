"""Move nearly sparse vectors of a row space onto the exactly sparse ones beside them."""

import numpy as np
from scipy.linalg.lapack import dposv, dpotrs, dpstrf

from assocmem.arrays import Floats
from assocmem.learning.nullspace.balance import Balanced, unit
from assocmem.learning.nullspace.rotation import Singles

# Enough for the threshold to fall to a tenth; settling picks up the smaller weights.
_SHRINKING_STEPS = 6
# Enough for the support to show, which is all that settling needs.
_L1_STEPS = 60
# Each round finds weights about ten times smaller than the last did.
_SETTLING_ROUNDS = 10
# An entry joins the support at this many standard deviations. One that joins in error costs
# nothing: it comes out as zero.
_JOINS_AT = 3.5
# A vector with less than this share of its squared length off a support lies within it.
_NO_LEAK = 1e-13


def shrink(rows: Singles, basis: Singles) -> Singles:
    """Drop the small entries and project back onto the space, with a falling threshold."""
    sizes = np.abs(rows)
    threshold = 0.3 * sizes.max(axis=1, keepdims=True)
    for _ in range(_SHRINKING_STEPS):
        rows = unit((rows * (sizes > threshold)) @ basis.T) @ basis
        sizes = np.abs(rows)
        threshold = np.maximum(0.7 * threshold, _background(sizes))
    return np.asarray(rows * (sizes > threshold))


def least_l1(rows: Singles, basis: Singles) -> Singles:
    """For each row, roughly the vector of least l1 norm that has product 1 with it.

    This is ER-SpUD's linear program, solved for all rows at once by ADMM. It is slower than
    `shrink`, but cannot drift to a rule that is orthogonal to the row, and so already known.
    """
    anchors = unit(rows @ basis.T)
    threshold = 0.5 * basis.shape[1] ** -0.5
    misfit = np.zeros_like(rows)
    for _ in range(_L1_STEPS):
        pushed = rows + misfit
        misfit = pushed.clip(-threshold, threshold)
        coordinates = (pushed - 2 * misfit) @ basis.T
        coordinates += (1 - np.vecdot(coordinates, anchors))[:, None] * anchors
        rows = coordinates @ basis
    sizes = np.abs(rows)
    return np.asarray(rows * (sizes > np.maximum(_background(sizes), 0.1 * threshold)))


def _background(sizes: Singles) -> Singles:
    """2.5 standard deviations of each row's would-be zeros, judged by the median."""
    middle = sizes.shape[1] // 2
    return 3.7 * np.partition(sizes, middle, axis=1)[:, middle, None]


def settle(guesses: Singles, space: Balanced) -> Floats:
    """The exactly sparse vectors that some guesses lead to. A guess may lead to none.

    Each round solves for the vector that vanishes off a guess's support, and revises the support.
    """
    rows = guesses.astype(np.float64)
    height, width = space.basis.shape
    columns = space.basis.T
    # Any width - height + 1 columns hold some vector, so a sparse one must have clearly fewer.
    most = (width - height) * 2 // 3
    settled = [rows[:0]]
    stray = np.full(len(rows), 1e-6)
    for _ in range(_SETTLING_ROUNDS):
        terms = np.count_nonzero(rows, axis=1)
        hopeful = (terms > 0) & (terms <= most)
        rows, stray, terms = rows[hopeful], stray[hopeful], terms[hopeful]
        if not len(rows):
            break
        outside = rows == 0
        coordinates = [_closest(*pair, columns) for pair in zip(rows, stray, strict=True)]
        rows = unit(np.array(coordinates)) @ space.basis
        sizes = np.abs(rows)
        floor = space.floor(rows)
        done = ~((sizes > floor) & outside).any(axis=1)
        settled.append((rows * (sizes > space.headroom * floor))[done])
        rows, sizes, outside, terms = rows[~done], sizes[~done], outside[~done], terms[~done]
        stray = np.vecdot(sizes * outside, sizes)
        rows *= sizes > _JOINS_AT * np.sqrt(stray / (width - terms))[:, None]
    return np.vstack(settled)


def _closest(row: Floats, stray: float, columns: Floats) -> Floats:
    """The coordinates of a vector near `row` with the least weight off its support.

    This is inverse iteration, damped by the weight that strayed off the support last time, so
    that a short rule inside the support cannot take over before `row` has become exact.
    """
    support = (row != 0).nonzero()[0]
    block = columns[support]
    system = _leakage(block, 1e-11 + 0.1 * stray)
    factor, weights, _ = dposv(system, row[support], overwrite_a=True)
    for _ in range(2):
        weights = dpotrs(factor, weights)[0]
    return np.asarray(weights @ block)


def parts_of_mixtures(rows: Floats, space: Balanced) -> Singles:
    """Guesses at the rules inside those rows whose support holds more than one."""
    parts = [rows[:0]]
    for row in rows:
        support = (row != 0).nonzero()[0]
        leakage = _leakage(space.basis.T[support], 0.0)
        _, order, rank, _ = dpstrf(leakage, tol=_NO_LEAK * len(support))
        if len(support) - rank > 1:
            # In echelon form, each part is zero in a column of every other.
            solved, free = order[:rank] - 1, order[rank:] - 1
            part = np.zeros((len(free), len(row)))
            part[:, support[free]] = np.eye(len(free))
            coupling = leakage[np.ix_(solved, free)]
            part[:, support[solved]] = -np.linalg.solve(leakage[np.ix_(solved, solved)], coupling).T
            parts.append(unit(part) * (np.abs(unit(part)) > 1e-7))
    return np.vstack(parts).astype(np.float32)


def _leakage(block: Floats, damping: float) -> Floats:
    """The quadratic form for how much of a vector on some columns lies outside the space."""
    form = -(block @ block.T)
    form.flat[:: len(form) + 1] += 1 + damping
    return form.T
