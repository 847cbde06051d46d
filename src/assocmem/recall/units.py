"""The unit of which a record's gaps, or a rule's weights, are all multiples."""

import numpy as np

from assocmem.arrays import Floats
from assocmem.compiled import inlined, kernel
from assocmem.graph.edges import Edges

Unit = tuple[float, float]
"""The greatest common divisor of some numbers, or 0 if they have none, and its uncertainty."""
ANY_UNIT: Unit = np.inf, 0.0


@inlined
def dividing(unit: Unit, gap: float, noise: float) -> Unit:
    """Euclid's algorithm, for numbers that carry rounding error."""
    size, blur = abs(gap), min(noise, 1e-5 * abs(gap)) + 2.0**-50 * abs(gap)
    divisor, divisor_blur = unit
    if divisor == np.inf:
        return size, blur
    while divisor > 100 * divisor_blur:
        times = np.rint(size / divisor)
        rest, rest_blur = abs(size - times * divisor), blur + times * divisor_blur
        if rest <= rest_blur:
            return divisor, divisor_blur
        size, blur, divisor, divisor_blur = divisor, divisor_blur, rest, rest_blur
    return 0.0, 0.0


@kernel
def grain_of_rules(edges: Edges) -> Floats:
    """Per rule, the number of which its weights are small multiples, or 1 if there is none."""
    grain = np.ones(len(edges.rule_start) - 1)
    for rule in range(len(grain)):
        unit, largest = ANY_UNIT, 0.0
        for weight in edges.rule_weights[edges.rule_start[rule] : edges.rule_start[rule + 1]]:
            unit, largest = dividing(unit, weight, 1e-12 * abs(weight)), max(largest, abs(weight))
        if 100 * unit[0] >= largest:
            grain[rule] = unit[0]
    return grain
