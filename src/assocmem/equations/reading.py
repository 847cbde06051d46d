"""Equations to rules."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from assocmem.arrays import Bools
from assocmem.equations.grammar import Equation, read_equation
from assocmem.equations.limits import check_size
from assocmem.equations.names import excerpt
from assocmem.graph.notes import RuleNote
from assocmem.graph.rules import Rules

_UNNAMED = re.compile(r"x[0-9]{1,9}")


def parse_equations(lines: Sequence[str], tolerance: ArrayLike | None = None) -> Rules:
    """A rule for each equation. `tolerance` applies to those that state none of their own."""
    if isinstance(lines, str):
        return _rules(list(content_lines(lines)), "line", tolerance)[0]
    return _rules(list(enumerate(lines, 1)), "equation", tolerance)[0]


def parse_rules(text: str) -> tuple[Rules, Bools]:
    """The rules in a text with an equation a line, and which of them state a tolerance."""
    return _rules(list(content_lines(text)), "line", None)


def content_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are neither blank nor comments, with their numbers."""
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for number, line in enumerate(map(str.strip, lines), 1):
        if line and not line.startswith("#"):
            yield number, line


def weight_matrix(
    rows: Sequence[Mapping[str, float]], positions: Mapping[str, int], width: int
) -> sparse.csr_array:
    """The matrix that has each name's weight at its position."""
    starts = np.cumsum([0, *map(len, rows)])
    columns = np.fromiter(map(positions.__getitem__, chain.from_iterable(rows)), np.int64)
    weights = np.fromiter(chain.from_iterable(row.values() for row in rows), np.float64)
    return sparse.csr_array((weights, columns, starts), shape=(len(rows), width))


def _rules(
    lines: Sequence[tuple[int, str]], unit: str, tolerance: ArrayLike | None
) -> tuple[Rules, Bools]:
    check_size(rules=len(lines))
    equations = [_typed_equation(line, f"{unit} {number}") for number, line in lines]
    rows = [equation.weights for equation in equations]
    names = _in_order(chain.from_iterable(rows))
    check_size(columns=len(names))
    matrix = weight_matrix(rows, {name: place for place, name in enumerate(names)}, len(names))
    stated = np.array([equation.tolerance is not None for equation in equations], bool)
    tolerances = Rules.checked(matrix, tolerance=tolerance).tolerance.copy()
    tolerances[stated] = [e.tolerance for e in equations if e.tolerance is not None]
    offsets = [equation.offset for equation in equations]
    notes = [RuleNote(left=equation.left) for equation in equations]
    return Rules.checked(matrix, offsets, names, tolerances, notes), stated


def _typed_equation(line: str, where: str) -> Equation:
    if not isinstance(line, str):
        raise ValueError(f"Cannot read {where}: it must be text, not {type(line).__name__}.")
    try:
        equation = read_equation(line)
        if equation.note:
            raise ValueError("a name with a brace needs quotes")
        if equation.offset and not any(equation.weights.values()):
            raise ValueError("it depends on no column, and can never hold")
    except ValueError as reason:
        raise ValueError(f"Cannot read {where}, {excerpt(line)}: {reason}.") from None
    return equation


def _in_order(mentions: Iterable[str]) -> list[str]:
    """Names by first mention, but x0, x1, ... by number, as they stand in an array."""
    names = list(dict.fromkeys(mentions))
    if all(map(_UNNAMED.fullmatch, names)):
        names.sort(key=lambda name: int(name[1:]))
    return names
