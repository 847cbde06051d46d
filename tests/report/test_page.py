import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import polars as pl
import pytest

import assocmem as am
from assocmem.report import page as page_module
from assocmem.report.page import Page

MARKUP = "</script><script>document.title='run'</script><img src=x><!--"
MEMORY = am.Memory.from_equations([f"total = `{MARKUP}` + tax", "total = cash + card"])
TABLE = pl.DataFrame(
    [
        ("sound", 1519, 848, 671, 1000, 519),
        (MARKUP, 1579, 848, 671, 1000, 519),
        ("tenfold", 1519, 848, 6710, 1000, 519),
        ("one off", 1519, 848, 672, 1000, 519),
        ("blank", None, 848, 671, 1000, 519),
    ],
    schema=["note", "total", MARKUP, "tax", "cash", "card"],
    orient="row",
)
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --dump-dom"
)
# Runs inside the page, after its own script, and leaves the test's answer in the document.
PROBE = """<script>
const lines = () => [...document.querySelectorAll("#records > tr")].map((tr) => tr.textContent);
const set = (id, value) => { byId(id).value = value; byId(id).dispatchEvent(new Event("input")); };
const range = () => byId("range").textContent;
document.body.dataset.answer = JSON.stringify((() => { %s })());
</script></body>"""


def rendered(*batches, memory=MEMORY):
    page, first_row = Page(memory, MARKUP), 0
    for batch in batches:
        page.add(batch, memory.recall(batch, accept=0.9), first_row)
        first_row += len(batch)
    return page.render()


def listed(text):
    return json.loads(re.search('type="application/json">(.*?)</script>', text)[1])["records"]


@pytest.fixture
def browse(tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not on PATH")

    def run(text, script):
        (file := tmp_path / "report.html").write_text(
            text.replace("</body>", PROBE % script), "utf-8"
        )
        as_root = hasattr(os, "geteuid") and os.geteuid() == 0
        flags = [*FLAGS.split(), f"--user-data-dir={tmp_path}/profile", *["--no-sandbox"] * as_root]
        done = subprocess.run(
            [chromium, *flags, file.as_uri()], capture_output=True, check=True, timeout=120
        )
        return json.loads(html.unescape(re.search('data-answer="(.*?)"', done.stdout.decode())[1]))

    return run


def test_findings_show_in_their_rows_and_markup_stays_text(browse):
    script = """const all = lines(); set("kind", "guessed");
        return [document.title, document.images.length, all, lines()]"""
    title, images, lines, guessed = browse(rendered(TABLE), script)
    assert (title, images) == (f"{MARKUP}: assocmem report", 0)
    header, corrected, guess, doubt, filled = lines
    assert MARKUP in header
    assert f"{MARKUP}15791519" in corrected
    assert "6710671a guess" in guess
    assert re.search(r"ambiguous.*672671\?\d+%", doubt)
    assert "blank1519" in filled
    assert guessed == [header, guess]


def test_a_hundred_thousand_findings_stay_usable(browse):
    count = 100_000
    table = TABLE[np.ones(count, int)].with_columns(note=pl.format("id{}.", pl.int_range(count)))
    script = """const first = range(); byId("next").click(); const second = range();
        const nodes = document.querySelectorAll("*").length; set("search", "ID99999.");
        return [first, second, nodes, lines().slice(1)]"""
    first, second, nodes, found = browse(rendered(*table.iter_slices(30_000)), script)
    assert (first, second) == ("1–25 of 100,000", "26–50 of 100,000")
    assert nodes < 1000
    assert [line[:13] for line in found] == ["99999repaired"]


def test_a_wide_record_leads_with_its_findings(browse):
    wide = TABLE.select(*(pl.lit(n).alias(f"other{n}") for n in range(30)), pl.all())
    _, corrected, *_ = browse(rendered(wide), "return lines()")
    assert "012total15791519" in corrected
    assert "cash1000" in corrected
    assert "other" not in corrected


def test_batches_make_no_difference_and_nothing_is_fetched():
    text = rendered(TABLE)
    assert rendered(TABLE[:1], TABLE[1:3], TABLE[3:]) == text
    assert not re.search(r'https?:|<link|<img|url\(|href="[^#]', text)


def test_a_full_page_says_so_and_still_counts_everything(monkeypatch):
    monkeypatch.setattr(page_module, "MOST_CELLS", 15)
    text = rendered(TABLE, TABLE)
    assert len(listed(text)) == 2
    assert "Only the first 2 of 8 records" in text
    assert "2 filled" in text


def test_arrays_and_line_numbers():
    memory, records = am.Memory([[1, -1, 0], [1, 0, -1]]), np.array([[1.0, 1, 1], [5, 2, 2]])
    page = Page(memory, "a.npy")
    page.add(records, memory.recall(records), 0, np.array([4, 9]))
    cells = {"0": "5", "1": "2", "2": "2"}
    assert listed(page.render()) == [[9, "repaired", [0, 1], [[0, "corrected", "2", ""]], cells]]


def test_no_findings_is_told_from_no_checks():
    assert "No rule is broken" in rendered(TABLE[:1])
    assert "says nothing about" in rendered(np.ones((2, 3)), memory=am.Memory(np.zeros((0, 3))))


def test_notebook_displays_are_escaped_and_short():
    result = MEMORY.recall(pl.concat([TABLE] * 100), accept=0.9)
    for text in (MEMORY._repr_html_(), result._repr_html_()):
        assert "<script" not in text
        assert "&lt;script&gt;" in text
    assert "100 guessed" in result._repr_html_()
    assert "and 280 more" in result._repr_html_()
