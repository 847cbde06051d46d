"""How a column's name is spelled in an equation."""

import json
import re
import string
from typing import Any

_RESERVED = re.escape(string.punctuation.replace("_", "").replace(".", "") + "±×·÷−–≤≥≠“”")
BARE = rf"[^\s0-9.{_RESERVED}][^\s{_RESERVED}]*+"
QUOTED = r""""(?:[^"\\]++|\\.)*+"|`[^`]*+`|'[^']*+'|“[^”]*+”"""
_BARE = re.compile(BARE)


def spell(name: str) -> str:
    """The name as it is, or in double quotes where it would be misread."""
    return name if _BARE.fullmatch(name) and name.isprintable() else printable_json(name)


def unquote(spelling: str) -> str:
    """The name inside quotes. Only double quotes know escapes, which are JSON's."""
    if spelling[0] != '"':
        return spelling[1:-1]
    try:
        return str(json.loads(spelling, strict=False))
    except ValueError:
        raise ValueError(r"a backslash inside double quotes must be written \\") from None


def printable_json(value: Any) -> str:
    """JSON on one line that keeps accents, and escapes whatever a terminal would act on."""
    text = json.dumps(value, ensure_ascii=False, default=lambda number: number.tolist())
    if text.isprintable():
        return text
    return "".join(sign if sign.isprintable() else json.dumps(sign)[1:-1] for sign in text)


def excerpt(text: str) -> str:
    """The start of some input, fit to quote in a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
