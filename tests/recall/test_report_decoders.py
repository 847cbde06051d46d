import numpy as np
import pytest
from scipy.optimize import nnls

from assocmem.graph.binary import binary_records, binary_rules
from assocmem.graph.ensembles import random_errors, random_records, random_rules
from assocmem.graph.nonnegative import complete_rank, perturbed_expander, regular_rules
from assocmem.memory import Memory
from assocmem.recall.decoders.bit_flip import BitFlip
from assocmem.recall.decoders.reverse_expansion import ReverseExpansion
from assocmem.recall.decoders.winner_take_all import WinnerTakeAll


def as_described(matrix, offsets, state, gamma, alphabet, rounds):
    """The authors' recall on dense arrays; no gamma means winner-take-all."""
    for _ in range(rounds):
        feedback = np.sign(offsets - matrix @ state)
        votes, degrees = matrix.T @ feedback, matrix.sum(axis=0)
        if gamma is None:
            moving = np.arange(len(state)) == (np.abs(votes) / degrees).argmax()
        else:
            moving = matrix.T @ np.abs(feedback) / degrees > gamma
        state = np.clip(state + moving * np.sign(votes), 0, alphabet - 1)
    return state


@pytest.mark.parametrize("gamma", [None, 0.5, 0.85])
def test_voting_equals_its_description_where_it_fails_too(gamma):
    rules = regular_rules(30, 60, 4)
    pattern = np.random.default_rng(0).integers(4, size=60)
    errors = np.vstack([random_errors(15, 60, k, seed=k) for k in (1, 3, 8)])
    damaged = np.clip(pattern + errors, 0, 3)
    limits = {"alphabet": 4, "rounds": 15}
    decoder = WinnerTakeAll(**limits) if gamma is None else BitFlip(gamma=gamma, **limits)
    wanted = [as_described(rules.toarray(), rules @ pattern, x, gamma, **limits) for x in damaged]
    found = damaged - Memory(rules, rules @ pattern).estimate(damaged, decoder=decoder)
    np.testing.assert_array_equal(found, wanted)


@pytest.mark.parametrize("decoder", ["winner-take-all", "bit-flip"])
def test_any_single_error_is_repaired(decoder):
    rules = regular_rules(100, 200, 4)
    pattern = np.random.default_rng(0).integers(8, size=200)
    damaged = pattern + np.vstack([3 * np.eye(200, dtype=int), -np.eye(200, dtype=int)])
    result = Memory(rules, rules @ pattern).recall(damaged, decoder=decoder)
    assert (result.values == pattern).all()


@pytest.mark.parametrize("values", ["integer", "gaussian"])
def test_reverse_expansion_restores_50_errors_as_nnls_does(values):
    rules = perturbed_expander(250, 500, 6)
    records, errors = random_records(rules, 60), np.abs(random_errors(60, 500, 50, values=values))
    memory = Memory(rules)
    estimate = memory.estimate(records + errors, decoder="reverse-expansion")
    np.testing.assert_allclose(estimate[0], nnls(rules.toarray(), rules @ errors[0])[0], atol=1e-9)
    assert ((estimate != 0) == (errors != 0)).all(axis=1).mean() >= 0.95
    restored = memory.recall(records + errors, decoder="reverse-expansion").values
    assert np.isclose(restored, records, atol=1e-9).all(axis=1).mean() >= 0.9


def test_the_complete_rank_guarantees_recovery():
    rules = perturbed_expander(12, 15, 3, seed=1)
    count = -(-complete_rank(rules) // 3) - 1
    assert count >= 2
    errors = np.abs(random_errors(300, 15, count, values="gaussian"))
    estimate = Memory(rules).estimate(errors, decoder="reverse-expansion")
    np.testing.assert_allclose(estimate, errors, atol=1e-9)


@pytest.mark.parametrize("spread", [1e-6, 1e-3])
def test_the_noisy_variants_error_is_of_the_size_of_the_noise(spread):
    memory = Memory(perturbed_expander(250, 500, 6))
    errors = np.abs(random_errors(20, 500, 20))
    damaged = errors + np.random.default_rng(0).normal(0, spread, errors.shape)
    assert not memory.estimate(damaged, decoder="reverse-expansion").any()
    estimate = memory.estimate(damaged, decoder=ReverseExpansion(errors=20))
    assert np.abs(estimate - errors).max() < 10 * spread


def test_reverse_expansion_names_what_is_outside_its_model():
    with pytest.raises(ValueError, match="mix signs"):
        Memory(random_rules(20, 60, 3)).recall(np.ones(60), decoder="reverse-expansion")
    with pytest.raises(ValueError, match="got 5 × 4 with 20 rules"):
        Memory(regular_rules(20, 60, 4)).recall(np.ones(60), decoder=ReverseExpansion(errors=5))


@pytest.mark.parametrize("decoder", ["winner-take-all", "bit-flip", "reverse-expansion"])
def test_no_wrong_repair_outside_the_model(decoder):
    rules = regular_rules(100, 200, 5)
    pattern = np.random.default_rng(0).integers(8, size=200)
    errors = np.vstack(
        [
            random_errors(250, 200, count, values=values, seed=count)
            for count in (1, 2, 3, 5, 8, 12, 20, 40, 100, 200)
            for values in ("integer", "gaussian")
        ]
    )
    result = Memory(rules, rules @ pattern).recall(pattern + errors, decoder=decoder)
    np.testing.assert_allclose(result.changes.new, pattern[result.changes.column], atol=1e-9)
    assert {"repaired", "failed"} <= set(result.status)


@pytest.mark.parametrize("decoder", ["auto", "expander"])
def test_too_many_flipped_bits_are_not_explained_by_still_more(decoder):
    rules = binary_rules(40, 320, 4)
    records = binary_records(rules, 200)[90:130]
    flipped = random_errors(200, 320, 6, values="sign", seed=6)[90:130] != 0
    changes = Memory(rules).recall(np.where(flipped, -records, records), decoder=decoder).changes
    np.testing.assert_array_equal(changes.new, records[changes.row, changes.column])


@pytest.mark.parametrize(
    ("kind", "option", "value"),
    [
        (BitFlip, "gamma", 1),
        (BitFlip, "alphabet", 1),
        (WinnerTakeAll, "rounds", 0),
        (ReverseExpansion, "errors", 0),
    ],
)
def test_bad_options_are_named(kind, option, value):
    with pytest.raises(ValueError, match=f"{option} must .* got {value}"):
        kind(**{option: value})
