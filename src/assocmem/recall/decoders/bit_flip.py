"""Bit-flipping recall for the non-binary memory of Kumar, Salavati and Shokrollahi."""

from dataclasses import dataclass

from assocmem.arrays import Floats
from assocmem.graph.edges import Edges
from assocmem.recall.decoders.voting import check_limits, vote


@dataclass(frozen=True, kw_only=True)
class BitFlip:
    """Each round, every cell with more than `gamma` of its rules broken steps by 1."""

    gamma: float = 0.85
    """The default is the authors'."""
    alphabet: int | None = None
    """S, to keep moving cells within 0..S − 1."""
    rounds: int | None = None
    """By default, 20 for each rule that is broken at the start."""

    def __post_init__(self) -> None:
        if not 0 <= self.gamma < 1:
            raise ValueError(f"gamma must be at least 0 and below 1; got {self.gamma}.")
        check_limits(self.alphabet, self.rounds)

    def estimate(self, edges: Edges, records: Floats, gaps: Floats, slack: Floats) -> Floats:
        """The steps taken until the rules hold, nothing moves, or the rounds run out."""
        return vote(
            edges,
            records,
            gaps,
            slack,
            quorum=self.gamma,
            alphabet=self.alphabet,
            rounds=self.rounds,
        )
