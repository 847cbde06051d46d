"""Numbers and blanks as people write them."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from assocmem.arrays import Floats
from assocmem.tables.table import DecimalMark

TEXT = np.inf
"""Stands for a cell that is neither a number nor blank. No record may hold an infinity."""

BLANKS = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "\\n"}
    | {".", "..", "...", "?", "-", "--", "–", "—"}
)

_SPACE = "[ \u00a0\u202f]"
_CURRENCY = "[$€£¥₹]"


def number_pattern(decimal: DecimalMark) -> str:
    """A number with its sign and unit, in syntax that Python and polars share."""
    grouping = f"[{',' if decimal == '.' else '.'}'\u2019 \u00a0\u202f]"
    whole = f"[1-9][0-9]{{0,2}}(?:{grouping}[0-9]{{3}})+|[0-9]+"
    digits = f"(?:(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]{{1,3}})?"
    before, after = f"(?:{_CURRENCY}{_SPACE}?)?", f"(?:{_SPACE}?(?:{_CURRENCY}|%))?"
    signed = f"[-+−]?{before}{digits}|{before}[-−]{digits}|{before}{digits}-"
    bracketed = rf"\({before}{digits}{after}\)|{before}\({digits}\)"
    return f"^(?:(?:{signed}){after}|{bracketed})$"


def read_numbers(texts: pl.Series, decimal: DecimalMark, blanks: Iterable[str] = ()) -> Floats:
    """Each text's value: NaN for a blank, and `TEXT` for anything else that is no number."""
    spellings = [blank.strip().lower() for blank in blanks]
    values = np.full(len(texts), np.nan)
    if decimal == "." and not spellings:
        values = texts.cast(pl.Float64, strict=False).to_numpy(writable=True)
    rest = np.flatnonzero(np.isnan(values))
    if len(rest):
        frame = texts.gather(rest).str.strip_chars().to_frame("text")
        values[rest] = frame.select(_value(decimal, [*BLANKS, *spellings])).to_series().to_numpy()
    values[np.isinf(values)] = TEXT
    return values


def _value(decimal: DecimalMark, blanks: list[str]) -> pl.Expr:
    text = pl.col("text")
    digits = text.str.replace_all(f"^[^0-9{decimal}]+|[^0-9]+$|[^-0-9eE{decimal}]", "")
    if decimal == ",":
        digits = digits.str.replace(",", ".", literal=True)
    # Shifting the exponent keeps 7% exactly 0.07, which dividing by 100 would not.
    digits = pl.when(text.str.contains("%", literal=True)).then(digits + "e-2").otherwise(digits)
    size = digits.cast(pl.Float64, strict=False)
    value = pl.when(text.str.contains("^[^0-9]*[-−(]|[0-9.,]-(?:[^0-9]|$)")).then(-size)
    return (
        pl.when(text.is_null() | text.str.to_lowercase().is_in(blanks))
        .then(np.nan)
        .when(text.str.contains(number_pattern(decimal)))
        .then(value.otherwise(size))
        .fill_null(TEXT)
    )
