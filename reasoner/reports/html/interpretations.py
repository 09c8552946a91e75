"""The page of `interpret`: what is in doubt, the ranking, and the picture of the levels."""

from collections.abc import Iterator, Sequence

from grammar.errors import printable
from reasoner.reports.doubts import doubts, lead_with_doubts
from reasoner.reports.html import levels
from reasoner.reports.html.view import Entry, Line, Table, View
from reasoner.reports.text.interpretations import (
    best_line,
    branch_lines,
    headline,
    ranked,
    small_print,
)
from reasoner.reports.text.layout import Room
from reasoner.reports.words import counted
from reasoner.results.interpretations import Interpretation, Interpretations

_RANKED = 20
_NAMES = 8  # For one interpretation, or each side of its difference from the first.


def interpretations(result: Interpretations) -> View:
    """Lay out the likeliest interpretations."""
    room, entries = Room(full=False), list(_ranking(result))
    large = lead_with_doubts(result)
    hidden = (result.count or len(result.interpretations)) - len(entries)
    rest = counted(hidden, "more is", "more are")
    return View(
        "How the evidence reads",
        f"{headline(result)} {best_line(result)}" if large else headline(result),
        entries,
        f"{rest.capitalize()} not shown." if hidden > 0 else "",
        levels.picture(result),
        lead=_doubt_tables(result, room) if large else (),
        remarks=[
            *(" ".join(map(str.strip, branch_lines(branch, room))) for branch in result.tree),
            *small_print(result, room),
        ],
    )


def _doubt_tables(result: Interpretations, room: Room) -> list[Table]:
    groups, others = doubts(result, room)
    tables = [
        Table(
            title.rstrip(":."),
            ("sure", "hypotheses", "rivals" * any(row.aside for row in rows)),
            [(row.figure, row.names, row.aside) for row in rows],
            note,
        )
        for title, rows, note in groups
    ]
    return [*tables, Table("", (), (), others)] if others else tables


def _ranking(result: Interpretations) -> Iterator[Entry]:
    listed, large = result.interpretations[:_RANKED], lead_with_doubts(result)
    for rank, (found, figure, marks) in enumerate(ranked(result, _RANKED), 1):
        bar = None if large else found.probability
        yield Entry(f"#{rank}" * (rank <= len(listed)), figure, bar, _body(found, listed[0]), marks)


def _body(found: Interpretation, best: Interpretation) -> list[Line]:
    own, theirs = set(found.hypotheses), set(best.hypotheses)
    if len(theirs) <= _NAMES or own == theirs:
        return [_names(found.hypotheses) if own else Line(text="none of them")]
    sides = [(w, sorted(s)) for w, s in (("with", own - theirs), ("without", theirs - own)) if s]
    return [
        line
        for lead, (word, names) in zip(("As #1, but", "and"), sides)
        for line in (Line(aside=f"{lead} {word}"), _names(names))
    ]


def _names(names: Sequence[str]) -> Line:
    rest = f"and {len(names) - _NAMES:,} more" if len(names) > _NAMES else ""
    return Line(name=printable(", ".join(names[:_NAMES])), aside=rest)
