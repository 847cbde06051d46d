"""The one step that decides, for every decoder, whether a cell may change."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Bools, Floats, Ints, read_only
from assocmem.graph.edges import Indices
from assocmem.recall.enclosure import new_sieve
from assocmem.recall.findings import FINDING, UNSETTLED, joined
from assocmem.recall.groups import Group
from assocmem.recall.verdict.case import Setting, new_case
from assocmem.recall.verdict.dependence import new_probe
from assocmem.recall.verdict.judge import FEW, THOROUGH_BUDGET, Policy, Scratch, judge_records
from assocmem.recall.verdict.pool import new_pool
from assocmem.recall.verdict.rivals import Circuits
from assocmem.recall.verdict.search import DEEPEST, new_search
from assocmem.recall.verdict.tableau import new_tableau

__all__ = [
    "DEEPEST",
    "FEW",
    "THOROUGH_BUDGET",
    "Docket",
    "Policy",
    "Proposals",
    "Setting",
    "Verdict",
]

_SPARE_FINDINGS = 2**15


class Proposals(NamedTuple):
    """For record `rows[i]`, the cells `columns[i, :sizes[i]]` are proposed as the wrong ones."""

    rows: Ints
    columns: Indices
    sizes: Ints

    def of(self, chosen: Bools) -> "Proposals":
        """A copy of some of these proposals."""
        return Proposals(self.rows[chosen], self.columns[chosen], self.sizes[chosen])


class Docket:
    """Records of one group's columns that await a verdict, and the verdicts so far."""

    def __init__(self, records: Floats, gaps: Floats, slack: Floats) -> None:
        self.records, self.gaps, self.slack = read_only(records), gaps, slack
        self.status = np.full(len(records), UNSETTLED, np.uint8)
        self.findings: list[NDArray[Any]] = []

    def unsettled(self) -> Ints:
        """The records that no verdict has settled."""
        return np.flatnonzero(self.status == UNSETTLED)

    def blank_proposals(self, rows: Ints) -> Proposals:
        """Proposals that blame nothing yet, with room for as many cells as there are rules."""
        columns = np.empty((len(rows), self.gaps.shape[1]), np.uint32)
        return Proposals(rows, columns, np.zeros(len(rows), np.int64))


class Verdict:
    """Judges proposals in one group of rules, on any number of threads."""

    def __init__(self, group: Group, setting: Setting) -> None:
        self.group, self.setting = group, setting
        self._idle: list[tuple[Scratch, NDArray[Any]]] = []

    def judge(self, docket: Docket, proposals: Proposals, policy: Policy) -> None:
        """Settle the records for which the lightest explanations can be shown."""
        rows, columns, sizes = proposals
        if len(rows) == 0:
            return
        with self.scratch() as (scratch, found):
            while len(rows):
                done, count = judge_records(
                    self.setting, scratch, policy, docket.records, docket.gaps, docket.slack,
                    rows, columns, sizes, docket.status, found,
                )  # fmt: skip
                docket.findings.append(joined([found[:count]]))
                rows, columns, sizes = rows[done:], columns[done:], sizes[done:]

    @contextmanager
    def scratch(self) -> Iterator[tuple[Scratch, NDArray[Any]]]:
        """Scratch space and room for findings, which no other thread is using."""
        try:
            space = self._idle.pop()
        except IndexError:
            space = self._new_scratch()
        yield space
        self._idle.append(space)

    def _new_scratch(self) -> tuple[Scratch, NDArray[Any]]:
        group = self.group
        rules, columns = group.matrix.shape
        scratch = Scratch(
            new_case(rules, columns),
            new_tableau(rules),
            new_search(group.edges, group.widest),
            new_probe(new_sieve(group.signatures), np.random.default_rng(0).uniform(1, 2, rules)),
            new_pool(rules),
            Circuits(group.circuit_kinds, new_tableau(rules), new_pool(rules), np.ones(columns)),
        )
        return scratch, np.empty(len(scratch.pool.cells) + rules + _SPARE_FINDINGS, FINDING)
