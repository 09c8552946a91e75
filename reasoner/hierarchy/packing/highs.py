"""A packing as a linear program and as an integer one, for HiGHS.

Each hypothesis is a column, and each group one row: its members sum to at most 1.

>>> triangle = Packing.of([[0, 1], [1, 2], [0, 2]], 3, maximal=True)
>>> prices(triangle, np.array([2.0, 3.0, 4.0])).round(3).tolist()
[0.5, 2.5, 1.5]
>>> IntegerProgram(triangle, np.array([2.0, 3.0, 4.0])).heaviest(10**6)
(array([2]), True)
"""

import math
import time

import highspy
import numpy as np

from reasoner.arrays import Floats, Ints, bounds, tally
from reasoner.hierarchy.packing.problem import Packing
from reasoner.run import checkpoint, running

_INFINITY = highspy.kHighsInf
_FINISHED = highspy.HighsModelStatus.kOptimal, highspy.HighsModelStatus.kInfeasible
_EXACT: dict[str, float | str] = {
    "mip_rel_gap": 0.0,
    "mip_abs_gap": 1e-7,
    # On a packing these take most of the time, and branching finds the same sets without them.
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_heuristic_run_feasibility_jump": False,
    "mip_allow_restart": False,
    "mip_pscost_minreliable": 0,
    "presolve": "off",
}
_LEAST_NODES = 20  # Of branch and bound, however large the program.


def prices(packing: Packing, scores: Floats) -> Floats:
    """Return each group's dual price in the linear relaxation."""
    solver = _program(packing, scores, np.full(packing.size, _INFINITY), -_INFINITY)
    # An interior point prices out every hypothesis that no optimum has, where a vertex ties many.
    _run(solver, solver="ipx", run_crossover="off", presolve="off")
    duals: Floats = np.nan_to_num(np.maximum(-np.array(solver.getSolution().row_dual), 0))
    return duals if len(duals) == packing.group_count else np.zeros(packing.group_count)


class IntegerProgram:
    """The sets of a packing that have no barred member, and that have not been excluded."""

    def __init__(self, packing: Packing, scores: Floats) -> None:
        self._packing, allowed = packing, np.isfinite(scores)
        least = 1 if packing.maximal else -_INFINITY  # Then a further column fills an empty group.
        self._solver = _program(packing, np.where(allowed, scores, 0), allowed.astype(float), least)
        self._columns = np.arange(packing.size, dtype=np.int32)
        self._solver.changeColsIntegrality(
            packing.size, self._columns, np.ones(packing.size, np.uint8)
        )
        if packing.maximal:
            _require_maximal(self._solver, packing)

    def heaviest(self, budget: int, above: float = -math.inf) -> tuple[Ints | None, bool]:
        """Return the heaviest set found `above` a weight, and whether none is heavier.

        The `budget` is the nodes of branch and bound, times the size of the program.
        """
        solver, size = self._solver, self._packing.size
        nodes = min(_LEAST_NODES + budget // (size + len(self._packing.members)), 2**30)
        _run(solver, **_EXACT, mip_max_nodes=nodes, objective_bound=-above)
        proven = solver.getModelStatus() in _FINISHED
        if not solver.getSolution().value_valid or -solver.getObjectiveValue() <= above:
            return None, proven
        return (np.array(solver.getSolution().col_value[:size]) > 0.5).nonzero()[0], proven

    def exclude(self, chosen: Ints) -> None:
        """Rule out one set. No maximal set includes another, so there it is enough to lose one."""
        signs = np.full(self._packing.size, 0.0 if self._packing.maximal else -1.0)
        signs[chosen] = 1
        own = self._columns[signs != 0]
        self._solver.addRow(-_INFINITY, len(chosen) - 1.0, len(own), own, signs[own])


def _program(packing: Packing, scores: Floats, upper: Floats, least: float) -> highspy.Highs:
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    solver.setOptionValue("output_flag", False)
    solver.addVars(packing.size, np.zeros(packing.size), upper)
    solver.changeColsCost(packing.size, np.arange(packing.size, dtype=np.int32), -scores)
    _add_rows(solver, packing.groups, packing.members, np.ones(len(packing.groups)), least, 1)
    return solver


def _require_maximal(solver: highspy.Highs, packing: Packing) -> None:
    """Give each group a column that says it is empty. No hypothesis may have only empty groups."""
    size, count = packing.size, packing.group_count
    rows = np.arange(count, dtype=np.int32)
    zeros, ones = np.zeros(count), np.ones(count)
    solver.addCols(count, zeros, zeros, ones, count, rows, rows, ones)
    # Of k groups, at most k - 1 are empty, and none if it is chosen. That tightens the relaxation.
    own, degrees = np.arange(size), tally(packing.members, np.ones(len(packing.members)), size) - 1
    _add_rows(
        solver,
        np.append(packing.members, own),
        np.append(size + packing.groups, own),
        np.append(np.ones(len(packing.members)), degrees),
        -_INFINITY,
        degrees,
    )


def _add_rows(
    solver: highspy.Highs,
    rows: Ints,
    columns: Ints,
    values: Floats,
    lower: float,
    upper: Floats | float,
) -> None:
    order, starts = rows.argsort(kind="stable"), bounds(np.bincount(rows))[:-1]
    zeros = np.zeros(len(starts))
    indices = starts.astype(np.int32), columns[order].astype(np.int32)
    solver.addRows(len(starts), zeros + lower, zeros + upper, len(rows), *indices, values[order])


def _run(highs: highspy.Highs, /, **options: str | float) -> None:
    with running() as run:  # Only the user's deadline is timed, and passing it is reported.
        options["time_limit"] = max(0.0, run.deadline - time.time()) + 0.01
    for name, value in options.items():
        highs.setOptionValue(name, value)
    highs.run()
    checkpoint()
