"""Rules split into the unconnected groups that are judged separately."""

from functools import cached_property

import numpy as np
from scipy import sparse

from assocmem.arrays import Bools, Floats, Ints
from assocmem.compiled import kernel, summing_kernel
from assocmem.graph.edges import Edges, Indices, edges_of, flat_arrays
from assocmem.recall.enclosure import signatures_of
from assocmem.recall.units import grain_of_rules
from assocmem.vectors import add_multiple, dot

LAW, HABIT, EXEMPT = range(3)
"""The role of a rule for a record: it repairs, it only flags, or it does not apply."""


class Group:
    """The laws of one group, with what decoders precompute about them."""

    def __init__(self, matrix: sparse.csr_array, rules: Ints) -> None:
        rows = matrix if len(rules) == matrix.shape[0] else matrix[rules]
        self.rules = rules
        self.columns, self.matrix = without_empty_columns(rows)
        self.edges: Edges = edges_of(self.matrix)
        self.signatures = signatures_of(self.edges)
        self.widest = int(np.diff(self.edges.column_start).max())
        self.grain: Floats = grain_of_rules(self.edges)
        self.circuit_kinds = np.zeros(len(self.columns), np.uint8)

    @cached_property
    def whole_edges(self) -> Edges | None:
        """The graph with each rule divided by its grain, if that leaves small whole weights."""
        weights = self.matrix.data / self.grain.repeat(np.diff(self.matrix.indptr))
        if not np.allclose(weights, np.rint(weights), 1e-9, 0) or np.abs(weights).max() > 16:
            return None
        return edges_of(
            sparse.csr_array((np.rint(weights), self.matrix.indices, self.matrix.indptr))
        )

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
        mixtures = _orthonormal_mixtures((balanced @ balanced.T).toarray())
        return np.ascontiguousarray((mixtures * scales).T)


class Grouping:
    """The groups of a matrix whose rules have the given roles. Habits link groups too."""

    def __init__(self, matrix: sparse.csr_array, roles: Ints) -> None:
        self._matrix = matrix
        applies = (roles != EXEMPT) & (np.diff(matrix.indptr) > 0)
        self.habits: Ints = np.flatnonzero(applies & (roles == HABIT))
        self.laws: Bools = applies & (roles == LAW)
        self.of_rule = _components(*flat_arrays(matrix)[:2], applies, matrix.shape[1])
        """Each rule's group, or -1."""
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


@summing_kernel
def _orthonormal_mixtures(gram: Floats) -> Floats:
    """Gram-Schmidt on the rules whose inner products these are, skipping dependent ones.

    LAPACK's answer would depend on its threads, which also spin on long after it returns.
    """
    mixtures, rank = np.zeros(gram.shape), 0
    for rule in range(len(gram)):
        mixture, known = mixtures[rank, : rule + 1], gram[rule, : rule + 1]
        mixture[:], mixture[rule], rest = 0.0, 1.0, known[rule]
        for earlier in range(rank):
            shared = dot(known, mixtures[earlier])
            add_multiple(mixture, -shared, mixtures[earlier])
            rest -= shared**2
        if rest > 1e-10 * known[rule]:
            for place in range(len(mixture)):
                mixture[place] /= np.sqrt(rest)
            rank += 1
    return mixtures[:rank]


@kernel
def _components(starts: Indices, columns: Indices, applies: Bools, width: int) -> Ints:
    """Number the groups of the rules that apply, by union-find; the others get -1."""
    parent, last_rule = np.arange(len(applies)), np.full(width, -1, np.int32)
    for rule in range(len(applies)):
        for column in columns[starts[rule] : starts[rule + 1] if applies[rule] else 0]:
            other, last_rule[column] = np.int64(last_rule[column]), rule
            while other >= 0 and parent[other] != rule:  # The newest rule is its group's root.
                above, parent[other] = parent[other], rule
                other = above
    group, count = np.full(len(applies), -1), 0
    for rule in range(len(applies) - 1, -1, -1):
        if applies[rule]:
            group[rule] = count if parent[rule] == rule else group[parent[rule]]
            count += parent[rule] == rule
    return group
