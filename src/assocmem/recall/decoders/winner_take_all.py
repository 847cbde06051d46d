"""Winner-take-all recall for the non-binary memory of Kumar, Salavati and Shokrollahi."""

from dataclasses import dataclass

from assocmem.arrays import Floats
from assocmem.graph.edges import Edges
from assocmem.recall.decoders.voting import check_limits, vote


@dataclass(frozen=True, kw_only=True)
class WinnerTakeAll:
    """Each round, the one cell with the largest net vote per rule steps by 1."""

    alphabet: int | None = None
    """S, to keep moving cells within 0..S − 1."""
    rounds: int | None = None
    """By default, 20 for each rule that is broken at the start."""

    def __post_init__(self) -> None:
        check_limits(self.alphabet, self.rounds)

    def estimate(self, edges: Edges, records: Floats, gaps: Floats, slack: Floats) -> Floats:
        """The steps taken until the rules hold, nothing moves, or the rounds run out."""
        return vote(
            edges, records, gaps, slack, quorum=None, alphabet=self.alphabet, rounds=self.rounds
        )
