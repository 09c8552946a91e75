r"""The rows of a table, without what stands among them, and an account of the bad ones.

>>> from reasoner.logs.delimited import TextSource
>>> from reasoner.logs.head import find_columns
>>> from reasoner.logs.options import LogOptions
>>> columns = find_columns(TextSource("time,a\n5,on\n---,---\n9,off\n", "a.csv"), LogOptions())
>>> time, door = columns.every
>>> Table(columns, time).lines.tolist(), door.cells.to_list()
([2, 4], ['on', 'off'])
"""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from grammar.errors import InputError, Place
from reasoner.arrays import Bools, Ints
from reasoner.logs.cells import clean, counted, is_blank, is_comment, tally
from reasoner.logs.columns import Column, Columns
from reasoner.logs.head import SAMPLED, no_observations, prevailing
from reasoner.run import checkpoint

_DIGIT = re.compile(r"\d")


class Fault(NamedTuple):
    """What is wrong with a row."""

    column: int
    message: str
    hint: str


class Table:
    """Gives the columns their cells, on all rows but blank ones, comments, titles and headers."""

    def __init__(self, columns: Columns, time: Column) -> None:
        self.columns, self.notices, self._source = columns, columns.notices, columns.source
        self.losses: list[str] = []
        """What was left out, in a few words each."""
        self._faults: list[tuple[Bools, Callable[[int], Fault]]] = []
        repetitive = {column.index for column in columns.every if column.has_few_texts}
        cells, sizes = self._source.split(len(columns.every), repetitive - {time.index})
        kept = self._rows_among(cells[time.index], time.heading, sizes < 2)
        if not kept.any():
            raise no_observations(self._source.file)
        # Most tables lose only their header, which needs no copy.
        first = int(kept.argmax())
        rows = slice(first, None) if kept[first:].all() else np.flatnonzero(kept)
        for column, own in zip(columns.every, cells):
            column.cells = own[rows]
            if column.content == "empty":
                # A field may be added, or first used, long after a log begins.
                later = column.cells.unique(maintain_order=True).head(SAMPLED).to_list()
                column.samples += map(clean, later)
                column.content = prevailing(column.samples)
        self.lines, self._sizes = self._source.lines[rows], sizes[rows]
        self.good: Bools = np.ones(len(self.lines), bool)
        self.dropped: Bools = ~self.good
        """These rows are as if absent, and so not even bad."""
        self._count_commented(time)

    def place(self, row: int, column: int) -> Place:
        """Point at a cell."""
        return self._source.place(int(self.lines[row]), column)

    def reject(self, rows: Bools, describe: Callable[[int], Fault]) -> None:
        """Mark rows as bad. Only the earliest is ever described."""
        if rows.any():
            self._faults.append((rows, describe))
            self.good &= ~rows

    def drop(self, rows: Ints, which: str) -> None:
        """Forget rows, and count them as left out."""
        if len(rows):
            self.dropped[rows], self.good[rows] = True, False
            self.losses.append(f"{counted(len(rows), 'row')} {which}")

    def require(self, needed: list[Column], used: list[Column]) -> None:
        """Reject rows that are too long or lack a `needed` cell, and count other short ones."""
        sizes, width = self._sizes, len(self.columns.every)
        complete = sizes > max(column.index for column in needed)

        def describe(row: int) -> Fault:
            size = int(sizes[row])
            short = size < width
            hint = "fill in the row" if short else "put quotes around a cell that holds a delimiter"
            message = f"this row has {counted(size, 'cell')}, but the table has {width} columns"
            return Fault(min(size, width), message, hint)

        self.reject(~complete | (sizes > width), describe)
        self._faults = self._faults[-1:] + self._faults[:-1]  # It causes a row's other faults.
        if (short := complete & (sizes <= max(column.index for column in used))).any():
            where = tally(self.lines[short].tolist())
            self.notices.append(f"missing cells at the end count as empty in {where}")

    def bad(self) -> Ints:
        """Return the rows that have been rejected."""
        return np.flatnonzero(~self.good & ~self.dropped)

    def error(self, row: int, skippable: bool = True) -> InputError:
        """Say what is wrong with one of them."""
        column, message, hint = next(describe(row) for rows, describe in self._faults if rows[row])
        hint += "; --skip-bad-rows goes on without such rows" * skippable
        return InputError(message, self.place(row, column), hint)

    def settle(self, skip_bad_rows: bool) -> None:
        """Stop at the first bad row, or else count them all in a notice."""
        if not len(bad := self.bad()):
            return
        row, skippable = int(bad[0]), bool(self.good.any())
        if not (skip_bad_rows and skippable):
            raise self.error(row, skippable)
        message = self.error(row).message
        self.losses.append(counted(len(bad), "bad row"))
        where = "on" if len(bad) == 1 else "the first on"
        self.notices.append(f"skipped {self.losses[-1]}, {where} line {self.lines[row]}: {message}")

    def _rows_among(self, times: pl.Series, heading: str, lone: Bools) -> Bools:
        """Tell which lines are rows of the table. Only those without a time need a look."""
        source = self._source
        heading = "" if source.header else heading
        # Most times start with a digit, which is quicker to see than one further in.
        others = ((times < "0") | (times >= ":")).to_numpy()
        end = len(others) - others[::-1].argmax()  # Mostly just past the header.
        suspect = lone.copy()
        suspect[:end] |= others[:end] & ~times[:end].str.contains("[0-9]").to_numpy()
        if _DIGIT.search(heading):
            suspect |= (times.str.strip_chars() == heading).to_numpy()
        kept: Bools = np.ones(len(times), bool)
        kept[np.searchsorted(source.lines, self.columns.skipped)] = False
        titles = {_gist(source.row(i)) for i in np.flatnonzero(~kept).tolist()}
        remarks = 0
        for i in np.flatnonzero(kept & suspect).tolist():
            checkpoint()
            row = source.row(i)
            if _gist(row) in titles or is_blank(row):
                kept[i] = False
            elif self._is_remark(row):
                kept[i] = False
                remarks += 1
            elif heading and heading in row and not any(map(_DIGIT.match, row)):
                # Skipping it would read the rows below under the wrong headings.
                raise InputError(
                    f"this header differs from the one on line {self.columns.line}",
                    source.place(int(source.lines[i])),
                    "save each table as a file of its own",
                )
        if remarks:
            self.losses.append(f"{counted(remarks, 'line')} of text among the rows")
        return kept

    def _is_remark(self, row: list[str]) -> bool:
        """Tell whether a row is a title, or a comment that has been quoted."""
        alone = self._source.header is None and not "".join(row[1:]).strip()
        return alone and (is_comment(row[0]) or not _DIGIT.search(row[0]))

    def _count_commented(self, time: Column) -> None:
        first = self.columns.line if self.columns.headed else 0
        hidden = [
            line
            for line, cells in self._source.comments
            if line > first and len(cells) == len(self.columns.every)
            if _DIGIT.search(cells[time.index]) and cells[time.index].strip() != time.heading
        ]
        if hidden:
            self.notices.append(f"a comment mark hides {tally(hidden)}")
            self.losses.append(f"{counted(len(hidden), 'row')} behind a comment mark")


def _gist(row: list[str]) -> str:
    return "\0".join(map(clean, row)).rstrip("\0").casefold()
