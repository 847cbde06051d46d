from pathlib import Path

import dask
import polars as pl
import pytest
from distributed import Client, LocalCluster
from table_files import NAMES, cross_table, with_typos

PARTS = {"year=1/p.parquet": (0, 100), "year=1/q.parquet": (100, 0), "year=2/p.parquet": (100, 200)}
REPAIR = "repair parts -o fixed --changes c.csv --report r.html --json"


@pytest.fixture
def sound():
    table = cross_table(300)
    damaged = pl.DataFrame(with_typos(table), NAMES)
    for name, (start, length) in PARTS.items():
        damaged.slice(start, length).write_parquet(Path("parts", name), mkdir=True)
    Path("parts/_SUCCESS").touch()
    return pl.DataFrame(table, NAMES)


def assert_restored(outcome, sound):
    assert (outcome.code, outcome.facts["records"]) == (0, 300)
    for name, (start, length) in PARTS.items():
        assert pl.read_parquet(Path("fixed", name)).equals(sound.slice(start, length))
    changes = pl.read_csv("c.csv")
    assert changes["row"].to_list() == list(range(3, 300, 12))
    assert changes["file"][-1] == "year=2/p.parquet"


def test_a_folder_is_repaired_into_a_folder(run, sound):
    assert "lies inside the table" in run("repair parts -o parts/fixed").err
    assert_restored(run(REPAIR), sound)
    assert "is a folder that is not empty" in run(REPAIR).err


def test_the_configured_clusters_workers_do_the_work(run, sound):
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster, set_as_default=False) as observer,
        dask.config.set({"scheduler-address": cluster.scheduler_address}),
    ):
        assert_restored(run(REPAIR), sound)
        tasks = observer.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(tasks.values()) >= 2 * len(PARTS)
