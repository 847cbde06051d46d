"""Choose the reader for a path. Each loads its own libraries, so a run pays for one."""

from importlib import import_module
from pathlib import Path

from assocmem.tables.table import ReadOptions, Source

_FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], "delimited.DelimitedTable"),
    **dict.fromkeys([".xlsx", ".xlsm"], "workbook.WorkbookTable"),
    **dict.fromkeys([".parquet", ".pq"], "parquet.ParquetTable"),
    ".npy": "npy.NpyTable",
}
_UNREAD = {".xls", ".xlsb", ".ods", ".gz", ".bz2", ".xz", ".zst", ".zip", ".npz", ".json"}


def open_table(path: Path, options: ReadOptions) -> Source:
    """A file by its extension (delimited text if that is unknown), or a folder of Parquet."""
    path.stat()
    suffix = path.suffix.lower()
    if path.is_dir():
        reader = "parquet.ParquetFolder"
    elif not path.is_file():
        raise ValueError("A table is read more than once, so it must be a file, not a pipe.")
    elif suffix in _UNREAD:
        raise ValueError(f"{suffix} files are not read; save it as CSV, xlsx, Parquet or .npy.")
    else:
        reader = _reader(path)
    module, name = reader.split(".")
    if options.sheet is not None and module != "workbook":
        raise ValueError("--sheet applies to xlsx workbooks only.")
    table: Source = getattr(import_module(f"assocmem.tables.{module}"), name)(path, options)
    return table


def require_same_format(source: Path, target: Path) -> None:
    """Refuse a name for the repaired copy that promises another format."""
    suffix = target.suffix.lower()
    other = suffix in _UNREAD or (suffix in _FORMATS and _reader(source) != _reader(target))
    if other and source.is_file():
        raise ValueError(
            f"The repaired copy keeps the format of {source.name}, so it cannot be a {suffix} file."
        )


def _reader(path: Path) -> str:
    return _FORMATS.get(path.suffix.lower(), _FORMATS[".csv"])
