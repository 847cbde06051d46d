"""The binary memory of Theorem 3: how many ±1 records it stores, and how many flips it undoes."""

from collections.abc import Iterator

import numpy as np

from assocmem.experiments.design import Experiment, Measure, Panel
from assocmem.experiments.scoring import FAILED, recall_failures, rules_missed
from assocmem.graph.binary import (
    binary_records,
    binary_rules,
    binary_rules_by_row,
    count_binary_records,
    log2_expected_records,
)
from assocmem.graph.ensembles import random_errors
from assocmem.learning import learn

_COLUMNS, _TERMS = 24, 8
_RULES = range(1, 11)
_MATRICES = 25
_M, _N, _D = 40, 320, 4
_RECORDS = 25
_COUNTING = f"§4's model: {_COLUMNS} columns, {_TERMS} terms a rule"
_RECALL = f"Learned from ±1 records at {_M, _N, _D}"


def trial(rng: np.random.Generator) -> Iterator[Measure]:
    """Count the records of small memories; then learn a larger one and flip its bits."""
    for m in _RULES:
        for _ in range(_MATRICES):
            small = binary_rules_by_row(m, _COLUMNS, _TERMS, seed=rng)
            yield Measure(_COUNTING, "exact count, mean", m, count_binary_records(small))
    rules = binary_rules(_M, _N, _D, seed=rng)
    records = binary_records(rules, 2 * _N + _RECORDS, seed=rng)
    memory, unseen = learn(records[_RECORDS:]), records[:_RECORDS]
    for count in (1, 2, 3, 4, 6, 8, 10, 12, 16):
        flips = -2 * unseen * np.abs(random_errors(_RECORDS, _N, count, values="sign", seed=rng))
        for decoder in ("expander", "auto"):
            yield from recall_failures((_RECALL, decoder, count), memory, decoder, unseen, flips)
    yield Measure("Learning", "rules missed", _D, rules_missed(rules, memory.matrix), _M)


_ESTIMATE = {
    m: 2 ** log2_expected_records(binary_rules_by_row(m, _COLUMNS, _TERMS)) for m in _RULES
}
EXPERIMENT = Experiment(
    name="binary",
    title="The binary memory",
    trial=trial,
    cases=[{}],
    repeats=4,
    panels=[
        Panel(_COUNTING, "rules", "records stored", log_y=True, curves={"§4": _ESTIMATE}),
        Panel(_RECALL, "flipped bits", FAILED),
    ],
)
