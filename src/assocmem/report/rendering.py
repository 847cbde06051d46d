"""The templates, and the facts about a memory that they show. Every value is escaped."""

from dataclasses import replace
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from assocmem.memory import Memory
from assocmem.report import terminal
from assocmem.report.facts import Facts, memory_facts


def render(template: str, **values: Any) -> str:
    """A filled template, with anything that UTF-8 cannot hold replaced."""
    return _environment().get_template(template).render(values).encode(errors="replace").decode()


def memory_view(memory: Memory, most_rules: int) -> Facts:
    """The first rules with their support, and how each column is protected."""
    rules, first = memory.rules, slice(most_rules)
    shown = replace(
        rules,
        matrix=rules.matrix[first],
        offsets=rules.offsets[first],
        tolerance=rules.tolerance[first],
        rule_notes=rules.rule_notes[first],
    )
    return {
        "rules": memory_facts(Memory.from_rules(shown))["rules"],
        "rule_count": len(rules.offsets),
        "coverage": memory.coverage()._asdict(),
    }


def label_text(column: str | int) -> str:
    """A column's name, as equations give it."""
    return column if isinstance(column, str) else f"x{column}"


def cell_text(value: object) -> str:
    """A cell as a spreadsheet would show it; empty for a blank."""
    if value is None or value != value:
        return ""
    return terminal.number_text(value) if isinstance(value, float) else str(value)


def percentage(probability: float) -> str:
    """A probability that is never rounded to a certainty."""
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{probability:.0%}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("assocmem.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        label=label_text,
        cell=cell_text,
        percentage=percentage,
        grouped="{:,}".format,
        support=terminal.rule_support,
    )
    environment.globals["coverage_words"] = terminal.COVERAGE_WORDS
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment
