"""Vector arithmetic for kernels. On short vectors it is faster than a call into BLAS."""

from assocmem.arrays import Floats
from assocmem.compiled import summing_step


@summing_step
def dot(first: Floats, second: Floats) -> float:
    """The inner product."""
    total = 0.0
    for place in range(len(first)):
        total += first[place] * second[place]
    return total


@summing_step
def add_multiple(target: Floats, amount: float, vector: Floats) -> None:
    """`target += amount * vector`, in place."""
    for place in range(len(target)):
        target[place] += amount * vector[place]
