"""The largest input that is read. Each limit is far above what a table or a code needs."""

MAX_COLUMNS = 10_000_000
MAX_RULES = 1_000_000
MAX_LINE_LENGTH = 30_000_000
"""In characters: room for one rule over a million columns with 17-digit weights."""
MAX_NESTING = 50


def check_size(rules: int = 0, columns: int = 0) -> None:
    """Refuse a memory that is past the limits."""
    if rules > MAX_RULES:
        raise ValueError(f"There are {rules:,} rules; the limit is {MAX_RULES:,}.")
    if columns > MAX_COLUMNS:
        raise ValueError(f"There are {columns:,} columns; the limit is {MAX_COLUMNS:,}.")


def check_length(line: str) -> None:
    """Refuse a line that is past the limit."""
    if len(line) > MAX_LINE_LENGTH:
        raise ValueError(f"it has {len(line):,} characters; the limit is {MAX_LINE_LENGTH:,}")
