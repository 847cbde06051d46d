"""A memory as lines of text."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from assocmem.equations import column_names, format_equations, format_number
from assocmem.equations.limits import MAX_LINE_LENGTH, check_size
from assocmem.equations.names import printable_json, spell
from assocmem.graph.rules import Rules
from assocmem.memory_file.notes import note_text
from assocmem.recall.plausibility import Profile

SIGNATURE = "assocmem memory, version"
VERSION = 1


def memory_lines(rules: Rules, profile: Profile | None) -> Iterator[str]:
    """The whole file. What could not be loaded again is refused."""
    check_size(*rules.matrix.shape)
    yield f"{SIGNATURE} {VERSION}"
    yield from _rule_lines(rules)
    yield from _column_lines(rules)
    if profile is not None:
        yield "\n[profile]\n# What records usually look like. It only ranks suspects."
        names = column_names(rules, profile.columns)
        for name, entry in zip(names, profile.entries(), strict=True):
            yield f"{spell(name)}  {printable_json(entry)}"
    yield "\n[end]"


def _rule_lines(rules: Rules) -> Iterator[str]:
    yield "\n[rules]"
    text_of = cache(note_text)
    for line, tolerance, note in zip(
        format_equations(rules), rules.tolerance.tolist(), rules.rule_notes, strict=True
    ):
        if tolerance:
            line += f" ± {format_number(tolerance)}"
        line = f"{line}  {text_of(note)}".removesuffix("  {}")
        if len(line) > MAX_LINE_LENGTH:
            raise ValueError(f"A rule is too long to save: over {MAX_LINE_LENGTH:,} characters.")
        yield line


def _column_lines(rules: Rules) -> Iterator[str]:
    width = rules.matrix.shape[1]
    yield f"\n[columns: {width} unnamed]" if rules.columns is None else "\n[columns]"
    if rules.column_notes is not None:
        text_of = cache(note_text)
        names = column_names(rules, np.arange(width))
        for name, note in zip(names, rules.column_notes, strict=True):
            yield f"{spell(name)}  {text_of(note)}"
    elif rules.columns is not None:
        yield from map(spell, rules.columns)
