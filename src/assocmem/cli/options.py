"""The options that commands share. Their docstrings are the text of `--help`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

Flag = Annotated[bool, Parameter(negative=(), show_default=False)]
Repeated = Annotated[
    tuple[str, ...], Parameter(negative=(), show_default=False, allow_leading_hyphen=True)
]


@Parameter(name="*", group="Reading the table")
@dataclass(frozen=True, kw_only=True)
class Reading:
    sheet: str | None = None
    """The sheet of a workbook. By default, the first that holds a table."""
    separator: str | None = None
    """The character between fields, or 'tab'."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where 1,234 could be either."""
    encoding: str | None = None
    """The text's encoding, if it is not UTF-8, UTF-16 or cp1252."""
    header_row: Annotated[int | None, Parameter(validator=validators.Number(gte=0))] = None
    """The line or row of the column names, from 1; 0 if there are none."""
    blank: Repeated = ()
    """A further spelling of a missing value. May be repeated."""
    text: Repeated = ()
    """A column that holds no quantities, and passes through. May be repeated."""


@Parameter(name="*", group="Rules")
@dataclass(frozen=True, kw_only=True)
class Learning:
    rules: Path | None = None
    """A text file of known equations, one a line. Further rules are learned."""
    no_learn: Flag = False
    """Use the equations of --rules alone."""
    method: str = "auto"
    """How to learn: auto, er-spud, exhaustive, neural or projector."""
    seed: int = 0
    """The seed of the samples that learning draws."""


@Parameter(name="*", group="Choosing repairs")
@dataclass(frozen=True, kw_only=True)
class Recalling:
    lock: Repeated = ()
    """A column that is known to be right, and never changes. May be repeated."""
    trust: Repeated = ()
    """COLUMN=WEIGHT: a column of weight 2 is as hard to blame as two others. May be repeated."""
    accept: Annotated[float | None, Parameter(validator=validators.Number(gt=0, lte=1))] = None
    """Apply suspects of at least this probability, marked as guesses."""
    decoder: str = "auto"
    """How to find errors: auto, expander, l1, winner-take-all, bit-flip or reverse-expansion."""


@Parameter(name="*", group="Findings")
@dataclass(frozen=True, kw_only=True)
class Listing:
    changes: Path | None = None
    """List each change here as CSV, with the rules behind it."""
    suspects: Path | None = None
    """List each cell in doubt here as CSV, with its likely value."""
    report: Path | None = None
    """Write the rules and findings here as one HTML page."""
    json: Flag = False
    """Print the summary as JSON."""
