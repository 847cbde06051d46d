"""Split delimited text into fields, keeping the position of each so that it can be replaced.

Frame libraries give no positions, and pad a short row with blanks where we must refuse it.
A field is quoted if its first character after any spaces is a quote; elsewhere a quote is text.
"""

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Floats, Ints
from assocmem.compiled import kernel, step

Bytes = NDArray[np.uint8]
Offsets = NDArray[np.int32]

SOUND, RAGGED, OPEN_QUOTE = range(3)
BETWEEN_TEXTS = 0x1F

_LF, _CR, _SPACE, _QUOTE, _MINUS, _ZERO = b'\n\r "-0'
_EXACT_DIGITS = 15
"""Up to here the digits and the power of ten are exact, so their quotient is rounded once."""
_INT64_DIGITS = 18
_POWERS = np.array([float(10**power) for power in range(23)])
"""The powers of ten that a float holds exactly."""


@step
def _at(data: Bytes, position: int) -> int:
    # An unsigned index spares the test for counting from the end.
    return np.int64(data[np.uint64(position)])  # type: ignore[return-value]


@step
def _digits(data: Bytes, at: int, number: int) -> tuple[int, int]:
    """Where the digits at `at` end, and `number` with them appended."""
    while np.uint64(_at(data, at) - _ZERO) <= np.uint64(9):
        number = 10 * number + _at(data, at) - _ZERO
        at += 1
    return at, number


@step
def _thousands(data: Bytes, at: int, number: int, grouping: int) -> tuple[int, int]:
    """Like `_digits`, for groups of exactly three digits that each follow a mark."""
    while _at(data, at) == grouping:
        end, longer = _digits(data, at + 1, number)
        if end != at + 4:
            break
        at, number = end, longer
    return at, number


@step
def _halves(value: float) -> tuple[float, float]:
    """Two floats of 26 bits that add up to `value`, so their products are exact (Dekker)."""
    spread = value * (2.0**27 + 1)
    high = spread - (spread - value)
    return high, value - high


@step
def _long_value(data: Bytes, first: int, end: int, number: int, decimals: int) -> float:
    """The nearest float to `number` / 10^`decimals`, or infinity to leave it to the slow reader."""
    digits = 0
    for at in range(first, end):
        digits += _ZERO + (digits == 0) <= _at(data, at) <= _ZERO + 9
    if digits > _INT64_DIGITS or decimals >= len(_POWERS):
        return np.inf
    power, rounded = _POWERS[decimals], float(number)
    quotient = rounded / power
    (a, b), (c, d), product = _halves(quotient), _halves(power), quotient * power
    product_error = ((a * c - product) + a * d + b * c) + b * d
    rest = ((rounded - product) - product_error + (number - int(rounded))) / power
    # `rest` is right to far better than this; if that much matters, it is nearly a tie.
    low, high = quotient + rest * (1 - 1e-9), quotient + rest * (1 + 1e-9)
    return low if low == high else np.inf


@step
def _field_end(data: Bytes, at: int, separator: int) -> tuple[int, int]:
    """Where the field at `at` ends, or -1 if its quote is left open, and the breaks inside it."""
    breaks = 0
    while _at(data, at) == _SPACE and separator != _SPACE:
        at += 1
    if _at(data, at) == _QUOTE:
        at += 1
        while at < len(data) and (_at(data, at) != _QUOTE or _at(data, at + 1) == _QUOTE):
            byte = _at(data, at)
            breaks += byte == _CR or (byte == _LF and _at(data, at - 1) != _CR)
            at += 2 if byte == _QUOTE else 1
        if at >= len(data):
            return -1, 0
        at += 1
    closed = at
    while _at(data, at) != separator and _at(data, at) != _LF and _at(data, at) != _CR:
        at += 1
    # Text after a quote from an earlier line: that quote was a stray one, and swallowed records.
    if breaks and at > closed and _at(data, at - 1) != _SPACE:
        return -2, 0
    return at, breaks


