"""The page of `explain` for a short scenario: the ranking, beside the picture of its windows."""

from reasoner.reports import words
from reasoner.reports.html import ranking, windows
from reasoner.reports.html.view import View
from reasoner.reports.text.changes import caused_lines, unplaced
from reasoner.reports.text.explanations import headline, overlap, small_print, suspect_lines
from reasoner.reports.text.histories import rate_remarks, reliability_remarks
from reasoner.reports.text.layout import Room
from reasoner.results.explanations import Explanations

_RANKED = 20


def explanations(result: Explanations) -> View:
    """Lay out the likeliest explanations of the whole input."""
    listed, room = result.explanations[:_RANKED], Room(full=False)
    remarks = list(small_print(result, room))
    if sum(part.count != 1 for part in result.parts) > 1:
        remarks.append("The text report ranks each part's alternatives by themselves.")
    hidden = (result.count or len(result.explanations)) - len(listed)
    notes = [overlap(listed)]
    if hidden > 0:
        notes.append(f"{words.counted(hidden, 'more is', 'more are').capitalize()} not shown.")
    if any(part.representative for part in result.parts):
        notes.append("Those listed are at their likeliest times.")
    return View(
        "What changed, and when" if result.compact else "Candidate changes",
        headline(result),
        list(ranking.whole(result, listed)),
        " ".join(notes).strip(),
        windows.picture(result, listed),
        [caused_lines(result, room), *appendix(result)],
        remarks,
        unplaced=list(unplaced(result, room)),
    )


def appendix(result: Explanations) -> list[list[str]]:
    """Return the text report's blocks on suspects, and on the figures that were not given."""
    room = Room(full=False)
    return [
        suspect_lines(result, room),
        *rate_remarks(result.rates, result.clock, room),
        reliability_remarks(result.reliabilities, room),
    ]
