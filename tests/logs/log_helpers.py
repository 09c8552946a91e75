"""Read a log, and give its contents in a form that is short to write down."""

import pytest

from grammar.errors import InputError
from reasoner import inputs
from reasoner.clock import Clock
from reasoner.inputs import Text
from reasoner.logs.options import LogOptions


def read(text, scenario="", **options):
    given = [Text(text, "logs/home.csv", log=True), Text(scenario, "home.scn")]
    return inputs.read(given, LogOptions(**options))[1][0]


def values(log):
    """Return each name's values in time order: words, or 1 and 0 for a Boolean."""
    return {
        one.name: [one.labels[i] if one.labels else i for i in one.values.tolist()]
        for one in log.series(log.stamps.precision)
    }


def stretches(log, step=None):
    """Return each name's (start, end, value), in raw times."""
    series = log.series(step or log.stamps.precision)
    return {
        one.name: list(zip(one.starts.tolist(), one.ends.tolist(), one.values.tolist()))
        for one in series
    }


def moments(log):
    """Return each name's (ISO start, value)."""
    clock = Clock.of([log.stamps])
    return {
        name: [
            (clock.moment((start - clock.origin) // clock.step).isoformat(), value)
            for start, _, value in rows
        ]
        for name, rows in stretches(log).items()
    }


def notices(log):
    return [notice.removeprefix("logs/home.csv: ") for notice in log.notices]


def refusal(text, scenario="", **options):
    with pytest.raises(InputError) as caught:
        read(text, scenario, **options)
    return caught.value
