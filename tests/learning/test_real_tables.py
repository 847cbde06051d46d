"""Learning from real tables whose identities are known."""

import pytest
from learning_cases import csv_case, package_cases, repairs, with_typos

import assocmem as am
from assocmem.graph.notes import Exemption


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("census_ca_county_sex_race", 31),
        ("italy_gdp_accounts", 9),
        ("redlining_metro_grades", 3),
        ("sbs2000_retailers", 2),
    ],
)
def test_every_identity_is_found_and_no_other(name, rules):
    case = csv_case(name)
    memory = am.learn(case.frame)
    assert case.found_by(memory).all()
    assert memory.matrix.shape[0] == rules
    assert repairs(memory, case.frame, case.frame, [])[2] == 0


@pytest.mark.parametrize(
    "name", ["ipeds_nj_graduation", "census_us_age_sex_race", "census_county_components"]
)
def test_a_dirty_file_is_repaired_from_itself(name):
    case = csv_case(name)
    dirty, cells = with_typos(case.frame, case.rule_columns, seed=11)
    locatable, restored, wrong = repairs(am.learn(dirty), dirty, case.frame, cells)
    assert restored >= 0.99 * locatable > 0.4 * len(cells)
    assert wrong == 0


def test_malaysia_has_one_real_error_and_one_exempt_year():
    case = csv_case("malaysia_census_district")
    memory = am.learn(case.frame)
    assert case.found_by(memory).all()
    assert {note.exemption for note in memory.rule_notes} == {None, Exemption("year", (1991,))}
    assert memory.recall(case.frame).broken.nonzero()[0].tolist() == [775]


def test_package_tables_yield_their_identities_and_tables_without_any_none():
    for case in package_cases():
        memory = am.learn(case.frame)
        assert case.found_by(memory).all(), case.name
        assert bool(memory.matrix.shape[0]) == bool(case.identities), case.name
        assert memory.recall(case.frame).broken.nnz == 0, case.name
