"""A scenario unrolled on relevant times, which is where every temporal peer starts.

A *point* is a fluent at one of its relevant times, numbered from 1. A *step* joins two consecutive
points of one fluent. The chains are symmetric, so a history's weight is, up to a constant, the
product of the odds of the steps across which the value changes.

>>> trellis = unroll({"rates": [0.25], "observations": [[0, [[1]]], [2, [[-1]]]]})
>>> trellis.clauses, trellis.steps
([[1], [-2]], [Step(before=1, after=2, change=0.375)])
"""

import heapq
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from benchmarks.peers.exchange import TOP, Answer


class Step(NamedTuple):
    """Two points, and the probability that their values differ."""

    before: int
    after: int
    change: float

    @property
    def cost(self) -> float:
        """The log-odds against a change."""
        return math.log((1 - self.change) / self.change)


class Trellis(NamedTuple):
    """The number of each `(fluent, time)`, in time order, and clauses and steps over them."""

    points: dict[tuple[int, int], int]
    clauses: list[list[int]]
    steps: list[Step]

    def cost(self, true: set[int]) -> float:
        """Return the cost of the history in which exactly the points in `true` hold."""
        return math.fsum(s.cost for s in self.steps if (s.before in true) != (s.after in true))

    def rank(self, candidates: Iterable[Sequence[int]]) -> Answer:
        """Count and score candidates, each given as indices into `steps`."""
        cost_of = [step.cost for step in self.steps].__getitem__
        costs = [sum(map(cost_of, candidate)) for candidate in candidates]
        best = heapq.nsmallest(TOP, costs)
        return {"count": len(costs), "costs": best}


def unroll(scenario: Any) -> Trellis:
    """Unroll the JSON form of a `workloads.scenario.Scenario`."""
    trellis = Trellis({}, [], [])
    points, rates = trellis.points, scenario["rates"]
    latest: dict[int, int] = {}

    def point(fluent: int, time: int) -> int:
        if (fluent, time) not in points:
            points[fluent, time] = len(points) + 1
            if (previous := latest.get(fluent)) is not None:
                change = (1 - (1 - 2 * rates[fluent - 1]) ** (time - previous)) / 2
                trellis.steps.append(Step(points[fluent, previous], len(points), change))
            latest[fluent] = time
        return points[fluent, time]

    for time, clauses in sorted(scenario["observations"], key=lambda observation: observation[0]):
        for clause in clauses:
            trellis.clauses.append([point(n, time) if n > 0 else -point(-n, time) for n in clause])
    return trellis
