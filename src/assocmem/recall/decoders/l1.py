"""Basis pursuit: the errors of least l1 norm, by linear programming."""

from dataclasses import dataclass

import highspy
import numpy as np

from assocmem.arrays import Floats
from assocmem.graph.edges import Edges

# HiGHS works to 1e-7 on gaps scaled to 1, so smaller errors are its own noise.
_SOLVER_NOISE = 1e-9


@dataclass(frozen=True)
class L1:
    """Minimise Σ|error| while every rule holds within its slack."""

    def estimate(self, edges: Edges, records: Floats, gaps: Floats, slack: Floats) -> Floats:
        rules, columns = gaps.shape[1], records.shape[1]
        norms = np.maximum.reduceat(np.abs(edges.rule_weights), edges.rule_start[:-1].astype(int))
        solver = _solver(edges, norms)
        errors = np.zeros(records.shape)
        for row, (gap, room) in enumerate(zip(gaps / norms, slack / norms, strict=True)):
            scale = np.abs(gap).max()
            if not 0 < scale < np.inf:
                continue
            solver.clearSolver()  # A warm start would let one record's result depend on another.
            bounds = (gap - room) / scale, (gap + room) / scale
            solver.changeRowsBounds(rules, np.arange(rules, dtype=np.int32), *bounds)
            solver.run()
            if solver.getModelStatus() == highspy.HighsModelStatus.kOptimal:
                parts = np.asarray(solver.getSolution().col_value)
                error = parts[:columns] - parts[columns:]
                errors[row] = scale * error * (np.abs(error) > _SOLVER_NOISE)
        return errors


def _solver(edges: Edges, norms: Floats) -> highspy.Highs:
    """The program over the positive and negative parts of each error, less its row bounds."""
    start, columns = edges.column_start.astype(np.int32), 2 * (len(edges.column_start) - 1)
    weights = edges.column_weights / norms[edges.column_rules]
    program = highspy.HighsLp()
    program.num_row_, program.num_col_ = len(norms), columns
    program.col_cost_ = np.ones(columns)
    program.col_lower_, program.col_upper_ = np.zeros(columns), np.full(columns, np.inf)
    program.row_lower_ = program.row_upper_ = np.zeros(len(norms))
    program.a_matrix_.start_ = np.append(start[:-1], start + start[-1])
    program.a_matrix_.index_ = np.tile(edges.column_rules.astype(np.int32), 2)
    program.a_matrix_.value_ = np.append(weights, -weights)
    solver = highspy.Highs()
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("presolve", "off")
    solver.passModel(program)
    return solver
