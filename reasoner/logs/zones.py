"""Put a scenario's stamps in the zone that `--zone` names.

>>> from grammar import read_time
>>> local = in_zone(read_time("2026-07-01 12:00"), "Europe/Berlin", None)
>>> local.micros == read_time("2026-07-01 10:00Z").micros, local.offset
(True, 7200)
"""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import TypeVar
from zoneinfo import ZoneInfo, available_timezones

from grammar.errors import InputError, Place
from grammar.syntax import Hypothesis, Observations, Statement, Timed, Window
from grammar.times import DAY, EPOCH, MICROSECOND, MINUTE, SECOND, ClockTime, Time, write_moment

Dated = TypeVar("Dated", Statement, Timed, Window)


def check_zone(zone: str) -> None:
    """Raise `InputError` unless this names a time zone."""
    try:
        ZoneInfo(zone)
    except (KeyError, ValueError, OSError):
        known = {name.casefold(): name for name in sorted(available_timezones())}
        close = get_close_matches(zone.casefold(), known, 1)
        hint = f"did you mean `{known[close[0]]}`?" if close else "write one as `Europe/Berlin`"
        raise InputError(f"`{zone}` is not a time zone", None, hint) from None


def zoned_form(precision: int, pattern: str) -> tuple[int, str]:
    """Return the precision and the pattern of dates once they are in a zone."""
    if precision == DAY:  # Not all of a zone's days are equally long.
        return MINUTE, pattern + " %H:%M%z"
    return precision, pattern + ("%z" if pattern.endswith(("%M", "%S", "%f")) else " %z")


def in_zone(time: Time, zone: str, place: Place | None) -> Time:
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


def localised(item: Dated, zone: str | None, place: Place | None = None) -> Dated:
    """Return a statement, or the formula or window of a question, with its stamps in the zone."""
    if zone is None:
        return item

    def moved(time: Time) -> Time:
        return in_zone(time, zone, place)

    if isinstance(item, Window):
        return item._replace(start=moved(item.start), end=moved(item.end))
    if isinstance(item, Timed):
        atoms = (atom._replace(start=moved(atom.start), end=moved(atom.end)) for atom in item.atoms)
        return item._replace(atoms=tuple(atoms))
    if isinstance(item, Hypothesis) and item.claims:
        return item._replace(claims=localised(item.claims, zone, item.place))
    if isinstance(item, Observations):
        stamped = []
        for old in item.stamped:
            starts = _column(old.starts, zone, item.places)
            ends = starts if old.ends is old.starts else _column(old.ends, zone, item.places)
            stamped.append(old._replace(starts=starts, ends=ends))
        return item._replace(stamped=stamped)
    return item


def _column(times: Sequence[Time], zone: str, places: Sequence[Place]) -> list[Time]:
    return [in_zone(time, zone, place) for time, place in zip(times, places)]
