"""Every example in the manual runs, and what it claims to print is what it prints."""

import contextlib
import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

import assocmem.memory
from assocmem.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_command(line):
    arguments = shlex.split(line.removeprefix("uv run "), comments=True)
    if arguments[:1] == ["assocmem"]:
        # `check` exits 1 on the example table, which has typos.
        assert main(arguments[1:]) in ((0, 1) if arguments[1] == "check" else (0,)), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    names = {}
    with contextlib.chdir(tmp_path):
        for language, code in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S):
            if language == "python" and code.startswith(">>>"):
                example = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
                assert doctest.DocTestRunner().run(example, clear_globs=False).failed == 0
                names = example.globs
            elif language == "python":
                exec(code, names)
            elif language == "sh":
                for line in code.splitlines():
                    run_command(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_docstring_examples():
    outcome = doctest.testmod(assocmem.memory)
    assert (outcome.failed, outcome.attempted > 0) == (0, True)
