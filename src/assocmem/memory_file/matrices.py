"""Rule matrices saved by other programs. A rule is a row, and nothing is ever unpickled."""

import zipfile
import zlib
from io import BufferedReader, BytesIO

import numpy as np
from scipy import sparse

from assocmem.equations.limits import check_size
from assocmem.graph.rules import Rules

# What NumPy, SciPy and zipfile raise between them on bytes that they cannot make sense of.
_UNREADABLE = (
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    MemoryError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    zipfile.BadZipFile,
    zlib.error,
)


def read_matrix_market(file: BufferedReader) -> Rules:
    """A matrix in either Matrix Market layout."""
    from scipy import io  # Only these files need it, and it is slow to import.

    text = file.read()
    try:
        height, width, entries, *_ = io.mminfo(BytesIO(text))
        check_size(height, width)
        if entries > 2 * len(text):  # Even a symmetric matrix spends a byte on an entry.
            raise ValueError(f"it is truncated: its header promises {entries:,} entries")
        return Rules.checked(io.mmread(BytesIO(text + b"\n")))
    except _UNREADABLE as error:
        raise ValueError(f"it is a damaged Matrix Market file ({error})") from None


def read_npz(file: BufferedReader) -> Rules:
    """What `scipy.sparse.save_npz` wrote, or `numpy.savez` with one array or named ones."""
    try:
        with np.load(file, allow_pickle=False) as archive:
            if "format" in archive:
                file.seek(0)
                return Rules.checked(_sound(sparse.load_npz(file)))
            if len(archive) != 1 and "matrix" not in archive:
                raise ValueError("it must hold one array, or one named 'matrix'")
            matrix = archive["matrix" if "matrix" in archive else archive.files[0]]
            check_size(*matrix.shape[:2])
            return Rules.checked(matrix, *map(archive.get, ("offsets", "columns", "tolerance")))
    except _UNREADABLE as error:
        raise ValueError(f"it is a damaged .npz file ({error})") from None


def _sound(matrix: sparse.sparray) -> sparse.sparray:
    check_size(*matrix.shape[:2])
    if matrix.format in ("csr", "csc", "bsr"):
        matrix.check_format()  # Loading alone lets through indices that lie outside the matrix.
    return matrix
