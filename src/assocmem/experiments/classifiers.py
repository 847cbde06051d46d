"""CLAFIC, LSM and ALSM on scikit-learn's handwritten digits."""

from collections.abc import Iterator

import numpy as np
from sklearn.datasets import load_digits

from assocmem.experiments.design import Experiment, Measure, Panel
from assocmem.related.subspace import ALSM, CLAFIC, LSM

_TEST, _TRAINING = "The unseen half", "The training half"


def trial(rng: np.random.Generator) -> Iterator[Measure]:
    """One random split into halves."""
    images, digits = load_digits(return_X_y=True)
    training, test = np.array_split(rng.permutation(len(digits)), 2)
    for rank in (1, 2, 3, 5, 7, 10, 15, 20, 30):
        for model in (CLAFIC(rank), LSM(rank, random_state=rng.integers(2**32)), ALSM(rank)):
            model.fit(images[training], digits[training])
            for panel, rows in ((_TEST, test), (_TRAINING, training)):
                accuracy = model.score(images[rows], digits[rows])
                yield Measure(panel, type(model).__name__, rank, accuracy)


EXPERIMENT = Experiment(
    name="classifiers",
    title="Subspace classifiers on 1,797 digits",
    trial=trial,
    cases=[{}],
    repeats=6,
    panels=[Panel(title, "rank of each class", "accuracy") for title in (_TEST, _TRAINING)],
)
