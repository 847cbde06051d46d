"""Rules that the user already knows, placed on the table's columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from assocmem.arrays import Ints
from assocmem.learning.preparing import Table
from assocmem.learning.rule import Rule, Tolerance, rows_of
from assocmem.learning.sampling import Layout
from assocmem.learning.tolerances import fit_tolerance, sums_of
from assocmem.memory import Memory
from assocmem.recall.matching import ABSENT, find_names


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
            fit = fit_tolerance(table, terms, sums, offset)
            broken[sums.rows[~fit.holds]] = True
            if stated is not None and not stated[place]:
                tolerance = fit.tolerance
                note = replace(note, relative_tolerance=tolerance.relative)
        rules.append(Rule(terms, tolerance, broken, exemption=note.exemption, given=note))
    return rules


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
