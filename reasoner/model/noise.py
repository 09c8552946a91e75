"""Sensors that are sometimes wrong.

A *sensor* is the probability of a right reading, for each value that the truth may have. A wrong
reading is any of the other values, equally. An observation `@ 0.9` is a sensor of its formula.

>>> np.exp(log_likelihoods((0.9, 0.6, 1.0), 1)).round(3).tolist()
[0.05, 0.6, 0.0]
"""

from collections.abc import Sequence

import numpy as np

from grammar import InputError, show_name
from grammar.syntax import Rate
from reasoner.arrays import Floats, log
from reasoner.model.rates import Key, Statements, first

Sensor = tuple[float, ...]

GUESS = 0.9
"""Where the estimate of a reliability starts."""


def statements_for(tiers: Sequence[Statements], size: int) -> list[Rate | None]:
    """Return the `reliability` statement that applies to each of a name's true values."""
    return [first(tiers, Key("reliability", x), Key("reliability")) for x in range(size)]


def sensor(name: str, statements: Sequence[Rate | None]) -> Sensor:
    """Return the sensor that these statements describe."""
    figures = [
        1.0 if not own else GUESS if own.number is None else own.number for own in statements
    ]
    if len(figures) == 1:
        return (1.0,)
    if (
        len(figures) == 2
        and sum(figures) < 1 - 1e-5  # `fit` prints six digits.
        and all(own and own.number is not None for own in statements)
    ):
        raise InputError(
            f"rows on `{show_name(name)}` would be wrong more often than right",
            max(own.place for own in statements if own),
            "the reliabilities for its two values must add up to 1 or more",
        )
    return tuple(figures)


def log_likelihoods(own: Sensor, reported: int) -> Floats:
    """Return log Pr(this reading | each true value)."""
    wrong = (1 - np.array(own)) / max(1, len(own) - 1)
    return log(np.where(np.arange(len(own)) == reported, own, wrong))


def advice(name: str) -> str:
    """Say how to allow for a sample that is wrong."""
    return f"if rows can be wrong, say how often they are right: `reliability({name}) = 0.99`"
