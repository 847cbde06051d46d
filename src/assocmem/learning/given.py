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


def given_rules(table: Table, memory: Memory, stated: Sequence[bool] | None = None) -> list[Rule]:
    """The memory's rules. Those whose tolerance is not `stated` get the one that the table needs."""
    count = memory.matrix.shape[0]
    if stated is not None and len(stated) != count:
        raise ValueError(f"stated has {len(stated)} entries; there are {count} rules.")
    rules = []
    for place, terms in enumerate(rows_of(memory.matrix, _places(memory, table.sample.layout))):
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
    names, width = layout.numeric_names, memory.matrix.shape[1]
    if names is None or memory.columns is None:
        if width != len(layout.numeric):
            raise ValueError(
                f"The table has {len(layout.numeric)} numeric columns; "
                f"the known rules need {width}."
            )
        return np.arange(width)
    loose = {name.strip().casefold(): place for place, name in enumerate(names)}
    places = np.zeros(width, np.int64)
    for column in np.unique(memory.matrix.indices):
        name = memory.columns[column]
        place = names.index(name) if name in names else loose.get(name.strip().casefold())
        if place is None:
            raise ValueError(f"The known rules need {name!r}, which is no numeric column here.")
        places[column] = place
    return places
