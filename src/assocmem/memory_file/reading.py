"""Lines of text as a memory."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from io import BufferedReader
from typing import TypeVar

from assocmem.equations.grammar import Equation, read_equation
from assocmem.equations.limits import check_length, check_size
from assocmem.equations.names import BARE, QUOTED, excerpt, unquote
from assocmem.equations.reading import content_lines, weight_matrix
from assocmem.graph.notes import ColumnNote, RuleNote
from assocmem.graph.rules import Rules
from assocmem.memory_file.notes import read_column_note, read_object, read_rule_note
from assocmem.memory_file.writing import SIGNATURE, VERSION
from assocmem.recall.plausibility import Profile

Line = tuple[int, str]
Item = TypeVar("Item")

_HEADING = re.compile(r"\[(rules|columns|profile|end)(?:(?<=columns): ([0-9]{1,18}) unnamed)?\]")
_NAMED_NOTE = re.compile(rf"(?:({BARE})|({QUOTED}))\s*+(?:(\{{.*)|#.*)?")
_UNNAMED = re.compile(r"x(0|[1-9][0-9]{0,17})")


def read_text(file: BufferedReader) -> tuple[Rules, Profile | None]:
    """Raise ValueError, with a lower-case reason, unless this is a whole and sound memory file."""
    _check_version(file.peek())
    try:
        text = file.read().decode()
    except UnicodeDecodeError as error:
        raise ValueError(f"it is damaged: byte {error.start:,} is not UTF-8 text") from None
    sections, unnamed = _sections(list(content_lines(text))[1:])
    check_size(len(sections["rules"]), unnamed or len(sections["columns"]))
    columns = _Columns(sections["columns"], unnamed)
    rules = _rules(sections["rules"], columns)
    return rules, _profile(sections["profile"], columns) if sections.get("profile") else None


def _check_version(opening: bytes) -> None:
    found = re.match(rf"{SIGNATURE} ([0-9]{{1,9}})\s".encode(), opening.lstrip(codecs.BOM_UTF8))
    if not found:
        raise ValueError(f"it is not a memory file, which starts with '{SIGNATURE} {VERSION}'")
    if (version := int(found[1])) > VERSION:
        raise ValueError(
            f"its format, version {version}, is newer than this assocmem reads ({VERSION}); "
            "upgrade assocmem"
        )
    if version < 1:
        raise ValueError("it is damaged: there is no version 0")


def _sections(lines: list[Line]) -> tuple[dict[str, list[Line]], int | None]:
    """The lines under each heading, and the number of columns if they have no names."""
    if not lines or lines[-1][1] != "[end]":
        raise ValueError("it is truncated or damaged: its last line is not [end]")
    sections: dict[str, list[Line]] = {}
    current, unnamed = None, None
    for number, line in lines:
        if current is not None and not line.startswith("["):
            current.append((number, line))
        elif (heading := _HEADING.fullmatch(line)) and heading[1] not in sections:
            current = sections[heading[1]] = []
            unnamed = int(heading[2]) if heading[2] else unnamed
        else:
            raise _damaged(number, line, "expected [rules], [columns] or [profile], each once")
    for name in ("rules", "columns"):
        if name not in sections:
            raise ValueError(f"it is damaged: it has no [{name}] section")
    return sections, unnamed


class _Columns(dict[str, int]):
    """Each name's position. Unnamed columns are entered as they come up."""

    def __init__(self, lines: list[Line], unnamed: int | None) -> None:
        self._unnamed = unnamed or 0
        self._noted: dict[int, ColumnNote] = {}
        self._read_note = cache(read_column_note)
        self._listed = unnamed is None
        names = tuple(_each(lines, self._enter))
        self.names = names if self._listed else None
        self.width = len(names) if self._listed else self._unnamed

    def __missing__(self, name: str) -> int:
        if not (found := _UNNAMED.fullmatch(name)) or int(found[1]) >= self._unnamed:
            raise ValueError(f"the column {excerpt(name)} is not under [columns]")
        return self.setdefault(name, int(found[1]))

    def notes(self) -> list[ColumnNote] | None:
        plain = ColumnNote()
        return [self._noted.get(c, plain) for c in range(self.width)] if self._noted else None

    def _enter(self, line: str) -> str:
        name, note = _named_note(line)
        if name in self:
            raise ValueError("this column is listed twice")
        position = self.setdefault(name, len(self)) if self._listed else self[name]
        if note:
            self._noted[position] = self._read_note(note)
        return name


def _rules(lines: list[Line], columns: _Columns) -> Rules:
    read_note = cache(read_rule_note)

    def read_rule(line: str) -> tuple[Equation, RuleNote]:
        equation = read_equation(line)
        for name in equation.weights:
            columns[name]  # Refuses an unknown name while the line is still known.
        return equation, read_note(equation.note, equation.left)

    rules = list(_each(lines, read_rule))
    return Rules.checked(
        weight_matrix([equation.weights for equation, _ in rules], columns, columns.width),
        [equation.offset for equation, _ in rules],
        columns.names,
        [equation.tolerance or 0.0 for equation, _ in rules],
        [note for _, note in rules],
        columns.notes(),
    )


def _profile(lines: list[Line], columns: _Columns) -> Profile:
    def read_entry(line: str) -> tuple[int, dict[str, object]]:
        name, note = _named_note(line)
        return columns[name], read_object(note)

    positions, entries = zip(*_each(lines, read_entry), strict=True)
    try:
        return Profile.from_entries(positions, entries)
    except ValueError as reason:
        raise ValueError(f"its [profile] is damaged ({reason}); delete that section") from None


def _named_note(line: str) -> tuple[str, str]:
    check_length(line)
    if not (found := _NAMED_NOTE.fullmatch(line)):
        raise ValueError("expected a column's name, then perhaps a note in braces")
    return found[1] or unquote(found[2]), found[3] or ""


def _each(lines: Iterable[Line], read: Callable[[str], Item]) -> Iterator[Item]:
    for number, line in lines:
        try:
            yield read(line)
        except ValueError as reason:
            raise _damaged(number, line, str(reason)) from None


def _damaged(number: int, line: str, reason: str) -> ValueError:
    return ValueError(f"it is damaged at line {number}, {excerpt(line)}: {reason}")
