r"""Read a column of times, one way throughout.

The cells of each spelling have their digits in the same places, so they are read all at once.

>>> times = read_times(Column(["25/03/2026\0 1/04/2026"]), None)
>>> times.kind, times.day_first, int(times.raw[1] - times.raw[0]) // DAY
('date', True, 7)
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grammar.times import DAY, EPOCH, HOUR, LAST_TIME, MICROSECOND, MINUTE, SECOND, Kind
from reasoner.logs.cells import clean, quoted
from reasoner.logs.spellings import Spelling, mask, spelling_of
from reasoner.logs.table import Column, Integers, Mask
from reasoner.run import checkpoint

_SLICE = 1 << 14  # Cells computed on at once.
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
    spellings: list[Spelling | None]
    day_first: bool

    def finest(self, among: Mask) -> Spelling:
        """Return the most precise spelling of these cells; of several, the commonest."""
        uses = np.bincount(self.codes[among], minlength=len(self.spellings))
        used = [(s, n) for s, n in zip(self.spellings, uses.tolist()) if s and n]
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
        elif not any(self.spellings):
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
                "count time in a finer unit, without marks between thousands; "
                "from a spreadsheet, save dates as text such as `2026-03-25 18:15`",
            ),
            Flaw.TOO_LARGE: ("is past the last time, 2^63 - 1", "count time in a coarser unit"),
            Flaw.OTHER_ORDER: (
                f"is no date with the {order} first",
                f"--{other}-first reads the whole column the other way",
            ),
            Flaw.GROUPED: ("could have decimals, or a mark between thousands", "write digits only"),
        }[Flaw(int(self.flaws[cell]))]
        return f"{quoted(text)} {message}", hint


class _Alike(NamedTuple):
    """Cells of one spelling."""

    spelling: Spelling
    cells: NDArray[np.intp]
    text: NDArray[np.uint8]
    starts: Integers
    """Where each cell starts in `text`."""

    def size(self, field: str) -> int:
        start, end = self.spelling.fields.get(field, (0, 0))
        return end - start

    def number(self, field: str, most: int = 18) -> Integers:
        """Return the value of a field's first digits, or 0 where the spelling lacks it."""
        start, end = self.spelling.fields.get(field, (0, 0))
        value = np.zeros(len(self.cells), np.int64)
        for position in range(start, min(end, start + most)):
            value *= 10
            value += self.text[position:].take(self.starts) & 15
        return value


def read_times(column: Column, day_first: bool | None) -> Times:
    """Read every cell in the way that suits most of them."""
    chunks = list(map(_plain, column.chunks))
    masks, codes = Column(list(map(mask, chunks))).encode()
    spellings = list(map(spelling_of, masks))
    text = np.frombuffer("\0".join(chunks).encode("ascii"), np.uint8)
    groups = list(_alike(text, masks, spellings, codes))
    kinds = Counter[Kind]()
    for group in groups:
        kinds[group.spelling.kind] += len(group.cells)
    kind: Kind = max(kinds, key=kinds.__getitem__, default="integer")
    if day_first is None:
        day_first = _day_first([g for g in groups if g.spelling.kind == kind and g.size("left")])

    raw, offsets = np.zeros(len(codes), np.int64), np.zeros(len(codes), np.int32)
    flaws = np.full(len(codes), Flaw.UNREADABLE, np.uint8)
    # Among numbers with no decimals, `1.000` is more likely a thousand than one.
    bare = any(g.size("whole") and not g.size("decimals") for g in groups)
    for group in groups:
        checkpoint()
        cells = group.cells
        if group.spelling.kind != kind:
            flaws[cells] = Flaw.OTHER_KIND
        elif kind != "integer":
            raw[cells], offsets[cells], flaws[cells] = _clock_times(group, day_first)
        elif (
            bare
            and group.size("decimals") == 3
            and group.size("whole") <= 3
            and not group.size("exponent")
        ):
            flaws[cells] = Flaw.GROUPED
        else:
            raw[cells], flaws[cells] = _integers(group)
    return Times(kind, raw, offsets, flaws, codes, spellings, day_first)


def _plain(chunk: str) -> str:
    """Return cells in ASCII, so that a character is a byte."""
    if chunk.isascii() and "\x1b" not in chunk:
        return chunk
    text = "\0".join(map(clean, unicodedata.normalize("NFKC", chunk).split("\0")))
    return text.encode("ascii", "replace").decode()


