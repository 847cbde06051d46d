"""Choose units for the columns in which a row space shows its sparse vectors best."""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Bools, Floats

# Each pass roughly quarters the spread of the columns' lengths.
_PASSES = 2
# Six standard errors: among ten million zeros, none is expected to stray further.
ZERO_WITHIN = 6.0

Real = TypeVar("Real", np.float32, np.float64)


class Balanced(NamedTuple):
    """An orthonormal basis of a row space, in units that give its columns similar lengths."""

    basis: Floats
    """Stored by column, since supports pick columns."""
    used: Bools
    """The columns that are not zero throughout the space; `basis` has only these."""
    scale: Floats
    """What each of those columns was multiplied by."""
    noise: float

    @property
    def headroom(self) -> float:
        """How far above the noise a zero may lie.

        Solving on a support amplifies noise, and below 1e-9 no true weight is at risk.
        """
        return float(np.clip(1e-9 / self.noise, 1, 1000))

    def floor(self, rows: Floats) -> Floats:
        """The most that noise puts in each entry of some vectors in the space."""
        lengths = np.sqrt(np.square(rows) @ self.scale**-2)
        return np.outer(ZERO_WITHIN * self.noise * lengths, self.scale)


def balance(rows: Floats, noise: float) -> Balanced:
    """Equalise the columns' lengths, so that neither units nor heavy columns sway the search."""
    basis = orthonormal(unit(rows))
    lengths = np.linalg.norm(basis, axis=0)
    used = lengths > noise * (np.sqrt(len(basis)) + ZERO_WITHIN)
    # Noise this strong leaves it open which columns take part, and some must.
    if np.square(lengths[~used]).sum() > 0.5:
        used = lengths > 0
    basis, scale = basis[:, used], np.ones(used.sum())
    for _ in range(_PASSES):
        stretch = 1 / np.linalg.norm(basis, axis=0)
        scale *= stretch
        basis = orthonormal(basis * stretch)
    return Balanced(np.asfortranarray(basis), used, scale, noise)


def orthonormal(rows: Floats) -> Floats:
    """Orthonormal rows with the same span. Cholesky is several times faster here than QR."""
    return np.asarray(np.linalg.inv(np.linalg.cholesky(rows @ rows.T)) @ rows)


def unit(rows: NDArray[Real]) -> NDArray[Real]:
    """The rows, each scaled to length 1. A zero row stays zero."""
    lengths = np.sqrt(np.vecdot(rows, rows))
    return np.asarray(rows / np.where(lengths > 0, lengths, 1)[:, None])
