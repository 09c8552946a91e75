"""The picture of `interpret`: a column for each level, from the evidence on the left.

Curves join supports to what rests on them, and dashed arcs join hypotheses that conflict. Variants
of one hypothesis always conflict, so they are stacked edge to edge and need no arcs. Of a large
hierarchy it shows a neighbourhood: members of the best tree, their rivals, and what they rest on.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, islice
from statistics import fmean
from typing import NamedTuple

from grammar.errors import printable
from reasoner.reports.html.canvas import CELL, Canvas, cells, shorten, shortened
from reasoner.reports.html.view import Picture
from reasoner.reports.text.interpretations import score
from reasoner.reports.words import counted
from reasoner.results.interpretations import Hypothesis, Interpretations, Level

_LEVELS, _TOP, _BELOW, _ARCS, _SUPPORTS = 6, 40, 80, 60, 300
_RIVALS = 4  # Shown with each member of the best tree, before the next member has its turn.
_COUNTED = 200_000  # Twice the pairs that are quick to count.
_NAME = 36  # Cells.
_HEAD, _BOX, _GAP, _BETWEEN = 32, 24, 9, 76  # Pixels.
_LAYERS = ("support", "conflict", "best-support", "node", "best")


class _Column(NamedTuple):
    level: Level
    shown: Sequence[Hypothesis]
    """The most telling first."""
    left: float
    right: float
    y: Mapping[str, float]


def picture(result: Interpretations) -> Picture | None:
    """Draw the levels that have hypotheses, if any has."""
    levels = [level for level in result.levels if level.hypotheses]
    if not levels:
        return None
    notes = [f"The top {_LEVELS} of {len(levels):,} levels are drawn."] * (len(levels) > _LEVELS)
    levels = levels[-_LEVELS:]
    best = {name for branch in result.tree for name in branch.hypotheses}
    best.update(result.interpretations[0].hypotheses if result.interpretations else ())
    columns = list(_columns(levels, _choose(levels, best)))
    canvas = Canvas(columns[-1].right + 48, _LAYERS)
    for below, column in zip([None, *columns], columns):
        _boxes(canvas, column, best)
        nouns = (
            ("hypothesis", "hypotheses")
            if column.level.number
            else ("piece of evidence", "pieces of evidence")
        )
        cuts = [
            _cut(len(column.shown), len(column.level.hypotheses), *nouns),
            _cut(
                len([h for h in column.shown if h.name in best]),
                len([h for h in column.level.hypotheses if h.name in best]),
                "member of the best tree",
                "members of the best tree",
            ),
            _supports(canvas, below, column, best) if below else "",
            _conflicts(canvas, column, best),
        ]
        if any(cuts):
            notes.append(f"Level {column.level.number} shows {'; '.join(filter(None, cuts))}.")
    notes += shortened((printable(h.name) for c in columns for h in c.shown), _NAME)
    key = canvas.uses(("best", "node", "support", "conflict"))
    key += ["variants"] * any(len({h.origin for h in c.shown}) < len(c.shown) for c in columns)
    height = max(y for column in columns for y in column.y.values()) + _BOX
    svg = canvas.svg(height, "Hypotheses by level, with their supports and conflicts")
    return Picture(svg, canvas.width, height, key, notes)


def _cut(shown: int, total: int, noun: str, plural: str = "") -> str:
    return f"{shown:,} of {counted(total, noun, plural)}" if shown < total else ""


def _choose(levels: Sequence[Level], best: Collection[str]) -> list[list[Hypothesis]]:
    """Pick each level's hypotheses, from the top down so that supports come along."""
    chosen: list[list[Hypothesis]] = []
    for level in reversed(levels):
        ranked = sorted(level.hypotheses, key=lambda h: (h.name not in best, -h.log10_score))
        named = {h.name: h for h in ranked}
        needed = [s for h in chosen[0] for s in h.support if s in named] if chosen else []
        wanted = dict.fromkeys(needed)
        for name in _with_rivals(list(named), level):
            if len(wanted) > _BELOW:
                break
            wanted[name] = None
        # A level that has to be cut anyway gains nothing from boxes that support none above.
        most = _TOP if not needed else _BELOW
        if needed and len(wanted) > most:
            most = min(most, len(set(needed)))
        chosen.insert(0, [named[name] for name in islice(wanted, most)])
    return chosen


