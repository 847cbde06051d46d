"""Arrays, frames and collections of them, as blocks of numbers, and back."""

from assocmem.containers.parts import Batches, Parts, as_parts, is_dask
from assocmem.containers.records import CellTypes, Label, Records, name_key
from assocmem.containers.wrapping import as_records

__all__ = [
    "Batches",
    "CellTypes",
    "Label",
    "Parts",
    "Records",
    "as_parts",
    "as_records",
    "is_dask",
    "name_key",
]
