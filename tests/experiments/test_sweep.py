from dataclasses import replace
from itertools import islice

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from assocmem.cli import main
from assocmem.experiments import NAMES, experiment_named
from assocmem.experiments.design import Experiment, Measure, Panel
from assocmem.experiments.scoring import rules_missed
from assocmem.experiments.summary import summarise
from assocmem.experiments.sweep import run


def coins():
    def trial(rng, bias):  # A closure, so that workers receive its code.
        yield Measure("Coins", "heads", bias, rng.binomial(100, bias), 100)
        yield Measure("Coins", "level", bias, rng.normal())

    cases = [{"bias": 0.2}, {"bias": 0.7}]
    return Experiment("coins", "Coins", trial, cases, 4, [Panel("Coins", "bias", "heads")])


def test_results_depend_on_the_seed_and_not_on_the_workers(tmp_path):
    for workers in (1, 2):
        table = run(coins(), tmp_path / str(workers), workers=workers)
    assert (tmp_path / "1/coins.csv").read_bytes() == (tmp_path / "2/coins.csv").read_bytes()
    assert not run(coins(), tmp_path / "1", workers=1, seed=1).equals(table)
    assert (tmp_path / "1/coins.png").read_bytes().startswith(b"\x89PNG")


def test_an_interrupted_sweep_resumes_and_repeats_nothing(tmp_path):
    def interrupt(done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(coins(), tmp_path, workers=1, progress=interrupt)
    journal = tmp_path / "coins.jsonl"
    journal.write_bytes(journal.read_bytes()[:-9])  # As a crash in mid-write would leave it.
    steps = []
    resumed = run(coins(), tmp_path, workers=1, progress=lambda done, total: steps.append(done))
    assert steps == [2, 3, 4, 5, 6, 7, 8]
    assert resumed.equals(run(coins(), tmp_path / "fresh", workers=1))
    assert resumed.equals(run(replace(coins(), trial=None), tmp_path, workers=1))


def test_intervals_match_textbook_values():
    shares = [Measure("p", "share", 1, hits, 50) for hits in (4, 6)]
    levels = [Measure("p", "level", 1, value) for value in (1.0, 2.0, 3.0)]
    found = summarise(shares + levels).select("mean", "low", "high", "trials").to_numpy()
    wanted = [[0.1, 0.0552, 0.1744, 100], [2, -0.4841, 4.4841, 3]]
    np.testing.assert_allclose(found, wanted, atol=1e-4)


def test_rules_are_matched_up_to_order_and_scale():
    planted = sparse.csr_array([[1.0, 2, 0], [0, 0, 0], [0, 1, 1]])
    assert rules_missed(planted, np.array([[0, -3.0, -3], [2, 4, 0]])) == 0
    assert rules_missed(planted, np.array([[1.0, 3, 1], [1, 2, 0]])) == 1
    assert rules_missed(planted, np.zeros((0, 3))) == 2


@pytest.mark.parametrize("name", NAMES)
def test_each_experiment_starts_and_measures_for_its_panels(name):
    experiment = experiment_named(name)
    measures = list(islice(experiment.trial(np.random.default_rng(0), **experiment.cases[0]), 30))
    assert experiment.name == name
    assert measures[0].panel in {panel.title for panel in experiment.panels}
    assert all(0 <= measure.value <= (measure.trials or np.inf) for measure in measures)
    assert not any(measure.value for measure in measures if measure.kind == "wrong")


def test_capacity_grows_as_n_to_the_order_less_one():
    measures = list(experiment_named("capacity").trial(np.random.default_rng(0)))
    for order in (2, 3, 4):
        points = [(m.x, m.value) for m in measures if m.series == f"order {order}" and not m.trials]
        slope = np.polyfit(*np.log(points).T, 1)[0]
        assert slope == pytest.approx(order - 1, abs=0.4)


def test_the_command_reproduces_the_logged_bit_flip_curve(tmp_path):
    assert main(["experiment", "bit-flip", "-o", str(tmp_path), "--repeats=2", "--workers=1"]) == 0
    curve = pl.read_csv(tmp_path / "bit-flip.csv").filter(series="bit-flip", kind="raw")
    assert curve.filter(x=1)["mean"].to_list() == [0, 0]
    assert curve.filter(x=15)["mean"].to_list() == pytest.approx([0.956, 0.956], abs=0.05)


def test_the_command_lists_the_names_it_knows(tmp_path, capsys):
    assert main(["experiment", "fig9", "-o", str(tmp_path / "out")]) == 2
    assert "Unknown experiment 'fig9'; choose one of fig2" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
