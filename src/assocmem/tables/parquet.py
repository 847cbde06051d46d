"""Parquet files, and folders of them."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import compute, parquet

from assocmem.containers import name_key
from assocmem.tables.table import (
    BATCH_CELLS,
    Batch,
    Cells,
    ReadOptions,
    Rewrite,
    Source,
    Table,
    shown,
)


class ParquetTable(Table):
    """A Parquet file. Its copy keeps the schema, the metadata and the compression."""

    names: tuple[str, ...]

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path = path
        with self._opened() as file:
            schema, self.height = file.schema_arrow, file.metadata.num_rows
        for name, count in Counter(schema.names).most_common(1):
            if count > 1:
                raise ValueError(f"Duplicate column name {shown(name)}; each needs its own.")
        kinds = pl.DataFrame(pa.Table.from_batches([], schema)).schema
        self.names = tuple(
            name
            for name, kind in kinds.items()
            if not (kind.is_nested() or kind == pl.Binary or name.startswith("__index_level_"))
        )
        declared = options.declared_text(self.names)
        self._as_text = [name for name in self.names if name_key(name) in declared]
        self.text_columns = tuple(
            name for name in self.names if name in self._as_text or not kinds[name].is_numeric()
        )
        for name in self.text_columns:
            if name_key(name) in map(name_key, options.numbers):
                raise ValueError(f"A rule needs {shown(name)}, which is stored as {kinds[name]}.")

    def batches(self) -> Iterator[Batch]:
        done = 0
        with self._opened() as file:
            for block in file.iter_batches(max(1024, BATCH_CELLS // len(file.schema_arrow))):
                frame = pl.DataFrame(block.select(self.names))
                done += len(block)
                records = frame.cast(dict.fromkeys(self._as_text, pl.String))
                yield Batch(records, done / self.height, source=block)

    @contextmanager
    def rewriter(self, target: Path) -> Iterator[Rewrite]:
        with self._opened() as file:
            schema, metadata = file.schema_arrow, file.metadata
        chunks = [
            metadata.row_group(0).column(column)
            for column in range(metadata.num_columns if metadata.num_row_groups else 0)
        ]
        codecs = {c.path_in_schema: c.compression.replace("UNCOMPRESSED", "NONE") for c in chunks}
        dictionaries = [chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page]
        writing: list[Future[None]] = []

        def rewrite(batch: Batch, cells: Cells) -> None:
            """Encode on another thread, since that takes as long as repairing the next batch."""
            block = self._patched(batch, cells)
            if writing:
                writing.pop().result()
            writing.append(behind.submit(writer.write_batch, block))

        with (
            parquet.ParquetWriter(
                target, schema, compression=codecs, use_dictionary=dictionaries
            ) as writer,
            ThreadPoolExecutor(1) as behind,
        ):
            yield rewrite
            if writing:
                writing.pop().result()

    def _patched(self, batch: Batch, cells: Cells) -> pa.RecordBatch:
        block = batch.source
        for column in np.unique(cells.column).tolist():
            here = np.flatnonzero(cells.column == column)
            place = block.schema.get_field_index(self.names[column])
            field, changed = block.schema.field(place), np.zeros(len(block), bool)
            changed[cells.row[here]] = True
            # Through polars, since `pa.array` takes a second to import pandas.
            values = cells.value[here[np.argsort(cells.row[here])]]
            mask, new = pl.Series(changed).to_arrow(), pl.Series(values).to_arrow()
            patched = compute.replace_with_mask(block.column(place), mask, new.cast(field.type))
            block = block.set_column(place, field, patched)
        return block

    @contextmanager
    def _opened(self) -> Iterator[parquet.ParquetFile]:
        try:
            with parquet.ParquetFile(
                self.path, pre_buffer=False, buffer_size=1 << 20, page_checksum_verification=True
            ) as file:
                yield file
        except (pa.ArrowException, OSError) as error:
            if isinstance(error, OSError) and error.errno:
                raise
            reason = " ".join(str(error).split()).rstrip(".")
            raise ValueError(
                f"{self.path.name} is not a Parquet file, or it is damaged or cut off ({reason})."
            ) from None


class ParquetFolder(Source):
    """The Parquet files under a folder, in the order of their paths, as one table."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path = path = path.absolute()  # A cluster's workers have another working folder.
        files = [
            file
            for file in sorted(path.rglob("*"))
            if file.suffix.lower() in (".parquet", ".pq")
            and file.is_file()
            and not any(part[0] in "._" for part in file.relative_to(path).parts)
        ]
        if not files:
            raise ValueError("The folder holds no .parquet file.")
        self._files = [ParquetTable(file, options) for file in files]
        first = self._files[0]
        self.names, self.text_columns = first.names, first.text_columns
        for other in self._files:
            if (other.names, other.text_columns) != (first.names, first.text_columns):
                raise ValueError(
                    f"{other.path.relative_to(path)} and {first.path.relative_to(path)} have "
                    "different columns; the files of a folder must be parts of one table."
                )

    @property
    def files(self) -> list[ParquetTable]:
        return self._files
