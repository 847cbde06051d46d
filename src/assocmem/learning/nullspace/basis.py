"""The sparsest basis of a row space: rotate, sharpen and eliminate until nothing new turns up."""

import numpy as np
import scipy.linalg

from assocmem.arrays import Floats, Ints
from assocmem.learning.nullspace.balance import ZERO_WITHIN, Balanced, balance
from assocmem.learning.nullspace.elimination import eliminate
from assocmem.learning.nullspace.rotation import rotate
from assocmem.learning.nullspace.sharpening import sharpen


def sparsest_basis(rows: Floats, rng: np.random.Generator, noise: float = 1e-12) -> Floats:
    """A basis of the span of independent `rows`, as sparse as can be found, sparsest first.

    Each vector has length 1 and exact zeros. `noise` is the standard error of an entry of such
    a vector. What part of the space has no sparse basis comes last, in echelon form.
    """
    if not len(rows):
        return np.zeros(rows.shape)
    space = balance(rows / np.linalg.norm(rows, axis=1, keepdims=True), noise)
    found = _search(space, rng)
    basis = np.zeros(rows.shape)
    basis[:, space.columns] = _unit(np.vstack([found, _rest(found, space)]) / space.scale)
    eliminate(basis, ZERO_WITHIN * noise)
    return basis[np.argsort(np.count_nonzero(basis, axis=1), kind="stable")]


def _search(space: Balanced, rng: np.random.Generator) -> Floats:
    found = space.basis[:0]
    idle = 0
    while len(found) < len(space.basis) and idle < 2:
        missing = _missing(found, space).astype(np.float32)
        rows = np.vstack([found, sharpen(rotate(missing, rng), space)])
        rows = rows[_independent(rows, space)]
        idle = idle + 1 if len(rows) <= len(found) else 0
        found = rows
    return found


def _missing(found: Floats, space: Balanced) -> Floats:
    """An orthonormal basis of the part of the space that is orthogonal to `found`."""
    if not len(found):
        return space.basis
    turn = np.linalg.qr(space.basis @ found.T, mode="complete").Q
    return np.asarray(turn[:, len(found) :].T @ space.basis)


def _independent(rows: Floats, space: Balanced) -> Ints:
    """The sparsest independent rows, by a Cholesky factorisation that skips dependent ones."""
    order = np.argsort(np.count_nonzero(rows, axis=1), kind="stable")
    gram = (rows @ rows.T)[np.ix_(order, order)]
    least = max(
        1e-8, 4 * float(np.square(space.floor(rows) * (rows != 0)).sum(axis=1).max(initial=0)) / 36
    )
    factor = np.zeros(gram.shape)
    kept: list[int] = []
    for index in range(len(rows)):
        rank = len(kept)
        column = gram[index, index:] - factor[index:, :rank] @ factor[index, :rank]
        if column[0] > least and rank < len(space.basis):
            factor[index:, rank] = column / np.sqrt(column[0])
            kept.append(index)
    return order[kept]


def _rest(found: Floats, space: Balanced) -> Floats:
    """Vectors that complete `found` to a basis, each with a zero for every other vector."""
    if len(found) == len(space.basis):
        return found[:0]
    missing = _missing(found, space)
    taken = _pivots(found)
    if len(found):
        missing = missing - np.linalg.solve(found[:, taken].T, missing[:, taken].T).T @ found
    rest = _unit(np.linalg.solve(missing[:, _pivots(missing)], missing))
    return np.asarray(rest * (np.abs(rest) > space.floor(rest)))


def _pivots(rows: Floats) -> Ints:
    return np.asarray(scipy.linalg.qr(rows, mode="r", pivoting=True)[1][: len(rows)])


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))
