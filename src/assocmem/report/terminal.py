"""Summaries for the terminal. Users' text is never read as markup or control codes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rich.console import Console
from rich.text import Text

Facts = dict[str, Any]

_RULES = 5
"""In a summary, which must fit 24 lines."""
_NAMES = 8
_STATUS_STYLES = {
    "clean": "",
    "repaired": "green",
    "ambiguous": "yellow",
    "failed": "red",
    "unchecked": "dim",
}
COVERAGE_WORDS = {
    "located": "A wrong cell can be repaired in",
    "detected": "It is noticed, but not told from its neighbours, in",
    "uncovered": "No rule covers",
}


def say(console: Console, message: str, style: str = "") -> None:
    """Print a line of any length."""
    console.print(_text(message, style), soft_wrap=True)


def print_memory(console: Console, facts: Facts) -> None:
    """Every rule with its support, and the coverage of every column."""
    say(console, _count(len(facts["rules"]), "rule"), "bold")
    for rule in facts["rules"]:
        say(console, f"  {rule['equation']}", "cyan")
        say(console, f"      {'; '.join(rule_support(rule))}", "dim")
    for line in _coverage(facts, limit=None):
        say(console, line)


def print_learned(console: Console, facts: Facts) -> None:
    """The first rules that were learned, on one screen."""
    rules = facts["rules"]
    _print_clipped(console, [_text(f"{facts['table']}: {_count(len(rules), 'rule')}", "bold")])
    _print_clipped(console, _rule_lines(rules, 3 * _RULES))
    _print_clipped(console, map(_text, _coverage(facts, _NAMES)))
    _print_ending(console, facts)


def print_findings(console: Console, facts: Facts, *, repaired: bool) -> None:
    """What `check` or `repair` found, on one screen."""
    _print_clipped(console, _findings(facts, repaired))
    _print_ending(console, facts)


def _findings(facts: Facts, repaired: bool) -> Iterator[Text]:
    rules, cells, examples = facts["rules"], facts["cells"], facts["examples"]
    sizes = f"{_count(facts['records'], 'record')}, {_count(len(rules), 'rule')}"
    yield _text(f"{facts['table']}: {sizes}", "bold")
    yield from _rule_lines(sorted(rules, key=lambda rule: -rule["broken"]), _RULES)
    yield Text(", ").join(
        Text(f"{count:,} {'repairable' if name == 'repaired' and not repaired else name}", style)
        for name, style in _STATUS_STYLES.items()
        if (count := facts["status"][name])
    )
    if examples["changes"]:
        kinds = [f"{n:,} {kind}" for kind, n in cells.items() if n and kind != "suspect"]
        yield _text(f"Cells {'changed' if repaired else 'to change'}: {', '.join(kinds)}", "bold")
    for change in examples["changes"]:
        guess = " (a guess)" * (change["kind"] == "guessed")
        values = f"{number_text(change['old'])} -> {number_text(change['new'])}{guess}"
        yield _text(f"  {_place(change)}, {_name(change['column'])}: {values}")
    if examples["suspects"]:
        yield _text(f"Cells in doubt, left as they are: {cells['suspect']:,}", "bold")
    for suspect in examples["suspects"][:3]:
        value = f"{number_text(suspect['value'])} ({suspect['probability']:.0%})"
        yield _text(f"  {_place(suspect)}, {_name(suspect['column'])}: perhaps {value}")
    if examples["failed"]:
        places = [_place(record) for record in examples["failed"]]
        places += ["..."] * (facts["status"]["failed"] > len(places))
        yield _text(f"No trustworthy repair for {', '.join(places)}", "red")
    left = facts["unresolved_records" if repaired else "broken_records"]
    if left:
        verb = f"{'still ' * repaired}break{'s' * (left == 1)}"
        yield _text(f"{_count(left, 'record')} {verb} a rule.", "bold red")
    elif facts["status"]["unchecked"] < facts["records"]:
        yield _text(f"No rule is broken{' now' * (facts['broken_records'] > 0)}.", "bold green")


def _rule_lines(rules: Sequence[Facts], limit: int) -> Iterator[Text]:
    limit += len(rules) == limit + 1  # It takes the line that "and 1 more" would.
    for rule in rules[:limit]:
        remarks = [f"broken in {rule['broken']:,}"] if rule.get("broken") else []
        remarks += ["a habit"] * rule["habit"]
        if rule["exception"]:
            exempt = f" ({_count(rule['exempt'], 'record')})" if "exempt" in rule else ""
            remarks.append(_exception(rule) + exempt)
        equation = rule["equation"]
        if remarks and len(equation) > 56:  # The remarks must stay on the screen.
            equation = f"{equation[:53]}..."
        yield _text(f"  {equation}", "cyan") + _text(f"   {'; '.join(remarks)}".rstrip(), "dim")
    if len(rules) > limit:
        yield _text(f"  and {len(rules) - limit:,} more", "dim")


def rule_support(rule: Facts) -> Iterator[str]:
    """A rule's tolerance and evidence, in phrases."""
    slack = [f"{rule['tolerance']:.3g}"] if rule["tolerance"] else []
    if rule["relative_tolerance"]:
        slack.append(f"{rule['relative_tolerance']:.2g} of its terms' size")
    yield f"within {' plus '.join(slack)}" if slack else "exact"
    if rule["checked"] is None:
        yield "given"
    else:
        share = "100%" if rule["held"] == 1 else f"{min(rule['held'], 0.999):.1%}"
        yield f"held on {share} of {_count(rule['checked'], 'record')}"
    if rule["habit"]:
        yield "a habit, which flags records but never changes them"
    if rule["exception"]:
        yield _exception(rule)


def _exception(rule: Facts) -> str:
    column, values = rule["exception"]["column"], rule["exception"]["values"]
    words = [value if isinstance(value, str) else number_text(value) for value in values]
    return f"except where {_name(column)} is {' or '.join(words)}"


def _coverage(facts: Facts, limit: int | None) -> Iterator[str]:
    for kind, words in COVERAGE_WORDS.items():
        if columns := facts["coverage"][kind]:
            yield f"{words} {_count(len(columns), 'column')}: {_names(columns, limit)}"


def _print_ending(console: Console, facts: Facts) -> None:
    if columns := facts["text_columns"]:
        _print_clipped(console, [_text(f"Read as text: {_names(columns, _NAMES)}", "dim")])
    for note in facts["notes"]:
        say(console, note, "yellow")
    if facts["outputs"]:
        say(console, f"Wrote {', '.join(facts['outputs'])}")


def _print_clipped(console: Console, lines: Iterable[Text]) -> None:
    for line in lines:
        if console.is_terminal and line.cell_len > console.width:
            line.truncate(console.width - 3)
            line.append("...")
        console.print(line, soft_wrap=True)


def _text(message: str, style: str = "") -> Text:
    return Text("".join(c if c.isprintable() else ascii(c)[1:-1] for c in message), style)


def _place(finding: Facts) -> str:
    file = f"{finding['file']} " if "file" in finding else ""
    return file + (f"line {finding['line']}" if "line" in finding else f"row {finding['row']}")


def _names(columns: Sequence[str | int], limit: int | None) -> str:
    return ", ".join(map(_name, columns[:limit])) + ", ..." * (len(columns[:limit]) < len(columns))


def _name(column: str | int) -> str:
    return column if isinstance(column, str) else f"x{column}"


def number_text(value: float | None) -> str:
    """A cell's value as a person would write it."""
    return "blank" if value is None else f"{value:.15g}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
