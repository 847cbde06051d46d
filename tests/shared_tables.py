"""Real tables from the folder `shared/tables` beside the checkout. Tests skip without it."""

import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "tables"


def shared_path(name):
    if not FOLDER.is_dir():
        pytest.skip("the folder of real tables is absent")
    return FOLDER / name


def known_identities(table):
    """The listed identities of a table, each with `coefficients` and a `constant`."""
    return json.loads(shared_path("rules.json").read_text())[table]["identities"]
