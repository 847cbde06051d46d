"""Find the columns whose rules all lie in a given set, on the vector units."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from assocmem.arrays import Bools
from assocmem.compiled import kernel, step
from assocmem.graph.edges import Edges, Indices

Words = NDArray[np.uint64]

_MOST_WORDS = 8


class Sieve(NamedTuple):
    """Each column's rules as bits, and scratch space. Rules share bits when there are many."""

    signatures: Words
    """A row per word, a column per column."""
    inside: Words
    passed: NDArray[np.uint8]
    passed_words: Words


@kernel
def signatures_of(edges: Edges) -> Words:
    """The signatures of a graph's columns."""
    rules, columns = len(edges.rule_start) - 1, len(edges.column_start) - 1
    words = -(-rules // 64) if rules <= 64 * _MOST_WORDS else 2
    signatures = np.zeros((words, columns), np.uint64)
    for column in range(columns):
        for rule in edges.column_rules[edges.column_start[column] : edges.column_start[column + 1]]:
            signatures[(rule >> 6) % words, column] |= np.uint64(1) << np.uint64(rule & 63)
    return signatures


def new_sieve(signatures: Words) -> Sieve:
    """A sieve for one thread."""
    passed = np.zeros(-(-signatures.shape[1] // 8), np.uint64)
    return Sieve(signatures, np.zeros(len(signatures), np.uint64), passed.view(np.uint8), passed)


@step
def enclosed_columns(edges: Edges, sieve: Sieve, inside: Bools, found: Indices) -> int:
    """Write to `found` the columns whose rules are all `inside`, and count them."""
    (words, columns), passed = sieve.signatures.shape, sieve.passed
    for word in range(words):
        sieve.inside[word] = 0
    for word in range(-(-len(inside) // 64)):
        bits, marks = np.uint64(0), inside[64 * word : 64 * word + 64]
        for bit in range(len(marks)):
            bits |= np.uint64(marks[bit]) << np.uint64(bit)
        sieve.inside[word % words] |= bits
    for column in range(columns):
        passed[column] = 1
    for word in range(0, words, 2):
        other = min(word + 1, words - 1)
        first, second = sieve.signatures[word], sieve.signatures[other]
        not_first, not_second = ~sieve.inside[word], ~sieve.inside[other]
        for column in range(columns):
            passed[column] &= ((first[column] & not_first) | (second[column] & not_second)) == 0
    count, shared = 0, len(inside) > 64 * words
    for place, eight in enumerate(sieve.passed_words):
        while eight:
            lowest = np.int64(trailing_zeros(eight))  # type: ignore[call-arg]
            column, enclosed = 8 * place + int(lowest >> 3), True
            eight &= eight - np.uint64(1)
            if shared:
                for edge in range(edges.column_start[column], edges.column_start[column + 1]):
                    enclosed &= inside[edges.column_rules[edge]]
            found[count] = column
            count += enclosed
    return count
