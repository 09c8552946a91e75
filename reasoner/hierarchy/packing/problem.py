"""A set packing: choose hypotheses, at most one from each group.

Each hypothesis has a *score*, a natural logarithm, and a set weighs the sum of its scores. Where a
function says so, a score of minus infinity *bars* a hypothesis: it is never chosen, though a
maximal set must still have something that conflicts with it.

>>> path = Packing.of([[0, 1], [1, 2]], 3, maximal=True)
>>> path.blocked(np.array([0])).tolist(), path.greedy(np.array([2.0, 3.0, 2.0])).tolist()
([True, True, False], [1])
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Bools, Floats, Ints, bounds, components, firsts, groups, ranges
from reasoner.model.model import FALSE, Clauses, Literals


class Solved(NamedTuple):
    """What one route found out about a packing's sets."""

    sets: list[Ints]
    """The heaviest."""
    proven: bool = True
    number: int | None = None
    log_total: float | None = None
    marginals: Floats | None = None
    uneven: bool = False
    """Sets are known to differ in size."""


@dataclass(frozen=True, eq=False)
class Packing:
    """Groups of hypotheses, with a row for each member of each group, sorted by group."""

    groups: Ints
    members: Ints
    ranks: Ints
    """For each hypothesis, its place in an order that may well keep rivals close."""
    maximal: bool
    """Only the sets to which nothing can be added count."""

    @classmethod
    def of(cls, listed: Sequence[Sequence[int]], size: int, maximal: bool) -> "Packing":
        """Return the packing of so many hypotheses under these groups."""
        numbers = np.arange(len(listed)).repeat(list(map(len, listed)))
        members = np.fromiter(chain.from_iterable(listed), np.int64, len(numbers))
        return cls(numbers, members, np.arange(size), maximal)

    @property
    def size(self) -> int:
        """The number of hypotheses."""
        return len(self.ranks)

    @cached_property
    def starts(self) -> Ints:
        """Where each group's rows start, and where the last one's end."""
        return bounds(np.bincount(self.groups))

    @property
    def group_count(self) -> int:
        """The number of groups."""
        return len(self.starts) - 1

    @cached_property
    def by_member(self) -> tuple[Ints, Ints]:
        """The groups of one hypothesis after another, and where each one's start."""
        order = self.members.argsort(kind="stable")
        return self.groups[order], bounds(np.bincount(self.members, minlength=self.size))

    @cached_property
    def memberships(self) -> list[list[int]]:
        """The groups of each hypothesis."""
        flat, starts = (column.tolist() for column in self.by_member)
        return [flat[start:stop] for start, stop in pairwise(starts)]

    def groups_of(self, hypotheses: Ints) -> tuple[Ints, Ints]:
        """Return a row for each group of each of these: the group, and its place among them."""
        flat, starts = self.by_member
        counts = starts[hypotheses + 1] - starts[hypotheses]
        return flat[ranges(starts[hypotheses], counts)], np.arange(len(counts)).repeat(counts)

    def members_of(self, numbers: Ints) -> Ints:
        """Return the members of these groups, one group after another."""
        starts = self.starts[numbers]
        return self.members[ranges(starts, self.starts[numbers + 1] - starts)]

    def blocked(self, chosen: Ints) -> Bools:
        """Mark these hypotheses, and all that conflict with them."""
        marked = np.zeros(self.size, np.bool_)
        marked[chosen] = marked[self.members_of(self.groups_of(chosen)[0])] = True
        return marked

    def among(self, kept: Ints) -> "Packing":
        """Return the packing of some hypotheses alone, numbered in the order given."""
        numbers, members = self.groups_of(kept)
        order = numbers.argsort(kind="stable")
        fresh = firsts(numbers[order])
        contested = ~(fresh & np.append(fresh[1:], True))
        renumbered = fresh[contested].cumsum() - 1
        return Packing(renumbered, members[order][contested], self.ranks[kept], self.maximal)

    def pieces(self, kept: Ints) -> Iterator[Ints]:
        """Split some hypotheses into those that conflicts connect."""
        rest = self.among(kept)
        first = rest.members[rest.starts[rest.groups]]
        for _, rows in groups(components(rest.size, rest.members, first)):
            yield kept[rows]

    def as_clauses(self) -> Clauses:
        """Return a clause for each group, which says only that not all of its members hold."""
        literals = Literals(self.groups, self.members, 0 * self.members + FALSE)
        return Clauses(literals, np.zeros(self.group_count, np.bool_))

    def greedy(self, scores: Floats, holds: Callable[[list[int]], bool] | None = None) -> Ints:
        """Take each hypothesis that fits with those taken, the strongest first.

        With `holds`, each set on the way must pass that test too.
        """
        taken, used = list[int](), set[int]()
        # Where only rounding tells two scores apart, the lower number goes first.
        for i in np.argsort(-np.round(scores, 11), kind="stable").tolist():
            if used.isdisjoint(own := self.memberships[i]) and (not holds or holds([*taken, i])):
                taken.append(i)
                used.update(own)
        return np.array(sorted(taken), np.int64)


def finite(scores: Floats) -> Floats:
    """Replace the logarithm of 0, so that a set which has it ranks below all that do not."""
    possible = np.isfinite(scores)
    return np.where(possible, scores, -2 * np.abs(scores[possible]).sum() - 1)
