"""One sheet of an Excel workbook."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

import numpy as np
import polars as pl
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from assocmem.arrays import Ints
from assocmem.containers import name_key
from assocmem.tables import sheet_xml
from assocmem.tables.grid import Grid
from assocmem.tables.header import HEAD_ROWS, Row, find_header, is_number
from assocmem.tables.number_format import ColumnFormats
from assocmem.tables.numbers import TEXT
from assocmem.tables.survey import survey
from assocmem.tables.table import Batch, Cells, ReadOptions, Rewrite, Table, shown

MAX_UNPACKED_BYTES = 1 << 31
MAX_CELLS = 50_000_000
"""A sheet is held in memory. These limits admit a full one, a million rows, of 45 columns."""

_DAMAGE = (
    *(BadZipFile, ZlibError, EOFError, RuntimeError, UnicodeError),  # From the archive,
    *(CalamineError, KeyError, ParseError, StopIteration),  # and from the parts in it.
)


class WorkbookTable(Table):
    """The records of a sheet, as a single batch."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path = path
        try:
            with ZipFile(path) as archive:
                rows = self._read_sheet(archive, options)
        except _DAMAGE as error:
            raise ValueError(
                f"This is not an xlsx workbook, or it is damaged, cut off or encrypted ({error})."
            ) from None
        line, names = find_header(_head(rows, options.header_row), options.header_row, "row")
        lines = [n for n, row in enumerate(rows[line:], line + 1) if any(map(_text, row))]
        self._cells = list(zip(*(rows[number - 1] for number in lines), strict=True))
        values = np.array([list(map(_value, cells)) for cells in self._cells], np.float64)
        values = values.reshape(len(names), len(lines))
        self._grid = Grid(values, np.array(lines, np.int64), self._texts)
        self._layout = survey(names, [self._grid], options, "row")
        self._records = self._layout.read(self._grid)
        self.names, self.text_columns = self._layout.names, self._layout.text_columns
        if line > 1:
            self.notes += (f"The column names were read from row {line}.",)
        if sheet_xml.has_unsaved_results(self._xml):
            self.notes += ("Some formulas have no saved result, and count as blank.",)

    def batches(self) -> Iterator[Batch]:
        yield Batch(self._records, 1.0, self._grid.lines, self._frozen)

    @contextmanager
    def rewriter(self, target: Path) -> Iterator[Rewrite]:
        yield partial(self._rewrite, target)

    def _read_sheet(self, archive: ZipFile, options: ReadOptions) -> list[list[Any]]:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError("The workbook unpacks to over 2 GB, the limit. Save it as CSV.")
        if damaged := archive.testzip():
            raise BadZipFile(f"bad checksum for {damaged}")
        self._book = sheet_xml.read_book(archive)
        with self.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = _candidates(book, options.sheet)
            rows: list[list[Any]] = []
            for sheet in sheets:
                self._sheet, self._xml = sheet, archive.read(self._book.sheets[sheet])
                if sheet_xml.extent(self._xml) > MAX_CELLS:
                    raise ValueError(
                        f"Sheet {shown(sheet)} spans over {MAX_CELLS:,} cells, the limit. "
                        "Clear any cells far outside the table, or save it as CSV."
                    )
                cells = book.get_sheet_by_name(sheet, load_merged_cells=False)
                rows = cells.to_python(skip_empty_area=False, preserve_errors=True)
                if len(sheets) == 1:
                    return rows
                if _holds_table(_head(rows, options.header_row), options):
                    others = ", ".join(shown(other) for other in sheets if other != sheet)
                    self.notes = (f"Sheet {shown(sheet)} was read; --sheet chooses {others}.",)
                    return rows
        raise ValueError(
            f"No sheet seems to hold the table; pass --sheet with one of {_listed(sheets)}."
        )

    def _texts(self, column: int, records: Ints) -> pl.Series:
        cells = self._cells[column]
        return pl.Series([_text(cells[row]) for row in records.tolist()], dtype=pl.String)

    @cached_property
    def _frozen(self) -> tuple[Ints, Ints]:
        fixed = np.zeros(self._grid.values.T.shape, bool)
        areas = np.array(list(sheet_xml.fixed_areas(self._xml)), np.int64).reshape(-1, 4)
        areas[:, :2] = np.searchsorted(self._grid.lines, areas[:, :2] + [0, 1])
        for top, bottom, left, right in areas.tolist():
            fixed[top:bottom, left : right + 1] = True
        rows, columns = np.nonzero(fixed[:, self._layout.places])
        return rows, columns

    def _rewrite(self, target: Path, _: Batch, cells: Cells) -> None:
        formats = ColumnFormats(self._layout.decimal)
        changes = defaultdict[int, dict[int, float | str]](dict)
        places = self._layout.places[cells.column].tolist()
        as_text = {place: self._is_stored_as_text(place) for place in set(places)}
        lines = self._grid.lines[cells.row].tolist()
        for line, place, value in zip(lines, places, cells.value.tolist(), strict=True):
            changes[line][place] = (
                formats.of(self._grid, place).write(value) if as_text[place] else value
            )
        with ZipFile(self.path) as source, ZipFile(target, "w") as copy:
            edited = self._edited_parts(source, changes) if changes else {}
            for part in source.infolist():
                copy.writestr(part, edited.get(part.filename) or source.read(part), compresslevel=1)

    def _edited_parts(self, source: ZipFile, changes: sheet_xml.Changes) -> dict[str, bytes]:
        """The sheets with the new values and no stale results, and the workbook's own part.

        Asking for recalculation is not enough: LibreOffice and most readers show saved results.
        """
        book = self._book
        repaired = sheet_xml.with_cells(self._xml, changes)
        sheets = {
            sheet: repaired if sheet == self._sheet else source.read(part)
            for sheet, part in book.sheets.items()
        }
        formulas = {sheet: list(sheet_xml.formulas(xml)) for sheet, xml in sheets.items()}
        if any(formulas.values()):
            from assocmem.tables.dependents import stale_formulas

            own = list(sheets).index(self._sheet)
            changed = ((own, row, column) for row in changes for column in changes[row])
            stale = stale_formulas(formulas, book.names, changed)
            for place, (sheet, listed) in enumerate(formulas.items()):
                here = (f for f in listed if (place, f.fills.top, f.fills.left) in stale)
                sheets[sheet] = sheet_xml.without_results(sheets[sheet], here)
        edited = {book.sheets[sheet]: xml for sheet, xml in sheets.items()}
        return edited | {book.part: sheet_xml.marked_for_recalculation(source.read(book.part))}

    def _is_stored_as_text(self, place: int) -> bool:
        rows = np.flatnonzero(np.isfinite(self._grid.values[place])).tolist()
        return 2 * sum(isinstance(self._cells[place][row], str) for row in rows) > len(rows)


