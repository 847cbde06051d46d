"""The failure curve of the non-binary memory, beside the one that its authors logged."""

from collections.abc import Iterator

import numpy as np

from assocmem.experiments.design import Experiment, Measure, Panel
from assocmem.experiments.scoring import FAILED, recall_failures
from assocmem.graph.ensembles import random_errors
from assocmem.graph.nonnegative import regular_rules
from assocmem.memory import Memory
from assocmem.recall.decoders.bit_flip import BitFlip
from assocmem.recall.decoders.winner_take_all import WinnerTakeAll

# From the history of github.com/saloot/NeuralAssociativeMemory, which gives no sizes for it.
_LOGGED = {
    1: 0.0, 2: 0.049, 3: 0.141, 4: 0.262, 5: 0.39,
    6: 0.52, 7: 0.639, 10: 0.761, 15: 0.956, 20: 0.995,
}  # fmt: skip
_N, _ALPHABET = 400, 8
_SIZES = [(200, 4), (300, 6)]
_RECORDS = 100


def trial(rng: np.random.Generator, m: int, d: int) -> Iterator[Measure]:
    """One regular graph and one pattern, under errors of ±1 that stay within the alphabet."""
    rules = regular_rules(m, _N, d, seed=rng)
    pattern = rng.integers(1, _ALPHABET - 1, _N).astype(np.float64)
    memory = Memory(rules, rules @ pattern)
    for count in _LOGGED:
        errors = random_errors(_RECORDS, _N, count, values="sign", seed=rng)
        for name, decoder in (
            ("bit-flip", BitFlip(alphabet=_ALPHABET)),
            ("winner-take-all", WinnerTakeAll(alphabet=_ALPHABET)),
        ):
            point = _title(m, d), name, count
            yield from recall_failures(point, memory, decoder, pattern, errors)


def _title(m: int, d: int) -> str:
    return f"(m, n, d) = {m, _N, d}"


EXPERIMENT = Experiment(
    name="bit-flip",
    title="Recall in the non-binary memory",
    trial=trial,
    cases=[{"m": m, "d": d} for m, d in _SIZES],
    repeats=5,
    panels=[
        Panel(_title(m, d), "errors of ±1", FAILED, curves={"the authors' log": _LOGGED})
        for m, d in _SIZES
    ],
)
