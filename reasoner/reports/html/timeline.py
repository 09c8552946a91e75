"""The page of `timeline`: a lane for each variable, with its probability over time."""

from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise

from reasoner.clock import Clock
from reasoner.reports.html.canvas import Point
from reasoner.reports.html.lanes import MOST, Lanes, crowded
from reasoner.reports.html.view import Picture, View
from reasoner.reports.text.histories import rate_remarks
from reasoner.reports.text.layout import Room
from reasoner.reports.words import chance, counted
from reasoner.results.histories import Marginal, Timeline

_WIDTH = 1096
_BIN = 4  # Pixels.
_FIGURE = 56  # Pixels between points, from which each has room for its figure.
_LAYERS = ("guide", "range", "point")


def timeline(result: Timeline) -> View:
    """Lay out every variable that has a probability."""
    fluents = {name: marginals for name, marginals in result.fluents.items() if marginals}
    missing = len(result.fluents) - len(fluents)
    return View(
        "Probability over time",
        f"{counted(len(fluents), 'variable')}: the probability of being true, given the input.",
        picture=_picture(fluents, result.clock) if fluents else None,
        tables=list(rate_remarks(result.rates, result.clock, Room(full=False))),
        remarks=[f"Left out, with no probability: {counted(missing, 'variable')}."] * bool(missing),
    )


def _picture(fluents: Mapping[str, Sequence[Marginal]], clock: Clock) -> Picture:
    names, notes = list(fluents), []
    if len(names) > MOST:
        notes.append(f"Of {len(names):,} variables, the {MOST} that vary the most are drawn.")
        kept = set(sorted(names, key=lambda name: -_swing(fluents[name]))[:MOST])
        names = [name for name in names if name in kept]
    times = {name: [marginal.time for marginal in fluents[name]] for name in names}
    lanes = Lanes(clock, times, _WIDTH, 44, _LAYERS)
    rise = 56 if len(names) <= 8 else 28
    binned = sum(_lane(lanes, name, fluents[name], rise) for name in names)
    if binned:
        notes.append(
            f"In {counted(binned, 'lane')}, times too close to tell apart are binned. "
            "The band spans each bin's range."
        )
    return lanes.picture("Each variable's probability over time", reversed(_LAYERS), notes)


def _swing(marginals: Sequence[Marginal]) -> float:
    probabilities = [marginal.probability for marginal in marginals]
    return max(probabilities) - min(probabilities)


def _lane(lanes: Lanes, name: str, marginals: Sequence[Marginal], rise: int) -> bool:
    """Draw one variable, `rise` pixels from 0 to 1, and tell whether it had to be binned."""
    canvas, axis = lanes.canvas, lanes.axis
    floor = lanes.add(name, rise + 22) + 11 + rise
    canvas.box("ground", axis.left, floor - rise, axis.right, floor)
    canvas.label("scale", axis.left - 10, floor - rise, "100%", "right")
    canvas.label("scale", axis.left - 10, floor, "0%", "right")
    points = [(axis.x(time), floor - rise * probability) for time, probability in marginals]
    if crowded(x for x, _ in points):
        _band(lanes, points)
        return True
    canvas.line("guide", *points)
    roomy = rise > 40 and all(b[0] - a[0] >= _FIGURE for a, b in pairwise(points))
    for (x, y), (_, probability) in zip(points, marginals):
        canvas.stroke("point", x, x, y)
        if roomy:
            beside = y + (14 if probability > 0.5 else -14)
            if x < axis.left + _FIGURE / 2:
                canvas.label("figure", x + 3, beside, chance(probability))
            elif x > axis.right - _FIGURE / 2:
                canvas.label("figure", x - 3, beside, chance(probability), "right")
            else:
                canvas.label("figure", x, beside, chance(probability), "center")
    return False


def _band(lanes: Lanes, points: Sequence[Point]) -> None:
    """Draw each bin's range, with only a guide across the stretches that have no points."""
    bins = [list(group) for _, group in groupby(points, lambda point: point[0] // _BIN)]
    runs = [[bins[0]]]
    for before, after in pairwise(bins):
        if after[0][0] - before[-1][0] > 2 * _BIN:
            lanes.canvas.line("guide", before[-1], after[0])
            runs.append([])
        runs[-1].append(after)
    for run in runs:
        places = [(group[0][0] + group[-1][0]) / 2 for group in run]
        upper, lower = (
            _corners([(x, round(end(y for _, y in group))) for x, group in zip(places, run)])
            for end in (min, max)
        )
        back = (upper[0][0] - 0.1, upper[0][1])  # A lone point needs some length to show.
        lanes.canvas.line("range", *upper, *reversed(lower), back)


def _corners(points: Sequence[Point]) -> list[Point]:
    """Drop the points inside level stretches."""
    runs = [list(run) for _, run in groupby(points, lambda point: point[1])]
    return [point for run in runs for point in dict.fromkeys((run[0], run[-1]))]
