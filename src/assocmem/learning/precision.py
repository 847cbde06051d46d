"""How finely numbers are written: to so many decimals, so many digits, or as float32."""

import numpy as np

from assocmem.arrays import Floats, Ints
from assocmem.compiled import kernel

UNROUNDED = 10
"""The decimals of a value that needs more than 9."""
SINGLE_ROUNDOFF = 2.0**-24

# A typo may add a digit, so a description need fit only this share of a column.
_FITTING_SHARE = 0.95
# The last digit of a rounded value is non-zero 9 times in 10, so the right description is the
# one that most values fill. Decimals are the commoner, and win unless clearly beaten:
# by this share of the values, and by more than two of them.
_CLEAR_LEAD, _LEAST_LEAD = 0.2, 2.5


def precision_of(values: Floats) -> tuple[Floats, Floats]:
    """Each column's rounding step and its relative rounding error; 0 where it has none.

    `values` has a line of non-zero values for each column, padded with NaN.
    """
    decimals, digits, inexact_single = _describe_cells(values)
    counts = np.isfinite(values).sum(axis=1)
    most_decimals, decimals_filled = _fitting(decimals, counts)
    most_digits, digits_filled = _fitting(digits, counts)
    # Seven to nine digits with many decimals is how float32 is printed.
    printed_single = (most_digits >= 7) & (most_digits <= 9) & (most_decimals >= 4)
    lead = np.maximum(_CLEAR_LEAD, _LEAST_LEAD / np.maximum(counts, 1))
    by_digits = digits_filled > decimals_filled + lead
    # Round tens within one power of ten fit either, and digits allow for larger values to come.
    by_digits |= (most_decimals < 0) & (digits_filled >= decimals_filled) & (most_digits >= 3)
    by_digits &= (most_digits >= 2) & (most_digits <= 12)
    stepped = (most_decimals < UNROUNDED) & ~by_digits & (counts > 0)
    relative = np.where(by_digits | printed_single, 5 * 10.0**-most_digits, 0.0)
    relative = np.maximum(relative, SINGLE_ROUNDOFF * (inexact_single | printed_single))
    return np.where(stepped, 10.0**-most_decimals, 0.0), relative


def _fitting(needs: Ints, counts: Ints) -> tuple[Ints, Floats]:
    """The least precision that fits a column, and the share of its values that need all of it."""
    place = np.maximum(np.ceil(_FITTING_SHARE * counts).astype(int) - 1, 0)
    fitting = np.sort(needs, axis=1)[np.arange(len(needs)), place]
    return fitting, (needs == fitting[:, None]).sum(axis=1) / np.maximum(counts, 1)


@kernel
def raise_decimals(lines: Floats, by_row: bool, decimals: Ints) -> None:
    """Raise each column's count of decimals, from 0 or more, until it fits every value."""
    scales = 10.0 ** np.arange(UNROUNDED + 1)
    for line in range(len(lines)):
        if by_row and decimals.min() == UNROUNDED:
            return
        for place in range(lines.shape[1]):
            column = place if by_row else line
            value = lines[line, place]
            if decimals[column] == UNROUNDED:
                if not by_row:
                    break
            elif value != np.rint(value) and not _fits(value, scales[decimals[column]]):
                needed = _decimals(value) if value == value else 0
                decimals[column] = max(decimals[column], needed)


@kernel
def _describe_cells(values: Floats) -> tuple[Ints, Ints, Ints]:
    """Each cell's decimals and digits; and for each column, whether float32 has rounded it."""
    decimals = np.full(values.shape, 99)
    digits = np.full(values.shape, 99)
    inexact_single = np.zeros(len(values), np.int64)
    for column in range(len(values)):
        singles, doubles, large_singles, endless = 0, 0, 0, 0
        for place in range(values.shape[1]):
            value = values[column, place]
            if value != value or endless > 2 + (1 - _FITTING_SHARE) * values.shape[1]:
                break
            magnitude = int(np.floor(np.log10(abs(value)))) + 1
            written = _decimals(value)
            decimals[column, place] = written
            if written == UNROUNDED:  # Leading zeros may have used up the decimals.
                shifted = _decimals(value / 10.0**magnitude)
                digits[column, place] = shifted if shifted < UNROUNDED else 99
                endless += shifted == UNROUNDED
            else:
                digits[column, place] = written + magnitude
            # Whole numbers up to 2²⁴, round ones, halves and quarters fit either type.
            if value * 256 != np.rint(value * 256):
                singles += _is_single(value)
            elif abs(value) > 2**25 and written == 0:
                large_singles += _is_single(value)
            doubles += not _is_single(value)
        # A large whole number is a float32 by chance one time in four, at most.
        inexact_single[column] = singles + large_singles // 4 > 3 * doubles
    return decimals, digits, inexact_single


@kernel
def _decimals(value: float) -> int:
    """The decimals that a non-zero value needs: negative for round tens, up to UNROUNDED."""
    scale = 1.0
    if value == np.rint(value):
        zeros = 0
        while zeros < 9 and value % (10 * scale) == 0:
            zeros, scale = zeros + 1, 10 * scale
        return -zeros
    for decimals in range(UNROUNDED):
        if _fits(value, scale):
            return decimals
        scale *= 10
    return UNROUNDED


@kernel
def _fits(value: float, scale: float) -> bool:
    """Whether a value is a whole number of 1 / scale, but for float64 or float32 error."""
    scaled = value * scale
    whole = np.rint(scaled)
    miss, size = abs(scaled - whole), abs(whole)
    if size == 0 or size > 1e13:  # Past 13 digits, float64 error would make anything fit.
        return False
    if miss <= 1e-14 * size + min(1e-10 * size, 1e-7):  # The second part allows for cancellation.
        return True
    return bool(size < 2e6 and miss <= 2 * SINGLE_ROUNDOFF * size and _is_single(value))


@kernel
def _is_single(value: float) -> bool:
    """Whether this is a float32, perhaps written with 15 digits and read back."""
    return bool(abs(np.float64(np.float32(value)) - value) <= 1e-14 * abs(value))
