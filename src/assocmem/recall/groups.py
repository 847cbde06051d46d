"""Rules split into the unconnected groups that are judged separately."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from assocmem.arrays import Bools, Floats, Ints
from assocmem.graph.edges import Edges, edges_of
from assocmem.recall.enclosure import Filing, filing_of

LAW, HABIT, EXEMPT = range(3)
"""The role of a rule for a record: it repairs, it only flags, or it does not apply."""


class Group:
    """The laws of one group, with what decoders precompute about them."""

    def __init__(self, matrix: sparse.csr_array, rules: Ints) -> None:
        rows = matrix if len(rules) == matrix.shape[0] else matrix[rules]
        self.rules = rules
        self.columns, self.matrix = without_empty_columns(rows)
        self.edges: Edges = edges_of(self.matrix)
        self.filing: Filing = filing_of(self.edges)
        self.widest = int(np.diff(self.edges.column_start).max())
        self.circuit_kinds = np.zeros(len(self.columns), np.uint8)

    @cached_property
    def grain(self) -> Floats:
        """Per rule, the number of which its weights are small multiples, or 1 if there is none."""
        sizes, starts = np.abs(self.matrix.data), self.matrix.indptr[:-1]
        least, grain = np.minimum.reduceat(sizes, starts), np.ones(len(starts))
        sizes /= least.repeat(np.diff(self.matrix.indptr))
        found = np.zeros(len(starts), np.bool_)
        for parts in (1, 2, 3):
            fits = np.logical_and.reduceat(abs((sizes * parts + 0.5) % 1 - 0.5) < 1e-9, starts)
            grain[fits & ~found] = least[fits & ~found] / parts
            if (found := found | fits).all():
                break
        return grain

    @cached_property
    def has_small_whole_weights(self) -> bool:
        """Whether whole errors leave whole gaps of a size that can be enumerated."""
        weights = self.matrix.data
        return bool((weights == np.rint(weights)).all() and np.abs(weights).max() <= 16)

    @cached_property
    def whitening(self) -> Floats:
        """A row per rule that maps gaps to coordinates in which the rules are orthonormal."""
        # Neither a rule's units nor a column's should matter, so even out the weights' logarithms.
        terms = self.matrix.tocoo()
        logs, by_column = np.log(np.abs(terms.data)), np.zeros(len(self.columns))
        for _ in range(20):
            by_rule = np.bincount(terms.row, logs - by_column[terms.col]) / np.bincount(terms.row)
            by_column = np.bincount(terms.col, logs - by_rule[terms.row]) / np.bincount(terms.col)
        scales = np.exp(-by_rule)
        balanced = self.matrix * scales[:, None]
        balanced = balanced / np.sqrt(balanced.power(2).sum(axis=0))
        strengths, axes = np.linalg.eigh((balanced @ balanced.T).toarray())
        independent = strengths > 1e-12 * strengths[-1]
        whitening = scales[:, None] * axes[:, independent] / np.sqrt(strengths[independent])
        return np.ascontiguousarray(whitening)


class Grouping:
    """The groups of a matrix whose rules have the given roles. Habits link groups too."""

    def __init__(self, matrix: sparse.csr_array, roles: Ints) -> None:
        self._matrix = matrix
        applies = (roles != EXEMPT) & (np.diff(matrix.indptr) > 0)
        self.applies: Bools = applies
        self.habits: Ints = np.flatnonzero(applies & (roles == HABIT))
        self.laws: Bools = applies & (roles == LAW)
        self.of_rule = np.full(len(roles), -1)
        """Each rule's group, or -1."""
        self.of_rule[applies] = _components(matrix if applies.all() else matrix[applies])
        self.count = int(self.of_rule.max(initial=-1)) + 1
        laws = np.flatnonzero(self.laws)
        self._laws = laws[np.argsort(self.of_rule[laws], kind="stable")]
        self._starts = np.searchsorted(self.of_rule[self._laws], np.arange(self.count + 1))
        self.has_laws: Bools = np.diff(self._starts) > 0
        self._built: dict[int, Group] = {}

    def __getitem__(self, index: int) -> Group:
        if index not in self._built:
            rules = self._laws[self._starts[index] : self._starts[index + 1]]
            self._built[index] = Group(self._matrix, rules)
        return self._built[index]


def without_empty_columns(matrix: sparse.csr_array) -> tuple[Ints, sparse.csr_array]:
    """The columns that appear in a rule, and the matrix of those alone."""
    used = np.zeros(matrix.shape[1], np.bool_)
    used[matrix.indices] = True
    columns = np.flatnonzero(used)
    if len(columns) == len(used):
        return columns, matrix
    renumbered = matrix.data, np.searchsorted(columns, matrix.indices), matrix.indptr
    return columns, sparse.csr_array(renumbered, shape=(matrix.shape[0], len(columns)))


def _components(matrix: sparse.csr_array) -> Ints:
    """Number the rules' groups, by linking each rule to one rule of each of its columns."""
    rules = matrix.shape[0]
    if rules == 0:
        return np.zeros(0, np.int64)
    some_rule = np.zeros(matrix.shape[1], matrix.indices.dtype)
    some_rule[matrix.indices] = np.repeat(np.arange(rules), np.diff(matrix.indptr))
    links = sparse.csr_array(
        (matrix.data, some_rule[matrix.indices], matrix.indptr), (rules, rules)
    )
    return np.asarray(connected_components(links, directed=False)[1], np.int64)
