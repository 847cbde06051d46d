"""`recall` and `learn` through each container, on one record and many, and on one core and all."""

import os
import subprocess
import sys
from functools import partial

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
from timing import best_time, peak_megabytes

import assocmem as am
from assocmem.compiled import thread_count
from assocmem.graph.ensembles import random_errors, random_records, random_rules


def wide_table():
    rules = random_rules(120, 900, 5, seed=7)
    sound = random_records(rules, 15_000, seed=7)
    return sound[:1000], sound + random_errors(*sound.shape, 8, seed=7)


def tall_table():
    """Three-by-four tables of counts with their margins, and a typo in every 20th row."""
    rng = np.random.default_rng(7)
    cells = rng.lognormal(6, 1, (1_000_000, 3, 4)).round()
    for axis in (1, 2):
        cells = np.concatenate([cells, cells.sum(axis, keepdims=True)], axis)
    records = cells.reshape(len(cells), -1)
    rows = np.arange(0, len(records), 20)
    records[rows, rng.integers(20, size=len(rows))] += rng.integers(1, 999, len(rows))
    return records, records


def containers(records):
    names = [f"c{column}" for column in range(records.shape[1])]
    return {
        "array": records,
        "pandas": pd.DataFrame(records, columns=names),
        "polars": pl.DataFrame(records, schema=names, orient="row"),
    }


def compare(title, training, records):
    memory = am.learn(containers(training)["pandas"])
    print(f"{title}: {records.shape}, {len(memory.offsets)} rules, {records.nbytes / 2**20:.0f} MB")
    limits = best_time(records.copy), best_time(lambda: training.T @ training)
    print(f"  a copy {limits[0] * 1e3:.0f} ms; the training Gram matrix {limits[1] * 1e3:.0f} ms")
    times = {}
    for (name, table), sample in zip(
        containers(records).items(), containers(training).values(), strict=True
    ):
        recall = partial(memory.recall, table)
        times[name] = best_time(recall)
        print(
            f"  {name:7}recall {times[name] * 1e3:5.0f} ms, "
            f"{times[name] / times['array']:.2f} of the array, "
            f"peak {peak_megabytes(recall):4.0f} MB; "
            f"one record {best_time(partial(memory.recall, table[:1]), 50) * 1e6:5.0f} µs; "
            f"learn {best_time(partial(am.learn, sample), 2) * 1e3:5.0f} ms"
        )
    spread = da.from_array(records, (len(records) // 4, -1), name=False)
    seconds = best_time(lambda: memory.recall(spread).values.compute(), 2)
    print(f"  dask   recall {seconds * 1e3:5.0f} ms, {seconds / times['array']:.2f} of the array")


def compute_bound():
    rules = random_rules(100, 800, 5, seed=7)
    return best_time(partial(am.Memory(rules).recall, random_errors(512, 800, 28, seed=7)), 2)


def on_threads(count):
    environment = os.environ | {"NUMBA_NUM_THREADS": str(count)}
    return float(subprocess.check_output([sys.executable, __file__, "--alone"], env=environment))


def main():
    if "--alone" in sys.argv:
        return print(compute_bound())
    compare("wide", *wide_table())
    compare("tall", *tall_table())
    gain = on_threads(1) / on_threads(thread_count())
    print(f"28 errors in each of 512 records: {thread_count()} threads give {gain:.2f} times one")


if __name__ == "__main__":
    main()
