r"""Put times on a table's rows, and describe them for the clock.

>>> from reasoner.logs.reader import read_log
>>> read_log("25.03.2026 18:15,on\n", "door.csv", LogOptions()).stamps.pattern
'%d.%m.%Y %H:%M'
"""

import re

import numpy as np
import polars as pl

from grammar.errors import InputError, Place
from grammar.times import HOUR, SECOND
from reasoner.arrays import Bools, Ints
from reasoner.clock import Stamps
from reasoner.logs import clock_changes, midnight
from reasoner.logs.cells import quoted, tally
from reasoner.logs.columns import Column, joined
from reasoner.logs.options import LogOptions
from reasoner.logs.sources import Cells
from reasoner.logs.table import Fault, Table
from reasoner.logs.times import Times
from reasoner.logs.zones import zoned_form

_SERIAL_DAYS = range(36_526, 54_789)  # The years 2000 to 2049, as a spreadsheet counts days.
_PACKED_DAYS = range(1970_01_01, 2100_01_01)
_IN_UTC = re.compile(r"(?i)(?<![a-z])(?:utc|gmt)(?![a-z]| ?[-+])")  # As in `Time (UTC)`.
_NO_END = r"(?i)^\s*(?:|-|n/?a|na[nt]|null|none|<na>|\\n)\s*$"


