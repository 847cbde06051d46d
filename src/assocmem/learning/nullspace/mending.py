"""Mend blanks and errors roughly, before any rule is known, so that they stop hiding the rules."""

import numpy as np

from assocmem.arrays import Bools, Floats
from assocmem.compiled import summing_kernel

# Each pass shrinks what is left of the damage severalfold.
_PASSES = 6
# A cell is an error if it lies this many standard deviations from what the others predict.
_SURPRISE = 4.0
# The others must explain half a column's variance before they may overrule its cells.
_PREDICTABLE = 2.0
# Keeps exact rules from swamping those still hidden, and the inverse well conditioned.
_RIDGE = 1e-6


def mend(table: Floats, blank: Bools) -> bool:
    """Replace blank and surprising cells of a standardised table by their predictions, in place.

    Says whether there was anything to mend.
    """
    count, width = table.shape
    doubted = blank.copy(order="C")
    for done in range(_PASSES):
        precision = np.linalg.inv(table.T @ table / count + _RIDGE * np.eye(width))
        stiffness = precision.diagonal()
        predictable = stiffness * (1 - width / count) > _PREDICTABLE
        if not predictable.any():
            return done > 0
        limits = np.where(predictable, _SURPRISE * np.sqrt(stiffness), np.inf)
        _predict(table, table @ precision, precision, limits, doubted)
        # Normal cells are surprising at a rate of 6e-5.
        if doubted.mean() < 3e-4:
            return False
    return True


@summing_kernel
def _predict(
    table: Floats, pulls: Floats, precision: Floats, limits: Floats, doubted: Bools
) -> None:
    """Coordinate descent on each record's doubted cells; each sweep may doubt one more."""
    count, width = table.shape
    for record in range(count):
        pull = pulls[record]
        for _ in range(6):
            for cell in range(width):
                if doubted[record, cell]:
                    change = pull[cell] / precision[cell, cell]
                    table[record, cell] -= change
                    for other in range(width):
                        pull[other] -= change * precision[cell, other]
            worst, excess = -1, 1.0
            for cell in range(width):
                if abs(pull[cell]) > excess * limits[cell]:
                    worst, excess = cell, abs(pull[cell]) / limits[cell]
            if worst >= 0:
                doubted[record, worst] = True
