"""The approximate complement: directions in which rounded or damaged records barely vary."""

from collections.abc import Iterator

import numpy as np

from assocmem.arrays import Floats
from assocmem.learning.nullspace.span import DEPENDENT

# Within the bulk of a spectrum, neighbouring eigenvalues differ by far less than this ratio.
_LEAST_JUMP = 1.25
# Exact, rounded and damaged rules can each end in a jump of their own.
_MOST_JUMPS = 3


def below_jumps(table: Floats, known: int) -> Iterator[tuple[Floats, float]]:
    """Ever larger bases of more than `known` rows, each with the standard error of its entries.

    Each holds the eigenvectors below a jump in the spectrum of a standardised table.
    """
    count, width = table.shape
    covariance = table.T @ table / count
    variances = np.linalg.eigvalsh(covariance).clip(DEPENDENT)
    jumps = variances[1 : width // 2 + 1] / variances[: width // 2]
    vectors = None
    for _ in range(_MOST_JUMPS):
        if jumps[known:].max(initial=0.0) < _LEAST_JUMP:
            return
        known += 1 + int(jumps[known:].argmax())
        vectors = np.linalg.eigh(covariance).eigenvectors if vectors is None else vectors
        quiet, loud = variances[known - 1], variances[known:]
        # First-order perturbation of eigenvectors by sampling (Anderson, 1963).
        drift = quiet * loud / (loud - variances[:known].mean()) ** 2 / count
        yield vectors[:, :known].T, float(np.sqrt(np.median(vectors[:, known:] ** 2 @ drift)))
