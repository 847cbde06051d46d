"""Reverse expansion recovery of non-negative errors (Khajehnejad, Dimakis, Xu and Hassibi)."""

from dataclasses import dataclass

import numpy as np

from assocmem.arrays import Bools, Floats, Ints
from assocmem.compiled import kernel, summing_kernel
from assocmem.graph.edges import Edges

# The solve is dense: this many unknowns take 130 MB and a few seconds.
_MOST_SURVIVORS = 4096
# A pivot this small a share of its diagonal is rounding error: the columns are dependent.
_DEPENDENT = 1e-11
# Rounding in the normal equations stays below this share of the largest error.
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True, kw_only=True)
class ReverseExpansion:
    """Clears every cell of a rule that holds, and solves for the rest by least squares.

    Errors must be non-negative and each rule's weights of one sign, so that none can cancel.
    It gives up on a record when the remaining columns are dependent, when more than 4,096
    remain, or when the solution has a negative entry.
    """

    errors: int | None = None
    """The most errors a record has, k. This selects the noisy variant, in which the m − kd
    smallest gaps count as holding, and the k largest positive entries are kept."""

    def __post_init__(self) -> None:
        if self.errors is not None and self.errors < 1:
            raise ValueError(f"errors must be at least 1; got {self.errors}.")

    def estimate(self, edges: Edges, records: Floats, gaps: Floats, slack: Floats) -> Floats:
        """Each record's non-negative errors, or zeros where it gives up."""
        terms = np.diff(edges.rule_start).astype(np.int64)
        rules = np.repeat(np.arange(len(terms)), terms)
        positive = np.bincount(rules, edges.rule_weights > 0, len(terms))
        if ((positive > 0) & (positive < terms)).any():
            raise ValueError(
                "reverse-expansion needs the weights of each rule to have one sign, "
                "and these rules mix signs. Use decoder='auto'."
            )
        holding = np.abs(gaps) <= slack
        if self.errors is not None:
            sizes = np.bincount(rules, np.abs(edges.rule_weights), len(terms))
            per_error = np.abs(gaps) * terms / np.where(terms > 0, sizes, 1)
            quietest = np.argsort(per_error, axis=1)[:, : _untouched(edges, self.errors)]
            holding[:] = False
            np.put_along_axis(holding, quietest, True, axis=1)
        errors = np.zeros(records.shape)
        _recover(
            edges,
            np.array(gaps, order="C"),
            np.array(slack, order="C"),
            np.ascontiguousarray(holding),
            self.errors or 0,
            errors,
        )
        return errors


def _untouched(edges: Edges, errors: int) -> int:
    """How many rules are sure to involve none of that many errors."""
    rules, degree = len(edges.rule_start) - 1, int(np.diff(edges.column_start).max())
    if errors * degree >= rules:
        raise ValueError(
            f"The noisy variant needs errors × degree below the number of rules; "
            f"got {errors} × {degree} with {rules} rules."
        )
    return rules - errors * degree


@kernel
def _recover(
    edges: Edges, gaps: Floats, slack: Floats, holding: Bools, most: int, errors: Floats
) -> None:
    width = errors.shape[1]
    survivors, place = np.empty(width, np.int64), np.empty(width, np.int64)
    for row in range(len(gaps)):
        count = 0
        for column in range(width):
            first, last = edges.column_start[column], edges.column_start[column + 1]
            cleared = first == last
            for edge in range(first, last):
                cleared |= holding[row, edges.column_rules[edge]]
            survivors[count] = column
            count += not cleared
        # Each pass drops the entries that are only noise and refits the rest without them.
        while 0 < count <= min(gaps.shape[1], _MOST_SURVIVORS):
            values = _least_squares(edges, survivors[:count], gaps[row], place)
            floor = 0.0
            for value in values:
                floor = max(floor, _NEGLIGIBLE * abs(value))
            kept, negative = 0, False
            for k in range(count):
                column = survivors[k]
                if most > 0:
                    larger = 0
                    for value in values:
                        larger += value > values[k]
                    if larger >= most or values[k] < 0:
                        continue
                felt = False
                for edge in range(edges.column_start[column], edges.column_start[column + 1]):
                    part = abs(edges.column_weights[edge] * values[k])
                    felt |= part > slack[row, edges.column_rules[edge]]
                if felt and abs(values[k]) > floor:
                    negative |= values[k] < 0
                    survivors[kept] = column
                    kept += 1
            if kept == count:
                for k in range(0 if negative else count):
                    errors[row, survivors[k]] = values[k]
                break
            count = kept


@summing_kernel
def _least_squares(edges: Edges, columns: Ints, gaps: Floats, place: Ints) -> Floats:
    """The best fit of `gaps` on those columns, or zeros if they are dependent."""
    count = len(columns)
    place[:] = -1
    for k in range(count):
        place[columns[k]] = k
    factor, values = np.zeros((count, count)), np.zeros(count)
    for k in range(count):
        for edge in range(edges.column_start[columns[k]], edges.column_start[columns[k] + 1]):
            rule, weight = edges.column_rules[edge], edges.column_weights[edge]
            values[k] += weight * gaps[rule]
            for term in range(edges.rule_start[rule], edges.rule_start[rule + 1]):
                other = place[edges.rule_columns[term]]
                if other >= 0:
                    factor[k, other] += weight * edges.rule_weights[term]
    for k in range(count):  # Cholesky row by row, with the forward substitution folded in.
        for j in range(k + 1):
            rest = factor[k, j]
            for i in range(j):
                rest -= factor[k, i] * factor[j, i]
            if j < k:
                factor[k, j] = rest * factor[j, j]
                values[k] -= factor[k, j] * values[j]
            elif rest > _DEPENDENT * factor[k, k]:
                factor[k, k] = 1 / np.sqrt(rest)
                values[k] *= factor[k, k]
            else:
                return np.zeros(count)
    for k in range(count - 1, -1, -1):
        values[k] *= factor[k, k]
        for j in range(k):
            values[j] -= factor[k, j] * values[k]
    return values
