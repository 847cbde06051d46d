"""Edit a worksheet's XML in place. Workbook libraries drop the parts that they do not know."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple
from xml.etree import ElementTree
from xml.sax.saxutils import escape
from zipfile import ZipFile

_ROW = re.compile(rb"<(\w+:|)row\b([^>]*?)(/?)>")
_CELL = re.compile(rb"<(\w+:|)c\b([^>]*?)(?:/>|>(.*?)</\1c>)", re.DOTALL)
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s/>]")
_REFERENCE = re.compile(rb"""\sr=["']([A-Z]*)(\d+)""")
_STYLE = re.compile(rb"""\ss=["']\d+["']""")
_RANGE = re.compile(
    rb"""<(?:\w+:)?(?:mergeCell|f(?=[^>]*\st=["'](?:array|dataTable)))\s"""
    rb"""[^>]*?\bref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)"""
)
# The schema fixes the order of a workbook's elements; these are the ones that follow calcPr.
_AFTER_CALCULATION = re.compile(
    rb"<(\w+:|)(?:oleSize|customWorkbookViews|pivotCaches|smartTagPr|smartTagTypes|webPublishing"
    rb"|fileRecoveryPr|webPublishObjects|extLst)\b|</(\w+:|)workbook>"
)


class Area(NamedTuple):
    """A rectangle of cells, its edges included. Rows count from 1 and columns from 0."""

    top: int
    bottom: int
    left: int
    right: int


def find_parts(archive: ZipFile, sheet: str) -> tuple[str, str]:
    """The names of the workbook's part and of the sheet's."""
    book = next(p for kind, p in _related(archive, "").values() if kind == "officeDocument")
    element = next(
        element
        for element in ElementTree.fromstring(archive.read(book)).iterfind(".//{*}sheet")
        if element.get("name") == sheet
    )
    link = next(value for key, value in element.items() if key.endswith("}id"))
    return book, _related(archive, book)[link][1]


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
    for left, top, right, bottom in _RANGE.findall(xml):
        yield Area(int(top), int(bottom), _column(left), _column(right))
    for number, row, end in _rows(xml) if _FORMULA.search(xml) else ():
        if _FORMULA.search(xml, row.end(), end):
            for column, cell in _cells(xml, row.end(), end):
                if cell[3] and _FORMULA.search(cell[3]):
                    yield Area(number, number, column, column)


def has_unsaved_results(xml: bytes) -> bool:
    """Whether a formula lacks a value, as in a workbook that no spreadsheet has opened yet."""
    return re.search(rb"f>(?:<(?:\w+:)?v ?/>|<v></v>)?</(?:\w+:)?c>", xml) is not None


def with_cells(xml: bytes, changes: Mapping[int, Mapping[int, float | str]]) -> bytes:
    """The sheet with new values, given by row and column. Each cell keeps its style."""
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
        form, text = b"<~c%b><~v>%b</~v></~c>", repr(value + 0.0).removesuffix(".0")
    return form.replace(b"~", prefix) % (attributes, text.encode())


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
