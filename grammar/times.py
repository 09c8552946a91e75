"""The times in a stamp: integers, times of day, or ISO 8601 dates and times.

>>> read_time("20")
20
>>> read_time("18:15")
ClockTime(micros=65700000000, kind='time of day', precision=60000000, pattern='%H:%M', offset=0)
"""

import re
from datetime import date, datetime, time, timedelta
from typing import Literal, NamedTuple

LAST_TIME = 2**63 - 1
SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
EPOCH = datetime(1970, 1, 1)
MICROSECOND = timedelta(microseconds=1)

Kind = Literal["integer", "time of day", "date", "date with an offset"]

_CLOCK = re.compile(
    r"(?:(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)(?:(?P<gap>[Tt ])(?=\d)|$))?"
    r"(?:(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.(?P<fraction>\d+))?)?"
    r"(?(year)(?P<zone>[Zz]|(?P<sign>[+-])(?P<hours>[01]\d|2[0-3])(?::?(?P<minutes>[0-5]\d))?)?))?"
)


class ClockTime(NamedTuple):
    """A time on a clock, with the way it was written."""

    micros: int
    """Microseconds since midnight or since 1970, in UTC where there is an offset."""
    kind: Kind
    precision: int
    """Microseconds in the last unit written."""
    pattern: str
    """For `strftime`."""
    offset: int
    """Seconds ahead of UTC."""


Time = int | ClockTime


def read_time(text: str) -> Time:
    """Return the time that `text` spells, or raise `ValueError` with the reason."""
    if text.removeprefix("-").isdecimal():
        if len(text) > 99 or abs(int(text)) > LAST_TIME:
            raise ValueError(f"times end at 2^63 - 1 = {LAST_TIME}")
        return int(text)
    match = _CLOCK.fullmatch(text)
    if not match:
        raise ValueError(f"`{text}` is not a time")
    year, month, day, hour, minute, second = (
        int(match[field] or default)
        for field, default in zip(
            ("year", "month", "day", "hour", "minute", "second"), (1970, 1, 1, 0, 0, 0)
        )
    )
    fraction = (match["fraction"] or "")[:6]
    try:
        moment = datetime(year, month, day, hour, minute, second, int(fraction.ljust(6, "0")))
    except ValueError as error:
        raise ValueError(f"`{text}` is not a time: {error}") from None

    pattern = f"%Y-%m-%d{match['gap'] or ''}" if match["year"] else ""
    precision = DAY
    for field, code, unit in (
        ("hour", "%H:%M", MINUTE),
        ("second", ":%S", SECOND),
        ("fraction", ".%f", SECOND // 10 ** len(fraction)),
    ):
        if match[field]:
            pattern, precision = pattern + code, unit
    micros = (moment - EPOCH) // MICROSECOND
    if not match["zone"]:
        return ClockTime(micros, "date" if match["year"] else "time of day", precision, pattern, 0)
    offset = 3600 * int(match["hours"] or 0) + 60 * int(match["minutes"] or 0)
    offset = -offset if match["sign"] == "-" else offset
    pattern += "%z" if match["sign"] else "Z"
    return ClockTime(micros - offset * SECOND, "date with an offset", precision, pattern, offset)


def write_moment(moment: date | time, pattern: str, precision: int, offset: int) -> str:
    """Write a time by a `strftime` pattern, with `%f` cut to `precision` and `%z` as `+01:00`."""
    fraction = moment.strftime("%f")[: max(1, 7 - len(str(precision)))]
    hours, minutes = divmod(abs(offset) // 60, 60)
    zone = f"{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}"
    year = f"{getattr(moment, 'year', 0):04}"  # The C library does not pad it.
    return moment.strftime(pattern.replace("%f", fraction).replace("%z", zone).replace("%Y", year))
