"""The means, spreads and correlations of a block of records."""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg.blas import dsyrk

from assocmem.arrays import Floats, Ints

# Records are centred so many at a time: enough for BLAS to reach full speed, in bounded memory.
_CHUNK_ROWS, _CHUNK_CELLS = 1024, 2**23


class Moments(NamedTuple):
    """A column in standard units is `(column - mean) / spread`."""

    count: int  # type: ignore[assignment]
    mean: Floats
    spread: Floats
    correlation: Floats
    """Valid above the diagonal. The rest is lent out, to hold the matrix's Cholesky factor."""

    @classmethod
    def of(cls, records: Floats) -> Self:
        """The moments of records without blanks. A constant column correlates with nothing."""
        count, width = records.shape
        low, high = records.min(axis=0), records.max(axis=0)
        mean = records.mean(axis=0).clip(low, high)
        reach = np.where(high > low, high - low, 1.0)  # Keeps the squares from overflowing.
        gram = np.zeros((width, width), order="F")
        chunk = max(_CHUNK_ROWS, _CHUNK_CELLS // max(width, 1))
        for start in range(0, count, chunk):
            centred = np.subtract(records[start : start + chunk], mean, order="F")
            centred /= reach
            gram = dsyrk(1 / count, centred, 1.0, gram, trans=1, lower=True, overwrite_c=True)
        spread = np.where(high > low, np.sqrt(gram.diagonal()), 1.0)
        gram /= spread
        gram /= spread[:, None]
        _mirror(gram)
        return cls(count, mean, spread * reach, gram)

    def among(self, columns: Ints) -> Floats:
        """The full correlation matrix of some columns."""
        row, column = columns[:, None], columns
        above = self.correlation[np.minimum(row, column), np.maximum(row, column)]
        return np.where(row == column, 1.0, above)

    def gaps(self, records: Floats, rules: Floats) -> Floats:
        """Each record's gap under each rule, for rules in standard units."""
        weights = (rules / self.spread).T
        return records @ weights - self.mean @ weights


def _mirror(square: Floats) -> None:
    """Copy the lower triangle over an upper one of zeros, in strips, with no full copy."""
    for start in range(0, len(square), 64):
        strip = slice(start, start + 64)
        square[strip, start + 64 :] = square[start + 64 :, strip].T
        square[strip, strip] += np.tril(square[strip, strip], -1).T
