"""Notes on rules and columns as JSON objects, which leave out whatever has its default value."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from assocmem.equations.names import excerpt, printable_json
from assocmem.graph.notes import ColumnNote, Exemption, RuleNote

Check = tuple[str, Callable[[Any], bool]]
"""What a field must be: in words, and as a test."""


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= sys.float_info.max


def _is_exemption(value: Any) -> bool:
    match value:
        case {"column": str() | int(), "values": [*values], **others} if not others:
            return all(isinstance(v, str) for v in values) or all(map(_is_number, values))
    return False


_FLAG: Check = ("true or false", lambda value: type(value) is bool)
RULE_FIELDS: dict[str, Check] = {
    "checked": ("a count", lambda value: type(value) is int and 0 <= value < 2**63),
    "held": ("between 0 and 1", lambda value: _is_number(value) and 0 <= value <= 1),
    "relative_tolerance": ("0 or more", lambda value: _is_number(value) and value >= 0),
    "habit": _FLAG,
    "exemption": ('like {"column": "kind", "values": ["refund"]}', _is_exemption),
}
COLUMN_FIELDS: dict[str, Check] = {
    # A float64 has no digit further than this from the decimal point.
    "decimals": ("a small whole number", lambda value: type(value) is int and abs(value) <= 324),
    "nonnegative": _FLAG,
    "constant": ("a number", _is_number),
}


def note_text(note: RuleNote | ColumnNote) -> str:
    """The fields that differ from their defaults. A rule's layout shows in its equation."""
    usual = vars(type(note)())
    fields = asdict(note).items()
    return printable_json({k: v for k, v in fields if k != "left" and v != usual[k]})


def read_rule_note(text: str, left: tuple[str, ...]) -> RuleNote:
    """The note that follows an equation."""
    fields = _checked(text, RULE_FIELDS)
    if exemption := fields.get("exemption"):
        fields["exemption"] = Exemption(exemption["column"], tuple(exemption["values"]))
    return RuleNote(**fields, left=left)


def read_column_note(text: str) -> ColumnNote:
    """The note that follows a column's name."""
    return ColumnNote(**_checked(text, COLUMN_FIELDS))


def read_object(text: str) -> dict[str, Any]:
    """A JSON object, or nothing, before an optional comment."""
    if not text:
        return {}
    try:
        fields, end = json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError):
        raise ValueError("the note in braces is not valid JSON") from None
    if text[end:].lstrip()[:1] not in ("", "#"):
        raise ValueError("there is text after the note in braces")
    return dict(fields)


def _checked(text: str, checks: dict[str, Check]) -> dict[str, Any]:
    fields = read_object(text)
    for name, value in fields.items():
        if name not in checks:
            raise ValueError(f"{excerpt(name)} is none of {', '.join(checks)}")
        wanted, is_valid = checks[name]
        if not is_valid(value):
            raise ValueError(f"{name} must be {wanted}")
    return fields
