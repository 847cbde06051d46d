"""The stages of learning, in order."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from assocmem.containers import Parts, as_parts
from assocmem.learning.blas import WORTH_THREADS, one_blas_thread
from assocmem.learning.confirming import Tally, confirm
from assocmem.learning.evidence import LEAST_HELD
from assocmem.learning.given import as_habit, given_rules, is_contradicted, read_known
from assocmem.learning.natural import as_written
from assocmem.learning.preparing import Table, prepare
from assocmem.learning.proposing import Progress, by_both_proposers, by_learner
from assocmem.learning.protocol import Learner
from assocmem.learning.rule import Rule, matrix_of
from assocmem.learning.sampling import Sample, draw_sample, sample_size
from assocmem.memory import Memory
from assocmem.recall.plausibility import fit_profile

# Records beyond the free columns: two to test any rule at all, and ten to test it well.
_LEAST_SPARE, _AMPLE_SPARE = 2, 10
_FEWEST = 5  # Fewer records seldom beat chance, however few the columns.
_PROFILE_ROWS = 2000


class TooFewRecords(UserWarning):
    """The table has too few distinct records to show every rule that it may obey."""


def learn(
    records: Any,
    *,
    method: str | Learner = "auto",
    known: Memory | Sequence[str] | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Memory:
    """Find the linear rules that the records obey, in spite of typos, blanks and rounding.

    `records` is an array or a frame with a record per row, or a table in parts. `known` rules,
    a memory or a list of equations, are kept, and only the rest are learned. An equation that
    states no tolerance gets the one that the table's rounding needs.
    `progress` is called with the name of each stage and the share of the work done.

    >>> rows = [[12, 30, 42], [7, 51, 58], [25, 4, 29], [40, 33, 73], [3, 18, 21]]
    >>> learn(rows).matrix.toarray()
    array([[-1., -1.,  1.]])
    """
    if not isinstance(seed, Integral) or seed < 0:
        raise ValueError(f"seed must be a whole number, 0 or more; got {seed!r}.")
    learner, (given, stated) = _learner(method), read_known(known)
    report = progress or (lambda stage, share: None)

    def find(table: Table) -> list[Rule]:
        rng = np.random.default_rng(seed)
        kept = [] if given is None else given_rules(table, given, stated)
        if learner is None:
            trusted = [rule for rule in kept if not is_contradicted(rule)]
            found = [r for r in by_both_proposers(table, trusted, rng, report) if not r.given]
        else:
            report("proposing", 0.1)
            found = by_learner(table, learner, rng)
        report("confirming", 0.9)
        kept = [as_habit(rule) if is_contradicted(rule) else rule for rule in kept]
        return kept + sorted(map(as_written, found), key=_reading_order)

    report("sampling", 0.0)
    parts = as_parts(records)
    sample = draw_sample(parts, seed)
    with one_blas_thread() if len(sample.values) < WORTH_THREADS else nullcontext():
        table, rules, tally = _run(parts, sample, find, seed)
        _warn_if_too_few(table, rules)
        memory = _memory_of(table, rules, tally)
    report("done", 1.0)
    return memory


def fit_given(records: Any, memory: Memory, stated: Sequence[bool]) -> Memory:
    """The given rules and no others, with the table's column notes and profile.

    Where `stated[i]` is false, rule i gets the tolerance that the table's rounding needs.
    """
    parts, find = as_parts(records), partial(given_rules, memory=memory, stated=stated)
    return _memory_of(*_run(parts, draw_sample(parts, 0), find, 0))


@np.errstate(over="ignore")  # A candidate whose gaps overflow just fails its test.
def _run(
    parts: Parts, sample: Sample, find: Callable[[Table], list[Rule]], seed: int
) -> tuple[Table, list[Rule], Tally]:
    """Find rules, confirm them; and once more if the sample missed something rare."""
    table = prepare(sample)
    rules = find(table)
    drawn = len(sample.hashes)
    tally = confirm(parts, table, rules, seed, seek=drawn == sample_size(len(sample.values)))
    if tally.witnesses:
        sample = sample.joined(*(tally.witnesses[key] for key in sorted(tally.witnesses)))
    if len(sample.hashes) > drawn:
        table, first_rules = prepare(sample), rules
        rules = find(table)
        if list(map(_statement, rules)) != list(map(_statement, first_rules)):
            tally = confirm(parts, table, rules, seed, seek=False)
    return table, rules, tally


def _memory_of(table: Table, rules: list[Rule], tally: Tally) -> Memory:
    # Duplicates count here but not in the sample, and can outvote a rule.
    noted = [
        (rule, note)
        for rule, note in zip(rules, tally.rule_notes(rules), strict=True)
        if rule.given or note.held >= LEAST_HELD
    ]
    rules = [rule for rule, _ in noted]
    matrix = matrix_of(rules, len(table.values))
    return Memory(
        matrix,
        [rule.tolerance.offset for rule in rules],
        table.sample.layout.numeric_names,
        [rule.tolerance.absolute for rule in rules],
        rule_notes=[note for _, note in noted],
        column_notes=tally.column_notes(),
        profile=fit_profile(table.values[:, :_PROFILE_ROWS].T, matrix),
    )


def _learner(method: str | Learner) -> Learner | None:
    if isinstance(method, Learner):
        return method
    if not isinstance(method, str):
        raise ValueError(f"method must be a name or an object with `propose`; got {method!r}.")
    if method == "auto":
        return None
    from assocmem.learning.methods import learner_named

    return learner_named(method)


def _reading_order(rule: Rule) -> tuple[int, ...]:
    """By where the subject is."""
    columns, weights = rule.terms
    return (*columns[weights > 0][:1].tolist(), len(columns), *columns[:8].tolist())


def _statement(rule: Rule) -> tuple[Any, ...]:
    columns, weights = rule.terms
    return columns.tobytes(), weights.tobytes(), rule.tolerance, rule.exemption


def _warn_if_too_few(table: Table, rules: list[Rule]) -> None:
    free, distinct = len(table.varying), len(table.distinct_rows.hashes)
    if rules and distinct < free + _LEAST_SPARE:
        matrix = matrix_of(rules, len(table.values))
        free -= int(np.linalg.matrix_rank((matrix @ matrix.T).toarray(), hermitian=True))
    if distinct < free + _LEAST_SPARE or (not rules and distinct < _FEWEST):
        message = (
            f"With only {distinct:,} distinct records for {len(table.values):,} numeric "
            f"columns, some rules may have been missed; about "
            f"{(free or len(table.values)) + _AMPLE_SPARE:,} records would do."
        )
        warnings.warn(TooFewRecords(message), stacklevel=3)
