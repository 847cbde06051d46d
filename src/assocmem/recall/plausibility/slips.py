"""How likely one number is to be written in place of another."""

import math

from assocmem.compiled import step

# How often each kind of error is assumed to happen. They sum to 1.
DIGIT, STRAY, CARRY, SWAP, LENGTH, SIGN, OTHER = 0.27, 0.25, 0.06, 0.05, 0.05, 0.03, 0.07
_FACTORS = ((10.0, 0.11), (0.1, 0.06), (100.0, 0.01), (0.01, 0.01), (1e3, 0.015), (1e-3, 0.015))
_ROUNDING = 0.1  # The share of records taken to miss a rule by a rounded last digit.
_EXACT_DIGITS = 1e15
SIGNIFICANT_DIGITS = 7
"""What float32 keeps. Decimals beyond these are noise, or are never typed."""
UNROUNDED_BLUR = 10.0
"""The last of those digits is seldom sound in a computed value."""
DIGIT_NOISE = 0.01
"""How far arithmetic in float32 may move a written number, in units of its last decimal."""


@step
def slip_chance(true: float, written: float, decimals: int, blur: float) -> float:
    """The chance of `written` by any error but a stray value from another record.

    Both are in units of the last decimal, and `true` is known to within `blur` of them.
    """
    gap, reach = abs(written - true), blur + 0.5
    # An error of no known kind is as likely to be of one order of magnitude as of any other.
    size = abs(true) + 10
    chance = OTHER / (2 * (gap + 0.5) * math.log(3 * size) * (1 + gap / (3 * size)))
    exact = SIGN * (abs(written + true) < reach)
    for factor, share in _FACTORS:
        miss, window = abs(written - factor * true), (reach + 1) * factor
        exact += share * (miss <= blur * factor + 0.5)
        if factor > 1 and miss < window:  # The rule may have missed by a last digit before.
            chance += _ROUNDING * share / (2 * window)
    if true * written >= 0 and max(abs(true), abs(written)) < _EXACT_DIGITS:
        meant, typed = round(abs(true)), round(abs(written))
        length = max(_length(meant), decimals + 1)
        exact += _round_gap_chance(meant, typed, length, reach)
        exact += SWAP / max(length - 1, 1) * _neighbours_swapped(meant, typed)
        exact += LENGTH / 2 / length * _lacks_a_digit(meant, typed)
        exact += LENGTH / 2 / (10 * length) * _lacks_a_digit(typed, meant)
    return chance + exact / (2 * reach)


@step
def shared_decimals(first: float, second: float) -> tuple[int, float]:
    """The fewest decimals that write two different numbers, and the blur of the last one."""
    most = max(SIGNIFICANT_DIGITS - math.ceil(math.log10(max(abs(first), abs(second)))), 0)
    for decimals in range(most + 1):
        one, other = first * 10.0**decimals, second * 10.0**decimals
        noise = max(abs(one - round(one, 0)), abs(other - round(other, 0)))
        if abs(one - other) > 0.5 and noise < DIGIT_NOISE / 2:  # A true hundredth is no noise.
            return decimals, 0.0
    return most, UNROUNDED_BLUR


@step
def _length(number: int) -> int:
    length = 1
    while number >= 10:
        number //= 10
        length += 1
    return length


@step
def _round_gap_chance(meant: int, typed: int, length: int, reach: float) -> float:
    """A changed digit leaves a gap such as 300. So does a wrong sum, which may also carry."""
    gap = abs(meant - typed)
    position = _length(int(gap + reach)) - 1
    place: int = 10**position
    if position >= length or abs(gap - round(gap / place) * place) >= reach:
        return 0.0
    one_digit = meant // (10 * place) == typed // (10 * place)
    return (DIGIT * one_digit + CARRY / 2) / (9 * length)


@step
def _neighbours_swapped(meant: int, typed: int) -> bool:
    while meant != typed and meant % 10 == typed % 10:
        meant, typed = meant // 10, typed // 10
    return (
        meant >= 10
        and meant // 100 == typed // 100
        and meant % 10 == typed // 10 % 10
        and typed % 10 == meant // 10 % 10
    )


@step
def _lacks_a_digit(longer: int, shorter: int) -> bool:
    if longer < 10:
        return False
    while shorter and longer % 10 == shorter % 10:
        longer, shorter = longer // 10, shorter // 10
    return longer // 10 == shorter
