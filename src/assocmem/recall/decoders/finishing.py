"""Least squares on the likeliest support, grown greedily until it fits.

This is orthogonal least squares in whitened coordinates, so it does not depend on how the rules
were written. It may blame cells that are sound: the verdict finds their errors to be zero.
"""

from typing import NamedTuple

import numpy as np

from assocmem.arrays import Bools, Floats, Integer, Ints
from assocmem.compiled import summing_kernel, summing_step
from assocmem.graph.edges import Edges, Indices
from assocmem.vectors import add_multiple, dot

MOST_RULES = 1200
"""Whitening is dense in the rules, so larger groups go without this stage."""
_DEPENDENT = 1e-9
# The share of the rules, blanks aside, that may be spent on cells. The rest must check them.
_SPENT = 0.8
# A wrong cell breaks all its rules unless errors cancel, so other cells are tried later.
_BESIDE_A_SOUND_RULE = 0.3


class _Fit(NamedTuple):
    basis: Floats
    residual: Floats
    correlation: Floats
    """Per column, with the residual."""
    unspanned: Floats
    """Per column, its squared length outside the basis."""
    dual: Floats


@summing_kernel
def finish_proposals(
    edges: Edges,
    whitening: Floats,
    trust: Floats,
    blank: Bools,
    gaps: Floats,
    slack: Floats,
    proposals: Indices,
    sizes: Ints,
) -> None:
    """Extend each proposal until it explains its gaps, in which blanks count as zeros."""
    rules, rank = whitening.shape
    columns = len(trust)
    fit = _Fit(
        np.empty((rank + 1, rank)),
        np.empty(rank),
        np.empty(columns),
        np.empty(columns),
        np.empty(rules),
    )
    lengths, favour = np.empty(columns), np.empty(columns)
    for column in range(columns):
        _whiten(edges, whitening, column, fit.residual)
        lengths[column] = dot(fit.residual, fit.residual)
    for row in range(len(gaps)):
        noise = 0.0
        fit.residual[:], fit.correlation[:] = 0.0, 0.0
        for rule in range(rules):
            add_multiple(fit.residual, gaps[row, rule], whitening[rule])
            room = slack[row, rule] + 2.0**-46 * abs(gaps[row, rule])
            noise += room**2 * dot(whitening[rule], whitening[rule])
        _unwhiten(whitening, fit.residual, fit.dual)
        for column in range(columns):
            fit.unspanned[column] = lengths[column]
            fit.correlation[column] = _along(edges, column, fit.dual)
            favour[column] = 1 / trust[column]
            for edge in range(edges.column_start[column], edges.column_start[column + 1]):
                rule = edges.column_rules[edge]
                if abs(gaps[row, rule]) <= slack[row, rule]:
                    favour[column] *= _BESIDE_A_SOUND_RULE
        taken = 0
        for column in range(columns):
            if blank[row, column]:
                taken += _take(edges, whitening, lengths, fit, column, taken)
        size, most = 0, int(_SPENT * (rank - taken) + 0.5)
        for column in proposals[row, : min(sizes[row], most)]:
            if _take(edges, whitening, lengths, fit, np.int64(column), taken + size):
                proposals[row, size] = column
                size += 1
        while size < most and dot(fit.residual, fit.residual) > noise / 4:
            best, best_score = -1, 0.0
            for column in range(columns):
                score = favour[column] * fit.correlation[column] ** 2
                free = fit.unspanned[column] > _DEPENDENT * lengths[column]
                if free and score > best_score * fit.unspanned[column]:
                    best, best_score = column, score / fit.unspanned[column]
            if best < 0 or not _take(edges, whitening, lengths, fit, best, taken + size):
                break
            proposals[row, size] = best
            size += 1
        sizes[row] = size if dot(fit.residual, fit.residual) <= noise else 0


@summing_step
def _take(
    edges: Edges, whitening: Floats, lengths: Floats, fit: _Fit, column: Integer, size: int
) -> bool:
    """Add a column to a basis of this size, unless it depends on those there."""
    if fit.unspanned[column] <= _DEPENDENT * lengths[column] or size == len(fit.residual):
        return False
    axis = fit.basis[size]
    _whiten(edges, whitening, column, axis)
    for earlier in fit.basis[:size]:
        add_multiple(axis, -dot(axis, earlier), earlier)
    scale = 1 / np.sqrt(dot(axis, axis))
    for place in range(len(axis)):
        axis[place] *= scale
    explained = dot(axis, fit.residual)
    add_multiple(fit.residual, -explained, axis)
    _unwhiten(whitening, axis, fit.dual)
    for other in range(len(lengths)):
        share = _along(edges, other, fit.dual)
        fit.unspanned[other] -= share**2
        fit.correlation[other] -= share * explained
    return True


@summing_step
def _whiten(edges: Edges, whitening: Floats, column: Integer, out: Floats) -> None:
    for place in range(len(out)):
        out[place] = 0.0
    for edge in range(edges.column_start[column], edges.column_start[column + 1]):
        add_multiple(out, edges.column_weights[edge], whitening[edges.column_rules[edge]])


@summing_step
def _unwhiten(whitening: Floats, vector: Floats, dual: Floats) -> None:
    for rule in range(len(dual)):
        dual[rule] = dot(whitening[rule], vector)


@summing_step
def _along(edges: Edges, column: int, dual: Floats) -> float:
    total = 0.0
    for edge in range(edges.column_start[column], edges.column_start[column + 1]):
        total += edges.column_weights[edge] * dual[edges.column_rules[edge]]
    return total
