"""Rules as the equations that people write. Nothing in them is ever executed."""

from assocmem.equations.reading import parse_equations, parse_rules
from assocmem.equations.writing import column_names, format_equations, format_number

__all__ = ["column_names", "format_equations", "format_number", "parse_equations", "parse_rules"]
