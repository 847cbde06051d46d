"""Learn the sparse linear rules that records obey, and restore damaged records exactly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from assocmem.estimator import Repairer
    from assocmem.learning import learn
    from assocmem.memory import Memory, load
    from assocmem.recall.result import Result

__all__ = ["Memory", "Repairer", "Result", "learn", "load"]

# Names resolve on first use, so that `assocmem --help` loads neither numba nor scipy.
_HOMES = {
    "Memory": "memory",
    "Repairer": "estimator",
    "Result": "recall.result",
    "learn": "learning",
    "load": "memory",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'assocmem' has no attribute {name!r}")
    return getattr(import_module(f"assocmem.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
