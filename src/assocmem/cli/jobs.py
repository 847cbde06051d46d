"""What the commands do: a table in, a memory, findings, and files out."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import polars as pl
from rich.console import Console

from assocmem.cli.feedback import Feedback, feedback
from assocmem.cli.knowledge import Knowledge, column_position
from assocmem.cli.options import Learning, Listing, Reading, Recalling
from assocmem.cli.recalling import FileRecall, copy_path
from assocmem.memory import load
from assocmem.report import terminal
from assocmem.report.facts import Facts, memory_facts, recall_facts
from assocmem.report.tally import Tally
from assocmem.tables.audit import append_rows
from assocmem.tables.formats import open_table, require_same_format
from assocmem.tables.outputs import staged
from assocmem.tables.table import Source
from assocmem.tables.visits import TableParts

SOUND, BROKEN, NOTHING_CHECKED = 0, 1, 3

_NONE_FOUND = "No rule was found. If you know of some, list them in a file and pass --rules."


def examine(
    table: Path,
    output: Path | None,
    memory_file: Path | None,
    learning: Learning,
    recalling: Recalling,
    listing: Listing,
    reading: Reading,
) -> int:
    """Repair a table, or only check it if there is no output."""
    inputs = {"the table": table, "the memory": memory_file, "the rules": learning.rules}
    outputs = {"--output": output, "--changes": listing.changes}
    outputs |= {"--suspects": listing.suspects, "--report": listing.report}
    if output:
        require_same_format(table, output)
    with staged(outputs, inputs) as drafts, feedback() as said:
        knowledge = Knowledge.read(memory_file, learning)
        with _opened(table, knowledge, reading, said) as parts:
            options = _recall_options(recalling, parts.source)
            memory = knowledge.memory(parts)
            equations = memory.equations() if listing.changes else None
            target = drafts.get("--output")
            job = FileRecall(
                memory, options, parts.source.path, target, equations, bool(listing.report)
            )
            tally = _gather(job, parts, drafts)
        facts = recall_facts(memory, tally) | _run_facts(parts.source, said, outputs)
    code = BROKEN if (tally.unresolved_records if output else tally.broken_records) else SOUND
    if not tally.checked_any:
        code = NOTHING_CHECKED
        facts["notes"].append(f"Nothing was checked. {_why_unchecked(facts, knowledge)}")
    if listing.json:
        print(json.dumps(facts | {"exit_code": code}, indent=2))
    else:
        terminal.print_findings(Console(), facts, repaired=output is not None)
    return code


def learn_and_save(
    table: Path, output: Path, learning: Learning, reading: Reading, as_json: bool
) -> int:
    """Learn a table's rules into a memory file."""
    outputs = {"--output": output}
    inputs = {"the table": table, "the rules": learning.rules}
    with staged(outputs, inputs) as drafts, feedback() as said:
        knowledge = Knowledge.read(None, learning)
        with _opened(table, knowledge, reading, said) as parts:
            memory = knowledge.memory(parts)
        memory.save(drafts["--output"])
        facts = memory_facts(memory) | _run_facts(parts.source, said, outputs)
    if not facts["rules"]:
        facts["notes"].append(_NONE_FOUND)
    if as_json:
        print(json.dumps(facts, indent=2))
    else:
        terminal.print_learned(Console(), facts)
    return SOUND


def show_memory(file: Path, as_json: bool) -> int:
    """Print a memory file."""
    with feedback():
        facts = memory_facts(load(file))
    if as_json:
        print(json.dumps(facts, indent=2))
    else:
        terminal.print_memory(Console(), facts)
    return SOUND


@contextmanager
def _opened(
    table: Path, knowledge: Knowledge, reading: Reading, said: Feedback
) -> Iterator[TableParts]:
    """The table, with the cluster if it is a folder. Faults in the block name the table."""
    try:
        source = open_table(table, knowledge.read_options(reading))
        if table.is_file():
            yield TableParts(source, said.progress)
            return
        from assocmem.containers.cluster import configured_cluster

        with configured_cluster() as client:
            yield TableParts(source, said.progress, client)
    except ValueError as error:
        raise ValueError(f"{table}: {error}") from None


def _gather(job: FileRecall, parts: TableParts, drafts: Mapping[str, Path]) -> Tally:
    """Run the job on every file, and write the lists and the page as the findings arrive."""
    tally, page = Tally(), None
    if job.target:  # Here and not on the workers, which would bring back a cancelled folder.
        for table in parts.source.files:
            copy_path(table, job.root, job.target).parent.mkdir(parents=True, exist_ok=True)
    if job.for_page:
        from assocmem.report.page import Page

        page = Page(job.memory, job.root.name)
    with ExitStack() as stack:
        lists = {
            name: stack.enter_context(drafts[f"--{name}"].open("wb"))
            for name in ("changes", "suspects")
            if f"--{name}" in drafts
        }
        stage = "repairing" if job.target else "checking"
        for found in stack.enter_context(closing(parts.visit(stage, job))):
            for name, file in lists.items():
                append_rows(file, getattr(found, name).with_columns(pl.col("row") + tally.records))
            if page and found.for_page:
                records, result, lines = found.for_page
                page.add(records, result, tally.records, lines)
            tally.add(found.tally)
    if not tally.records:
        raise ValueError("The table has column names but no records.")
    if page:
        drafts["--report"].write_text(page.render(), "utf-8")
    return tally


def _recall_options(recalling: Recalling, source: Source) -> dict[str, Any]:
    def label(name: str) -> str | int:
        return column_position(name, source.width) if source.names is None else name

    trust = {}
    for setting in recalling.trust:
        name, _, weight = setting.rpartition("=")
        if not (name and weight.replace(".", "", 1).isdecimal() and 0 < float(weight) < math.inf):
            raise ValueError(f"--trust takes COLUMN=WEIGHT, such as tax=2; got {setting!r}.")
        trust[label(name)] = float(weight)
    return {
        "decoder": recalling.decoder,
        "locked": [label(name) for name in recalling.lock],
        "trust": trust or None,
        "accept": recalling.accept,
    }


def _run_facts(source: Source, said: Feedback, outputs: Mapping[str, Path | None]) -> Facts:
    return {
        "table": str(source.path),
        "text_columns": list(source.text_columns),
        "notes": [*source.notes, *said.notes()],
        "outputs": [str(path) for path in outputs.values() if path],
    }


def _why_unchecked(facts: Facts, knowledge: Knowledge) -> str:
    if facts["rules"]:
        return "In every record, each rule has blank cells or makes an exception."
    return _NONE_FOUND if knowledge.learns else "The memory and the equations hold no rule."
