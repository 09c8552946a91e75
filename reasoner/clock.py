"""One time scale for the whole input.

Inside, every time is a number of *steps*. Integer stamps are their own steps. On a clock, a step is
the finest precision that any stamp is written in, and step 0 is the earliest stamp.

>>> from grammar import Place, read_time
>>> place = Place("cats.scn", 1)
>>> clock = Clock.of([Stamps.of(read_time(text), place) for text in ("18:20", "18:00")])
>>> clock.span, clock.text(clock.moment(15))
(20, '18:15')
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from typing import Any, NamedTuple

from grammar.errors import InputError, Place
from grammar.times import DAY, EPOCH, HOUR, MICROSECOND, MINUTE, SECOND, Kind, Time, write_moment

Moment = int | datetime | date | time
"""A time as results give it."""
Length = int | str | timedelta
"""A number of steps, or on a clock a length such as `"5min"`."""

UNITS = {"day": DAY, "h": HOUR, "min": MINUTE, "s": SECOND, "ms": SECOND // 1000}

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_UNIX_SECONDS = range(10**8, 10**10)  # The years 1973 to 2286.

_ARTICLES: dict[Kind, str] = {
    "integer": "an integer",
    "time of day": "a time of day",
    "date": "a date without an offset",
    "date with an offset": "a date with an offset",
}


class Stamps(NamedTuple):
    """What the clock needs to know of one stamp, or of a log's column of them.

    A *raw* time is the integer itself, or microseconds as in `grammar.ClockTime`.
    """

    kind: Kind
    earliest: int
    latest: int
    place: Place
    precision: int = 1
    """Raw units in the finest unit written."""
    pattern: str = ""
    """For `strftime`; `%f` is cut to the step, and `%z` is written as `+01:00`."""
    offsets: tuple[tuple[int, int], ...] = ()
    """From which raw time on the stamps are how many seconds ahead of UTC."""

    @classmethod
    def of(cls, stamp: Time, place: Place) -> "Stamps":
        """Describe a single stamp."""
        if isinstance(stamp, int):
            return cls("integer", stamp, stamp, place)
        micros, kind, precision, pattern, offset = stamp
        return cls(kind, micros, micros, place, precision, pattern, ((micros, offset),))


@dataclass(frozen=True)
class Clock:
    """Turns the input's times into steps, and back."""

    kind: Kind = "integer"
    origin: int = 0
    step: int = 1
    span: int = 1
    """Steps from the first stamp to the last, at least 1."""
    pattern: str = ""
    offsets: tuple[tuple[int, int], ...] = ()
    first: int = 0
    """The step of the first stamp."""
    last: int = 0

    @property
    def continuous(self) -> bool:
        """Whether time runs on between the steps, as it does on a clock."""
        return self.kind != "integer"

    @classmethod
    def of(cls, stamps: Sequence[Stamps]) -> "Clock":
        """Return the clock that suits all of these."""
        if not stamps:
            return cls()
        first = stamps[0]
        for other in stamps:
            if other.kind != first.kind:
                raise _mixed(other, f"{first.place} has", first.kind, first.earliest)
        finest = min(stamps, key=lambda s: (s.precision, s.earliest, s.pattern))
        earliest = min(s.earliest for s in stamps)
        span = (max(s.latest for s in stamps) - earliest) // finest.precision
        if first.kind == "integer":
            return cls(span=max(1, span), first=earliest, last=earliest + span)
        offsets = tuple(sorted({offset for s in stamps for offset in s.offsets}))
        pattern = finest.pattern
        if pattern.endswith("Z") and any(seconds for _, seconds in offsets):
            pattern = pattern[:-1] + "%z"
        return cls(first.kind, earliest, finest.precision, max(1, span), pattern, offsets, 0, span)

    def steps(self, stamp: Time, place: Place) -> int:
        """Return the step of a stamp, which may come from a question about the input."""
        kind, raw = ("integer", stamp) if isinstance(stamp, int) else (stamp.kind, stamp.micros)
        if kind != self.kind:
            raise _mixed(Stamps.of(stamp, place), "the input has", self.kind, self.first)
        steps, rest = divmod(raw - self.origin, self.step)
        if rest:
            raise InputError(
                "this time falls between two steps",
                place,
                f"the input's times go in steps of {self.step_length()}; "
                "write one of them as finely as this",
            )
        return steps

    def moment(self, steps: int) -> Moment:
        """Return the time of a step."""
        if self.kind == "integer":
            return steps
        raw = self.origin + steps * self.step
        if self.kind != "date with an offset":
            moment = EPOCH + raw * MICROSECOND
            if self.kind == "time of day":
                return moment.time()
            return moment.date() if self.step == DAY else moment
        latest = max(0, bisect_right(self.offsets, raw, key=lambda entry: entry[0]) - 1)
        offset = timedelta(seconds=self.offsets[latest][1])
        return (EPOCH + (raw * MICROSECOND + offset)).replace(tzinfo=timezone(offset))

    def text(self, moment: Moment) -> str:
        """Write a time as the input does."""
        if isinstance(moment, int):
            return str(moment)
        offset = moment.utcoffset() if isinstance(moment, datetime) else None
        return write_moment(
            moment, self.pattern, self.step, int(offset.total_seconds()) if offset else 0
        )

    def distance(self, start: Moment, end: Moment) -> int:
        """Return the steps from one time to a later one."""
        first: Any = datetime.combine(EPOCH, start) if isinstance(start, time) else start
        last: Any = datetime.combine(EPOCH, end) if isinstance(end, time) else end
        return int((last - first) // (1 if self.kind == "integer" else self.step * MICROSECOND))

    def unit(self) -> str | None:
        """Return the unit that suits rates, or `None` for integer times."""
        if self.kind == "integer":
            return None
        return next((unit for unit, length in UNITS.items() if SECOND <= length <= self.step), "s")

    def step_length(self) -> str:
        """Say how long a step is, as in `1 min`."""
        unit = self.unit()
        return f"{self.step / UNITS[unit]:g} {unit}" if unit else "1"


def unix_unit(time: int) -> str | None:
    """Return the unit in which a number is a likely Unix time, if there is one."""
    units = (u for u, size in NANOSECONDS.items() if time * size // 10**9 in _UNIX_SECONDS)
    return next(units, None)


def epoch_hint(time: int) -> str | None:
    """Say how to have an integer read as a date, if it looks like one."""
    unit = unix_unit(time)
    return unit and f"if a log's times are Unix times, give `--epoch {unit}`"


def _mixed(stamps: Stamps, where: str, other: Kind, earliest: int) -> InputError:
    integer = stamps.earliest if stamps.kind == "integer" else earliest * (other == "integer")
    return InputError(
        f"this time is {_ARTICLES[stamps.kind]}, but {where} {_ARTICLES[other]}",
        stamps.place,
        epoch_hint(integer) or "write all times in one of these ways",
    )
