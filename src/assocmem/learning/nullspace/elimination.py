"""Subtract rows from each other for as long as that removes terms."""

import numpy as np

from assocmem.arrays import Bools, Floats, Ints
from assocmem.compiled import kernel


def eliminate(rows: Floats, error: float) -> Bools:
    """Thin out `rows` in place, keeping their span, and say which of them changed.

    Each row has length 1, before and after, and its entries are known to within `error`.
    """
    errors = np.full(len(rows), error)
    ever_changed = np.zeros(len(rows), dtype=np.bool_)
    while True:
        row_of, terms = np.nonzero(rows != 0)
        starts = np.searchsorted(row_of, np.arange(len(rows) + 1))
        changed = np.zeros_like(ever_changed)
        _sweep(rows, errors, starts, np.ascontiguousarray(terms), changed)
        if not changed.any():
            return ever_changed
        ever_changed |= changed
        lengths = np.linalg.norm(rows[changed], axis=1)
        rows[changed] /= lengths[:, None]
        errors[changed] /= lengths


@kernel
def _sweep(rows: Floats, errors: Floats, starts: Ints, terms: Ints, changed: Bools) -> None:
    height, width = rows.shape
    for target in range(height):
        row = rows[target]
        for source in range(height):
            other, support = rows[source], terms[starts[source] : starts[source + 1]]
            # A changed row's support is out of date. A dense row thins nothing but costs most.
            if source == target or changed[source] or support.size > max(width // 2, 64):
                continue
            added = 0
            for term in support:
                added += row[term] == 0
            if 2 * added >= support.size:
                continue
            most, factor, pivot = added, 0.0, 0.0
            for lead in support:
                if row[lead] == 0:
                    continue
                ratio = row[lead] / other[lead]
                slack = errors[target] + abs(ratio) * errors[source]
                removed = 0
                for term in support:
                    removed += row[term] != 0 and abs(row[term] - ratio * other[term]) <= slack
                # Among equals, the largest divisor spreads the least error.
                if removed > most or (removed == most and 0 < pivot < abs(other[lead])):
                    most, factor, pivot = removed, ratio, abs(other[lead])
            if most > added:
                slack = errors[target] + abs(factor) * errors[source]
                for term in support:
                    left = row[term] - factor * other[term]
                    row[term] = 0.0 if row[term] != 0 and abs(left) <= slack else left
                errors[target] = np.hypot(errors[target], factor * errors[source])
                changed[target] = True
