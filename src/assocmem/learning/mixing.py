"""Short linear combinations of rules, found by least Σ|weight|."""

from typing import NamedTuple

import highspy
import numpy as np
from scipy import sparse

from assocmem.arrays import Ints
from assocmem.learning.preparing import Table
from assocmem.learning.rule import Rule, Terms, matrix_of
from assocmem.learning.weights import whole_weights

# HiGHS solves to 1e-7, so a smaller weight has cancelled.
_CANCELLED = 1e-6


class Mix(NamedTuple):
    """A combination, and the rules that went into it."""

    terms: Terms
    rules: Ints


class Mixer:
    """One linear program, re-solved from its last answer as its bounds change.

    Its variables are a share of each rule, then the positive and the negative part of each
    column's weight.
    """

    def __init__(self, table: Table, rules: list[Rule]) -> None:
        self._matrix = matrix_of(rules, len(table.values))
        self._count, self._width = self._matrix.shape
        identity = sparse.eye_array(self._width)
        balance = sparse.hstack([self._matrix.T, -identity, identity], format="csr")
        # Each column costs the same, whatever its units.
        largest = abs(self._matrix).max(axis=0).toarray().ravel()
        costs = np.tile(1 / np.where(largest > 0, largest, 1), 2)
        self._lower = np.append(np.full(self._count, -np.inf), np.zeros(2 * self._width))
        self._solver = solver = highspy.Highs()
        solver.setOptionValue("output_flag", False)
        solver.setOptionValue("presolve", "off")
        solver.addVars(len(self._lower), self._lower, np.full(len(self._lower), np.inf))
        solver.changeColsCost(len(costs), self._count + np.arange(len(costs)), costs)
        zeros = np.zeros(self._width)
        solver.addRows(
            self._width, zeros, zeros, balance.nnz, balance.indptr, balance.indices, balance.data
        )

    def shortest_with_rule(self, rule: int) -> Mix | None:
        """The shortest combination that could take this rule's place."""
        return self._solve(rule, np.zeros(0, np.int64))

    def shortest_with_column(self, column: int, without: Ints) -> Mix | None:
        """The shortest combination that has this column, but no other of those in `without`."""
        positive = self._count + without[without != column]
        return self._solve(
            self._count + column, np.append(positive, self._count + self._width + without)
        )

    def _solve(self, one: int, zeros: Ints) -> Mix | None:
        solver, fixed = self._solver, np.sort(np.append(zeros, one))
        values = (fixed == one).astype(float)
        solver.changeColsBounds(len(fixed), fixed, values, values)
        solver.run()
        solved = solver.getModelStatus() == highspy.HighsModelStatus.kOptimal
        shares = np.array(solver.getSolution().col_value[: self._count])
        solver.changeColsBounds(len(fixed), fixed, self._lower[fixed], np.full(len(fixed), np.inf))
        if not solved:
            return None
        weights = shares @ self._matrix
        weights[np.abs(weights) <= _CANCELLED * (np.abs(shares) @ abs(self._matrix))] = 0
        weights[np.abs(weights) < 1e-12] = 0
        if not weights.any():
            return None
        whole = whole_weights(weights, 1e-10 * np.abs(weights))
        terms = Terms.of(weights if whole is None else whole)
        return Mix(terms, np.flatnonzero(np.abs(shares) > _CANCELLED))
