"""The rule graph, its tolerances, random ensembles of it, and its expansion."""
