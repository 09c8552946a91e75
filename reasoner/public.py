"""The names that `reasoner` offers."""

from importlib import import_module
from typing import TYPE_CHECKING

from grammar.errors import Place
from reasoner.api import check, count, durations, explain, facts, fit, interpret, query, timeline
from reasoner.api import next as next
from reasoner.errors import Contradiction, InputError, LimitError, RuledOut, Timeout
from reasoner.inputs import Hypotheses, Input, LogFile, Rows, Text
from reasoner.logs.options import LogOptions
from reasoner.results.alerts import Alert, Estimate
from reasoner.results.base import Result
from reasoner.results.durations import Duration, Durations, Probe, Probes
from reasoner.results.explanations import (
    Cause,
    Change,
    Check,
    Count,
    Explanation,
    Explanations,
    Part,
    Surprise,
    WrongReading,
)
from reasoner.results.histories import Answer, Answers, Fit, Rates, Timeline
from reasoner.results.interpretations import Contest, Hypothesis, Interpretation, Interpretations

if TYPE_CHECKING:
    from reasoner.live.monitor import Monitor
else:

    def __getattr__(name):
        """Load `Monitor` on first use, since it brings in the log reader and polars."""
        if name != "Monitor":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module("reasoner.live.monitor").Monitor


__all__ = [
    "Alert", "Answer", "Answers", "Cause", "Change", "Check", "Contest", "Contradiction", "Count",
    "Duration", "Durations", "Estimate", "Explanation", "Explanations", "Fit", "Hypotheses",
    "Hypothesis", "Input", "InputError", "Interpretation", "Interpretations", "LimitError",
    "LogFile", "LogOptions", "Monitor", "Part", "Place", "Probe", "Probes", "Rates", "Result",
    "Rows", "RuledOut", "Surprise", "Text", "Timeline", "Timeout", "WrongReading",
    "check", "count", "durations", "explain", "facts", "fit", "interpret", "query", "timeline",
]  # fmt: skip
"""All but `next`, so that `import *` does not hide the built-in function."""
