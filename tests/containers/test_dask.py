"""On a cluster of worker processes, results equal those of one machine."""

import os
import signal
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import assocmem as am
from assocmem.containers.cluster import configured_cluster
from assocmem.experiments.design import Experiment, Measure, Panel
from assocmem.experiments.sweep import run


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def sales():
    rng = np.random.default_rng(0)
    gross, discount, tax = rng.integers(1, [[9000], [400], [900]], (3, 1200))
    net = gross - discount
    frame = pd.DataFrame(
        {"gross": gross, "discount": discount, "net": net, "tax": tax, "total": net + tax}
    )
    frame.loc[::40, "net"] += rng.integers(1, 900, 30)
    frame.loc[7::90, "tax"] += rng.integers(1, 900, 14)
    return frame


def assert_same_result(lazy, eager):
    values, status = dask.compute(lazy.values, lazy.status)
    np.testing.assert_array_equal(values, eager.values)
    np.testing.assert_array_equal(status, eager.status)
    assert list(lazy.changes) == list(eager.changes)
    assert list(lazy.suspects) == list(eager.suspects)
    assert len(eager.changes) == 30


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize("kind", ["frame", "array"])
def test_learning_and_recall_equal_one_machine(sales, kind):
    table = sales if kind == "frame" else sales.to_numpy()
    spread = dd.from_pandas(table, 5) if kind == "frame" else da.from_array(table, (250, 2))
    memory, local = am.learn(spread), am.learn(table)
    assert memory.equations() == local.equations()
    assert memory.rule_notes == local.rule_notes
    lazy = memory.recall(spread)
    assert type(lazy.values) is type(spread)
    assert_same_result(lazy, local.recall(table))


@pytest.mark.usefixtures("client")
def test_a_killed_worker_changes_nothing(sales, tmp_path):
    def dying(name):
        marker = str(tmp_path / name)
        return dd.from_pandas(sales, 6).map_partitions(
            lambda part: part if part.index[0] != 600 else kill(marker) or part, meta=sales
        )

    def kill(marker):
        if not Path(marker).exists():
            Path(marker).touch()
            os.kill(os.getpid(), signal.SIGKILL)

    memory = am.learn(dying("learn"))
    assert_same_result(memory.recall(dying("recall")), am.learn(sales).recall(sales))
    assert {path.name for path in tmp_path.iterdir()} == {"learn", "recall"}


def test_recall_is_lazy_but_refuses_bad_columns_at_once(sales):
    memory = am.Memory.from_equations(["total = net + tax"])
    unreadable = dd.from_pandas(sales, 2).map_partitions(lambda _: 1 / 0, meta=sales)
    result = memory.recall(unreadable)
    with pytest.raises(ZeroDivisionError):
        result.values.compute(scheduler="synchronous")
    with pytest.raises(ValueError, match="Missing: 'tax'"):
        memory.recall(unreadable[["net", "total"]])


def test_the_configured_cluster_is_used(client):
    named = dask.config.set({"scheduler-address": client.scheduler.address})
    with named, configured_cluster() as found:
        assert found.scheduler_info()["id"] == client.scheduler_info()["id"]


def test_a_sweep_on_the_cluster_equals_one_at_home(client, tmp_path):
    def trial(rng, bias):
        yield Measure("Coins", "heads", bias, rng.binomial(100, bias), 100)
        (tmp_path / f"{os.getpid()}.ran").touch()

    coins = Experiment("coins", "Coins", trial, [{"bias": 0.3}], 6, [Panel("Coins", "p", "heads")])
    with dask.config.set({"scheduler-address": client.scheduler.address}):
        away = run(coins, tmp_path / "away")
    ran = {int(path.stem) for path in tmp_path.glob("*.ran")}
    assert ran <= set(client.run(os.getpid).values())
    with dask.config.set({"scheduler-address": None}):
        assert away.equals(run(coins, tmp_path / "home", workers=1))
