"""Propose rules by finding the sparsest basis of the complement of the records' span."""

from assocmem.learning.nullspace.basis import sparsest_basis
from assocmem.learning.nullspace.proposer import NullSpace
from assocmem.learning.nullspace.span import Complement, complement

__all__ = ["Complement", "NullSpace", "complement", "sparsest_basis"]
