"""The picture of `explain`: each variable's observations, and under them the windows of change.

The windows that all the explanations share get one row, and the rest a row for each explanation, so
that what tells two long explanations apart stands alone.

>>> ranges([1, 2, 3, 5, 7, 8])
'1–3, 5, 7, 8'
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby

from reasoner.reports.html import traces
from reasoner.reports.html.axis import APART
from reasoner.reports.html.canvas import Canvas
from reasoner.reports.html.lanes import MOST, Lanes, crowded, margin_for, merged, text_width
from reasoner.reports.html.view import Picture
from reasoner.reports.words import change, counted, percent
from reasoner.results.explanations import Explanation, Explanations, Surprise, Track

Row = tuple[Sequence[int], frozenset[Surprise]]
"""The ranks of some explanations, and windows that each of them has."""

_WIDTH, _ROW = 720, 20
_KEY = (*traces.KEY, "fell", "rose", "left")
_LAYERS = ("fell-window", "rose-window", "left-window", *traces.LAYERS, "fell", "rose", "left")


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

    drawn = {track.variable: track for track in sorted(tracks, key=interest)[:MOST]}
    margin = margin_for(text for track in drawn.values() for text in traces.captions(track))
    times = {name: track.times for name, track in drawn.items()}
    lanes = Lanes(result.clock, times, _WIDTH, margin, _LAYERS)
    packed = 0
    for name in lanes.fitting(list(drawn)):
        own, height = rows.get(name, []), traces.height(drawn[name])
        top = lanes.add(name, height + _ROW * len(own) + 5 * bool(own))
        traces.draw(lanes, drawn[name], top)
        for i, (ranks, surprises) in enumerate(own):
            y = top + height + _ROW * (i + 0.5)
            if len(listed) > 1:
                lanes.caption(y, _caption(ranks, listed))
            many_valued = isinstance(drawn[name].labels[0], str)
            packed += (_departures if many_valued else _windows)(lanes, surprises, y)
    if packed:
        notes.append(
            f"In {counted(packed, 'row')}, changes too close to tell apart are binned, "
            "so that one mark can stand for several."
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
    first = listed[ranks[0] - 1]
    figure = first.log10_probability
    alone = len(ranks) == 1 and figure is not None
    return f"#{ranges(ranks)}" + f" · {percent(figure, first.exact)}" * alone


def _window(canvas: Canvas, kind: str, left: float, right: float, y: float) -> None:
    inset = min(0.5, (right - left - 1) / 2)  # Neighbours stay apart, and none is under a pixel.
    canvas.box(f"{kind}-window", left + inset, y - 8, right - inset, y + 8)


def _departures(lanes: Lanes, surprises: frozenset[Surprise], y: float) -> bool:
    """Draw a many-valued variable's row of windows, and tell whether some marks run together."""
    canvas, x = lanes.canvas, lanes.axis.x
    windows = sorted((x(s.start), x(s.end), change(s.was)) for s in surprises)
    for i, (left, right, text) in enumerate(windows):
        _window(canvas, "left", left, right, y)
        # Windows from different values may overlap, so each is labelled where it is alone.
        clear = min([right, *(later for later, _, _ in windows[i + 1 : i + 2])]) - left
        labelled = clear >= text_width(text) + 26
        at = left + 10 if labelled else (left + right) / 2
        canvas.line("left", (at - 4.5, y), (at, y - 4.5), (at + 4.5, y), (at, y + 4.5))
        canvas.label("inside", at + 10, y, text * labelled)
    return crowded(sorted((left + right) / 2 for left, right, _ in windows))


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
            _window(canvas, kind, left, right, y)
        # Where the two directions would collide, each keeps to its own half of the row.
        base, tip, half = (
            (y + down, y + 7 * down, 3.2) if tight else (y - 4 * down, y + 4 * down, 5)
        )
        for middle in middles:
            canvas.line(kind, (middle - half, base), (middle + half, base), (middle, tip))
    return binned
