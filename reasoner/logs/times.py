r"""Read a column of times, one way throughout.

The cells are grouped by their spelling, and polars reads each group by its own format.

>>> times = read_times(pl.Series(["25/03/2026", " 1/04/2026"]), LogOptions())
>>> times.kind, times.day_first, int(times.raw[1] - times.raw[0]) // DAY
('date', True, 7)
"""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum

import numpy as np
import polars as pl
from numpy.typing import NDArray

from grammar.times import DAY, EPOCH, HOUR, MICROSECOND, SECOND, Kind
from reasoner.logs.alike import Alike, by_spelling
from reasoner.logs.cells import quoted
from reasoner.logs.options import LogOptions
from reasoner.logs.sources import Integers, Mask
from reasoner.logs.spellings import Spelling
from reasoner.run import checkpoint

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}

_UNIX_SECONDS = range(10**8, 10**10)  # The years 1973 to 2286.
_FIRST, _LAST = ((limit - EPOCH) // MICROSECOND for limit in (datetime.min, datetime.max))
_EXAMPLES: dict[Kind, str] = {
    "integer": "20",
    "time of day": "18:15",
    "date": "2026-03-25 18:15",
    "date with an offset": "2026-03-25 18:15+01:00",
}


class Flaw(IntEnum):
    """Why a cell is no time."""

    NONE = 0
    UNREADABLE = 1
    OTHER_KIND = 2
    IMPOSSIBLE = 3
    FRACTIONAL = 4
    TOO_LARGE = 5
    OTHER_ORDER = 6
    GROUPED = 7
    FAR_OFF = 8
    SKIPPED = 9


class UnclearOrder(Exception):
    """The column does not show whether its days or its months come first."""

    def __init__(self, cell: int, rival: int | None = None) -> None:
        super().__init__(cell, rival)
        self.cell = cell
        self.rival = rival
        """An earlier cell that can only be read the other way."""


@dataclass
class Times:
    """A column of raw times, as in `Stamps`."""

    kind: Kind
    raw: Integers
    offsets: NDArray[np.int32]
    flaws: NDArray[np.uint8]
    codes: NDArray[np.int32]
    """Each cell's index in `spellings`."""
    spellings: list[Spelling]
    day_first: bool

    def finest(self, among: Mask) -> Spelling:
        """Return the most precise spelling of these cells; of several, the commonest."""
        uses = np.bincount(self.codes[among]).tolist() if self.spellings[1:] else [1]
        used = [(s, n) for s, n in zip(self.spellings, uses) if n]
        best = min(used, key=lambda use: (use[0].precision, -use[1], use[0].pattern))[0]
        left, right = ("%d", "%m") if self.day_first else ("%m", "%d")
        return best._replace(pattern=best.pattern.replace("%<", left).replace("%>", right))

    def complaint(self, cell: int, text: str) -> tuple[str, str]:
        """Return a message and a hint for a flawed cell."""
        alike = f"write it in the manner of `{_EXAMPLES[self.kind]}`"
        if not text:
            return "this time is missing", alike
        if re.fullmatch(r"\d{1,3}(?:\D\d{3})+", text):
            alike = "write digits only, with no mark between thousands"
        elif not self.spellings:
            alike = "write times as `20`, `18:15` or `2026-03-25 18:15`"
        if re.search(r":\d\d ?[A-Z]{3,4}$", text):
            alike = "write a time zone as `Z`, `UTC` or an offset such as `+01:00`"
        order, other = ("day", "month") if self.day_first else ("month", "day")
        message, hint = {
            Flaw.UNREADABLE: ("is not a time", alike),
            Flaw.OTHER_KIND: ("is another kind of time than the rest of its column", alike),
            Flaw.IMPOSSIBLE: ("is not on the calendar or the clock", "correct it"),
            Flaw.FRACTIONAL: (
                "is not a whole number of steps",
                "count time in a finer unit, without marks between thousands, or give --epoch; "
                "from a spreadsheet, save dates as text such as `2026-03-25 18:15`",
            ),
            Flaw.TOO_LARGE: ("is past the last time, 2^63 - 1", "count time in a coarser unit"),
            Flaw.OTHER_ORDER: (
                f"is no date with the {order} first",
                f"--{other}-first reads the whole column the other way",
            ),
            Flaw.GROUPED: ("could have decimals, or a mark between thousands", "write digits only"),
            Flaw.FAR_OFF: ("is past the year 9999 as a Unix time", "give --epoch a finer unit"),
            Flaw.SKIPPED: ("falls in the hour that the clocks skip", "check --zone"),
        }[Flaw(int(self.flaws[cell]))]
        return f"{quoted(text)} {message}", hint


def read_times(cells: pl.Series, options: LogOptions) -> Times:
    """Read every cell in the way that suits most of them."""
    groups = list(by_spelling(cells))
    kinds = Counter[Kind]()
    for group in groups:
        kinds[group.spelling.kind] += len(group.cells)
    kind: Kind = max(kinds, key=kinds.__getitem__, default="integer")
    raw, flaws = np.zeros(len(cells), np.int64), np.full(len(cells), Flaw.UNREADABLE, np.uint8)
    offsets, codes = np.zeros(len(cells), np.int32), np.zeros(len(cells), np.int32)
    for group in groups:
        flaws[group.rows] = Flaw.OTHER_KIND
    groups = [group for group in groups if group.spelling.kind == kind]
    day_first = options.day_first
    if day_first is None:
        day_first = _day_first([group for group in groups if group.size("left")])
    unit = (options.epoch or _unix_unit(groups)) if kind == "integer" else None
    # Among numbers with no decimals, `1.000` is more likely a thousand than one.
    bare = any(not group.size("decimals") for group in groups)

    spellings = []
    for code, group in enumerate(groups):
        checkpoint()
        rows, spelling = group.rows, group.spelling
        if unit:
            raw[rows], flaws[rows], spelling = _unix_times(group, NANOSECONDS[unit])
        elif kind != "integer":
            raw[rows], offsets[rows], flaws[rows] = _clock_times(group, day_first)
        elif bare and group.size("decimals") == 3 and group.size("whole") <= 3:
            flaws[rows] = Flaw.GROUPED
        else:
            raw[rows], flaws[rows] = _integers(group)
        codes[rows] = code
        spellings.append(spelling)
    kind = "date with an offset" if unit else kind
    return Times(kind, raw, offsets, flaws, codes, spellings, day_first)


def _day_first(groups: list[Alike]) -> bool:
    """Tell the order of day and month from the dates that have both as numbers."""
    if all(group.spelling.dotted for group in groups):
        return True
    days, months, either = list[int](), list[int](), list[int]()
    for group in groups:
        left, right = group.number("left"), group.number("right")
        small, large = np.minimum(left, right), np.maximum(left, right)
        possible = (small >= 1) & (small <= 12) & (large <= 31)
        for found, shown in ((days, left > 12), (months, right > 12), (either, left != right)):
            found += group.indices()[possible & shown][:1].tolist()
    if days and months:
        raise UnclearOrder(*sorted((min(days), min(months)), reverse=True))
    if either and not days and not months:
        raise UnclearOrder(min(either))
    return not months


def _unix_unit(groups: list[Alike]) -> str | None:
    """Return the unit in which numbers with fractions are Unix times, if there is one."""
    for group in groups:
        if group.size("decimals") and group.fractional().any():
            typical = int(np.median(group.number("whole")))
            return next(
                (u for u, size in NANOSECONDS.items() if typical * size // 10**9 in _UNIX_SECONDS),
                None,
            )
    return None


def _integers(group: Alike) -> tuple[Integers, NDArray[np.uint8]]:
    whole = group.number("whole")
    flaws = _flaws(whole < 0, Flaw.TOO_LARGE)
    if group.size("decimals"):
        flaws[group.fractional()] = Flaw.FRACTIONAL
    return whole, flaws


def _unix_times(group: Alike, unit: int) -> tuple[Integers, NDArray[np.uint8], Spelling]:
    """Read counts of `unit` nanoseconds. Floats would lose the last digits."""
    whole = group.number("whole")
    digits = min(group.size("decimals"), max(0, len(str(unit)) - 4))
    precision = max(1, unit // 1000 // 10**digits)
    far = (whole < 0) | (whole > _LAST * 1000 // unit)
    raw = whole // 1000 if unit == 1 else np.where(far, 0, whole) * (unit // 1000)
    raw += group.number("decimals", digits) * precision
    pattern = f"%Y-%m-%dT%H:%M:%S{'.%f' * (precision < SECOND)}Z"
    return raw, _flaws(far, Flaw.FAR_OFF), Spelling("date with an offset", {}, precision, pattern)


def _clock_times(group: Alike, day_first: bool) -> tuple[Integers, Integers, NDArray[np.uint8]]:
    """Return the raw times, their offsets and their flaws."""
    spelling = group.spelling
    raw, possible = group.moments(day_first)
    if spelling.afternoon is not None:
        hour = group.number("hour")
        possible &= hour <= 12
        raw += (hour % 12 + 12 * spelling.afternoon - hour) * HOUR
    if group.size("fraction"):
        raw += group.number("fraction", 6) * spelling.precision
    possible &= (raw >= _FIRST) & (raw <= _LAST)
    offsets = np.zeros(1, np.int64)
    if group.size("offset"):
        hours, minutes = group.number("hours"), group.number("minutes")
        offsets = spelling.sign * (3600 * hours + 60 * minutes)
        raw -= offsets * SECOND
        possible &= (hours < 24) & (minutes < 60) & (raw >= _FIRST) & (raw <= _LAST)
    if spelling.kind == "time of day":
        possible &= raw <= DAY
    flaws = _flaws(~possible, Flaw.IMPOSSIBLE)
    if group.size("left") and not possible.all():
        day, month = map(group.number, ("left", "right") if day_first else ("right", "left"))
        flaws[(month > 12) & (month <= 31) & (day <= 12)] = Flaw.OTHER_ORDER
    return raw, offsets, flaws


def _flaws(where: Mask, flaw: Flaw) -> NDArray[np.uint8]:
    return where.astype(np.uint8) * np.uint8(flaw)
