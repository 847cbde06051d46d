"""The search of Mazumdar and Rawat's Theorem 2: every support, smallest first."""

import math
from dataclasses import dataclass

import numpy as np

from assocmem.arrays import Floats, Ints
from assocmem.compiled import kernel
from assocmem.learning.methods.rule_space import RuleSpace, nearest_on_support, without
from assocmem.learning.protocol import Candidates

# Squared distances come from a Gram matrix, so below this they may be rounding error.
_DEPENDENT = 1e-12
# A unit rule adds to the rank if this much of it is new, well above the root of that.
_NEW = 1e-5
# Measured on one core. It serves only to give the refusal a sense of scale.
_SUPPORTS_PER_SECOND = 3e7


@dataclass(frozen=True, kw_only=True)
class Exhaustive:
    """Finds a basis of the rules with the fewest terms possible, or refuses to try."""

    budget: int = 100_000_000
    """The most supports to try. The default takes a few seconds."""

    def __post_init__(self) -> None:
        if self.budget < 1:
            raise ValueError(f"budget must be at least 1; got {self.budget}.")

    def propose(self, records: Floats, rng: np.random.Generator) -> Candidates:
        """The sparsest basis. Raises ValueError, with the cost, before exceeding the budget."""
        space = RuleSpace.of(records)
        used = np.flatnonzero(np.linalg.norm(space.basis, axis=0) > space.zero)
        basis = np.ascontiguousarray(space.basis[:, used])
        # Columns that are dependent in the records are dependent in this projector on their span.
        gram = np.eye(len(used)) - basis.T @ basis
        missing, rules = basis, space.basis[:0]
        size, cost = 0, 0
        while len(missing):
            size += 1
            cost += math.comb(len(used), size)
            if cost > self.budget or size > len(used):
                raise ValueError(self._refusal(len(rules), len(basis), len(used), size, cost))
            support, row = np.arange(size), np.zeros(len(used))
            support[-1] -= 1
            while len(missing) and _next_rule(
                gram, missing, max(_DEPENDENT, space.zero**2), support, row
            ):
                rule = nearest_on_support(basis, row / np.linalg.norm(row), space.zero)
                if np.linalg.norm(new := missing @ rule) > _NEW:
                    missing = without(missing, new)
                    rules = np.vstack([rules, np.zeros(rules.shape[1])])
                    rules[-1, used] = rule
        return space.candidates(rules)

    def _refusal(self, found: int, m: int, n: int, size: int, cost: int) -> str:
        longest = n - m + 1  # No rule of an echelon basis has more terms.
        worst = sum(math.comb(n, terms) for terms in range(1, longest + 1))
        return (
            f"Exhaustive search cannot finish: {m - found} of {m} rules have {size} or more "
            f"terms. Reaching {size} terms among {n} columns takes {cost:,} supports (about "
            f"{cost / _SUPPORTS_PER_SECOND:.2g} s), finishing may take up to "
            f"10^{math.ceil(math.log10(worst))}, and the budget is {self.budget:,}. "
            "Use method='auto', or raise Exhaustive(budget=...)."
        )


@kernel
def _next_rule(gram: Floats, missing: Floats, tiny: float, support: Ints, row: Floats) -> bool:
    """Advance `support` to the next minimal dependent set whose rule, left in `row`, is new.

    A Cholesky factor grows and shrinks with the support, so that each set costs one row of it.
    """
    size, n = len(support), len(gram)
    factor, weights = np.zeros((size, size)), np.zeros(size)
    support[-1] += 1
    depth = 0
    while True:
        column = support[depth]
        if column > n - (size - depth):
            if depth == 0:
                return False
            depth -= 1
        else:
            rest = gram[column, column]
            for j in range(depth):
                entry = gram[support[j], column]
                for i in range(j):
                    entry -= factor[depth, i] * factor[j, i]
                factor[depth, j] = entry * factor[j, j]
                rest -= factor[depth, j] ** 2
            if rest > tiny and depth < size - 1:
                factor[depth, depth] = 1 / np.sqrt(rest)
                depth += 1
                continue
            if rest <= tiny and depth == size - 1:
                weights[depth], length, news = -1.0, 1.0, 0.0
                for j in range(depth - 1, -1, -1):
                    entry = factor[depth, j]
                    for i in range(j + 1, depth):
                        entry -= factor[i, j] * weights[i]
                    weights[j] = entry * factor[j, j]
                    length += weights[j] ** 2
                for direction in missing:
                    entry = 0.0
                    for j in range(size):
                        entry += direction[support[j]] * weights[j]
                    news += entry**2
                if news > _NEW**2 * length:
                    row[:] = 0.0
                    for j in range(size):
                        row[support[j]] = weights[j]
                    return True
        support[depth] += 1
        for j in range(depth + 1, size):
            support[j] = support[j - 1] + 1