def _alike(
    text: NDArray[np.uint8],
    masks: list[str],
    spellings: list[Spelling | None],
    codes: NDArray[np.int32],
) -> Iterator[_Alike]:
    sizes = np.array([len(masked) + 1 for masked in masks], np.int64)[codes]
    starts = np.cumsum(sizes) - sizes
    order = np.argsort(codes, kind="stable")
    first = 0
    for spelling, end in zip(spellings, np.cumsum(np.bincount(codes)).tolist()):
        if spelling:
            for start in range(first, end, _SLICE):
                cells = order[start : min(end, start + _SLICE)]
                yield _Alike(spelling, cells, text, starts[cells])
        first = end


def _day_first(groups: list[_Alike]) -> bool:
    """Tell the order of day and month from the dates that have both as numbers."""
    if all(group.spelling.dotted for group in groups):
        return True
    days, months, either = list[int](), list[int](), list[int]()
    for group in groups:
        left, right = group.number("left"), group.number("right")
        small, large = np.minimum(left, right), np.maximum(left, right)
        possible = (small >= 1) & (small <= 12) & (large <= 31)
        for found, shown in ((days, left > 12), (months, right > 12), (either, left != right)):
            found += group.cells[possible & shown][:1].tolist()
    if days and months:
        raise UnclearOrder(*sorted((min(days), min(months)), reverse=True))
    if either and not days and not months:
        raise UnclearOrder(min(either))
    return not months


def _integers(group: _Alike) -> tuple[Integers, Integers]:
    if not group.size("exponent") and max(group.size("whole"), group.size("decimals")) <= 18:
        flaws = np.where(group.number("decimals") > 0, Flaw.FRACTIONAL, Flaw.NONE)
        return group.number("whole"), flaws
    first, last = min(group.spelling.fields.values())[0], max(group.spelling.fields.values())[1]
    raw, flaws = np.zeros((2, len(group.cells)), np.int64)
    for i, start in enumerate(group.starts.tolist()):
        number = Decimal(bytes(group.text[start + first : start + last]).decode().replace(",", "."))
        if number > LAST_TIME:
            flaws[i] = Flaw.TOO_LARGE
        elif number != int(number):
            flaws[i] = Flaw.FRACTIONAL
        else:
            raw[i] = int(number)
    return raw, flaws


def _clock_times(group: _Alike, day_first: bool) -> tuple[Integers, Integers, Integers]:
    """Return the raw times, their offsets and their flaws."""
    spelling = group.spelling
    hour, minute, second = map(group.number, ("hour", "minute", "second"))
    possible = (minute < 60) & (second < 60)
    if spelling.afternoon is not None:
        possible &= hour <= 12
        hour = hour % 12 + 12 * spelling.afternoon
    fraction = group.number("fraction", 6) * min(spelling.precision, SECOND)
    raw = hour * HOUR + minute * MINUTE + second * SECOND + fraction
    possible &= raw <= DAY  # `24:00` ends the day.
    hours, minutes = group.number("hours"), group.number("minutes")
    possible &= (hours < 24) & (minutes < 60)
    offsets = spelling.sign * (3600 * hours + 60 * minutes)
    if spelling.kind == "time of day":
        return raw, offsets, np.where(possible, Flaw.NONE, Flaw.IMPOSSIBLE)

    year = group.number("year")
    if group.size("year") == 2:
        year += np.where(year < 69, 2000, 1900)  # As `strptime` has it.
    fields = ("left", "right") if day_first else ("right", "left")
    day, month = map(group.number, fields if group.size("left") else ("day", "month"))
    month += spelling.month
    months = (year - 1970) * 12 + month - 1
    lowest = months.min()
    first_days = np.arange(lowest, months.max() + 2).astype("M8[M]").astype("M8[D]").view(np.int64)
    days = first_days[months - lowest] + day - 1
    possible &= (month >= 1) & (month <= 12) & (day >= 1) & (days < first_days[months - lowest + 1])
    raw += days * DAY
    possible &= (raw >= _FIRST) & (raw <= _LAST)
    raw -= offsets * SECOND
    possible &= (raw >= _FIRST) & (raw <= _LAST)
    flaws = np.where(possible, Flaw.NONE, Flaw.IMPOSSIBLE)
    if group.size("left"):
        flaws[(month > 12) & (month <= 31) & (day <= 12)] = Flaw.OTHER_ORDER
    return raw, offsets, flaws
