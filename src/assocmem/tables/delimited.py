"""CSV and its relatives, read in blocks and written back byte for byte."""

import codecs
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar

import numpy as np
import polars as pl

from assocmem.arrays import Ints
from assocmem.compiled import thread_count
from assocmem.tables import scanner
from assocmem.tables.dialect import MAX_LINE_BYTES, decoded, read_dialect, too_long
from assocmem.tables.grid import Grid
from assocmem.tables.number_format import ColumnFormats
from assocmem.tables.survey import survey
from assocmem.tables.table import Batch, Cells, DecimalMark, ReadOptions, Rewrite, Table

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

BLOCK_BYTES = 1 << 22
"""Large enough to hide the fixed cost of a batch, small enough to be reused by the allocator."""

_MARKS = {".": tuple(b".,"), ",": tuple(b",."), None: (-1, -1)}
"""The decimal and grouping marks. While they are unknown, only bare digits are a plain number."""

_READERS = 4
"""Threads that scan ahead. Each holds a block, and more would only wait for the repairs."""


class _Block(NamedTuple):
    """Whole records, in an encoding where separators and digits are single bytes."""

    data: bytes
    first_line: int
    line_ends: int
    share_done: float


@dataclass(frozen=True)
class _Fields:
    """A block, and where its fields are."""

    data: bytes
    starts: scanner.Offsets
    encoding: str

    def texts(self, column: int, records: Ints) -> pl.Series:
        out = np.empty(len(self.data) + 1, np.uint8)
        data = np.frombuffer(self.data, np.uint8)
        size = scanner.copy_texts(data, self.starts, column, records, out)
        texts = str(out[:size].data, self.encoding, "replace").split(chr(scanner.BETWEEN_TEXTS))
        return pl.Series("", texts[:-1], pl.String)

    def written(self, column: int, record: int) -> bytes:
        start, end = self.starts[record, column : column + 2]
        return self.data[start : end - 1]


