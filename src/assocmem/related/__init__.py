"""Memories and classifiers from Kumar and Salavati's report that use no rules.

`hopfield` has Hopfield networks of any order, and `subspace` has CLAFIC, LSM and ALSM.
"""
