"""A variable's spells, drawn as in a timing diagram: each tapers through its two windows.

A taper is steepest in the stretch where its change is likeliest.
"""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from reasoner.reports import words
from reasoner.reports.html.axis import BIN
from reasoner.reports.html.lanes import Lanes, text_width
from reasoner.reports.spells import Spell, is_likely
from reasoner.results.explanations import Change, RoundTrip, Surprise, Track

KEY = LAYERS = ("spell", "possible", "spells", "trip")

HEIGHT = 16

_SHOULDERS = (0.2, 0.85)  # Shares of the full height, on either side of the likeliest stretch.
_MANY = 300  # Spells in a lane, past which most would be under a pixel or two wide.


class _Shape(NamedTuple):
    """From the left: where it starts to widen, is full, starts to narrow, and is gone."""

    start: float
    full: float
    narrowing: float
    end: float
    likely: bool
    what: str = ""
    figure: str = ""
    bends: Sequence[tuple[float, float]] = ()
    """More places on the tapers, each with its share of the full height."""


def draw(
    lanes: Lanes, track: Track, spells: Sequence[Spell], trips: Sequence[RoundTrip], y: float
) -> None:
    """Draw a row that is centred on `y`."""
    canvas, axis, half = lanes.canvas, lanes.axis, HEIGHT / 2
    for trip in trips[:_MANY]:
        left, right = axis.x(trip.start), axis.x(trip.end)
        canvas.stroke("trip", left, right, y)
        for x in (left, right):
            canvas.line("trip", (x, y - 5), (x, y + 5))
    if len(trips) > _MANY:
        lanes.note(f"A lane shows only the first {_MANY} gaps with a change and its return.")
    kept = _kept(spells)
    lanes.caption(y, "spells" if kept is None else f"spells of {words.value(kept)}")
    if len(spells) > _MANY:
        _counts(lanes, [spell for spell in spells if is_likely(spell.begin)], y + half)
        return
    shapes = sorted(_shapes(lanes, track, spells))
    for shape, limit in zip(shapes, [*(later.start for later in shapes[1:]), axis.right]):
        start, full, narrowing, end = shape[:4]
        rising = [(x, share) for x, share in shape.bends if start < x < full]
        falling = [(x, share) for x, share in shape.bends if narrowing < x < end]
        outline = [(start, 0.0), *rising, (full, 1.0), (narrowing, 1.0), *falling, (end, 0.0)]
        upper = [(x, y - half * share) for x, share in outline]
        lower = [(x, y + half * share) for x, share in reversed(outline[:-1])]
        canvas.line("spell" if shape.likely else "possible", *upper, *lower)
        _label(lanes, shape, limit, y)


def _kept(spells: Sequence[Spell]) -> bool | None:
    """Return the one value that a Boolean's spells are of. A change to the other only ends one."""
    values = (spell.value for spell in [*(own for own in spells if own.end), *spells[-1:]])
    return value if isinstance(value := next(values, None), bool) else None


def _shapes(lanes: Lanes, track: Track, spells: Sequence[Spell]) -> Iterator[_Shape]:
    x, kept = lanes.axis.x, _kept(spells)
    for i, spell in enumerate(spells):
        begin, end, _ = spell
        start, full, sure = x(begin.start), x(begin.end), is_likely(begin)
        value = spell.value
        ending = isinstance(value, bool) and value != kept
        rise, fall = _bends(lanes, begin, _SHOULDERS), _bends(lanes, begin, _SHOULDERS[::-1])
        if i == 0 and sure and (ending or isinstance(begin.was, str)):
            first = x(track.times[0])
            yield _Shape(first, first, start, full, True, words.value(begin.was), "", fall)
        what = words.change(begin.was) if value is None else words.value(value)
        figure = words.sure(begin)
        if figure and value is not None and value == kept:
            what = ""  # The row's caption has it.
        if isinstance(begin, Change) and begin.blamed:
            what = f"{what} {words.because(begin)[2:]}".strip()
        if end:
            narrowing, gone = x(end.start), x(end.end)
            if narrowing < full:
                full = narrowing = (full + narrowing) / 2
            bends = rise + _bends(lanes, end, _SHOULDERS[::-1])
            yield _Shape(start, full, narrowing, gone, sure, what, figure, bends)
        elif ending:
            if i or not sure:
                yield _Shape(start, start, start, full, sure, bends=fall)
        else:
            # It lasts to the end only if nothing says otherwise.
            lasts = sure and not any(is_likely(later.begin) for later in spells[i + 1 :])
            last = max(full, x(track.times[-1])) if lasts else full
            yield _Shape(start, full, last, last, sure, what, figure, rise)


def _bends(
    lanes: Lanes, change: Change | Surprise, shares: Sequence[float]
) -> list[tuple[float, float]]:
    times = change.likeliest if isinstance(change, Change) else ()
    return list(zip(map(lanes.axis.x, times), shares))


def _label(lanes: Lanes, shape: _Shape, limit: float, y: float) -> None:
    """Write what fits inside a shape, or else only its figure, between it and the `limit`.

    A value beside the shape would seem to be that of the time beside it.
    """
    rising = [x for x, _ in shape.bends if shape.start <= x <= shape.full]
    falling = [x for x, _ in shape.bends if shape.narrowing <= x <= shape.end]
    left = fmean(rising[:2] or (shape.start, shape.full))
    right = fmean(falling[-2:] or (shape.narrowing, shape.end))
    for text in (" · ".join(filter(None, (shape.what, shape.figure))), shape.what or shape.figure):
        if text_width(text) + 6 <= right - left:
            kind = "inside" if shape.likely else "figure"  # Its halo hides the dashes.
            lanes.canvas.label(kind, (left + right) / 2, y, text, "center")
            return
    if text_width(shape.figure) + 24 <= limit - shape.end:
        lanes.canvas.label("scale", shape.end + 5, y, shape.figure)


def _counts(lanes: Lanes, spells: Sequence[Spell], floor: float) -> None:
    lanes.note(f"In a lane with over {_MANY} spells, the likely ones are counted by bin.")
    bins = lanes.axis.bins([spell.begin.start for spell in spells])
    counts = [own.rows.stop - own.rows.start for own in bins]
    scale = HEIGHT / max(counts, default=1)
    bars = ((own.edge, own.edge + BIN, max(1, scale * n)) for own, n in zip(bins, counts))
    lanes.canvas.skyline("spells", floor, bars)
