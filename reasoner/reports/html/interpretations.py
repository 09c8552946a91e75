"""The page of `interpret`: the ranking, and the picture of the levels."""

from collections.abc import Iterator, Sequence

from grammar.errors import printable
from reasoner.reports import words
from reasoner.reports.html import levels
from reasoner.reports.html.view import Entry, Line, View
from reasoner.reports.text.interpretations import branch_lines, headline, small_print
from reasoner.reports.text.layout import Room
from reasoner.reports.words import counted
from reasoner.results.interpretations import Interpretation, Interpretations

_RANKED = 20
_NAMES = 8  # For one interpretation, or each side of its difference from the first.


def interpretations(result: Interpretations) -> View:
    """Lay out the likeliest interpretations."""
    room, entries = Room(full=False), list(_ranking(result))
    hidden = (result.count or len(result.interpretations)) - len(entries)
    rest = counted(hidden, "more is", "more are")
    return View(
        "How the evidence reads",
        headline(result),
        entries,
        f"{rest.capitalize()} not shown." if hidden > 0 else "",
        levels.picture(result),
        remarks=[
            *(" ".join(map(str.strip, branch_lines(branch, room))) for branch in result.tree),
            *small_print(result, room),
        ],
    )


def _ranking(result: Interpretations) -> Iterator[Entry]:
    listed, greedy = result.interpretations[:_RANKED], result.greedy
    ranked = [(f"#{rank}", found) for rank, found in enumerate(listed, 1)]
    if greedy and all(greedy.hypotheses != found.hypotheses for found in listed):
        ranked.append(("", greedy))
    for rank, found in ranked:
        tags = ["best" if result.proven else "best found"] * (rank == "#1")
        tags += ["strongest first"] * (greedy is not None and greedy.hypotheses == found.hypotheses)
        figure = "" if found.log10_probability is None else words.percent(found.log10_probability)
        yield Entry(rank, figure, found.probability, _body(found, ranked[0][1]), ", ".join(tags))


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
