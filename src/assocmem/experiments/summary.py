"""Pool the repeats of each point into a mean and a 95% confidence interval."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import stats

from assocmem.experiments.design import Measure

_COLUMNS = ["panel", "series", "kind", "x", "mean", "low", "high", "trials"]


def summarise(measures: Sequence[Measure]) -> pl.DataFrame:
    """A row per point. Shares get Wilson's interval, and other quantities Student's."""
    points = defaultdict(list)
    for measure in measures:
        points[measure.panel, measure.series, measure.kind, measure.x].append(measure)
    rows = [(*point, *_pooled(repeats)) for point, repeats in points.items()]
    table = pl.DataFrame(rows, schema=_COLUMNS, orient="row")
    return table.with_columns(pl.col("mean", "low", "high").round_sig_figs(6))


def _pooled(repeats: Sequence[Measure]) -> tuple[float, float, float, int]:
    values = np.array([measure.value for measure in repeats])
    if trials := sum(measure.trials or 0 for measure in repeats):
        low, high = stats.binomtest(round(values.sum()), trials).proportion_ci(method="wilson")
        return float(values.sum() / trials), float(low), float(high), trials
    mean, count = float(values.mean()), len(values)
    reach = float(stats.t.ppf(0.975, count - 1) * stats.sem(values)) if count > 1 else np.nan
    return mean, mean - reach, mean + reach, count
