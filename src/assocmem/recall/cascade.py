"""The order in which decoders are tried. Each record stops at the first that settles it."""

import numpy as np

from assocmem.arrays import Bools, Floats, Ints
from assocmem.graph.gaps import measure
from assocmem.recall.decoders import Decoder
from assocmem.recall.decoders.belief import propose_by_belief
from assocmem.recall.decoders.finishing import MOST_RULES, finish_proposals
from assocmem.recall.decoders.l0 import new_worklist
from assocmem.recall.express import decode_and_settle
from assocmem.recall.findings import FAILED, FINDING, UNSETTLED
from assocmem.recall.verdict import (
    DEEPEST,
    FEW,
    THOROUGH_BUDGET,
    Docket,
    Policy,
    Proposals,
    Verdict,
)

SMALL = 128
"""A group with at most this many columns is searched exactly before anything else."""
_THOROUGH = Policy(THOROUGH_BUDGET, search_up_to=DEEPEST, own_cells=DEEPEST, only_veto=False)
_BRIEF = Policy(THOROUGH_BUDGET // 15, search_up_to=FEW, own_cells=0, only_veto=False)


def run_cascade(verdict: Verdict, docket: Docket) -> None:
    """Settle every record in the docket with the decoder `auto`."""
    if len(verdict.group.columns) <= SMALL:
        verdict.judge(docket, docket.blank_proposals(docket.unsettled()), _THOROUGH)
    if len(rows := docket.unsettled()):
        proposals = _by_l0(verdict, docket, rows)
        _finish(verdict, docket, proposals.of(docket.status[proposals.rows] == UNSETTLED))
    if len(rows := docket.unsettled()):
        _by_belief(verdict, docket, rows)
    docket.status[docket.unsettled()] = FAILED


def _by_l0(verdict: Verdict, docket: Docket, rows: Ints) -> Proposals:
    group, proposals = verdict.group, docket.blank_proposals(rows)
    found, work = np.empty(proposals.columns.size, FINDING), new_worklist(*group.matrix.shape)
    with verdict.scratch() as (scratch, _):
        count = decode_and_settle(
            verdict.setting, work, scratch.probe.sieve, scratch.circuits, scratch.search,
            docket.records, docket.gaps, docket.slack, *proposals, docket.status, found,
        )  # fmt: skip
    docket.findings.append(found[:count])
    proposals = proposals.of(docket.status[rows] == UNSETTLED)
    verdict.judge(docket, proposals, _BRIEF._replace(own_cells=FEW))
    return proposals


def _by_belief(verdict: Verdict, docket: Docket, rows: Ints) -> None:
    group, proposals = verdict.group, docket.blank_proposals(rows)
    if group.whole_edges is None:
        return
    gaps, slack = docket.gaps[rows] / group.grain, docket.slack[rows] / group.grain
    propose_by_belief(group.whole_edges, verdict.setting.trust, gaps, slack, *proposals[1:])
    verdict.judge(docket, proposals.of(proposals.sizes > 0), _BRIEF)
    _finish(
        verdict, docket, proposals.of((proposals.sizes > 0) & (docket.status[rows] == UNSETTLED))
    )


def _finish(verdict: Verdict, docket: Docket, proposals: Proposals) -> None:
    group, setting = verdict.group, verdict.setting
    if len(proposals.rows) == 0 or len(group.rules) > MOST_RULES:
        return
    records = docket.records[proposals.rows]
    blank = np.isnan(records)
    records[blank] = 0
    finish_proposals(
        group.edges, group.whitening, setting.trust, blank, *measure(setting.gauge, records),
        proposals.columns, proposals.sizes,
    )  # fmt: skip
    verdict.judge(docket, proposals.of(proposals.sizes > 0), _BRIEF)


def run_decoder(decoder: Decoder, verdict: Verdict, docket: Docket) -> None:
    """Settle every record in the docket with one decoder, whose estimate can only be vetoed."""
    group, records = verdict.group, np.nan_to_num(docket.records)
    errors = raw_estimate(decoder, verdict, records)
    gaps, slack = measure(verdict.setting.gauge, records - errors)
    # Loosely, since iterative and LP decoders stop short of the last digits.
    allowed = 2 * slack + 1e-6 * (abs(group.matrix) @ np.abs(errors).T).T
    blamed = (errors != 0) & ~np.isnan(docket.records)
    trusted = (np.abs(gaps) <= allowed).all(axis=1) & (blamed.sum(axis=1) <= len(group.rules))
    trusted &= ~blamed[:, np.isinf(verdict.setting.trust)].any(axis=1)
    blamed[~trusted] = False  # The record may still be sound apart from its blanks.
    policy = _THOROUGH if len(group.columns) <= SMALL else _BRIEF
    verdict.judge(docket, _proposals(docket, blamed), policy._replace(own_cells=0, only_veto=True))
    docket.status[docket.unsettled()] = FAILED


def raw_estimate(decoder: Decoder, verdict: Verdict, records: Floats) -> Floats:
    """What a decoder makes of records without blanks, before any verdict."""
    errors = decoder.estimate(
        verdict.group.edges, records, *measure(verdict.setting.gauge, records)
    )
    if np.shape(errors) != records.shape:
        raise ValueError(
            f"{decoder!r} gave shape {np.shape(errors)} for records of {records.shape}."
        )
    return errors


def _proposals(docket: Docket, blamed: Bools) -> Proposals:
    proposals = docket.blank_proposals(np.arange(len(blamed)))
    proposals.sizes[:] = blamed.sum(axis=1)
    taken = np.arange(proposals.columns.shape[1]) < proposals.sizes[:, None]
    proposals.columns[taken] = np.nonzero(blamed)[1]
    return proposals
