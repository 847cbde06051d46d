"""What `recall` restores on the paper's model, and its speed beside SPAMS and integer programs."""

import sys
import time
from functools import partial
from pathlib import Path

import highspy
import numpy as np
import polars as pl
import spams
from timing import best_time

import assocmem as am
from assocmem.compiled import thread_count
from assocmem.graph.ensembles import random_errors, random_rules

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from damaged_records import damaged
from shared_tables import FOLDER

SEEDS = (101, 102, 103, 104)
PAPER = (100, 800, 5)


def score(result, sound, within=1e-8):
    """Records restored, cells changed to a wrong value, and failed records that changed."""
    right, changes = np.abs(result.values - sound) <= within, result.changes
    failed = (result.status == "failed")[changes.row].sum()
    return np.array([right.all(axis=1).sum(), (~right[changes.row, changes.column]).sum(), failed])


def strength(size, errors, decimals=None, count=100, **damage):
    total = 0
    for seed in SEEDS:
        rules, sound, records = damaged(size, errors, count, seed=seed, **damage)
        if decimals is None:
            total += score(am.Memory(rules).recall(records), sound)
        else:
            memory = am.Memory(rules, tolerance=abs(rules).sum(axis=1) * 0.5 * 10.0**-decimals)
            total += score(memory.recall(records.round(decimals)), sound, 10.0 ** (1 - decimals))
    notes = ", ".join(
        f"{key} {value}" for key, value in (damage | {"decimals": decimals}).items() if value
    )
    share = total[0] / count / len(SEEDS)
    print(
        f"{size}, {errors} errors{', ' * bool(notes)}{notes}: {share:.1%} right, {total[1]} wrong"
    )


def safety():
    levels = [*range(1, 61, 3), 70, 100, 200, 400, 800]
    total = 0
    for errors in levels:
        for seed in SEEDS:
            rules, sound, records = damaged(PAPER, errors, 50, seed=[seed, errors])
            total += score(am.Memory(rules).recall(records), sound)
    count = 50 * len(SEEDS) * len(levels)
    print(
        f"1 to 800 errors, {count} records: {total[1]} wrong cells, {total[2]} changed when failed"
    )


def by_omp(rules, records):
    dictionary = rules.toarray()
    norms = np.linalg.norm(dictionary, axis=0)
    gaps = (records @ dictionary.T).T
    atoms = np.asfortranarray(dictionary / norms)
    errors = spams.omp(gaps, atoms, L=len(gaps) // 2, eps=1e-12, numThreads=thread_count()).tocoo()
    repaired = records.copy()
    repaired[errors.col, errors.row] -= errors.data / norms[errors.row]
    return repaired


def speed(size, errors, count):
    rules, sound, records = damaged(size, errors, count, seed=SEEDS[0])
    memory = am.Memory(rules)
    ours, copy = best_time(lambda: memory.recall(records)), best_time(records.copy)
    peer = best_time(lambda: by_omp(rules, records), repeat=2)
    restored = score(memory.recall(records), sound)[0] / count
    fresh = best_time(lambda: am.Memory(rules).recall(records), repeat=2)
    alone = best_time(lambda: [memory.recall(record) for record in records[:100]]) / 100
    print(
        f"{size}, {errors} errors, {count} records: {restored:.2%} restored, "
        f"{ours / count * 1e6:.2f} µs each, {peer / ours:.1f} times spams.omp "
        f"({peer / fresh:.1f} with a new memory), {ours / copy:.1f} times a copy; "
        f"sound {best_time(lambda: memory.recall(sound)) / copy:.1f} times a copy; "
        f"one alone {alone * 1e6:.0f} µs"
    )


def hard_records():
    for errors in (34, 50, 100, 800):
        rules, _, records = damaged(PAPER, errors, 128, seed=SEEDS[0])
        memory = am.Memory(rules)
        seconds = best_time(lambda memory=memory, records=records: memory.recall(records), 1)
        print(f"{PAPER}, {errors} errors: {seconds / 128 * 1e3:.1f} ms each")


def scaling():
    times = []
    for m in (10_000, 100_000):
        rules, sound = random_rules(m, 10 * m, 7), np.random.default_rng(0).normal(size=10 * m)
        record = sound + random_errors(1, 10 * m, m // 10)[0]
        new = partial(am.Memory, rules, rules @ sound)
        recall = partial(new().recall, record)
        first = best_time(lambda new=new, record=record: new().recall(record))
        times.append((first, best_time(recall, 15)))
        assert np.allclose(recall().values, sound)
    first, warm = np.divide(times[1], times[0])
    print(
        f"(100000, 1000000, 7), 10000 errors: {times[1][0]:.2f} s with a new memory, "
        f"{times[1][1]:.3f} s warm; {first:.0f} and {warm:.0f} times a tenth of the size"
    )


def by_integer_program(matrix, record):
    """The fewest cells to change, as errorlocate finds them: a big-M program per record."""
    gaps, width = matrix @ record, matrix.shape[1]
    if not gaps.any():
        return record
    solver, bound = highspy.Highs(), 4 * np.abs(gaps).max()
    solver.silent()
    solver.addVars(2 * width, np.repeat([-bound, 0], width), np.repeat([bound, 1], width))
    flags = np.arange(width, 2 * width, dtype=np.int32)
    solver.changeColsIntegrality(width, flags, np.ones(width, np.uint8))
    solver.changeColsCost(width, flags, np.ones(width))
    solver.addRows(
        len(gaps), gaps, gaps, matrix.nnz, matrix.indptr[:-1], matrix.indices, matrix.data
    )
    for column in range(width):
        for sign in (1, -1):
            solver.addRow(-np.inf, 0, 2, [column, width + column], [sign, -bound])
    solver.run()
    return record - solver.getSolution().col_value[:width]


def census(name):
    table = pl.read_csv(FOLDER / f"{name}.csv")
    memory, rng = am.learn(table), np.random.default_rng(0)
    records = table[memory.columns].to_numpy().astype(float)
    columns = rng.choice(np.unique(memory.matrix.indices), len(records))
    records[np.arange(len(records)), columns] += rng.integers(1, 1000, len(records))
    ours, matrix = best_time(lambda: memory.recall(records)) / len(records), memory.matrix
    start = time.perf_counter()
    for record in records[:60]:
        by_integer_program(matrix, record)
    peer = (time.perf_counter() - start) / 60 / thread_count()
    print(f"{name}, a typo in every row: {ours * 1e6:.1f} µs each, {peer / ours:.0f} times a MIP")


def main():
    strength(PAPER, 34)
    strength(PAPER, 40)
    strength((250, 2000, 5), 80, kind="gaussian")
    strength(PAPER, 0, blanks=70)
    strength(PAPER, 5, blanks=30)
    strength((50, 400, 4), 3, decimals=2)
    safety()
    speed(PAPER, 1, 20_000)
    speed(PAPER, 8, 20_000)
    speed((500, 4000, 5), 40, 4_000)
    hard_records()
    scaling()
    if FOLDER.is_dir():
        census("census_us_age_sex_race")
        census("census_county_components")


if __name__ == "__main__":
    main()
