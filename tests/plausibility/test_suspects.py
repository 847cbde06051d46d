import numba
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from shared_tables import shared_path

import assocmem as am
from assocmem.recall.findings import Rivals
from assocmem.recall.plausibility import explanation_probabilities, fit_profile
from assocmem.recall.plausibility.slips import STRAY, slip_chance

SUM = sparse.csr_array([[1.0, -1, -1, 0]])


def households(count, seed):
    """total = rent + food, and an income that no rule mentions."""
    random = np.random.default_rng(seed)
    income = random.lognormal(8, 0.6, count)
    rent, food = (np.rint(income * s * random.lognormal(0, 0.1, count)) for s in (0.3, 0.2))
    return np.c_[rent + food, rent, food, np.rint(income)]


def with_typos(records, columns, seed):
    """A changed digit, a tenfold slip or another row's value, once in each record."""
    random, damaged = np.random.default_rng(seed), records.copy()
    wrong = random.choice(columns, len(records))
    for row, column in enumerate(wrong):
        digits = list(str(int(records[row, column])))
        digits[random.integers(len(digits))] = str(random.integers(10))
        typos = (int("".join(digits)), records[row, column] * 10, random.choice(records[:, column]))
        damaged[row, column] = typos[row % 3]
    changed = (damaged != records).any(axis=1)
    return damaged[changed], wrong[changed]


def probabilities(profile, records):
    """A row for each record: the probabilities of total, rent and food."""
    rows, columns = np.divmod(np.arange(3 * len(records)), 3)
    values = records[rows, columns] - (records[:, :3] @ [1, -1, -1])[rows] * SUM.data[columns]
    rivals = Rivals(rows, rows, np.arange(len(rows)), columns, values)
    return explanation_probabilities(profile, records, rivals).reshape(-1, 3)


def assert_on_target(right, probability):
    assert right.mean() >= 0.8
    assert (probability >= 0.9).mean() >= 0.5
    assert right[probability >= 0.9].mean() >= 0.9


@pytest.mark.parametrize("training", ["sound", "dirty", "blanks", "other scale"])
def test_the_wrong_cell_ranks_first_and_probabilities_are_honest(training):
    sample = households(500, 0)
    if training == "dirty":
        sample[:100] = with_typos(households(200, 3), [0, 1, 2, 3], 4)[0][:100]
    elif training == "blanks":
        sample[np.random.default_rng(5).random(sample.shape) < 0.1] = np.nan
    elif training == "other scale":
        sample *= 3
    damaged, wrong = with_typos(households(900, 1), [0, 1, 2], 2)
    chances = probabilities(fit_profile(sample, SUM), damaged)
    right, confidence = chances.argmax(axis=1) == wrong, chances.max(axis=1)
    assert_on_target(right, confidence)
    assert confidence.mean() == pytest.approx(right.mean(), abs=0.06)


def test_a_column_outside_the_rules_is_evidence():
    profile = fit_profile(households(500, 0), SUM)
    poor, rich = probabilities(
        profile, np.array([[1513, 902, 1377, 3000], [1513, 902, 1377, 4600.0]])
    )
    assert poor[2] > 0.9
    assert rich[0] > 2 * poor[0]


def test_a_record_is_ranked_alone_as_in_any_batch():
    profile = fit_profile(households(500, 0), SUM)
    damaged, _ = with_typos(households(60, 1), [0, 1, 2], 2)
    damaged[::2, 3] = np.nan
    alone = np.vstack([probabilities(profile, record[None]) for record in damaged])
    assert np.array_equal(
        probabilities(profile, np.tile(damaged, (120, 1))), np.tile(alone, (120, 1))
    )


def test_an_explanation_of_several_cells_has_one_probability():
    records = np.array([[15130.0, 902, 6110, 3000]])
    fields = ([0] * 4, [0] * 4, [0, 0, 1, 1], [0, 2, 1, 2], [1513.0, 611, 14519, 611])
    rivals = Rivals(*map(np.array, fields))
    chances = explanation_probabilities(fit_profile(households(500, 0), SUM), records, rivals)
    assert chances[0] == chances[1] == pytest.approx(1 - chances[2])
    assert chances[0] > 0.9


@pytest.mark.parametrize("food", [6710, 671_000, 67.1, 761, -671, 61, 6771])
def test_slips_rank_without_a_profile(food):
    assert probabilities(None, np.array([[1519, 848, food, np.nan]])).argmax() == 2


@numba.njit
def slip_chances(meant, count):
    return np.array([slip_chance(meant, float(typed), 0, 0.0) for typed in range(count)])


@pytest.mark.parametrize("meant", [121, 357, 909, 1234])
def test_slips_of_numbers_are_the_slips_of_their_text(meant):
    text, chances = str(meant), slip_chances(float(meant), 101 * meant)
    places = range(len(text))
    changed = {int(text[:i] + d + text[i + 1 :]) for i in places for d in "0123456789"}
    swapped = {int(text[:i] + text[i + 1] + text[i] + text[i + 2 :]) for i in places[:-1]}
    shortened = {int(text[:i] + text[i + 1 :]) for i in places}
    scaled = {round(meant * 10.0**power) for power in (-3, -2, -1, 1, 2)}
    expected, near = changed | swapped | shortened | scaled, set(range(meant - 2, meant + 3))
    assert set(np.flatnonzero(chances > 0.003)) - near == expected - near
    assert 0.5 < chances.sum() - chances[meant] < 1 - STRAY


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_odd_samples_and_records_still_give_probabilities(seed):
    random = np.random.default_rng(seed)
    odd = [0, 0, 1, -1, np.nan, 1e-300, 1e300, 1e-90, 1e90, 0.1]
    sample = households(random.choice([0, 5, 9, 40]), seed) * random.choice(odd, 4)
    spoiled = random.random(sample.shape) < random.choice([0, 0.3, 0.9])
    sample[spoiled] = random.choice(odd, spoiled.sum())
    if profile := fit_profile(sample, SUM):
        type(profile).from_entries(profile.columns, profile.entries())  # It could be loaded again.
    assert np.allclose(probabilities(profile, random.choice(odd, (30, 4))).sum(axis=1), 1)


def test_a_large_code_needs_no_profile():
    random = np.random.default_rng(0)
    matrix = sparse.csr_array(1.0 * (random.random((100, 800)) < 0.15))
    assert fit_profile(random.random((50, 800)), matrix) is None


def test_a_memory_of_the_nation_ranks_typos_in_counties():
    memory = am.learn(pd.read_csv(shared_path("census_us_age_sex_race.csv")))
    counties = pd.read_csv(shared_path("census_ca_county_sex_race.csv")).select_dtypes("number")
    columns = counties.columns.get_indexer(memory.coverage().detected)
    damaged, wrong = with_typos(np.tile(counties.to_numpy(float), (10, 1)), columns, 0)
    suspects = memory.recall(pd.DataFrame(damaged, columns=counties.columns)).suspects
    rows, first = np.unique(suspects.row, return_index=True)
    assert len(rows) > 0.9 * len(damaged)
    assert_on_target(
        suspects.column[first] == counties.columns[wrong[rows]], suspects.probability[first]
    )
