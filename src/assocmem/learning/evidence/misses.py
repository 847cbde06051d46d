"""Do the exceptions look like typos? Those of a correlation or a habit have a pattern."""

import numpy as np

from assocmem.arrays import Floats
from assocmem.learning.evidence.trial import LEAST_ROWS, Trial, least_held
from assocmem.learning.tolerances import LONG_RULE

_NEARLY_ALL = 0.9
# A term is telling if chance would hit its value less than once in 12 (2.5 nats).
_TELLING = 2.5
# Many terms tell as much between them, if each has three or more common values. Dummies do not.
_VARIED = 1.0
# Typos scatter. One gap on more rows than this is part of how the table was made.
_RECURRING_ROWS, _RECURRING_SHARE = 3, 0.02
# Typos fall on both sides. Frequent gaps on one side are a term that the table lacks.
_FREQUENT_ROWS, _FREQUENT_SHARE, _ONE_SIDED_SHARE = 8, 0.1, 0.95
# Small typos land just past a tolerance too, but not on more rows than this.
_TAIL_SHARE = 0.05


def misses_pass_for_typos(trial: Trial) -> bool:
    """Whether the rule holds often enough, and fails in no telltale way."""
    if trial.exemption:  # Interactions and loose fits also hold in some groups and not in others.
        return not _is_blunt(trial) and trial.share_held >= _NEARLY_ALL
    if not len(trial.missed):
        return True
    if _is_blunt(trial) and (len(trial.missed) > 1 or trial.weak_form):
        return trial.share_held >= _NEARLY_ALL and not recurring(trial.misses, trial.checked)
    tail_allowed = _TAIL_SHARE * trial.checked if trial.chosen_weights else 0
    return (
        trial.share_held >= least_held(trial.terms)
        and not _is_one_sided(trial)
        and _tail(trial) <= tail_allowed
    )


def may_be_habit(trial: Trial) -> bool:
    """Whether exceptions to this rule are as likely to be sound as mistyped."""
    if trial.weak_form or not len(trial.missed):
        return trial.weak_form
    return bool(_tail(trial) or _is_capped(trial) or _may_lack_terms(trial))


def _is_blunt(trial: Trial) -> bool:
    """Fewer than three telling terms often agree on most rows without any rule."""
    telling, varied = (np.count_nonzero(trial.surprise > nats) for nats in (_TELLING, _VARIED))
    return bool(telling < 3 and varied < LONG_RULE)


def recurring(misses: Floats, checked: int) -> int:
    """The rows that share the commonest gap, if that is too many for typos; else 0."""
    rows = int(np.unique(misses.astype(np.float32), return_counts=True)[1].max(initial=0))
    return rows if rows > max(_RECURRING_ROWS, _RECURRING_SHARE * checked) else 0


def _is_one_sided(trial: Trial) -> bool:
    above = np.mean(trial.misses > 0)
    frequent = len(trial.misses) >= max(_FREQUENT_ROWS, _FREQUENT_SHARE * trial.checked)
    return bool(frequent and max(above, 1 - above) >= _ONE_SIDED_SHARE)


def _tail(trial: Trial) -> int:
    """The gaps just past the tolerance, if they are a third of all the misses; else 0."""
    near = int(np.count_nonzero(np.abs(trial.misses) <= 2 * trial.fit.tolerance.absolute))
    return near if near >= max(_RECURRING_ROWS, len(trial.misses) / 3) else 0


def _may_lack_terms(trial: Trial) -> bool:
    """Whether most misses are the only rows in which some other column is unusual."""
    table = trial.table
    rare = np.flatnonzero(table.unusual_counts <= len(trial.missed))
    rare = np.setdiff1d(rare, trial.terms.columns)
    marks = table.unusual[np.ix_(rare, trial.missed)]
    confined = marks.sum(axis=1) == table.unusual_counts[rare]
    return bool(marks[confined].any(axis=0).mean() > 0.5)


def _is_capped(trial: Trial) -> bool:
    """Whether one column sits at a floor or a ceiling in the misses, and seldom elsewhere."""
    if len(trial.missed) < LEAST_ROWS:
        return False
    missed = np.sort(trial.values(trial.missed[:100]), axis=1)
    cap = missed[:, [missed.shape[1] // 2]]
    stuck = np.mean(missed == cap, axis=1) >= _NEARLY_ALL
    if not stuck.any():
        return False
    return bool((np.mean(trial.values(trial.held)[stuck] == cap[stuck], axis=1) < 0.25).any())
