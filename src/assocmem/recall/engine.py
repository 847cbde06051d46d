"""A memory's rules, prepared once for any number of calls to recall."""

from functools import lru_cache

import numpy as np

from assocmem.arrays import Ints
from assocmem.containers import CellTypes
from assocmem.graph.gaps import gauge_of
from assocmem.graph.rules import Rules
from assocmem.recall.court import Court, Terms
from assocmem.recall.groups import HABIT, LAW, Grouping, without_empty_columns
from assocmem.recall.plausibility import Profile
from assocmem.recall.terms import column_limits

# A blank that nothing confirms is filled only by rules that held at least this often.
_RELIABLE = 0.99


class Engine:
    """Works on the `used` columns alone: those that appear in a rule."""

    def __init__(self, rules: Rules, profile: Profile | None) -> None:
        self.rules, self.profile = rules, profile
        self.used, self.matrix = without_empty_columns(rules.matrix)
        notes = rules.rule_notes
        self.roles: Ints = np.array([HABIT if note.habit else LAW for note in notes], np.int64)
        self.held = np.array([note.held for note in notes])
        self.exemptions = {
            rule: note.exemption for rule, note in enumerate(notes) if note.exemption
        }
        constants = {
            column: note.constant
            for column, note in enumerate(rules.column_notes or ())
            if note.constant is not None and column not in self.used
        }
        self.constant_columns = np.array(list(constants), np.int64)
        self.constants = np.array(list(constants.values()), np.float64)
        self._groupings = lru_cache(64)(self._new_grouping)
        self._courts = lru_cache(64)(self._new_court)

    def grouping(self, roles: Ints) -> Grouping:
        """The groups that the rules form in these roles."""
        return self._groupings(roles.tobytes())

    def court(self, roles: Ints, types: CellTypes, trust: bytes | None) -> Court:
        """The court for these roles, cell types and trust weights (as bytes; None for all 1)."""
        return self._courts(roles.tobytes(), types, trust)

    def _new_grouping(self, roles: bytes) -> Grouping:
        return Grouping(self.matrix, np.frombuffer(roles, np.int64))

    def _new_court(self, roles: bytes, types: CellTypes, trust: bytes | None) -> Court:
        rules, notes = self.rules, self.rules.column_notes
        relative = np.array([note.relative_tolerance for note in rules.rule_notes])
        terms = Terms(
            gauge_of(self.matrix, rules.offsets, rules.tolerance, relative, types.roundoff),
            np.ones(len(self.used)) if trust is None else np.frombuffer(trust),
            column_limits(types, None if notes is None else [notes[c] for c in self.used]),
            self.held >= _RELIABLE,
        )
        return Court(self._groupings(roles), terms)
