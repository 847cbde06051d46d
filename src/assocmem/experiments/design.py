"""What an experiment is: cases to repeat, what each trial measures, and where that is drawn."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple


class Measure(NamedTuple):
    """`value` hits among `trials`, or with no `trials` one observation of a quantity."""

    panel: str
    series: str
    x: float
    value: float
    trials: int | None = None
    kind: Literal["raw", "verdict", "wrong"] = "raw"
    """A decoder is scored on its raw estimate, on what the verdict lets through, and on the
    records in which a cell was changed to a wrong value."""


@dataclass(frozen=True)
class Panel:
    """One pair of axes, which shows the measures that name its title."""

    title: str
    x_label: str
    y_label: str
    log_x: bool = False
    log_y: bool = False
    curves: Mapping[str, Mapping[Any, float]] = field(default_factory=dict)
    """Published or predicted values of y by x, each under its label."""
    marks: Mapping[str, float] = field(default_factory=dict)
    """Published or predicted values of x."""


@dataclass(frozen=True)
class Experiment:
    """`trial(rng, **case)` runs `repeats` times for each case, each time with its own seed."""

    name: str
    title: str
    trial: Callable[..., Iterable[Measure]]
    cases: Sequence[Mapping[str, Any]]
    repeats: int
    panels: Sequence[Panel]
