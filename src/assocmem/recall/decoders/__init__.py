"""The decoders that `recall(decoder=)` takes, by name or as configured objects."""

from assocmem.recall.decoders.bit_flip import BitFlip
from assocmem.recall.decoders.expander import Expander
from assocmem.recall.decoders.l1 import L1
from assocmem.recall.decoders.protocol import Decoder
from assocmem.recall.decoders.reverse_expansion import ReverseExpansion
from assocmem.recall.decoders.winner_take_all import WinnerTakeAll

__all__ = ["L1", "BitFlip", "Decoder", "Expander", "ReverseExpansion", "WinnerTakeAll"]

_BY_NAME: dict[str, Decoder | None] = {
    "auto": None,
    "expander": Expander(),
    "l1": L1(),
    "winner-take-all": WinnerTakeAll(),
    "bit-flip": BitFlip(),
    "reverse-expansion": ReverseExpansion(),
}


def resolve_decoder(decoder: str | Decoder) -> Decoder | None:
    """The decoder that a user asked for; None stands for the cascade."""
    if isinstance(decoder, str) and decoder in _BY_NAME:
        return _BY_NAME[decoder]
    if isinstance(decoder, Decoder) and not isinstance(decoder, type):
        return decoder
    raise ValueError(
        f"decoder must be one of {', '.join(_BY_NAME)}, or a Decoder; got {decoder!r}."
    )
