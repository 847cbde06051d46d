"""Sort records by the rules that they are exempt from."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocmem.arrays import Ints
from assocmem.containers import Label, Records
from assocmem.graph.notes import Exemption
from assocmem.recall.engine import Engine
from assocmem.recall.groups import EXEMPT, HABIT, LAW
from assocmem.recall.matching import ABSENT, read_present


def split_by_roles(
    engine: Engine, records: Records, find: Callable[[Label], int]
) -> Iterator[tuple[Ints, Ints | None]]:
    """Each assignment of roles to the rules, with the records it is for (None for all)."""
    if not engine.exemptions:
        yield engine.roles, None
        return
    rules = list(engine.exemptions)
    by_record = [_roles(each, records, find(each.column)) for each in engine.exemptions.values()]
    kind = np.zeros(records.height, np.int64)
    for roles in by_record:
        _, firsts, kind = np.unique(kind * 3 + roles, return_index=True, return_inverse=True)
    for number, first in enumerate(firsts):
        roles = engine.roles.copy()
        roles[rules] = np.maximum(roles[rules], [each[first] for each in by_record])
        yield roles, np.flatnonzero(kind == number)


def _roles(exemption: Exemption, records: Records, position: int) -> Ints:
    """Where it is unknown whether a record is exempt, the rule only flags."""
    if position == ABSENT:
        return np.full(records.height, HABIT)
    values: NDArray[Any]
    if all(isinstance(value, str) for value in exemption.values):
        values = records.texts(position)
        blank = np.equal(values, np.array(None))
    else:
        values = read_present(records, np.array([position]))[:, 0]
        blank = np.isnan(values)
    return np.select([np.isin(values, exemption.values), blank], [EXEMPT, HABIT], LAW)
