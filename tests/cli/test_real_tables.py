"""Learn from one real table and repair typos in another, by the command line."""

import numpy as np
import polars as pl
from shared_tables import known_identities, shared_path


def read(path):
    return pl.read_csv(path, infer_schema=False)


def mistyped(table, cells, rng):
    """A copy of a table of texts, with one digit changed in each of the (row, column) cells."""
    columns = table.to_dict(as_series=False)
    for row, column in cells:
        text = columns[column][row]
        place = rng.integers(len(text.partition(".")[0]))
        digit = rng.choice([digit for digit in "123456789" if digit != text[place]])
        columns[column][row] = text[:place] + digit + text[place + 1 :]
    return pl.DataFrame(columns)


def rule_matrix(name):
    rules = pl.DataFrame([rule["coefficients"] for rule in known_identities(name)]).fill_null(0)
    return rules.columns, rules.to_numpy()


def test_a_typo_in_half_the_complete_rows_comes_back(run):
    path, rng = shared_path("ipeds_nj_graduation.csv"), np.random.default_rng(0)
    sound, (names, _) = read(path), rule_matrix("ipeds_nj_graduation")
    rows = sound.with_row_index().drop_nulls(names)["index"].gather_every(2)
    mistyped(sound, [(row, rng.choice(names)) for row in rows], rng).write_csv("typos.csv")
    assert run("learn -o m.mem", path).code == 0
    assert run("repair typos.csv -o fixed.csv --memory m.mem").code == 0
    assert read("fixed.csv").equals(sound)


def test_national_rules_repair_what_they_can_locate_in_california(run):
    names, matrix = rule_matrix("census_ca_county_sex_race")
    directions = matrix / np.linalg.norm(matrix, axis=0)
    locatable = (np.abs(directions.T @ directions) > 1 - 1e-9).sum(axis=0) == 1
    assert (locatable.sum(), len(names)) == (43, 73)
    counties = read(shared_path("census_ca_county_sex_race.csv"))
    sound, rng = pl.concat([counties] * 2).head(73), np.random.default_rng(0)
    typos = mistyped(sound, enumerate(names), rng)
    typos.write_csv("typos.csv")
    assert run("learn -o m.mem", shared_path("census_us_age_sex_race.csv")).code == 0
    outcome = run("repair typos.csv -o fixed.csv --memory m.mem --json")
    assert (outcome.code, outcome.facts["status"]["ambiguous"]) == (1, 30)
    expected = [(sound if found else typos).row(row) for row, found in enumerate(locatable)]
    assert read("fixed.csv").rows() == expected
