"""Cross-tables of many kinds of number, among columns that resemble theirs but obey no rule."""

import numpy as np
import pandas as pd
import pytest
from learning_cases import in_span

import assocmem as am
from assocmem.containers import as_parts
from assocmem.learning.evidence import judge
from assocmem.learning.natural import natural_rules
from assocmem.learning.preparing import prepare
from assocmem.learning.rule import Terms
from assocmem.learning.sampling import draw_sample

ROWS = 300


def cells_of(kind, rng):
    shape = (3, 5, ROWS)
    amounts = rng.lognormal(6, 1, (3, 5, 1)) * rng.lognormal(0, 0.4, shape)
    if kind == "small counts":
        return rng.poisson(amounts / 200).astype(float)
    if kind == "rounded, mostly zero":
        return amounts * (rng.random(shape) < 0.3)
    if kind == "trending series":
        growth = np.exp(rng.normal(1 / ROWS, 0.1 / ROWS**0.5, shape).cumsum(axis=2))
        return (1000 * rng.lognormal(0, 1, (3, 5, 1)) * growth).round()
    return amounts


def made_up(kind, seed):
    """The table, rounded cell by cell; its rules; and a copy with typos in a tenth of the rows."""
    rng = np.random.default_rng(seed)
    cells = cells_of(kind, rng)
    for axis in (0, 1):
        cells = np.concatenate([cells, cells.sum(axis, keepdims=True)], axis)
    sound = pd.DataFrame(cells.reshape(24, ROWS).T.round()).rename(columns=str)
    rules = np.vstack([np.kron(np.eye(4), [1] * 5 + [-1]), np.kron([1] * 3 + [-1], np.eye(6))])
    first = sound["0"]
    sound = sound.assign(
        log=np.log1p(first).round(3),
        share=(100 * first / sound["23"].clip(1)).round(1),
        large=(first > first.median()) * 1,
        rare=(rng.random(ROWS) < 0.05) * 1,
        year=2000 + np.arange(ROWS) // 60,
    )
    dirty = sound.copy()
    for row in range(0, ROWS, 10):
        column = rng.integers(24)
        dirty.iloc[row, column] += rng.choice([9 * dirty.iloc[row, column], rng.integers(20, 900)])
    return sound, np.pad(rules, ((0, 0), (0, 5))), dirty


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "kind", ["rounded", "rounded, mostly zero", "small counts", "trending series"]
)
def test_the_margins_and_no_other_rules_are_found_and_no_sound_cell_changes(kind, seed):
    sound, rules, dirty = made_up(kind, seed)
    memory = am.learn(dirty)
    learned, result = memory.matrix.toarray(), memory.recall(dirty)
    assert in_span(rules, learned).all()
    assert in_span(learned, rules).all()
    untouched = (dirty == sound).to_numpy()
    assert (result.values == sound).to_numpy()[untouched].all()
    assert (result.status[untouched.all(axis=1)] == "clean").all()
    assert (result.values - sound).abs().max(axis=1).le(3).mean() > 0.98


def test_a_term_is_not_dropped_because_blanks_hide_the_rows_that_need_it():
    a, b = np.random.default_rng(0).integers(100, 9000, (2, 30)).astype(float)
    extra = np.zeros(30)
    extra[:4] = [5175, 702, 1500, 88]
    table = pd.DataFrame({"a": a, "b": b, "ab": a + b, "extra": extra, "all": a + b + extra})
    table.loc[:2, "a"] = table.loc[3, "extra"] = np.nan
    sample = prepare(draw_sample(as_parts(table), 0))
    true, near_miss = [[1, 1, -1, 0, 0], [0, 0, 1, 1, -1]], [1, 1, 0, 0, -1]
    found = [judge(sample, Terms.of(np.array(weights, float))) for weights in (*true, near_miss)]
    assert natural_rules(sample, found) == found[:2]
