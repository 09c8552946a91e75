"""Explanations as entries of a ranking: of the whole input, or of one part that is in doubt."""

import math
from collections.abc import Iterator, Sequence

from grammar import Place
from grammar.errors import printable
from reasoner.clock import Clock
from reasoner.reports import words
from reasoner.reports.html.view import Doubt, Entry, Line
from reasoner.reports.items import Atom, Item, difference, items_of, needless
from reasoner.reports.text.alternatives import (
    has_shares,
    log10_minimal,
    order_lines,
    overlap,
    share,
)
from reasoner.results.explanations import Explanation, Explanations, Part, Surprise

_LINES = 6  # For one explanation, or each side of its difference from the first.
_ORDERS = 3  # Lines on which change came first.
_ALTERNATIVES = 3  # For a part in doubt, which is one row of the page.


def whole(result: Explanations, listed: Sequence[Explanation]) -> Iterator[Entry]:
    """Rank the `listed` explanations, and then what they leave to needless changes."""
    figures = [part.log10_minimal for part in result.parts if part.log10_minimal is not None]
    known = result.normalised == "all" and len(figures) == len(result.parts)
    minimal = math.fsum(figures) if known else 0.0
    nothing = "no surprise" if result.causal else "nothing changed"
    for rank, explanation in enumerate(listed, 1):
        first = items_of(listed[0]) if rank > 1 else []
        body = _body(items_of(explanation), first, result.clock, explanation.exact)
        body = body or [Line(text=nothing)]
        entry = _entry(rank, explanation, body, minimal, result.proven, result.clock)
        exact = f"exactly, {words.percent(explanation.log10_exact)}" * result.first_order
        yield entry._replace(tag=", ".join(filter(None, (entry.tag, exact))))
    if listed and (rest := needless(minimal)):
        yield Entry("", words.chance(rest, result.exact), rest, [Line(text="needless changes")])


def doubt(part: Part, result: Explanations) -> Doubt:
    """Rank a part's few likeliest alternatives. Long ones show only what tells them apart."""
    listed, clock = part.explanations[:_ALTERNATIVES], result.clock
    items = [items_of(explanation) for explanation in listed]
    long = len(listed) > 1 and len(items[0]) > _LINES
    shared = set(items[0]).intersection(*items) if long else set()
    apart = [[item for item in own if item not in shared] for own in items]
    minimal = log10_minimal(part)
    nothing = "nothing else" if shared else words.nothing(result.causal)
    entries = []
    for rank, (explanation, own, odds) in enumerate(zip(listed, apart, part.log10_odds), 1):
        body = _lines(own, clock, part.exact) or [Line(text=nothing)]
        entry = _entry(rank, explanation, body, minimal, part.proven, clock)
        entries.append(entry._replace(figure=entry.figure or words.times(odds)))

    names = dict.fromkeys(i.variable for own in apart for i in own if isinstance(i, Surprise))
    subject = words.listed(list(map(words.name, names)), 4)
    notes = [overlap(listed)]
    if shared:
        same = words.counted(len(shared), "change or wrong reading", "changes and wrong readings")
        notes.append(f"Left out: {same} that all of these have.")
    if part.count is None or part.count > len(listed):
        notes.append(f"There are {'many' if part.count is None else 'more'} alternatives.")
    return Doubt(f"In doubt: {subject}" if names else "In doubt", entries, " ".join(notes).strip())


def _entry(
    rank: int,
    explanation: Explanation,
    body: Sequence[Line],
    minimal: float,
    proven: bool,
    clock: Clock,
) -> Entry:
    figure = explanation.log10_probability
    tags = ["best found"] * (rank == 1 and not proven)
    if figure is not None and has_shares(minimal):
        tags.append(f"share {share(figure, minimal)}")
    order = order_lines(explanation, clock)
    lines = [*body, *(Line(text=line) for line in order[:_ORDERS])]
    lines += [Line(aside=f"and {len(order) - _ORDERS:,} more in order")] * (len(order) > _ORDERS)
    percent = "" if figure is None else words.percent(figure, explanation.exact)
    return Entry(f"#{rank}", percent, explanation.probability, lines, ", ".join(tags))


def _body(items: Sequence[Item], first: Sequence[Item], clock: Clock, exact: bool) -> list[Line]:
    if len(first) > _LINES and (differs := difference(items, first)):
        lost, gained = differs
        lines = [Line(aside="As #1, but without"), *_lines(lost, clock, exact)]
        return lines + [Line(aside="and with"), *_lines(gained, clock, exact)] * bool(gained)
    return _lines(items, clock, exact)


def _lines(items: Sequence[Item], clock: Clock, exact: bool) -> list[Line]:
    lines = [_line(item, clock, exact) for item in items[:_LINES]]
    return lines + [Line(aside=f"and {len(items) - _LINES:,} more")] * (len(items) > _LINES)


def _line(item: Item, clock: Clock, exact: bool) -> Line:
    if isinstance(item, Place):
        return Line("discarded", item.quoted(), "was wrong", words.where(item))
    if isinstance(item, Atom):
        return Line(name=printable(item.text), aside=item.role)
    return Line(
        "left" if isinstance(item.was, str) else "fell" if item.was else "rose",
        words.name(item.variable),
        f"{words.change(item.was)} {words.window(item, clock)}",
        "" if item.probability is None else f"({words.chance(item.probability, exact)})",
    )
