"""Edit a worksheet's XML in place. Workbook libraries drop the parts that they do not know."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from html import unescape
from typing import NamedTuple
from xml.etree import ElementTree
from xml.sax.saxutils import escape
from zipfile import ZipFile

from assocmem.equations import format_number

_ROW = re.compile(rb"<(\w+:|)row\b([^>]*?)(/?)>")
_CELL = re.compile(rb"<(\w+:|)c\b([^>]*?)(?:/>|>(.*?)</\1c>)", re.DOTALL)
_FORMULA = re.compile(rb"<(?:\w+:)?f\b([^>]*?)(?:/>|>([^<]*)</[\w:]+>)")
_RESULT = re.compile(rb"<(?:\w+:)?v\b[^>]*?(?:/>|>[^<]*</[\w:]+>)")
_UNSAVED = re.compile(rb"(?:f>|<(?:\w+:)?f\b[^>]*/>)(?:<(?:\w+:)?v ?/>|<v></v>)?</(?:\w+:)?c>")
_ATTRIBUTE = re.compile(rb"""(\w+)=["']([^"']*)""")
_REFERENCE = re.compile(rb"""\sr=["']([A-Z]*)(\d+)""")
_STYLE = re.compile(rb"""\ss=["']\d+["']""")
_CORNERS = re.compile(rb"([A-Z]+)(\d+):([A-Z]+)(\d+)")
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s[^>]*?\bref=["']""" + _CORNERS.pattern)
# The schema fixes the order of a workbook's elements; these are the ones that follow calcPr.
_AFTER_CALCULATION = re.compile(
    rb"<(\w+:|)(?:oleSize|customWorkbookViews|pivotCaches|smartTagPr|smartTagTypes|webPublishing"
    rb"|fileRecoveryPr|webPublishObjects|extLst)\b|</(\w+:|)workbook>"
)

Changes = Mapping[int, Mapping[int, float | str]]
"""New values, by row and column."""


class Area(NamedTuple):
    """A rectangle of cells, its edges included. Rows count from 1 and columns from 0."""

    top: int
    bottom: int
    left: int
    right: int


class Formula(NamedTuple):
    """A formula, and where its saved result lies in the sheet's XML."""

    fills: Area
    text: str
    shift: tuple[int, int]
    """The rows and columns by which it lies from the cell whose text it shares."""
    result: slice


class Book(NamedTuple):
    """The part that lists the sheets, each sheet's part, and what each defined name stands for."""

    part: str
    sheets: dict[str, str]
    names: dict[str, list[str]]


def read_book(archive: ZipFile) -> Book:
    """Find a workbook's parts."""
    part = next(p for kind, p in _related(archive, "").values() if kind == "officeDocument")
    root, links = ElementTree.fromstring(archive.read(part)), _related(archive, part)
    book = Book(part, {}, {})
    for sheet in root.iterfind(".//{*}sheet"):
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        if link in links and links[link][1] in archive.namelist():
            book.sheets[sheet.attrib["name"]] = links[link][1]
    for name in root.iterfind(".//{*}definedName"):
        book.names.setdefault(name.attrib["name"], []).append(name.text or "")
    return book


def extent(xml: bytes) -> int:
    """The cells in the rectangle from A1 to the farthest value."""
    height = width = 0
    for number, row, end in _rows(xml):
        last = xml.rfind(b"</%bc>" % row[1], row.end(), end)
        opening = xml.rfind(b"<%bc " % row[1], row.end(), max(last, 0))
        if opening >= 0 and (reference := _REFERENCE.search(xml, opening, last)):
            height, width = number, max(width, _column(reference[1]) + 1)
    return height * width


def fixed_areas(xml: bytes) -> Iterator[Area]:
    """Where no value may be written: formulas, the ranges that they fill, and merged cells."""
    yield from (_area(*corners) for corners in _MERGED.findall(xml))
    yield from (formula.fills for formula in formulas(xml))


def formulas(xml: bytes) -> Iterator[Formula]:
    """Every formula of a sheet."""
    shared: dict[bytes, tuple[str, int, int]] = {}
    for number, row, end in _rows(xml) if _FORMULA.search(xml) else ():
        cells = _cells(xml, row.end(), end) if _FORMULA.search(xml, row.end(), end) else ()
        for column, cell in cells:
            if not (found := _FORMULA.search(xml, *cell.span())):
                continue
            attributes = dict(_ATTRIBUTE.findall(found[1]))
            text, top, left = unescape((found[2] or b"").decode()), number, column
            if attributes.get(b"t") == b"shared":
                text, top, left = shared.setdefault(attributes.get(b"si", b""), (text, top, left))
            fills = Area(number, number, column, column)
            if attributes.get(b"t") in (b"array", b"dataTable"):
                corners = _CORNERS.fullmatch(attributes.get(b"ref", b""))
                fills = _area(*corners.groups()) if corners else fills
            result = _RESULT.search(xml, found.end(), cell.end())
            span = result.span() if result else (found.end(), found.end())
            yield Formula(fills, text, (number - top, column - left), slice(*span))


def without_results(xml: bytes, stale: Iterable[Formula]) -> bytes:
    """The sheet without the saved results of those formulas, which come in order."""
    pieces, copied = [], 0
    for formula in stale:
        pieces.append(xml[copied : formula.result.start])
        copied = formula.result.stop
    return b"".join([*pieces, xml[copied:]])


def has_unsaved_results(xml: bytes) -> bool:
    """Whether a formula lacks a value, as in a workbook that no spreadsheet has opened yet."""
    return _UNSAVED.search(xml) is not None


def with_cells(xml: bytes, changes: Changes) -> bytes:
    """The sheet with new values. Each cell keeps its style."""
    pieces, copied = list[bytes](), 0
    styles: dict[int, bytes] = {}
    for number, row, end in _rows(xml):
        if number not in changes:
            continue
        cells = dict(_cells(xml, row.end(), end))
        for column, value in sorted(changes[number].items()):
            if cell := cells.get(column):
                (start, stop), style = cell.span(), _style(cell)
            else:
                before = (other.end() for place, other in cells.items() if place < column)
                start = stop = max(before, default=row.end())
                if column not in styles:
                    styles[column] = _style_in_column(xml, column, row.start())
                style = styles[column]
            reference = f"{_letters(column)}{number}".encode()
            pieces += xml[copied:start], _cell(row[1], b' r="%b"%b' % (reference, style), value)
            copied = stop
    return b"".join([*pieces, xml[copied:]])


def marked_for_recalculation(book: bytes) -> bytes:
    """The workbook's part, asking that formulas be worked out again when it is opened."""
    book = re.sub(rb"""\sfullCalcOnLoad=["']\w+["']""", b"", book)
    book, found = re.subn(rb"<(?:\w+:)?calcPr\b", rb'\g<0> fullCalcOnLoad="1"', book)
    return (
        book
        if found
        else _AFTER_CALCULATION.sub(rb'<\1\2calcPr fullCalcOnLoad="1"/>\g<0>', book, 1)
    )


def _related(archive: ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The kind and name of each part that `part` links to, by the link's id."""
    folder, name = posixpath.split(part)
    links = ElementTree.fromstring(archive.read(posixpath.join(folder, "_rels", f"{name}.rels")))
    return {
        link.attrib["Id"]: (
            posixpath.basename(link.attrib["Type"]),
            posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/"),
        )
        for link in links
    }


def _rows(xml: bytes) -> Iterator[tuple[int, re.Match[bytes], int]]:
    """Each row that has cells: its number, its opening tag and where its content ends."""
    number = at = 0
    while row := _ROW.search(xml, at):
        reference = _REFERENCE.search(row[2])
        number, at = int(reference[2]) if reference else number + 1, row.end()
        if not row[3]:
            at = xml.index(b"</%brow>" % row[1], at)
            yield number, row, at


def _cells(xml: bytes, start: int, end: int) -> Iterator[tuple[int, re.Match[bytes]]]:
    column = -1
    for cell in _CELL.finditer(xml, start, end):
        reference = _REFERENCE.search(cell[2])
        column = _column(reference[1]) if reference else column + 1
        yield column, cell


def _cell(prefix: bytes, attributes: bytes, value: float | str) -> bytes:
    if isinstance(value, str):
        form, text = b'<~c%b t="inlineStr"><~is><~t>%b</~t></~is></~c>', escape(value)
    else:
        form, text = b"<~c%b><~v>%b</~v></~c>", format_number(value)
    return form.replace(b"~", prefix) % (attributes, text.encode())


def _area(left: bytes, top: bytes, right: bytes, bottom: bytes) -> Area:
    return Area(int(top), int(bottom), _column(left), _column(right))


def _style(cell: re.Match[bytes]) -> bytes:
    return b"".join(_STYLE.findall(cell[2]))


def _style_in_column(xml: bytes, column: int, start: int) -> bytes:
    """The style of the next cell in a column, or else of the last one."""
    opening = re.compile(rb"""<(\w+:|)c\b([^>]*\sr=["']%b\d[^>]*)>""" % _letters(column).encode())
    cells = [cell] if (cell := opening.search(xml, start)) else list(opening.finditer(xml))
    return _style(cells[-1]) if cells else b""


@cache
def _column(letters: bytes) -> int:
    return sum((code - 64) * 26**power for power, code in enumerate(reversed(letters))) - 1


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(65 + column % 26)
