import numpy as np
import pytest
from scipy.linalg import orth
from sklearn.datasets import load_digits
from sklearn.preprocessing import normalize
from sklearn.utils.estimator_checks import check_estimator

from assocmem.related.subspace import ALSM, CLAFIC, LSM

IMAGES, DIGITS = load_digits(return_X_y=True)
TRAINING, TEST = (IMAGES[::2], DIGITS[::2]), (IMAGES[1::2], DIGITS[1::2])


def projectors(bases):
    return np.array([basis @ basis.T for basis in bases])


@pytest.mark.parametrize("model", [CLAFIC(), LSM(epochs=2), ALSM(epochs=2)], ids=repr)
def test_follows_scikit_learns_conventions(model):
    check_estimator(model, on_skip=None)


@pytest.mark.parametrize("kind", [CLAFIC, LSM, ALSM])
def test_accuracy_on_digits(kind):
    assert kind(rank=10).fit(*TRAINING).score(*TEST) == pytest.approx(0.988, abs=0.004)


@pytest.mark.parametrize("kind", [LSM, ALSM])
def test_learning_removes_clafics_training_errors(kind):
    assert CLAFIC(rank=3).fit(*TRAINING).score(*TRAINING) < 0.99
    assert kind(rank=3).fit(*TRAINING).score(*TRAINING) == 1


def test_clafic_spans_the_leading_singular_vectors():
    leading = [np.linalg.svd(normalize(IMAGES[c == DIGITS]))[2][:4].T for c in range(10)]
    bases = CLAFIC(rank=4).fit(IMAGES, DIGITS).bases_
    np.testing.assert_allclose(projectors(bases), projectors(leading), atol=1e-9)


def test_an_epoch_of_alsm_applies_the_conditional_correlations():
    unit, taken = normalize(IMAGES), CLAFIC(rank=2).fit(IMAGES, DIGITS).predict(IMAGES)
    wanted = []
    for c in range(10):
        own = c == DIGITS
        share = own + 2.0 * (own & (taken != c)) - 30.0 * (~own & (taken == c))
        wanted.append(np.linalg.eigh(unit.T * share @ unit)[1][:, -2:])
    bases = ALSM(rank=2, alpha=2, beta=30, epochs=1).fit(IMAGES, DIGITS).bases_
    np.testing.assert_allclose(projectors(bases), projectors(wanted), atol=1e-9)


def test_lsm_turns_both_classes_at_a_mistake():
    stray = np.array([0.6, 0.8])
    samples, labels = [[1, 0]] * 20 + [[0, 1]] * 20 + [stray], [0] * 20 + [1] * 20 + [0]
    own, other = CLAFIC(rank=1).fit(samples, labels).bases_
    turn = 0.1 * np.outer(stray, stray)
    wanted = [orth(own + turn @ own), orth(other - turn @ other)]
    bases = LSM(rank=1, epochs=1).fit(samples, labels).bases_
    np.testing.assert_allclose(projectors(bases), projectors(wanted), atol=1e-12)


def test_a_small_class_claims_only_its_own_span():
    model = CLAFIC(rank=3).fit(np.eye(5)[:2], ["a", "b"])
    np.testing.assert_allclose(model.similarity(np.eye(5)), np.eye(5, 2), atol=1e-12)
