"""One self-contained web page of a memory's rules and of what they found in a table."""

from collections import Counter
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from assocmem.arrays import Ints
from assocmem.containers import Label, as_records
from assocmem.memory import Memory
from assocmem.recall.matching import match_columns
from assocmem.recall.result import Result
from assocmem.report.picture import picture_of
from assocmem.report.rendering import cell_text, label_text, memory_view, percentage, render

MOST_CELLS = 3_000_000
"""Listed cells and findings: about 40 MB of page, which a browser opens in seconds."""
_MOST_RULES = 1000
_WHOLE_ROW = 12
"""A wider table shows only the cells that bear on a finding, with about this many for context."""
_LEADING = 3  # The first columns usually say which record this is.
_LONGEST_TEXT = 80
_RECORDS_AT_ONCE = 5000


class _Entry(NamedTuple):
    """A record as the page's script reads it. Columns are positions in the page's own list."""

    place: int
    status: str
    rules: list[int]
    findings: list[tuple[int, str, str, str]]
    """Column, kind, value and remark."""
    cells: dict[int, str]


class Page:
    """Takes the results of a table batch by batch, in bounded memory."""

    def __init__(self, memory: Memory, source_name: str) -> None:
        self._memory, self._source_name = memory, source_name
        self._statuses: Counter[str] = Counter()
        self._kinds: Counter[str] = Counter()
        self._broken = np.zeros(len(memory.offsets), np.int64)
        self._exempt = np.zeros_like(self._broken)
        self._columns: dict[str, int] = {}
        self._entries: list[_Entry] = []
        self._notable, self._room, self._unit = 0, MOST_CELLS, "Row"

    def add(self, batch: Any, result: Result, first_row: int, lines: Ints | None = None) -> None:
        """Count in records as they were given. They are called by `lines`, or else by row."""
        self._statuses.update(result.counts)
        self._kinds.update(result.changes.kind.tolist())
        self._kinds["suspect"] += len(result.suspects)
        self._broken += np.bincount(result.broken.indices, minlength=len(self._broken))
        self._exempt += result.exempt
        notable = np.diff(result.broken.indptr) > 0
        notable[result.changes.row] = notable[result.suspects.row] = True
        rows = np.flatnonzero(notable | result.unresolved)
        self._notable += len(rows)
        self._unit = "Row" if lines is None else "Line"
        places = first_row + rows if lines is None else lines[rows]
        for start in range(0, len(rows), _RECORDS_AT_ONCE):
            if self._room > 0:
                some = slice(start, start + _RECORDS_AT_ONCE)
                self._list(batch, result, rows[some], places[some])

    def render(self) -> str:
        """The whole page."""
        view, width = memory_view(self._memory, _MOST_RULES), len(self._columns)
        return render(
            "page.html",
            **view,
            source=self._source_name,
            statuses=self._statuses,
            kinds=self._kinds,
            broken=self._broken.tolist(),
            exempt=self._exempt.tolist(),
            picture=picture_of(self._memory.rules, view["coverage"]["located"]),
            notable=self._notable,
            data={
                "unit": self._unit,
                "columns": list(self._columns),
                "shared": list(range(width if width <= _WHOLE_ROW else _LEADING)),
                "records": self._entries,
            },
        )

    def _list(self, batch: Any, result: Result, rows: Ints, places: Ints) -> None:
        records, rules = as_records(batch), self._memory.rules
        labels = [records.label(column) for column in range(records.width)]
        numbers = [self._columns.setdefault(label_text(x), len(self._columns)) for x in labels]
        positions = {number: position for position, number in enumerate(numbers)}
        # The page's number for each of the memory's columns.
        numbered = np.take(numbers, match_columns(rules, rows[:0], records))
        findings = _findings(result, rows, dict(zip(labels, numbers, strict=True)))
        for cells, place, status, broken, found in zip(
            batch[rows].iter_rows() if isinstance(batch, pl.DataFrame) else batch[rows],
            places.tolist(),
            result.status[rows].tolist(),
            result.broken[rows].tolil().rows,
            findings.values(),
            strict=True,
        ):
            if self._room <= 0:
                break
            shown = numbers
            if len(numbers) > _WHOLE_ROW:
                context = numbered[_first_columns(rules.matrix, broken)].tolist()
                shown = [*numbers[:_LEADING], *(finding[0] for finding in found), *context]
            texts = {n: cell_text(cells[positions[n]])[:_LONGEST_TEXT] for n in shown}
            self._entries.append(_Entry(place, status, broken, found, texts))
            self._room -= len(texts) + len(found) + len(broken)


def _first_columns(matrix: sparse.csr_array, rules: list[int]) -> list[int]:
    columns = (matrix.indices[matrix.indptr[rule] : matrix.indptr[rule + 1]] for rule in rules)
    return list(islice(chain.from_iterable(columns), _WHOLE_ROW))


def _findings(
    result: Result, rows: Ints, numbers: dict[Label, int]
) -> dict[int, list[tuple[int, str, str, str]]]:
    """The changes and suspects in a run of rows."""
    found: dict[int, list[tuple[int, str, str, str]]] = {row: [] for row in rows.tolist()}
    ends = (rows[0], rows[-1] + 1)
    for index in range(*np.searchsorted(result.changes.row, ends)):
        row, column, _, new, kind, confirmed = result.changes[index]
        remark = "a guess" if kind == "guessed" else "" if confirmed else "unconfirmed"
        found[row].append((numbers[column], kind, cell_text(new), remark))
    for index in range(*np.searchsorted(result.suspects.row, ends)):
        row, column, value, probability = result.suspects[index]
        found[row].append((numbers[column], "suspect", cell_text(value), percentage(probability)))
    return found
