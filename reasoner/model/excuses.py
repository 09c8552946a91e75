"""Stretches on which a user's rules may excuse a change, and so set a variable's chain aside.

An excused stretch weighs 1 for each next value; sharing that out is left to whoever knows the
rules. If a query cuts the stretch, the change is equally likely at each of its steps.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from grammar import show_name
from reasoner.arrays import Floats, Ints, log
from reasoner.errors import LimitError
from reasoner.model.points import Points
from reasoner.model.scenario import Scenario


class Judging(NamedTuple):
    """What an extension changes about the stretches on which surprises are judged."""

    excusable: Mapping[int, Ints] = {}
    """For some variables, the times after which a change may be excused."""
    relevant: Mapping[int, Ints] | None = None
    """If a query has added times, each variable's own."""
    asked: int | None = None
    """The query's first proposition. Its intervals are judged at no steps."""


class Excusal(NamedTuple):
    """One link of an excusable stretch."""

    point: int
    end: int
    """The point at which the stretch ends."""
    gate: int
    """The node that says that it is excused."""

    @property
    def scope(self) -> list[int]:
        """The nodes of its table."""
        return list(dict.fromkeys([self.point - 1, self.point, self.end, self.gate]))

    def table(self, own: Floats, points: Points) -> Floats:
        """Return its table, given that of the variable's own chain."""
        size = len(own)
        if self.point == self.end:
            return np.stack([own, np.zeros((size, size))], axis=2)
        start, time, end = points.times[[self.point - 1, self.point, self.end]].tolist()
        before, after, last = np.indices((size,) * 3)
        share = (time - start) / (end - start)
        excused = log(share * (after == last) + (1 - share) * (after == before))
        return np.stack([np.broadcast_to(own[..., None], excused.shape), excused], axis=3)


def excusals(scenario: Scenario, points: Points, stretches: Ints) -> Iterator[Excusal]:
    """Yield the links of some stretches, given as rows of variables, starts, ends and gates."""
    variables, starts, ends, gates = stretches
    firsts, lasts = points.find(variables, starts) + 1, points.find(variables, ends)
    for variable, first, last, gate in zip(
        *(c.tolist() for c in (variables, firsts, lasts, gates))
    ):
        if points.joint[first : last + 1].any():
            time = scenario.clock.text(scenario.clock.moment(points.times.item(first - 1)))
            raise LimitError(
                f"`{show_name(scenario.symbols.names[variable])}` cannot be excused after {time}, "
                "where it does not move by its own chain alone",
                None,
                "an action, a rule, a rate's `if`, or on a clock an interval, has a say there",
            )
        yield from (Excusal(point, last, gate) for point in range(first, last + 1))
