"""Where the default learner stops recovering every planted rule."""

from collections.abc import Iterator

import numpy as np

from assocmem.experiments.design import Experiment, Measure, Panel
from assocmem.experiments.scoring import rules_missed
from assocmem.graph.ensembles import Kind, random_records, random_rules
from assocmem.learning import learn

_M = 40
_WEIGHTS = {"integer": "Weights ±1..3", "sign": "Weights ±1", "gaussian": "Gaussian weights"}
_WIDTHS = [2, 3, 4, 8]
_DEGREES = [3, 5, 8, 12, 16, 22, 30]


def trial(rng: np.random.Generator, weights: Kind, width: int) -> Iterator[Measure]:
    """One matrix for each d, learned from twice as many records as columns."""
    for d in _DEGREES:
        rules = random_rules(_M, width * _M, d, weights=weights, seed=rng)
        memory = learn(random_records(rules, 2 * width * _M, seed=rng))
        exact = rules_missed(rules, memory.matrix) == 0
        yield Measure(_WEIGHTS[weights], f"n = {width}m", d, exact, 1)


EXPERIMENT = Experiment(
    name="learning-limits",
    title=f"Exact recovery by the default learner, m = {_M}",
    trial=trial,
    cases=[{"weights": weights, "width": width} for weights in _WEIGHTS for width in _WIDTHS],
    repeats=8,
    panels=[
        Panel(title, "draws per column, d", "share of matrices recovered exactly")
        for title in _WEIGHTS.values()
    ],
)
