"""The expander decoder of Mazumdar and Rawat's Fig. 1."""

from dataclasses import dataclass

import numpy as np

from assocmem.arrays import Floats
from assocmem.compiled import kernel
from assocmem.graph.edges import Edges
from assocmem.recall.decoders.l0 import commonest_ratio, subtract_error


@dataclass(frozen=True)
class Expander:
    """Move a cell when at least (1 - 2ε) of its rules agree on the same non-zero error.

    Unlike the printed text, it uses each column's actual degree, insists on a strict majority
    (so that every step mends more rules than it breaks), and takes the best move first.
    """

    epsilon: float = 0.25

    def __post_init__(self) -> None:
        if not 0 <= self.epsilon <= 0.25:
            raise ValueError(f"epsilon must lie between 0 and 1/4; got {self.epsilon}.")

    def estimate(self, edges: Edges, records: Floats, gaps: Floats, slack: Floats) -> Floats:
        degrees = np.diff(edges.column_start).astype(np.int64)
        quorum = np.maximum(np.ceil((1 - 2 * self.epsilon) * degrees - 1e-9), degrees // 2 + 1)
        errors = np.zeros(records.shape)
        _decode(edges, quorum, gaps.copy(), slack.copy(), errors)
        return errors


@kernel
def _decode(edges: Edges, quorum: Floats, all_gaps: Floats, slack: Floats, errors: Floats) -> None:
    failing = np.empty(len(quorum), np.int32)
    waiting = np.empty(len(quorum), np.uint32)
    for row in range(len(errors)):
        gaps, noise = all_gaps[row], slack[row]
        while True:
            failing[:] = 0
            count = 0
            for rule in range(len(gaps)):
                if abs(gaps[rule]) > noise[rule]:
                    for edge in range(edges.rule_start[rule], edges.rule_start[rule + 1]):
                        column = edges.rule_columns[edge]
                        failing[column] += 1
                        if failing[column] == quorum[column]:
                            waiting[count] = column
                            count += 1
            # Going down from unanimity makes the best moves first without sorting them.
            moved, dissent, closest = False, 0, 0
            while not moved and closest < len(gaps):
                dissent, closest = closest, len(gaps)
                for column in waiting[:count]:
                    degree = len(
                        edges.column_rules[
                            edges.column_start[column] : edges.column_start[column + 1]
                        ]
                    )
                    agreed, error, error_noise = commonest_ratio(edges, column, gaps, noise)
                    if agreed >= quorum[column] and degree - agreed <= dissent:
                        subtract_error(edges, column, error, error_noise, gaps, noise)
                        errors[row, column] += error
                        errors[row, column] *= abs(errors[row, column]) > 2 * error_noise
                        moved = True
                    elif agreed >= quorum[column]:
                        closest = min(closest, degree - agreed)
            if not moved:
                break
