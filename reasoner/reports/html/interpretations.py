"""The page of `interpret`: what is in doubt, the ranking, and the picture of the levels."""

from collections.abc import Iterator, Sequence

from grammar.errors import printable
from reasoner.reports.doubts import doubts, lead_with_doubts
from reasoner.reports.html import levels
from reasoner.reports.html.view import ROOM, Entry, Line, Table, View, not_shown
from reasoner.reports.text.interpretations import (
    best_line,
    branch_lines,
    differences,
    headline,
    maximality,
    ranked,
    small_print,
)
from reasoner.results.interpretations import Interpretation, Interpretations

_RANKED = 20
_NAMES = 8  # For one interpretation, or each side of its difference from the first.


def interpretations(result: Interpretations) -> View:
    """Lay out the likeliest interpretations."""
    large = lead_with_doubts(result)
    entries = list(_ranking(result, large))
    hidden = (result.count or len(result.interpretations)) - len(entries)
    return View(
        "How the evidence reads",
        f"{headline(result)} {best_line(result)}" if large else headline(result),
        entries,
        not_shown(hidden),
        levels.picture(result),
        lead=_doubt_tables(result) if large else (),
        remarks=[
            *filter(None, [maximality(result, ROOM)]),
            *(" ".join(map(str.strip, branch_lines(branch, ROOM))) for branch in result.tree),
            *small_print(result, ROOM),
        ],
    )


def _doubt_tables(result: Interpretations) -> list[Table]:
    groups, others = doubts(result, ROOM)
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


def _ranking(result: Interpretations, large: bool) -> Iterator[Entry]:
    listed = result.interpretations[:_RANKED]
    for rank, (found, figure, marks) in enumerate(ranked(result, _RANKED), 1):
        bar = None if large else found.probability
        yield Entry(f"#{rank}" * (rank <= len(listed)), figure, bar, _body(found, listed[0]), marks)


def _body(found: Interpretation, best: Interpretation) -> list[Line]:
    if len(best.hypotheses) <= _NAMES or not (sides := differences(found, best)):
        return [_names(found.hypotheses) if found.hypotheses else Line(text="none of them")]
    return [
        line
        for lead, (word, names) in zip(("As #1, but", "and"), sides)
        for line in (Line(aside=f"{lead} {word}"), _names(names))
    ]


def _names(names: Sequence[str]) -> Line:
    rest = f"and {len(names) - _NAMES:,} more" if len(names) > _NAMES else ""
    return Line(name=printable(", ".join(names[:_NAMES])), aside=rest)
