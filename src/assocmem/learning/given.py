"""Rules that the user already knows, placed on the table's columns."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from assocmem.arrays import Ints
from assocmem.equations import parse_rules
from assocmem.learning.evidence import LEAST_HELD
from assocmem.learning.preparing import Table
from assocmem.learning.rule import Rule, Tolerance, rows_of
from assocmem.learning.sampling import Layout
from assocmem.learning.tolerances import DOUBLE_NOISE, fit_exact, fit_tolerance, sums_of
from assocmem.memory import Memory
from assocmem.recall.matching import ABSENT, find_names

# A handful of records may all be damaged.
_CONTRADICTIONS = 10


def given_rules(table: Table, memory: Memory, stated: Sequence[bool] | None = None) -> list[Rule]:
    """The memory's rules, with a fitted tolerance for those whose own is not `stated`."""
    count = memory.rules.matrix.shape[0]
    if stated is not None and len(stated) != count:
        raise ValueError(f"stated has {len(stated)} entries; there are {count} rules.")
    rules = []
    for place, terms in enumerate(
        rows_of(memory.rules.matrix, _places(memory, table.sample.layout))
    ):
        note, offset = memory.rule_notes[place], float(memory.offsets[place])
        tolerance = Tolerance(offset, float(memory.tolerance[place]), note.relative_tolerance)
        broken, sums = np.zeros(table.height, bool), sums_of(table, terms)
        if len(sums.rows) and len(terms.columns):
            if stated is not None and not stated[place]:
                tolerance = fit_tolerance(table, terms, sums, offset).tolerance
                note = replace(note, relative_tolerance=tolerance.relative)
            slack = tolerance.absolute + (tolerance.relative + DOUBLE_NOISE) * sums.sizes
            holds = fit_exact(table, terms, sums, offset).holds
            broken[sums.rows] = ~holds & (np.abs(sums.sums - offset) > slack)
        held = 1 - np.count_nonzero(broken) / max(len(sums.rows), 1)
        rules.append(Rule(terms, tolerance, broken, held, note.exemption, note.habit, note))
    return rules


def read_known(known: Memory | Iterable[str] | None) -> tuple[Memory | None, list[bool] | None]:
    """The known rules; and if they are equations, which of them state a tolerance."""
    if known is None or isinstance(known, Memory):
        return known, None
    if not isinstance(known, Iterable):
        raise ValueError(f"known must be a memory or a list of equations; got {known!r}.")
    equations = [known] if isinstance(known, str) else list(known)
    if not equations:
        return None, None
    return Memory.from_equations(equations), parse_rules("\n".join(equations))[1].tolist()


def is_contradicted(rule: Rule) -> bool:
    """Whether a given rule fails so often that it, and not the table, must be wrong."""
    failures = np.count_nonzero(rule.broken)
    return bool(rule.held < LEAST_HELD and failures >= _CONTRADICTIONS and not rule.exemption)


def as_habit(rule: Rule) -> Rule:
    """A given rule that only flags records."""
    return replace(rule, given=rule.given and replace(rule.given, habit=True))


def _places(memory: Memory, layout: Layout) -> Ints:
    """For each column of the memory that a rule uses, its place among the numeric columns."""
    names, width = layout.numeric_names, memory.rules.matrix.shape[1]
    if names is None or memory.columns is None:
        if width != len(layout.numeric):
            raise ValueError(
                f"The table has {len(layout.numeric)} numeric columns; "
                f"the given rules need {width}."
            )
        return np.arange(width)
    places, used = find_names(memory.columns, names), np.unique(memory.rules.matrix.indices)
    if (lacking := used[places[used] == ABSENT]).size:
        name = memory.rules.columns and memory.rules.columns[lacking[0]]
        raise ValueError(f"The given rules need {name!r}, which is not a numeric column here.")
    return places
