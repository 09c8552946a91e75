"""A packing as a linear program and as an integer one, for HiGHS.

Each hypothesis is a column, and each group one row: its members sum to at most 1.

>>> triangle = Packing.of([[0, 1], [1, 2], [0, 2]], 3, maximal=True)
>>> prices(triangle, np.array([2.0, 3.0, 4.0])).round(3).tolist()
[0.5, 2.5, 1.5]
>>> [own.tolist() for own, _ in heaviest_first(triangle, np.array([2.0, 3.0, 4.0]), 10**6)]
[[2], [1], [0]]
"""

import time
from collections.abc import Iterator

import highspy
import numpy as np

from reasoner.arrays import Floats, Ints, bounds, tally
from reasoner.hierarchy.packing.problem import Packing
from reasoner.run import checkpoint, running

_INFINITY = highspy.kHighsInf
_LEAST_NODES = 20  # Of branch and bound, however large the program.


def prices(packing: Packing, scores: Floats) -> Floats:
    """Return each group's dual price in the linear relaxation."""
    solver = _program(packing, scores, np.full(packing.size, _INFINITY), -_INFINITY)
    # An interior point prices out every hypothesis that no optimum has, where a vertex ties many.
    _run(solver, solver="ipx", run_crossover="off", presolve="off")
    duals: Floats = np.nan_to_num(np.maximum(-np.array(solver.getSolution().row_dual), 0))
    return duals if len(duals) == packing.group_count else np.zeros(packing.group_count)


def heaviest_first(packing: Packing, scores: Floats, budget: int) -> Iterator[tuple[Ints, bool]]:
    """Yield distinct sets without barred members, each with whether no later one is heavier.

    The `budget` for each is the nodes of branch and bound, times the size of the program. If it
    runs out before any set is found, the last item has the hypothesis -1.
    """
    size, allowed = packing.size, np.isfinite(scores)
    least = 1 if packing.maximal else -_INFINITY  # Then a further column fills each empty group.
    solver = _program(packing, np.where(allowed, scores, 0), allowed.astype(float), least)
    columns = np.arange(size, dtype=np.int32)
    solver.changeColsIntegrality(size, columns, np.ones(size, np.uint8))
    if packing.maximal:
        _require_maximal(solver, packing)
    nodes = budget // (size + len(packing.members))
    while True:
        _run(
            solver,
            mip_rel_gap=0.0,
            mip_abs_gap=1e-7,
            mip_max_nodes=min(_LEAST_NODES + nodes, 2**30),
        )
        status = solver.getModelStatus()
        if status == highspy.HighsModelStatus.kInfeasible:
            return
        if not solver.getSolution().value_valid:
            yield np.array([-1]), False
            return
        chosen = np.array(solver.getSolution().col_value[:size]) > 0.5
        proven = status == highspy.HighsModelStatus.kOptimal
        yield chosen.nonzero()[0], proven
        nodes = nodes if proven else 0  # Nothing after it can be proven either.
        # No maximal set includes another, so there it is enough that some member goes.
        signs = np.where(chosen, 1.0, 0.0 if packing.maximal else -1.0)
        own = columns[signs != 0]
        solver.addRow(-_INFINITY, float(chosen.sum() - 1), len(own), own, signs[own])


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
        options["time_limit"] = highs.getRunTime() + max(0.0, run.deadline - time.time()) + 0.01
    for name, value in options.items():
        highs.setOptionValue(name, value)
    highs.run()
    checkpoint()
