"""A *point* is a variable at one of its relevant times."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from reasoner.arrays import NO_INTS, Bools, Ints, firsts, groups, unique
from reasoner.model.transitions import Steps


class Points(NamedTuple):
    """The points, by variable and then by time."""

    variables: Ints
    times: Ints
    linked: Bools
    """Its value tends to be that of the point before."""
    held: Bools
    """An interval holds its value all the way from the point before."""
    joint: Bools
    """A group's table weighs the way there from the point before."""
    dependent: Bools
    """Actions or other variables have a say in that, so its own chain rules nothing out."""
    standing_in: Bools
    """It is inside a shortened segment, where it stands for many steps."""

    def gaps(self, points: Ints | slice) -> Steps:
        """Return the steps to each point from the one before, or else from time 0.

        A slice starts at a variable's first point.
        """
        if isinstance(points, slice):
            gaps, first = np.diff(self.times[points], prepend=0), firsts(self.variables[points])
            gaps[first] = np.maximum(self.times[points][first], 0)
            return gaps.view(np.uint64)
        time = self.times[points]
        same = (self.variables[points - 1] == self.variables[points]) & (points > 0)
        return np.where(same, time - self.times[points - 1], np.maximum(time, 0)).view(np.uint64)

    def of(self, variable: int) -> range:
        """Return a variable's points."""
        return range(*self.variables.searchsorted([variable, variable + 1]).tolist())

    def times_of(self, variables: Iterable[int]) -> Ints:
        """Return the times at which any of these variables has a point."""
        times = (self.times[own.start : own.stop] for own in map(self.of, variables))
        return unique(np.concatenate([NO_INTS, *times]))

    def at(self, variable: int, times: Ints) -> Ints:
        """Return a variable's point at each of these times, or else its next one."""
        own = self.of(variable)
        return own.start + self.times[own.start : own.stop].searchsorted(times)

    def find(self, variables: Ints, times: Ints) -> Ints:
        """Return the same for a variable in each row."""
        found = np.zeros(len(times), np.int64)
        for variable, rows in groups(variables):
            found[rows] = self.at(variable, times[rows])
        return found
