r"""Put times on a table's rows, and describe them for the clock.

>>> from reasoner.logs.options import LogOptions
>>> from reasoner.logs.reader import read_log
>>> read_log("25.03.2026 18:15,on\n", "door.csv", LogOptions()).stamps.pattern
'%d.%m.%Y %H:%M'
"""

import numpy as np
import polars as pl

from grammar.errors import InputError
from grammar.times import SECOND
from reasoner.clock import Stamps
from reasoner.logs import clock_changes
from reasoner.logs.cells import quoted
from reasoner.logs.options import LogOptions
from reasoner.logs.sources import Integers, Mask
from reasoner.logs.spellings import JOINT
from reasoner.logs.table import Fault, Table, tally
from reasoner.logs.time_columns import Group
from reasoner.logs.times import Flaw, UnclearOrder, read_times
from reasoner.logs.zones import zoned_form

_SERIAL_DAYS = range(36_526, 54_789)  # The years 2000 to 2049, as a spreadsheet counts days.
_PACKED_DAYS = range(1970_01_01, 2100_01_01)
_NO_END = r"(?i)^\s*(?:|-|n/?a|na[nt]|null|none|<na>|\\n)\s*$"


class RowTimes:
    """The time of each row, or its start and its end. Rows with a bad one are rejected."""

    def __init__(self, table: Table, start: Group, end: Group, options: LogOptions) -> None:
        self._table = table
        self._groups = [group for group in (start, end) if group]
        # Starts and ends are one column, ends last, so that both are read the same way.
        self._cells = pl.concat(list(map(table.joined, self._groups)), rechunk=False)
        self._rows = len(table.lines)
        self._zoned = False
        try:
            self._times = read_times(self._cells, options)
        except UnclearOrder as unclear:
            raise self._unclear(unclear) from None
        self.starts = self._times.raw[: self._rows]
        self.ends = self._times.raw[self._rows :] if end else self.starts
        self.open: Mask = np.full(self._rows, bool(end))
        """Which intervals have not ended."""
        for column in set(end) - set(start):
            self.open &= table.columns[column].str.contains(_NO_END).to_numpy()
        self._reject_flawed()

    def finish(self, zone: str | None, names: Integers, by_name: Integers) -> None:
        """Settle what depends on each row's name, given the rows in the order of their names."""
        table, times = self._table, self._times
        if times.kind == "date":
            rows = by_name[table.good[by_name]]
            if zone:
                self._move_to(zone, names, rows)
            elif (row := clock_changes.step_back(self.starts, names, rows)) is not None:
                raise InputError(
                    f"the times step back at {quoted(self._cell(row))}, "
                    "on a night when clocks go back",
                    table.place(row, self._groups[0][-1]),
                    "give the log's time zone, as in --zone Europe/Berlin, or --zone UTC",
                )
        if self._groups[1:]:
            hint = "swap the two"
            if times.kind == "time of day":
                hint = "write dates as well, if it runs past midnight"
            backwards = Fault(self._groups[1][0], "this interval ends before it starts", hint)
            table.reject((self.ends < self.starts) & ~self.open, lambda _: backwards)

    def stamps(self) -> Stamps:
        """Describe the times of the good rows, of which there must be some."""
        times, good = self._times, self._table.good
        if self._groups[1:]:
            good = np.concatenate([good, good & ~self.open])
        raw, seconds = times.raw, times.offsets
        if not good.all():
            raw, seconds = raw[good], seconds[good]
        earliest, latest = int(raw.min()), int(raw.max())
        changes: tuple[tuple[int, int], ...] = ()
        if times.kind == "date with an offset":
            changes = ((earliest, int(seconds[0])),)
        if (seconds != seconds[0]).any():
            order = np.argsort(raw, kind="stable")
            new = order[np.diff(seconds[order], prepend=seconds[order[0]] + 1) != 0]
            changes = tuple(zip(raw[new].tolist(), seconds[new].tolist()))
        finest = times.finest(good)
        form = finest.precision, finest.pattern
        precision, pattern = zoned_form(*form) if self._zoned else form
        place = self._table.place(int(good.argmax()), self._groups[0][0])
        return Stamps(times.kind, earliest, latest, place, precision, pattern, changes)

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
            text = quoted(self._cell(int(good.argmax())))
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

    def _move_to(self, zone: str, names: Integers, rows: Integers) -> None:
        table, times = self._table, self._times
        first, second, exists = clock_changes.instants(times.raw, zone)
        times.flaws[(times.flaws == 0) & ~exists] = Flaw.SKIPPED
        repeated = rows[(first != second)[rows]]
        later, unsettled = clock_changes.second_pass(self.starts, names, rows, repeated)
        moved = first.copy()
        moved[later] = second[later]
        if self._groups[1:]:
            starts, ends = moved[: self._rows], moved[self._rows :]
            either = (first != second)[self._rows :] & table.good & ~self.open
            unsettled = np.union1d(unsettled, np.flatnonzero(either & (ends >= starts)))
            np.copyto(ends, second[self._rows :], where=ends < starts)
        if len(unsettled):
            table.notices.append(
                f"the order of the rows does not settle the hour that repeats in {zone} for "
                f"{tally(table.lines[unsettled].tolist())}; its first pass is taken"
            )
        times.offsets[:] = (times.raw - moved) // SECOND
        times.raw[:] = moved
        times.kind, self._zoned = "date with an offset", True
        self._reject_flawed()

    def _cell(self, cell: int) -> str:
        return str(self._cells[cell]).replace(JOINT, " ").strip()

    def _reject_flawed(self) -> None:
        flawed = self._times.flaws > 0
        self.readable: Mask = ~flawed[: self._rows]
        """Which rows have a time or a start."""
        self._table.reject(~self.readable, self._fault)
        if self._groups[1:]:
            ends = flawed[self._rows :] & ~self.open
            self._table.reject(ends, lambda row: self._fault(self._rows + row))

    def _fault(self, cell: int) -> Fault:
        column = self._groups[cell // self._rows][0]
        return Fault(column, *self._times.complaint(cell, self._cell(cell)))

    def _unclear(self, unclear: UnclearOrder) -> InputError:
        group, row = divmod(unclear.cell, self._rows)
        place = self._table.place(row, self._groups[group][0])
        text = quoted(self._cell(unclear.cell))
        if unclear.rival is None:
            return InputError(
                f"day and month cannot be told apart in {text}, or anywhere in its column",
                place,
                "say which comes first with --day-first or --month-first",
            )
        return InputError(
            f"{text} has day and month the other way round from "
            f"{quoted(self._cell(unclear.rival))} "
            f"on line {self._table.lines[unclear.rival % self._rows]}",
            place,
            "write all dates one way, or choose one with --day-first or --month-first "
            "and add --skip-bad-rows",
        )
