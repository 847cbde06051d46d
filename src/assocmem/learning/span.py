"""The rules that follow from a set of rules."""

import numpy as np
import scipy.linalg

from assocmem.arrays import Floats, Ints
from assocmem.learning.preparing import Table
from assocmem.learning.rule import Rule

# What is left of a dependent rule with whole weights is floating-point error, far below this.
_DEPENDENT = 1e-9


class Span:
    """An orthonormal basis, in standard units, that grows a rule at a time."""

    def __init__(self, table: Table) -> None:
        self._units = table.spread  # A constant column sets no two rules apart.
        self._basis = np.zeros((0, len(self._units)))
        self._errors = np.zeros(0)

    def add(self, rule: Rule) -> bool:
        """Take in a rule; return whether it says anything new."""
        weights = rule.terms.dense(len(self._units)) * self._units
        length = np.linalg.norm(weights) or 1.0
        rest = weights / length
        shares = self._basis @ rest
        rest -= shares @ self._basis
        rest -= (self._basis @ rest) @ self._basis
        # Fitted weights are uncertain, so their dependence is inexact.
        fitted = not rule.terms.whole and not rule.given
        error = fitted * rule.tolerance.absolute / length + np.abs(shares) @ self._errors
        if (size := np.linalg.norm(rest)) <= _DEPENDENT + min(error, 0.05):
            return False
        self._basis = np.vstack([self._basis, rest / size])
        self._errors = np.append(self._errors, error / size)
        return True

    def pivots(self, preference: Floats) -> Ints:
        """Columns, one of which is in any rule of the span. Preferences run from 0 to 1."""
        if not len(self._basis):
            return np.zeros(0, np.int64)
        lengths = np.linalg.norm(self._basis, axis=0)
        used = lengths > 1e-7
        favoured = self._basis * used / np.where(used, lengths, 1) * 1e4**preference
        order = scipy.linalg.qr(favoured, mode="r", pivoting=True)[1]
        return np.asarray(order[: len(self._basis)], np.int64)
