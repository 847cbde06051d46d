"""One call to recall: from a user's records, through the court in chunks, to a result."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocmem.arrays import Bools, Floats, Ints
from assocmem.compiled import chunks_of, on_every_core
from assocmem.containers import Label, Records, as_records
from assocmem.recall.cascade import raw_estimate
from assocmem.recall.court import Court
from assocmem.recall.decoders import Decoder
from assocmem.recall.engine import Engine
from assocmem.recall.exemptions import split_by_roles
from assocmem.recall.findings import (
    AMBIGUOUS,
    DROPPED,
    FAILED,
    GUESS,
    OFFER,
    REPAIRED,
    UNCHECKED,
    joined,
)
from assocmem.recall.groups import EXEMPT
from assocmem.recall.matching import find_label, match_columns, read_present
from assocmem.recall.result import Result
from assocmem.recall.suspects import Doubts
from assocmem.recall.terms import Trust, trust_weights
from assocmem.recall.vetoes import flag_habits, veto_frozen, withhold_for_missing_terms

Frozen = tuple[ArrayLike, Iterable[Label]] | None


class _Chunk(NamedTuple):
    court: Court
    rows: slice | Ints


class Call:
    """A user's records, matched to a memory's columns, with the options of one call."""

    def __init__(
        self,
        engine: Engine,
        records: Records,
        locked: Iterable[Label] | Label = (),
        trust: Trust = None,
        frozen: Frozen = None,
    ) -> None:
        self._engine, self._records = engine, records
        self._positions = match_columns(engine.rules, engine.used, records)
        self._used = self._positions[engine.used]
        self._find = partial(
            find_label, rules=engine.rules, records=records, positions=self._positions
        )
        self._block, self._types = records.block(self._used), records.cell_types(self._used)
        self._trust = None
        if trust is not None or not isinstance(locked, tuple) or locked:
            weights = trust_weights(locked, trust, records.width, self._positions, self._find)
            self._trust = weights[self._used].tobytes()
        self._frozen = None
        if frozen is not None:
            labels = list(frozen[1])
            found = {label: self._find(label) for label in set(labels)}
            columns = np.array([found[label] for label in labels], np.int64)
            self._frozen = (np.asarray(frozen[0], np.int64) * records.width + columns)[columns >= 0]
        self._exempt = np.zeros(len(engine.roles), np.int64)
        self._chunks = []
        for roles, rows in split_by_roles(engine, records, self._find):
            court = engine.court(roles, self._types, self._trust)
            count = records.height if rows is None else len(rows)
            self._exempt[roles == EXEMPT] += count
            for part in chunks_of(count, len(self._used) + len(roles)):
                self._chunks.append(_Chunk(court, part if rows is None else rows[part]))
        self._limits = engine.court(engine.roles, self._types, self._trust).terms.limits

    def recall(self, decoder: Decoder | None, accept: float | None) -> Result:
        """Judge every record, and build the result."""
        engine, records = self._engine, self._records
        codes = np.empty(records.height, np.uint8)
        broken = np.empty((records.height, len(engine.roles)), np.bool_)
        constants = None
        if len(engine.constants):
            constants = read_present(records, self._positions[engine.constant_columns])
        try:
            parts = on_every_core(
                partial(self._hear, decoder, constants, codes, broken), self._chunks
            )
        except OverflowError:
            raise self._too_large() from None
        changes = joined([changed for changed, _, _ in parts])
        old = np.concatenate([np.zeros(0), *(values for _, values, _ in parts)])
        in_doubt = joined([doubted for _, _, doubted in parts])
        doubts, in_doubt = self._doubts(in_doubt)
        if accept is not None and len(in_doubt):
            guesses = self._guesses(doubts, in_doubt, accept, codes)
            changes = joined([changes, guesses])
            old = np.append(old, self._block[guesses["row"], guesses["column"]])
        if self._types.roundoff.max(initial=0) > 2.0**-53:
            narrow = self._types.roundoff[changes["column"]] > 2.0**-53
            changes["value"][narrow] = changes["value"][narrow].astype(np.float32)
        values = records.with_cells(changes["row"], self._used[changes["column"]], changes["value"])
        if len(engine.used) < len(self._positions):
            changes["column"] = engine.used[changes["column"]]
        labels = records.labels(self._positions)
        return Result(values, codes, changes, old, doubts, labels, broken, exempt=self._exempt)

    def estimate(self, decoder: Decoder) -> Floats:
        """The decoder's raw estimate of the errors, with blanks read as zeros."""
        if np.isinf(self._block).any():
            raise self._too_large()
        errors = np.zeros((self._records.height, self._records.width))

        def estimate_chunk(chunk: _Chunk) -> None:
            records, rows = np.nan_to_num(self._block[chunk.rows]), np.r_[chunk.rows]
            for index in np.flatnonzero(chunk.court.grouping.has_laws).tolist():
                verdict = chunk.court.verdict(index)
                columns = verdict.group.columns
                found = raw_estimate(decoder, verdict, np.ascontiguousarray(records[:, columns]))
                errors[rows[:, None], self._used[columns]] = found

        on_every_core(estimate_chunk, self._chunks)
        return errors

    def corrections(self) -> Floats:
        """What `auto` takes from each cell, with blanks read as zeros."""
        before = np.nan_to_num(self._block)
        after = as_records(self.recall(None, None).values).block(self._used)
        errors = np.zeros((self._records.height, self._records.width))
        errors[:, self._used] = before - np.nan_to_num(after)
        return errors

    def _hear(
        self,
        decoder: Decoder | None,
        constants: Floats | None,
        codes: NDArray[np.uint8],
        broken: Bools,
        chunk: _Chunk,
    ) -> tuple[NDArray[Any], Floats, NDArray[Any]]:
        """Fill in a chunk's codes and broken rules; return its changes, old values and doubts."""
        court, rows = chunk
        hearing = court.hear(self._block[rows], decoder)
        found = hearing.findings
        numbers = found["row"] + rows.start if isinstance(rows, slice) else rows[found["row"]]
        if constants is not None:
            withhold_for_missing_terms(court, hearing, constants[rows], self._engine.constants)
        if self._frozen is not None:
            veto_frozen(court, hearing, self._is_frozen(numbers, found["column"]))
        if len(court.grouping.habits):
            flag_habits(court, hearing)
        codes[rows], broken[rows] = hearing.status.min(axis=1, initial=UNCHECKED), hearing.broken
        standing = hearing.status[found["row"], found["group"]] != FAILED
        standing &= found["kind"] != DROPPED
        changing = standing & (found["kind"] < OFFER)
        old = hearing.records[found["row"], found["column"]]
        found["row"] = numbers
        if changing.all():
            return found, old, found[:0]
        return found.compress(changing), old[changing], found.compress(standing & ~changing)

    def _doubts(self, found: NDArray[Any]) -> tuple[Doubts, NDArray[Any]]:
        """The doubts, and their findings in the same order but with the court's columns."""
        engine = self._engine
        if len(found) == 0:
            nothing = np.zeros(0, np.int64)
            return Doubts(found, nothing > 0, 1.0, nothing, np.zeros(0), None), found
        found = found.take(np.lexsort((found["kind"], found["group"], found["row"])))
        limits, value = self._limits.take(found["column"]), found["value"]
        possible = (limits["lowest"] <= value) & (value <= limits["highest"])
        possible &= ~limits["whole"] | (value == np.rint(value))
        rows = np.unique(found["row"])
        given = np.full((len(rows), len(self._positions)), np.nan)
        given[:, engine.used] = self._block[rows]
        if engine.profile is not None:
            others = np.setdiff1d(engine.profile.columns, engine.used).astype(np.int64)
            given[:, others] = read_present(self._records, self._positions[others])[rows]
        renamed = joined([found])
        renamed["column"] = engine.used[found["column"]]
        return Doubts(renamed, possible, engine.held.min(), rows, given, engine.profile), found

    def _guesses(
        self, doubts: Doubts, found: NDArray[Any], accept: float, codes: NDArray[np.uint8]
    ) -> NDArray[Any]:
        """The suspects to apply. A record with no doubt left becomes `repaired`."""
        engine = self._engine
        in_habit = engine.matrix[engine.grouping(engine.roles).habits].indices
        allowed = ~np.isin(found["column"], in_habit)  # Such a guess could break a habit.
        allowed &= ~self._is_frozen(found["row"], found["column"])
        chosen, unsettled = doubts.guesses(accept, allowed)
        guesses = found.compress(chosen)
        guesses["kind"] = GUESS
        settled = np.setdiff1d(guesses["row"], unsettled)
        codes[settled[codes[settled] >= AMBIGUOUS]] = REPAIRED
        return guesses

    def _is_frozen(self, rows: Ints, columns: Ints) -> Bools:
        cells = rows * self._records.width + self._used[columns]
        return np.isin(cells, [] if self._frozen is None else self._frozen)

    def _too_large(self) -> ValueError:
        row, column = np.unravel_index(np.nanargmax(np.abs(self._block)), self._block.shape)
        label, value = self._records.labels(self._used).item(column), self._block[row, column]
        return ValueError(
            f"Row {row}, column {label!r} holds {value}. Cells must be blank or finite, "
            "and small enough to add up."
        )
