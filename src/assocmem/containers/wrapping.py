"""Recognise what kind of container a user passed, without importing its library."""

import sys
from typing import Any

from assocmem.containers.array import ArrayRecords
from assocmem.containers.records import Records


def as_records(table: Any) -> Records:
    """Wrap an array, a nested list or a frame."""
    if isinstance(table, Records):
        return table
    if is_instance(table, "pandas", "DataFrame"):
        from assocmem.containers.pandas_frame import PandasRecords

        return PandasRecords(table)
    if is_instance(table, "pandas", "Series"):
        from assocmem.containers.pandas_frame import PandasRow

        return PandasRow(table)
    if is_instance(table, "polars", "DataFrame"):
        from assocmem.containers.polars_frame import PolarsRecords

        return PolarsRecords(table)
    return ArrayRecords(table)


def is_instance(value: Any, module: str, name: str) -> bool:
    """Whether a value is of a class from a library. It cannot be, unless that was imported."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))
