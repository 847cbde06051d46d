"""How well `learn` does on real tables, as they are and with typos, and what a tall one costs.

The real tables are read from `shared/tables` beside the checkout, and skipped if it is absent.
"""

import io
import sys
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import best_time

import assocmem as am
from assocmem.learning import TooFewRecords

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from learning_cases import csv_case, package_cases, repairs, with_typos
from shared_tables import FOLDER

REPAIRED = ("ipeds_nj_graduation", "census_us_age_sex_race", "census_county_components")
OTHERS = (
    "australia_tourism",
    "italy_gdp_accounts",
    "malaysia_census_district",
    "redlining_metro_grades",
)
SMALLEST = ("census_ca_county_sex_race", "sbs2000_retailers")
DRAWS = 3


def timed(task, *arguments):
    start = time.process_time()
    return task(*arguments), time.process_time() - start


def tables_with_rules(cases):
    print(f"{'table':28}{'known':>6}{'found':>6}{'dirty':>7}{'rules':>6}{'changed':>8}{'CPU s':>7}")
    shares = []
    for case in cases:
        memory, seconds = timed(am.learn, case.frame)
        found = case.found_by(memory)
        dirty = [
            case.found_by(am.learn(with_typos(case.frame, case.rule_columns, seed)[0])).mean()
            for seed in range(DRAWS)
        ]
        changed = repairs(memory, case.frame, case.frame, [])[2]
        print(
            f"{case.name:28}{len(found):6}{found.sum():6}{np.mean(dirty):7.1%}"
            f"{memory.matrix.shape[0]:6}{changed:8}{seconds:7.2f}"
        )
        if case.name not in SMALLEST:
            shares.append((found.mean(), np.mean(dirty)))
    print("Mean share found: {:.1%} as is, {:.1%} with typos".format(*np.mean(shares, axis=0)))


def tables_without_rules(cases):
    sound = sum(am.learn(case.frame).matrix.shape[0] for case in cases)
    dirty = sum(
        am.learn(with_typos(c.frame, list(c.frame.select_dtypes("number")), 0)[0]).matrix.shape[0]
        for c in cases
    )
    print(f"Rules in {len(cases)} tables that have none: {sound} as is, {dirty} with typos")


def repaired_from_the_dirty_file(case):
    totals = np.zeros(3, int)
    for seed in range(DRAWS):
        dirty, cells = with_typos(case.frame, case.rule_columns, seed)
        totals += repairs(am.learn(dirty), dirty, case.frame, cells)
    print("{}: {} locatable typos, {} restored, {} wrong changes".format(case.name, *totals))


def tall_table(rows):
    cells = np.random.default_rng(0).integers(0, 5000, (3, 3, rows))
    cells = np.concatenate([cells, cells.sum(axis=0, keepdims=True)])
    cells = np.concatenate([cells, cells.sum(axis=1, keepdims=True)], axis=1)
    text = io.BytesIO()
    pl.DataFrame(cells.reshape(16, rows).T).write_csv(text)
    read = partial(pl.read_csv, text.getvalue())
    learn = partial(am.learn, read())
    learning = best_time(learn, 3)
    return (
        f"{rows:,} x 16: {learn().matrix.shape[0]} rules in {learning:.2f} s, "
        f"{learning / best_time(read, 3):.2f} times what polars takes to parse the CSV"
    )


def main():
    warnings.simplefilter("ignore", TooFewRecords)
    tall_table(20_000)  # Loads the compiled code.
    if FOLDER.is_dir():
        files, packaged = list(map(csv_case, REPAIRED + OTHERS + SMALLEST)), list(package_cases())
        tables_with_rules(files + [case for case in packaged if case.identities])
        tables_without_rules([case for case in packaged if not case.identities])
        for case in files[: len(REPAIRED)]:
            repaired_from_the_dirty_file(case)
    print(tall_table(1_000_000))


if __name__ == "__main__":
    main()
