"""Subtract rows from each other for as long as that removes terms."""

import numpy as np

from assocmem.arrays import Bools, Floats, Ints
from assocmem.compiled import kernel


def eliminate(rows: Floats, error: Floats | float, *, even_out: bool) -> Bools:
    """Thin out `rows` in place, keeping their span, and say which of them changed.

    Each row's entries are known to within its `error`. With `even_out`, a tie goes to the rows
    that use the columns most evenly.
    """
    errors = error + np.zeros(len(rows))
    ever_changed = np.zeros(len(rows), dtype=np.bool_)
    changed = np.ones(len(rows), dtype=np.bool_)
    while changed.any():
        row_of, terms = np.divmod(np.flatnonzero(rows != 0), rows.shape[1])
        starts = np.searchsorted(row_of, np.arange(len(rows) + 1))
        # A term's price: so high that fewer terms always win, plus the load on its column.
        prices = rows.size + np.bincount(terms, minlength=rows.shape[1]) * even_out
        changed[:] = False
        _sweep(rows, errors, starts, terms, prices, int(even_out), changed)
        ever_changed |= changed
    return ever_changed


@kernel
def _sweep(
    rows: Floats, errors: Floats, starts: Ints, terms: Ints, prices: Ints, load: int, changed: Bools
) -> None:
    """Subtract from each row every multiple of another that lowers the price of its terms."""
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
            if 2 * added > support.size:
                continue
            best, factor = 0, 0.0
            for lead in support:
                if row[lead] == 0:
                    continue
                ratio = row[lead] / other[lead]
                slack = errors[target] + abs(ratio) * errors[source]
                saved = 0
                for term in support:
                    if row[term] == 0:
                        saved -= prices[term]
                    elif abs(row[term] - ratio * other[term]) <= slack:
                        saved += prices[term] - load
                # Among equals, the smallest multiple spreads the least error.
                if saved > best or (saved == best and abs(ratio) < abs(factor)):
                    best, factor = saved, ratio
            if best > 0:
                slack = errors[target] + abs(factor) * errors[source]
                for term in support:
                    left = row[term] - factor * other[term]
                    if row[term] == 0:
                        prices[term] += load
                    elif abs(left) <= slack:
                        prices[term] -= load
                        left = 0.0
                    row[term] = left
                errors[target] = np.hypot(errors[target], factor * errors[source])
                changed[target] = True
