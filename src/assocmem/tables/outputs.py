"""Outputs that appear all together or not at all, and never in place of an input."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def staged(
    outputs: Mapping[str, Path | None], inputs: Mapping[str, Path | None]
) -> Iterator[dict[str, Path]]:
    """Yield a scratch path for each output, by its role, and move them in place on success."""
    targets = {role: path for role, path in outputs.items() if path}
    taken = {role: path for role, path in inputs.items() if path}
    for role, path in targets.items():
        _refuse_clash(role, path, taken)
        taken[role] = path
    with ExitStack() as stack:
        drafts = {}
        for role, path in targets.items():
            # Beside the target, since only a rename within one file system is atomic.
            try:
                folder = tempfile.TemporaryDirectory(prefix=".assocmem-", dir=path.resolve().parent)
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(path)) from None
            drafts[role] = Path(stack.enter_context(folder), f"new{path.suffix}")
        yield drafts
        _publish([(drafts[role], path.resolve()) for role, path in targets.items()])


def _refuse_clash(role: str, path: Path, taken: Mapping[str, Path]) -> None:
    for other_role, other in taken.items():
        same = path.exists() and other.exists() and path.samefile(other)
        if same or path.resolve() == other.resolve():
            raise ValueError(f"{role} {path} would overwrite {other_role}; choose another name.")
        if path.resolve().is_relative_to(other.resolve()):
            raise ValueError(f"{role} {path} lies inside {other_role}; choose another place.")
    if path.is_dir() and any(path.iterdir()):
        raise ValueError(f"{role} {path} is a folder that is not empty; choose another name.")
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise ValueError(f"{role} {path} is not a regular file; choose another name.")
    if path.exists() and not os.access(path, os.W_OK):
        raise ValueError(f"{role} {path} is read-only; choose another name.")


def _publish(moves: list[tuple[Path, Path]]) -> None:
    for draft, target in moves:
        if target.exists():
            if target.is_dir() != draft.is_dir():
                kind = "folder" if target.is_dir() else "file"
                raise ValueError(f"{target} is a {kind} already; choose another name.")
            shutil.copymode(target, draft)
    try:
        for draft, target in moves:
            if len(moves) > 1 and target.exists():
                target.replace(draft.with_name("old"))
            draft.replace(target)
    except BaseException:
        for draft, target in moves if len(moves) > 1 else ():
            if not draft.exists():
                target.replace(draft)
            if draft.with_name("old").exists():
                draft.with_name("old").replace(target)
        raise
