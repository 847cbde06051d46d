import polars as pl
import pytest
from polars.testing import assert_frame_equal
from shared_tables import known_identities, shared_path
from table_files import read


@pytest.mark.parametrize(
    "name",
    [
        "australia_tourism",
        "census_county_components",
        "ipeds_nj_graduation",
        "italy_gdp_accounts",
        "malaysia_census_district",
        "redlining_metro_grades",
        "sbs2000_retailers",
    ],
)
def test_numbers_equal_those_that_polars_reads(name):
    ours = read(shared_path(f"{name}.csv")).select(pl.col(pl.Float64))
    assert {column for rule in known_identities(name) for column in rule["coefficients"]} <= set(
        ours.columns
    )
    theirs = pl.read_csv(
        shared_path(f"{name}.csv"), infer_schema_length=None, null_values=" . "
    ).select(ours.columns)
    assert_frame_equal(ours, theirs.cast(pl.Float64), check_exact=True)
