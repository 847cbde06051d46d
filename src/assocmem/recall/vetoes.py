"""What is merely inferred can stop a repair, but never moves the blame to another cell."""

import numpy as np

from assocmem.arrays import Bools, Floats, Ints
from assocmem.graph.gaps import measure
from assocmem.recall.court import Court, Hearing
from assocmem.recall.findings import (
    AMBIGUOUS,
    CLEAN,
    CORRECTION,
    DROPPED,
    FAILED,
    OFFER,
    REPAIRED,
    UNCHECKED,
    UNCONFIRMED_FILL,
    WITHHELD,
)


def withhold_for_missing_terms(
    court: Court, hearing: Hearing, values: Floats, constants: Floats
) -> None:
    """Doubt the repairs that a column, constant until now, could account for as a missing term.

    `values` holds those columns for the records of the hearing, and `constants` their old values.
    """
    departures = np.nan_to_num(values - constants, posinf=0, neginf=0)
    departed = np.count_nonzero(departures, axis=1) > 0
    if not departed.any():
        return
    found, status = hearing.findings, hearing.status
    at = found["row"], found["group"]
    sizes = np.column_stack([departures[:, departures.any(axis=0)], departures.sum(axis=1)])
    doubted = np.zeros(status.shape, np.bool_)
    records, rules = np.nonzero(hearing.broken & departed[:, None])
    equal = _equals_any(hearing.gaps[records, rules], hearing.slack[records, rules], sizes[records])
    doubted[records[equal], court.grouping.of_rule[rules[equal]]] = True
    # Where weights are not 1, or blanks hide the gap, the size of the change gives it away.
    change = hearing.records[found["row"], found["column"]] - found["value"]
    slack = np.nanmax(hearing.slack, axis=1, initial=0)[found["row"]]
    equal = _equals_any(change, slack, sizes[found["row"]])
    doubted[found["row"][equal], found["group"][equal]] = True
    found["kind"][doubted[at] & (status[at] != FAILED)] = WITHHELD
    status[doubted] = AMBIGUOUS

    # A term that was always zero leaves no gap beside a blank, and would make its fill wrong.
    new_term = np.count_nonzero(departures[:, constants == 0], axis=1) > 0
    found["kind"][new_term[found["row"]] & (found["kind"] == UNCONFIRMED_FILL)] = WITHHELD
    _restate_unchanged(court, hearing)


def veto_frozen(court: Court, hearing: Hearing, frozen: Bools) -> None:
    """Fail the groups that would correct a cell marked as `frozen`, and leave such blanks blank."""
    found = hearing.findings
    corrections = found[frozen & (found["kind"] == CORRECTION)]
    hearing.status[corrections["row"], corrections["group"]] = FAILED
    found["kind"][frozen & (found["kind"] <= OFFER)] = DROPPED
    _restate_unchanged(court, hearing)


def flag_habits(court: Court, hearing: Hearing) -> None:
    """Fail the groups in which a habit is broken once the laws have had their say."""
    habits: Ints = court.grouping.habits
    gaps, slack = hearing.gaps[:, habits], hearing.slack[:, habits]
    changes = hearing.findings[hearing.findings["kind"] < OFFER]
    rows, places = np.unique(changes["row"], return_inverse=True)
    repaired = hearing.records[rows]
    repaired[places, changes["column"]] = changes["value"]
    gaps[rows], slack[rows] = (part[:, habits] for part in measure(court.terms.gauge, repaired))
    for place, group in enumerate(court.grouping.of_rule[habits]):
        status, size = hearing.status[:, group], np.abs(gaps[:, place])
        status[(size <= slack[:, place]) & (status > CLEAN)] = CLEAN
        status[(size > slack[:, place]) & (status != AMBIGUOUS)] = FAILED


def _restate_unchanged(court: Court, hearing: Hearing) -> None:
    """A group whose only changes were fills that are now held back is not `repaired`."""
    changes = hearing.findings[hearing.findings["kind"] < OFFER]
    unchanged = hearing.status == REPAIRED
    unchanged[changes["row"], changes["group"]] = False
    for group in np.flatnonzero(unchanged.any(axis=0)):
        rows = np.flatnonzero(unchanged[:, group])
        blank = np.isnan(hearing.gaps[rows][:, court.grouping.of_rule == group])
        hearing.status[rows, group] = np.where(blank.all(axis=1), UNCHECKED, CLEAN)


def _equals_any(amounts: Floats, slack: Floats, sizes: Floats) -> Bools:
    apart = np.abs(np.abs(amounts)[:, None] - np.abs(sizes))
    return np.asarray(((apart <= slack[:, None] + 1e-7 * np.abs(sizes)) & (sizes != 0)).any(axis=1))
