"""Draw the two pictures of docs/how-it-works.md."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import scipy.linalg

import assocmem as am
from assocmem.graph.ensembles import random_records, random_rules

HERE = Path(__file__).parent
SOUND, BROKEN, MENDED = "#dde3ea", "#f2a08f", "#9fd4a8"


def learning():
    records = random_records(random_rules(16, 96, 2), 110)
    panels = {
        "Records (the first 16)": records[:16],
        "A basis of the rules they obey: dense": scipy.linalg.null_space(records).T,
        "The same space, rotated and rounded: the rules": am.learn(records).matrix.toarray(),
    }
    figure, axes = plt.subplots(3, figsize=(7, 4.6), layout="constrained")
    for axis, (title, matrix) in zip(axes, panels.items(), strict=True):
        axis.imshow(matrix / np.abs(matrix).max(), cmap="RdBu", vmin=-1, vmax=1)
        axis.set(title=title, xticks=[], yticks=[])
    figure.savefig(HERE / "how-learning.png", dpi=100)


def recall():
    memory = am.Memory.from_equations(["total = net + tax", "net = gross - discount"])
    panels = {
        "Both rules miss by 800:\nonly net explains that": [120, 900, 20, 110, 10],
        "So net is restored": [120, 100, 20, 110, 10],
        "One rule misses: total or tax?\nNothing changes": [125, 100, 20, 110, 10],
    }
    places = [4, 2, 3, 1, 0]
    figure, axes = plt.subplots(1, 3, figsize=(10, 3.2), layout="constrained")
    for number, (axis, (title, record)) in enumerate(zip(axes, panels.items(), strict=True)):
        result = memory.recall(record)
        blamed = {*result.changes.column, *result.suspects.column}
        for rule, (gap, height) in enumerate(zip(memory.matrix @ record, (3, 1), strict=True)):
            for column in memory.matrix[[rule]].indices:
                axis.plot([0, 1], [places[column], height], color="grey")
            box = {"boxstyle": "square,pad=0.5", "fc": BROKEN if gap else SOUND, "lw": 0}
            axis.text(1, height, f"gap {gap:g}", ha="center", va="center", bbox=box)
        for column, name in enumerate(memory.columns):
            colour = (
                BROKEN if column in blamed else MENDED if (number, name) == (1, "net") else SOUND
            )
            box = {"boxstyle": "round,pad=0.4", "fc": colour, "lw": 0}
            axis.text(
                0, places[column], f"{name} {record[column]}", ha="center", va="center", bbox=box
            )
        axis.set(title=title, xlim=(-0.4, 1.4), ylim=(-0.5, 4.5))
        axis.axis("off")
    figure.savefig(HERE / "how-recall.png", dpi=100)


learning()
recall()
