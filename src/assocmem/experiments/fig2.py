"""Fig. 2 of Mazumdar and Rawat: learn the rules from records, then recall with them.

Our copy of the paper lacks the figure's sizes, so these are our own.
"""

from collections.abc import Iterator

import numpy as np

from assocmem.experiments.design import Experiment, Measure, Panel
from assocmem.experiments.scoring import FAILED, recall_failures, rules_missed
from assocmem.graph.ensembles import random_errors, random_records, random_rules
from assocmem.learning import learn

_SIZES = [(50, 400, 5), (100, 800, 5), (100, 800, 9)]
_DEGREES = [2, 3, 4, 5, 7, 9, 12]
_RECORDS = 25
_ERRORS = {
    "expander": [1, 2, 4, 6, 8, 10, 12, 14, 16, 20, 24],
    "auto": [4, 10, 16, 22, 28, 34, 40, 46],
}
_TITLES = {"expander": "The paper's decoder", "auto": "decoder='auto'"}
_BY_DEGREE = "The paper's decoder at (100, 800, d)"
_LEARNING = "Learning"  # In the table only: it is a row of zeros.


def trial(rng: np.random.Generator, m: int, n: int, d: int) -> Iterator[Measure]:
    """One matrix, learned and then used for recall."""
    size = str((m, n, d))
    rules = random_rules(m, n, d, seed=rng)
    records = random_records(rules, 2 * n + _RECORDS, seed=rng)
    memory, unseen = learn(records[_RECORDS:]), records[:_RECORDS]
    if (m, n, d) in _SIZES:
        for decoder, counts in _ERRORS.items():
            for count in counts:
                errors = random_errors(_RECORDS, n, count, seed=rng)
                point = _TITLES[decoder], size, count
                yield from recall_failures(point, memory, decoder, unseen, errors)
    for count in (4, 10) if m == 100 else ():
        errors = random_errors(_RECORDS, n, count, seed=rng)
        point = _BY_DEGREE, f"{count} errors", d
        yield from recall_failures(point, memory, "expander", unseen, errors)
    yield Measure(_LEARNING, f"rules missed, m = {m}", d, rules_missed(rules, memory.matrix), m)


EXPERIMENT = Experiment(
    name="fig2",
    title="Recall through a learned matrix of size (m, n, d)",
    trial=trial,
    cases=[{"m": 50, "n": 400, "d": 5}, *({"m": 100, "n": 800, "d": d} for d in _DEGREES)],
    repeats=4,
    panels=[
        *(Panel(title, "errors", FAILED) for title in _TITLES.values()),
        Panel(_BY_DEGREE, "rules per column, d", FAILED),
    ],
)