def _candidates(book: CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets]
    if found := [name for name in names if name_key(name) == name_key(wanted)]:
        return found[:1]
    raise ValueError(f"There is no sheet {shown(wanted)}; --sheet takes {_listed(names)}.")


def _listed(names: list[str]) -> str:
    return ", ".join(map(shown, names))


def _head(rows: list[list[Any]], header_row: int | None) -> list[Row]:
    texts = (Row(number, list(map(_text, row))) for number, row in enumerate(rows, 1))
    return list(islice((row for row in texts if any(row.cells)), HEAD_ROWS + (header_row or 0)))


def _holds_table(head: list[Row], options: ReadOptions) -> bool:
    """A rule needs two numbers in a record; known rules need their columns."""
    cells = {name_key(cell) for row in head for cell in row.cells}
    named = not options.numbers or any(name_key(name) in cells for name in options.numbers)
    return named and any(sum(map(is_number, row.cells)) > 1 for row in head)


def _value(cell: Any) -> float:
    if type(cell) in (float, int):
        return cell  # type: ignore[no-any-return]
    return np.nan if cell == "" else TEXT


def _text(cell: Any) -> str:
    if isinstance(cell, CellError):
        return cell.value
    return repr(cell).removesuffix(".0") if type(cell) is float else str(cell).strip()
