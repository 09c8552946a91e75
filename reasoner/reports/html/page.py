"""Any result as HTML that needs no network and no scripts.

>>> from reasoner import count
>>> page(count("[0] a; [5] ~a")).splitlines()[0]
'<!DOCTYPE html>'
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from grammar.errors import printable
from reasoner.reports.html.durations import durations
from reasoner.reports.html.explanations import explanations
from reasoner.reports.html.interpretations import interpretations
from reasoner.reports.html.story import story
from reasoner.reports.html.timeline import timeline
from reasoner.reports.html.view import View
from reasoner.reports.spells import tells_a_story
from reasoner.reports.text.report import INCOMPLETE, report
from reasoner.reports.words import counted
from reasoner.results.base import Result
from reasoner.results.durations import Durations, Probes
from reasoner.results.explanations import Check, Count, Explanations
from reasoner.results.histories import Answers, Fit, Timeline
from reasoner.results.interpretations import Interpretations

_LINES = 2000  # Of the text report.
_LOGS = 5

_VIEWS: dict[type, Callable[[Any], View]] = {
    Explanations: lambda result: (story if tells_a_story(result) else explanations)(result),
    Count: lambda _: View("Number of candidates"),
    Check: lambda _: View("Do these surprises explain it?"),
    Answers: lambda _: View("Queries"),
    Timeline: timeline,
    Durations: durations,
    Probes: lambda _: View("What to read next"),
    Fit: lambda _: View("Fitted rates"),
    Interpretations: interpretations,
}


def page(result: Result) -> str:
    """Return a whole document."""
    return _render("page.html", result)


def fragment(result: Result) -> str:
    """Return one element for a notebook. It has no ids, and its styles reach nothing outside it."""
    return _render("fragment.html", result)


def _render(template: str, result: Result) -> str:
    lines = report(result).splitlines()
    if len(lines) > _LINES:
        lines[_LINES:] = [f"... {counted(len(lines) - _LINES, 'more line')} left out of this page"]
    unlisted = len(result.logs) - _LOGS
    more_logs = [f"And {counted(unlisted, 'more log')}."] * (unlisted > 0)
    return (
        _templates()
        .get_template(template)
        .render(
            view=_VIEWS[type(result)](result),
            warning=INCOMPLETE if result.timed_out else "",
            logs=[*map(printable, result.logs[:_LOGS]), *more_logs],
            notices=list(map(printable, result.notices)),
            report="\n".join(map(printable, lines)),
        )
    )


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("reasoner.reports.html"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.tests["indented"] = lambda line: line.startswith(" ")
    return templates
