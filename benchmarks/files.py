"""Time `assocmem repair` on each file format, beside polars reading and writing the same file.

Each figure is a whole process, start-up included: wall time and peak resident memory.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

FORMATS = {"csv": (1_000, 400_000, 4_000_000), "parquet": (1_000, 4_000_000)}
FORMATS |= {"npy": (1_000, 4_000_000), "xlsx": (1_000, 20_000)}

COPY = {
    "csv": "import polars as pl; pl.read_csv('{0}').write_csv('{1}')",
    "parquet": "import polars as pl; pl.read_parquet('{0}').write_parquet('{1}')",
    "npy": "import numpy as np; np.save('{1}', np.load('{0}'))",
    "xlsx": "import openpyxl; openpyxl.load_workbook('{0}').save('{1}')",
}
PEERS = {"csv": "polars", "parquet": "polars", "npy": "numpy", "xlsx": "openpyxl"}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def write_table(path: Path, rows: int) -> None:
    """Two-by-two tables of money with their margins, an id, and a typo in every 100th row."""
    import numpy as np
    import pandas as pd
    import polars as pl

    rng = np.random.default_rng(rows)
    cents = rng.lognormal(10, 1, (rows, 2, 2)).astype(np.int64)
    for axis in (2, 1):
        cents = np.concatenate([cents, cents.sum(axis, keepdims=True)], axis)
    cents = cents.reshape(rows, 9)
    wrong = np.arange(50, rows, 100)
    cents[wrong, rng.integers(9, size=len(wrong))] += rng.integers(1, 90_000, len(wrong))
    frame = pl.DataFrame(cents / 100, [f"c{column}" for column in range(9)])
    frame = frame.select(pl.format("R{}", pl.int_range(rows)).alias("id"), pl.all())
    {
        ".csv": lambda: frame.write_csv(path, float_precision=2),
        ".parquet": lambda: frame.write_parquet(path),
        ".npy": lambda: np.save(path, cents / 100),
        ".xlsx": lambda: pd.DataFrame(frame.to_dict(as_series=False)).to_excel(path, index=False),
    }[path.suffix]()


def cost(*arguments: object, **environment: str) -> Cost:
    """Run Python with these arguments; it must succeed."""
    command = [sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | environment)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return Cost(time.perf_counter() - start, usage.ru_maxrss / unit)


def warm(*arguments: object) -> Cost:
    """The quicker of two runs, since the first may compile or fill the disk's cache."""
    return min(cost(*arguments), cost(*arguments))


def main() -> None:
    """Print a row for each format and size, then the ratios."""
    print("| Format | Rows | repair | with --memory | Peak | Read and write | Its peak | Ratio |")
    print("|---|---:|---:|---:|---:|---:|---:|---:|")
    measured = {}
    with tempfile.TemporaryDirectory() as scratch:
        for kind, sizes in FORMATS.items():
            memory, fixed = Path(scratch, f"{kind}.mem"), Path(scratch, f"fixed.{kind}")
            for rows in sizes:
                table = Path(scratch, f"{rows}.{kind}")
                # In another process, since a child's peak memory starts at its parent's.
                cost(__file__, table, rows)
                repair = ("-m", "assocmem", "repair", table, "-o", fixed)
                if rows == sizes[0]:
                    cost("-m", "assocmem", "learn", table, "-o", memory)
                ours = measured[kind, rows] = warm(*repair)
                known = cost(*repair, "--memory", memory)
                peer = warm("-c", COPY[kind].format(table, fixed))
                print(
                    f"| {kind} | {rows:,} | {ours.seconds:.2f} s | {known.seconds:.2f} s "
                    f"| {ours.megabytes:.0f} MB | {peer.seconds:.2f} s ({PEERS[kind]}) "
                    f"| {peer.megabytes:.0f} MB | {ours.seconds / peer.seconds:.1f} |"
                )
        small = ("-m", "assocmem", "repair", f"{scratch}/1000.csv", "-o", f"{scratch}/fixed.csv")
        first = cost(*small, NUMBA_CACHE_DIR=f"{scratch}/empty cache")
    imports = warm("-c", "import pandas, sklearn.base")
    small_run, tenth, whole = (measured["csv", rows] for rows in FORMATS["csv"])
    print(
        f"\nTen times the rows of CSV: {whole.seconds / tenth.seconds:.1f} times the time, ", end=""
    )
    print(f"{whole.megabytes / tenth.megabytes:.2f} times the memory")
    print(f"A small CSV, warm: {small_run.seconds / imports.seconds:.2f} times ", end="")
    print(f"the {imports.seconds:.2f} s of importing pandas and sklearn.base")
    print(f"A small CSV, first run: {first.seconds:.1f} s, {first.megabytes:.0f} MB")
    print(f"--help: {cost('-m', 'assocmem', '--help').seconds:.2f} s")


if __name__ == "__main__":
    if len(sys.argv) == 3:
        write_table(Path(sys.argv[1]), int(sys.argv[2]))
    else:
        main()
