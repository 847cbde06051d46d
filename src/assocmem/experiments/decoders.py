"""Every decoder on the same errors, random and adversarial, beside Theorem 5's bound."""

from collections.abc import Iterator

import numpy as np

from assocmem.experiments.design import Experiment, Measure, Panel
from assocmem.experiments.scoring import FAILED, recall_failures
from assocmem.graph.adversary import adversarial_errors
from assocmem.graph.ensembles import random_errors, random_records, random_rules
from assocmem.graph.expansion import theorem_5_bound
from assocmem.graph.nonnegative import regular_rules
from assocmem.memory import Memory

_M, _N, _D = 100, 400, 5
_RECORDS = 10
_ERRORS = [1, 2, 3, 5, 8, 12, 16, 20, 26, 32, 40, 50]
_SIGNED, _POSITIVE = "Weights ±1..3, errors ±1..4", "Weights 1, errors +1"
_GENERAL = ["auto", "l1", "expander", "winner-take-all", "bit-flip"]
_DECODERS = {_SIGNED: _GENERAL, _POSITIVE: [*_GENERAL, "reverse-expansion"]}


def trial(rng: np.random.Generator, model: str) -> Iterator[Measure]:
    """One matrix, of the paper's model or of the one that suits all six decoders."""
    signed = model == _SIGNED
    rules = random_rules(_M, _N, _D, seed=rng) if signed else regular_rules(_M, _N, _D, seed=rng)
    memory, records = Memory(rules), random_records(rules, _RECORDS, seed=rng)
    for count in _ERRORS:
        if signed:
            random = random_errors(_RECORDS, _N, count, seed=rng)
            adversarial = adversarial_errors(rules, _RECORDS, count, seed=rng)
        else:
            random = np.abs(random_errors(_RECORDS, _N, count, values="sign", seed=rng))
            adversarial = adversarial_errors(rules, _RECORDS, count, values=[1], seed=rng)
        for placing, errors in (("random", random), ("adversarial", adversarial)):
            for decoder in _DECODERS[model]:
                point = f"{model}: {placing}", decoder, count
                yield from recall_failures(point, memory, decoder, records, errors)


_BOUND = theorem_5_bound(_M, _N, _D)
EXPERIMENT = Experiment(
    name="decoders",
    title=f"Every decoder at (m, n, d) = {_M, _N, _D}",
    trial=trial,
    cases=[{"model": model} for model in _DECODERS],
    repeats=4,
    panels=[
        Panel(f"{model}: {placing}", "errors", FAILED, marks={f"Theorem 5: {_BOUND:g}": _BOUND})
        for model in _DECODERS
        for placing in ("random", "adversarial")
    ],
)
