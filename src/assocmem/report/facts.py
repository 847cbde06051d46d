"""What a command has to say, as plain data: printed by `--json`, and worded for the terminal."""

from dataclasses import asdict
from typing import Any

from assocmem.memory import Memory
from assocmem.recall.findings import STATUSES
from assocmem.report.tally import Tally

Facts = dict[str, Any]


def memory_facts(memory: Memory) -> Facts:
    """The rules with their support, and how well they protect each column."""
    coverage = memory.coverage()
    rules = zip(memory.equations(), memory.tolerance.tolist(), memory.rule_notes, strict=True)
    return {
        "rules": [
            {
                "equation": equation,
                "tolerance": tolerance,
                "relative_tolerance": note.relative_tolerance,
                "checked": note.checked,
                "held": note.held,
                "habit": note.habit,
                "exception": note.exemption and asdict(note.exemption),
            }
            for equation, tolerance, note in rules
        ],
        "coverage": {
            "located": list(coverage.located),
            "detected": list(coverage.detected),
            "uncovered": list(coverage.uncovered),
        },
    }


def recall_facts(memory: Memory, tally: Tally) -> Facts:
    """The memory's facts, and what it found in a table."""
    facts = memory_facts(memory)
    for number, rule in enumerate(facts["rules"]):
        rule |= {"broken": tally.broken[number], "exempt": tally.exempt[number]}
    return facts | {
        "records": tally.records,
        "broken_records": tally.broken_records,
        "unresolved_records": tally.unresolved_records,
        "status": {status: tally.statuses[status] for status in STATUSES},
        "cells": {kind: tally.kinds[kind] for kind in ("corrected", "filled", "guessed")}
        | {"suspect": tally.suspect_cells},
        "examples": {
            "changes": tally.changes,
            "suspects": tally.suspects,
            "failed": tally.failures,
        },
    }
