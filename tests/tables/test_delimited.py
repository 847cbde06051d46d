import csv
import io

import numpy as np
import polars as pl
import pytest
from table_files import read, rewritten

from assocmem.tables import delimited
from assocmem.tables.formats import open_table
from assocmem.tables.numbers import read_numbers
from assocmem.tables.table import ReadOptions

RECORDS = [("x", 1.5, 20), ("y", 2, 31)]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 301)


@pytest.mark.parametrize(
    "text",
    [
        "id,a,b\nx,1.5,20\ny,2,31",
        "\ufeffid,a,b\r\nx,1.5,20\r\ny,2,31\r\n\r\n",
        "id,a,b\rx,1.5,20\ry,2,31\r",
        "id;a;b\nx;1,5;20\ny;2;31\n",
        "id|a|b\nx|1.5|20\ny|2|31\n",
        'id,a,b\nx,"1,5",20\ny,2,31\n',
        '"id","a","b"\n"x","1.5","20"\n"y","2","31"\n',
        'id , a , b\n "x", 1.5 , 20\ny, 2, 31\n',
        "sep=;\nid;a;b\nx;1.5;20\ny;2;31\n",
        "Sales, by day\n\nid,a,b\nx,1.5,20\n  \n,,\ny,2,31\n,,\n",
        "Sales,,\nRows:,2,\n,,\nid,a,b\nx,1.5,20\ny,2,31\n",
        ",Figures,\nid,a,b\nx,1.5,20\ny,2,31\n",
        "id,a,b,\nx,1.5,20,\ny,2,31,\n",
        "id,a,b\nx,1.5,20,\ny,2,31,\n",
        "id,a,b,\nx,1.5,20\ny,2,31\n",
        ",id,a,b\n0,x,1.5,20\n1,y,2,31\n",
        "id\ta\tb\nx\t15e-1\t20\ny\t2\t31\n".encode("utf-16"),
        "\ufeffid\ta\tb\nx\t1,5\t20\ny\t2\t31\n".encode("utf-16-be"),
    ],
)
def test_layouts_give_the_same_records_and_copy_exactly(saved, text):
    path = saved(text)
    frame = read(path)
    assert (frame.columns, frame.rows()) == (["id", "a", "b"], RECORDS)
    assert rewritten(path, {}).read_bytes() == path.read_bytes()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.usefixtures("small_blocks")
def test_agrees_with_the_csv_module_across_block_edges(saved, seed):
    rng = np.random.default_rng(seed)
    pieces = ["a", "é", ",", '"', "\n", "\r\n", ";", "7"]
    rows = [
        [
            "t" + "".join(rng.choice(pieces, rng.integers(6))),
            float(rng.normal() * 10.0 ** rng.integers(-8, 9)),
            round(float(rng.normal() * 1000), int(rng.integers(12))),
        ]
        for _ in range(60)
    ]

    def as_bytes():
        text = io.StringIO()
        writer = csv.writer(text, lineterminator=["\r\n", "\n"][seed % 2])
        writer.writerows([["t", "u", "v"], *rows])
        return text.getvalue().encode(["utf-8", "utf-16"][seed // 2])

    path = saved(as_bytes())
    assert read(path).rows() == list(map(tuple, rows))
    changes = {(row, "v"): row + 0.25 for row in range(0, 60, 7)}
    for (row, _), value in changes.items():
        rows[row][2] = value
    assert rewritten(path, changes).read_bytes() == as_bytes()


def test_long_numbers_are_rounded_as_python_rounds_them(saved):
    rng = np.random.default_rng(0)
    texts = ["9007199254740993", "9007199254740993.0", "-4503599627370497.5", "0." + "0" * 30]
    for length, point, zeros in rng.integers([14, 0, 0], [22, 14, 9], (20_000, 3)).tolist():
        digits = "".join(map(str, rng.integers(10, size=length)))
        texts.append(f"{digits[:point]}.{digits[point:]}" if point else f"-0.{'0' * zeros}{digits}")
    frame = read(saved("a,b\n" + "".join(f"{text},1\n" for text in texts)))
    assert frame["a"].to_list() == list(map(float, texts))


@pytest.mark.parametrize("decimal", ".,")
@pytest.mark.parametrize(("separator", "quote"), [(";", ""), (",", '"')])
def test_the_scanner_and_the_full_grammar_agree(saved, decimal, separator, quote):
    rng = np.random.default_rng(0)
    pieces = ["0", "1", "23", "456", "007", ".", ",", ".789", ",250", "-", " "]
    texts = ["".join(rng.choice(pieces, rng.integers(1, 6))) for _ in range(5000)]
    lines = [f"a{separator}b", *(f"{quote}{text}{quote}{separator}1" for text in texts)]
    options = ReadOptions(separator=separator, decimal=decimal, text=("a",))
    (batch,) = open_table(saved("\n".join(lines)), options).batches()
    values = batch.records.grid.values[0]
    scanned = np.isfinite(values)
    assert scanned.sum() > 500
    np.testing.assert_array_equal(values[scanned], read_numbers(pl.Series(texts), decimal)[scanned])


def test_a_quote_inside_a_field_is_text(saved):
    frame = read(saved('id,a,b\n5" pipe,1,2\nrod,3,4\n6" pipe,5,6\n'))
    assert frame.rows() == [('5" pipe', 1, 2), ("rod", 3, 4), ('6" pipe', 5, 6)]


def test_lines_count_empty_rows_and_breaks_in_quotes(saved):
    table = open_table(saved('Title\n\nid,a,b\n"x\ny",1,2\n\nz,3,4\n'), ReadOptions())
    assert next(table.batches()).lines.tolist() == [4, 7]


def test_years_are_names(saved):
    assert read(saved("town,2019,2020\nx,5,8\ny,7,1\n")).columns == ["town", "2019", "2020"]


def test_ids_and_codes_are_text(saved):
    rows = [f"{n:03},{85100 + n}{'AB'[n % 2] * (n % 4 == 0)},{10**18 + n},{n}" for n in range(40)]
    frame = read(saved("\n".join(["id,stock,card,n", *rows])))
    assert frame.row(7) == ("007", "85107", "1000000000000000007", 7)


@pytest.mark.usefixtures("small_blocks")
def test_evidence_that_comes_late_is_waited_for(saved):
    frame = read(saved("a;b;note\n" + "1.234;5;\n" * 200 + "1;2,5;checked\n"))
    assert (frame.row(0), frame.row(-1)) == ((1234, 5, None), (1, 2.5, "checked"))


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ("a;b\n1.234;2\n", {"decimal": ","}, [(1234, 2)]),
        ("a;b\n1.234;2\n", {"decimal": "."}, [(1.234, 2)]),
        ('a,b\n"1,234",2\n', {}, [(1234, 2)]),
        ("5,9\n3,4\n", {"header_row": 0}, [(5, 9), (3, 4)]),
        ("p,q\na,b\n3,4\n", {"header_row": 2}, [(3, 4)]),
        ("a b\n3 4\n", {"separator": " "}, [(3, 4)]),
        ("a,b\n-99,<5\n1,2\n", {"blanks": ("-99", "<5")}, [(None, None), (1, 2)]),
        ("OrderNo,b\n1,2\nC2,3\n", {}, [("1", 2), ("C2", 3)]),
        ("level,b\n040,2\n", {"labels": ("level", "absent")}, [("040", 2)]),
        ("a,b\n1,2\nx,3\n", {"text": ("A",)}, [("1", 2), ("x", 3)]),
        ("a,b\n1,2\nx,3\n", {"numbers": ("b",), "learning": False}, [(1, 2), (None, 3)]),
        ("a,b\nЮля,2\n".encode("cp1251"), {"encoding": "cp1251"}, [("Юля", 2)]),
        ("a,b\nGröße €,2\n".encode("cp1252"), {}, [("Größe €", 2)]),
    ],
)
def test_options_settle_a_file(saved, text, options, rows):
    assert read(saved(text), **options).rows() == rows


