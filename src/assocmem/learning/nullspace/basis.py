"""The sparsest basis of a row space: rotate and sharpen until nothing new turns up."""

import numpy as np
import scipy.linalg

from assocmem.arrays import Floats, Ints
from assocmem.learning.nullspace.balance import ZERO_WITHIN, Balanced, balance, unit
from assocmem.learning.nullspace.elimination import eliminate
from assocmem.learning.nullspace.rotation import Singles, climb, roam
from assocmem.learning.nullspace.sharpening import least_l1, parts_of_mixtures, settle, shrink

# Past these ratios of rows to columns, climbing finds next to nothing, and roaming adds nothing.
_CLIMBING_RATIO, _ROAMING_RATIO = 0.6, 0.35
# Roaming is all loss where nothing sparse is left, so its multiplications are limited to a few
# seconds' worth.
_ROAMING_WORK = 5e10
# The search ends after this many rounds without a find, each on at most so many stubborn rows.
_PATIENCE, _STUBBORN = 3, 64
# Settling keeps ten copies of its rows, so it takes them a few at a time.
_BATCH = 128


def sparsest_basis(rows: Floats, rng: np.random.Generator, noise: float = 1e-12) -> Floats:
    """A basis of the span of independent `rows`, as sparse as can be found, sparsest first.

    Each vector has length 1 and exact zeros. `noise` is the standard error of an entry of such
    a vector. What part of the space has no sparse basis comes last, in echelon form.
    """
    if not len(rows):
        return np.zeros(rows.shape)
    space = balance(rows, noise)
    found = _search(space, rng)
    return _thinned(np.vstack([found, _rest(found, space)]), space, len(found) == len(rows))


def sparse_vectors(rows: Floats, rng: np.random.Generator, noise: float) -> Floats:
    """The sparse part of `sparsest_basis` alone."""
    space = balance(rows, noise)
    return _thinned(_search(space, rng), space, True)


def _thinned(vectors: Floats, space: Balanced, even_out: bool) -> Floats:
    """The vectors in the caller's units, after elimination, sparsest first."""
    rows = np.zeros((len(vectors), len(space.used)))
    rows[:, space.used] = unit(vectors / space.scale)
    eliminate(rows, ZERO_WITHIN * space.headroom * space.noise, even_out=even_out)
    return unit(rows[_sparsest_first(rows)])


def _search(space: Balanced, rng: np.random.Generator) -> Floats:
    """Independent sparse vectors. Each round looks in the part of the space still missing."""
    height, width = space.basis.shape
    if height > _CLIMBING_RATIO * width:
        return space.basis[:0]
    basis = space.basis.astype(np.float32)
    found = _extended(space.basis[:0], shrink(climb(basis, rng), basis), space)
    # Where climbing gets few of the rows, roaming does best with all of them still in play.
    if 2 * len(found) < height <= _ROAMING_RATIO * width and not _are_short(found):
        for rows in roam(basis, _roaming_steps(height, width), rng):
            known = len(found)
            found = _extended(found, shrink(rows, basis), space)
            if len(found) == height or height <= 2 * len(found) <= 2 * known:
                break
    idle, most = 0, len(found)  # Among noisy rows the count can fall and rise again, without end.
    while len(found) < height and idle < _PATIENCE:
        missing = _missing(found, space).astype(np.float32)
        found = _extended(found, least_l1(climb(missing, rng)[:_STUBBORN], basis), space)
        idle, most = (0, len(found)) if len(found) > most else (idle + 1, most)
    parts = parts_of_mixtures(found, space)
    return _extended(found, parts, space) if len(parts) else found


def _are_short(found: Floats) -> bool:
    """Whether these are the short rules of an ordinary table, of which climbing misses none."""
    return bool(np.count_nonzero(np.count_nonzero(found, axis=1) <= 8) >= 3)


def _roaming_steps(height: int, width: int) -> int:
    """The more rows a space has, and the fewer columns to each, the longer it takes to solve."""
    return int(
        min(120 + 2500 * height * (height / width) ** 3, _ROAMING_WORK / (height**2 * width))
    )


def _missing(found: Floats, space: Balanced) -> Floats:
    """An orthonormal basis of the part of the space that is orthogonal to `found`."""
    if not len(found):
        return space.basis
    turn = np.linalg.qr(space.basis @ found.T, mode="complete").Q
    return np.asarray(turn[:, len(found) :].T @ space.basis)


def _extended(found: Floats, guesses: Singles, space: Balanced) -> Floats:
    """The sparsest independent vectors among `found` and those that the guesses lead to."""
    batches = np.split(guesses, range(_BATCH, len(guesses), _BATCH))
    rows = np.vstack([found, *(settle(batch, space) for batch in batches)])
    rows = rows[_sparsest_first(rows)]
    coordinates = rows @ space.basis.T
    gram = coordinates @ coordinates.T
    # A dependent row stands off the span of the others by about as much as off the space itself.
    least = 1e-8 + 4 * (np.vecdot(rows, rows) - gram.diagonal()).max(initial=0.0)
    return rows[independent(gram, least)]


def independent(gram: Floats, least: float) -> list[int]:
    """The vectors whose squared distance from the span of those kept before exceeds `least`."""
    factor = np.zeros(gram.shape)
    kept: list[int] = []
    for index in range(len(gram)):  # Cholesky, skipping each vector that adds nothing.
        rank = len(kept)
        column = gram[index, index:] - factor[index:, :rank] @ factor[index, :rank]
        if column[0] > least:
            factor[index:, rank] = column / np.sqrt(column[0])
            kept.append(index)
    return kept


def _rest(found: Floats, space: Balanced) -> Floats:
    """Vectors that complete `found` to a basis, each with a zero for every other vector."""
    if len(found) == len(space.basis):
        return found[:0]
    rest = _missing(found, space)
    if len(found):
        taken = _pivots(found)
        rest = rest - np.linalg.solve(found[:, taken].T, rest[:, taken].T).T @ found
    rest = unit(scipy.linalg.solve(rest[:, _pivots(rest)], rest))
    return np.asarray(rest * (np.abs(rest) > space.headroom * space.floor(rest)))


def _pivots(rows: Floats) -> Ints:
    return np.asarray(scipy.linalg.qr(rows, mode="r", pivoting=True)[1][: len(rows)])


def _sparsest_first(rows: Floats) -> Ints:
    return np.argsort(np.count_nonzero(rows, axis=1), kind="stable")
