"""Run an experiment's trials in parallel, keeping each in a journal as soon as it ends."""

import hashlib
import json
import os
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path

import joblib
import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from assocmem.atomic import replacing
from assocmem.containers.cluster import configured_cluster
from assocmem.experiments.design import Experiment, Measure
from assocmem.experiments.plot import figure_of
from assocmem.experiments.summary import summarise

Trial = Callable[..., Iterable[Measure]]


def run(
    experiment: Experiment,
    folder: str | os.PathLike[str],
    *,
    repeats: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> pl.DataFrame:
    """Write NAME.csv and NAME.png in `folder`, and return the table.

    Trials that NAME.jsonl already holds are not run again, so a sweep can be interrupted, or
    extended with more `repeats`. It uses the cluster that Dask's configuration names, if any,
    and otherwise `workers` processes, by default one per core.
    """
    for name, count in (("repeats", repeats), ("workers", workers)):
        if count is not None and count < 1:
            raise ValueError(f"{name} must be at least 1; got {count}.")
    tasks = [
        json.dumps([experiment.name, seed, repeat, dict(case)], sort_keys=True)
        for repeat in range(repeats or experiment.repeats)
        for case in experiment.cases
    ]
    Path(folder).mkdir(parents=True, exist_ok=True)
    journal, table, picture = (
        Path(folder, f"{experiment.name}.{suffix}") for suffix in ("jsonl", "csv", "png")
    )
    release = version("assocmem")
    done = _read(journal, release)
    waiting = [task for task in tasks if task not in done]
    progress(len(tasks) - len(waiting), len(tasks))
    with (
        journal.open("a", encoding="utf-8") as log,
        closing(_outcomes(experiment.trial, waiting, workers)) as outcomes,
    ):
        for count, (task, measures) in enumerate(outcomes, len(tasks) - len(waiting) + 1):
            done[task] = measures
            # The newline comes first, so that a line torn by a crash spoils no other.
            log.write("\n" + json.dumps({"release": release, "task": task, "measures": measures}))
            log.flush()
            progress(count, len(tasks))
    summary = summarise([measure for task in tasks for measure in done[task]])
    with replacing(table) as draft:
        summary.write_csv(draft)
    with replacing(picture) as draft:
        figure_of(experiment, summary).savefig(draft)
    return summary


def _read(journal: Path, release: str) -> dict[str, list[Measure]]:
    done = {}
    for line in journal.read_bytes().splitlines() if journal.exists() else ():
        with suppress(ValueError, KeyError, TypeError):  # A torn trial is simply run again.
            entry = json.loads(line)
            if entry["release"] == release:
                done[entry["task"]] = [Measure(*fields) for fields in entry["measures"]]
    return done


def _outcomes(
    trial: Trial, tasks: Sequence[str], workers: int | None
) -> Generator[tuple[str, list[Measure]], None, None]:
    # BLAS gets one thread everywhere, as on Dask's workers, since its rounding depends on them.
    with configured_cluster() as client, threadpool_limits(1):
        backend = (
            joblib.parallel_config("loky", inner_max_num_threads=1)
            if client is None
            else joblib.parallel_config("dask", client=client)
        )
        with backend:
            parallel = joblib.Parallel(workers or -1, return_as="generator_unordered")
            yield from parallel(joblib.delayed(_perform)(trial, task) for task in tasks)


def _perform(trial: Trial, task: str) -> tuple[str, list[Measure]]:
    """A task's seed comes from its own description, so no other task can affect it."""
    rng = np.random.default_rng(int.from_bytes(hashlib.sha256(task.encode()).digest()))
    return task, [
        Measure(panel, series, float(x), float(value), trials and int(trials), kind)
        for panel, series, x, value, trials, kind in trial(rng, **json.loads(task)[-1])
    ]
