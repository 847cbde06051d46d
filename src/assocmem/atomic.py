"""Files that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty draft that takes the place of `path` if the block ends normally."""
    if Path(path).exists() and not Path(path).is_file():
        raise ValueError(f"Cannot write {os.fspath(path)}: it is a folder or a device, not a file.")
    target = Path(path).resolve()  # A link keeps pointing at the new contents.
    draft = target.with_name(f".draft-{secrets.token_hex(8)}{target.suffix}")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)  # Before writing, so private data is never exposed.
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = os.fspath(path)  # The user has never heard of the draft.
        raise
    finally:
        if draft.exists():
            draft.unlink()
