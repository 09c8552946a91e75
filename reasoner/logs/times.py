r"""Read a column of times, one way throughout.

>>> times = Times(pl.Series(["25/03/2026", " 1/04/2026"]), LogOptions(), lambda _: Place("", 1))
>>> times.kind, int(times.raw[1] - times.raw[0]) // DAY
('date', 7)
"""

import re
from collections import Counter
from collections.abc import Callable
from datetime import datetime

import numpy as np
import polars as pl

from grammar.errors import InputError, Place
from grammar.times import DAY, EPOCH, HOUR, MICROSECOND, SECOND, Kind
from reasoner.arrays import Bools, Ints
from reasoner.clock import NANOSECONDS, unix_unit
from reasoner.logs.alike import Alike, by_spelling
from reasoner.logs.cells import quoted
from reasoner.logs.options import LogOptions
from reasoner.logs.spellings import JOINT, Spelling
from reasoner.run import checkpoint

_FIRST, _LAST = ((limit - EPOCH) // MICROSECOND for limit in (datetime.min, datetime.max))
_EXAMPLES: dict[Kind, str] = {
    "integer": "20",
    "time of day": "18:15",
    "date": "2026-03-25 18:15",
    "date with an offset": "2026-03-25 18:15+01:00",
}


class Times:
    """Raw times, as in `Stamps`, read in the way that suits most cells."""

    def __init__(
        self,
        cells: pl.Series,
        options: LogOptions,
        place: Callable[[int], Place],
        earlier: "Times | None" = None,
    ) -> None:
        """What an `earlier` piece of the column has settled holds here too."""
        self._cells = cells
        self.raw: Ints = np.zeros(len(cells), np.int64)
        self.offsets = np.zeros(len(cells), np.int32)
        self.readable: Bools = np.zeros(len(cells), bool)
        self._flaws: list[tuple[Ints, str, str]] = []
        self._spellings: list[tuple[Ints | slice, Spelling]] = []

        groups = list(by_spelling(cells))
        kinds = Counter[Kind]()
        for group in groups:
            kinds[group.spelling.kind] += len(group.cells)
        self.kind: Kind = max(kinds, key=kinds.__getitem__, default="integer")
        self._order: bool | None = earlier._order if earlier else options.day_first
        """Whether days come first, once an option or a date has shown it."""
        if earlier:
            self.kind = earlier._written
        self._written: Kind = self.kind
        for group in groups:
            if group.spelling.kind != self.kind:
                self.reject(group.rows(), "is another kind of time than the rest of its column")
        groups = [group for group in groups if group.spelling.kind == self.kind]
        self._day_first = self._order
        if self._day_first is None:
            self._day_first = self._find_order(
                [group for group in groups if group.size("left")], place
            )
        unit = (options.epoch or _unix_unit(groups)) if self.kind == "integer" else None
        self._unit: str | None = earlier._unit if earlier else unit
        undotted = any(not group.size("decimals") for group in groups)
        for group in groups:
            checkpoint()
            self.readable[group.where] = True
            spelling = group.spelling
            if self._unit:
                spelling = self._read_unix(group, NANOSECONDS[self._unit])
            elif self.kind == "integer":
                self._read_steps(group, undotted)
            else:
                self._read_clock(group)
            self._spellings.append((group.where, spelling))
        if self._unit:
            self.kind = "date with an offset"

    def reject(self, cells: Ints, message: str, hint: str = "") -> None:
        """Note why some cells are no times. A cell's first flaw is the one that is shown."""
        if len(cells):
            self.readable[cells] = False
            self._flaws.append((cells, message, hint))

    def text(self, cell: int) -> str:
        """Return a cell as it is written."""
        return str(self._cells[cell]).replace(JOINT, " ").strip()

    def finest(self, among: Bools) -> tuple[int, str]:
        """Return the precision and the pattern of the most precise cells, or the commonest such."""
        uses = [(spelling, np.count_nonzero(among[rows])) for rows, spelling in self._spellings]
        precision, _, pattern = min((s.precision, -count, s.pattern) for s, count in uses if count)
        left, right = ("%d", "%m") if self._day_first else ("%m", "%d")
        return precision, pattern.replace("%<", left).replace("%>", right)

    def complaint(self, cell: int) -> tuple[str, str]:
        """Return a message and a hint for a cell that is not readable."""
        text = self.text(cell)
        usual = f"write it in the manner of `{_EXAMPLES[self.kind]}`"
        if not text:
            return "this time is missing", usual
        if re.search(r":\d\d ?[A-Z]{3,4}$", text):
            usual = "write a time zone as `Z`, `UTC` or an offset such as `+01:00`"
        elif re.fullmatch(r"\d{1,3}(?:\D\d{3})+", text):
            usual = "write digits only, with no mark between thousands"
        elif not self._spellings:
            usual = "write times as `20`, `18:15` or `2026-03-25 18:15`"
        for cells, message, hint in self._flaws:
            if cell in cells:
                return f"{quoted(text)} {message}", hint or usual
        return f"{quoted(text)} is not a time", usual

    def _find_order(self, groups: list[Alike], place: Callable[[int], Place]) -> bool:
        """Tell whether days come first, from the dates that have day and month as numbers."""
        if all(group.spelling.words["mark"].startswith(".") for group in groups):
            return True
        days, months, either = list[int](), list[int](), list[int]()
        for group in groups:
            left, right = group.number("left"), group.number("right")
            small, large = np.minimum(left, right), np.maximum(left, right)
            possible = (small >= 1) & (small <= 12) & (large <= 31)
            for found, shown in ((days, left > 12), (months, right > 12), (either, left != right)):
                found += group.rows(possible & shown)[:1].tolist()
        if days and months:
            first, second = sorted((min(days), min(months)))
            raise InputError(
                f"{quoted(self.text(second))} has day and month the other way round from "
                f"{quoted(self.text(first))} on line {place(first).line}",
                place(second),
                "write all dates one way, or choose one with --day-first or --month-first "
                "and add --skip-bad-rows",
            )
        if either and not days and not months:
            raise InputError(
                f"day and month cannot be told apart in {quoted(self.text(min(either)))}, "
                "or anywhere in its column",
                place(min(either)),
                "say which comes first with --day-first or --month-first",
            )
        self._order = not months if days or months else None
        return not months

    def _read_steps(self, group: Alike, undotted: bool) -> None:
        self.raw[group.where] = whole = group.number("whole")
        # Among numbers with no decimals, `1.000` is more likely a thousand than one.
        if undotted and group.size("decimals") == 3 and group.size("whole") <= 3:
            message = "could have decimals, or a mark between thousands"
            self.reject(group.rows(), message, "write digits only")
        self.reject(
            group.fractional(),
            "is not a whole number of steps",
            "count time in a finer unit, without marks between thousands, or give --epoch; "
            "from a spreadsheet, save dates as text such as `2026-03-25 18:15`",
        )
        message = "is past the last time, 2^63 - 1"
        self.reject(group.rows(whole < 0), message, "count time in a coarser unit")

    def _read_unix(self, group: Alike, unit: int) -> Spelling:
        """Read counts of `unit` nanoseconds. Floats would lose the last digits."""
        whole = group.number("whole")
        digits = min(group.size("decimals"), max(0, len(str(unit)) - 4))
        precision = max(1, unit // 1000 // 10**digits)
        far = (whole < 0) | (whole > _LAST * 1000 // unit)
        raw = whole // 1000 if unit == 1 else np.where(far, 0, whole) * (unit // 1000)
        self.raw[group.where] = raw + group.number("decimals", digits) * precision
        message = "is past the year 9999 as a Unix time"
        self.reject(group.rows(far), message, "give --epoch a finer unit")
        pattern = f"%Y-%m-%dT%H:%M:%S{'.%f' * (precision < SECOND)}Z"
        return group.spelling._replace(precision=precision, pattern=pattern)

    def _read_clock(self, group: Alike) -> None:
        spelling, rows = group.spelling, group.where
        raw, possible = group.moments(bool(self._day_first))
        if group.size("half"):
            hour = group.number("hour")
            possible &= hour <= 12
            raw += (hour % 12 + 12 * spelling.words["half"].startswith("p") - hour) * HOUR
        if group.size("fraction"):
            raw += group.number("fraction", 6) * spelling.precision
        possible &= (raw >= _FIRST) & (raw <= (DAY if self.kind == "time of day" else _LAST))
        if group.size("offset"):
            hours, minutes = group.number("hours"), group.number("minutes")
            sign = -1 if spelling.words["sign"] == "-" else 1
            self.offsets[rows] = offsets = sign * (3600 * hours + 60 * minutes)
            raw -= offsets * SECOND
            possible &= (hours < 24) & (minutes < 60) & (raw >= _FIRST) & (raw <= _LAST)
        self.raw[rows] = raw
        if group.size("left") and not possible.all():
            order, other = ("day", "month") if self._day_first else ("month", "day")
            left, right = group.number("left"), group.number("right")
            day, month = (left, right) if self._day_first else (right, left)
            self.reject(
                group.rows((month > 12) & (month <= 31) & (day <= 12)),
                f"is no date with the {order} first",
                f"--{other}-first reads the whole column the other way",
            )
        self.reject(group.rows(~possible), "is not on the calendar or the clock", "correct it")


def _unix_unit(groups: list[Alike]) -> str | None:
    """Return the unit in which numbers with fractions are Unix times, if there is one."""
    fractional = next((group for group in groups if len(group.fractional())), None)
    typical = int(np.median(fractional.number("whole"))) if fractional else 0
    return unix_unit(typical)