MANY = "a,b\n" + "1.5,2\n" * 300


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "The table is empty"),
        ("a,b\n", "no records"),
        ("a,b,a\n1,2,3\n", "Duplicate column name 'a' in line 1"),
        ("a,,c\n1,5,3\n4,7,2\n", "Column 2 holds numbers but has no name"),
        ("5,9\n3,4\n", "Line 1 holds numbers where column names should be"),
        ("a;b\n1;2\n1.234;2\n", "Line 3, column 'a': '1.234' could have decimals or thousands"),
        (MANY + "1,about 7\n", "Line 302, column 'b': 'about 7' is not a number"),
        (MANY + "1,-inf\n", "Line 302, column 'b': '-inf' is infinite"),
        (MANY + '"1,5",2\n', "Line 302, column 'a': '1,5' is not a number where the decimal"),
        (MANY + "1\n1,2\n", "Line 302 has 1 field, but the header has 2"),
        (MANY + "1,2,\n", "Line 302 has 3 fields, but the header has 2"),
        (MANY + "1.", "Line 302 has 1 field, .* cut off"),
        (MANY + '1,"2', "Line 302 opens a quote that is never closed"),
        ('t,a\nw,0\n"x,1\ny,2\n"z",3\n', "Line 3 opens a quote"),
        ("a,b\n1,2\n".encode("utf-16-le"), "needs --encoding"),
        ("a,b\n1,2\n".encode("utf-16")[:-1], "cut off"),
    ],
    ids=lambda value: repr(value[-20:]),
)
@pytest.mark.usefixtures("small_blocks")
def test_refusals_name_the_cause(saved, text, message):
    with pytest.raises(ValueError, match=message):
        read(saved(text))


@pytest.mark.parametrize(
    ("start", "line"), [("", 1), (MANY, 302), (MANY + '1,"\n', 302)], ids=range(3)
)
def test_an_endless_line_is_refused(saved, start, line):
    with pytest.raises(ValueError, match=f"Line {line} is longer than the limit of 16 MB"):
        read(saved(start + "x" * (25 << 20) + "\n" * (line > 1)))


def test_a_long_cell_is_read(saved):
    assert read(saved(f"t,a\n{'x' * 500_000},1\ny,2\n"))["a"].to_list() == [1, 2]


@pytest.mark.parametrize(
    ("damaged", "value", "sound"),
    [
        ('a,b\n1,"1,200"\n2,35\n', 4500, 'a,b\n1,"1,200"\n2,"4,500"\n'),
        ('a,b\n1,"1,200"\n2,"3,500"\n', 35, 'a,b\n1,"1,200"\n2,35\n'),
        ('a,b\n1,"12"\n2,\n', 35, 'a,b\n1,"12"\n2,"35"\n'),
        ("a,b\n1,   12\n2,    3\n", 350, "a,b\n1,   12\n2,  350\n"),
        ("a, b\n1, 1.20\n2, NA\n", 3.5, "a, b\n1, 1.20\n2, 3.50\n"),
        ("a,b\n1,1.20\n2,350\n3,7.25", 3.5, "a,b\n1,1.20\n2,3.50\n3,7.25"),
    ],
)
def test_a_new_cell_is_quoted_and_padded_as_its_column_is(saved, damaged, value, sound):
    assert rewritten(saved(damaged), {(1, "b"): value}).read_text() == sound
