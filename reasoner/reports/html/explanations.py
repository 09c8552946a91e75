"""The page of `explain` for a short scenario: the ranking, beside the picture of its windows."""

from reasoner.reports.html import ranking, windows
from reasoner.reports.html.view import ROOM, View, not_shown
from reasoner.reports.text.alternatives import overlap
from reasoner.reports.text.changes import caused_lines, unplaced
from reasoner.reports.text.explanations import headline, small_print, suspect_lines
from reasoner.reports.text.remarks import rate_remarks, reliability_remarks
from reasoner.results.explanations import Explanations

_RANKED = 20


def explanations(result: Explanations) -> View:
    """Lay out the likeliest explanations of the whole input."""
    listed = result.explanations[:_RANKED]
    remarks = list(small_print(result, ROOM))
    if sum(part.count != 1 for part in result.parts) > 1:
        remarks.append("The text report ranks each part's alternatives by themselves.")
    hidden = (result.count or len(result.explanations)) - len(listed)
    notes = [overlap(listed), not_shown(hidden)]
    if any(part.representative for part in result.parts):
        notes.append("Those listed are at their likeliest times.")
    return View(
        "What changed, and when" if result.compact else "Candidate changes",
        headline(result),
        list(ranking.whole(result, listed)),
        " ".join(filter(None, notes)),
        windows.picture(result, listed),
        [caused_lines(result, ROOM), *appendix(result)],
        remarks,
        unplaced=list(unplaced(result, ROOM)),
    )


def appendix(result: Explanations) -> list[list[str]]:
    """Return the text report's blocks on suspects, and on the figures that were not given."""
    return [
        suspect_lines(result, ROOM),
        *rate_remarks(result.rates, result.clock, ROOM),
        reliability_remarks(result.reliabilities, ROOM),
    ]
