"""Put a scenario's stamps in the zone that `--zone` names.

>>> from grammar import read_time
>>> local = zoned(read_time("2026-07-01 12:00"), "Europe/Berlin", None)
>>> local.micros == read_time("2026-07-01 10:00Z").micros, local.offset
(True, 7200)
"""

from collections.abc import Sequence
from typing import TypeVar
from zoneinfo import ZoneInfo, available_timezones

from grammar.errors import InputError, Place
from grammar.hints import closest
from grammar.syntax import Do, Hypothesis, Observations, Stamped, Statement, Window
from grammar.times import DAY, EPOCH, MICROSECOND, MINUTE, SECOND, ClockTime, Time, write_moment

Span = TypeVar("Span", Stamped, Window)


def check_zone(zone: str) -> None:
    """Raise `InputError` unless this names a time zone."""
    try:
        ZoneInfo(zone)
    except (KeyError, ValueError, OSError):
        close = closest(zone, sorted(available_timezones()))
        hint = f"did you mean `{close}`?" if close else "write one as `Europe/Berlin`"
        raise InputError(f"`{zone}` is not a time zone", None, hint) from None


def zoned_form(precision: int, pattern: str) -> tuple[int, str]:
    """Return the precision and the pattern of dates once they are in a zone."""
    if precision == DAY:  # Not all of a zone's days are equally long.
        return MINUTE, pattern + " %H:%M%z"
    return precision, pattern + ("%z" if pattern.endswith(("%M", "%S", "%f")) else " %z")


def zoned(time: Time, zone: str, place: Place | None) -> Time:
    """Give a date with no offset that of the zone. Other times stay as they are."""
    if isinstance(time, int) or time.kind != "date":
        return time
    moment = EPOCH + time.micros * MICROSECOND
    first, second = (
        int(offset.total_seconds()) if offset else 0
        for offset in map(ZoneInfo(zone).utcoffset, (moment, moment.replace(fold=1)))
    )
    precision, pattern = zoned_form(time.precision, time.pattern)
    if first != second:
        text = write_moment(moment, time.pattern, time.precision, 0)
        one, other = (write_moment(moment, pattern, precision, s) for s in (first, second))
        raise InputError(
            f"`{text}` {'comes twice' if first > second else 'does not exist'} in {zone}",
            place,
            f"write `{one}` or `{other}`",
        )
    return ClockTime(time.micros - first * SECOND, "date with an offset", precision, pattern, first)


def localised(item: Statement | Window, zone: str, place: Place | None) -> Statement | Window:
    """Return a statement, or a surprise that stands at `place`, with its stamps in the zone."""
    if isinstance(item, Window):
        return _span(item, zone, place)
    if isinstance(item, Do):
        return item._replace(time=zoned(item.time, zone, item.place))
    if isinstance(item, Hypothesis) and item.claims:
        atoms = tuple(_span(atom, zone, item.place) for atom in item.claims.atoms)
        return item._replace(claims=item.claims._replace(atoms=atoms))
    if isinstance(item, Observations):
        stamped = []
        for old in item.stamped:
            starts = _column(old.starts, zone, item.places)
            ends = starts if old.ends is old.starts else _column(old.ends, zone, item.places)
            stamped.append(old._replace(starts=starts, ends=ends))
        return item._replace(stamped=stamped)
    return item


def _column(times: Sequence[Time], zone: str, places: Sequence[Place]) -> list[Time]:
    return [zoned(time, zone, place) for time, place in zip(times, places)]


def _span(span: Span, zone: str, place: Place | None) -> Span:
    span = span._replace(end=zoned(span.end, zone, place))
    return span if span.start is None else span._replace(start=zoned(span.start, zone, place))
