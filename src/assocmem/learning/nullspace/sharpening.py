"""Move nearly sparse vectors of a row space onto the exactly sparse ones beside them."""

import numpy as np
from scipy.linalg.lapack import dposv

from assocmem.arrays import Floats
from assocmem.learning.nullspace.balance import Balanced
from assocmem.learning.nullspace.rotation import Singles

ROUGH = 8
EXACT = 8
C1 = 2.5
C2 = 3.5


def sharpen(rows: Singles, space: Balanced) -> Floats:
    """The sparse vectors that `rows` lead to, with exact zeros; rows that lead nowhere drop out."""
    return _settle(_shrink(rows, space.basis.astype(np.float32)).astype(np.float64), space)


def _shrink(rows: Singles, basis: Singles) -> Singles:
    """Drop the small entries and project back onto the space, with a falling threshold."""
    sizes = np.abs(rows)
    threshold = 0.3 * sizes.max(axis=1, keepdims=True)
    for _ in range(ROUGH):
        kept = rows * (sizes > threshold)
        rows = (kept @ basis.T) @ basis
        rows /= np.sqrt(np.vecdot(rows, rows))[:, None]
        sizes = np.abs(rows)
        threshold = np.maximum(0.7 * threshold, C1 * 1.48 * _median(sizes))
    return rows * (sizes > threshold)


def _median(sizes):
    middle = sizes.shape[1] // 2
    return np.partition(sizes, middle, axis=1)[:, middle, None]


def _settle(rows: Floats, space: Balanced) -> Floats:
    """Solve for the vector that vanishes off each row's support, and revise the support."""
    height, width = space.basis.shape
    columns = np.ascontiguousarray(space.basis.T)
    most = (width - height) * 2 // 3
    settled = [rows[:0]]
    stray = np.full(len(rows), 1e-3)
    for _ in range(EXACT):
        terms = np.count_nonzero(rows, axis=1)
        hopeful = (terms > 0) & (terms <= most)
        rows, stray = rows[hopeful], stray[hopeful]
        if not len(rows):
            break
        inside = rows != 0
        rows = np.array([_closest(*pair, columns) for pair in zip(rows, stray)]) @ space.basis
        rows /= np.sqrt(np.vecdot(rows, rows))[:, None]
        sizes = np.abs(rows)
        outside = sizes * ~inside
        stray = np.vecdot(outside, outside)
        floor = space.floor(rows)
        done = ~(outside > floor).any(axis=1)
        settled.append(rows[done] * (sizes[done] > floor[done]))
        threshold = C2 * np.sqrt(stray / (width - inside.sum(axis=1)))[:, None]
        rows, stray = (rows * (sizes > threshold))[~done], stray[~done]
    return np.vstack(settled)


def _closest(row: Floats, stray: float, columns: Floats) -> Floats:
    """The coordinates of a vector near `row` with the least weight off its support."""
    support = row.nonzero()[0]
    block = columns[support]
    system = -(block @ block.T)
    system.flat[:: len(support) + 1] += 1 + 1e-9 + 0.1 * stray
    weights = row[support]
    factor, weights, _ = dposv(system, weights)
    weights = dpotrs(factor, weights)[0]
    return np.asarray(weights @ block)


from scipy.linalg.lapack import dpotrs
