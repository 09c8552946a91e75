"""Find every maximal box of candidates: the compact explanations.

A *box* is a set of windows, and covers each way of picking one default from every window. Slice the
candidates by their lowest default. A box is a run of slices times a box of what those slices have
in common, and it is maximal unless a slice next to the run has that box too. This is the recursion
that Coudert and Madre use for prime implicants, here for intervals.

>>> a_early, a_late, b_early, b_late = 1, 2, 4, 8
>>> found = [a_early | b_late, a_late | b_early, a_late | b_late]
>>> sorted(windows(box) for box in compact(found, a_early | b_early, 100).boxes)
[[(0, 1), (3, 3)], [(1, 1), (2, 3)]]
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations
from operator import or_
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Floats, Ints
from reasoner.engine.bits import members
from reasoner.run import checkpoint

Box = tuple[int, int]
"""The first defaults of its windows, and their last defaults."""

_Slice = frozenset[int]
_NOTHING: _Slice = frozenset()
_GAP = 0, 0, _NOTHING
_STEPS = 200  # Allowed for each candidate that may be listed.


class Cover(NamedTuple):
    """Boxes, and the candidates that they cover: those of box i start at `covered[starts[i]]`."""

    boxes: list[Box]
    covered: Ints
    starts: Ints

    def weigh(self, log_weights: Floats) -> Floats:
        """Return each box's weight, given each candidate's."""
        return np.logaddexp.reduceat(log_weights[self.covered], self.starts)


class _Run(NamedTuple):
    """A window of lowest defaults, what its slices share, and what of that its neighbours have."""

    first: int
    last: int
    shared: _Slice
    left: _Slice
    right: _Slice


def windows(box: Box) -> list[tuple[int, int]]:
    """Return the first and last default of each window."""
    firsts = members(box[0])
    return list(zip(firsts, firsts if box[0] == box[1] else members(box[1])))


def picks(box: Box) -> list[int]:
    """Return the sets of defaults that a box covers."""
    firsts, lasts = box
    single = firsts & lasts
    firsts, lasts, sets = firsts ^ single, lasts ^ single, [single]
    while firsts:
        first, last = firsts & -firsts, lasts & -lasts
        firsts, lasts = firsts ^ first, lasts ^ last
        options = [1 << i for i in range(first.bit_length() - 1, last.bit_length())]
        sets = [defaults | option for defaults in sets for option in options]
    return sets


def overlap(boxes: Sequence[Box]) -> bool:
    """Tell whether two of the boxes cover one set."""
    ends = [np.array(windows(box), np.int64).reshape(-1, 2) for box in boxes]
    return any(
        len(one) == len(other) and ((one[:, 0] <= other[:, 1]) & (other[:, 0] <= one[:, 1])).all()
        for one, other in combinations(ends, 2)
    )


def singly(candidates: Sequence[int]) -> Cover:
    """Return each candidate as a box of its own."""
    indices = np.arange(len(candidates))
    return Cover(list(zip(candidates, candidates)), indices, indices)


def cover(boxes: list[Box], candidates: Sequence[int], budget: float = np.inf) -> Cover | None:
    """Look up what each box covers, unless that comes to more than `budget` candidates."""
    index = dict(zip(candidates, range(len(candidates)))).__getitem__
    covered: list[int] = []
    starts = []
    for box in boxes:
        starts.append(len(covered))
        covered += map(index, picks(box))
        if len(covered) > budget:
            return None
    return Cover(boxes, np.array(covered), np.array(starts))


def compact(candidates: Sequence[int], joins: int, limit: int) -> Cover | None:
    """Return the maximal boxes, or `None` if they take more work than `limit` pays for.

    A default in `joins` may share a window with the next one.
    """
    if not _joinable(candidates, joins):
        return singly(candidates)
    budget = _STEPS * limit
    # Go down level by level to find the slices that matter, then back up to solve them.
    levels: list[dict[_Slice, list[_Run] | None]] = []
    everything = frozenset(candidates)
    wanted = {everything}
    while wanted:
        level: dict[_Slice, list[_Run] | None] = {}
        levels.append(level)
        following: set[_Slice] = set()
        for sets in wanted:
            if len(sets) < 2 or not _joinable(sets, joins):
                level[sets] = None
                continue
            checkpoint("merging candidates into compact explanations")
            level[sets] = runs = []
            for run in _runs(sets, joins):
                runs.append(run)
                following.update(run[2:])
                if (budget := budget - len(run.shared)) < 0:
                    return None
        wanted = following

    below: dict[_Slice, list[Box]] = {}
    while levels:
        checkpoint()
        solved = {}
        for sets, planned in levels.pop().items():
            solved[sets] = boxes = [] if planned else list(zip(sets, sets))
            for first, last, shared, left, right in planned or ():
                rests = below[shared]
                if left or right:
                    rests = list(set(rests).difference(below[left], below[right]))
                boxes += [(firsts | first, lasts | last) for firsts, lasts in rests]
            if (budget := budget - len(boxes)) < 0:
                return None
        below = solved
    return cover(below[everything], candidates, budget)


def _joinable(sets: Sequence[int] | _Slice, joins: int) -> int:
    present = reduce(or_, sets, 0)
    return joins & present & present >> 1


def _runs(sets: _Slice, joins: int) -> Iterator[_Run]:
    """Yield each run of slices whose common part is not all in a neighbouring slice."""
    by_lowest: dict[int, list[int]] = {}
    for defaults in sets:
        lowest = defaults & -defaults
        by_lowest.setdefault(lowest, []).append(defaults ^ lowest)
    # Equal neighbours always go together. An empty slice stands wherever a window cannot go on.
    row = [_GAP]
    for lowest in sorted(by_lowest):
        own = frozenset(by_lowest[lowest])
        first, last, previous = row[-1]
        if not lowest >> 1 & last & joins:
            row += _GAP, (lowest, lowest, own)
        elif own == previous:
            row[-1] = first, lowest, own
        else:
            row.append((lowest, lowest, own))
    row.append(_GAP)
    for i, (first, _, shared) in enumerate(row):
        j = i
        while shared and len(left := shared & row[i - 1][2]) < len(shared):
            right = shared & row[j + 1][2]
            if len(right) < len(shared):
                yield _Run(first, row[j][1], shared, left, right)
            shared, j = right, j + 1
