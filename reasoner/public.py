"""The names that `reasoner` offers."""

from grammar.errors import Place
from reasoner.api import check, count, durations, explain, facts, fit, interpret, query, timeline
from reasoner.api import next as next
from reasoner.errors import Contradiction, InputError, LimitError, RuledOut, Timeout
from reasoner.inputs import Hypotheses, Input, LogFile, Rows, Text
from reasoner.logs.options import LogOptions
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

__all__ = [
    "Answer", "Answers", "Cause", "Change", "Check", "Contest", "Contradiction", "Count",
    "Duration", "Durations", "Explanation", "Explanations", "Fit", "Hypotheses", "Hypothesis",
    "Input", "InputError", "Interpretation", "Interpretations", "LimitError", "LogFile",
    "LogOptions", "Part", "Place", "Probe", "Probes", "Rates", "Result", "Rows", "RuledOut",
    "Surprise", "Text", "Timeline", "Timeout", "WrongReading",
    "check", "count", "durations", "explain", "facts", "fit", "interpret", "query", "timeline",
]  # fmt: skip
"""All but `next`, so that `import *` does not hide the built-in function."""
