"""Find the column names among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from assocmem.tables.numbers import number_pattern
from assocmem.tables.table import shown

HEAD_ROWS = 200
"""Rows searched for the header: far more than any title and notes above a table."""

_NUMBER = re.compile(f"{number_pattern('.')}|{number_pattern(',')}")


class Row(NamedTuple):
    """A row that is not empty, with its cells stripped of outer spaces."""

    line: int
    cells: list[str]


class Header(NamedTuple):
    """The column names, and the line they start on (0 if they were made up)."""

    line: int
    names: list[str]


def is_number(cell: str) -> bool:
    """Whether this is a number under either decimal mark."""
    return _NUMBER.match(cell) is not None


def find_header(rows: Sequence[Row], given_line: int | None, unit: str) -> Header:
    """The header: the first row that names every column in use. `unit` is "line" or "row"."""
    if not rows:
        raise ValueError("The table is empty.")
    if given_line == 0:
        return Header(0, [f"x{column}" for column in range(max(len(r.cells) for r in rows))])
    if given_line is None:
        line, names = _first_full_row(rows, unit)
    elif not (names := dict(rows).get(line := given_line, [])):
        raise ValueError(f"--header-row is {line}, but {unit} {line} holds no column names.")
    for name, count in Counter(filter(None, names)).most_common(1):
        if count > 1:
            raise ValueError(
                f"Duplicate column name {shown(name)} in {unit} {line}. Give each column its "
                f"own name; if the names are in another {unit}, pass --header-row."
            )
    return Header(line, list(names))


def _first_full_row(rows: Sequence[Row], unit: str) -> Row:
    filled = [{column for column, cell in enumerate(row.cells) if cell} for row in rows]
    counts = Counter(column for columns in filled for column in columns)
    used = {column for column, count in counts.items() if 2 * count >= len(rows)}
    if len(used) > 2:
        used.remove(min(used))  # Row labels often have no name.
    for place, row in enumerate(rows):
        most = 2 * len(filled[place] & used) > len(used)
        if most and _holds_data(row, rows[place + 1 :]):
            if place == 0:
                raise ValueError(
                    f"{unit.capitalize()} {row.line} holds numbers where column names should be. "
                    f"Pass --header-row 0 if there are no names, or --header-row {row.line} if "
                    "these are the names."
                )
            return rows[max(range(place), key=lambda above: (len(filled[above]), above))]
        if used <= filled[place]:
            return row
    return rows[0]


def _holds_data(row: Row, below: Sequence[Row]) -> bool:
    numbers = [cell for cell in row.cells if is_number(cell)]
    usual = max((sum(map(is_number, other.cells)) for other in below[:5]), default=len(row.cells))
    return 2 * len(numbers) > usual and not _are_labels(numbers)


def _are_labels(numbers: list[str]) -> bool:
    """Years, and evenly spaced whole numbers such as ages, are names."""
    if not all(number.isdecimal() and len(number) <= 4 for number in numbers):
        return False
    values = list(map(int, numbers))
    steps = {second - first for first, second in pairwise(values)}
    years = len(set(values)) == len(values) and all(1800 <= value <= 2200 for value in values)
    return years or (len(values) > 3 and len(steps) == 1 and steps != {0})
