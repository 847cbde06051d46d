"""Choose units for the columns in which a row space shows its sparse vectors best."""

from typing import NamedTuple

import numpy as np

from assocmem.arrays import Floats, Ints

# Each pass roughly quarters the spread of the columns' lengths.
_PASSES = 2


class Balanced(NamedTuple):
    """An orthonormal basis of a row space, in units that give its columns similar lengths."""

    basis: Floats
    columns: Ints
    """The columns that are not zero throughout the space; `basis` has only these."""
    scale: Floats
    """What each of those columns was multiplied by."""
    noise: float

    def floor(self, rows: Floats) -> Floats:
        """The size below which each entry of some vectors in the space counts as zero."""
        lengths = np.sqrt(np.square(rows) @ self.scale**-2)
        return np.outer(ZERO_WITHIN * self.noise * lengths, self.scale)


# Six standard errors: among ten million zeros, none is expected to stray further.
ZERO_WITHIN = 6.0


def balance(rows: Floats, noise: float) -> Balanced:
    """Equalise the columns' lengths, so that neither units nor heavy columns sway the search."""
    basis = orthonormal(rows)
    lengths = np.linalg.norm(basis, axis=0)
    columns = np.flatnonzero(lengths > noise * (np.sqrt(len(basis)) + ZERO_WITHIN))
    if len(columns) <= len(basis):
        columns = np.flatnonzero(lengths)
    basis, scale = basis[:, columns], np.ones(len(columns))
    for _ in range(_PASSES):
        stretch = 1 / np.linalg.norm(basis, axis=0)
        scale *= stretch
        basis = orthonormal(basis * stretch)
    return Balanced(basis, columns, scale, noise)


def orthonormal(rows: Floats) -> Floats:
    """Orthonormal rows with the same span. Cholesky is several times faster here than QR."""
    return np.asarray(np.linalg.inv(np.linalg.cholesky(rows @ rows.T)) @ rows)
