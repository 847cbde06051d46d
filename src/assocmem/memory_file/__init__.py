"""Memories on disk: our own text format, and rule matrices saved by other programs."""

import os
from pathlib import Path

from assocmem.atomic import replacing
from assocmem.graph.rules import Rules
from assocmem.memory_file.matrix_market import read_matrix_market
from assocmem.memory_file.npz import read_npz
from assocmem.memory_file.reading import read_text
from assocmem.memory_file.writing import memory_lines
from assocmem.recall.plausibility import Profile

__all__ = ["read_memory", "write_memory"]


def write_memory(path: str | os.PathLike[str], rules: Rules, profile: Profile | None) -> None:
    """Save as text, whole or not at all."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in memory_lines(rules, profile))


def read_memory(path: str | os.PathLike[str]) -> tuple[Rules, Profile | None]:
    """Open a memory file, a Matrix Market file or an .npz file, whatever its name."""
    try:
        with Path(path).open("rb") as file:
            opening = file.peek().lower()
            if opening.startswith(b"%%matrixmarket"):
                return read_matrix_market(file), None
            if opening.startswith(b"pk"):
                return read_npz(file), None
            return read_text(file)
    except ValueError as reason:
        raise ValueError(f"Cannot load {os.fspath(path)}: {str(reason).rstrip('.')}.") from None
