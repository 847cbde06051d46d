"""Rule matrices in NumPy's .npz files. A rule is a row, and nothing is ever unpickled."""

import tokenize
import zipfile
import zlib
from io import BufferedReader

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
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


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
