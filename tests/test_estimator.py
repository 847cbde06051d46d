import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from assocmem.estimator import Repairer

pytestmark = pytest.mark.filterwarnings("ignore::assocmem.learning.TooFewRecords")


@parametrize_with_checks([Repairer()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.fixture
def sound():
    a, b, c = np.random.default_rng(0).integers(100, 999, (3, 200)).astype(float)
    table = {"total": a + b, "net": a, "tax": b, "cash": c, "card": a + b - c}
    return pd.DataFrame(table, index=range(200, 400))


def test_a_frame_is_repaired_from_itself(sound):
    dirty = sound.copy()
    dirty.loc[203, "total"] += 70
    dirty.loc[207, "tax"] = np.nan
    repaired = Repairer().set_output(transform="pandas").fit_transform(dirty)
    pd.testing.assert_frame_equal(repaired, sound)


def test_options_refer_to_columns_by_name(sound):
    dirty = sound[:1].assign(net=sound["net"] * 10)
    assert Repairer().fit(sound).recall(dirty).status[0] == "ambiguous"
    guesser = Repairer(known=["total = net + tax"], accept=0.9).fit(sound)
    assert np.array_equal(guesser.transform(dirty), sound[:1])
    assert guesser.set_params(locked=["net"]).transform(dirty)[0, 1] == dirty["net"].item()
