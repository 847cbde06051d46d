"""The `assocmem` command. Heavy imports happen inside the commands, so `--help` is quick."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError
from rich.console import Console

from assocmem.cli import commands
from assocmem.cli.experiment import experiment
from assocmem.report.terminal import say

BAD_INPUT = 2
INTERRUPTED = 130

app = App(
    name="assocmem",
    help="Learn the rules that a table's numbers obey, and repair the cells that break them.",
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
app.command(commands.repair, sort_key=0)
app.command(commands.check, sort_key=1)
app.command(commands.learn, sort_key=2)
app.command(commands.show, sort_key=3)
app.command(experiment, sort_key=4)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    if arguments is None:
        arguments = sys.argv[1:]
        # The process is ours. Collecting the objects of numba's and scipy's imports, again and
        # again and once more at exit, would take a quarter of a small run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Names may not fit the locale.
    code = BAD_INPUT
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)  # Clean up as for Ctrl-C.
    try:
        outcome = app(arguments, print_error=False, exit_on_error=False)
        return (outcome or 0) if arguments else BAD_INPUT
    except KeyboardInterrupt:
        message, code = "Interrupted. No unfinished output was kept.", INTERRUPTED
    except CycloptsError as error:
        message = f"{' '.join(str(error).split())} See --help."
    except OSError as error:
        message = _explained(error)
    except MemoryError:
        message = "There is not enough memory for this table."
    except ValueError as error:
        message = str(error)
    finally:
        signal.signal(signal.SIGTERM, usual)
    say(Console(stderr=True), f"assocmem: {message}", "red")
    return code


def _explained(error: OSError) -> str:
    # pyarrow and polars wrap the system's words in their own; the number recovers them.
    reason = os.strerror(error.errno) if error.errno else str(error).rstrip(".")
    if error.filename:
        return f"{error.filename}: {reason}."
    return f"{reason}. No output was written."
