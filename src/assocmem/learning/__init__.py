"""Records in, a memory out: sample, prepare, propose, weigh the evidence, simplify, confirm."""

from assocmem.learning.pipeline import TooFewRecords, fit_given, learn

__all__ = ["TooFewRecords", "fit_given", "learn"]
