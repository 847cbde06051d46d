"""What the Hebbian weights of higher-order neurons reveal of the rules, and at what cost.

The signed terms of a binary rule are half +1 and half −1, so their product never varies: a rule
of t terms is a weight of size exactly 1 at order t. Lower orders see only correlations.
"""

import math
from collections.abc import Iterator

import numpy as np

from assocmem.experiments.design import Experiment, Measure, Panel
from assocmem.graph.binary import binary_records, binary_rules_by_row
from assocmem.related.hopfield import hebbian_weights

_M, _N = 4, 24
_RECORDS = 400
_ORDERS = range(2, 7)
_WHOLE = "Rules that show as a weight of ±1"
_PARTS = f"The {_M} strongest weights"
_COST = "Cost"


def trial(rng: np.random.Generator, terms: int) -> Iterator[Measure]:
    """List every weight of each order for one small binary memory."""
    rules = binary_rules_by_row(_M, _N, terms, seed=rng)
    # Turning the signs so that a constant record balances each rule keeps the memory non-empty.
    rules.data = rng.permuted(np.resize([1.0, -1.0], (_M, terms)), axis=1).ravel()
    records = binary_records(rules, _RECORDS, seed=rng)
    series, member = f"{terms} terms a rule", rules.toarray() != 0
    for order in _ORDERS:
        sets, weights = hebbian_weights(records, order)
        certain = member[:, sets[np.abs(weights) == 1]].sum(axis=2) == terms
        strongest = sets[np.argsort(-np.abs(weights), kind="stable")[:_M]]
        inside = member[:, strongest].all(axis=2).any(axis=0)
        yield Measure(_WHOLE, series, order, certain.any(axis=1).sum(), _M)
        yield Measure(_PARTS, series, order, inside.sum(), _M)
        yield Measure(_COST, f"{_N} columns, listed", order, len(weights))


EXPERIMENT = Experiment(
    name="hebbian",
    title=f"Hebbian weights of {_RECORDS} binary records under {_M} rules",
    trial=trial,
    cases=[{"terms": 4}, {"terms": 6}],
    repeats=15,
    panels=[
        Panel(_WHOLE, "order", "share of rules"),
        Panel(_PARTS, "order", "share that lie within one rule"),
        Panel(
            _COST,
            "order",
            "weights",
            log_y=True,
            curves={"400 columns": {order: math.comb(400, order) for order in _ORDERS}},
        ),
    ],
)