def _with_rivals(ranked: Sequence[str], level: Level) -> Iterator[str]:
    place = {name: i for i, name in enumerate(ranked)}
    for name in ranked:
        yield name
        yield from sorted(level.rivals(name), key=place.__getitem__)[:_RIVALS]


def _columns(levels: Sequence[Level], chosen: Sequence[list[Hypothesis]]) -> Iterator[_Column]:
    """Order each level by what rests on it, then set each hypothesis beside its supports."""
    stacks: list[list[list[Hypothesis]]] = []
    for shown in reversed(chosen):
        users: dict[str, list[float]] = defaultdict(list)
        for i, hypothesis in enumerate(chain.from_iterable(stacks[0] if stacks else [])):
            for support in hypothesis.support:
                users[support].append(i)
        origins: dict[str, list[Hypothesis]] = defaultdict(list)
        for hypothesis in shown:
            origins[hypothesis.origin].append(hypothesis)
        order = {o: [i for h in hs for i in users[h.name]] for o, hs in origins.items()}
        by_users = sorted(origins, key=lambda origin: fmean(order[origin] or [float("inf")]))
        stacks.insert(0, [origins[origin] for origin in by_users])

    left = 2.0
    y: dict[str, float] = {}
    for level, shown, groups in zip(levels, chosen, stacks):
        y = _place(groups, y)
        name = min(_NAME, max(cells(printable(h.name)) for h in shown))
        right = left + max(104, CELL * name + 6.6 * max(len(score(h)) for h in shown) + 26)
        yield _Column(level, shown, left, right, y)
        left = right + _BETWEEN


def _place(stacks: Sequence[Sequence[Hypothesis]], below: Mapping[str, float]) -> dict[str, float]:
    y: dict[str, float] = {}
    free = _HEAD + 0.0
    for stack in stacks:
        supports = [below[s] for h in stack for s in h.support if s in below]
        top = round(max(free, fmean(supports or [0]) - _BOX * len(stack) / 2))
        y |= {h.name: top + _BOX * (i + 0.5) for i, h in enumerate(stack)}
        free = top + _BOX * len(stack) + _GAP
    return y


def _boxes(canvas: Canvas, column: _Column, best: Collection[str]) -> None:
    level, shown, left, right, y = column
    canvas.label("scale", left, 12, f"Level {level.number}" if level.number else "Evidence")
    canvas.label("scale", right - 7, 12, "score", "right")
    for hypothesis in shown:
        middle, name = y[hypothesis.name], printable(hypothesis.name)
        box, text = ("best", "name") if hypothesis.name in best else ("node", "name plain")
        canvas.box(box, left, middle - _BOX / 2, right, middle + _BOX / 2)
        canvas.label(text, left + 8, middle, shorten(name, _NAME), whole=name)
        canvas.label("scale", right - 7, middle, score(hypothesis), "right")


def _supports(canvas: Canvas, below: _Column, column: _Column, best: Collection[str]) -> str:
    """Join a column to the one below, and say what was left out."""
    ranked = sorted(column.shown, key=lambda h: h.name not in best)
    links = [(support, h.name) for h in ranked for support in h.support]
    drawn = [link for link in links if link[0] in below.y][:_SUPPORTS]
    half = (below.right + column.left) / 2
    for support, name in drawn:
        start, end = below.y[support], column.y[name]
        kind = "best-support" if name in best else "support"
        canvas.curve(kind, (below.right, start), (half, start), (half, end), (column.left, end))
    return _cut(len(drawn), len(links), "link to their supports", "links to their supports")


def _conflicts(canvas: Canvas, column: _Column, best: Collection[str]) -> str:
    """Draw arcs, those of the best tree first, and say what was left out."""
    x, y = column.right, column.y
    visible = [(a, b) for a, b, cause, _ in column.level.conflicts_among(y) if cause != "origin"]
    drawn = sorted(visible, key=lambda pair: pair[0] not in best and pair[1] not in best)[:_ARCS]
    for pair in drawn:
        top, bottom = sorted(y[name] for name in pair)
        reach = x + min(60, 12 + 2.6 * (bottom - top) ** 0.5)
        top, bottom = top + 4, bottom - 4  # Clear of the supports, which leave from the middle.
        canvas.curve("conflict", (x, top), (reach, top), (reach, bottom), (x, bottom))
    if sum(len(own.hypotheses) ** 2 for own in column.level.exclusions) > _COUNTED:
        return f"{len(drawn):,} of its many conflicts"
    return _cut(
        len(drawn), sum(own.cause != "origin" for own in column.level.conflicts), "conflict"
    )
