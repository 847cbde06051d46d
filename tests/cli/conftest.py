import json
from typing import NamedTuple

import polars as pl
import pytest
from table_files import EQUATIONS, NAMES, cross_table, with_typos

import assocmem as am
from assocmem.cli import main


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def facts(self):
        return json.loads(self.out)


@pytest.fixture
def run(capsys):
    """Run a command in this process."""

    def command(line, *more):
        code = main([*line.split(), *map(str, more)])
        out, err = capsys.readouterr()
        lines = [line for line in err.splitlines(True) if not line.startswith("Compiling")]
        return Outcome(code, out, "".join(lines))

    return command


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A working folder with a sound table, its damaged twin, and their rules."""
    monkeypatch.chdir(tmp_path)
    sound = cross_table(120)
    pl.DataFrame(sound, NAMES).write_csv("sound.csv")
    pl.DataFrame(with_typos(sound), NAMES).write_csv("damaged.csv")
    (tmp_path / "rules.txt").write_text("\n".join(EQUATIONS))
    am.Memory.from_equations(EQUATIONS).save("given.mem")
    return tmp_path
