"""Timing that the benchmarks share."""

import timeit
import tracemalloc


def best_time(task, repeat=5):
    """The least wall time of a warm run, in seconds."""
    task()
    return min(timeit.repeat(task, number=1, repeat=repeat))


def peak_megabytes(task):
    """The most memory that Python and NumPy hold for a task at once."""
    tracemalloc.start()
    task()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20
