"""The subspace classifiers of Kumar and Salavati's §2, as scikit-learn estimators.

Each class is a subspace through the origin. A sample, scaled to unit length, belongs to the
class on which its projection is longest.
"""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import normalize
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from assocmem.arrays import Floats, Ints


class CLAFIC(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Each class is spanned by the `rank` leading eigenvectors of its correlation matrix.

    `bases_` holds them, shaped (classes, features, rank). The rank used stays below the number
    of features, since the whole space would claim every sample.
    """

    def __init__(self, rank: int = 10) -> None:
        self.rank = rank

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find a subspace for each class."""
        check_scalar(self.rank, "rank", Integral, min_val=1)
        samples, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        samples = normalize(samples)
        correlations = np.array([_scatter(samples[classes == c]) for c in np.unique(classes)])
        self.bases_ = self._leading(correlations)
        self._refine(samples, classes, correlations)
        return self

    def similarity(self, X: ArrayLike) -> Floats:
        """The squared length of each unit sample's projection on each class."""
        check_is_fitted(self)
        return self._similarity(normalize(validate_data(self, X, dtype=np.float64, reset=False)))

    def predict(self, X: ArrayLike) -> Any:
        """The class of each sample."""
        nearest = self.similarity(X).argmax(axis=1)
        return self.classes_[nearest]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # Lines through the origin cannot part 2-D blobs.
        return tags

    def _refine(self, samples: Floats, classes: Ints, correlations: Floats) -> None:
        """Learn from the training samples that are misclassified. CLAFIC does not."""

    def _similarity(self, samples: Floats) -> Floats:
        return np.asarray(np.square(samples @ self.bases_).sum(axis=2).T)

    def _leading(self, correlations: Floats) -> Floats:
        # Not an SVD: ALSM's matrices can be indefinite, and a large negative value is no lead.
        features = correlations.shape[1]
        rank = max(1, min(self.rank, features - 1))
        values, vectors = np.linalg.eigh(correlations)
        # A class with fewer samples than `rank` gets no arbitrary extra directions.
        seen = values > features * np.finfo(float).eps * np.abs(values).max(axis=1, keepdims=True)
        return np.ascontiguousarray((vectors * seen[:, None, :])[:, :, : -rank - 1 : -1])


class LSM(CLAFIC):
    """Kohonen's learning subspace method, started from CLAFIC.

    Each misclassified sample x turns its own class by I + rate·xxᵀ, and the class that took it
    by I − rate·xxᵀ. Training ends after an epoch with no mistake, or after `epochs`.
    """

    def __init__(
        self, rank: int = 10, *, rate: float = 0.1, epochs: int = 50, random_state: Any = 0
    ) -> None:
        self.rank = rank
        self.rate = rate
        self.epochs = epochs
        self.random_state = random_state

    def _refine(self, samples: Floats, classes: Ints, correlations: Floats) -> None:
        check_scalar(self.rate, "rate", Real, min_val=0, max_val=1, include_boundaries="neither")
        check_scalar(self.epochs, "epochs", Integral, min_val=0)
        rng = check_random_state(self.random_state)
        for _ in range(self.epochs):
            if (self._similarity(samples).argmax(axis=1) == classes).all():
                return
            for index in rng.permutation(len(samples)):
                sample = samples[index]
                taker = np.square(sample @ self.bases_).sum(axis=1).argmax()
                if taker != classes[index]:
                    _turn(self.bases_[classes[index]], sample, self.rate)
                    _turn(self.bases_[taker], sample, -self.rate)


class ALSM(CLAFIC):
    """Oja's averaged learning subspace method, started from CLAFIC.

    Each epoch adds to a class's correlation matrix `alpha` times that of the samples it missed,
    and subtracts `beta` times that of the samples it wrongly took (the report's Eq. (1)).
    """

    def __init__(
        self, rank: int = 10, *, alpha: float = 1.0, beta: float = 1.0, epochs: int = 50
    ) -> None:
        self.rank = rank
        self.alpha = alpha
        self.beta = beta
        self.epochs = epochs

    def _refine(self, samples: Floats, classes: Ints, correlations: Floats) -> None:
        check_scalar(self.alpha, "alpha", Real, min_val=0)
        check_scalar(self.beta, "beta", Real, min_val=0)
        check_scalar(self.epochs, "epochs", Integral, min_val=0)
        for _ in range(self.epochs):
            takers = self._similarity(samples).argmax(axis=1)
            wrong = takers != classes
            if not wrong.any():
                return
            for c, correlation in enumerate(correlations):
                correlation += self.alpha * _scatter(samples[wrong & (classes == c)])
                correlation -= self.beta * _scatter(samples[wrong & (takers == c)])
            self.bases_ = self._leading(correlations)


def _scatter(samples: Floats) -> Floats:
    return samples.T @ samples


def _turn(basis: Floats, sample: Floats, rate: float) -> None:
    """Replace `basis` by an orthonormal basis of (I + rate·xxᵀ) basis."""
    used = basis.any(axis=0)
    turned = basis[:, used] + rate * np.outer(sample, sample @ basis[:, used])
    basis[:, used] = np.linalg.qr(turned).Q
