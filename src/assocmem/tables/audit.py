"""The audit trail: what was changed and what is in doubt, as CSV that a spreadsheet can open."""

from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
import polars as pl
from scipy import sparse

from assocmem.arrays import Bools, Ints


def rules_behind(
    matrix: sparse.csr_array,
    equations: Sequence[str],
    broken: sparse.csr_array,
    columns: Ints,
    filled: Bools,
) -> pl.Series:
    """For each change, the rules of its column: those that were broken, or all for a blank.

    `broken` has a row for each change, and `columns` are positions in the matrix.
    """
    own = sparse.csr_array(matrix.T != 0)[columns]
    behind = sparse.csr_array(own.multiply(broken) + own.multiply(filled[:, None]))
    behind.eliminate_zeros()
    behind.sort_indices()
    change = np.repeat(np.arange(len(columns)), np.diff(behind.indptr))
    pairs = pl.DataFrame({"change": change, "rules": pl.Series(equations).gather(behind.indices)})
    joined = pairs.group_by("change").agg(pl.col("rules").str.join("; "))
    blank = pl.Series("rules", [None] * len(columns), pl.String)
    return blank.scatter(joined["change"], joined["rules"])


def append_rows(file: BinaryIO, rows: pl.DataFrame) -> None:
    """Add rows to a CSV file. An apostrophe keeps text such as `=1+1` from becoming a formula."""
    text = rows.with_columns(
        pl.col(pl.String).str.replace(r"^\s*[-=+@]|^[\t\r]", "'$0"),
        pl.col(pl.Float64).cast(pl.String).str.strip_suffix(".0"),
    ).write_csv(include_header=file.tell() == 0)
    file.write(text.encode())
