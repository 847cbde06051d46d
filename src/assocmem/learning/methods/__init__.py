"""The learners of the two papers, which `learn(method=...)` takes by name or configured."""

from collections.abc import Callable

from assocmem.learning.methods.er_spud import ErSpud
from assocmem.learning.methods.exhaustive import Exhaustive
from assocmem.learning.methods.neural import Neural
from assocmem.learning.methods.projector import Projector
from assocmem.learning.protocol import Learner

__all__ = ["ErSpud", "Exhaustive", "Neural", "Projector", "learner_named"]

_LEARNERS: dict[str, Callable[[], Learner]] = {
    "er-spud": ErSpud,
    "exhaustive": Exhaustive,
    "neural": Neural,
    "projector": Projector,
}


def learner_named(name: str) -> Learner:
    """One of the papers' learners, with its default settings."""
    if name not in _LEARNERS:
        known = ", ".join(map(repr, ["auto", *_LEARNERS]))
        raise ValueError(f"Unknown method {name!r}; choose one of {known}.")
    return _LEARNERS[name]()
