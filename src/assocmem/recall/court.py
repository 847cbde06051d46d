"""Judge a block of records, group by group."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Bools, Floats, Ints, read_only
from assocmem.compiled import kernel
from assocmem.graph.gaps import Gauge, measure, part_of
from assocmem.recall.cascade import run_cascade, run_decoder
from assocmem.recall.decoders import Decoder
from assocmem.recall.findings import CLEAN, UNCHECKED, joined
from assocmem.recall.groups import Grouping
from assocmem.recall.verdict import Docket, Setting, Verdict


class Terms(NamedTuple):
    """What one call knows about the rules and the columns that appear in them."""

    gauge: Gauge
    trust: Floats
    limits: NDArray[Any]
    reliable: Bools


class Hearing(NamedTuple):
    """A block of records with its measurements and verdicts. Vetoes amend the last two."""

    records: Floats
    gaps: Floats
    slack: Floats
    broken: Bools
    status: NDArray[np.uint8]
    """Per record and group."""
    findings: NDArray[Any]


class Court:
    """Judges records under one grouping of the rules and one set of terms."""

    def __init__(self, grouping: Grouping, terms: Terms) -> None:
        self.grouping, self.terms = grouping, terms
        self._verdicts: dict[int, Verdict] = {}

    def hear(self, records: Floats, decoder: Decoder | None) -> Hearing:
        """Measure the records, and settle each group in which a law is broken or has a blank."""
        grouping = self.grouping
        gaps, slack = measure(self.terms.gauge, records)
        broken = np.empty(gaps.shape, np.bool_)
        troubled = np.zeros((grouping.count, len(records)), np.bool_)
        finite = _sort_out(gaps, slack, grouping.of_rule, grouping.laws, broken, troubled)
        if not finite and (np.isinf(slack).any() or np.isinf(records).any()):
            raise OverflowError
        status = np.empty((len(records), grouping.count), np.uint8)
        status[:] = np.where(grouping.has_laws, CLEAN, UNCHECKED)
        findings = []
        for index in np.flatnonzero(troubled.any(axis=1)).tolist():
            verdict, rows = self.verdict(index), np.flatnonzero(troubled[index])
            group = verdict.group
            docket = Docket(
                _cells(records, rows, group.columns),
                _cells(gaps, rows, group.rules),
                _cells(slack, rows, group.rules),
            )
            if decoder is None:
                run_cascade(verdict, docket)
            else:
                run_decoder(decoder, verdict, docket)
            status[rows, index] = docket.status
            for found in docket.findings:
                found["row"], found["column"] = rows[found["row"]], group.columns[found["column"]]
                found["group"] = index
            findings += docket.findings
        return Hearing(records, gaps, slack, broken, status, joined(findings))

    def verdict(self, index: int) -> Verdict:
        """The verdict step of one group."""
        if index not in self._verdicts:
            group, terms = self.grouping[index], self.terms
            trust = terms.trust[group.columns]
            setting = Setting(
                group.edges,
                part_of(terms.gauge, group.rules, group.edges),
                group.grain,
                trust,
                float(trust.min()),
                bool(np.isin(trust, [trust.min(), np.inf]).all()),
                terms.limits.take(group.columns),
                terms.reliable[group.rules],
            )
            self._verdicts[index] = Verdict(group, setting)
        return self._verdicts[index]


def _cells(block: Floats, rows: Ints, columns: Ints) -> Floats:
    """Those rows and columns, in C order."""
    if block.flags.c_contiguous and block.shape == (len(rows), len(columns)):
        return block
    cells = np.empty((len(rows), len(columns)))
    _gather(read_only(block), rows, columns, cells)
    return cells


@kernel
def _gather(block: Floats, rows: Ints, columns: Ints, cells: Floats) -> None:
    for first in range(0, len(rows), 16):  # A few rows at a time suits either memory order.
        for place, column in enumerate(columns):
            for row in range(first, min(first + 16, len(rows))):
                cells[np.uint64(row), place] = block[np.uint64(rows[row]), np.uint64(column)]


@kernel
def _sort_out(
    gaps: Floats, slack: Floats, group: Ints, laws: Bools, broken: Bools, troubled: Bools
) -> bool:
    """Mark the broken rules and the groups that need a verdict; say if every sum was finite."""
    finite = True
    for row in range(len(gaps)):
        hold = True
        for rule in range(gaps.shape[1]):
            broken[row, rule] = (abs(gaps[row, rule]) > slack[row, rule]) & (group[rule] >= 0)
            hold &= abs(gaps[row, rule]) <= slack[row, rule]
            finite &= slack[row, rule] < np.inf
        for rule in range(0 if hold else gaps.shape[1]):
            if laws[rule] & (not abs(gaps[row, rule]) <= slack[row, rule]):
                troubled[group[rule], row] = True
                if len(troubled) == 1:
                    break
    return finite
