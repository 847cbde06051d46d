"""Recovery of non-negative errors on a perturbed expander, with and without noise."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.optimize import brentq, nnls

from assocmem.arrays import Floats
from assocmem.experiments.design import Experiment, Measure, Panel
from assocmem.experiments.scoring import FAILED, count_different, recall_failures
from assocmem.graph.ensembles import random_errors, random_records
from assocmem.graph.nonnegative import perturbed_expander
from assocmem.memory import Memory
from assocmem.recall.decoders.reverse_expansion import ReverseExpansion

_M, _N, _D = 250, 500, 6
_RECORDS, _SLOW_RECORDS = 40, 10
_EXACT, _NOISY = "Exact records", "The noisy variant"


def trial(rng: np.random.Generator) -> Iterator[Measure]:
    """One matrix, under errors of 1 to 4."""
    rules = perturbed_expander(_M, _N, _D, seed=rng)
    memory, records = Memory(rules), random_records(rules, _RECORDS, seed=rng)

    def draw(count: int) -> Floats:
        return np.abs(random_errors(_RECORDS, _N, count, seed=rng))

    for count in (40, 50, 60, 65, 70, 75, 80, 90, 110, 130, 150):
        errors = draw(count)
        point = _EXACT, "reverse-expansion", count
        yield from recall_failures(point, memory, "reverse-expansion", records, errors)
        few = errors[:_SLOW_RECORDS]
        fitted = np.array([nnls(rules.toarray(), rules @ error)[0] for error in few])
        yield Measure(_EXACT, "scipy's nnls", count, count_different(fitted, few), len(few))
    for count in (10, 35):
        for spread in (1e-4, 1e-3, 1e-2, 3e-2, 1e-1):
            errors, noise = draw(count), rng.normal(0, spread, records.shape)
            found = memory.estimate(
                records + errors + noise, decoder=ReverseExpansion(errors=count)
            )
            misfit = np.abs(found - errors).sum() / errors.sum()
            yield Measure(_NOISY, f"{count} errors", spread, misfit)


def _spare_rules(errors: float) -> float:
    """Broken rules less surviving columns, on average. Below zero the solve has no one answer."""
    broken = 1 - math.exp(-errors * _D / _M)
    return _M * broken - errors - (_N - errors) * broken**_D


_LIMIT = brentq(_spare_rules, 1, _M)
EXPERIMENT = Experiment(
    name="nonnegative",
    title=f"Non-negative recovery at (m, n, d) = {_M, _N, _D}",
    trial=trial,
    cases=[{}],
    repeats=5,
    panels=[
        Panel(_EXACT, "errors", FAILED, marks={f"predicted limit: {_LIMIT:.0f}": _LIMIT}),
        Panel(_NOISY, "noise in every cell", "relative l1 error", log_x=True, log_y=True),
    ],
)
