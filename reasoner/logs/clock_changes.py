"""The hour that repeats when clocks go back: notice it, and settle it by the order of the rows.

Throughout, `rows` are the good rows by name, and within a name as the file has them.

>>> from grammar import read_time
>>> times = np.array([read_time(f"2026-10-25 {t}").micros for t in ("01:50", "02:40", "02:10")])
>>> names, rows = np.zeros(3, int), np.arange(3)
>>> step_back(times, names, rows), second_pass(times, names, rows, rows[1:])[0].tolist()
(2, [2])
"""

from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import polars as pl

from grammar.times import DAY, EPOCH, HOUR, MICROSECOND, MINUTE
from reasoner.arrays import Bools, Ints
from reasoner.logs.sources import Cells
from reasoner.run import checkpoint


def instants(local: Ints, zone: str) -> tuple[Ints, Ints, Bools]:
    """Return the first and the last instant at which clocks show each time, and if they ever do."""
    shown = pl.Series(local).cast(pl.Datetime("us")).dt
    first = shown.replace_time_zone(zone, ambiguous="earliest", non_existent="null").to_physical()
    last = shown.replace_time_zone(zone, ambiguous="latest", non_existent="null").to_physical()
    exists = first.is_not_null().to_numpy()
    return first.fill_null(0).to_numpy(), last.fill_null(0).to_numpy(), exists


def step_back(times: Ints, names: Cells, rows: Ints) -> int | None:
    """Return a row at which a name's times step back, if only changes of clock ever make them."""
    if (times[1:] >= times[:-1]).all():
        return None
    names, steps = names[rows], np.diff(times[rows])
    steps[names[1:] != names[:-1]] = 0
    if not (steps < 0).any() or not (steps > 0).any():
        return None
    # Rows may run newest first. Where there are too few to tell, try both ways.
    for way in (1, -1):
        back = np.flatnonzero(way * steps < 0)
        far = np.isin(names[back], names[back[np.abs(steps[back]) > HOUR]])
        back = back[~far & np.isin(names[back], names[1:][way * steps > 0])]
        for own in np.split(back, np.flatnonzero(np.diff(names[back])) + 1):
            # Rows that arrive a little late do not hide a step of most of an hour.
            large = np.abs(steps[own]) > HOUR // 2
            own = own[large] if large.any() else own
            earlier = times[rows[own + (way > 0)]]
            nightly = len(np.unique(earlier // DAY)) == len(own) > 0
            if nightly and all(_repeats_somewhere(time // MINUTE) for time in earlier.tolist()):
                return int(rows[own[0] + 1])
    return None


def second_pass(times: Ints, names: Cells, rows: Ints, repeated: Ints) -> tuple[Ints, Ints]:
    """Of the rows in a repeated hour, return those in its second pass, and those left in doubt."""
    steps = np.diff(times[rows])[np.diff(names[rows]) == 0]
    way = -1 if (steps < 0).sum() > (steps > 0).sum() else 1
    later: list[int] = []
    unsettled: list[int] = []
    # No zone changes its clocks near noon, so a night runs from one noon to the next.
    nights = (times[repeated] + DAY // 2) // DAY
    for night in np.unique(nights).tolist():
        hour = repeated[nights == night]
        # If the file is in time order, other names' rows settle those of a name with few.
        together = np.sort(hour)[::way]
        unbroken = np.isin(rows, range(hour.min(), hour.max() + 1)).sum() == len(hour)
        shared = _after_turn(times, together, ties=False) if unbroken else None
        for own in np.split(hour, np.flatnonzero(np.diff(names[hour])) + 1):
            found = _after_turn(times, own[::way], ties=shared is None)
            if found is None and shared is not None:
                found = np.intersect1d(own, shared)
            later += [] if found is None else found.tolist()
            unsettled += own.tolist() if found is None else []
    return np.array(later, np.int64), np.array(unsettled, np.int64)


def _after_turn(times: Ints, rows: Ints, ties: bool) -> Ints | None:
    """Return the rows after the one step back, which may be to the same time if `ties`."""
    steps = np.diff(times[rows])
    # The change takes most of an hour off, and rows that arrive a little late do not.
    for turns in (steps < -HOUR // 2, steps < 0, (steps == 0) & ties & (len(rows) == 2)):
        if turns.any():
            return rows[turns.argmax() + 1 :] if turns.sum() == 1 else None
    return None


@lru_cache(maxsize=1024)
def _repeats_somewhere(minute: int) -> bool:
    checkpoint()
    moment = EPOCH + minute * MINUTE * MICROSECOND
    if 4 < moment.hour < 21:  # Loading every zone takes a tenth of a second.
        return False
    passes = (moment.replace(tzinfo=zone) for zone in _zones())
    return any(first.replace(fold=1).timestamp() > first.timestamp() for first in passes)


@lru_cache(maxsize=1)
def _zones() -> list[ZoneInfo]:
    return list(map(ZoneInfo, available_timezones()))
