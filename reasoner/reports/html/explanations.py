"""The page of `explain`: the ranking, beside the picture of its windows."""

import math
from collections.abc import Iterator, Sequence

from grammar import Place
from grammar.errors import printable
from reasoner.clock import Clock
from reasoner.reports import words
from reasoner.reports.html import windows
from reasoner.reports.html.view import Entry, Line, View
from reasoner.reports.items import Item, difference, items_of, needless
from reasoner.reports.text.explanations import headline, small_print, suspect_lines
from reasoner.reports.text.histories import rate_remarks
from reasoner.reports.text.layout import Room
from reasoner.results.explanations import Explanation, Explanations

_RANKED = 20
_LINES = 6  # For one explanation, or each side of its difference from the first.


def explanations(result: Explanations) -> View:
    """Lay out the likeliest explanations of the whole input."""
    listed, room = result.explanations[:_RANKED], Room(full=False)
    remarks = list(small_print(result, Room(full=False)))
    if sum(part.count != 1 for part in result.parts) > 1:
        remarks.append("The text report ranks each part's alternatives by themselves.")
    total = result.count or len(result.explanations)
    rest = words.counted(total - len(listed), "more is", "more are")
    return View(
        "What changed, and when" if result.compact else "Candidate changes",
        headline(result),
        list(_ranking(result, listed)),
        f"{rest.capitalize()} not shown." if total > len(listed) else "",
        windows.picture(result, listed),
        [suspect_lines(result, room), *rate_remarks(result.rates, result.clock, room)],
        remarks,
    )


def _ranking(result: Explanations, listed: Sequence[Explanation]) -> Iterator[Entry]:
    figures = [part.log10_minimal for part in result.parts if part.log10_minimal is not None]
    known = result.normalised == "all" and len(figures) == len(result.parts)
    minimal = math.fsum(figures) if known else 0.0
    for rank, explanation in enumerate(listed, 1):
        figure = explanation.log10_probability
        tags = ["best found"] * (rank == 1 and not result.proven)
        if figure is not None and minimal < math.log10(0.5):
            tags.append(f"share {words.percent(min(0.0, figure - minimal))}")
        yield Entry(
            f"#{rank}",
            "" if figure is None else words.percent(figure),
            explanation.probability,
            _body(items_of(explanation), items_of(listed[0]) if rank > 1 else [], result.clock),
            ", ".join(tags),
        )
    if listed and (rest := needless(minimal)):
        yield Entry("", words.chance(rest), rest, [Line(text="needless changes")])


def _body(items: Sequence[Item], first: Sequence[Item], clock: Clock) -> list[Line]:
    if len(first) > _LINES and (differs := difference(items, first)):
        lost, gained = differs
        lines = [Line(aside="As #1, but without"), *_lines(lost, clock)]
        return lines + [Line(aside="and with"), *_lines(gained, clock)] * bool(gained)
    return _lines(items, clock) or [Line(text="nothing changed")]


def _lines(items: Sequence[Item], clock: Clock) -> list[Line]:
    lines = [_line(item, clock) for item in items[:_LINES]]
    return lines + [Line(aside=f"and {len(items) - _LINES:,} more")] * (len(items) > _LINES)


def _line(item: Item, clock: Clock) -> Line:
    if isinstance(item, Place):
        return Line("discarded", item.quoted(), "was wrong", f"{printable(item.file)}:{item.line}")
    return Line(
        "fell" if item.was else "rose",
        words.name(item.variable),
        f"{words.change(item.was)} {words.window(item, clock)}",
        "" if item.probability is None else f"({words.chance(item.probability)})",
    )
