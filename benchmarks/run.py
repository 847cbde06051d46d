"""Run every benchmark, or the named ones, each in its own process, and record its peak memory.

uv run --group bench python benchmarks/run.py [--threads N] [NAME ...]
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

NAMES = ("recall", "interfaces", "files", "learning_wide", "learning_tables", "suspects", "papers")
THREAD_SETTINGS = (
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "POLARS_MAX_THREADS",
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}")
    parser.add_argument("--threads", type=int, default=os.cpu_count(), help="for us and for peers")
    options = parser.parse_args()
    environment = os.environ | dict.fromkeys(THREAD_SETTINGS, str(options.threads))
    for name in options.names or NAMES:
        print(f"\n=== {name}, {options.threads} threads", flush=True)
        start, script = time.perf_counter(), Path(__file__).with_name(f"{name}.py")
        process = subprocess.Popen([sys.executable, "-u", script], env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{name} failed.")
        print(f"--- {time.perf_counter() - start:.0f} s, peak {usage.ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
