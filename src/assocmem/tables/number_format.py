"""Write a repaired value the way the rest of its column is written."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Self, TypeVar

import numpy as np

from assocmem.tables.grid import Grid
from assocmem.tables.numbers import number_pattern
from assocmem.tables.survey import spread
from assocmem.tables.table import DecimalMark

Item = TypeVar("Item")

_NOISE = 1e-14
"""A relative difference this small comes from float arithmetic, and is not worth a digit."""


@dataclass(frozen=True)
class NumberFormat:
    """How a column writes numbers. It pads a value, but never rounds a real digit away."""

    decimal: DecimalMark = "."
    fewest_decimals: int = 0
    most_decimals: int = 0
    grouping: str = ""
    whole_digits: int = 1
    """Zeros pad the whole part to this many digits; 0 writes a half as `.5`."""
    exponent: str = ""
    positive: tuple[str, str] = ("", "")
    """What stands before and after the digits."""
    negative: tuple[str, str] = ("-", "")

    @classmethod
    def of(cls, texts: Iterable[str], decimal: DecimalMark, wider: Self | None = None) -> Self:
        """The format that most of these cells have; `wider` tells what they do not show."""
        is_number = re.compile(number_pattern(decimal)).match
        split = re.compile(
            rf"(?P<before>[^0-9{decimal}]*)(?P<whole>[0-9](?:[^eE{decimal}]*[0-9])?)?"
            rf"(?:[{decimal}](?P<decimals>[0-9]*))?(?:(?P<e>[eE])[-+]?[0-9]+)?(?P<after>.*)"
        ).match
        cells = [
            parts.groupdict("")
            for text in map(str.strip, texts)
            if is_number(text) and (parts := split(text))
        ]
        usual = wider or cls()
        exponent = _commonest((cell["e"] for cell in cells), "")
        cells = [cell for cell in cells if cell["e"] == exponent]
        wholes = [cell["whole"] for cell in cells]
        decimals = sorted(len(cell["decimals"]) for cell in cells) or [0]
        around = [(cell["before"], cell["after"]) for cell in cells]
        negative = [pair for pair in around if set("".join(pair)) & set("-−(")]
        before, after = _commonest((pair for pair in around if pair not in negative), ("", ""))
        padded = [len(whole) for whole in wholes if len(whole) > 1 and whole[0] == "0"]
        return cls(
            decimal,
            _fewest_decimals([cell["decimals"] for cell in cells]),
            decimals[-1],
            _commonest((w[-4].strip("0123456789") for w in wholes if len(w) > 3), usual.grouping),
            padded[0]
            if len(padded) > 1 and len(set(map(len, wholes))) == 1
            else _commonest((len(whole) for whole in wholes if whole in ("", "0")), 1),
            exponent,
            (before, after),
            _commonest(negative, ("-" + before.lstrip("+"), after)),
        )

    def write(self, value: float) -> str:
        """The text of a cell that holds `value`."""
        before, after = self.negative if value < 0 else self.positive
        digits, power = self._digits(abs(value), percent="%" in after)
        whole, _, decimals = digits.partition(".")
        decimals = decimals.rstrip("0").ljust(self.fewest_decimals, "0")
        if self.grouping:
            whole = f"{int(whole):,}".replace(",", self.grouping)
        whole = whole.lstrip("0").zfill(self.whole_digits)
        digits = f"{whole}{self.decimal}{decimals}" if decimals else whole or "0"
        return f"{before}{digits}{power}{after}"

    def _digits(self, value: float, percent: bool) -> tuple[str, str]:
        """The shortest digits with a point, and the exponent."""
        digits = repr(value)
        fits = "e" not in digits and len(digits.partition(".")[2]) <= max(self.most_decimals, 1)
        if fits and not (percent or self.exponent):  # Nearly always; it spares the slow Decimal.
            return digits, ""
        size, power = Decimal(digits), ""
        if percent:
            size = size.scaleb(2)
        if self.exponent:
            shift = size.adjusted() if size else 0
            size, power = size.scaleb(-shift), f"{self.exponent}{shift:+03d}"
        digits = f"{size:f}"
        rounded = f"{size:.{self.most_decimals}f}"
        if len(rounded) < len(digits) and math.isclose(float(rounded), size, rel_tol=_NOISE):
            digits = rounded
        return digits, power


class ColumnFormats:
    """The format of each column, taken from the first batch in which it is repaired."""

    def __init__(self, decimal: DecimalMark) -> None:
        self._decimal = decimal
        self._known: dict[int, NumberFormat] = {}
        self._table: NumberFormat | None = None

    def of(self, grid: Grid, place: int) -> NumberFormat:
        """The format of the column at `place`."""
        if place not in self._known:
            if self._table is None:
                places = spread(np.arange(len(grid.values)), 20).tolist()
                texts = [text for other in places for text in _examples(grid, other, 5)]
                self._table = NumberFormat.of(texts, self._decimal)
            texts = _examples(grid, place, 200)
            self._known[place] = NumberFormat.of(texts, self._decimal, self._table)
        return self._known[place]


def _examples(grid: Grid, place: int, count: int) -> list[str]:
    """Cells from all over a column, and its extremes, which show signs and thousands."""
    rows = np.flatnonzero(np.isfinite(grid.values[place]))
    ranked = rows[np.argpartition(grid.values[place, rows], [4, -5])] if len(rows) > 10 else rows
    chosen = np.unique(np.concatenate([spread(rows, count), ranked[:5], ranked[-5:]]))
    return grid.texts(place, chosen).to_list()


def _fewest_decimals(decimals: list[str]) -> int:
    """Trailing zeros show padding (`2.50`, `3.0`), if more cells have them than fall short."""
    lengths = Counter(map(len, decimals))
    padded = Counter(len(digits) for digits in decimals if digits.endswith("0"))
    for length, count in padded.most_common(1):
        if count >= sum(cells for shorter, cells in lengths.items() if shorter < length):
            return length
    # Two decimals throughout are prices, even if none of them happens to end in zero.
    return 2 if set(lengths) == {2} else 0


def _commonest(items: Iterable[Item], default: Item) -> Item:
    return next((item for item, _ in Counter(items).most_common(1)), default)