@kernel
def last_record_end(data: Bytes, separator: int) -> int:
    """The end of the last whole record, in data that ends with a line break."""
    at = end = 0
    while at < len(data):
        at, _ = _field_end(data, at, separator)
        if at < 0:
            return end if at == -1 else len(data)
        at += 1
        if _at(data, at - 1) != separator:
            end = at
    return end


@kernel
def scan(
    data: Bytes,
    separator: int,
    decimal: int,
    grouping: int,
    values: Floats,
    starts: Offsets,
    lines: Ints,
) -> tuple[int, int, int, int]:
    """Read the records of data that ends with a line break, skipping empty ones.

    `values[c, r]` becomes a plain number, NaN if the field is empty, or else infinity. The
    field spans `starts[r, c]` to `starts[r, c + 1] - 1`. Returns the counts of records and lines
    read, the fault that stopped it, and the fields of the faulty record.
    """
    width = values.shape[0]
    at = record = line = 0
    while at < len(data):
        column, filled, lines[record] = 0, False, line
        while True:
            start = at
            byte = _at(data, at)
            while byte == _SPACE and separator != _SPACE:
                at += 1
                byte = _at(data, at)
            quoted = byte == _QUOTE
            at += quoted
            negative = _at(data, at) == _MINUS
            at += negative
            first, decimals = at, 0
            at, number = _digits(data, at, 0)
            free = quoted or _at(data, at) != separator
            if _at(data, at) == grouping and free and at - first <= 3 and _at(data, first) > _ZERO:
                at, number = _thousands(data, at, number, grouping if at > first else -1)
            if _at(data, at) == decimal and at > first and (quoted or decimal != separator):
                point = at
                at, number = _digits(data, at + 1, number)
                decimals = at - point - 1
            length = at - first
            closed = quoted and _at(data, at) == _QUOTE
            at += closed
            byte = _at(data, at)
            ended = (byte == separator) | (byte == _LF) | (byte == _CR)
            if ended and quoted == closed and length:
                if length <= _EXACT_DIGITS:
                    value = number / _POWERS[decimals]
                else:
                    value = _long_value(data, first, first + length, number, decimals)
                value, filled = -value if negative and value != np.inf else value, True
            elif ended and quoted == closed and not negative:
                value = np.nan
            else:
                at, breaks = _field_end(data, start, separator)
                if at < 0:
                    return record, lines[record], OPEN_QUOTE, 0
                line += breaks
                byte, value = _at(data, at), np.inf
                for inside in range(start, at):
                    if filled := filled or _at(data, inside) > _SPACE:
                        break
            if column < width:
                values[np.uint64(column), np.uint64(record)] = value
                starts[np.uint64(record), np.uint64(column)] = start
            column += 1
            at += 1
            if byte != separator:
                break
        if filled:
            if column != width:
                return record, lines[record], RAGGED, column
            starts[record, width] = at
            record += 1
        at += byte == _CR and at < len(data) and _at(data, at) == _LF
        line += 1
    return record, line, SOUND, 0


@kernel
def copy_texts(data: Bytes, starts: Offsets, column: int, records: Ints, out: Bytes) -> int:
    """Copy fields without their quotes and outer spaces, each followed by `BETWEEN_TEXTS`."""
    size = 0
    for record in records:
        at, end = starts[record, column] + 0, starts[record, column + 1] - 1
        while at < end and _at(data, at) == _SPACE:
            at += 1
        while at < end and _at(data, end - 1) == _SPACE:
            end -= 1
        quoted = end - at > 1 and data[at] == _QUOTE and data[end - 1] == _QUOTE
        at, end = at + quoted, end - quoted
        while at < end:
            byte = _at(data, at)
            out[np.uint64(size)] = _SPACE if byte == BETWEEN_TEXTS else byte
            size += 1
            at += 2 if quoted and byte == _QUOTE and data[at + 1] == _QUOTE else 1
        out[size] = BETWEEN_TEXTS
        size += 1
    return size
