"""The papers' figures as seeded, parallel, resumable sweeps."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from assocmem.experiments.design import Experiment

NAMES = (
    "fig2",
    "decoders",
    "er-spud",
    "learning-limits",
    "binary",
    "capacity",
    "hebbian",
    "bit-flip",
    "nonnegative",
    "classifiers",
)


def experiment_named(name: str) -> "Experiment":
    """One of `NAMES`. Each lives in its own module, which loads only what it needs."""
    if name not in NAMES:
        raise ValueError(f"Unknown experiment {name!r}; choose one of {', '.join(NAMES)}.")
    found: Experiment = import_module(f"{__name__}.{name.replace('-', '_')}").EXPERIMENT
    return found
