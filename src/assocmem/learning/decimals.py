"""Read fitted weights as the short decimals that a person would have chosen."""

from decimal import Decimal
from typing import NamedTuple

import numpy as np

from assocmem.arrays import Floats, Ints
from assocmem.learning.preparing import Table
from assocmem.learning.rule import Terms
from assocmem.learning.tolerances import simplest

LONGEST_READ = 8
"""Nobody chooses more rates than this for one formula."""
# A true weight lies further from its estimate once in 2,000 fits.
_STANDARD_ERRORS = 3.5
_ROUNDOFF = 1e-14
# In digits. A wrong subject takes about this many more to write.
_MOST_FOR_MISMATCH = 2


class Reading(NamedTuple):
    """A rule solved for one of its columns, with each weight as short as the rows allow."""

    terms: Terms
    subject: int
    """The place of the term whose weight is 1."""
    digits: float
    """What it takes to write the weights and the constant; more for an unlikely subject."""
    chance: float
    """How often arbitrary weights would lie as near to ones so short."""
    noise: float

    @property
    def whole(self) -> Terms:
        """The smallest whole multiple: `100 tax = 19 net`."""
        decimals = max(-_last_place(weight) for weight in self.terms.weights)
        weights = np.rint(self.terms.weights * 10.0**decimals)
        return Terms(self.terms.columns, weights / np.gcd.reduce(weights.astype(np.int64)))


def read_decimals(table: Table, columns: Ints, rows: Ints) -> Reading | None:
    """The shortest way to write a rule on `columns`, fitted to rows on which it holds."""
    values = table.values[np.ix_(columns, rows)]
    values = values[:, ~np.isnan(values).any(axis=0)]
    if values.shape[1] <= len(columns) + 1 or not np.ptp(values, axis=1).all():
        return None
    # A derived column tends to come last, so that one wins a tie.
    readings = (_solved_for(table, columns, values, place) for place in range(len(columns))[::-1])
    return min(filter(None, readings), key=lambda reading: reading.digits, default=None)


def _solved_for(table: Table, columns: Ints, values: Floats, subject: int) -> Reading | None:
    """Least squares; then each weight is shortened in turn, and the rest are fitted again."""
    rest, lines = values[subject], np.delete(values, subject, axis=0)
    lines = np.vstack([np.ones(len(rest)), lines])
    estimates, errors, noise = _least_squares(lines, rest)
    free = list(range(len(lines)))
    # The constant is most likely 0; any other is best known once the weights are.
    order = free.copy() if abs(estimates[0]) <= errors[0] else [*free[1:], 0]
    short, digits, chance = np.zeros(len(lines)), 0.0, 1.0
    for line in order:
        estimates, errors, _ = _least_squares(lines[free], rest, noise)
        error = errors[free.index(line)]
        short[line] = simplest(estimates[free.index(line)], error)
        free.remove(line)
        rest = rest - short[line] * lines[line]
        if short[line]:
            unit = 10.0 ** _last_place(short[line])
            digits += np.log10(abs(short[line]) / unit) + (line == 0)
            chance *= min(1, 2 * error / unit) if line else 1
        elif line:
            return None
    weights = np.insert(-short[1:], subject, 1.0)
    # The derived column is the one whose own rounding is as large as the gaps.
    mismatch = abs(np.log10(table.step[columns[subject]] / np.sqrt(12) / noise + _ROUNDOFF))
    digits += min(3 * mismatch, _MOST_FOR_MISMATCH)
    # And it tends to stand alone on its side.
    digits += np.count_nonzero(weights > 0) > max(1, Terms(columns, weights).minority)
    return Reading(Terms(columns, weights), subject, digits, chance, noise)


def _least_squares(lines: Floats, target: Floats, noise: float = 0) -> tuple[Floats, Floats, float]:
    """The weights, how far each may be off, and the noise unless it is given."""
    lengths = np.linalg.norm(lines, axis=1, keepdims=True)
    inverse = np.linalg.pinv((lines / lengths).T) / lengths
    weights = inverse @ target
    if not noise:
        scatter = np.linalg.norm(target - weights @ lines) / np.sqrt(len(target) - len(lines))
        noise = float(max(scatter, _ROUNDOFF * np.linalg.norm(target)))
    return weights, _STANDARD_ERRORS * noise * np.linalg.norm(inverse, axis=1), noise


def _last_place(value: float) -> int:
    """The power of ten of the last non-zero digit."""
    return int(Decimal(repr(float(value))).normalize().as_tuple().exponent)