class RowTimes:
    """The time of each row, or its start and its end. Rows with a bad one are rejected."""

    def __init__(
        self,
        table: Table,
        start: list[Column],
        end: list[Column],
        options: LogOptions,
        earlier: "RowTimes | None" = None,
    ) -> None:
        """`earlier` has the rows before these, where a log is read as it grows."""
        self.start, self.end = start, end
        self._table, self._size = table, len(table.lines)
        # Starts and ends are one column, ends last, so that both are read the same way.
        cells = pl.concat([joined(start), joined(end)]) if end else joined(start)
        self._times: Times = Times(cells, options, self._place, earlier._times if earlier else None)
        self._since: int | None = earlier.stamps().latest if earlier else None
        self._zone = options.zone if self._times.kind == "date" else None
        if self._zone and any(_IN_UTC.search(column.heading) for column in start):
            self._zone = "UTC"
        self.starts = self._times.raw[: self._size]
        self.ends = self._times.raw[self._size :] if end else self.starts
        self.readable = self._times.readable[: self._size]
        """Which rows have a time or a start."""
        self.open: Bools = np.full(self._size, bool(end))
        """Which intervals have not ended."""
        self._named: tuple[Cells, Ints] | None = None
        for column in set(end) - set(start):
            self.open &= column.texts.str.contains(_NO_END).to_numpy()
        self._reject_unreadable()

    def finish(self, names: Cells, by_name: Ints) -> None:
        """Settle what depends on each row's name, given the rows in the order of their names."""
        table, times = self._table, self._times
        if times.kind == "time of day":
            self._named = names, by_name
        elif times.kind == "date":
            rows = by_name if table.good.all() else by_name[table.good[by_name]]
            if self._zone:
                self._move_to(self._zone, names, rows)
            elif (row := clock_changes.step_back(self.starts, names, rows)) is not None:
                raise InputError(
                    f"the times step back at {quoted(times.text(row))}, "
                    "on a night when clocks go back",
                    table.place(row, self.start[-1].index),
                    "give the log's time zone, as in --zone Europe/Berlin, or --zone UTC",
                )
        if self.end:
            hint = "swap the two"
            if times.kind == "time of day":
                hint = "write dates as well, if it runs past midnight"
            backwards = Fault(self.end[0].index, "this interval ends before it starts", hint)
            table.reject((self.ends < self.starts) & ~self.open, lambda _: backwards)

    def refuse_midnight(self) -> None:
        """Stop where times of day look as if they run over more than one day."""
        if self._named is None:
            return
        (names, by_name), good = self._named, self._table.good
        row = midnight.crossing(self.starts, names, by_name[good[by_name]])
        if row is not None:
            raise InputError(
                f"{quoted(self._times.text(row))} may be on another day than the rows above it, "
                "or the rows may be out of order",
                self._place(row),
                "if the log passes midnight, write dates as well; "
                "if it is all one day's, sort it oldest first",
            )

    def stamps(self) -> Stamps:
        """Describe the times of the good rows, of which there must be some."""
        times, good = self._times, self._table.good
        if self.end:
            good = np.concatenate([good, good & ~self.open])
        raw, seconds = times.raw, times.offsets
        if not good.all():
            raw, seconds = raw[good], seconds[good]
        earliest, latest = int(raw.min()), int(raw.max())
        changes: tuple[tuple[int, int], ...] = ()
        if (seconds != seconds[0]).any():
            order = np.argsort(raw, kind="stable")
            new = order[np.diff(seconds[order], prepend=seconds[order[0]] + 1) != 0]
            changes = tuple(zip(raw[new].tolist(), seconds[new].tolist()))
        elif times.kind == "date with an offset":
            changes = ((earliest, int(seconds[0])),)
        form = zoned_form(*times.finest(good)) if self._zone else times.finest(good)
        return Stamps(times.kind, earliest, latest, self._place(int(good.argmax())), *form, changes)

    def doubts(self, stamps: Stamps) -> list[str]:
        """Say where the times may not mean what they are read as."""
        good = self._table.good
        if stamps.kind == "time of day" and (back := np.diff(self.starts[good]) < 0).any():
            line = self._table.lines[good][back.argmax() + 1]
            return [
                f"the times of day run backwards on line {line}, and are all read as one day's; "
                "if the log passes midnight, write dates as well"
            ]
        if "%y" in stamps.pattern:
            text = quoted(self._times.text(int(good.argmax())))
            return [f"dates such as {text} are read as ending in a two-digit year"]
        if stamps.kind == "integer" and any(
            stamps.earliest in days and stamps.latest in days
            for days in (_SERIAL_DAYS, _PACKED_DAYS)
        ):
            return [
                f"times such as {stamps.earliest} are read as plain steps; "
                "if they are dates, write them as `2026-03-25`"
            ]
        return []

    def _move_to(self, zone: str, names: Cells, rows: Ints) -> None:
        table, times, size = self._table, self._times, self._size
        first, second, exists = clock_changes.instants(times.raw, zone)
        skipped = np.flatnonzero(times.readable & ~exists)
        times.reject(skipped, "falls in the hour that the clocks skip", "check --zone")
        repeated = rows[(first != second)[rows]]
        later, unsettled = clock_changes.second_pass(self.starts, names, rows, repeated)
        moved = first.copy()
        moved[later] = second[later]
        if self._since is not None:
            # The change takes most of an hour off, and rows that arrive a little late do not.
            np.copyto(moved, second, where=first < self._since - HOUR // 2)
        if self.end:
            starts, ends = moved[:size], moved[size:]
            either = (first != second)[size:] & table.good & ~self.open
            unsettled = np.union1d(unsettled, np.flatnonzero(either & (ends >= starts)))
            np.copyto(ends, second[size:], where=ends < starts)
        if len(unsettled):
            table.notices.append(
                f"the order of the rows does not settle the hour that repeats in {zone} for "
                f"{tally(table.lines[unsettled].tolist())}; its first pass is taken"
            )
        times.offsets[:] = (times.raw - moved) // SECOND
        times.raw[:] = moved
        times.kind = "date with an offset"
        self._reject_unreadable()

    def _reject_unreadable(self) -> None:
        self._table.reject(~self.readable, self._fault)
        if self.end:
            ends = ~self._times.readable[self._size :] & ~self.open
            self._table.reject(ends, lambda row: self._fault(self._size + row))

    def _column(self, cell: int) -> int:
        return (self.start if cell < self._size else self.end)[0].index

    def _fault(self, cell: int) -> Fault:
        return Fault(self._column(cell), *self._times.complaint(cell))

    def _place(self, cell: int) -> Place:
        return self._table.place(cell % self._size, self._column(cell))
