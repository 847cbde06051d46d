import re
from datetime import date
from functools import partial
from zipfile import ZipFile

import openpyxl
import pytest
from table_files import read, rewritten

from assocmem.tables.formats import open_table
from assocmem.tables.grid import as_frame
from assocmem.tables.table import ReadOptions

SHEET = "xl/worksheets/sheet2.xml"


@pytest.fixture
def book(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes on the figures"])
    sheet = workbook.create_sheet("Data & more")
    sheet["B1"] = "Takings"
    for row in [
        [],
        [None, "day", "a", "b", "sum"],
        [None, date(2025, 1, 1), 1.5, 2, "=C4+D4"],
        [],
        [None, date(2025, 1, 2), None, 4, 7],
        [None, date(2025, 1, 3), 5, "NA", 11],
    ]:
        sheet.append(row)
    for cell in ("C4", "C7", "D4"):
        sheet[cell].number_format = "#,##0.00"
    other = workbook.create_sheet("Other")
    other.append(["p", "q"])
    other.append([8, 9])
    workbook.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def parts(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edit(path, part, change):
    contents = parts(path)
    with ZipFile(path, "w") as archive:
        for name, data in contents.items():
            archive.writestr(name, change(data) if name == part else data)


def test_the_first_sheet_with_a_table_is_read_and_named(book):
    table = open_table(book, ReadOptions())
    (batch,) = table.batches()
    assert as_frame(batch.records).drop("day").rows() == [
        (1.5, 2, None),
        (None, 4, 7),
        (5, None, 11),
    ]
    assert batch.lines.tolist() == [4, 6, 7]
    assert "Sheet 'Data & more' was read" in table.notes[0]
    assert "formulas have no saved result" in table.notes[-1]
    assert read(book, sheet="other").rows() == [(8, 9)]
    with pytest.raises(ValueError, match=r"no sheet 'x'; --sheet takes 'Sheet', 'Data & more'"):
        read(book, sheet="x")


def test_formulas_their_ranges_and_merged_cells_are_frozen(book):
    def frozen():
        (batch,) = open_table(book, ReadOptions()).batches()
        return {
            (int(r), as_frame(batch.records).columns[c]) for r, c in zip(*batch.frozen, strict=True)
        }

    assert frozen() == {(0, "sum")}
    edit(book, SHEET, lambda xml: xml.replace(b"<f>", b'<f t="array" ref="E4:E6">'))
    assert frozen() == {(0, "sum"), (1, "sum")}
    merged = b'</sheetData><mergeCells><mergeCell ref="C7:D7"/></mergeCells>'
    edit(book, SHEET, lambda xml: xml.replace(b"</sheetData>", merged))
    assert frozen() == {(0, "sum"), (1, "sum"), (2, "a"), (2, "b")}


def test_only_the_repaired_cells_change(book):
    edit(book, "xl/workbook.xml", lambda xml: re.sub(rb"<calcPr[^>]*>", b"", xml))
    copy = rewritten(book, {(0, "b"): 2.25, (1, "a"): 3, (2, "b"): 6})
    before, after = parts(book), parts(copy)
    assert [name for name in before if before[name] != after[name]] == [SHEET, "xl/workbook.xml"]
    assert b'<calcPr fullCalcOnLoad="1"/></workbook>' in after["xl/workbook.xml"]
    sheet = openpyxl.load_workbook(copy)["Data & more"]
    assert [sheet[cell].value for cell in ("D4", "C6", "D7", "E4")] == [2.25, 3, 6, "=C4+D4"]
    assert sheet["D4"].number_format == sheet["C6"].number_format == "#,##0.00"
    assert parts(rewritten(book, {})) == before


STALE = {
    "direct": "'Data & more'!D4*2",
    "through another": "B1+1",
    "through the table's own": "'data & more'!E4",
    "in a block": "SUM('Data & more'!C4:D9)",
    "in a column": "SUM('Data & more'!D:D)",
    "by name": "first_b",
    "by text": 'INDIRECT("B"&amp;1)',
}
FRESH = {
    "another cell": "'Data & more'!D6",
    "another sheet": "D4+LOG10(100)",
    "another block": "SUM('Data & more'!C4:C9,'Data & more'!5:7)",
    "another name": "first_a",
    "only text": '"B1"',
}


def test_only_the_formulas_that_depend_on_a_repair_lose_their_results(book):
    texts = [text.replace("& ", "&amp; ") for text in (STALE | FRESH).values()]
    formulas = [f"<f>{text}</f>" for text in texts]
    # A shared formula moves with its cell: these read rows 3, 4 and 5.
    formulas += ["<f t='shared' ref='B13:B15' si='0'>'Data &amp; more'!$D3</f>"]
    formulas += ["<f t='shared' si='0'/>"] * 2
    rows = "".join(
        f'<row r="{row}"><c r="B{row}">{formula}<v>1</v></c></row>'
        for row, formula in enumerate(formulas, 1)
    )
    names = "".join(
        f"<definedName name='first_{name}'>'Data &amp; more'!${letter}$4</definedName>"
        for name, letter in ("aC", "bD")
    )
    edit(book, "xl/worksheets/sheet3.xml", partial(re.sub, rb"<row.*</row>", rows.encode()))
    defined = f"<definedNames>{names}</definedNames>".encode()
    edit(book, "xl/workbook.xml", partial(re.sub, rb"<definedNames ?/>", defined))
    copy = rewritten(book, {(0, "b"): 2.25})
    results = [cell.value for cell in openpyxl.load_workbook(copy, data_only=True)["Other"]["B"]]
    assert results == [None] * len(STALE) + [1] * len(FRESH) + [1, None, 1]
    before, after = (list(openpyxl.load_workbook(path)["Other"].values) for path in (book, copy))
    assert before == after


def test_xml_with_prefixes_and_without_references(book):
    rows = [
        "".join(f'<x:c t="inlineStr"><x:is><x:t>{name}</x:t></x:is></x:c>' for name in "ab"),
        "<x:c><x:v>1</x:v></x:c><x:c><x:v>7</x:v></x:c>",
        "<x:c/><x:c><x:v>4</x:v></x:c>",
    ]
    xml = '<x:worksheet xmlns:x="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
    xml += f"<x:sheetData>{''.join(f'<x:row>{row}</x:row>' for row in rows)}</x:sheetData>"
    edit(book, SHEET, lambda _: f"{xml}</x:worksheet>".encode())
    assert read(rewritten(book, {(0, "b"): 2, (1, "a"): 3})).rows() == [(1, 2), (3, 4)]


def test_numbers_stored_as_text_stay_text(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [["a", "b"], ["1,50", 1], ["2,25", 2]]:
        workbook.active.append(row)
    workbook.save(tmp_path / "book.xlsx")
    copy = rewritten(tmp_path / "book.xlsx", {(1, "a"): 3.5})
    assert openpyxl.load_workbook(copy).active["A3"].value == "3,50"


@pytest.mark.parametrize("value", ["about 3", "#DIV/0!", True])
def test_stray_cells_are_named(book, value):
    workbook = openpyxl.load_workbook(book)
    workbook["Data & more"]["C6"] = value
    workbook.save(book)
    with pytest.raises(ValueError, match=f"Row 6, column 'a': '{value}' is not a number"):
        read(book)


def test_a_value_far_from_the_table_is_refused_before_it_fills_the_memory(book):
    far = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    edit(book, SHEET, lambda xml: xml.replace(b"</sheetData>", far))
    with pytest.raises(ValueError, match="spans over 50,000,000 cells"):
        read(book)


@pytest.mark.parametrize("damage", [lambda b: b[:-200], lambda b: b[:70] + bytes(9) + b[79:]])
def test_a_damaged_workbook_is_refused(book, damage):
    book.write_bytes(damage(book.read_bytes()))
    with pytest.raises(ValueError, match="damaged, cut off or encrypted"):
        read(book)
