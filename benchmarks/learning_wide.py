"""Recovery and speed of `learn` on the paper's model.

`--seeds` sets the trials for each point, and `--large` adds (1000, 10000, 5), which takes a few
minutes and 4 GB.
"""

import argparse
import time
import tracemalloc
import warnings

import numpy as np
import scipy.linalg
import spams
from sklearn.decomposition import DictionaryLearning
from sklearn.exceptions import ConvergenceWarning
from timing import best_time

import assocmem as am
from assocmem.compiled import thread_count
from assocmem.graph.ensembles import random_errors, random_records, random_rules

KINDS = ("integer", "sign", "gaussian")
SIZES = [
    (40, 160, 3),
    (40, 160, 8),
    (40, 600, 8),
    (75, 300, 15),
    (100, 300, 5),
    (100, 800, 5),
    (100, 1500, 15),
    (250, 1000, 3),
]
WIDER_SIZES = [(250, 2000, 5), (500, 2000, 15), (500, 4000, 3), (500, 7500, 15)]


def with_errors(records, seed):
    return records + random_errors(*records.shape, 4, seed=seed)


def with_blanks(records, seed):
    return np.where(np.random.default_rng(seed).random(records.shape) < 0.02, np.nan, records)


DAMAGE = {
    "4 errors in every record": with_errors,
    "rounded to 2 decimals": lambda records, seed: records.round(2),
    "2% of cells blank": with_blanks,
}


def planted(size, kind="integer", seed=0, count=None):
    rules = random_rules(*size, weights=kind, seed=seed)
    return rules, random_records(rules, count or size[1] * 11 // 10, seed=seed + 1000)


def supports(matrix):
    return {tuple(np.flatnonzero(row)) for row in matrix.toarray()} - {()}


def missed(rules, records):
    return len(supports(rules) - supports(am.learn(records).matrix))


def tally(misses, m):
    share = 1 - np.mean(misses) / m
    return f"{misses.count(0):3d}/{len(misses)} seeds, {share:7.2%} of rules"


def recovery(sizes, seeds):
    for size in sizes:
        misses = [[missed(*planted(size, kind, seed)) for seed in range(seeds)] for kind in KINDS]
        print(f"{size!s:26}", " | ".join(tally(row, size[0]) for row in misses), flush=True)


def recovery_from_damage(seeds):
    for name, damage in DAMAGE.items():
        misses = {kind: [] for kind in KINDS}
        for kind, seed in ((kind, seed) for kind in KINDS for seed in range(seeds)):
            rules, records = planted((50, 400, 4), kind, seed, 4000)
            misses[kind].append(missed(rules, damage(records, seed + 2000)))
        print(f"{name:26}", " | ".join(tally(row, 50) for row in misses.values()), flush=True)


def against_null_space():
    _, records = planted((250, 2000, 5))
    ours = best_time(lambda: am.learn(records))
    peer = best_time(lambda: scipy.linalg.null_space(records), 3)
    print(f"(250, 2000, 5): learn {ours:.2f} s, {peer / ours:.1f} times as fast as null_space")


def against_dictionary_learning():
    """The peers are handed the null space, with columns of length 1, free of charge."""
    rules, records = planted((100, 800, 5))
    ours = best_time(lambda: am.learn(records))
    basis = scipy.linalg.null_space(records).T
    signals = np.asfortranarray(basis / np.linalg.norm(basis, axis=0))
    threads = thread_count()

    def by_spams():
        settings = {"K": 100, "lambda1": 0.1, "iter": 1000, "numThreads": threads}
        return spams.trainDL(signals, verbose=False, **settings)

    def by_scikit_learn():
        model = DictionaryLearning(100, alpha=0.1, fit_algorithm="cd", random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return model.fit(signals.T).components_.T

    truth = rules.toarray() / scipy.linalg.norm(rules.toarray(), axis=1, keepdims=True)
    for name, peer in ("trainDL", by_spams), ("DictionaryLearning", by_scikit_learn):
        start = time.perf_counter()
        rows = np.linalg.pinv(peer()) @ basis
        ratio = (time.perf_counter() - start) / ours
        cosines = np.abs(truth @ rows.T / np.linalg.norm(rows, axis=1)).max(axis=1)
        print(
            f"(100, 800, 5): learn {ours:.3f} s, {ratio:.0f} times as fast as {name}, "
            f"which comes near {np.sum(cosines > 0.95)} rules (cosine above 0.95)"
        )


def against_gram_matrix():
    rules, records = planted((1000, 10000, 5))
    gram = best_time(lambda: records.T @ records, 1)
    tracemalloc.start()
    start = time.perf_counter()
    memory = am.learn(records)
    ours, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(
        f"(1000, 10000, 5): {len(supports(rules) & supports(memory.matrix))} rules exact in "
        f"{ours:.0f} s, {ours / gram:.1f} times X.T @ X; allocated at most "
        f"{peak / records.nbytes:.1f} times the input"
    )


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--large", action="store_true")
    options = parser.parse_args(arguments)
    print("Every rule with its exact support, from 1.1 n records:", " | ".join(KINDS))
    recovery(SIZES, options.seeds)
    if options.large:
        recovery(WIDER_SIZES, 1)
    print("(50, 400, 4) from 4,000 records:")
    recovery_from_damage(options.seeds)
    against_null_space()
    against_dictionary_learning()
    if options.large:
        against_gram_matrix()


if __name__ == "__main__":
    main(None)
