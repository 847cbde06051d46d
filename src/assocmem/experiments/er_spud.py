"""The recovery limits that Spielman, Wang and Wright report for ER-SpUD (their Fig. 1)."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from assocmem.experiments.design import Experiment, Measure, Panel
from assocmem.experiments.scoring import rules_missed
from assocmem.graph.ensembles import random_errors, random_records
from assocmem.learning import learn
from assocmem.learning.methods import ErSpud

_PUBLISHED = {10: 3, 20: 5, 30: 8, 40: 8, 50: 10, 60: 10}
_DENSEST = 10  # Where the published grid ends.
# Past its limit, the search by pairs keeps making small gains: a minute's worth beyond this m.
_LARGEST_FOR_PAIRS = 30
_PANEL = "Gaussian weights, n = 5 m ln m"
_METHODS = {
    "er-spud": ErSpud(),
    "er-spud, single columns": ErSpud(pairs="columns"),
    "auto": None,
}


def trial(rng: np.random.Generator, m: int, method: str) -> Iterator[Measure]:
    """The most non-zeros per column at which every row comes back."""
    n = round(5 * m * math.log(m))
    spud = _METHODS[method]

    def fails(nonzeros: int) -> bool:
        rows = sparse.csr_array(random_errors(n, m, nonzeros, values="gaussian", seed=rng).T)
        if spud is None:
            return rules_missed(rows, learn(random_records(rows, 2 * n, seed=rng)).matrix) > 0
        try:
            found = spud.factor(rng.standard_normal((m, m)) @ rows, seed=rng).coefficients
        except ValueError:  # Its candidates ran out.
            return True
        return rules_missed(rows, found) > 0

    # Failures are the slow runs, so the search walks from the published limit to meet few.
    limit = _PUBLISHED[m]
    if fails(limit):
        limit = next((lower for lower in range(limit - 1, 0, -1) if not fails(lower)), 0)
    else:
        limit = next((last for last in range(limit, _DENSEST) if fails(last + 1)), _DENSEST)
    yield Measure(_PANEL, method, m, limit)


EXPERIMENT = Experiment(
    name="er-spud",
    title="How dense a matrix can be recovered",
    trial=trial,
    cases=[
        {"m": m, "method": method}
        for m in _PUBLISHED
        for method in _METHODS
        if method != "er-spud" or m <= _LARGEST_FOR_PAIRS
    ],
    repeats=3,
    panels=[
        Panel(
            _PANEL,
            "rows, m",
            "most non-zeros per column (tried up to 10)",
            curves={"published, single columns": _PUBLISHED},
        )
    ],
)
