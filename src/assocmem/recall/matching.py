"""Find a memory's columns in a user's records."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from assocmem.arrays import Floats, Ints
from assocmem.containers import Label, Records, name_key
from assocmem.graph.rules import Rules

ABSENT = -1


def match_columns(rules: Rules, required: Ints, records: Records) -> Ints:
    """The position in the records of each of the memory's columns, or ABSENT."""
    width = rules.matrix.shape[1]
    if rules.columns is None or records.names is None:
        numeric = np.arange(width) if records.names is None else records.numeric_columns()
        given = records.width if records.names is None else len(numeric)
        if given != width:
            raise ValueError(f"The records have {given} numeric columns; these rules need {width}.")
        return np.asarray(numeric, np.int64)
    positions = find_names(rules.columns, records.names)
    if missing := [rules.columns[column] for column in required[positions[required] == ABSENT]]:
        more = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
        listed = ", ".join(map(repr, missing[:5]))
        raise ValueError(f"The records lack columns that the rules need. Missing: {listed}{more}.")
    return positions


def find_names(wanted: Sequence[str], names: Sequence[str]) -> Ints:
    """Each wanted name's position, or ABSENT. Case and outer spaces count only to break a tie."""
    exact = {name: position for position, name in enumerate(names)}
    positions = np.array([exact.get(name, ABSENT) for name in wanted], np.int64)
    if (positions == ABSENT).any():
        taken, spellings = set(wanted), defaultdict(list)
        for name in names:
            if name not in taken:
                spellings[name_key(name)].append(name)
        for place in np.flatnonzero(positions == ABSENT).tolist():
            alike = spellings.pop(name_key(wanted[place]), [])
            if len(alike) > 1:
                raise ValueError(f"Both {alike[0]!r} and {alike[1]!r} could be {wanted[place]!r}.")
            positions[place] = exact[alike[0]] if alike else ABSENT
    return positions


def find_label(label: Label, rules: Rules, records: Records, positions: Ints) -> int:
    """The position in the records of a column given by name or by position, or ABSENT."""
    if records.names is not None and (isinstance(label, str) or str(label) in records.names):
        return int(find_names([str(label)], records.names)[0])
    if isinstance(label, str):
        column = find_names([label], rules.columns or ())[0]
        return ABSENT if column == ABSENT else int(positions[column])
    inside = isinstance(label, int | np.integer) and not isinstance(label, bool)
    return int(label) if inside and 0 <= label < records.width else ABSENT


def read_present(records: Records, positions: Ints) -> Floats:
    """Columns that no rule needs: those that are absent or hold text come back blank."""
    block = np.full((records.height, len(positions)), np.nan)
    readable = np.isin(positions, records.numeric_columns(among=positions[positions != ABSENT]))
    block[:, readable] = records.block(positions[readable])
    return block
