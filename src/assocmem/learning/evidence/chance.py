"""Could chance have done it? It can with few or duplicate records, and mostly-zero columns."""

from math import lgamma

import numpy as np

from assocmem.arrays import Bools, Ints
from assocmem.learning.evidence.trial import LEAST_ROWS, MANY_TERMS, Trial, least_held
from assocmem.learning.rule import Terms
from assocmem.learning.tolerances import sums_of

# In nats: under one table in a hundred, however small, should show a rule by chance. Pairs and
# few-valued columns are more often correlated than that reckoning assumes, and pay it twice.
_MARGIN = 5.0
# A term's own rows are few, so they may hold on this much less than the whole rule must.
_LEEWAY = 0.1
# A term that is unusual more often than this is not checked for copies.
_MOST_COPIES = 20


def needs_every_term(trial: Trial) -> bool:
    """Whether the rule also holds where each term is unusual; on zeros, anything holds."""
    held, missed = trial.unusual_held, trial.unusual_missed
    often = held > (least_held(trial.terms) - _LEEWAY) * (held + missed)
    # One row can confirm a weight of ±1, but any other weight can be fitted to it.
    borne_out = often & (held >= np.where(trial.sizes == 1, 1, 2))
    return bool(
        (borne_out | outnumbered_but_real(held, missed)).all()
        and np.count_nonzero(borne_out) >= min(trial.length, 3)
        and held.max() >= LEAST_ROWS - 1
        and not _fitted_to_few_rows(trial)
    )


def _fitted_to_few_rows(trial: Trial) -> bool:
    """Whether a rare term has a weight of its own, and too few distinct rows to bear it out."""
    own_weight = trial.sizes != trial.sizes[trial.unusual_held.argmax()]
    if trial.chosen_weights:
        own_weight &= trial.sizes != 1
    for term in np.flatnonzero(own_weight & (trial.unusual_held <= _MOST_COPIES)):
        rows = trial.held[trial.table.unusual[trial.terms.columns[term], trial.held]]
        distinct = len({row.tobytes() for row in trial.values(rows).T})
        if distinct < (2 if trial.chosen_weights else LEAST_ROWS - 1):
            return not _is_coding(trial)
    return False


def _is_coding(trial: Trial) -> bool:
    """Whether it is dummies that code for one column, as in `year = 82 + 5 d87`."""
    return bool(trial.chosen_weights and np.count_nonzero(trial.value_counts > 2) <= 1)


def outnumbered_but_real(held: Ints | int, missed: Ints | int) -> Bools:
    """Whether a rare term is borne out although typos in its column outnumber true values.

    A wrong term would close next to none of the gaps exactly, let alone one in five.
    """
    return np.asarray((held >= 2) & (4 * held >= missed))


def beats_chance(trial: Trial) -> bool:
    """Whether the rule saves more nats on the rows than it takes to single it out."""
    cost = (
        _MARGIN * (2 if trial.weak_form else 1)
        + _log_choose(len(trial.table.varying), trial.length)
        + _log_choose(trial.length, trial.terms.minority)
        + _log_choose(trial.checked, len(trial.missed))
        + (2 * np.log(trial.sizes).sum() if trial.terms.whole else 0)
    )
    # The other terms may be correlated, so only one of the least surprising is counted.
    busy = np.sort(trial.surprise[2 * trial.unusual_held > len(trial.held)])[-MANY_TERMS:]
    saved_per_row = busy[0] if busy.size else trial.surprise.max()
    if _is_partition(trial):  # Rare terms that are independent give exactly one once in e rows.
        saved_per_row = max(saved_per_row, 1.0)
    return bool(_testing_rows(trial) * saved_per_row > cost)


def _is_partition(trial: Trial) -> bool:
    """Whether each row has one of many terms, and those with none are too few to be a class."""
    if trial.length < MANY_TERMS or trial.unusual_held.sum() != len(trial.held):
        return False
    unmarked = ~trial.table.unusual[np.ix_(trial.terms.columns, trial.missed)].any(axis=0)
    return bool(2 * np.count_nonzero(unmarked) < np.median(trial.unusual_held))


def _testing_rows(trial: Trial) -> float:
    """The rows that could have broken the rule, once its weights and constant were set."""
    patterns = _patterns(trial)
    if not trial.terms.whole:
        spare = patterns - trial.length  # Each free weight fits one row.
        return spare if spare >= LEAST_ROWS - 1 else 0
    # With no more patterns than terms, some weights must fit.
    if patterns <= trial.length and not _is_coding(trial):
        return 0
    distinct = max(patterns, len(trial.held) * trial.table.independent_share)
    return distinct - (trial.fit.tolerance.offset != 0)


def _patterns(trial: Trial) -> int:
    """The distinct rows, in the rule's columns alone, on which it held; or fewer, if ample."""
    table, columns = trial.table, trial.terms.columns
    at_least = int(table.distinct[columns].max()) - (table.height - len(trial.held))
    if at_least >= 2 * trial.length + 100:
        return at_least
    irrational = np.sqrt(np.arange(trial.length) + np.pi) ** np.e
    prints = sums_of(table, Terms(columns, irrational / table.spread[columns]))
    return len(np.unique(prints.sums[np.searchsorted(prints.rows, trial.held)]))


def _log_choose(total: int, chosen: int) -> float:
    return lgamma(total + 1) - lgamma(chosen + 1) - lgamma(max(total - chosen, 0) + 1)
