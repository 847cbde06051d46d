"""Rule matrices in Matrix Market files. A rule is a row.

`scipy.io.mmread` is not used, because damaged files make it crash the process: a null byte does,
and so does a surplus entry in a symmetric array.
"""

import re
from io import BufferedReader

import numpy as np
from scipy import sparse

from assocmem.arrays import Floats
from assocmem.equations.limits import check_size
from assocmem.graph.rules import Rules

_HEADER = re.compile(
    rb"%%MatrixMarket[ \t]+matrix[ \t]+(coordinate|array)[ \t]+(real|double|integer|pattern)[ \t]+"
    rb"(general|symmetric|skew-symmetric)(?:\s++|%.*+)++"
    rb"([0-9]{1,18})[ \t]+([0-9]{1,18})(?:[ \t]+([0-9]{1,18}))?\s",
    re.IGNORECASE,
)
_MIRROR = {b"general": 0, b"symmetric": 1, b"skew-symmetric": -1}


def read_matrix_market(file: BufferedReader) -> Rules:
    """A real matrix in either layout."""
    text = file.read()
    if not (header := _HEADER.match(text)):
        raise ValueError("its Matrix Market header is damaged, or is not that of a real matrix")
    layout, field, symmetry = (word.lower() for word in header.groups()[:3])
    height, width, mirror = int(header[4]), int(header[5]), _MIRROR[symmetry]
    check_size(height, width)
    if mirror and height != width:
        raise ValueError("it is damaged: a symmetric matrix must be square")
    words = text[header.end() :].split()
    if layout == b"coordinate":
        entries = _numbers(words, int(header[6] or -1), 2 if field == b"pattern" else 3)
        matrix = _from_coordinates(entries, height, width)
    elif mirror:
        weights = _numbers(words, height * (height + mirror) // 2, 1)[:, 0]
        columns, rows = np.triu_indices(height, int(mirror < 0))
        matrix = sparse.coo_array((weights, (rows, columns)), shape=(height, width))
    else:
        return Rules.checked(_numbers(words, height * width, 1).reshape(width, height).T)
    return Rules.checked(matrix + mirror * sparse.tril(matrix, -1).T if mirror else matrix)


def _numbers(words: list[bytes], entries: int, per_entry: int) -> Floats:
    if len(words) != entries * per_entry:
        raise ValueError("it is truncated or damaged: its header gives another number of entries")
    try:
        return np.fromiter(map(float, words), np.float64).reshape(entries, per_entry)
    except ValueError:
        raise ValueError("it is damaged: an entry is not a number") from None


def _from_coordinates(entries: Floats, height: int, width: int) -> sparse.coo_array:
    places = entries[:, :2]
    if not ((places >= 1) & (places <= (height, width)) & (places == np.rint(places))).all():
        raise ValueError("it is damaged: an entry lies outside the matrix")
    weights = entries[:, 2] if entries.shape[1] == 3 else np.ones(len(entries))
    return sparse.coo_array((weights, tuple(places.T.astype(np.int64) - 1)), shape=(height, width))
