"""Draw an experiment's table: a line and a confidence band for each series."""

import math
from itertools import cycle

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, MaxNLocator

from assocmem.experiments.design import Experiment, Panel

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
_MARKERS = "os^Dv<>"


def figure_of(experiment: Experiment, summary: pl.DataFrame) -> Figure:
    """The panels side by side. A series keeps its colour from one to the next."""
    count = len(experiment.panels)
    across = 2 if count == 4 else min(count, 3)
    down = math.ceil(count / across)
    figure = Figure(figsize=(max(5.2 * across, 7), 4.1 * down), dpi=90, layout="constrained")
    figure.suptitle(experiment.title, fontweight="bold")
    names = summary["series"].unique(maintain_order=True)
    styles = dict(zip(names, cycle(zip(_COLOURS, _MARKERS, strict=True))))
    for position, panel in enumerate(experiment.panels, 1):
        points = summary.filter(pl.col("panel") == panel.title).sort("x")
        _draw(figure.add_subplot(down, across, position), panel, points, styles)
    return figure


def _draw(
    axes: Axes, panel: Panel, points: pl.DataFrame, styles: dict[str, tuple[str, str]]
) -> None:
    for name, (colour, marker) in styles.items():
        raw, verdict = (points.filter(series=name, kind=kind) for kind in ("raw", "verdict"))
        if len(raw):
            axes.plot(raw["x"], raw["mean"], color=colour, marker=marker, markersize=4, label=name)
            axes.fill_between(raw["x"], raw["low"], raw["high"], color=colour, alpha=0.15, lw=0)
            axes.plot(verdict["x"], verdict["mean"], ":", color=colour)
    if (points["kind"] == "verdict").any():
        axes.plot([], [], ":", color="0.3", label="after the verdict")
    for (label, curve), dashes in zip(panel.curves.items(), cycle(["--", "-.", ":"])):
        axes.plot(list(curve), list(curve.values()), dashes, color="0.2", lw=1.1, label=label)
    for label, x in panel.marks.items():
        axes.axvline(x, color="0.5", lw=1, label=label)
    axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
    if panel.log_x:
        axes.set_xscale("log")
        if points["x"].to_numpy().min(initial=1) >= 1:  # Sizes read better as 20 than as 2 × 10¹.
            axes.xaxis.set_major_formatter(LogFormatter())
            axes.xaxis.set_minor_formatter(LogFormatter(minor_thresholds=(2, 0.5)))
    else:
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    if panel.log_y:
        axes.set_yscale("log")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(fontsize="small", framealpha=0.8)
