"""Recognise what kind of container a user passed."""

from typing import Any

import numpy as np

from assocmem.containers.array import ArrayRecords
from assocmem.containers.records import Records


def as_records(table: Any) -> Records:
    """Wrap an array, a nested list or a frame."""
    if isinstance(table, Records):
        return table
    if not isinstance(table, np.ndarray | list | tuple):
        from assocmem.containers.frame import FrameRecords, is_frame

        if is_frame(table):
            return FrameRecords(table)
    return ArrayRecords(table)
