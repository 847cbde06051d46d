"""Hopfield networks of any order (Kumar and Salavati, §3), without the weight tensor.

A pattern pulls on neuron i through a sum over sets of other neurons. That sum depends only on
the pattern's overlap with the state outside i, so one table of N entries replaces N^p weights.
"""

import math
from fractions import Fraction
from itertools import chain, combinations

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr

from assocmem.arrays import Floats, Ints
from assocmem.compiled import on_every_core, summing_kernel, thread_count

Signs = NDArray[np.int8]

# Listing more Hebbian weights than this takes gigabytes for their indices alone.
_MOST_WEIGHTS = 20_000_000
# Below this many pattern cells per sweep, starting threads costs more than it saves.
_WORTH_THREADS = 2_000_000


class HopfieldNetwork:
    """Stores ±1 `patterns`, one per row, in Hebbian weights with 2 to `order` indices.

    Weights with q indices are scaled by gamma^(q − 2), as in the report's Eq. (4), and no index
    repeats. `pure` keeps the highest order alone. `threshold` is added to every field, as in
    Eq. (2). Order 2 is the classical network.
    """

    def __init__(
        self,
        patterns: ArrayLike,
        *,
        order: int = 2,
        gamma: float = 1.0,
        threshold: float = 0.0,
        pure: bool = False,
    ) -> None:
        stored = _signs("patterns", patterns)
        count, size = stored.shape
        if count == 0:
            raise ValueError("patterns is empty; a network needs at least one.")
        if not 2 <= order <= size:
            raise ValueError(f"order must lie between 2 and the {size} neurons; got {order}.")
        if not (0 < gamma < math.inf and math.isfinite(threshold)):
            raise ValueError(
                f"gamma must be positive and threshold finite; got {gamma} and {threshold}."
            )
        self._by_neuron = np.ascontiguousarray(stored.T)
        self._classical = order == 2
        self._threshold = threshold
        strengths = {
            q: Fraction(gamma) ** (q - 2) * math.factorial(q - 1)
            for q in range(order if pure else 2, order + 1)
        }
        self._strengths = strengths
        pull = _sums_over_sets(size - 1, {q - 1: strength for q, strength in strengths.items()})
        # A power of two keeps whole numbers exact, and high orders inside the range of a float.
        self._scale = 0 if self._classical else int(max(map(abs, pull))).bit_length()
        self._pull = np.array([float(value / 2**self._scale) for value in pull])
        self._bias = math.ldexp(threshold * count, -self._scale)

    def field(self, states: ArrayLike) -> Floats:
        """The input that each neuron receives in each state: the argument of f in Eq. (2)."""
        rows = self._states(states)
        size, count = self._by_neuron.shape
        overlaps = self._overlaps(rows)
        agreeing = (overlaps + size) // 2
        # Outside neuron i, a pattern has one agreement fewer if it agrees at i, else as many.
        agreed = self._pull[np.maximum(agreeing - 1, 0)]
        opposed = self._pull[np.minimum(agreeing, size - 1)]
        total = (agreed + opposed) @ self._by_neuron.T + rows * (agreed - opposed).sum(1)[:, None]
        field = np.ldexp(total / (2 * count), self._scale) + self._threshold
        return np.asarray(field.reshape(np.shape(states)))

    def energy(self, states: ArrayLike) -> Floats:
        """The quantity that no step of `recall` raises, one value per state."""
        rows = self._states(states)
        size = rows.shape[1]
        depth = np.array(_sums_over_sets(size, self._strengths), dtype=np.float64)
        stored = depth[(self._overlaps(rows) + size) // 2].mean(axis=1)
        return np.asarray(-stored - self._threshold * rows.sum(axis=1)).reshape(
            np.shape(states)[:-1]
        )

    def recall(self, states: ArrayLike, *, sweeps: int = 100, seed: int = 0) -> Signs:
        """Update neurons one at a time, in a seeded order, until none changes or `sweeps` end.

        A neuron whose field is zero keeps its value.
        """
        if sweeps < 1:
            raise ValueError(f"sweeps must be at least 1; got {sweeps}.")
        rows = self._states(states)
        visits = np.random.default_rng(seed).permutation(rows.shape[1])
        shares = min(thread_count(), 1 + len(rows) * self._by_neuron.size // _WORTH_THREADS)
        on_every_core(
            lambda part: _settle(
                self._by_neuron, self._pull, self._classical, self._bias, visits, sweeps, part
            ),
            np.array_split(rows, shares),
        )
        return rows.reshape(np.shape(states))

    def _states(self, states: ArrayLike) -> Signs:
        rows = _signs("states", states)
        if rows.shape[1] != len(self._by_neuron):
            raise ValueError(
                f"states have {rows.shape[1]} neurons; the network has {len(self._by_neuron)}."
            )
        return rows

    def _overlaps(self, rows: Signs) -> Ints:
        return (rows.astype(np.float64) @ self._by_neuron).astype(np.int64)


def bit_error_rate(neurons: int, patterns: int, order: int = 2) -> float:
    """The chance that one update flips a bit of a stored random pattern, at one pure order."""
    if patterns < 2:
        return 0.0
    return float(ndtr(-math.sqrt(math.comb(neurons - 1, order - 1) / (patterns - 1))))


def hebbian_weights(patterns: ArrayLike, order: int) -> tuple[Ints, Floats]:
    """Every set of `order` neurons, one per row, and the mean product of ±1 patterns on it."""
    stored = _signs("patterns", patterns)
    count, size = stored.shape
    if not 1 <= order <= size:
        raise ValueError(f"order must lie between 1 and the {size} neurons; got {order}.")
    if (weights := math.comb(size, order)) > _MOST_WEIGHTS:
        raise ValueError(
            f"Order {order} on {size} neurons has {weights:,} weights; "
            f"the limit is {_MOST_WEIGHTS:,}."
        )
    sets = np.fromiter(chain.from_iterable(combinations(range(size), order)), np.int64)
    sets = sets.reshape(weights, order)
    negative = np.zeros(weights, np.int64)
    for byte in np.packbits(stored < 0, axis=0):  # A product of signs is a parity of bits.
        negative += np.bitwise_count(np.bitwise_xor.reduce(byte[sets.T], axis=0))
    return sets, 1 - 2 * negative / count


def _signs(name: str, values: ArrayLike) -> Signs:
    array = np.atleast_2d(values)
    if array.ndim != 2 or array.dtype.kind not in "iuf" or (np.abs(array) != 1).any():
        raise ValueError(f"{name} must be a vector or rows of +1 and -1, and nothing else.")
    return array.astype(np.int8, order="C")


def _sums_over_sets(size: int, strengths: dict[int, Fraction]) -> list[Fraction]:
    """Σ strengths[r] × (sum of the products of all r-sets of `size` signs), by count of +1s."""
    total = np.arange(-size, size + 1, 2).astype(object)  # Python integers cannot overflow.
    previous, current, weighted = total * 0 + 1, total, total * Fraction(0)
    for r in range(1, max(strengths) + 1):
        if r in strengths:
            weighted = weighted + current * strengths[r]
        previous, current = current, (total * current - (size - r + 1) * previous) // (r + 1)
    return list(weighted)


@summing_kernel
def _settle(
    by_neuron: Signs,
    pull: Floats,
    classical: bool,
    bias: float,
    visits: Ints,
    sweeps: int,
    states: Signs,
) -> None:
    size, count = by_neuron.shape
    overlaps = np.empty(count, np.int32)
    for row in range(len(states)):
        state = states[row]
        overlaps[:] = 0
        for neuron in range(size):
            for k in range(count):
                overlaps[k] += by_neuron[neuron, k] * state[neuron]
        quiet = 0
        for visit in range(sweeps * size):
            neuron = visits[visit % size]
            sign = state[neuron]
            field, doubt = bias, 0.0
            if classical:
                total = -sign * count
                for k in range(count):
                    total += by_neuron[neuron, k] * overlaps[k]
                field += total
            else:
                for k in range(count):
                    bit = by_neuron[neuron, k]
                    term = pull[np.uint32((overlaps[k] - bit * sign + size - 1) >> 1)]
                    field += bit * term
                    doubt += abs(term)
            quiet += 1
            if field * sign < -doubt * count * 2.0**-52:  # Within rounding, a field is a tie.
                state[neuron], quiet = -sign, 1
                for k in range(count):
                    overlaps[k] -= 2 * sign * by_neuron[neuron, k]
            if quiet == size:
                break
