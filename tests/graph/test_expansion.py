from itertools import combinations, product

import numpy as np
import pytest

from assocmem.graph.adversary import adversarial_errors
from assocmem.graph.ensembles import random_errors, random_rules
from assocmem.graph.expansion import expansion, theorem_5_bound
from assocmem.memory import Memory


def touched(matrix, columns):
    return int(matrix[:, list(columns)].any(axis=1).sum())


def lines_of_a_plane(order):
    """Lines as columns and points as rules: two columns share at most one rule."""
    matrix = np.zeros((order**2, order**2))
    for slope, height, x in product(range(order), repeat=3):
        matrix[x * order + (slope * x + height) % order, slope * order + height] = 1
    return matrix


@pytest.mark.parametrize("seed", range(20))
def test_exact_expansion_equals_brute_force(seed):
    matrix = random_rules(20, 13, 4, seed=seed).toarray()
    found = expansion(matrix, 5)
    wanted = [min(touched(matrix, s) for s in combinations(range(13), k)) for k in range(1, 6)]
    assert list(found.neighbours) == wanted
    assert all(found.exact)
    assert [touched(matrix, columns) for columns in found.worst_sets] == wanted


def test_an_estimate_is_marked_and_has_a_witness():
    matrix = random_rules(40, 100, 4).toarray()
    rough, exact = expansion(matrix, 5, work=600), expansion(matrix, 5)
    assert all(exact.exact)
    assert not rough.exact[-1]
    assert all(np.greater_equal(rough.neighbours, exact.neighbours))
    assert [len(set(columns)) for columns in rough.worst_sets] == [1, 2, 3, 4, 5]
    assert tuple(touched(matrix, columns) for columns in rough.worst_sets) == rough.neighbours


def test_theorem_5s_bound():
    assert theorem_5_bound(100, 1000, 3) == pytest.approx(0.556, abs=1e-3)
    assert expansion(random_rules(100, 800, 5), 2).theorem_5 == 0.25


def test_certified_errors_are_corrected_even_when_adversarial():
    matrix = lines_of_a_plane(7)
    found = expansion(matrix, 5)
    assert found.neighbours == (7, 13, 18, 22, 25)
    assert found.certified_errors == 2
    errors = adversarial_errors(matrix, 200, 2)
    np.testing.assert_allclose(Memory(matrix).estimate(errors, decoder="expander"), errors)


def test_adversarial_errors_hide_from_the_rules_and_defeat_the_decoder():
    rules = random_rules(100, 800, 5)
    hard, easy = adversarial_errors(rules, 40, 6), random_errors(40, 800, 6)
    assert (np.count_nonzero(hard, axis=1) == 6).all()
    assert set(np.abs(hard).ravel()) <= {0, 1, 2, 3, 4}
    assert np.count_nonzero(hard @ rules.T) < np.count_nonzero(easy @ rules.T) / 2
    failures = [
        (Memory(rules).estimate(errors, decoder="expander") != errors).any(axis=1).mean()
        for errors in (hard, easy)
    ]
    assert failures[0] > 0.8 > 0.3 > failures[1]


def test_the_adversary_finds_errors_that_no_rule_sees():
    matrix = np.array([[1, 2, 1, -1], [2, 4, -3, 3]])
    assert not (adversarial_errors(matrix, 30, 2, values=[-1, 1]) @ matrix.T).any(axis=1).all()
