"""The picture of `explain`: each variable's observations, and under them the windows of change.

Observations read like a signal trace: true above, false below, open between. The windows that all
the explanations share get one row, and the rest a row for each explanation, so that what tells two
long explanations apart stands alone.

>>> ranges([1, 2, 3, 5, 7, 8])
'1–3, 5, 7, 8'
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby

from reasoner.reports.html.axis import APART
from reasoner.reports.html.canvas import shorten
from reasoner.reports.html.lanes import MOST, Lanes, crowded, merged
from reasoner.reports.html.view import Picture
from reasoner.reports.words import counted, percent
from reasoner.results.explanations import Explanation, Explanations, Surprise, Track

Row = tuple[Sequence[int], frozenset[Surprise]]
"""The ranks of some explanations, and windows that each of them has."""

_WIDTH, _TRACE, _ROW = 720, 36, 20
_LEVELS = {True: 10, None: 18, False: 26}
_KEY = ("true", "false", "open", "held", "held-false", "dense", "dense-open", "fell", "rose")
_LAYERS = ("fell-window", "rose-window", *_KEY, "hollow")


def picture(result: Explanations, listed: Sequence[Explanation]) -> Picture | None:
    """Draw the `listed` explanations over the observations, if there are any."""
    rows = _rows(listed)
    tracks = [track for track in result.tracks if track.times]
    if not tracks:
        return None
    notes = []
    if len(tracks) > MOST:
        notes.append(
            f"{MOST} of {len(tracks):,} variables are drawn: first those on which the explanations "
            "differ, then others that change."
        )

    def interest(track: Track) -> tuple[bool, bool]:
        own = rows.get(track.variable, [])
        return all(len(ranks) == len(listed) for ranks, _ in own), not own

    tracks = sorted(tracks, key=interest)[:MOST]
    lanes = Lanes(result.clock, {t.variable: t.times for t in tracks}, _WIDTH, 0, _LAYERS)
    dense = packed = 0
    for track in tracks:
        own = rows.get(track.variable, [])
        top = lanes.add(track.variable, _TRACE + _ROW * len(own) + 5 * bool(own))
        dense += _trace(lanes, track, top)
        for i, (ranks, surprises) in enumerate(own):
            y = top + _TRACE + _ROW * (i + 0.5)
            if len(listed) > 1:
                caption = _caption(ranks, listed)
                short = shorten(caption, 17)
                lanes.canvas.label("scale", lanes.axis.left - 12, y, short, "right", caption)
            packed += _windows(lanes, surprises, y)
    if dense:
        notes.append(
            f"In {counted(dense, 'lane')}, observations too close to tell apart are binned into "
            "bars. A single one still shows."
        )
    if packed:
        notes.append(
            f"In {counted(packed, 'row')}, changes too close to tell apart are binned, "
            "so that one triangle can stand for several."
        )
    return lanes.picture("Observations and windows of change for each variable", _KEY, notes)


def ranges(ranks: Sequence[int]) -> str:
    """Write ascending numbers, with runs of three or more as ranges."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(ranks), lambda e: e[1] - e[0])]
    return ", ".join(f"{r[0]}–{r[-1]}" if len(r) > 2 else ", ".join(map(str, r)) for r in runs)


def _rows(listed: Sequence[Explanation]) -> dict[str, list[Row]]:
    holders = Counter(surprise for explanation in listed for surprise in explanation.surprises)
    shared: dict[str, set[Surprise]] = defaultdict(set)
    for surprise, held_by in holders.items():
        if held_by == len(listed):
            shared[surprise.variable].add(surprise)
    rows: dict[str, dict[frozenset[Surprise], list[int]]] = defaultdict(dict)
    for variable, surprises in shared.items():
        rows[variable][frozenset(surprises)] = list(range(1, len(listed) + 1))
    for rank, explanation in enumerate(listed, 1):
        own: dict[str, set[Surprise]] = defaultdict(set)
        for surprise in explanation.surprises:
            if holders[surprise] < len(listed):
                own[surprise.variable].add(surprise)
        for variable, surprises in own.items():
            rows[variable].setdefault(frozenset(surprises), []).append(rank)
    return {name: [(ranks, s) for s, ranks in row.items()] for name, row in rows.items()}


def _caption(ranks: Sequence[int], listed: Sequence[Explanation]) -> str:
    figure = listed[ranks[0] - 1].log10_probability
    alone = len(ranks) == 1 and figure is not None
    return f"#{ranges(ranks)}" + f" · {percent(figure)}" * alone


def _trace(lanes: Lanes, track: Track, top: float) -> bool:
    """Draw a variable's observations, and tell whether they had to be binned."""
    canvas = lanes.canvas
    by_value: dict[bool | None, list[tuple[float, float]]] = defaultdict(list)
    for time, value, continued in zip(track.times, track.values, (False, *track.held)):
        x, spans = lanes.axis.x(time), by_value[value]
        spans.append((spans.pop()[0] if continued and value is not None else x, x))
    dense = any(crowded(left for left, _ in spans) for spans in by_value.values())
    for value, spans in by_value.items():
        y = top + _LEVELS[value]
        for left, right in merged(spans, 3) if dense else spans:
            if dense:
                kind = "dense-open" if value is None else "dense"
                canvas.stroke(kind, left - 0.6, right + 0.6, y)
            elif value is None:
                # A question mark, drawn because thousands of labels would be slow to set.
                hook = (left - 2.4, y - 3), (left - 1, y - 7), (left + 6, y - 4), (left, y + 1)
                canvas.curve("open", *hook)
                canvas.stroke("open", left, left, y + 4)
            elif value:
                canvas.stroke("held" if right > left else "true", left, right, y)
            else:
                canvas.stroke("held-false" if right > left else "false", left, right, y)
                canvas.stroke("hollow", left, right, y)
    return dense


def _windows(lanes: Lanes, surprises: frozenset[Surprise], y: float) -> bool:
    """Draw one row of windows, and tell whether they had to be binned."""
    canvas, x = lanes.canvas, lanes.axis.x
    windows = sorted((x(s.start), x(s.end), s.was) for s in surprises)
    tight = crowded((left + right) / 2 for left, right, _ in windows)
    binned = False
    for kind, was, down in (("fell", True, 1), ("rose", False, -1)):
        spans = [(left, right) for left, right, value in windows if value == was]
        middles = [(left + right) / 2 for left, right in spans]
        if crowded(middles):
            binned, spans = True, merged(spans, 2)
            middles = sorted({APART * round(middle / APART) for middle in middles})
        for left, right in spans:
            inset = min(0.5, (right - left - 1) / 2)
            canvas.box(f"{kind}-window", left + inset, y - 8, right - inset, y + 8)
        # Where the two directions would collide, each keeps to its own half of the row.
        base, tip, half = (
            (y + down, y + 7 * down, 3.2) if tight else (y - 4 * down, y + 4 * down, 5)
        )
        for middle in middles:
            canvas.line(kind, (middle - half, base), (middle + half, base), (middle, tip))
    return binned
