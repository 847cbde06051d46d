"""Turn an orthonormal basis toward sparsity. Single precision is enough for that."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]

# Climbing takes 10 to 30 steps where it works at all.
_MOST_CLIMBING_STEPS = 50
# Sharpening finishes the job, so climbing stops once a step gains less than this share.
_LEAST_GAIN = 5e-3
# Roaming shrinks each entry toward zero, and caps it, at these multiples of the typical entry.
# They, and the share of its past misfit that it remembers, won a grid search on ±1 weights with
# a fifth of the entries non-zero, the hardest case that can be solved.
_SHRINK, _CAP, _MEMORY = 1.25, 2.4, 0.7
# A look at the result costs about as much as 20 steps.
_STEPS_PER_LOOK = 60
# Rows count as orthonormal once each has this squared length: the next step corrects the rest.
_ORTHOGONAL = 0.9


def climb(basis: Singles, rng: np.random.Generator) -> Singles:
    """Orthonormal rows with the span of `basis` that maximise the sum of |entry|³, locally."""
    if len(basis) == 1:  # It has nowhere to turn, and its gradient can vanish.
        return basis
    turn, reached = _start(basis, rng), 0.0
    for _ in range(_MOST_CLIMBING_STEPS):
        turn = _nearest_orthogonal(turn)
        rows = turn @ basis
        pull = np.abs(rows)
        # Part of the gradient only points back at the row itself, and slows the turn.
        inertia = 1.5 * pull.mean(axis=1, keepdims=True)
        pull *= rows
        cubes = float(np.vdot(pull, rows))
        if abs(cubes - reached) < _LEAST_GAIN * cubes:
            break
        turn, reached = pull @ basis.T - inertia * turn, cubes
    return rows


def roam(basis: Singles, steps: int, rng: np.random.Generator) -> Iterator[Singles]:
    """Ever sparser orthonormal rows, from a search that does not rest in local optima.

    It alternates between the nearest sparse rows and the nearest orthonormal ones, and is pushed
    on by the misfit that it has met so far (ADMM with a fading multiplier).
    """
    typical = basis.shape[1] ** -0.5
    column_lengths = _lengths(basis.T)
    rows = _nearest_orthogonal(_start(basis, rng)) @ basis
    misfit = np.zeros_like(rows)
    for step in range(1, steps + 1):
        misfit += rows
        sparse = misfit.clip(-_CAP * typical, _CAP * typical)
        sparse -= sparse.clip(-_SHRINK * typical, _SHRINK * typical)
        sparse *= column_lengths / _lengths(sparse.T)
        sparse /= _lengths(sparse)[:, None]
        misfit -= sparse
        misfit *= _MEMORY
        rows = _nearest_orthogonal((sparse - misfit) @ basis.T) @ basis
        if step % _STEPS_PER_LOOK == 0:
            yield rows


def _start(basis: Singles, rng: np.random.Generator) -> Singles:
    """Random columns of the basis: each mixes only the few rules that its column is in."""
    height, width = basis.shape
    chosen = np.argsort(rng.exponential(size=width) / _lengths(basis.T) ** 2)[:height]
    turn = basis[:, chosen].T
    jitter = 0.1 * turn.std() + 1e-3  # Equal columns would otherwise never part.
    return np.asarray(turn + jitter * rng.standard_normal(turn.shape, np.float32))


def _nearest_orthogonal(square: Singles) -> Singles:
    """Roughly the polar factor, by Newton-Schulz steps: many times faster than an SVD."""
    square = square / _lengths(square)[:, None]
    gram = square @ square.T
    # The steps converge if the top eigenvalue is below 3. Put an estimate of it at 1.7.
    probe = gram[np.vecdot(gram, gram).argmax()]
    for _ in range(6):
        probe = gram @ (probe / np.linalg.norm(probe))
    stretch = 1.7 / np.linalg.norm(probe)
    gram *= stretch
    square *= np.sqrt(stretch)
    for _ in range(20):
        square = 1.5 * square - 0.5 * (gram @ square)
        gram = square @ square.T
        if gram.diagonal().min() > _ORTHOGONAL:
            break
    return square


def _lengths(rows: Singles) -> Singles:
    """The length of each row, kept clear of zero."""
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", rows, rows)) + 1e-12)
