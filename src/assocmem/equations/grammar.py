"""Read one linear equation.

equation = sum ("=" | "==") sum [("±" | "+/-") number] [# comment | {note}]
sum      = product {("+" | "-") product}
product  = {"+" | "-"} factor {["*" | "/"] factor}
factor   = number | name | "(" sum ")"
"""

import math
import re
from typing import NamedTuple

from assocmem.equations.limits import MAX_NESTING, check_length
from assocmem.equations.names import BARE, QUOTED, excerpt, unquote

_TOKEN = re.compile(
    rf"\s*+(?:(?P<name>{BARE})"
    r"|(?P<number>(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?+(?![_.]))"
    rf"|(?P<quoted>{QUOTED})"
    r"|(?P<end>#.*|\Z)|(?P<note>\{.*)|(?P<sign>\+/-|==|.))",
    re.DOTALL,
)
_SYNONYMS = {"==": "=", "+/-": "±", "−": "-", "–": "-", "×": "*", "·": "*", "÷": "/"}
_SIGNS = {"+": 1.0, "-": -1.0}
_QUOTE_IT = 'put a name with spaces or signs in quotes, as in "net sales"'
_HINTS = {
    **dict.fromkeys("<>≤≥≠!", "a rule is an equation, and inequalities are not supported"),
    **dict.fromkeys("\"'`“", "this quote is never closed"),
    "=": "an equation has exactly one '='",
    **dict.fromkeys("^*", "powers are not linear"),
    "(": "functions are not supported; " + _QUOTE_IT,
    ",": "write numbers with a decimal point and no separators",
}

Terms = dict[str | None, float]
"""The weight of each column, and under None the constant."""


class Equation(NamedTuple):
    """`Σ weights[name] × name == offset`: the left side less the right."""

    weights: dict[str, float]
    offset: float
    left: tuple[str, ...]
    """The columns left of `=`, unless those are just the ones of positive weight."""
    tolerance: float | None
    note: str
    """The text from an opening brace on, which only a memory file may have."""


def read_equation(line: str) -> Equation:
    """Raise ValueError, with a lower-case reason, unless this is one linear equation."""
    check_length(line)
    return _Reader(line).equation()


class _Reader:
    def __init__(self, line: str) -> None:
        self._tokens = _TOKEN.finditer(line)
        self._kind = self._text = ""
        self._advance()

    def equation(self) -> Equation:
        terms = self._sum(0)
        written_left = [name for name in terms if name is not None]
        self._take("=", "'='")
        for name, weight in self._sum(0).items():
            terms[name] = terms.get(name, 0.0) - weight
        tolerance = None
        if self._kind == "±":
            self._advance()
            tolerance = float(self._take("number", "a tolerance"))
        if self._kind not in ("end", "note"):
            raise self._unexpected("the end of the equation")
        if not all(map(math.isfinite, [*terms.values(), tolerance or 0.0])):
            raise ValueError("a number in it is too large")
        weights = {name: weight for name, weight in terms.items() if name is not None}
        left = tuple(name for name in written_left if weights[name])
        if set(left) == {name for name, weight in weights.items() if weight > 0}:
            left = ()
        note = self._text if self._kind == "note" else ""
        return Equation(weights, 0.0 - terms.get(None, 0.0), left, tolerance, note)

    def _sum(self, depth: int) -> Terms:
        if depth > MAX_NESTING:
            raise ValueError(f"its brackets are nested too deeply; the limit is {MAX_NESTING}")
        terms: Terms = {}
        while True:
            self._add_product(terms, depth)
            if self._kind not in _SIGNS:
                return terms

    def _add_product(self, terms: Terms, depth: int) -> None:
        above = below = 1.0
        unknown: Terms | None = None
        dividing = False
        while True:
            while self._kind in _SIGNS:
                above *= _SIGNS[self._kind]
                self._advance()
            factor = self._factor(depth)
            if not isinstance(factor, float):
                if dividing or unknown:
                    raise ValueError("it multiplies or divides by a column, which is not linear")
                unknown = factor
            elif dividing:
                below *= factor
            else:
                above *= factor
            if self._kind in ("*", "/"):
                dividing = self._kind == "/"
                self._advance()
            elif self._kind in ("name", "quoted", "(") and not unknown:
                dividing = False  # `1/2 a` is half of a.
            else:
                break
        if below == 0:
            raise ValueError("it divides by zero")
        for name, weight in (unknown or {None: 1.0}).items():
            terms[name] = terms.get(name, 0.0) + weight * above / below

    def _factor(self, depth: int) -> Terms | float:
        if self._kind == "name":
            return {self._advance(): 1.0}
        if self._kind == "number":
            if math.isinf(number := float(self._advance())):
                raise ValueError("a number in it is too large")
            return number
        if self._kind == "quoted":
            return {unquote(self._advance()): 1.0}
        self._take("(", "a number or a column")
        inner = self._sum(depth + 1)
        self._take(")", "')'")
        return inner[None] if inner.keys() == {None} else inner

    def _advance(self) -> str:
        """Move to the next token, and return the text of the one just left."""
        passed, token = self._text, next(self._tokens)
        self._kind = token.lastgroup or ""
        self._text = token[self._kind]
        if self._kind == "sign":
            self._kind = _SYNONYMS.get(self._text, self._text)
        return passed

    def _take(self, kind: str, wanted: str) -> str:
        if self._kind != kind:
            raise self._unexpected(wanted)
        return self._advance()

    def _unexpected(self, wanted: str) -> ValueError:
        if self._kind == "end":
            return ValueError(f"expected {wanted}, but the line ends")
        hint = _HINTS.get(self._kind, _QUOTE_IT)
        return ValueError(f"expected {wanted} at {excerpt(self._text)}; {hint}")
