"""Turn an orthonormal basis toward sparsity by maximising the sum of cubed entries."""

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]

_MOST_STEPS = 100
# Sharpening finishes the job, so stop once a step gains less than this share.
_LEAST_GAIN = 2e-3
SHIFT = 0.5


def rotate(basis: Singles, rng: np.random.Generator) -> Singles:
    """Orthonormal rows with the span of `basis`, each close to a sparse vector if it has any."""
    height, width = basis.shape
    strength = np.square(basis).sum(axis=0)
    starts = np.argsort(rng.exponential(size=width) / (strength + 1e-30))[:height]
    turn = basis[:, starts].T
    turn = turn + 0.1 * np.sqrt(np.mean(turn**2)) * rng.standard_normal(turn.shape, np.float32)
    reached = 0.0
    for step in range(_MOST_STEPS):
        turn = _nearest_orthogonal(turn)
        rows = turn @ basis
        pull = np.abs(rows)
        drift = 2 * SHIFT * pull.mean(axis=1, keepdims=True)
        pull *= rows
        cubes = float(np.vdot(pull, rows))
        if abs(cubes - reached) < _LEAST_GAIN * cubes:
            break
        reached = cubes
        turn = pull @ basis.T - drift * turn
    rotate.steps = step
    return rows


def _nearest_orthogonal(square: Singles) -> Singles:
    """The polar factor by Newton-Schulz steps, which are many times faster than an SVD."""
    square = square / np.linalg.norm(square, axis=1, keepdims=True)
    for _ in range(30):
        gram = square @ square.T
        if _ == 0:
            probe = np.ones(len(gram), np.float32)
            for k in range(8):
                probe = gram @ probe
                top = np.linalg.norm(probe)
                probe /= top
            top *= 0.6
            gram /= top
            square /= np.sqrt(top)
        elif np.trace(gram) > 0.995 * len(gram) and gram.diagonal().min() > 0.97:
            break
        square = 1.5 * square - 0.5 * (gram @ square)
    return square
