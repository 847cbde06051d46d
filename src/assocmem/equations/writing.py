"""Rules to equations that read back as exactly the same numbers."""

from fractions import Fraction
from functools import lru_cache

import numpy as np

from assocmem.equations.names import spell
from assocmem.graph.rules import Rules

_SIMPLE = 1000  # Covers the denominators of everyday rules: 3, 7, 12, 52, 60, 365.

Term = tuple[str, float]
"""A column's name and its weight."""


def format_equations(rules: Rules) -> list[str]:
    """Each rule as an equation. Left side less right side is its row of the matrix."""
    names = column_names(rules, rules.matrix.indices)
    weights, starts = rules.matrix.data.tolist(), rules.matrix.indptr.tolist()
    return [
        _equation(list(zip(names[start:stop], weights[start:stop], strict=True)), offset, note.left)
        for start, stop, offset, note in zip(
            starts[:-1], starts[1:], rules.offsets.tolist(), rules.rule_notes, strict=True
        )
    ]


def column_names(rules: Rules, positions: np.ndarray) -> list[str]:
    """What equations call those columns: their names, or x0, x1, ... if they have none."""
    if rules.columns is None:
        return [f"x{position}" for position in positions.tolist()]
    return [rules.columns[position] for position in positions.tolist()]


def format_number(number: float) -> str:
    """The shortest digits that read back as this number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def _equation(terms: list[Term], offset: float, written_left: tuple[str, ...]) -> str:
    on_left = set(written_left)
    if not on_left or not on_left <= dict(terms).keys():  # The columns may have been renamed since.
        on_left = {name for name, weight in terms if weight > 0}
    left = [(name, weight) for name, weight in terms if name in on_left]
    right = [(name, -weight) for name, weight in terms if name not in on_left]
    if right and not left:
        return f"{_side([], -offset)} = {_side(right, 0)}"
    return f"{_side(left, 0)} = {_side(right, offset)}"


def _side(terms: list[Term], constant: float) -> str:
    parts = [(weight < 0, _pattern(abs(weight)).format(spell(name))) for name, weight in terms]
    if constant or not parts:
        parts.append((constant < 0, format_number(abs(constant))))
    if leader := next((place for place, (minus, _) in enumerate(parts) if not minus), 0):
        parts.insert(0, parts.pop(leader))  # People write `100 - a`, not `-a + 100`.
    text = "".join(f" - {part}" if minus else f" + {part}" for minus, part in parts)
    return ("-" if parts[0][0] else "") + text[3:]


@lru_cache(maxsize=1024)
def _pattern(weight: float) -> str:
    """How to write a positive multiple of `{}`: `2 {}`, `0.25 {}` or `{}/3`."""
    if weight == 1:
        return "{}"
    digits = format_number(weight)
    if len(digits) > 15 and weight < _SIMPLE:  # Digits that never end may be a simple fraction.
        above, below = Fraction(weight).limit_denominator(_SIMPLE).as_integer_ratio()
        if above / below == weight:
            return f"{_pattern(above)}/{below}"
    return digits + " {}"
