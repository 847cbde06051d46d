"""Which of several equally light explanations is the likeliest."""

from assocmem.recall.plausibility.fitting import fit_profile
from assocmem.recall.plausibility.profile import Profile
from assocmem.recall.plausibility.ranking import explanation_probabilities

__all__ = ["Profile", "explanation_probabilities", "fit_profile"]
