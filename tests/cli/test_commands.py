import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import numba
import polars as pl
import pytest

import assocmem as am
from assocmem.cli.feedback import feedback
from assocmem.graph.notes import Exemption, RuleNote


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def test_learn_then_check(run):
    learned = run("learn sound.csv -o m.mem")
    assert learned.code == 0
    assert "can be repaired in 9 columns" in learned.out
    assert run("check sound.csv --memory m.mem").code == 0
    checked = run("check damaged.csv --memory m.mem")
    assert checked.code == 1
    assert "10 records break a rule." in checked.out
    assert len(checked.out.splitlines()) <= 24


def test_show_gives_each_rules_support(run):
    notes = [
        RuleNote(checked=2000, held=0.9999, exemption=Exemption("kind", ("state",))),
        RuleNote(checked=50, held=0.98, habit=True),
    ]
    matrix = [[1, -1, -1, 0, 0], [0, 0, 1, -1, 0]]
    am.Memory(matrix, None, list("tabcd"), [0.01, 0], rule_notes=notes).save("m.mem")
    shown = run("show m.mem").out
    assert "within 0.01; held on 99.9% of 2,000 records; except where kind is state" in shown
    assert "exact; held on 98.0% of 50 records; a habit" in shown
    assert run("show m.mem --json").facts["rules"][0]["equation"] == "t = a + b"
    Path("t.csv").write_text("kind,t,a,b,c\n" + "state,9,1,1,1\n" * 3 + "town,2,1,1,1\n")
    checked = run("check t.csv --memory m.mem")
    assert checked.code == 0
    assert checked.out.count("except where kind is state (3 records)") == 1


@pytest.mark.parametrize("command", ["check t.csv", "repair t.csv -o fixed.csv"])
def test_nothing_checked_exits_3_and_says_why(run, command):
    sound = pl.read_csv("sound.csv")
    sound.select("a1", "a2", "b1").write_csv("t.csv")
    outcome = run(command)
    assert (outcome.code, "No rule was found" in outcome.out) == (3, True)
    sound.with_columns(**dict.fromkeys(sound.columns[1:])).write_csv("t.csv")
    outcome = run(f"{command} --memory given.mem")
    assert (outcome.code, "each rule has blank cells" in outcome.out) == (3, True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("repair damaged.csv", "--output"),
        ("mend damaged.csv", "mend"),
        ("check damaged.csv --accept 2", "--accept"),
        ("check damaged.csv --trust a", "--trust takes COLUMN=WEIGHT"),
        ("check damaged.csv --lock nowhere", "nowhere"),
        ("check damaged.csv --decoder best", "best"),
        ("check damaged.csv --method best", "best"),
        ("check damaged.csv --no-learn", "--no-learn needs --rules"),
        ("check damaged.csv --encoding runes", "not a known encoding"),
        ("check damaged.csv --sheet one", "--sheet applies to xlsx"),
        ("check absent.csv", "absent.csv: No such file"),
        ("check empty.csv", "empty.csv: The table is empty"),
        ("learn words.csv -o m.mem", "no numeric column"),
        ("repair narrow.csv -o f.csv --memory given.mem", "'total'"),
        ("repair stray.csv -o f.csv --changes c.csv", "stray.csv: Line 122, column 'a': 'x3'"),
        ("check damaged.csv --memory cut.mem", "cut.mem"),
        ("check damaged.csv --rules sound.csv", "sound.csv: Cannot read line 1"),
        ("show sound.csv", "sound.csv"),
        ("repair damaged.csv -o ./damaged.csv", "would overwrite the table"),
        ("learn damaged.csv -o rules.txt --rules rules.txt", "would overwrite the rules"),
        ("check damaged.csv --memory given.mem --report given.mem", "would overwrite the memory"),
        ("repair damaged.csv -o f.csv --changes f.csv", "would overwrite --output"),
        ("repair damaged.csv -o f.csv --report absent/r.html", "absent/r.html: No such file"),
        ("repair damaged.csv -o f.xlsx", "keeps the format of damaged.csv"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(run, folder, line, message):
    Path("empty.csv").touch()
    Path("words.csv").write_text("a,b\nx,y\n")
    Path("stray.csv").write_text(Path("sound.csv").read_text() + "1,2,x3,3,4,7,4,6,10\n")
    Path("cut.mem").write_bytes(Path("given.mem").read_bytes()[:-20])
    pl.read_csv("sound.csv").drop("total").write_csv("narrow.csv")
    before = contents(folder)
    outcome = run(line)
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert message in outcome.err
    assert contents(folder) == before


@pytest.mark.parametrize("table", ["damaged.csv", "damaged.parquet"])
def test_a_write_that_fails_leaves_no_output(run, folder, table):
    pl.read_csv("damaged.csv").write_parquet("damaged.parquet")
    line = f"repair {table} -o new_{table} --memory given.mem --changes c.csv"
    assert run(line).code == 0
    before, limits = contents(folder), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, limits[1]))
    try:
        outcome = run(line)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert outcome.code == 2
    assert "File too large. No output was written." in outcome.err
    assert contents(folder) == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_output(run, folder, monkeypatch, stop):
    monkeypatch.setattr(am.Memory, "recall", lambda *_, **__: os.kill(os.getpid(), stop))
    before = contents(folder)
    outcome = run("repair damaged.csv -o f.csv --changes c.csv --memory given.mem")
    assert (outcome.code, "Interrupted" in outcome.err) == (130, True)
    assert contents(folder) == before


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from assocmem.cli import main\n"
        "for command in ([], ['repair'], ['experiment']): main([*command, '--help'])\n"
        "sys.exit(sorted({'numba', 'scipy', 'polars'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "--changes" in done.stdout


def test_compiling_is_announced_once(capsys):
    first, second = numba.njit(lambda: 1), numba.njit(lambda: 2)
    for expected in (1, 0):
        with feedback():
            first(), second()
        assert capsys.readouterr().err.count("Compiling") == expected
