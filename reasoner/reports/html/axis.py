"""The time axis that all lanes of a picture share.

Times become whole steps before they become pixels, since floats cannot tell 2^63 - 1 from 2^63 - 9.

>>> axis = Axis(Clock(), [range(2**63 - 101, 2**63)], 0, 500)
>>> axis.x(2**63 - 51), [text[-3:] for _, text in axis.ticks]
(250.0, ['750', '800'])
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, count, pairwise
from typing import NamedTuple

from grammar.times import DAY, EPOCH, HOUR, MICROSECOND, MINUTE, SECOND
from reasoner.clock import Clock, Moment
from reasoner.reports.html.canvas import Canvas

APART = 7
"""Pixels between two marks that can be told apart."""
BIN = 3
"""Pixels in a column, whose times are drawn as one where they are too close."""

_FEW = 24  # Distinct times, up to which the axis is labelled at the times themselves.
_DIGIT = 7  # Pixels for a character of a label.
_DURATIONS = (
    *(n * 10**power for power in range(6) for n in (1, 2, 5)),
    *(n * unit for unit in (SECOND, MINUTE) for n in (1, 2, 5, 10, 15, 30)),
    *(n * HOUR for n in (1, 2, 3, 6, 12)),
    *(n * DAY for n in (1, 2, 7, 14)),
)


class Bin(NamedTuple):
    """The times of a lane that fall in one column."""

    left: float
    """The place of the first of them."""
    right: float
    rows: slice
    """Which of the lane's times they are."""

    @property
    def edge(self) -> float:
        """The left edge of the column."""
        return self.left // BIN * BIN


class Axis:
    """Places times between two pixels: to scale, unless that would merge some of just a few."""

    def __init__(
        self,
        clock: Clock,
        lanes: Iterable[Sequence[Moment]],
        left: float,
        right: float,
        to_scale: bool = False,
    ) -> None:
        """Span the times of all `lanes`, of which there is at least one.

        Where lengths of time are the point, ask for it to stay `to_scale`.
        """
        self.left, self.right = left, right
        self._clock, self._zero = clock, clock.moment(0)
        times, few = _landmarks([lane for lane in lanes if lane])
        steps = {time: clock.distance(self._zero, time) for time in times}
        ordered = sorted(steps.values())
        self._first, self._last = ordered[0], ordered[-1]
        places = {step: self._scaled(step) for step in ordered}

        self.notes: list[str] = []
        close = any(b - a < APART for a, b in pairwise(places.values()))
        few = few and not (close and to_scale)
        self._evenly: Sequence[int] = ordered if few and close else ()
        if self._evenly:
            gap = (right - left) / (len(ordered) - 1)
            places = {step: left + i * gap for i, step in enumerate(ordered)}
            self.notes.append("Times are evenly spaced, not to scale: some are too close for that.")
        self._places = {time: places[step] for time, step in steps.items()}

        self._room = _DIGIT * max(len(self._text(step)) for step in (self._first, self._last)) + 12
        if not few:
            places = {step: self._scaled(step) for step in self._round_steps()}
        self.ticks = [(x, self._text(step)) for step, x in places.items()]

    def x(self, time: Moment) -> float:
        """Return the place of a time between the first and the last."""
        if time in self._places:
            return self._places[time]
        step, steps = self._clock.distance(self._zero, time), self._evenly
        if not steps:
            return self._scaled(step)
        i = bisect_left(steps, step, 1, len(steps) - 1)
        gaps = i - (steps[i] - step) / (steps[i] - steps[i - 1])
        return self.left + (self.right - self.left) * gaps / (len(steps) - 1)

    def bins(self, times: Sequence[Moment]) -> list[Bin]:
        """Group ascending times by column. It bisects, so a million cost little more than a few."""
        bins, start = [], 0
        while start < len(times):
            left = self.x(times[start])
            stop = bisect_left(times, (left // BIN + 1) * BIN, start + 1, key=self.x)
            bins.append(Bin(left, self.x(times[stop - 1]), slice(start, stop)))
            start = stop
        return bins

    def draw(self, canvas: Canvas, y: float) -> None:
        """Write the labels that fit on one line, those of the two ends first."""
        taken: list[tuple[float, float]] = []
        for x, text in dict.fromkeys([self.ticks[0], self.ticks[-1], *self.ticks]):
            half = _DIGIT * len(text) / 2
            middle = min(max(x, half), canvas.width - half)
            if all(abs(middle - other) >= half + reach + 6 for other, reach in taken):
                canvas.label("scale", middle, y, text, "center")
                canvas.line("tick", (x, y + 8), (x, y + 13))
                taken.append((middle, half))

    def grid(self, canvas: Canvas, top: float, bottom: float) -> None:
        """Carry the ticks down through a lane."""
        for x, _ in self.ticks:
            canvas.line("grid", (x, top), (x, bottom))

    def _text(self, step: int) -> str:
        return self._clock.text(self._clock.moment(step))

    def _scaled(self, step: int) -> float:
        span = self._last - self._first
        return self.left + (self.right - self.left) * ((step - self._first) / span if span else 0.5)

    def _round_steps(self) -> Sequence[int]:
        """Return round times, as many as there is room to label, or else the two ends."""
        clock = self._clock
        most = max(2, min(10, int((self.right - self.left) / self._room)))
        least = -((self._first - self._last) * clock.step // most)
        start = clock.moment(self._first)
        offset = start.utcoffset() if isinstance(start, datetime) else None
        origin = clock.origin + (offset // MICROSECOND if offset else 0)
        low, high = (origin + step * clock.step for step in (self._first, self._last))

        sizes = _decimal() if clock.kind == "integer" else iter(_DURATIONS)
        size = next((size for size in sizes if size >= least and size % clock.step == 0), None)
        raw = range(low + -low % size, high + 1, size) if size else _months(low, high, least)
        steps = [(time - origin) // clock.step for time in raw if low <= time <= high]
        return steps if len(steps) > 1 else [self._first, self._last]


def _landmarks(lanes: Sequence[Sequence[Moment]]) -> tuple[set[Moment], bool]:
    """Return all the times, or else each lane's ends, and whether they are few enough for all."""
    times: set[Moment] = set()
    for time in chain.from_iterable(lanes):
        times.add(time)
        if len(times) > _FEW:
            return {end(lane) for lane in lanes for end in (min, max)}, False
    return times, True


def _decimal() -> Iterator[int]:
    return (n * 10**power for power in count() for n in (1, 2, 5))


def _months(low: int, high: int, least: int) -> list[int]:
    """Return firsts of months about `least` apart, all in microseconds."""
    lengths = chain((1, 2, 3, 6), (12 * years for years in _decimal()))
    stride = next(months for months in lengths if months * 31 * DAY >= least)
    first, last = ((EPOCH + time * MICROSECOND).year for time in (low, high))
    return [
        (EPOCH.replace(year=month // 12, month=month % 12 + 1, day=1) - EPOCH) // MICROSECOND
        for month in range(12 * first, 12 * last + 12)
        if month % stride == 0
    ]
