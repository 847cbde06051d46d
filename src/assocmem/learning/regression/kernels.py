"""The two inner loops of stepwise regression: choose more terms, and fit them robustly.

Both take a column per row of their arrays, with the target first among `terms`.
"""

import numpy as np

from assocmem.arrays import Bools, Floats, Ints
from assocmem.compiled import summing_kernel
from assocmem.vectors import dot

EXACT = 1e-9
"""Residuals below this, in standard units, are floating-point error."""
# A rule holds on 60% of rows or more, and the rest must not set the scale.
_SCALE_QUANTILE = 0.6
# Candidates are also scored clipped at this many mean deviations, so that their own typos
# cannot hide them.
_CLIP = 3.0


@summing_kernel
def add_terms(
    values: Floats, present: Bools, row_weights: Floats, terms: Ints, chosen: int, least_rows: int
) -> tuple[int, float]:
    """Fill `terms[chosen:]` greedily; return how many terms there are, and the best F seen.

    Each candidate is scored on the rows that it has, less what earlier terms explain of it.
    A row drops out once a chosen term is blank in it. `values` holds 0 for a blank.
    """
    width, height = values.shape
    rest = np.empty((width, height))
    for column in range(width):
        for row in range(height):
            rest[column, row] = values[column, row] * row_weights[row]
    floors = np.empty(width)
    for column in range(width):
        floors[column] = EXACT**2 * dot(rest[column], rest[column])
    alive = np.empty(height, np.bool_)
    for row in range(height):
        alive[row] = row_weights[row] > 0
    direction, best_f = row_weights.copy(), 0.0

    for count in range(1, len(terms)):
        for column in range(width):
            _remove(rest[column], present[column], alive, direction)
        if count >= chosen:
            best, best_gain = -1, 0.0
            for column in range(width):
                if column != terms[0]:
                    gain = _gain(
                        rest[column],
                        present[column],
                        alive,
                        rest[terms[0]],
                        floors[column],
                        least_rows + count,
                    )
                    if gain > best_gain:
                        best, best_gain = column, gain
            if best < 0:
                return count, best_f
            terms[count] = best
            unexplained = dot(rest[terms[0]], rest[terms[0]]) - best_gain
            best_f = max(best_f, best_gain * (height - count) / max(unexplained, 1e-300))
        for row in range(height):
            alive[row] &= present[terms[count], row]
            direction[row] = rest[terms[count], row] * alive[row]
    return len(terms), best_f


@summing_kernel
def fit_robustly(
    values: Floats, base: Floats, telling: Bools, row_weights: Floats, rounds: int
) -> tuple[Floats, float]:
    """Reweighted least squares of `values[0]` on the other lines and a constant.

    Returns a square array and the scale of the residuals, and updates `row_weights`. Line 0
    of the array holds the rule's weights; the others are a root of their covariance.
    """
    count, height = values.shape
    lines = np.empty((count + 1, height))
    mixes = np.empty((count + 1, count + 1))
    misses, scale = np.empty(height), 0.0
    for _ in range(rounds):
        mixes[:] = 0.0
        for line in range(count + 1):
            mixes[line, line] = 1.0
            for row in range(height):
                lines[line, row] = row_weights[row] * (values[line, row] if line < count else 1.0)
        freedom = np.ones(height)
        for line in range(count, 0, -1):  # Gram-Schmidt, the constant first and the target last.
            length = np.sqrt(dot(lines[line], lines[line]))
            shrink = 1 / length if length > 1e-13 else 0.0
            for row in range(height):
                lines[line, row] *= shrink
                freedom[row] -= lines[line, row] ** 2
            for place in range(count + 1):
                mixes[line, place] *= shrink
            for other in range(line):
                shared = dot(lines[line], lines[other])
                for row in range(height):
                    lines[other, row] -= shared * lines[line, row]
                for place in range(line, count + 1):
                    mixes[other, place] -= shared * mixes[line, place]

        # Each row is judged by the fit to the others, so that no term can bend to one typo.
        for row in range(height):
            residual = abs(lines[0, row]) * base[row] / (row_weights[row] + 1e-300)
            misses[row] = residual / freedom[row] if freedom[row] > 1e-9 else 1e3
        scale = _scale(misses, base, telling)
        for row in range(height):
            row_weights[row] = base[row] / (1 + (misses[row] / (3 * scale)) ** 2)
            row_weights[row] = max(row_weights[row], 1e-14 * base[row])
    return mixes[:count, :count].copy(), scale


@summing_kernel
def _scale(misses: Floats, base: Floats, telling: Bools) -> float:
    """A quantile of the misses, by bisection. Telling rows keep it from "target = its mode"."""
    low, high = EXACT, 1e3
    for _ in range(8):
        guess = np.sqrt(low * high)
        rows, below, telling_rows, telling_below = 0, 0, 0, 0
        for row in range(len(misses)):
            live = base[row] > 0
            rows += live
            below += live & (misses[row] <= guess)
            telling_rows += live & telling[row]
            telling_below += live & telling[row] & (misses[row] <= guess)
        if below >= _SCALE_QUANTILE * rows and telling_below >= _SCALE_QUANTILE * telling_rows:
            high = guess
        else:
            low = guess
    return high


@summing_kernel
def _remove(line: Floats, present: Bools, alive: Bools, direction: Floats) -> None:
    """Take from a line, in the rows that it has, its part along `direction`."""
    shared, length = 0.0, 1e-300
    for row in range(len(line)):
        shared += line[row] * direction[row]
        length += direction[row] ** 2 * present[row]
    share = shared / length
    for row in range(len(line)):
        line[row] = (line[row] - share * direction[row]) * (present[row] & alive[row])


@summing_kernel
def _gain(
    line: Floats, present: Bools, alive: Bools, target: Floats, floor: float, least_rows: int
) -> float:
    """The sum of squares of the target that a line would explain."""
    rows, deviation, length, shared = 0, 0.0, 0.0, 0.0
    for row in range(len(line)):
        rows += present[row] & alive[row]
        deviation += abs(line[row])
        length += line[row] ** 2
        shared += line[row] * target[row]
    if length <= floor or rows < least_rows:
        return 0.0
    limit = _CLIP * deviation / rows
    clipped_length, clipped_shared = 0.0, 0.0
    for row in range(len(line)):
        clipped = min(max(line[row], -limit), limit)
        clipped_length += clipped**2
        clipped_shared += clipped * target[row]
    return max(shared**2 / length, clipped_shared**2 / clipped_length)
