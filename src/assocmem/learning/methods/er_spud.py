"""ER-SpUD (Fig. 3 of Mazumdar and Rawat): sparse rows from one linear program per pair."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Literal, NamedTuple, get_args

import highspy
import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike
from scipy import sparse

from assocmem.arrays import Floats
from assocmem.graph.ensembles import Seed
from assocmem.learning.methods.rule_space import RuleSpace, nearest_on_support, without
from assocmem.learning.protocol import Candidates

Pairs = Literal["settled", "all", "columns"]

# A unit row adds to the rank if this much of it is new. Less would spoil the next programs.
_NEW = 1e-5
# A pair is the best of one of these many draws. Many isolate a heavy row; few keep the pairs
# varied, where the best would be the same one in every round.
_DRAWS = (1, 4, 16, 64)


class Factors(NamedTuple):
    """`observations == dictionary @ coefficients`."""

    dictionary: Floats
    coefficients: Floats
    """Rows of length 1, sparsest first."""
    programs: int
    """The linear programs solved."""


@dataclass(frozen=True, kw_only=True)
class ErSpud:
    """Finds sparse rows of a row space by minimising ‖wᵀU‖₁ subject to rᵀw = 1, for many r."""

    pairs: Pairs = "settled"
    """Which r to try. "all" is Fig. 3: the sum of every two columns. "settled" draws such pairs
    from the rows found so far, until those stop improving. "columns" tries each single column,
    as in the experiment of Spielman, Wang and Wright."""
    patience: int = 40
    """The basis is settled after this many rounds, of one pair per row, bring no sparser one."""

    def __post_init__(self) -> None:
        if self.pairs not in get_args(Pairs):
            raise ValueError(f"pairs must be one of {get_args(Pairs)}; got {self.pairs!r}.")
        if self.patience < 1:
            raise ValueError(f"patience must be at least 1; got {self.patience}.")

    def propose(self, records: Floats, rng: np.random.Generator) -> Candidates:
        """The sparsest basis found for the rules that the records obey."""
        space = RuleSpace.of(records)
        return space.candidates(self._search(space.basis, space.zero, rng).rows)

    def factor(self, observations: ArrayLike, *, zero: float = 1e-9, seed: Seed = 0) -> Factors:
        """Split U, with an observation per column, into a square D and a sparse V.

        Entries below `zero` in a row of length 1 count as zeros.
        """
        given = np.asarray(observations, dtype=np.float64)
        if given.ndim != 2 or not given.size or not np.isfinite(given).all():
            raise ValueError("observations must be a matrix of finite numbers, one per column.")
        basis = scipy.linalg.orth(given.T).T
        if len(basis) < len(given):
            raise ValueError(
                f"observations has {len(given)} rows but rank {len(basis)}; "
                "a square dictionary needs independent rows."
            )
        found = self._search(basis, zero, np.random.default_rng(seed))
        return Factors(scipy.linalg.lstsq(found.rows.T, given.T)[0].T, found.rows, found.programs)

    def _search(self, basis: Floats, zero: float, rng: np.random.Generator) -> "_Greedy":
        m, n = basis.shape
        greedy = _Greedy(basis, zero)
        if self.pairs == "settled":
            idle = 0
            while m and idle < self.patience:
                idle = 0 if greedy.offer(_promising_pairs(greedy.frame, rng)) else idle + 1
        elif m:
            every = combinations(range(n), 2 if self.pairs == "all" else 1)
            while batch := list(islice(every, m)):
                greedy.offer(batch)
        if len(greedy.rows) < m:
            raise ValueError(
                f"ER-SpUD's candidates span only {len(greedy.rows)} of {m} dimensions; "
                "the rows may not be sparse enough for it."
            )
        return greedy


class _Greedy:
    """Lines 9 to 14 of Fig. 3, run after each batch: the sparsest independent candidates.

    Independent sets form a matroid, so forgetting the other candidates loses nothing.
    """

    def __init__(self, basis: Floats, zero: float) -> None:
        self._basis, self._zero = basis, zero
        self.rows = basis[:0]
        self.programs = 0
        # A program's answer is the same in every basis, and comes sooner in a sparse one.
        self.frame = basis
        self._program: _Program | None = None

    def offer(self, column_sets: Iterable[tuple[int, ...]]) -> bool:
        """Solve the program for the sum of each set of columns. Say whether the rows improved."""
        self._program = self._program or _Program(self.frame)
        pool = list(self.rows)
        for columns in column_sets:
            target = self.frame[:, columns].sum(axis=1)
            if np.abs(target).max() > self._zero:  # No w has rᵀw = 1 for r = 0.
                self.programs += 1
                pool += self._program.solve(target)
        sizes = [np.count_nonzero(np.abs(row) > self._zero) for row in pool]
        missing = np.eye(len(self._basis))
        kept, improved = [], False
        for index in np.argsort(sizes, kind="stable"):
            row, fresh = pool[index], index >= len(self.rows)
            if np.linalg.norm(missing @ (self._basis @ row)) < _NEW:
                continue
            row = nearest_on_support(self._basis, row, self._zero) if fresh else row
            new = missing @ (self._basis @ row)
            if np.linalg.norm(new) >= _NEW:
                missing = without(missing, new)
                kept.append(row / np.linalg.norm(row))
                improved |= fresh
        if improved:
            self.rows = np.array(kept)
            self.frame, self._program = np.vstack([self.rows, missing @ self._basis]), None
        return bool(improved)


class _Program:
    """Line 5 of Fig. 3 through its dual, max λ with Uz = λr and |z| ≤ 1, which has m rows only."""

    def __init__(self, frame: Floats) -> None:
        self._frame = frame
        m, n = frame.shape
        matrix = sparse.csc_array(frame)
        self._highs = highspy.Highs()
        self._highs.setOptionValue("output_flag", False)
        self._highs.setOptionValue("presolve", "off")
        self._highs.setOptionValue("simplex_scale_strategy", 0)  # The rows have length 1 already.
        self._highs.addRows(m, np.zeros(m), np.zeros(m), 0, [], [], [])
        self._highs.addCols(
            n, np.zeros(n), -np.ones(n), np.ones(n),
            matrix.nnz, matrix.indptr[:-1], matrix.indices, matrix.data,
        )  # fmt: skip

    def solve(self, target: Floats) -> list[Floats]:
        """The row wᵀU at length 1, or nothing if the solver fails."""
        terms = np.flatnonzero(target)
        direction = target[terms] / np.abs(target).max()
        self._highs.addCol(-1.0, 0.0, highspy.kHighsInf, len(terms), terms, -direction)
        self._highs.clearSolver()
        self._highs.run()
        solved = self._highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
        row = np.asarray(self._highs.getSolution().row_dual) @ self._frame if solved else None
        self._highs.deleteCols(1, [self._frame.shape[1]])
        return [] if row is None else [row / np.linalg.norm(row)]


def _promising_pairs(frame: Floats, rng: np.random.Generator) -> Iterator[tuple[int, ...]]:
    """For each row, two columns in whose sum it stands out from the others.

    A row that mixes sparser rows contains their supports, so such pairs tend to isolate them.
    """
    frame = frame / np.abs(frame).sum(axis=1, keepdims=True)  # As the program weighs the rows.
    shares = np.square(frame) / np.maximum(np.square(frame).sum(axis=0), _NEW**2)
    for index, (row, share) in enumerate(zip(frame, shares, strict=True)):
        first, second = rng.choice(len(row), (2, rng.choice(_DRAWS)), p=share / share.sum())
        sums = np.abs(frame[:, first] + frame[:, second])
        lead = sums[index] / np.maximum(
            np.delete(sums, index, axis=0).max(axis=0, initial=0), _NEW**2
        )
        best = np.where(first == second, 0, lead).argmax()
        yield first[best], second[best]
