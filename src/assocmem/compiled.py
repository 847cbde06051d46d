"""How hot loops are compiled, cached and spread over the cores."""

import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

TILE = 64
"""The records that the vector units work on at once."""
_REORDERED = {"reassoc", "contract", "nsz"}
_STEP = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_CHUNK_CELLS = 2**20
_WORTH_A_THREAD = 2**15


def kernel(function: Function) -> Function:
    """Compile a loop on first use, release the GIL while it runs, and cache it on disk."""
    return _compile(function)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they run on vector units."""
    return _compile(function, fastmath=_REORDERED)


def step(function: Function) -> Function:
    """A part of a kernel that allocates nothing, which spares it all reference counting.

    Only compiled code can call it.
    """
    return _compile(function, **_STEP)


def inlined(function: Function) -> Function:
    """A step so short and hot that passing its arguments would cost more than running it."""
    return _compile(function, forceinline=True, **_STEP)


def summing_step(function: Function) -> Function:
    """A step whose sums may be reordered."""
    return _compile(function, fastmath=_REORDERED, **_STEP)


def thread_count() -> int:
    """The cores that this process may use, or NUMBA_NUM_THREADS."""
    return int(vars(numba.config)["NUMBA_NUM_THREADS"])


def on_every_core(task: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """Map `task` over `items` on a pool of threads, in order."""
    workers = min(thread_count(), len(items))
    if workers <= 1:
        return [task(item) for item in items]
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(task, items))


def chunks_of(rows: int, width: int) -> list[slice]:
    """Cut rows into chunks that stay in cache, and are enough to keep every core busy."""
    size = min(_CHUNK_CELLS, max(rows * width // (2 * thread_count()), _WORTH_A_THREAD))
    size = max(size // max(width, 1), 1)
    size -= size % TILE if size > TILE else 0
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def _compile(function: Function, **options: Any) -> Function:
    # numba notices edits to a kernel's own file only. Its cache is keyed by name, so a name
    # that carries a digest of the imported kernels makes it notice edits to those too.
    imported = sorted(
        f"{value.py_func.__qualname__}{_digest(value.py_func.__code__.co_filename)}"
        for value in function.__globals__.values()
        if is_jitted(value) and value.py_func.__module__ != function.__module__
    )
    if imported:
        function.__qualname__ += f"_{zlib.crc32(''.join(imported).encode()):08x}"
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither the install folder nor the user's cache can be written.
        return cast(Function, numba.njit(**options)(function))


@cache
def _digest(path: str) -> int:
    return zlib.crc32(Path(path).read_bytes())
