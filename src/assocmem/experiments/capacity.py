"""Capacity against size for Hopfield networks of order p, and for a memory of rules."""

import math
from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from assocmem.experiments.design import Experiment, Measure, Panel
from assocmem.graph.binary import binary_rules, count_binary_records
from assocmem.related.hopfield import HopfieldNetwork, bit_error_rate

_SIZES = {2: [16, 32, 64, 128, 256], 3: [16, 24, 32, 48, 64, 128], 4: [16, 24, 32, 48, 64]}
_FORMULA_SIZE = {2: 201, 3: 40, 4: 24}
_LOADS = [0.1, 0.15, 0.2, 0.3, 0.5, 0.75, 1.0]
_TOLERATED = 0.01
_PROBES = 100
_CAPACITY, _FORMULA = "Patterns stored (networks: 1% of bits unstable)", "One-step bit errors"


def trial(rng: np.random.Generator) -> Iterator[Measure]:
    """Measure each network on fresh random patterns, and count each memory's records."""
    for order, sizes in _SIZES.items():
        series = f"order {order}"
        for size in sizes:
            yield Measure(_CAPACITY, series, size, _capacity(size, order, rng))
        size = _FORMULA_SIZE[order]
        for load in _LOADS:
            count = 1 + round(load * math.comb(size - 1, order - 1))
            yield Measure(_FORMULA, series, load, *_unstable_bits(size, count, order, rng))
    for size in (16, 24, 32):
        stored = count_binary_records(binary_rules(size // 4, size, 3, seed=rng))
        yield Measure(_CAPACITY, "N/4 binary rules, d = 3", size, stored)


def _unstable_bits(
    size: int, count: int, order: int, rng: np.random.Generator
) -> tuple[float, int]:
    """The bits that one update would flip, a tie counting as half, and the bits looked at."""
    patterns = 2 * rng.integers(2, size=(count, size), dtype=np.int8) - 1
    probes = patterns[:_PROBES]
    support = HopfieldNetwork(patterns, order=order, pure=True).field(probes) * probes
    return float((1 - np.sign(support)).sum() / 2), probes.size


def _capacity(size: int, order: int, rng: np.random.Generator) -> int:
    def overloaded(count: int) -> bool:
        unstable, bits = _unstable_bits(size, count, order, rng)
        return unstable > _TOLERATED * bits

    return bisect_left(range(1, math.comb(size - 1, order - 1)), True, key=overloaded)


def _predicted(size: int, order: int) -> int:
    counts = range(1, math.comb(size - 1, order - 1))
    return bisect_left(counts, _TOLERATED, key=lambda count: bit_error_rate(size, count, order))


EXPERIMENT = Experiment(
    name="capacity",
    title="Capacity grows as N^(p−1) with order p, and exponentially with rules",
    trial=trial,
    cases=[{}],
    repeats=8,
    panels=[
        Panel(
            _CAPACITY,
            "neurons, N",
            "patterns",
            log_x=True,
            log_y=True,
            curves={
                "order 3 by the formula: N²": {size: _predicted(size, 3) for size in _SIZES[3]},
                "order 3 by the report: N": {
                    size: _predicted(16, 3) * size / 16 for size in _SIZES[3]
                },
            },
        ),
        Panel(
            _FORMULA,
            "load, (M − 1) / C(N − 1, p − 1)",
            "share of bits unstable",
            log_y=True,
            curves={
                "Φ(−1/√load)": {
                    count / 100: bit_error_rate(101, count + 1) for count in range(10, 101)
                }
            },
        ),
    ],
)
