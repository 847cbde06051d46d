"""Memories and results in a notebook: short, plain HTML that takes the notebook's own styles."""

from collections import Counter
from itertools import islice

from assocmem.memory import Memory
from assocmem.recall.result import Result
from assocmem.report.rendering import memory_view, render

_ROWS = 20


def memory_html(memory: Memory) -> str:
    """The first rules with their support, and which columns they protect."""
    return render("memory.html", **memory_view(memory, _ROWS))


def result_html(result: Result) -> str:
    """The count of each status, and the first changes and suspects."""
    return render(
        "result.html",
        statuses=result.counts,
        kinds=Counter(result.changes.kind.tolist()),
        changes=list(islice(result.changes, _ROWS)),
        suspects=list(islice(result.suspects, _ROWS)),
        suspect_count=len(result.suspects),
    )
