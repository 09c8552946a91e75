"""An alert as a line of text or of JSON."""

import json

from grammar.errors import printable
from reasoner.clock import Clock
from reasoner.reports import words
from reasoner.reports.json import time_value
from reasoner.results.alerts import Alert


def text(alert: Alert, clock: Clock) -> str:
    """Write `09:25  99.2%  es is false, was true`, and say if no row of this time is behind it."""
    subject = f"`{printable(alert.variable)}`" if alert.formula else words.name(alert.variable)
    line = f"{subject} is {words.value(alert.value)}"
    if alert.was is not None:
        line += f", was {words.value(alert.was)}"
    if alert.observed is None:
        line += "  (never observed)"
    elif alert.observed != alert.time:
        line += f"  (last observed at {clock.text(alert.observed)})"
    chance = "≈" * (not alert.exact) + words.chance(alert.probability)
    return f"{clock.text(alert.time)}  {chance:>7}  {line}"


def json_line(alert: Alert) -> str:
    """Write one object."""
    return json.dumps(alert.record() | {"time": time_value(alert.time)})
