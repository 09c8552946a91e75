"""The rows of a noisy log: a strip for each value that was read, and one for the wrong rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from reasoner.reports.html.axis import APART, BIN, Bin
from reasoner.reports.html.lanes import Lanes, merged
from reasoner.results.explanations import Reading
from reasoner.results.histories import Value

KEY = LAYERS = ("reading", "share", "wrong", "wrong-share")

STRIP = 8
"""The height of a strip, in pixels."""

_CROSSES = 100  # Wrong readings in a lane, past which crosses would run together.
_DOTS = 180  # Likewise for the dots of all its readings.


def wrong(readings: Sequence[Reading]) -> list[Reading]:
    """Return those that are likelier wrong than right."""
    return [own for own in readings if (own.wrong or 0) > 0.5 + 1e-9]  # A tie is not.


def draw(
    lanes: Lanes,
    readings: Sequence[Reading],
    floors: Mapping[Value, float],
    wrong_floor: float,
    rise: int = STRIP,
) -> None:
    """Draw each reading on the strip that stands on its value's floor, and mark the wrong ones."""
    canvas, x = lanes.canvas, lanes.axis.x
    bins = lanes.axis.bins([reading.start for reading in readings])
    if len(readings) <= _DOTS:
        for start, end, value, _ in readings:
            canvas.stroke("reading", x(start), x(end), floors[value] - rise / 2)
    else:
        lanes.note(
            "Readings are binned: a bar's height is the share that had its value, "
            "and a single one still shows."
        )
        _shares(lanes, readings, bins, floors, rise)

    mistaken = wrong(readings)
    if mistaken:
        lanes.caption(wrong_floor - STRIP / 2, f"{len(mistaken):,} wrong")
    if len(mistaken) <= _CROSSES:
        y = wrong_floor - STRIP / 2
        for reading in mistaken:
            at = (x(reading.start) + x(reading.end)) / 2
            canvas.line("wrong", (at - 3, y - 3), (at + 3, y + 3))
            canvas.line("wrong", (at - 3, y + 3), (at + 3, y - 3))
        return
    groups = (readings[own.rows] for own in bins)
    heights = [_height(len(wrong(group)) / len(group), STRIP) for group in groups]
    bars = ((own.edge, own.edge + BIN, height) for own, height in zip(bins, heights))
    canvas.skyline("wrong-share", wrong_floor, bars)


def _shares(
    lanes: Lanes,
    readings: Sequence[Reading],
    bins: Sequence[Bin],
    floors: Mapping[Value, float],
    rise: int,
) -> None:
    values, x = [reading.value for reading in readings], lanes.axis.x
    counts = [Counter(values[own.rows]) for own in bins]
    # A bar reaches the next one if that is near, or else regular readings would look like a comb.
    rights = [b.edge if b.left - a.right < APART else a.edge + BIN for a, b in pairwise(bins)]
    rights.append(bins[-1].edge + BIN)
    lasts = [readings[own.rows.stop - 1] for own in bins]
    for value, floor in floors.items():
        heights = (_height(own[value] / own.total(), rise) for own in counts)
        lanes.canvas.skyline("share", floor, zip((own.edge for own in bins), rights, heights))
        # An event or an interval may last far past its bin.
        spans = ((right, x(last.end)) for right, last in zip(rights, lasts) if last.value == value)
        outlasting = merged((span for span in spans if span[1] > span[0]), 0)
        lanes.canvas.skyline("share", floor, ((a, b, rise) for a, b in outlasting))


def _height(share: float, rise: int) -> int:
    return max(1, round(rise * share)) if share else 0
