"""Learning and recall as a scikit-learn transformer."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from assocmem.containers import Label
from assocmem.learning import learn
from assocmem.memory import Memory
from assocmem.recall.result import Result
from assocmem.recall.terms import Trust


class Repairer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learns rules in `fit`, and in `transform` repairs the cells that they leave in no doubt.

    The parameters are those of `learn` and of `Memory.recall`. Blanks that the rules do not
    force stay NaN, so an imputer may follow. After `fit`, `memory_` holds the rules.
    """

    memory_: Memory

    def __init__(
        self,
        *,
        method: Any = "auto",
        known: Memory | Sequence[str] | None = None,
        seed: int = 0,
        decoder: Any = "auto",
        locked: Iterable[Label] = (),
        trust: Trust = None,
        accept: float | None = None,
    ) -> None:
        self.method = method
        self.known = known
        self.seed = seed
        self.decoder = decoder
        self.locked = locked
        self.trust = trust
        self.accept = accept

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the rules of the records X, which may have errors and blanks."""
        records = self._named(self._validated(X, reset=True))
        self.memory_ = learn(records, method=self.method, known=self.known, seed=self.seed)
        return self

    def transform(self, X: Any) -> Any:
        """The repaired records."""
        return np.asarray(self.recall(X).values)

    def recall(self, X: Any) -> Result:
        """The repaired records with each one's status, the changes and the suspects."""
        check_is_fitted(self)
        return self.memory_.recall(
            self._named(self._validated(X, reset=False)),
            decoder=self.decoder,
            locked=self.locked,
            trust=self.trust,
            accept=self.accept,
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _validated(self, X: Any, *, reset: bool) -> Any:
        floats = [np.float64, np.float32]
        return validate_data(self, X, reset=reset, dtype=floats, ensure_all_finite="allow-nan")

    def _named(self, records: Any) -> Any:
        """Validation drops a frame's names, which equations, locks and trust refer to."""
        if not hasattr(self, "feature_names_in_"):
            return records
        import polars

        return polars.from_numpy(records, self.feature_names_in_.tolist(), orient="row")
