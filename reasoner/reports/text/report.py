"""Any result as text."""

from collections.abc import Callable, Iterable
from typing import Any

from reasoner.reports.text import durations, explanations, histories, interpretations, steps
from reasoner.reports.text.layout import Room
from reasoner.reports.words import digits
from reasoner.results.base import Result
from reasoner.results.durations import Durations, Probes
from reasoner.results.explanations import Check, Count, Explanations
from reasoner.results.histories import Answers, Fit, Timeline
from reasoner.results.interpretations import Interpretations

INCOMPLETE = "Incomplete: the time ran out."

_REPORTS: dict[type, Callable[[Any, Room], Iterable[list[str]]]] = {
    Explanations: explanations.explanations,
    Count: lambda result, _: [[] if result.count is None else [digits(result.count)]],
    Check: steps.check,
    Answers: histories.answers,
    Timeline: histories.timeline,
    Fit: histories.fit,
    Durations: durations.durations,
    Probes: durations.probes,
    Interpretations: interpretations.interpretations,
}


def report(result: Result, full: bool = False) -> str:
    """Write a result. Unless `full`, long lists are cut, each with a line that says so."""
    room = Room(full)
    logs, rest = room.cut(result.logs, 20, "log")
    opening = [*logs, *rest]
    if isinstance(result, Fit):  # Its report can be given back as input.
        opening = [f"# {line}" for line in opening]
    elif isinstance(result, Count):  # Its report is one number, for scripts to read.
        opening = []
    blocks = [[INCOMPLETE] * result.timed_out, opening, *_REPORTS[type(result)](result, room)]
    return "\n\n".join("\n".join(block) for block in blocks if block)
