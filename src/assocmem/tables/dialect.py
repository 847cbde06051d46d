"""How a delimited file is laid out: its encoding, its separator and where its records start."""

import codecs
import csv
import io
import math
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from assocmem.tables.header import HEAD_ROWS, Row, find_header, is_number
from assocmem.tables.table import ReadOptions

MAX_LINE_BYTES = 1 << 24
"""Room for 100,000 columns of 160 characters. Past it, a file is not a table."""

_HEAD_BYTES = 1 << 18
_SEPARATORS = ",;\t|"
_BYTE_ORDERS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_RUN = re.compile(r'[^,;\t|"\r\n]+')


@dataclass(frozen=True)
class Dialect:
    """The layout of a delimited file."""

    encoding: str
    separator: str
    names: list[str]
    """One for each field of a record; empty where a column has none."""
    header_line: int
    preamble: bytes
    """The file's bytes up to the first record."""
    preamble_lines: int


def too_long(line: int) -> ValueError:
    """The refusal of a record past the limit."""
    return ValueError(
        f"Line {line} is longer than the limit of {MAX_LINE_BYTES >> 20} MB, or opens a quote "
        "that is never closed."
    )


def decoded(decoder: codecs.IncrementalDecoder, data: bytes, last: bool) -> str:
    """The text of the next part of a file."""
    try:
        return decoder.decode(data, last)
    except UnicodeDecodeError as error:
        raise ValueError(f"The {error.encoding} text is damaged or cut off.") from None


def read_dialect(path: Path, options: ReadOptions) -> Dialect:
    """Work out the layout from the start of the file."""
    head, whole = _head(path)
    encoding = encoding_of(head, options.encoding)
    text = decoded(codecs.getincrementaldecoder(encoding)("surrogateescape"), head, whole)
    lines = list(islice(io.StringIO(text, newline=""), HEAD_ROWS + (options.header_row or 0)))
    if not whole and sum(map(len, lines)) == len(text):
        lines.pop()
        if len(lines) < 2:
            raise too_long(len(lines) + 1)
    if lines and "\0" in lines[0]:
        raise ValueError("This is not a text file, or needs --encoding (such as utf-16-le).")
    legible = [line.encode(errors="replace").decode().lstrip("\ufeff") for line in lines]
    separator = options.separator
    if legible and (hint := re.fullmatch(r'"?sep=(.)"?\s*', legible[0])):
        separator, legible[0] = separator or hint[1], "\n"
    separator = separator or max(_SEPARATORS, key=lambda mark: _fit(_rows(legible[:50], mark)[0]))
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n-.0123456789':
        raise ValueError(f"--separator must be one character such as ; or tab; got {separator!r}.")
    rows, ends = _rows(legible, separator)
    line, names = find_header(rows, options.header_row, "line")
    skipped = ends.get(line, 0)
    preamble = "".join(lines[:skipped]) or "\ufeff" * text.startswith("\ufeff")
    names = _fitted(names, [row for row in rows if row.line > line])
    return Dialect(
        encoding, separator, names, line, preamble.encode(encoding, "surrogateescape"), skipped
    )


def _head(path: Path) -> tuple[bytes, bool]:
    """Enough of the file to show a few lines, and whether that is all of it."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        if max(head.count(b"\n"), head.count(b"\r")) < 10:
            head += file.read(MAX_LINE_BYTES - len(head))
        return head, not file.read(1)


def encoding_of(head: bytes, given: str | None = None) -> str:
    """The encoding of a file that starts with these bytes."""
    try:
        "".encode(given or "utf-8")
    except LookupError:
        raise ValueError(f"--encoding {given!r} is not a known encoding.") from None
    name = given and codecs.lookup(given).name
    if name in (None, "utf-16") and head[:2] in _BYTE_ORDERS:
        return _BYTE_ORDERS[head[:2]]
    if name:  # A byte-order mark is kept as part of the preamble.
        return {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}.get(name, name)
    whole_characters = head[:_HEAD_BYTES].rpartition(b"\n")[0] or head[:_HEAD_BYTES]
    fits = from_bytes(whole_characters, cp_isolation=["utf_8", "cp1252"], threshold=math.inf)
    return "utf-8" if any("utf_8" in fit.could_be_from_charset for fit in fits) else "cp1252"


def _rows(lines: list[str], separator: str) -> tuple[list[Row], dict[int, int]]:
    """The rows that are not empty, and the line on which each ends."""
    # The csv module's limit on a field is process-wide, so long fields are cut to fit it.
    reader = csv.reader(map(_cut, lines), delimiter=separator, skipinitialspace=True)
    rows, ends, line = [], {}, 1
    with suppress(csv.Error):  # The scanner meets the same fault, and names its line.
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                rows.append(Row(line, stripped))
                ends[line] = reader.line_num
            line = reader.line_num + 1
    return rows, ends


def _cut(line: str) -> str:
    return _RUN.sub(lambda run: run[0][:1000], line) if len(line) > csv.field_size_limit() else line


def _fit(rows: list[Row]) -> float:
    """How well a separator splits: into rows of one width, and without cutting numbers apart."""
    width = _usual_width(rows)
    if width < 2:
        return 0
    even = [row.cells for row in rows if len(row.cells) == width]
    cells = [cell for row in even for cell in row[:50]]
    whole = sum(is_number(cell) or not set(cell) & set(_SEPARATORS) for cell in cells)
    return len(even) * (whole + 1) / len(cells)


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _fitted(names: list[str], records: list[Row]) -> list[str]:
    """Allow for a separator at the end of every record, or of the header alone."""
    width = _usual_width(records)
    if any(names[width:]) or any(any(row.cells[len(names) :]) for row in records):
        return names
    return (names + [""] * width)[:width]
