"""What a named decoder is."""

from typing import Protocol, runtime_checkable

from assocmem.arrays import Floats
from assocmem.graph.edges import Edges


@runtime_checkable
class Decoder(Protocol):
    """Proposes errors. The verdict, not the decoder, decides whether a cell changes."""

    def estimate(self, edges: Edges, records: Floats, gaps: Floats, slack: Floats) -> Floats:
        """The raw estimate of each record's errors, so that `records - estimate` is its guess.

        `edges` is one connected group of rules, and `records` holds that group's columns, with
        no blanks. A rule holds when |gap| <= slack. A decoder that gives up returns what it has.
        It runs on several threads at once, must not modify its arguments, and treats each
        record on its own. Rules outside its model raise ValueError.
        """
        ...
