import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import assocmem as am
from assocmem.equations import format_equations, limits, parse_equations, parse_rules
from assocmem.graph.rules import Rules

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)


def meaning(rules):
    """Each rule's weights by name, and its offset."""
    return [
        ({name: w for name, w in zip(rules.columns, row, strict=True) if w}, offset)
        for row, offset in zip(rules.matrix.toarray().tolist(), rules.offsets, strict=True)
    ]


@pytest.mark.parametrize(
    ("text", "weights", "offset"),
    [
        ("y = 2*a + 2 b - 3c", {"y": 1, "a": -2, "b": -2, "c": 3}, 0),
        ("a/4 == b*.5", {"a": 0.25, "b": -0.5}, 0),
        ("2 (a - (b - 3)) + 1 = -a + 1e2", {"a": 3, "b": -2}, 93),
        ("total.rev=turnover+other.rev", {"total.rev": 1, "turnover": -1, "other.rev": -1}, 0),
        ("(a + b)/2 = (1 + 2) * -c  # a mean", {"a": 0.5, "b": 0.5, "c": 3}, 0),
        ("1/2 a = 2 e5 - 2e5", {"a": 0.5, "e5": -2}, -2e5),
        ("`a b` + 'c-d' = \"e#f\" − 2 × größe", {"a b": 1, "c-d": 1, "e#f": -1, "größe": 2}, 0),
    ],
)
def test_equations_as_people_type_them(text, weights, offset):
    assert meaning(parse_equations([text])) == [(weights, offset)]


@pytest.mark.parametrize(
    "lines",
    [
        ["total = net + tax"],
        ["a + b = 100"],
        ["100 = a + b"],
        ["a = 100 - b"],
        ["a - b = c - 5"],
        ["y = 2 a - b + 0.0004 c"],
        ["y = -a/3 - 2 b/7"],
        ['"net sales" = "2020" + año'],
        ["revenue = home + abroad", "costs = fixed + variable", "profit = revenue - costs"],
    ],
)
def test_equations_print_as_typed(lines):
    assert am.Memory.from_equations(lines).equations() == lines


def test_unnamed_columns_keep_their_positions():
    lines = am.Memory([[-1, -1, 1]]).equations()
    assert lines == ["x2 = x0 + x1"]
    assert parse_equations(lines).matrix.toarray().tolist() == [[-1, -1, 1]]


def test_a_rules_file_states_some_tolerances():
    rules, stated = parse_rules("\ufeff# sums\r\n\r\na = b ± 0.01\r\nb = c\nc = d +/- 0 # exact\n")
    assert rules.tolerance.tolist() == [0.01, 0, 0]
    assert stated.tolist() == [True, False, True]
    assert parse_equations(["a = b ± 1", "b = c"], 0.5).tolerance.tolist() == [1, 0.5]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a + b", "expected '=', but the line ends"),
        ("a = b = c", "exactly one '='"),
        ("a >= 0", "inequalities are not supported"),
        ("a = b * c", "not linear"),
        ("a = 1 / b", "not linear"),
        ("a = b ** 2", "powers are not linear"),
        ("a = b / (1 - 1)", "divides by zero"),
        ("a = b / 1e999", "too large"),
        ("a = 1e200 * 1e200 b", "too large"),
        ("net sales = b", "in quotes"),
        ("2020_total = b", "in quotes"),
        ("a = 1,5 b", "decimal point"),
        ('a = "b', "never closed"),
        ("a = a + 1", "can never hold"),
        ("a = __import__('os')", "functions are not supported"),
        ("a = " + "(" * 100_000, "the limit is 50"),
    ],
    ids=lambda text: text[:20],
)
def test_a_refusal_names_the_line_and_the_cause(text, reason):
    with pytest.raises(ValueError, match=f"Cannot read line 3, .*{re.escape(reason)}") as refusal:
        parse_rules(f"x = y\n\n{text}")
    assert len(str(refusal.value)) < 250


def test_input_past_the_limits_is_refused():
    with pytest.raises(ValueError, match="1,000,001 rules; the limit is 1,000,000"):
        parse_equations(["a = b"] * (limits.MAX_RULES + 1))
    with pytest.raises(ValueError, match="characters; the limit is 30,000,000"):
        parse_equations(["a = b" + " + c" * (limits.MAX_LINE_LENGTH // 4)])


numbers = st.one_of(
    st.integers(-3, 3), st.fractions(-9, 9, max_denominator=12).map(float), st.floats(-1e308, 1e308)
)
names = st.text(st.characters(), max_size=6) | st.text("ae1 .\"'`\\+=#{[\n±é", max_size=4)


@seeded
@given(st.dictionaries(names, numbers.filter(bool), min_size=1, max_size=5), numbers)
def test_any_rule_reads_back_exactly(weights, offset):
    (line,) = format_equations(Rules.checked([list(weights.values())], [offset], list(weights)))
    assert line.isprintable()
    assert meaning(parse_rules(line)[0]) == [(weights, offset)]


expressions = st.recursive(
    st.sampled_from(["a", "b", "c", "1", "2.5"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["{} + {}", "{} - {}", "-({}) - ({})", "3*({}) + {}", "{} - ({})/4"]),
        inner,
        inner,
    ),
    max_leaves=10,
)


@seeded
@given(expressions, expressions)
def test_arithmetic_agrees_with_python(left, right):
    rules, values = parse_equations([f"{left} = {right} + z"]), {"a": 3, "b": -7, "c": 11, "z": 0}
    gap = rules.matrix @ np.array([values[name] for name in rules.columns]) - rules.offsets
    assert gap[0] == pytest.approx(eval(f"({left}) - ({right})", values))


@seeded
@given(st.lists(st.sampled_from([*"ab 12.e+-*/()=\"'`\\#{±\n\0", "1e308", "+/-"])).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        rules, _ = parse_rules(f"a = {text}")
    except ValueError:
        return
    assert meaning(parse_equations(format_equations(rules))) == meaning(rules)
