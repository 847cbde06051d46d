"""Tell from the cells which columns hold numbers, and which decimal mark they use."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from assocmem.arrays import Ints
from assocmem.containers import name_key
from assocmem.tables.grid import Grid, Layout
from assocmem.tables.numbers import TEXT, read_numbers
from assocmem.tables.table import DecimalMark, ReadOptions, shown

_SAMPLE = 200
"""Cells looked at per column and batch to tell its kind. Reading then checks every cell."""

_ID_NAME = re.compile(r"(?:^|[\W_])(?i:id|code|zip|sku|key|ref)$|[a-z](?:I[dD]|No|Code)$")


@dataclass
class _Evidence:
    """What has been seen of one column. Counts are scaled up from the sample."""

    numbers: float = 0
    words: float = 0
    spellings: set[str] = field(default_factory=set)
    codes: bool = False
    only_point: float = 0
    only_comma: float = 0
    either: tuple[int, str] | None = None
    """The line and text of a number whose value depends on the decimal mark."""

    def is_text(self, name: str) -> bool:
        # A few words among numbers are slips, and must be reported. Many different ones, as in
        # stock codes 85123 and 85123A, are the column's nature.
        varied = len(self.spellings) > 3 and self.words > 0.1 * self.numbers
        named_so = self.words > 0 and _ID_NAME.search(name) is not None
        return self.codes or varied or named_so or self.words > self.numbers


def survey(
    names: Sequence[str],
    grids: Iterable[Grid],
    options: ReadOptions,
    unit: str,
    usual_decimal: DecimalMark | None = None,
) -> Layout:
    """Read grids until every column's kind and the decimal mark are known; mostly just one."""
    keys = [name_key(name) for name in names]
    declared, required = options.declared_text(names), set(map(name_key, options.numbers))
    seen = {place: _Evidence() for place, key in enumerate(keys) if key not in declared}
    records, numeric = 0, {}
    for grid in grids:
        records += len(grid.lines)
        _gather(seen, grid, options)
        numeric = {p: e for p, e in seen.items() if keys[p] in required or not e.is_text(names[p])}
        empty = any(names[p] and not e.numbers + e.words for p, e in seen.items())
        marked = options.decimal or usual_decimal or _voted_decimal(numeric.values())
        if records and not empty and (marked or not any(e.either for e in numeric.values())):
            break
    if not records:
        raise ValueError("The table has column names but no records.")
    first = next((p for p, e in seen.items() if e.numbers + e.words or names[p]), 0)
    for place, evidence in numeric.items():
        if not names[place] and evidence.numbers and place != first:
            raise ValueError(
                f"Column {place + 1} holds numbers but has no name. Name it; if the names are "
                f"in another {unit}, pass --header-row."
            )
    decimal = options.decimal or _voted_decimal(numeric.values()) or usual_decimal
    for place, evidence in numeric.items():
        if not decimal and evidence.either:
            line, text = evidence.either
            raise ValueError(
                f"{unit.capitalize()} {line}, column {shown(names[place])}: {shown(text)} could "
                "have decimals or thousands, and no other number tells which. "
                "Pass --decimal . or --decimal , to name the decimal mark."
            )
    places = [place for place, name in enumerate(names) if name]
    kinds = [place in numeric for place in places]
    named = tuple(filter(None, names))
    return Layout(named, np.array(places, np.int64), kinds, decimal or ".", options, unit)


def spread(rows: Ints, count: int = _SAMPLE) -> Ints:
    """At most `count` of the rows, evenly spaced."""
    return rows[:: max(1, -(-len(rows) // count))]


def _gather(seen: dict[int, _Evidence], grid: Grid, options: ReadOptions) -> None:
    unread = {}
    for place, evidence in seen.items():
        plain = np.flatnonzero(np.isfinite(grid.values[place]))
        if len(plain) and not evidence.numbers:
            evidence.codes = _are_codes(grid.texts(place, spread(plain)).to_list())
        evidence.numbers += len(plain)
        if len(rows := np.flatnonzero(grid.values[place] == TEXT)):
            unread[place] = rows
    if not unread:
        return
    texts = pl.concat([grid.texts(place, spread(rows)) for place, rows in unread.items()])
    points, commas = (read_numbers(texts, mark, options.blanks) for mark in (".", ","))
    cells, start = np.array(texts.to_list(), object), 0
    for place, rows in unread.items():
        evidence, sample = seen[place], spread(rows)
        part = slice(start, start := start + len(sample))
        point, comma = np.isfinite(points[part]), np.isfinite(commas[part])
        word, weight = (points[part] == TEXT) & ~comma, len(rows) / len(sample)
        evidence.numbers += weight * np.count_nonzero(point | comma)
        evidence.words += weight * np.count_nonzero(word)
        evidence.only_point += weight * np.count_nonzero(point & ~comma)
        evidence.only_comma += weight * np.count_nonzero(comma & ~point)
        evidence.spellings.update(cells[part][word][:10])
        if 2 * len(rows) > evidence.numbers:
            evidence.codes |= _are_codes(cells[part].tolist())
        for cell in np.flatnonzero(point & comma & (points[part] != commas[part]))[:1]:
            evidence.either = evidence.either or (grid.lines[sample[cell]], cells[part][cell])


def _are_codes(texts: list[str]) -> bool:
    """Digits of one length that are zero-padded (`007`), or too long to be held exactly."""
    if len(set(map(len, texts))) > 1 or not all(map(str.isdecimal, texts)):
        return False
    padded = sum(text[0] == "0" for text in texts)
    # One leading zero in many cells is more likely a mistyped digit.
    return len(texts[0]) > 16 or (len(texts[0]) > 1 and padded > max(1, len(texts) / 20))


def _voted_decimal(columns: Iterable[_Evidence]) -> DecimalMark | None:
    lead = sum(evidence.only_point - evidence.only_comma for evidence in columns)
    return "." if lead > 0 else "," if lead < 0 else None
