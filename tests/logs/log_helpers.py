"""Read a log, and give its contents in a form that is short to write down."""

import pytest

from grammar.errors import InputError
from reasoner.clock import Clock
from reasoner.logs.options import LogOptions
from reasoner.logs.reader import read_log


def read(text, **options):
    return read_log(text, "logs/home.csv", LogOptions(**options))


def stretches(log, step=None):
    """Return each name's (start, end, value), in raw times."""
    series = log.series(step or log.stamps.precision)
    return {one.name: list(zip(one.starts, one.ends, one.values)) for one in series}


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


def refusal(text, **options):
    with pytest.raises(InputError) as caught:
        read(text, **options)
    return caught.value
