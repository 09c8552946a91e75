"""A sheet of named lanes under one time axis, which is repeated so that it is always in sight."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from reasoner.clock import Clock, Moment
from reasoner.reports import words
from reasoner.reports.html.axis import APART, Axis
from reasoner.reports.html.canvas import CELL, Canvas, cells, shorten, shortened
from reasoner.reports.html.view import Picture

MOST = 200
"""Lanes in one picture."""

_NAME = 24  # Cells.
_CAPTION = 17  # Cells.
_LETTER = 6.2  # Pixels for most letters of a caption.
_TALLEST = 24_000  # Pixels. It takes lanes of many rows to get there.
_SCREEN = 560  # Pixels, after which the axis comes again.


class Lanes:
    """Hands out lanes from the top down."""

    def __init__(
        self,
        clock: Clock,
        times: Mapping[str, Sequence[Moment]],
        width: int,
        margin: float,
        layers: Sequence[str],
        to_scale: bool = False,
    ) -> None:
        """Make room for each variable's `times`, with `margin` pixels more after its name."""
        names = list(map(words.name, times))
        longest = CELL * min(_NAME, max(map(cells, names)))
        self.canvas = Canvas(width, ["ground", "grid", "rule", "tick", *layers])
        left = max(longest + margin, 104) + 18
        self.axis = Axis(clock, times.values(), left, width - 22, to_scale)
        self._notes = [*self.axis.notes, *shortened(names, _NAME)]
        self._bottom = 0.0
        self._axis_due = 0.0

    def fitting(self, variables: Sequence[str]) -> Iterator[str]:
        """Yield the variables to draw, until the sheet is too tall."""
        for drawn, variable in enumerate(variables):
            if self._bottom > _TALLEST:
                self.note(f"There is no room for {words.counted(len(variables) - drawn, 'lane')}.")
                return
            yield variable

    def add(self, variable: str, height: float) -> float:
        """Start a lane, and return its top."""
        canvas = self.canvas
        if self._bottom >= self._axis_due:
            self._bottom += 22 if self._bottom else 8
            self.axis.draw(canvas, self._bottom)
            self._bottom += 13
            self._axis_due = self._bottom + _SCREEN
        top, self._bottom = self._bottom, self._bottom + height
        canvas.stroke("rule", 0, canvas.width, top)
        self.axis.grid(canvas, top, self._bottom)
        name = words.name(variable)
        canvas.label("name", 0, top + 18, shorten(name, _NAME), whole=name)
        return top

    def caption(self, y: float, text: str) -> None:
        """Label a row of a lane."""
        self.canvas.label("scale", self.axis.left - 12, y, shorten(text, _CAPTION), "right", text)

    def note(self, text: str) -> None:
        """Say something of the picture, once however many lanes it is true of."""
        if text not in self._notes:
            self._notes.append(text)

    def picture(self, description: str, key: Iterable[str], notes: Iterable[str]) -> Picture:
        """Finish the sheet. Its key has those marks of `key` that were drawn."""
        canvas = self.canvas
        canvas.stroke("rule", 0, canvas.width, self._bottom)
        svg = canvas.svg(self._bottom + 2, description)
        return Picture(svg, canvas.width, self._bottom, canvas.uses(key), [*notes, *self._notes])


def text_width(text: str) -> float:
    """Estimate the pixels that a label takes."""
    wider = sum(0.8 if c in "MWmw%…" else 0.3 * c.isupper() for c in text)
    return _LETTER * (cells(text) + wider)


def margin_for(captions: Iterable[str]) -> float:
    """Return the pixels that these captions need beside a lane's name."""
    return max((text_width(shorten(text, _CAPTION)) + 12 for text in captions), default=0)


def crowded(places: Iterable[float]) -> bool:
    """Tell whether marks at these places, from left to right, would run together."""
    return any(b - a < APART for a, b in pairwise(places))


def merged(spans: Iterable[tuple[float, float]], gap: float) -> list[tuple[float, float]]:
    """Join the spans that are less than `gap` apart.

    >>> merged([(0, 1), (2, 5), (3, 4), (9, 9)], 2)
    [(0, 5), (9, 9)]
    """
    runs: list[tuple[float, float]] = []
    for left, right in sorted(spans):
        if runs and left - runs[-1][1] < gap:
            runs[-1] = runs[-1][0], max(right, runs[-1][1])
        else:
            runs.append((left, right))
    return runs
