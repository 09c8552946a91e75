r"""Put times on a table's rows, and describe them for the clock.

>>> from reasoner.logs.options import LogOptions
>>> from reasoner.logs.reader import read_log
>>> read_log("25.03.2026 18:15,on\n", "door.csv", LogOptions()).stamps.pattern
'%d.%m.%Y %H:%M'
"""

import numpy as np

from grammar.errors import InputError
from reasoner.clock import Stamps
from reasoner.logs.cells import quoted
from reasoner.logs.layout import Layout
from reasoner.logs.table import Column, Fault, Table
from reasoner.logs.times import UnclearOrder, read_times

_SERIAL_DAYS = range(36_526, 54_789)  # The years 2000 to 2049, as a spreadsheet counts days.
_PACKED_DAYS = range(1970_01_01, 2100_01_01)


class RowTimes:
    """The time of each row, or its start and its end. Rows with a bad one are rejected."""

    def __init__(self, table: Table, layout: Layout, day_first: bool | None) -> None:
        self._table = table
        self._groups = [group for group in (layout.start, layout.end) if group]
        # Starts and ends are one column, ends last, so that both are read the same way.
        self._column = Column([c for group in self._groups for c in table.column(group).chunks])
        self._rows = len(table.lines)
        try:
            self._times = read_times(self._column, day_first)
        except UnclearOrder as unclear:
            raise self._unclear(unclear) from None
        self.starts = self._times.raw[: self._rows]
        self.ends = self._times.raw[self._rows :] if layout.end else self.starts
        flawed = self._times.flaws > 0
        table.reject(flawed[: self._rows], self._fault)
        if layout.end:
            table.reject(flawed[self._rows :], lambda row: self._fault(self._rows + row))
            hint = "swap the two"
            if self._times.kind == "time of day":
                hint = "write dates as well, if it runs past midnight"
            backwards = Fault(layout.end[0], "this interval ends before it starts", hint)
            table.reject(self.ends < self.starts, lambda _: backwards)

    def stamps(self) -> Stamps:
        """Describe the times of the good rows, of which there must be some."""
        times, good = self._times, np.tile(self._table.good, len(self._groups))
        raw = times.raw[good]
        offsets: tuple[tuple[int, int], ...] = ()
        if times.kind == "date with an offset":
            order = np.argsort(raw, kind="stable")
            seconds = times.offsets[good][order]
            changes = np.concatenate(([True], seconds[1:] != seconds[:-1]))
            offsets = tuple(zip(raw[order][changes].tolist(), seconds[changes].tolist()))
        finest = times.finest(good)
        place = self._table.place(int(good.argmax()), self._groups[0][0])
        earliest, latest = int(raw.min()), int(raw.max())
        return Stamps(
            times.kind, earliest, latest, place, finest.precision, finest.pattern, offsets
        )

    def doubts(self, stamps: Stamps) -> list[str]:
        """Say where the times may not mean what they are read as."""
        starts = self.starts[self._table.good]
        if stamps.kind == "time of day" and (back := starts[1:] < starts[:-1]).any():
            line = self._table.lines[self._table.good][back.argmax() + 1]
            return [
                f"the times of day run backwards on line {line}, and are all read as one day's; "
                "if the log passes midnight, write dates as well"
            ]
        if "%y" in stamps.pattern:
            text = quoted(self._column.cell(int(self._table.good.argmax())))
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

    def _fault(self, cell: int) -> Fault:
        column = self._groups[cell // self._rows][0]
        return Fault(column, *self._times.complaint(cell, self._column.cell(cell)))

    def _unclear(self, unclear: UnclearOrder) -> InputError:
        group, row = divmod(unclear.cell, self._rows)
        place = self._table.place(row, self._groups[group][0])
        text = quoted(self._column.cell(unclear.cell))
        if unclear.rival is None:
            return InputError(
                f"day and month cannot be told apart in {text}, or anywhere in its column",
                place,
                "say which comes first with --day-first or --month-first",
            )
        return InputError(
            f"{text} has day and month the other way round from "
            f"{quoted(self._column.cell(unclear.rival))} "
            f"on line {self._table.lines[unclear.rival % self._rows]}",
            place,
            "write all dates one way, or choose one with --day-first or --month-first "
            "and add --skip-bad-rows",
        )
