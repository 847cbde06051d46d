"""The papers' methods: what they recover, and their speed against peers on one thread each."""

import math
import time

import hopfieldkit
import numpy as np
from scipy.optimize import nnls
from threadpoolctl import threadpool_limits

import assocmem as am
from assocmem.experiments.scoring import count_different, rules_missed
from assocmem.graph.ensembles import random_errors, random_records, random_rules
from assocmem.graph.nonnegative import perturbed_expander
from assocmem.learning.methods import ErSpud
from assocmem.related.hopfield import HopfieldNetwork


def timed(work):
    """The outcome, and the processor seconds over all threads of a run that follows a warm-up."""
    work()
    start = time.process_time()
    return work(), time.process_time() - start


def learners(m, n, d):
    rules = random_rules(m, n, d)
    records = random_records(rules, 2 * n)
    for method in ("er-spud", "neural", "projector"):
        memory, seconds = timed(lambda method=method: am.learn(records, method=method))
        found = memory.matrix.toarray()
        print(
            f"{method} at {m, n, d}: {m - rules_missed(rules, found)} of {m} planted rules, "
            f"rank {np.linalg.matrix_rank(found)}, in {seconds:.2f} s"
        )
    programs = ErSpud().factor(rules.toarray()).programs
    print(f"  er-spud solves {programs:,} programs; all pairs are {math.comb(n, 2):,}")


def reverse_expansion():
    rules = perturbed_expander(250, 500, 6)
    memory, dense = am.Memory(rules), rules.toarray()
    records = random_records(rules, 500)
    damaged = records + np.abs(random_errors(500, 500, 50, values="gaussian"))
    result, ours = timed(lambda: memory.recall(damaged, decoder="reverse-expansion"))
    _, raw = timed(lambda: memory.estimate(damaged, decoder="reverse-expansion"))
    _, theirs = timed(lambda: [record - nnls(dense, rules @ record)[0] for record in damaged])
    restored = 1 - count_different(result.values, records) / len(records)
    print(
        f"reverse-expansion at (250, 500, 6), 50 errors: {restored:.1%} restored; "
        f"{theirs / ours:.1f} times as fast as nnls ({theirs / raw:.1f} without the verdict)"
    )


def hopfield(neurons, count, probes):
    rng = np.random.default_rng(0)
    patterns = rng.choice([-1, 1], (count, neurons))
    wanted = patterns[rng.integers(count, size=probes)]
    damaged = wanted * rng.choice([-1, 1], wanted.shape, p=[0.1, 0.9])
    network, peer = HopfieldNetwork(patterns), hopfieldkit.HopfieldNetwork(neurons).fit(patterns)
    ours, our_time = timed(lambda: network.recall(damaged))
    _, singly = timed(lambda: [network.recall(state) for state in damaged])
    theirs, their_time = timed(lambda: np.array([peer.recall(state, seed=0) for state in damaged]))
    print(
        f"Hopfield recall, {neurons} neurons, {count} patterns: {their_time / our_time:.0f} times "
        f"as fast as hopfieldkit ({their_time / singly:.1f} one state at a time); "
        f"bits right {np.mean(ours == wanted):.2%} against {np.mean(theirs == wanted):.2%}"
    )


def main():
    with threadpool_limits(1):
        learners(12, 150, 2)
        learners(50, 400, 3)
        reverse_expansion()
        hopfield(100, 8, 500)
        hopfield(1000, 80, 100)


if __name__ == "__main__":
    main()
