"""Propose rules by robust stepwise regression of each column on the others."""

from assocmem.learning.regression.completing import completed
from assocmem.learning.regression.rounds import regress

__all__ = ["completed", "regress"]
