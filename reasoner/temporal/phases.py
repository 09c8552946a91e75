"""A box on shortened segments, in a form that can be stretched to their real lengths.

Within a segment, a box is a row of *phases*: cells in which the same windows are open. A phase with
at least as many cells as windows already has every order of their changes, so it may take any
number of steps. Boxes with the same phases have one *phasing*, and phasings whose windows come in
the same order are one *family*.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from reasoner.engine.compaction import Box, windows
from reasoner.model.segments import CELLS

Position = tuple[int, int]
"""A segment, and one of its cells."""

_ROUNDS = 50  # Of moving each cut in turn. A few are enough unless cuts crowd each other.


class Phase(NamedTuple):
    """Some windows, by their places in a box, and how many cells they are open together."""

    open: tuple[int, ...]
    cells: int


class Phasing:
    """The phases of a box in each segment."""

    def __init__(
        self, box: Box, positions: Mapping[int, Position], segments: int, compact: bool
    ) -> None:
        self.box, self.windows, self._compact = box, windows(box), compact
        cells: list[list[list[int]]] = [[[] for _ in range(CELLS)] for _ in range(segments)]
        for i, (first, last) in enumerate(self.windows):
            for default in filter(positions.__contains__, range(first, last + 1)):
                segment, cell = positions[default]
                cells[segment][cell].append(i)
        self.phases = [
            [Phase(tuple(own), len(list(phase))) for own, phase in groupby(row)] for row in cells
        ]
        self.ends = [(positions.get(first), positions.get(last)) for first, last in self.windows]
        # Defaults of one value are consecutive, so that of a segment's first cell names them all.
        self._outline = tuple(
            default - position[1] if position else ~default
            for window, ends in zip(self.windows, self.ends)
            for default, position in zip(window, ends)
        )

    def stretches(self, phase: Phase) -> bool:
        """Tell whether a phase may take any number of steps. A candidate's change takes one."""
        return phase.cells >= len(phase.open) if self._compact else not phase.open

    @property
    def slack(self) -> int:
        """How many phases may."""
        return sum(self.stretches(phase) for phases in self.phases for phase in phases)

    @property
    def key(self) -> Hashable:
        """What boxes of one phasing share."""
        return self._outline, tuple(tuple(phase.open for phase in phases) for phases in self.phases)

    @property
    def moments(self) -> tuple[Hashable, list[int]]:
        """What candidates with the same changes in the same order share, and how many steps of
        each segment have a change."""
        busy = tuple(tuple(phase.open for phase in phases if phase.open) for phases in self.phases)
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
        """What phasings of one family share."""
        return self._outline, tuple(self.order())


def count_candidates(phasings: Sequence[Phasing], lengths: Sequence[int]) -> int | None:
    """Return how many candidates all of these stand for, unless some order is tied to its cells."""
    orders = Counter((key, tuple(steps)) for key, steps in (own.moments for own in phasings))
    if any(
        seen != math.prod(math.comb(CELLS, j) for j in steps) for (_, steps), seen in orders.items()
    ):
        return None
    return sum(math.prod(map(math.comb, lengths, steps)) for _, steps in orders)


def count_boxes(phasings: Sequence[Phasing], lengths: Sequence[int]) -> int | None:
    """Return how many compact explanations all of these stand for, if the cells had room to show.

    A phasing has one for each way to share a segment's spare steps among the phases that stretch.
    """
    alike = defaultdict(list)
    for phasing in phasings:
        alike[phasing.key].append(phasing)
    total = 0
    for boxes in alike.values():
        seen = real = 1
        for segment, length in enumerate(lengths):
            phases = list(zip(*(box.phases[segment] for box in boxes)))
            least = sum(min(phase.cells for phase in own) for own in phases)
            free = sum(any(map(boxes[0].stretches, own)) for own in phases)
            if not free or len(phases) >= CELLS - 1:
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
    phasing: Phasing, slopes: Sequence[Slope], times: Sequence[Sequence[int]]
) -> tuple[float, list[list[int]]] | None:
    """Give each phase the length that makes the box heaviest, if each segment can stretch.

    `times` are those of each segment's cells. Return a log-weight, up to a constant of the family,
    and the new times, in which a phase's first cell has all of its steps.
    """
    cuts, moves = [], []
    for segment, (phases, own) in enumerate(zip(phasing.phases, times)):
        free = [i for i, phase in enumerate(phases) if phasing.stretches(phase)]
        if not free:
            return None
        lengths = [phase.cells for phase in phases]
        spare = own[-1] - own[0] - sum(lengths) + sum(lengths[i] for i in free)
        for rank, i in enumerate(free):
            lengths[i] = spare * (rank + 1) // len(free) - spare * rank // len(free)
        cuts.append([*accumulate(lengths, initial=own[0])])
        moves += [(segment, i, j) for i, j in pairwise(free)]
    phase_of = [
        [i for i, phase in enumerate(phases) for _ in range(phase.cells)]
        for phases in phasing.phases
    ]

    def log_weight(window: int) -> float:
        (start, end, gain), (first, last) = slopes[window], phasing.ends[window]
        start = cuts[first[0]][phase_of[first[0]][first[1]]] if first else start
        end = cuts[last[0]][phase_of[last[0]][last[1]] + 1] if last else end
        width, rate = end - start, abs(gain)
        spread = math.expm1(-rate * width) / math.expm1(-rate) if rate else width
        return gain * (end if gain > 0 else start + 1) + math.log(spread)

    def improve(segment: int, i: int, j: int) -> float:
        """Move steps between two phases, and return the gain."""
        own, before = cuts[segment], cuts[segment][i + 1 : j + 1]
        touched = {window for phase in phasing.phases[segment][i : j + 1] for window in phase.open}

        def moved(by: int) -> float:
            own[i + 1 : j + 1] = [time + by for time in before]
            return sum(map(log_weight, touched))

        low, high = own[i] + 1 - own[i + 1], own[j + 1] - 1 - own[j]
        while high - low > 2:  # The log-weight is concave in each cut.
            left, right = low + (high - low) // 3, high - (high - low) // 3
            low, high = (left + 1, high) if moved(left) < moved(right) else (low, right - 1)
        best = max(range(low, high + 1), key=moved)
        gain = moved(best) - moved(0)
        if gain > 1e-12:
            moved(best)
        return gain

    for _ in range(_ROUNDS):
        if sum(improve(*move) for move in moves) < 1e-6:
            break
    total = sum(map(log_weight, range(len(slopes))))
    return total, [
        [own[0], *(own[phase + 1] for phase in phases)] for own, phases in zip(cuts, phase_of)
    ]
