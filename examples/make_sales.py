"""Write sales.csv: a synthetic table of two products sold through two channels, with typos.

Every figure is in one sum across products and one across channels, so a wrong figure breaks
two rules that share no other column.
"""

import csv
from datetime import date, timedelta
from pathlib import Path

import numpy as np

DAYS = 120
NAMES = ["date", "tea_shop", "tea_web", "tea", "coffee_shop", "coffee_web", "coffee"]
NAMES += ["shop", "web", "total"]


def sound_rows(seed: int = 7) -> list[list[str]]:
    """A day's takings in each row."""
    rng = np.random.default_rng(seed)
    rows = []
    for day in range(DAYS):
        busy = rng.lognormal(0, 0.25)
        cents = (busy * rng.lognormal(0, 0.3, (2, 2)) * [[210, 90], [480, 160]] * 100).astype(int)
        by_product = np.column_stack([cents, cents.sum(axis=1)])
        figures = np.vstack([by_product, by_product.sum(axis=0)]).ravel()
        when = date(2025, 1, 1) + timedelta(day)
        rows.append([when.isoformat(), *(f"{figure / 100:.2f}" for figure in figures)])
    return rows


def with_typos(rows: list[list[str]]) -> list[list[str]]:
    """A copy with swapped digits, a lost decimal point, a wrong digit and a blank."""
    typos = [
        (4, "coffee_shop", lambda cell: cell[1] + cell[0] + cell[2:]),
        (37, "tea_web", lambda cell: cell.replace(".", "")),
        (71, "total", lambda cell: cell[:-4] + str((int(cell[-4]) + 3) % 10) + cell[-3:]),
        (98, "web", lambda cell: ""),
    ]
    damaged = [list(row) for row in rows]
    for row, name, slip in typos:
        column = NAMES.index(name)
        damaged[row][column] = slip(rows[row][column])
    return damaged


def main() -> None:
    """Write the table beside this script."""
    with Path(__file__).with_name("sales.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([NAMES, *with_typos(sound_rows())])


if __name__ == "__main__":
    main()
