"""The page of `durations`: a bar for each name and value, or a lane of them for its periods."""

from collections.abc import Sequence

from reasoner.clock import Clock
from reasoner.reports import words
from reasoner.reports.html.canvas import CELL, Canvas, cells, shorten, shortened
from reasoner.reports.html.lanes import MOST, Lanes, margin_for
from reasoner.reports.html.view import ROOM, WIDTH, Picture, View
from reasoner.reports.text.durations import headline, length, series, share
from reasoner.reports.text.remarks import approximate_remarks, rate_remarks
from reasoner.results.durations import Duration, Durations

_KINDS = ("expected", "spread")
_LABEL = 36  # Cells.
_FIGURES = 260  # Pixels to the right of the longest bar.
_PITCH = 22
_RISE = 44  # Of a lane's tallest bar.


def durations(result: Durations) -> View:
    """Lay out the longest durations."""
    listed = series(result)
    notes = [f"Of {len(listed):,} values, the {MOST} longest are drawn."] * (len(listed) > MOST)
    picture = None
    if listed and len(listed[0]) > 1:
        picture = _lanes(listed[:MOST], result.clock, notes)
    elif listed:
        picture = _bars([own for (own,) in listed[:MOST]], result.clock, notes)
    return View(
        "Time in each value",
        headline(result),
        picture=picture,
        tables=list(rate_remarks(result.rates, result.clock, ROOM)),
        remarks=list(approximate_remarks(result)),
    )


def _bars(listed: Sequence[Duration], clock: Clock, notes: list[str]) -> Picture:
    names = [f"{words.name(own.variable)} {words.value(own.value)}" for own in listed]
    canvas, left = Canvas(WIDTH, _KINDS), CELL * min(_LABEL, max(map(cells, names))) + 18
    scale = (WIDTH - _FIGURES - left) / (max(own.high for own in listed) or 1)
    for row, (name, own) in enumerate(zip(names, listed)):
        y, (expected, spread) = _PITCH * (row + 0.5), length(own, clock)
        low, middle, high = (left + scale * time for time in (own.low, own.expected, own.high))
        canvas.label("name", 0, y, shorten(name, _LABEL), whole=name)
        canvas.box("expected", left, y - 7, middle, y + 7)
        canvas.line("spread", *[(low, y - 3), (low, y + 3), (low, y), (high, y)])
        canvas.line("spread", (high, y - 3), (high, y + 3))
        text = f"{expected}{f' ({spread})' * bool(spread)}, {share(own)}"
        canvas.label("scale", high + 8, y, text)
    height = _PITCH * len(listed)
    svg = canvas.svg(height, "The time that each name spent in each value")
    return Picture(svg, canvas.width, height, _KINDS, [*notes, *shortened(names, _LABEL)])


def _lanes(listed: Sequence[Sequence[Duration]], clock: Clock, notes: list[str]) -> Picture:
    ends = [*(own.start for own in listed[0]), listed[0][-1].end]
    margin = max(44, margin_for(words.value(periods[0].value) for periods in listed))
    times = {periods[0].variable: ends for periods in listed}
    lanes = Lanes(clock, times, WIDTH, margin, _KINDS, to_scale=True)
    for periods, name in zip(listed, lanes.fitting([periods[0].variable for periods in listed])):
        floor = lanes.add(name, _RISE + 16) + _RISE + 10
        tallest = max(periods, key=lambda own: own.high)
        scale = _RISE / (tallest.high or 1)
        lanes.caption(floor - _RISE + 8, words.value(tallest.value))
        lanes.caption(floor - 8, f"≤ {length(tallest._replace(expected=tallest.high), clock)[0]}")
        for own in periods:
            left, right = lanes.axis.x(own.start), lanes.axis.x(own.end)
            inset, middle = min(2, (right - left) / 8), (left + right) / 2
            lanes.canvas.box(
                "expected", left + inset, floor - scale * own.expected, right - inset, floor
            )
            lanes.canvas.line("spread", *[(middle, floor - scale * t) for t in (own.low, own.high)])
    notes = [*notes, "Each lane has its own scale, whose top is given beside it."]
    return lanes.picture("The time in each value, period by period", _KINDS, notes)