class DelimitedTable(Table):
    """A text file with a record per line."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path = path
        self._dialect = dialect = read_dialect(path, options)
        self._wide = dialect.encoding.startswith(("utf-16", "utf-32"))
        self._encoding = "utf-8" if self._wide else dialect.encoding
        self._separator = ord(dialect.separator)
        self._layout = survey(
            dialect.names,
            (self._scan(block, None)[0] for block in self._blocks()),
            options,
            "line",
            usual_decimal="." if dialect.separator == "," else None,
        )
        self.names, self.text_columns = self._layout.names, self._layout.text_columns
        if dialect.header_line > 1:
            self.notes = (f"The column names were read from line {dialect.header_line}.",)

    def batches(self) -> Iterator[Batch]:
        with closing(self._blocks()) as blocks:
            yield from _ahead(self._batch, blocks)

    @contextmanager
    def rewriter(self, target: Path) -> Iterator[Rewrite]:
        with target.open("wb") as file:
            file.write(self._dialect.preamble)
            yield partial(self._rewrite, file, ColumnFormats(self._layout.decimal), {})

    def _blocks(self) -> Generator[_Block, None, None]:
        size, line, rest = self.path.stat().st_size, self._dialect.preamble_lines + 1, b""
        decoder = codecs.getincrementaldecoder(self._dialect.encoding)()
        with self.path.open("rb") as file:
            file.seek(len(self._dialect.preamble))
            # Ending on a line break mostly leaves no rest, which spares a copy.
            while more := file.read(BLOCK_BYTES) + file.readline(BLOCK_BYTES):
                last = not file.peek(1)
                data = rest + (decoded(decoder, more, last).encode() if self._wide else more)
                end = len(data) if last else self._last_record_end(data)
                data, rest = data[:end], data[end:]
                if data:
                    yield (block := _Block(data, line, _count_lines(data), file.tell() / size))
                    line += block.line_ends
                if len(rest) > MAX_LINE_BYTES:
                    raise too_long(line)

    def _last_record_end(self, data: bytes) -> int:
        # A carriage return at the very end may be half of a Windows line end.
        end = max(data.rfind(b"\n"), data.rfind(b"\r", data.rfind(b"\n") + 1, -1)) + 1
        if b'"' not in data:
            return end
        return scanner.last_record_end(np.frombuffer(data, np.uint8, end), self._separator)

    def _scan(self, block: _Block, decimal: DecimalMark | None) -> tuple[Grid, _Fields]:
        ended = block.data.endswith((b"\n", b"\r"))
        data = np.frombuffer(block.data if ended else block.data + b"\n", np.uint8)
        width = len(self._dialect.names)
        room = min(block.line_ends, len(data) // width) + 2
        values, starts = np.empty((width, room)), np.empty((room, width + 1), np.int32)
        lines = np.empty(room, np.int64)
        point, grouping = _MARKS[decimal]
        count, line, fault, found = scanner.scan(
            data, self._separator, point, grouping, values, starts, lines
        )
        line += block.first_line
        if fault == scanner.OPEN_QUOTE:
            raise ValueError(
                f"Line {line} opens a quote that is never closed; is the file cut off?"
            )
        if fault == scanner.RAGGED:
            cut = not ended and line == block.first_line + block.line_ends
            raise ValueError(
                f"Line {line} has {found} field{'s' * (found != 1)}, but the header has {width}"
                + (
                    "; the file seems to be cut off."
                    if cut and found < width
                    else ". Correct the line, or pass --separator or --header-row if the layout "
                    "was misjudged."
                )
            )
        fields = _Fields(block.data, starts, self._encoding)
        return Grid(values[:, :count], lines[:count] + block.first_line, fields.texts), fields

    def _batch(self, block: _Block) -> Batch:
        grid, fields = self._scan(block, self._layout.decimal)
        return Batch(self._layout.read(grid), block.share_done, grid.lines, None, (grid, fields))

    def _rewrite(
        self,
        file: BinaryIO,
        formats: ColumnFormats,
        quoted: dict[int, bool],
        batch: Batch,
        cells: Cells,
    ) -> None:
        grid, fields = batch.source
        places = self._layout.places[cells.column]
        starts, ends = fields.starts[cells.row, places], fields.starts[cells.row, places + 1] - 1
        writers = {place: formats.of(grid, place).write for place in set(places.tolist())}
        for place in writers.keys() - quoted.keys():
            quoted[place] = self._is_quoted(grid, fields, place)
        order = np.argsort(starts)
        view, pieces, copied = memoryview(fields.data), list[Any](), 0
        for place, start, end, value in zip(
            *(array[order].tolist() for array in (places, starts, ends, cells.value)), strict=True
        ):
            text = writers[place](value).encode(self._encoding)
            if quoted[place] or self._separator in text:
                text = b'"%b"' % text
            pieces += view[copied:start], _padded_like(fields.data[start:end], text)
            copied = end
        data = b"".join([*pieces, view[copied:]])
        file.write(data.decode().encode(self._dialect.encoding) if self._wide else data)

    def _is_quoted(self, grid: Grid, fields: _Fields, place: int) -> bool:
        """Whether the column's numbers are in quotes even where they need none."""
        rows = np.flatnonzero(np.isfinite(grid.values[place]))[:100]
        cells = [fields.written(place, row) for row in rows.tolist()]
        free = [cell for cell in cells if self._separator not in cell]
        return 2 * sum(b'"' in cell for cell in free) > len(free)


def _padded_like(old: bytes, new: bytes) -> bytes:
    """Keep the spaces around a cell; several before it align its right edge."""
    core = old.strip(b" ")
    if core == old:
        return new
    before = len(old) - len(old.lstrip(b" "))
    after = len(old) - before - len(core)
    return (new.rjust(before + len(core)) if before > 1 else b" " * before + new) + b" " * after


def _count_lines(data: bytes) -> int:
    codes = np.frombuffer(data, np.uint8)
    feeds = codes == ord("\n")
    count = np.count_nonzero(feeds)
    if b"\r" in data:
        returns = codes == ord("\r")
        count += np.count_nonzero(returns) - np.count_nonzero(returns[:-1] & feeds[1:])
    return int(count)


def _ahead(task: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """Map in order on threads, a bounded way ahead; `Executor.map` would read the whole file."""
    workers = min(thread_count(), _READERS)
    waiting = deque[Future[Outcome]]()
    with ThreadPoolExecutor(workers) as pool:
        for item in items:
            waiting.append(pool.submit(task, item))
            if len(waiting) > workers - (workers == 1):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
