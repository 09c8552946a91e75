"""Find the best set of optional hypotheses with HiGHS, with its presolve `on` or `off`."""

import math
import sys
from itertools import accumulate, chain
from typing import Any

import highspy
import numpy as np

from benchmarks.peers.exchange import deliver, problem


def interpretation(graph: Any, presolve: str) -> float:
    """Return the cost of the best set without a conflict."""
    costs, groups = -np.log(graph["weights"]), [own for own in graph["groups"] if len(own) > 1]
    size, count = len(costs), len(groups)
    solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    for option in ("output_flag", False), ("mip_rel_gap", 0.0), ("presolve", presolve):
        solver.setOptionValue(*option)
    columns = np.arange(size, dtype=np.int32)
    solver.addVars(size, np.zeros(size), np.ones(size))
    solver.changeColsCost(size, columns, costs)
    solver.changeColsIntegrality(size, columns, np.ones(size, np.uint8))
    members = np.fromiter(chain.from_iterable(groups), np.int32)
    starts = np.fromiter(accumulate(map(len, groups), initial=0), np.int32, count)
    limits = np.full(count, -highspy.kHighsInf), np.ones(count)
    solver.addRows(count, *limits, len(members), starts, members, np.ones(len(members)))
    solver.run()
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        sys.exit("HiGHS proved no optimum")
    return math.fsum(costs[np.array(solver.getSolution().col_value) > 0.5])


if __name__ == "__main__":
    deliver({"costs": [interpretation(problem(), sys.argv[1])]})
