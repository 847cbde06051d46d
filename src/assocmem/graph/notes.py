"""What a memory knows about its rules and columns beyond their weights."""

from dataclasses import dataclass

from assocmem.containers import Label


@dataclass(frozen=True)
class Exemption:
    """The records in which `column` has one of `values` are outside a rule."""

    column: Label
    values: tuple[float, ...] | tuple[str, ...]


@dataclass(frozen=True)
class RuleNote:
    """Where a rule came from, and how far it may be trusted."""

    checked: int | None = None
    """The training records it was checked on, exempt ones aside; None for a given rule."""
    held: float = 1.0
    """The share of those records on which it held."""
    relative_tolerance: float = 0.0
    """Allowed gap per unit of Σ|weight × value|, on top of the absolute tolerance."""
    habit: bool = False
    """A habit flags records, but never changes or fills a cell."""
    exemption: Exemption | None = None
    left: tuple[str, ...] = ()
    """The columns written left of `=`, where those are not just the ones of positive weight."""


@dataclass(frozen=True)
class ColumnNote:
    """What every value of a column is known to be. This can veto a repair, never choose one."""

    decimals: int | None = None
    """The decimals that its values are written to, if they are rounded; 0 means whole."""
    nonnegative: bool = False
    constant: float | None = None
    """Its only value in training, if it had only one."""
