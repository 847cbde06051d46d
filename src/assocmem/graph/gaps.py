"""How far records miss each rule, and how far they may: the one meaning of "a rule holds"."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from assocmem.arrays import Bools, Floats
from assocmem.compiled import kernel, step
from assocmem.graph.edges import Indices

ROUNDOFF = 2.0**-53
# Spreadsheets and R write 15 digits, which moves a float64 by up to 45 roundoffs.
_WRITTEN_ROUNDOFF = 128 * ROUNDOFF
# Below this, an allowance for rounding cannot blur whole numbers, so nobody need check for them.
_HARMLESS = 1e-4
_LANES = 16


class Gauge(NamedTuple):
    """Rules with their tolerances. Rule i may miss by absolute[i] + relative[i] Σ|weight value|."""

    start: Indices
    columns: Indices
    weights: Floats
    offsets: Floats
    absolute: Floats
    relative: Floats
    exact_below: Floats
    """Per rule: whole values below this size must balance exactly. 0 unless weights are whole."""


def gauge_of(
    matrix: sparse.csr_array,
    offsets: Floats,
    absolute: Floats | float = 0.0,
    relative: Floats | float = 0.0,
    roundoff: Floats | None = None,
) -> Gauge:
    """Add to the stated tolerances the error that columns of the given `roundoff` accumulate."""
    terms = np.diff(matrix.indptr)
    rules = np.repeat(np.arange(len(terms)), terms)
    coarsest = np.full(len(terms), ROUNDOFF)
    if roundoff is not None and roundoff.max(initial=0) > ROUNDOFF:
        np.maximum.at(coarsest, rules, roundoff[matrix.indices])
    whole: Bools = offsets == np.rint(offsets)
    whole[rules[matrix.data != np.rint(matrix.data)]] = False
    return Gauge(
        matrix.indptr.astype(np.uint32),
        matrix.indices.astype(np.uint32),
        matrix.data.astype(np.float64),
        np.array(offsets, np.float64),
        np.zeros(len(terms)) + absolute,
        relative + terms * coarsest + _WRITTEN_ROUNDOFF,
        whole / np.maximum(coarsest, np.minimum(relative, 2.0**-24)),
    )


def measure(gauge: Gauge, records: Floats) -> tuple[Floats, Floats]:
    """Each record's gaps, `matrix @ record - offsets`, and the slack within which they hold.

    A gap is NaN where the rule has a blank, so it is neither within its slack nor beyond it.
    """
    gaps = np.empty((len(records), len(gauge.offsets)))
    slack = np.empty_like(gaps)
    records = records.view()
    records.flags.writeable = False  # One compiled version serves writable and read-only input.
    _measure_all(gauge, records, gaps, slack)
    return gaps, slack


@step
def measure_rule(gauge: Gauge, rule: int, record: Floats) -> tuple[float, float]:
    """One rule's gap and slack on one record."""
    gap, size = -gauge.offsets[rule], abs(gauge.offsets[rule])
    for term in range(gauge.start[rule], gauge.start[rule + 1]):
        part = gauge.weights[term] * record[gauge.columns[term]]
        gap += part
        size += abs(part)
    return gap, _slack(gauge, rule, record, size)


@step
def _slack(gauge: Gauge, rule: int, record: Floats, size: float) -> float:
    rounding = gauge.relative[rule] * size
    if rounding > _HARMLESS and size * ROUNDOFF < 1:
        for term in range(gauge.start[rule], gauge.start[rule + 1]):
            value = record[gauge.columns[term]]
            if value != np.rint(value) or abs(value) >= gauge.exact_below[rule]:
                break
        else:
            rounding = 0.0
    return float(gauge.absolute[rule] + rounding)


@kernel
def _measure_all(gauge: Gauge, records: Floats, gaps: Floats, slack: Floats) -> None:
    for row in range(len(records)):
        for rule in range(len(gauge.offsets)):
            gaps[row, rule], slack[row, rule] = measure_rule(gauge, rule, records[row])
