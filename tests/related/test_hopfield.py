from itertools import permutations

import numpy as np
import pytest

from assocmem.related.hopfield import HopfieldNetwork, bit_error_rate, hebbian_weights


def signs(seed, *shape):
    return np.random.default_rng(seed).choice([-1, 1], shape)


def tensor_field(patterns, state, orders, gamma):
    """Eqs. (2) and (4) term by term, times the number of patterns."""
    field = np.zeros(len(state))
    for order in orders:
        for first, *others in permutations(range(len(state)), order):
            weight = patterns[:, [first, *others]].prod(axis=1).sum()
            field[first] += gamma ** (order - 2) * weight * state[others].prod()
    return field


@pytest.mark.parametrize("order", [2, 3, 4, 6])
@pytest.mark.parametrize("pure", [False, True])
def test_field_equals_the_explicit_tensors(order, pure):
    patterns = signs(order, 5, 6)
    states = np.vstack([signs(0, 2, 6), patterns[0], -patterns[1]])
    network = HopfieldNetwork(patterns, order=order, gamma=0.3, threshold=0.2, pure=pure)
    orders = [order] if pure else range(2, order + 1)
    wanted = [0.2 + tensor_field(patterns, state, orders, 0.3) / 5 for state in states]
    np.testing.assert_allclose(network.field(states), wanted, atol=1e-12)


@pytest.mark.parametrize(("order", "threshold"), [(2, 0), (2, 0.5), (3, 0), (4, -0.25)])
def test_recall_follows_the_explicit_dynamics_ties_included(order, threshold):
    patterns, states = signs(1, 4, 6), signs(2, 12, 6)
    network = HopfieldNetwork(patterns, order=order, gamma=0.5, threshold=threshold)
    wanted = states.copy()
    for state in wanted:
        for neuron in np.tile(np.random.default_rng(7).permutation(6), 2):
            field = 4 * threshold + tensor_field(patterns, state, range(2, order + 1), 0.5)[neuron]
            state[neuron] = np.sign(field) or state[neuron]
    np.testing.assert_array_equal(network.recall(states, sweeps=2, seed=7), wanted)


def test_a_flip_changes_the_energy_by_twice_the_field():
    network = HopfieldNetwork(signs(0, 9, 20), order=4, gamma=0.2, threshold=0.3)
    state = signs(1, 20)
    flipped = state * (1 - 2 * np.eye(20))
    np.testing.assert_allclose(
        network.energy(flipped) - network.energy(state), 2 * state * network.field(state)
    )


@pytest.mark.parametrize(("order", "count", "size"), [(2, 10, 200), (3, 300, 200), (105, 99, 999)])
def test_damaged_patterns_come_back_even_where_weights_overflow_a_float(order, count, size):
    patterns = signs(0, count, size)
    damaged = patterns[:10].astype(np.int8)
    damaged[:, :2] *= -1
    before = damaged.copy()
    recalled = HopfieldNetwork(patterns, order=order, pure=True).recall(damaged)
    np.testing.assert_array_equal(recalled, patterns[:10])
    np.testing.assert_array_equal(damaged, before)


def test_bit_errors_follow_the_formula():
    patterns = signs(0, 20, 150, 40)
    unstable = [HopfieldNetwork(p, order=3, pure=True).field(p) * p < 0 for p in patterns]
    assert bit_error_rate(40, 150, 3) == pytest.approx(0.0129, abs=1e-4)
    assert np.mean(unstable) == pytest.approx(0.0129, rel=0.15)


def test_hebbian_weights_are_mean_products():
    patterns = signs(0, 21, 7)
    sets, weights = hebbian_weights(patterns, 3)
    assert len(np.unique(sets, axis=0)) == 35
    np.testing.assert_allclose(weights, patterns[:, sets].prod(axis=2).mean(axis=0))
    with pytest.raises(ValueError, match="the limit is"):
        hebbian_weights(signs(0, 2, 400), 6)


@pytest.mark.parametrize("bad", [[[0, 1, 1]], [[1, 2, -1]], [[1, np.nan, 1]], [["a", "b", "c"]]])
def test_patterns_and_states_must_be_binary(bad):
    with pytest.raises(ValueError, match=r"patterns must be .* \+1 and -1"):
        HopfieldNetwork(bad)
    with pytest.raises(ValueError, match=r"states must be .* \+1 and -1"):
        HopfieldNetwork([[1, -1, 1]]).recall(bad)


def test_sizes_must_agree():
    with pytest.raises(ValueError, match="states have 2 neurons; the network has 3"):
        HopfieldNetwork([[1, -1, 1]]).recall([1, 1])
    with pytest.raises(ValueError, match="between 2 and the 3 neurons; got 4"):
        HopfieldNetwork([[1, -1, 1]], order=4)
