"""What is said while a command works: progress, compilation and warnings."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from numba.core import event
from rich.console import Console
from rich.progress import Progress

from assocmem.report.terminal import say


class Feedback(NamedTuple):
    """Where work reports its progress, and the warnings that it has raised."""

    progress: Callable[[str, float], None]
    raised: list[warnings.WarningMessage]

    def notes(self) -> list[str]:
        """Each warning, once."""
        meant = (w for w in self.raised if issubclass(w.category, UserWarning))
        return list(dict.fromkeys(str(warning.message) for warning in meant))


@contextmanager
def feedback() -> Iterator[Feedback]:
    """Show a progress bar on a terminal until the block ends, and say if kernels compile."""
    console = Console(stderr=True)
    columns = Progress.get_default_columns()[:-1]  # Each pass starts over: no time estimate.
    with (
        warnings.catch_warnings(record=True, action="always", category=UserWarning) as raised,
        event.install_listener("numba:compile", _CompileNotice(console)),
        Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar,
    ):
        task = bar.add_task("Reading", total=1)
        yield Feedback(
            lambda stage, share: bar.update(task, description=stage.capitalize(), completed=share),
            raised,
        )


class _CompileNotice(event.Listener):
    def __init__(self, console: Console) -> None:
        self._console, self._said = console, False

    def on_start(self, event: event.Event) -> None:
        if not self._said:
            self._said = True
            say(self._console, "Compiling for this machine. Later runs reuse the result.", "dim")

    def on_end(self, event: event.Event) -> None:
        pass
