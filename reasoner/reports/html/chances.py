"""A variable's probability over time: a curve for a Boolean, and otherwise a row for each value."""

from collections.abc import Mapping, Sequence
from itertools import compress, groupby, pairwise
from statistics import fmean
from typing import NamedTuple

from reasoner.clock import Moment
from reasoner.reports.html.axis import APART, Bin
from reasoner.reports.html.canvas import Point
from reasoner.reports.html.lanes import Lanes, crowded
from reasoner.reports.words import chance, value
from reasoner.results.explanations import Track
from reasoner.results.histories import Value

KEY = ("point", "steady", "range", "mean", "guide", "least", "most")
LAYERS = ("guide", "range", "mean", "steady", "point", "most", "least")

_FIGURE = 56  # Pixels between points, from which each has room for its figure.
_BAR = 3  # Half the width of the bar at a lone time.
_BINNED = "Times too close to tell apart are binned, from the lowest probability to the highest."


class Chances(NamedTuple):
    """Probabilities at ascending times."""

    times: Sequence[Moment]
    columns: Mapping[Value, Sequence[float]]
    """Those of each value, or of a Boolean's `True` alone."""
    held: Sequence[bool]
    """Whether they stay the same from each time on to the next."""
    exact: bool = True

    @classmethod
    def of(cls, track: Track) -> "Chances":
        """Take the times of a track at which they are known."""
        sure = {x: tuple(float(x == other) for other in track.labels) for x in track.labels}
        found = [own if x is None else sure[x] for own, x in zip(track.chances, track.values)]
        known = [own for own in found if own]
        drawn = [(i, x) for i, x in enumerate(track.labels) if x is not False]
        columns: dict[Value, list[float]] = {x: [own[i] for own in known] for i, x in drawn}
        return cls(list(compress(track.times, found)), columns, list(compress(track.held, found)))

    @property
    def boolean(self) -> bool:
        """Whether the variable is."""
        return True in self.columns

    @property
    def swing(self) -> float:
        """The most by which a value's probability varies."""
        return max((max(own) - min(own) for own in self.columns.values() if own), default=0)


def curve(lanes: Lanes, chances: Chances, top: float, rise: int) -> None:
    """Draw a Boolean's probability of being true, `rise` pixels from 0 to 1."""
    canvas, axis, floor = lanes.canvas, lanes.axis, top + rise
    canvas.box("ground", axis.left, top, axis.right, floor)
    canvas.label("scale", axis.left - 10, top, "100%", "right")
    canvas.label("scale", axis.left - 10, floor, "0%", "right")
    bins, column = axis.bins(chances.times), chances.columns[True]
    if _crowded(bins, chances):
        _band(lanes, chances, bins, floor, rise)
        return
    points = [(own.left, floor - rise * p) for own, p in zip(bins, column)]
    for held, run in groupby(zip(pairwise(points), chances.held), lambda stretch: stretch[1]):
        starts, ends = zip(*(pair for pair, _ in run))
        canvas.line("steady" if held else "guide", starts[0], *ends)
    roomy = rise > 40 and all(b[0] - a[0] >= _FIGURE for a, b in pairwise(points))
    for (x, y), probability in zip(points, column):
        canvas.stroke("point", x, x, y)
        if roomy:
            beside = y + (14 if probability > 0.5 else -14)
            figure = chance(probability, chances.exact)
            if x < axis.left + _FIGURE / 2:
                canvas.label("figure", x + 3, beside, figure)
            elif x > axis.right - _FIGURE / 2:
                canvas.label("figure", x - 3, beside, figure, "right")
            else:
                canvas.label("figure", x, beside, figure, "center")


def rows(lanes: Lanes, chances: Chances, top: float, pitch: int, rise: int) -> None:
    """Draw each value's probability as bars `rise` pixels tall at most, `pitch` pixels apart."""
    canvas, axis = lanes.canvas, lanes.axis
    bins = axis.bins(chances.times)
    spans = [[own.left - _BAR, own.right + _BAR] for own in bins]
    for i, (before, after) in enumerate(pairwise(bins)):
        if chances.held[before.rows.stop - 1]:
            spans[i][1] = spans[i + 1][0] = after.left
        elif after.left - before.right < APART:
            spans[i][1] = spans[i + 1][0] = (before.right + after.left) / 2
    binned = len(bins) < len(chances.times)
    if binned:
        lanes.note(_BINNED)
    roomy = not binned and all(b.left - a.left >= 2 * _FIGURE for a, b in pairwise(bins))
    for i, (label, column) in enumerate(chances.columns.items()):
        floor = top + pitch * i + rise
        canvas.box("ground", axis.left, floor - rise, axis.right, floor)
        lanes.caption(floor - rise / 2, value(label))
        for kind, end in (("least", min), ("most", max))[: 1 + binned]:
            heights = (round(rise * end(column[own.rows])) for own in bins)
            canvas.skyline(kind, floor, ((a, b, h) for (a, b), h in zip(spans, heights)))
        for own, p in zip(bins, column) if roomy else ():
            last = own.left > axis.right - _FIGURE
            x, y = own.left + (-8 if last else 8), floor - rise / 2
            canvas.label(
                "figure", x, y, chance(p, chances.exact) * (p > 0), "right" if last else "left"
            )


def _crowded(bins: Sequence[Bin], chances: Chances) -> bool:
    return len(bins) < len(chances.times) or crowded(own.left for own in bins)


def _band(lanes: Lanes, chances: Chances, bins: Sequence[Bin], floor: float, rise: int) -> None:
    """Draw each bin's range, with only a line across the stretches that have no times."""
    canvas, column = lanes.canvas, chances.columns[True]
    lanes.note(_BINNED)
    runs = [[bins[0]]]
    for before, after in pairwise(bins):
        if after.left - before.right > APART + 1:
            last = before.rows.stop - 1
            start, end = (floor - rise * p for p in column[last : last + 2])
            kind = "steady" if chances.held[last] else "guide"
            canvas.line(kind, (before.right, start), (after.left, end))
            runs.append([])
        runs[-1].append(after)
    for run in runs:
        places = [(own.left + own.right) / 2 for own in run]
        lows, highs = ([end(column[own.rows]) for own in run] for end in (min, max))
        lower, upper = (
            _corners([(x, round(floor - rise * p)) for x, p in zip(places, ends)])
            for ends in (lows, highs)
        )
        back = (upper[0][0] - 0.1, upper[0][1])  # A lone point needs some length to show.
        canvas.line("range", *upper, *reversed(lower), back)
        # A band that is mostly full says nothing by itself.
        if len(run) > 10 and fmean(high - low for low, high in zip(lows, highs)) > 0.6:
            means = (floor - rise * fmean(column[own.rows]) for own in run)
            canvas.line("mean", *zip(places, means))


def _corners(points: Sequence[Point]) -> list[Point]:
    """Drop the points inside level stretches."""
    runs = [list(run) for _, run in groupby(points, lambda point: point[1])]
    return [point for run in runs for point in dict.fromkeys((run[0], run[-1]))]
