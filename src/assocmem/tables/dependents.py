"""Find the formulas whose saved results a repair makes stale, on any sheet."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, product

import numpy as np
from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError
from openpyxl.formula.translate import Translator, TranslatorError
from openpyxl.utils import range_boundaries

from assocmem.arrays import Bools, Ints
from assocmem.tables.sheet_xml import Area, Formula

Cell = tuple[int, int, int]
"""A sheet's position, a row from 1 and a column from 0."""

_EVERYWHERE = Area(1, 2**20, 0, 2**14)
_COMPUTED_REFERENCES = ("INDIRECT(", "OFFSET(", ":")
_UNKNOWN = "?"
_MOST_FILLED = 2**21  # An array formula may claim a whole sheet.


def stale_formulas(
    sheets: Mapping[str, list[Formula]], names: Mapping[str, list[str]], changed: Iterable[Cell]
) -> set[Cell]:
    """The cells whose formulas read a changed cell, or may, directly or through others."""
    references = _References([sheet.casefold() for sheet in sheets], names)
    fills: dict[Cell, Area] = {}
    in_row = defaultdict[tuple[int, int], list[tuple[int, int, Cell]]](list)
    in_block = defaultdict[tuple[int, ...], list[Cell]](list)
    for sheet, formulas in enumerate(sheets.values()):
        for formula in formulas:
            reader = sheet, formula.fills.top, formula.fills.left
            fills[reader] = formula.fills
            for source, area in references.of(formula, sheet):
                if area.top == area.bottom:
                    in_row[source, area.top].append((area.left, area.right, reader))
                else:
                    in_block[source, *area].append(reader)
    blocks = np.array(list(in_block), np.int64).reshape(-1, 5)
    stale, waiting = set[Cell](), list(changed)

    def mark(readers: Iterable[Cell]) -> None:
        for reader in set(readers) - stale:
            top, bottom, left, right = fills[reader]
            stale.add(reader)
            filled = product(reader[:1], range(top, bottom + 1), range(left, right + 1))
            waiting.extend(islice(filled, _MOST_FILLED))

    while waiting:
        # Running totals chain through every row, so rows are followed first and blocks in bulk.
        for sheet, row, column in waiting:  # The list grows as it is walked.
            readers = in_row.get((sheet, row), ())
            mark(reader for left, right, reader in readers if left <= column <= right)
        hit = _holding_any(blocks, np.array(waiting))
        waiting.clear()
        mark(reader for block in blocks[hit].tolist() for reader in in_block[tuple(block)])
        blocks = blocks[~hit]
    return stale


def _holding_any(blocks: Ints, cells: Ints) -> Bools:
    sheets, top, bottom, left, right = blocks.T
    hit = np.zeros(len(blocks), bool)
    for sheet, column in np.unique(cells[:, ::2], axis=0).tolist():
        rows = np.sort(cells[(cells[:, 0] == sheet) & (cells[:, 2] == column), 1])
        crossed = rows.searchsorted(bottom, "right") > rows.searchsorted(top)
        hit |= crossed & (sheets == sheet) & (left <= column) & (column <= right)
    return hit


class _References:
    """What formulas read. A reference that cannot be followed is taken to read everything."""

    def __init__(self, sheets: list[str], names: Mapping[str, list[str]]) -> None:
        self._sheets = {sheet: place for place, sheet in enumerate(sheets)}
        self._names = {name.casefold(): " + ".join(texts) for name, texts in names.items()}
        self._operands: dict[str, list[str]] = {}

    def of(self, formula: Formula, sheet: int) -> Iterator[tuple[int, Area]]:
        """The sheets and areas that a formula on this sheet reads."""
        for operand in self._operands_in(formula.text):
            if "[#this row]" in operand.casefold():
                yield sheet, _EVERYWHERE._replace(top=formula.fills.top, bottom=formula.fills.top)
                continue
            name, _, cells = operand.rpartition("!")
            try:
                source = self._sheets[_unquoted(name).casefold()] if name else sheet
                if any(formula.shift):
                    cells = Translator.translate_range(cells, *formula.shift)
                yield source, _area(cells)
            except (KeyError, ValueError, TranslatorError):
                yield from product(self._sheets.values(), [_EVERYWHERE])

    def _operands_in(self, text: str) -> list[str]:
        if text not in self._operands:
            self._operands[text] = [_UNKNOWN]  # For a name that is defined by itself.
            self._operands[text] = list(self._read_operands(text))
        return self._operands[text]

    def _read_operands(self, text: str) -> Iterator[str]:
        try:
            tokens = Tokenizer(f"={text}").items
        except (TokenizerError, IndexError):
            yield _UNKNOWN
            return
        for token in tokens:
            if token.type == Token.FUNC and any(s in token.value for s in _COMPUTED_REFERENCES):
                yield _UNKNOWN
            elif token.subtype == Token.RANGE and token.value.casefold() in self._names:
                yield from self._operands_in(self._names[token.value.casefold()])
            elif token.subtype == Token.RANGE and not token.value.startswith("_xlpm."):
                yield token.value


def _unquoted(sheet: str) -> str:
    return sheet[1:-1].replace("''", "'") if sheet.startswith("'") else sheet


def _area(cells: str) -> Area:
    left, top, right, bottom = range_boundaries(cells)
    return Area(
        top or 1, bottom or _EVERYWHERE.bottom, (left or 1) - 1, (right or _EVERYWHERE.right) - 1
    )
