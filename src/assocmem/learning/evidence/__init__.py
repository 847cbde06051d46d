"""Stage 4: the one test that every candidate rule must pass, whoever proposed it."""

from assocmem.learning.evidence.chance import outnumbered_but_real
from assocmem.learning.evidence.judging import judge
from assocmem.learning.evidence.trial import LEAST_HELD

__all__ = ["LEAST_HELD", "judge", "outnumbered_but_real"]
