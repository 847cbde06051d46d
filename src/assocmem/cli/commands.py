"""The commands' signatures and help."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from assocmem.cli.options import Flag, Learning, Listing, Reading, Recalling

Output = Annotated[Path, Parameter(name=["--output", "-o"])]
MemoryFile = Annotated[Path | None, Parameter(group="Rules")]

_READING, _LEARNING, _RECALLING, _LISTING = Reading(), Learning(), Recalling(), Listing()


def repair(
    table: Path,
    /,
    *,
    output: Output,
    memory: MemoryFile = None,
    learning: Learning = _LEARNING,
    recalling: Recalling = _RECALLING,
    listing: Listing = _LISTING,
    reading: Reading = _READING,
) -> int:
    """Write a copy of a table with its wrong and missing cells restored.

    Exits 0 if no broken rule remains, 1 if some do, 2 on bad input, and 3 if no rule could be
    checked.

    Args:
        table: A CSV, TSV, xlsx, Parquet or .npy file, or a folder of Parquet files.
        output: The repaired copy, in the table's format.
        memory: Rules saved by `learn`. Without it, they are learned from the table.
    """
    from assocmem.cli.jobs import examine

    return examine(table, output, memory, learning, recalling, listing, reading)


def check(
    table: Path,
    /,
    *,
    memory: MemoryFile = None,
    learning: Learning = _LEARNING,
    recalling: Recalling = _RECALLING,
    listing: Listing = _LISTING,
    reading: Reading = _READING,
) -> int:
    """Tell which records break a rule, and what `repair` would do.

    Exits 0 if no rule is broken, 1 if one is, 2 on bad input, and 3 if no rule could be checked.

    Args:
        table: A CSV, TSV, xlsx, Parquet or .npy file, or a folder of Parquet files.
        memory: Rules saved by `learn`. Without it, they are learned from the table.
    """
    from assocmem.cli.jobs import examine

    return examine(table, None, memory, learning, recalling, listing, reading)


def learn(
    table: Path,
    /,
    *,
    output: Output,
    json: Flag = False,
    learning: Learning = _LEARNING,
    reading: Reading = _READING,
) -> int:
    """Find the rules of a table, and save them as a memory file.

    Args:
        table: A CSV, TSV, xlsx, Parquet or .npy file, or a folder of Parquet files.
        output: The memory file: text that can be read and edited.
        json: Print the summary as JSON.
    """
    from assocmem.cli.jobs import learn_and_save

    return learn_and_save(table, output, learning, reading, json)


def show(file: Path, /, *, json: Flag = False) -> int:
    """Print a memory's rules, their support, and the columns that they protect.

    Args:
        file: A memory file, or a rule matrix as Matrix Market or .npz.
        json: Print them as JSON.
    """
    from assocmem.cli.jobs import show_memory

    return show_memory(file, json)
