"""The command that reproduces the papers' figures."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from assocmem.experiments import NAMES, experiment_named


def experiment(
    name: Annotated[str, Parameter(help=f"One of {', '.join(NAMES)}.")],
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])] = Path("results"),
    repeats: int | None = None,
    seed: int = 0,
    workers: int | None = None,
) -> int:
    """Reproduce a figure of the papers, as a table and a plot.

    Finished trials are kept, so running it again resumes where it stopped.

    Args:
        output: The folder for NAME.csv, NAME.png and the journal NAME.jsonl.
        repeats: Random instances for each case. The default takes a few minutes at most.
        seed: Another seed gives other instances.
        workers: Processes to use. By default one per core, or the cluster that Dask's
            configuration names.
    """
    from rich.console import Console

    from assocmem.cli.feedback import feedback
    from assocmem.experiments.sweep import run
    from assocmem.report.terminal import say

    chosen = experiment_named(name)
    with feedback() as said:
        run(
            chosen,
            output,
            repeats=repeats,
            seed=seed,
            workers=workers,
            progress=lambda done, total: said.progress(f"{name}: {done} of {total}", done / total),
        )
    say(Console(), f"Wrote {output / name}.csv and {output / name}.png.")
    return 0
