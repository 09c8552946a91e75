r"""Read a log piece by piece. The first piece with a row fixes the columns and their roles.

>>> log = GrowingLog("home.csv", LogOptions(), Statements())
>>> list(log.read_lines(["time,door"]))
[]
>>> [piece.rows for piece in log.read_lines(["5,open", "9,unknown"])]
[[Row(line=2, time=5, values=[('door', True)]), Row(line=3, time=9, values=[('door', None)])]]
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from grammar.errors import InputError, Place, printable
from reasoner.clock import Stamps
from reasoner.logs import events, reader
from reasoner.logs.cells import counted
from reasoner.logs.columns import Column, Columns
from reasoner.logs.delimited import TextSource, open_row
from reasoner.logs.head import SAMPLED, NoObservations
from reasoner.logs.headings import CHANGE_TIME, VALUE
from reasoner.logs.layout import Layout
from reasoner.logs.observations import Observer
from reasoner.logs.options import LogOptions
from reasoner.logs.records import from_json, from_rows
from reasoner.logs.sources import FrameSource, Source
from reasoner.logs.stamps import RowTimes
from reasoner.logs.statements import Statements
from reasoner.logs.table import Table
from reasoner.logs.values import UNKNOWN


class Row(NamedTuple):
    """A raw time, and the values that some names have there. An unknown one is `None`."""

    line: int
    time: int
    values: list[tuple[str, bool | str | None]]


class Piece(NamedTuple):
    """Rows that arrived together."""

    rows: list[Row]
    stamps: Stamps
    source: Source


class Tally:
    """Counts rows that are left out. A log may never end, so it tells at each tenfold."""

    def __init__(self, noun: str, notices: list[str]) -> None:
        self._noun, self._notices, self._count, self._told, self._last = noun, notices, 0, 0, ""

    def add(self, count: int, example: str) -> None:
        """Count some more."""
        self._count, self._last = self._count + count, example
        if self._count >= 10 * self._told:
            self.tell()

    def tell(self) -> None:
        """Give the count in a notice, unless the last one had it."""
        if self._count > self._told:
            self._told, such = self._count, "such as " * (self._count > 1)
            text = f"left out {counted(self._count, self._noun)} so far, {such}{self._last}"
            self._notices.append(printable(text))


class GrowingLog:
    """Yields the rows of each piece, up to a bad one. `notices` are for the caller to take away."""

    def __init__(self, file: str, options: LogOptions, said: Statements) -> None:
        reader.check_options(options)
        self.file, self._options, self._said = file, options, said
        self.notices: list[str] = []
        self.bad = Tally("bad row", self.notices)
        self.events = False
        self.line = 1
        """The number of the next line."""
        self._head: list[str] = []
        """The lines above the first row, by which repeated titles and headers are known."""
        self._open: list[str] = []
        """Those of a row whose quoted cell goes on."""
        self._start, self._delimiter = 0, ""
        self._shape: tuple[Columns, RowTimes, Layout] | None = None
        self._earlier: RowTimes | None = None
        self._amounts: dict[str, bool] = {}

    def read_lines(self, lines: Sequence[str], first: int | None = None) -> Iterator[Piece]:
        """Read whole lines of delimited text or of JSON. `first` renumbers them."""
        self.line = first - len(self._open) if first else self.line
        lines = [*self._open, *lines]
        # A quote that stays open for long is a mistake, which is for the reader to point out.
        cut = start if len(lines) - (start := open_row(lines)) < SAMPLED else len(lines)
        self._open = lines[cut:]
        return self._whole_rows(lines[:cut]) if cut else iter(())

    def _whole_rows(self, lines: Sequence[str]) -> Iterator[Piece]:
        first, self.line, opening = self.line, self.line + len(lines), not self._shape
        try:
            piece, fault = self._read(self._text_source(lines, first), first)
        except NoObservations:
            if not self._shape:
                self._head += lines
                if len(self._head) > SAMPLED:
                    raise
            return
        except InputError as error:
            # The lines above one that stops the reader count, as if they had come on their own.
            if error.place and error.place.file == self.file and first < error.place.line:
                self.line = first
                yield from self._whole_rows(lines[: error.place.line - first])
            raise
        if opening:
            self._head = [*self._head, *lines][: self._start - first + len(self._head)] * bool(
                self._delimiter
            )
        yield from self._yield(piece, fault)

    def read_rows(self, rows: Any) -> Iterator[Piece]:
        """Read tuples, dicts or a table."""
        source = from_rows(rows, self.file, ordered=True)  # One row is too few to guess from.
        source.lines += self.line - 1
        self.line += len(source.lines)
        if len(source.lines):
            yield from self._yield(*self._read(source, 0))

    def close(self) -> None:
        """Give the last count, or refuse a log that had lines but no table."""
        self.bad.tell()
        if self._open:
            place = Place(self.file, self.line, 1, self._open[0], self._open[0].rindex('"'))
            raise InputError("this quote is never closed", place, "close it")
        if not self._shape and any(any(map(str.isdigit, line)) for line in self._head[1:]):
            reader.lay_out(self._text_source([], self.line), self._options, self._said)

    def _yield(self, piece: Piece | None, fault: InputError | None) -> Iterator[Piece]:
        if piece:
            yield piece
        if fault:
            raise fault

    def _text_source(self, lines: Sequence[str], first: int) -> Source:
        text, top = "\n".join([*self._head, *lines, ""]), first - len(self._head)
        if self._delimiter:
            return TextSource(text, self.file, top, self._delimiter)
        if self._shape:
            return from_json(text, self.file, top)
        return reader.text_source(text, self.file, top)

    def _read(self, source: Source, first: int) -> tuple[Piece | None, InputError | None]:
        opening = not self._shape
        table, times, layout = self._lay_out(source) if opening else self._again(source, first)
        stem, amounts = reader.stem_of(self.file), sum(self._amounts.values())
        observer = Observer(table, layout, times, self._said, stem, self._amounts)
        self._said.offered.clear()
        if opening:
            observer.account()
            reading = reader.how_read(table, layout, times, "events" if self.events else "samples")
            self._tell(reading, *table.notices)
        elif sum(self._amounts.values()) > amounts:
            table.notices.clear()
            observer.account()
            self._tell(*table.notices)
        fault, end = self._first_fault(table)
        self._earlier = times if table.good.any() else self._earlier
        if not self._earlier:
            return None, fault
        rows = self._rows(table, times, observer, opening)
        return Piece([row for row in rows if row.line < end], self._earlier.stamps(), source), fault

    def _lay_out(self, source: Source) -> tuple[Table, RowTimes, Layout]:
        table, times, layout = reader.lay_out(source, self._options, self._said)
        if times.end:
            raise InputError(
                "a log of intervals cannot be watched, since a row speaks of times already passed",
                table.columns.place(times.end[0]),
                "log each start and each end as a row, and give --events",
            )
        changes = any(column.key == CHANGE_TIME for column in times.start)
        self.events = self._options.reading == "events" or (changes and not self._options.reading)
        self._shape = table.columns, times, layout
        if isinstance(source, TextSource):
            self._start, self._delimiter = table.lines.item(0), source.delimiter
        return table, times, layout

    def _again(self, source: Source, first: int) -> tuple[Table, RowTimes, Layout]:
        """Lay out a later piece, whose own lines start at `first`."""
        assert self._shape
        model, timed, layout = self._shape
        if not len(source.lines):
            raise NoObservations("")
        if isinstance(source, FrameSource):
            self._add_columns(source.header or [], model, layout)
            source.align([column.heading for column in model.every])
        own = {column: replace(column, samples=[], content="text") for column in model.every}
        above = source.lines[source.lines < first].tolist()
        columns = Columns(source, model.line, list(own.values()), above, [])
        start = [own[column] for column in timed.start]
        table = Table(columns, start[-1])
        times = RowTimes(table, start, [], self._options, self._earlier)
        values = {own[column]: part for column, part in layout.values.items()}
        layout = Layout([own[column] for column in layout.name], values)
        reader.require_cells(table, start, [], layout)
        return table, times, layout

    def _add_columns(self, headings: list[str], model: Columns, layout: Layout) -> None:
        """Where each key of a record is a name, let later records bring new ones."""
        options, known = self._options, {column.heading for column in model.every}
        long = layout.name or any(column.key in VALUE for column in layout.values)
        if model.headed and not options.value_column and (options.wide or not long):
            for heading in [own for own in headings if own not in known]:
                model.every.append(column := Column(len(model.every), heading, "", [], "text"))
                if not column.is_remark:
                    layout.values[column] = heading

    def _first_fault(self, table: Table) -> tuple[InputError | None, int]:
        """Return the error that ends the log, if there is one, and the line at which to stop."""
        if len(bad := table.bad()):
            error, line = table.error(bad.item(0)), table.lines.item(bad[0])
            if not self._options.skip_bad_rows:
                return error, line
            self.bad.add(len(bad), f"{self.file}:{line}: {error.message}")
        return None, self.line

    def _rows(self, table: Table, times: RowTimes, observer: Observer, opening: bool) -> list[Row]:
        rows = [Row(*own, []) for own in zip(table.lines.tolist(), times.starts.tolist())]
        kept = table.good.copy()
        if observer.found:
            found, taken = observer.observations()
            where = np.arange(len(rows))[taken]
            labels = [own or (False, True) for own in found.labels]
            for row, code, x in zip(where.tolist(), found.codes.tolist(), found.values.tolist()):
                value = labels[code][x] if x < UNKNOWN else None
                rows[row].values.append((found.names[code], value))
            if self.events:  # A skipped row ends the value before it.
                kept[where] |= times.readable[where]
            elif opening and not self._options.reading and events.only_flips(found):
                self._tell("every row so far flips its name's value; if it holds, give --events")
        return [row for row, own in zip(rows, kept.tolist()) if own]

    def _tell(self, *notices: str) -> None:
        self.notices += [printable(f"{self.file}: {notice}") for notice in notices]
