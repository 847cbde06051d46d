"""Scale a fitted rule to the smallest whole weights that its uncertainty allows."""

import numpy as np

from assocmem.arrays import Floats
from assocmem.compiled import kernel

# Five standard errors: among 100,000 fitted weights, none is expected to stray further.
STANDARD_ERRORS = 5.0
# No fit in double precision pins a weight down better than this share of itself.
ROUNDOFF = 1e-13
# The smallest weight is tried as 1, 2, ... up to here, which covers rates such as 1.175.
LARGEST_MULTIPLE = 1000
# A multiple above 1 is believed only if arbitrary weights would fit it this rarely.
CHANCE = 0.01


def whole_weights(weights: Floats, uncertainty: Floats | float = 0.0) -> Floats | None:
    """The smallest whole multiple of `weights`, or None if none fits beyond chance.

    `uncertainty` is each weight's standard error: 0 for one that was held fixed or is exact.
    Signs and zeros are kept.

    >>> whole_weights(np.array([1.0, -0.6668, 0.0, 1.3331]), 1e-4)
    array([ 3., -2.,  0.,  4.])
    """
    terms = np.flatnonzero(weights)
    if not terms.size:
        return None
    sizes = np.abs(weights[terms])
    relative = (uncertainty + np.zeros(weights.shape))[terms] / sizes + ROUNDOFF
    smallest = sizes.argmin()
    ratios = sizes / sizes[smallest]
    slack = STANDARD_ERRORS * ratios * np.hypot(relative, relative[smallest])
    slack[smallest] = 0.0

    # Past a slack of one half, a weight lies within reach of two whole numbers.
    limit = int(0.5 / max(slack.max(), 0.5 / LARGEST_MULTIPLE))
    multiple = _first_fit(ratios, slack, limit)
    chance = multiple * np.prod(2 * multiple * slack[slack > 0])
    if not multiple or (multiple > 1 and chance > CHANCE):
        return None
    whole = np.zeros(weights.shape)
    whole[terms] = np.copysign(np.rint(multiple * ratios), weights[terms])
    return whole


@kernel
def _first_fit(ratios: Floats, slack: Floats, limit: int) -> int:
    """The least multiple up to `limit` that makes every ratio whole within its slack, or 0."""
    for multiple in range(1, limit + 1):
        for term in range(ratios.size):
            scaled = multiple * ratios[term]
            if abs(scaled - np.rint(scaled)) > multiple * slack[term]:
                break
        else:
            return multiple
    return 0
