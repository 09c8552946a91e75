"""What a peer reads and prints."""

import json
import sys
from typing import Any, TypedDict

TOP = 10
DIGITS = 6
"""Decimal places that solvers with integer costs keep."""


class Answer(TypedDict, total=False):
    """A result in the form in which solvers are compared."""

    count: int
    costs: list[float]
    """Negated natural logarithms of the best weights, best first."""
    probabilities: list[float]
    """Of the same answers, over all answers."""
    marginals: list[float]
    """For each hypothesis, or each point of the trellis."""
    estimate: float
    """A figure that each solver defines a little differently, such as a number of changes."""


def problem() -> Any:
    """Read the file that the last argument names."""
    with open(sys.argv[-1], encoding="utf-8") as file:
        return json.load(file)


def deliver(answer: Answer) -> None:
    """Print the answer."""
    print(json.dumps(answer))


def integer(cost: float) -> int:
    """Scale and round a cost."""
    return round(cost * 10.0**DIGITS)
