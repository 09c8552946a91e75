"""What the input forces on a variable, drawn like a signal trace.

A Boolean is true above, false below and open between. A variable with several values has a
labelled row for each value that it is ever forced to have, so it needs no colours.
"""

from collections import defaultdict
from itertools import pairwise

from reasoner.reports import words
from reasoner.reports.html.lanes import Lanes, crowded, merged
from reasoner.results.explanations import Track
from reasoner.results.histories import Value

KEY = (
    *("true", "false", "value", "open", "held", "held-false", "held-value", "covered"),
    *("dense", "dense-value", "dense-open"),
)
LAYERS = ("covered", *(kind for kind in KEY if kind != "covered"), "hollow")

Span = tuple[float, float]

_BOOLEAN: dict[Value | None, float] = {True: 10, None: 18, False: 26}
_ROW = 15
_MANY = 1000  # Times, past which there are more of them than pixels.


def captions(track: Track) -> list[str]:
    """Return the labels of a track's rows. A Boolean's need none."""
    levels = _levels(track)
    return (
        [] if True in levels else ["(not forced)" if x is None else words.value(x) for x in levels]
    )


def height(track: Track) -> float:
    """Return the pixels that a track takes."""
    return max(_levels(track).values()) + 10 if captions(track) else 36


def draw(lanes: Lanes, track: Track, top: float) -> None:
    """Draw a track from `top` down."""
    canvas, levels, many = lanes.canvas, _levels(track), len(track.times) > _MANY
    for level, caption in zip(levels.values(), captions(track)):
        lanes.caption(top + level, caption)
    by_value = _binned(lanes, track) if many else _spans(lanes, track)
    dense = many or any(crowded(left for left, _ in spans) for spans in by_value.values())
    if dense:
        lanes.note(
            "Observations too close to tell apart are binned into bars. A single one still shows."
        )
    elif None in levels:
        _covered(lanes, track, top + levels[None])
    for value, spans in by_value.items():
        y, named = top + levels[value], isinstance(value, str)
        for left, right in merged(spans, 3) if dense else spans:
            if dense:
                kind = "dense-open" if value is None else "dense-value" if named else "dense"
                canvas.stroke(kind, left - 0.6, right + 0.6, y)
            elif value is None:
                # A question mark, drawn because thousands of labels would be slow to set.
                hook = (left - 2.4, y - 3), (left - 1, y - 7), (left + 6, y - 4), (left, y + 1)
                canvas.curve("open", *hook)
                canvas.stroke("open", left, left, y + 4)
            elif named:
                canvas.stroke("held-value" if right > left else "value", left, right, y)
            elif value:
                canvas.stroke("held" if right > left else "true", left, right, y)
            else:
                canvas.stroke("held-false" if right > left else "false", left, right, y)
                canvas.stroke("hollow", left, right, y)


def _levels(track: Track) -> dict[Value | None, float]:
    """Return how far down each value's row is, with `None` for an open value."""
    if isinstance(track.labels[0], bool):
        return _BOOLEAN
    seen = set(track.values) | ({None} if track.covered != track.held else set())
    rows = [value for value in (*track.labels, None) if value in seen]
    return {value: 18 + _ROW * i for i, value in enumerate(rows)}


def _spans(lanes: Lanes, track: Track) -> dict[Value | None, list[Span]]:
    by_value: dict[Value | None, list[Span]] = defaultdict(list)
    for time, value, continued in zip(track.times, track.values, (False, *track.held)):
        x, spans = lanes.axis.x(time), by_value[value]
        spans.append((spans.pop()[0] if continued and value is not None else x, x))
    return by_value


def _binned(lanes: Lanes, track: Track) -> dict[Value | None, list[Span]]:
    by_value: dict[Value | None, list[Span]] = defaultdict(list)
    bins = lanes.axis.bins(track.times)
    for left, right, rows in bins:
        for value in dict.fromkeys(track.values[rows]):
            by_value[value].append((left, right))
    for before, after in pairwise(bins):
        if track.held[before.rows.stop - 1]:
            by_value[track.values[after.rows.start]].append((before.right, after.left))
    return by_value


def _covered(lanes: Lanes, track: Track, y: float) -> None:
    """Draw the stretches that an interval speaks of at every step, without holding the value."""
    places = pairwise(map(lanes.axis.x, track.times))
    for (left, right), covered, held in zip(places, track.covered, track.held):
        if covered and not held and right - left > 16:
            lanes.canvas.stroke("covered", left + 8, right - 8, y)
