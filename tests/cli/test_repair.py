import csv
import runpy
import shutil
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import openpyxl
import polars as pl
import pytest
from table_files import NAMES, cross_table, with_typos

import assocmem as am
from assocmem.tables import delimited

EXAMPLES = Path(__file__).parents[2] / "examples"


def listed(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_example_comes_from_its_script_and_is_restored(run):
    script = runpy.run_path(str(EXAMPLES / "make_sales.py"))
    sound = script["sound_rows"]()
    shutil.copy(EXAMPLES / "sales.csv", ".")
    assert [list(row.values()) for row in listed("sales.csv")] == script["with_typos"](sound)
    outcome = run("repair sales.csv -o fixed.csv")
    assert outcome.code == 0
    assert [list(row.values()) for row in listed("fixed.csv")] == sound
    assert "line 6, coffee_shop: 238.56 -> 328.56" in outcome.out


def european(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize(
    ("encoding", "separator", "line_end", "write", "title"),
    [
        ("utf-8", ",", "\n", "{:.2f}".format, []),
        ("utf-8-sig", ",", "\r\n", repr, []),
        ("cp1252", ";", "\r\n", european, []),
        ("utf-16", "\t", "\r\n", "{:.2f}".format, []),
        ("utf-8", ",", "\n", "{:,.2f}".format, [["Größen 2025"] + [""] * 10, [""] * 11]),
    ],
)
def test_each_way_of_saving_is_repaired_to_its_twins_bytes(
    run, encoding, separator, line_end, write, title
):
    sound = cross_table(120)
    for name, cents in {"twin.csv": sound, "table.csv": with_typos(sound)}.items():
        rows = [
            [f"{n:03}", "Café", *map(write, row)] for n, row in enumerate((cents / 100).tolist())
        ]
        with open(name, "w", encoding=encoding, newline="") as file:
            writer = csv.writer(file, delimiter=separator, lineterminator=line_end)
            writer.writerows([*title, ["id", "Größe", *NAMES], *rows])
    assert run("repair table.csv -o fixed.csv").code == 0
    assert Path("fixed.csv").read_bytes() == Path("twin.csv").read_bytes()


@pytest.mark.parametrize(
    "rules",
    ["", "--memory given.mem", "--rules rules.txt", "--rules rules.txt --no-learn"],
)
def test_batches_give_what_one_batch_gives(run, monkeypatch, rules):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2000)
    outcome = run(f"repair damaged.csv -o fixed.csv --changes c.csv --report r.html --json {rules}")
    assert (outcome.code, outcome.err) == (0, "")
    assert Path("fixed.csv").read_bytes() == Path("sound.csv").read_bytes()
    rows = list(range(3, 120, 12))
    assert [(int(c["row"]), int(c["line"])) for c in listed("c.csv")] == [(r, r + 2) for r in rows]
    assert [change["row"] for change in outcome.facts["examples"]["changes"]] == rows[:5]
    assert outcome.facts["status"]["repaired"] == outcome.facts["broken_records"] == 10
    assert "damaged.csv" in Path("r.html").read_text("utf-8")


def test_a_batch_of_empty_rows_is_copied(run, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2000)
    for name in ("sound.csv", "damaged.csv"):
        Path(name).write_text(Path(name).read_text() + ",,,,,,,,\n" * 600)
    assert run("repair damaged.csv -o fixed.csv --changes c.csv --report r.html").code == 0
    assert Path("fixed.csv").read_bytes() == Path("sound.csv").read_bytes()


def test_changes_name_the_rules_behind_them(run):
    Path("t.csv").write_text(f"{','.join(NAMES)}\n9,2,3,3,4,7,4,6,10\n1,2,3,3,4,,4,6,10\n")
    run("repair t.csv -o fixed.csv --memory given.mem --changes c.csv")
    assert Path("c.csv").read_text().splitlines() == [
        "row,line,column,old,new,kind,confirmed,rules",
        "0,2,a1,9,1,corrected,true,a = a1 + a2; first = a1 + b1",
        "1,3,b,,7,filled,true,b = b1 + b2; total = a + b",
    ]


def test_names_stay_text_in_lists_and_on_the_terminal(run):
    names = {"a1": "=1+1", "a2": "[bold]x\x1b[2J"}
    pl.read_csv("damaged.csv").rename(names).write_csv("t.csv")
    outcome = run("repair t.csv -o fixed.csv --changes c.csv")
    assert listed("c.csv")[0]["column"] == "'=1+1"
    assert "[bold]x\\x1b[2J: " in outcome.out
    assert "\x1b" not in outcome.out


def test_names_match_whatever_their_order_case_and_spaces(run):
    for name in ("sound.csv", "damaged.csv"):
        pl.read_csv(name).select(NAMES[::-1]).rename(lambda n: f" {n.upper()} ").write_csv(name)
    assert run("repair damaged.csv -o fixed.csv --memory given.mem --changes c.csv").code == 0
    assert Path("fixed.csv").read_bytes() == Path("sound.csv").read_bytes()
    assert listed("c.csv")[0]["rules"] == "a = a1 + a2; first = a1 + b1"


def test_a_memory_and_further_rules_work_together(run):
    am.Memory.from_equations(["a = a1 + a2"]).save("one.mem")
    Path("more.txt").write_text("first = b1 + A1")
    Path("t.csv").write_text("first,b1,a,a1,a2\n4,3,3,9,2\n")
    assert run("repair t.csv -o fixed.csv --memory one.mem --rules more.txt").code == 0
    assert Path("fixed.csv").read_text().endswith("4,3,3,1,2\n")


def test_doubt_is_listed_and_settled_only_on_request(run):
    sound = np.random.default_rng(0).integers(100, 200, (300, 2))
    sound = np.column_stack([sound, sound.sum(axis=1)])
    pl.DataFrame(sound, ["net", "tax", "total"]).write_csv("train.csv")
    assert run("learn train.csv -o m.mem").code == 0
    Path("t.csv").write_text("net,tax,total\n1500,120,270\n")
    repair = "repair t.csv -o fixed.csv --memory m.mem --changes c.csv --suspects s.csv"
    assert run(repair).code == 1
    assert Path("fixed.csv").read_text() == Path("t.csv").read_text()
    assert (listed("c.csv"), listed("s.csv")[0]["column"]) == ([], "net")
    outcome = run(f"{repair} --accept 0.9")
    assert (outcome.code, listed("c.csv")[0]["kind"]) == (0, "guessed")
    assert "1500 -> 150 (a guess)" in outcome.out
    for choice in ("--lock net", "--trust net=3"):
        run(f"{repair} {choice}")
        assert "net" not in [suspect["column"] for suspect in listed("s.csv")]


def test_a_formula_is_never_overwritten(run):
    workbook = openpyxl.Workbook()
    for row in [NAMES, [9, 2, 3, 3, 4, 7, 4, 6, 10], [1, 2, "=A3+B3", 3, 4, 7, 4, 6, 10]]:
        workbook.active.append(row)
    workbook.save("t.xlsx")
    assert run("repair t.xlsx -o fixed.xlsx --memory given.mem").code == 0
    sheet = openpyxl.load_workbook("fixed.xlsx").active
    assert (sheet["A2"].value, sheet["C3"].value) == (1, "=A3+B3")


def test_a_formula_that_is_to_blame_fails_its_record(run):
    workbook = openpyxl.Workbook()
    for row in [NAMES, [1, 2, 99, 3, 4, 7, 4, 6, 10]]:
        workbook.active.append(row)
    workbook.save("plain.xlsx")
    with ZipFile("plain.xlsx") as plain, ZipFile("t.xlsx", "w") as book:
        for name in plain.namelist():
            book.writestr(name, plain.read(name).replace(b"<v>99", b"<f>A2+97+1</f><v>99"))
    outcome = run("repair t.xlsx -o fixed.xlsx --memory given.mem")
    assert (outcome.code, "No trustworthy repair for line 2" in outcome.out) == (1, True)
    assert openpyxl.load_workbook("fixed.xlsx").active["C2"].value == "=A2+97+1"


@pytest.mark.parametrize("options", ["", "--rules x.txt --trust x8=1.5 --report r.html"])
def test_an_array_is_repaired(run, options):
    sound = cross_table(100)
    np.save("t.npy", damaged := with_typos(sound))
    Path("x.txt").write_text("x2 = x0 + x1")
    outcome = run(f"repair t.npy -o fixed.npy --changes c.csv {options}")
    assert outcome.code == 0
    np.testing.assert_array_equal(np.load("fixed.npy"), sound)
    assert len(listed("c.csv")) == np.count_nonzero(damaged != sound)


@pytest.mark.parametrize(("record", "code"), [("12,,2,11,1", 0), ("12,,3,11,1", 1)])
def test_check_sees_a_broken_rule_that_is_only_implied(run, record, code):
    am.Memory.from_equations(["total = net + tax", "net = gross - off"]).save("m.mem")
    Path("t.csv").write_text(f"total,net,tax,gross,off\n{record}\n")
    assert run("check t.csv --memory m.mem").code == code


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_rules_are_read_however_an_editor_saved_them(run, encoding):
    Path("r.txt").write_text("total = café + thé\r\n", encoding)
    Path("t.csv").write_text("total,café,thé\n5,2,3\n", "utf-8")
    assert run("check t.csv --rules r.txt --no-learn").code == 0
