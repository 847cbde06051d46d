"""The local learning rule of Karbasi, Salavati and Shokrollahi, with its sparsity penalty."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from assocmem.arrays import Floats, Ints
from assocmem.compiled import summing_kernel
from assocmem.learning.methods.rule_space import RuleSpace, nearest_on_support, without
from assocmem.learning.protocol import Candidates

# A unit rule is kept if this much of it is new; less would make the basis ill-conditioned.
_NEW = 1e-2
# An epoch shows this many records per column, so that its length suits the problem, not the table.
_EPOCH = 4
# Neurons often find a rule again. After this many in a row do, a dense rule fills the place.
_RESTARTS = 5


@dataclass(frozen=True, kw_only=True)
class Neural:
    """One neuron per rule learns, from one record at a time, to stay silent on all of them.

    With y = w·x, each record moves w by −rate × y (x − y w/‖w‖²) / ‖x‖², and shrinks weights
    below a threshold. The rules span the rule space, but need not be the sparsest that do.
    """

    rate: float = 0.9
    penalty: float | None = None
    """The share that a weight below the threshold loses at each step. By default 1/n, the pace
    at which the records move it; the published 0.75 holds back weights that are needed."""
    threshold: float = 0.5
    """θ in the first epoch; epoch t uses θ/t."""
    epochs: int = 40

    def __post_init__(self) -> None:
        if not (0 < self.rate < 2 and 0 <= (self.penalty or 0) <= 1 and 0 <= self.threshold < 1):
            raise ValueError(
                "rate must lie in (0, 2), penalty in [0, 1] and threshold in [0, 1); "
                f"got {self.rate}, {self.penalty} and {self.threshold}."
            )
        if self.epochs < 1:
            raise ValueError(f"epochs must be at least 1; got {self.epochs}.")

    def train(self, patterns: Floats, start: Floats, rng: np.random.Generator) -> Floats:
        """One neuron's weights, at length 1, after the online rule alone has run from `start`."""
        if patterns.ndim != 2 or start.shape != patterns.shape[1:] or not start.any():
            raise ValueError("start must be a non-zero vector with a weight for each column.")
        shown = np.ascontiguousarray(patterns, dtype=np.float64)
        weights = np.array(start / np.linalg.norm(start), dtype=np.float64)
        penalty = 1 / len(start) if self.penalty is None else float(self.penalty)
        for epoch in range(1, self.epochs + 1):
            order = rng.integers(len(shown), size=_EPOCH * len(start))
            _epoch(shown, order, self.rate, penalty, self.threshold / epoch, weights)
        return weights

    def propose(self, records: Floats, rng: np.random.Generator) -> Candidates:
        """Train neurons from new starts until they span the rule space."""
        space = RuleSpace.of(records)
        m = len(space.basis)
        rules, missing = space.basis[:0], space.basis
        while len(rules) < m:
            for rule in self._attempts(space, missing, rng):
                new = missing @ rule
                if np.linalg.norm(new) > _NEW * np.linalg.norm(rule) + space.zero:
                    rules, missing = np.vstack([rules, rule]), without(missing, new)
                    break
        return space.candidates(rules)

    def _attempts(
        self, space: RuleSpace, missing: Floats, rng: np.random.Generator
    ) -> Iterator[Floats]:
        """Exact rules from new neurons, the sparse ones first.

        As its threshold vanishes, the online rule tends to a projection on the rule space.
        Going straight to that limit spares the epochs that the last digits would take.
        """
        need = np.square(missing).sum(axis=0)
        for _ in range(_RESTARTS):
            # The authors' sparse random start, on columns that the rules so far leave uncovered.
            start = np.zeros(len(need))
            cells = rng.choice(len(need), math.ceil(math.log(len(need))), p=need / need.sum())
            start[cells] = rng.standard_normal(len(cells))
            weights = self.train(space.patterns, start, rng)
            strong = weights * (np.abs(weights) > self.threshold / self.epochs)
            yield nearest_on_support(space.basis, strong, space.zero)
        yield weights @ space.basis.T @ space.basis
        yield start @ space.basis.T @ space.basis


@summing_kernel
def _epoch(
    patterns: Floats, order: Ints, rate: float, penalty: float, threshold: float, weights: Floats
) -> None:
    for index in order:
        pattern = patterns[index]
        output, energy, length = 0.0, 0.0, 0.0
        for i in range(len(weights)):
            output += weights[i] * pattern[i]
            energy += pattern[i] ** 2
        pull = rate * output / energy if energy > 0 else 0.0
        for i in range(len(weights)):
            shrink = penalty * weights[i] if abs(weights[i]) <= threshold else 0.0
            weights[i] -= pull * (pattern[i] - output * weights[i]) + shrink
            length += weights[i] ** 2
        if length == 0:
            return
        scale = 1 / np.sqrt(length)
        for i in range(len(weights)):
            weights[i] *= scale
