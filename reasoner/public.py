"""The names that `reasoner` offers."""

from grammar.errors import Place
from reasoner.api import check, count, explain, facts, fit, interpret, query, timeline
from reasoner.errors import Contradiction, InputError, LimitError, RuledOut, Timeout
from reasoner.inputs import Hypotheses, Input, LogFile, Rows, Text
from reasoner.logs.options import LogOptions
from reasoner.results.base import Result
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
    "Explanation", "Explanations", "Fit", "Hypotheses", "Hypothesis", "Input", "InputError",
    "Interpretation",
    "Interpretations", "LimitError", "LogFile", "LogOptions", "Part", "Place", "Rates", "Result",
    "Rows", "RuledOut", "Surprise", "Text", "Timeline", "Timeout", "WrongReading",
    "check", "count", "explain", "facts", "fit", "interpret", "query", "timeline",
]  # fmt: skip
