"""Keep BLAS on one thread where its threads cost more than they give.

NumPy and SciPy each have a pool whose idle threads spin. When short calls alternate between
the two, they take the cores from each other, and learning takes twice as long.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

WORTH_THREADS = 1500
"""The number of columns from which the long calls make up for that."""

_lock, _restore, _holders = threading.Lock(), ExitStack(), 0
_pools = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so the last of several callers to leave lifts it."""
    global _holders
    with _lock:
        if not _holders:
            _restore.enter_context(_pools().limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _restore.close()
