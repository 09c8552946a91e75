"""The times that options name: a regular grid, and calendar periods.

>>> boundaries(Clock(first=3, last=20), 7).tolist()
[3, 10, 17, 20]
"""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import count

import numpy as np

from grammar import InputError
from grammar.errors import WordError
from grammar.quantities import read_duration
from grammar.times import EPOCH, HOUR, MICROSECOND, SECOND
from reasoner.arrays import Ints
from reasoner.clock import UNITS, Clock, Length
from reasoner.errors import LimitError

MAX_FIGURES = 2_000_000
"""Times on a grid, or periods, for all names together."""
MAX_PERIODS = 10_000

_CALENDAR = ("day", "week", "month")


def steps_in(length: Length, clock: Clock, option: str) -> int:
    """Return how many steps a length of time has."""
    if isinstance(length, timedelta):
        length = f"{length.total_seconds():f}s"
    try:
        number, unit = read_duration(str(length).strip())
    except WordError as error:
        hint = "give a number of steps, or on a clock a length such as `5min`"
        raise InputError(f"{option}: {error.message}", None, hint) from None
    if unit and not clock.continuous:
        message = f"{option}: `{length}` has a unit, but the input's times are integers"
        raise InputError(message, None, "give a number of steps")
    steps = number * UNITS[unit] / clock.step if unit else number
    if round(steps) < 1 or abs(steps - round(steps)) > 1e-6:
        hint = f"the input's times go in steps of {clock.step_length()}"
        raise InputError(f"{option}: `{length}` is not a whole number of steps", None, hint)
    return round(steps)


def grid(clock: Clock, every: Length, names: int) -> Ints:
    """Return the times from the first stamp on, up to the last."""
    stride = steps_in(every, clock, "`--every`")
    times = (clock.last - clock.first) // stride + 1
    if times * names > MAX_FIGURES:
        raise LimitError(
            f"that grid has {times:,} times for {names:,} names; the limit is {MAX_FIGURES:,}",
            None,
            "give a longer `--every`, or choose names with `--only`",
        )
    return np.array(range(clock.first, clock.last + 1, stride), np.int64)


def boundaries(clock: Clock, by: Length | None, names: int = 1) -> Ints:
    """Return where the periods start, and where the last one ends."""
    most, starts = min(MAX_PERIODS, MAX_FIGURES // max(1, names)), [clock.first]
    period = str(by).strip().lower()
    if period == "hour":
        later = _hours(clock)
    elif period in _CALENDAR:
        later = _calendar(clock, period)
    elif period.isalpha() and by is not None:
        hint = "give `hour`, `day`, `week`, `month`, a number of steps, or a length such as `6h`"
        raise InputError(f"`--by`: `{by}` is no period", None, hint)
    else:
        stride = clock.span if by is None else steps_in(by, clock, "`--by`")
        later = iter(range(clock.first + stride, clock.last, stride))
    for start in later:
        if start >= clock.last:
            break
        starts.append(start)
        if len(starts) > most:
            hint = "give a longer `--by`, or choose names with `--only`"
            raise LimitError(f"that is over {most:,} periods", None, hint)
    return np.array([*starts, clock.last], np.int64)


def _hours(clock: Clock) -> Iterator[int]:
    """Return the steps at which the later hours begin, by the first stamp's local time."""
    first = clock.moment(clock.first)
    if not isinstance(first, datetime | time):
        hint = "give a number of steps" + ", or `day`" * clock.continuous
        raise InputError("`--by hour` needs times of day, and the input has none", None, hint)
    past = (60 * first.minute + first.second) * SECOND + first.microsecond
    return count(clock.first + (HOUR - past) // clock.step, HOUR // clock.step)


def _calendar(clock: Clock, period: str) -> Iterator[int]:
    """Yield the local midnights at which the later days, weeks from Monday, or months begin."""
    first = clock.moment(clock.first)
    if not isinstance(first, date):
        hint = "give a number of steps" + ", or a length such as `6h`" * clock.continuous
        raise InputError(f"`--by {period}` needs dates, and the input has none", None, hint)
    last = clock.moment(clock.last)
    assert isinstance(last, date)
    for ordinal in range(first.toordinal() + 1, last.toordinal() + 1):
        day = datetime.fromordinal(ordinal)
        if {"day": 0, "week": day.weekday(), "month": day.day - 1}[period]:
            continue
        local = raw = (day - EPOCH) // MICROSECOND
        for since, seconds in clock.offsets if clock.kind == "date with an offset" else ():
            if since <= local - seconds * SECOND or since == clock.offsets[0][0]:
                raw = local - seconds * SECOND
        yield -((clock.origin - raw) // clock.step)
