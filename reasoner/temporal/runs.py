"""A box on shortened segments, as a pattern that can be stretched to their real lengths.

Within a segment, a box is a row of *runs*: cells in which the same windows are open. A run with at
least as many cells as windows already has every order of their changes, so it may take any number
of steps. Boxes with the same runs are one *pattern*, and patterns whose windows come in the same
order are one *family*.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from reasoner.engine.compaction import Box, windows
from reasoner.model.segments import CELLS

Position = tuple[int, int]
"""A segment, and one of its cells."""

_ROUNDS = 50  # Of moving each cut in turn. A few are enough unless cuts crowd each other.


class Run(NamedTuple):
    """Some windows, by their places in a box, and how many cells they are open together."""

    open: tuple[int, ...]
    cells: int


class Pattern:
    """The runs of a box in each segment."""

    def __init__(
        self, box: Box, positions: Mapping[int, Position], segments: int, compact: bool
    ) -> None:
        self.box, self.windows, self._compact = box, windows(box), compact
        cells: list[list[list[int]]] = [[[] for _ in range(CELLS)] for _ in range(segments)]
        for i, (first, last) in enumerate(self.windows):
            for default in filter(positions.__contains__, range(first, last + 1)):
                segment, cell = positions[default]
                cells[segment][cell].append(i)
        self.runs = [
            [Run(tuple(own), len(list(run))) for own, run in groupby(row)] for row in cells
        ]
        self.ends = [(positions.get(first), positions.get(last)) for first, last in self.windows]
        # Defaults of one value are consecutive, so that of a segment's first cell names them all.
        self._outline = tuple(
            default - position[1] if position else ~default
            for window, ends in zip(self.windows, self.ends)
            for default, position in zip(window, ends)
        )

    def stretches(self, run: Run) -> bool:
        """Tell whether a run may take any number of steps. A candidate's changes take one each."""
        return run.cells >= len(run.open) if self._compact else not run.open

    @property
    def key(self) -> Hashable:
        """What boxes of one pattern share."""
        return self._outline, tuple(tuple(run.open for run in runs) for runs in self.runs)

    @property
    def moments(self) -> tuple[Hashable, list[int]]:
        """What candidates with the same changes in the same order share, and how many steps of
        each segment have a change."""
        busy = tuple(tuple(run.open for run in runs if run.open) for runs in self.runs)
        return (self._outline, busy), list(map(len, busy))

    def order(self) -> list[tuple[int, int, bool]]:
        """Return the pairs of windows of which one ends before, or as, the other starts in the
        same segment, and whether it is before."""
        starting = defaultdict(list)
        for j, (first, _) in enumerate(self.ends):
            if first:
                starting[first[0]].append((j, first[1]))
        return [
            (i, j, last[1] < cell)
            for i, (_, last) in enumerate(self.ends)
            if last
            for j, cell in starting[last[0]]
            if i != j and last[1] <= cell
        ]

    @property
    def family(self) -> Hashable:
        """What patterns of one family share."""
        return self._outline, tuple(self.order())


def count_candidates(patterns: Sequence[Pattern], lengths: Sequence[int]) -> int | None:
    """Return how many candidates all of these stand for, unless some order is tied to its cells."""
    orders = Counter((key, tuple(steps)) for key, steps in (own.moments for own in patterns))
    if any(
        seen != math.prod(math.comb(CELLS, j) for j in steps) for (_, steps), seen in orders.items()
    ):
        return None
    return sum(math.prod(map(math.comb, lengths, steps)) for _, steps in orders)


def count_boxes(patterns: Sequence[Pattern], lengths: Sequence[int]) -> int | None:
    """Return how many compact explanations all of these stand for, if the cells had room to show.

    A pattern has one for each way to share out a segment's spare steps among the runs that stretch.
    """
    alike = defaultdict(list)
    for pattern in patterns:
        alike[pattern.key].append(pattern)
    total = 0
    for boxes in alike.values():
        seen = real = 1
        for segment, length in enumerate(lengths):
            runs = list(zip(*(box.runs[segment] for box in boxes)))
            least = sum(min(run.cells for run in own) for own in runs)
            free = sum(any(map(boxes[0].stretches, own)) for own in runs)
            if not free or len(runs) >= CELLS - 1:
                return None
            spare = CELLS - least
            if free > 1 and not spare:
                return None
            seen *= math.comb(spare + free - 1, spare)
            real *= math.comb(length - least + free - 1, free - 1)
        if seen != len(boxes):
            return None
        total += real
    return total


class Slope(NamedTuple):
    """A window in real time, before any cut is moved."""

    start: int
    end: int
    gain: float
    """What a history gains in log-weight when the change comes one step later."""


def stretch(
    pattern: Pattern, slopes: Sequence[Slope], times: Sequence[Sequence[int]]
) -> tuple[float, list[list[int]]] | None:
    """Give each run the length that makes the box heaviest, if every segment has one that stretches.

    `times` are those of each segment's cells. Return a log-weight, up to a constant of the family,
    and the new times, in which a run's first cell has all of its steps.
    """
    cuts, moves = [], []
    for segment, (runs, own) in enumerate(zip(pattern.runs, times)):
        free = [i for i, run in enumerate(runs) if pattern.stretches(run)]
        if not free:
            return None
        lengths = [run.cells for run in runs]
        spare = own[-1] - own[0] - sum(lengths) + sum(lengths[i] for i in free)
        for rank, i in enumerate(free):
            lengths[i] = spare * (rank + 1) // len(free) - spare * rank // len(free)
        cuts.append([*accumulate(lengths, initial=own[0])])
        moves += [(segment, i, j) for i, j in zip(free, free[1:])]  # noqa: RUF007
    run_of = [[i for i, run in enumerate(runs) for _ in range(run.cells)] for runs in pattern.runs]

    def log_weight(window: int) -> float:
        (start, end, gain), (first, last) = slopes[window], pattern.ends[window]
        start = cuts[first[0]][run_of[first[0]][first[1]]] if first else start
        end = cuts[last[0]][run_of[last[0]][last[1]] + 1] if last else end
        width, rate = end - start, abs(gain)
        spread = math.expm1(-rate * width) / math.expm1(-rate) if rate else width
        return gain * (end if gain > 0 else start + 1) + math.log(spread)

    for _ in range(_ROUNDS):
        gained = 0.0
        for segment, i, j in moves:
            own, before = cuts[segment], cuts[segment][i + 1 : j + 1]
            touched = {window for run in pattern.runs[segment][i : j + 1] for window in run.open}

            def moved(
                by: int,
                own: list[int] = own,
                before: list[int] = before,
                at: slice = slice(i + 1, j + 1),
                touched: set[int] = touched,
            ) -> float:
                own[at] = [time + by for time in before]
                return sum(map(log_weight, touched))

            low, high = own[i] + 1 - own[i + 1], own[j + 1] - 1 - own[j]
            while high - low > 2:  # The log-weight is concave in each cut.
                left, right = low + (high - low) // 3, high - (high - low) // 3
                low, high = (left + 1, high) if moved(left) < moved(right) else (low, right - 1)
            best = max(range(low, high + 1), key=moved)
            gain = moved(best) - moved(0)
            if gain > 1e-12:
                gained += gain
                moved(best)
        if gained < 1e-6:
            break
    total = sum(map(log_weight, range(len(slopes))))
    return total, [[own[0], *(own[run + 1] for run in runs)] for own, runs in zip(cuts, run_of)]
