"""How far records miss each rule, and how far they may: the one meaning of "a rule holds"."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from assocmem.arrays import Floats, Ints, read_only
from assocmem.compiled import TILE, inlined, kernel, step
from assocmem.graph.edges import Edges, Indices, flat_arrays

ROUNDOFF = 2.0**-53
SPARES_WHOLE_VALUES = 1e-5
"""Up to this relative tolerance, whole values under whole weights must still balance exactly."""
# Spreadsheets and R write 15 digits, which moves a float64 by up to 45 roundoffs, and values
# that came out of a solver carry more.
_WRITTEN_ROUNDOFF = 512 * ROUNDOFF
# Below this, an allowance for rounding cannot blur whole numbers, so nobody need check for them.
_HARMLESS = 1e-4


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
    zeros = np.zeros(matrix.shape[0])
    gauge = Gauge(*flat_arrays(matrix), zeros + offsets, zeros + absolute, zeros + relative, zeros)
    _allow_for_types(gauge, np.full(matrix.shape[1], ROUNDOFF if roundoff is None else roundoff))
    return gauge


@kernel
def _allow_for_types(gauge: Gauge, roundoff: Floats) -> None:
    for rule, offset in enumerate(gauge.offsets):
        stated, coarsest = gauge.relative[rule], ROUNDOFF
        # Rounding to a few significant digits affects whole numbers too.
        whole = offset == np.rint(offset) and stated <= SPARES_WHOLE_VALUES
        for term in range(gauge.start[rule], gauge.start[rule + 1]):
            whole &= gauge.weights[term] == np.rint(gauge.weights[term])
            coarsest = max(coarsest, roundoff[gauge.columns[term]])
        terms = gauge.start[rule + 1] - gauge.start[rule]
        gauge.relative[rule] = stated + terms * coarsest + _WRITTEN_ROUNDOFF
        gauge.exact_below[rule] = whole / max(coarsest, min(stated, 2.0**-24))


def part_of(gauge: Gauge, rules: Ints, edges: Edges) -> Gauge:
    """The gauge of some of the rules, whose columns `edges` has numbered anew."""
    return Gauge(
        edges.rule_start,
        edges.rule_columns,
        edges.rule_weights,
        gauge.offsets[rules],
        gauge.absolute[rules],
        gauge.relative[rules],
        gauge.exact_below[rules],
    )


def measure(gauge: Gauge, records: Floats) -> tuple[Floats, Floats]:
    """Each record's gaps, `matrix @ record - offsets`, and the slack within which they hold.

    A gap is NaN where the rule has a blank, so it is neither within its slack nor beyond it.
    """
    gaps = np.empty((len(records), len(gauge.offsets)))
    slack = np.empty_like(gaps)
    _measure_all(gauge, read_only(records), gaps, slack)
    return gaps, slack


@inlined
def is_rounded(gauge: Gauge, rule: int, slack: float) -> bool:
    """Whether a rule's slack on a record reaches the eighth digit of its terms."""
    return bool(slack * gauge.relative[rule] > 3e-8 * (slack - gauge.absolute[rule]))


@step
def measure_rule(gauge: Gauge, rule: int, record: Floats) -> tuple[float, float]:
    """One rule's gap and slack on one record."""
    gap, size = -gauge.offsets[rule], abs(gauge.offsets[rule])
    for term in range(gauge.start[rule], gauge.start[rule + 1]):
        part = gauge.weights[term] * record[gauge.columns[term]]
        gap += part
        size += abs(part)
    return gap, _slack(gauge, rule, record, size)


@inlined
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
    tiled = len(records) // TILE * TILE
    tile = np.empty((records.shape[1] if tiled else 0, TILE))
    sums = np.empty((2, len(gauge.offsets) if tiled else 0, TILE))
    for first in range(0, tiled, TILE):
        _fill_tile(records[first : first + TILE], tile)
        _measure_tile(gauge, tile, sums)
        for lane in range(TILE):
            gap, room, largest = gaps[first + lane], slack[first + lane], 0.0
            for rule in range(len(gap)):
                rounding = gauge.relative[rule] * sums[1, rule, lane]
                gap[rule], room[rule] = sums[0, rule, lane], gauge.absolute[rule] + rounding
                largest = rounding if rounding > largest else largest
            for rule in range(len(gap) if largest > _HARMLESS else 0):
                room[rule] = _slack(gauge, rule, records[first + lane], sums[1, rule, lane])
    for row in range(tiled, len(records)):
        for rule in range(len(gauge.offsets)):
            gaps[row, rule], slack[row, rule] = measure_rule(gauge, rule, records[row])


@inlined
def _fill_tile(records: Floats, tile: Floats) -> None:
    """Transpose, reading in the order in which the records lie in memory."""
    if records.strides[0] < records.strides[1]:
        for column in range(len(tile)):
            for lane in range(TILE):
                tile[column, lane] = records[lane, column]
        return
    for first in range(0, TILE, 8):
        for column in range(len(tile)):
            for nearby in range(8):
                row = np.uint64(first + nearby)
                tile[column, row] = records[row, column]


@step
def _measure_tile(gauge: Gauge, tile: Floats, sums: Floats) -> None:
    """The sums of `measure_rule`, bit for bit, with a record in each vector lane."""
    lanes = tile.shape[1]
    for rule in range(len(gauge.offsets)):
        gap, size = sums[0, rule], sums[1, rule]
        for lane in range(lanes):
            gap[lane], size[lane] = -gauge.offsets[rule], abs(gauge.offsets[rule])
        terms = slice(gauge.start[rule], gauge.start[rule + 1])
        weights, columns = gauge.weights[terms], gauge.columns[terms]
        for term in range(3, len(weights), 4):
            w0, w1, w2, w3 = weights[term - 3], weights[term - 2], weights[term - 1], weights[term]
            c0, c1, c2, c3 = columns[term - 3], columns[term - 2], columns[term - 1], columns[term]
            for lane in range(lanes):
                a, b = w0 * tile[c0, lane], w1 * tile[c1, lane]
                c, d = w2 * tile[c2, lane], w3 * tile[c3, lane]
                gap[lane] = gap[lane] + a + b + c + d
                size[lane] = size[lane] + abs(a) + abs(b) + abs(c) + abs(d)
        for term in range(len(weights) // 4 * 4, len(weights)):
            weight, column = weights[term], columns[term]
            for lane in range(lanes):
                gap[lane] += weight * tile[column, lane]
                size[lane] += abs(weight * tile[column, lane])
