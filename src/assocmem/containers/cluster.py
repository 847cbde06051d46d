"""The Dask cluster that Dask's own configuration names."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any


@contextmanager
def configured_cluster() -> Iterator[Any]:
    """A client of the cluster at `scheduler-address`, or None when there is none to use."""
    if find_spec("dask") is not None:
        import dask.config

        if dask.config.get("scheduler-address", None):
            from distributed import Client

            with Client(dask.config.get("scheduler-address")) as client:
                yield client
            return
    yield None
