r"""The rows of a table, without what stands among them, and an account of the bad ones.

>>> from reasoner.logs.delimited import TextSource
>>> from reasoner.logs.head import find_head
>>> from reasoner.logs.options import LogOptions
>>> source = TextSource("time,door\n5,on\n---,---\n9,off\n", "home.csv")
>>> table = Table(source, find_head(source, LogOptions()), time=0)
>>> table.lines.tolist(), table.columns[1].to_list()
([2, 4], ['on', 'off'])
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from grammar.errors import InputError, Place
from reasoner.logs.cells import clean, counted, is_blank, is_comment
from reasoner.logs.head import Head, no_observations
from reasoner.logs.sources import Integers, Mask, Source
from reasoner.logs.spellings import JOINT
from reasoner.run import checkpoint

_DIGIT = re.compile(r"\d")


class Fault(NamedTuple):
    """What is wrong with a row."""

    column: int
    message: str
    hint: str


class Table:
    """Columns of text, over all rows but the blank ones, comments, titles and headers."""

    def __init__(self, source: Source, head: Head, time: int) -> None:
        self.notices: list[str] = []
        self.losses: list[str] = []
        """What was left out, in a few words each."""
        self._source, self._head, self.time = source, head, time
        self._faults: list[tuple[Mask, Callable[[int], Fault]]] = []
        self.columns, self._sizes = source.split(len(head.headings))
        self.lines = source.lines
        if not (kept := self._sift()).all():
            self.columns = [_filtered(column, kept) for column in self.columns]
            self.lines, self._sizes = self.lines[kept], self._sizes[kept]
        if not len(self.lines):
            raise no_observations(source.file)
        self.good: Mask = np.ones(len(self.lines), bool)
        self.dropped: Mask = ~self.good
        """These rows are as if absent, and so not even bad."""
        self._count_commented()

    def joined(self, columns: Sequence[int]) -> pl.Series:
        """Return one column, or several with their cells joined by `JOINT`."""
        cells = self.columns[columns[0]]
        for i in columns[1:]:
            cells = cells + JOINT + self.columns[i]
        return cells

    def place(self, row: int, column: int) -> Place:
        """Point at a cell."""
        return self._source.place(int(self.lines[row]), column)

    def reject(self, rows: Mask, describe: Callable[[int], Fault]) -> None:
        """Mark rows as bad. Only the earliest is ever described."""
        if rows.any():
            self._faults.append((rows, describe))
            self.good &= ~rows

    def drop(self, rows: Integers) -> None:
        """Forget rows."""
        self.dropped[rows] = True
        self.good[rows] = False

    def require(self, needed: int, used: int) -> None:
        """Reject the rows with too many cells or fewer than `needed`, and count the short ones."""
        sizes, width = self._sizes, len(self.columns)

        def describe(row: int) -> Fault:
            size = int(sizes[row])
            short = size < width
            hint = "fill in the row" if short else "put quotes around a cell that holds a delimiter"
            message = f"this row has {counted(size, 'cell')}, but the table has {width} columns"
            return Fault(min(size, width), message, hint)

        self.reject((sizes < needed) | (sizes > width), describe)
        self._faults = self._faults[-1:] + self._faults[:-1]  # It causes a row's other faults.
        if (short := (sizes >= needed) & (sizes < used)).any():
            where = tally(self.lines[short].tolist())
            self.notices.append(f"missing cells at the end count as empty in {where}")

    def settle(self, skip_bad_rows: bool) -> None:
        """Stop at the first bad row, or else count them all in a notice."""
        bad = np.flatnonzero(~self.good & ~self.dropped)
        if not len(bad):
            return
        row = int(bad[0])
        column, message, hint = next(describe(row) for rows, describe in self._faults if rows[row])
        if not self.good.any():
            raise InputError(message, self.place(row, column), hint)
        if not skip_bad_rows:
            hint += "; --skip-bad-rows goes on without such rows"
            raise InputError(message, self.place(row, column), hint)
        self.losses.append(counted(len(bad), "bad row"))
        where = "on" if len(bad) == 1 else "the first on"
        self.notices.append(f"skipped {self.losses[-1]}, {where} line {self.lines[row]}: {message}")

    def _sift(self) -> Mask:
        """Tell which rows belong to the table. Only those without a time need a look."""
        times = self.columns[self.time]
        heading = "" if self._source.header else self._head.headings[self.time]
        timed = times.str.contains(r"\d")
        if _DIGIT.search(heading):
            timed &= times.str.strip_chars() != heading
        kept: Mask = np.ones(len(self.lines), bool)
        kept[np.searchsorted(self.lines, sorted(self._head.skipped))] = False
        titles = {_gist(self._source.row(i)) for i in np.flatnonzero(~kept).tolist()}
        for i in np.flatnonzero(kept & (~timed.to_numpy() | (self._sizes < 2))).tolist():
            checkpoint()
            row = self._source.row(i)
            if _gist(row) in titles or self._is_furniture(row):
                kept[i] = False
            elif heading and heading in row and not any(map(_DIGIT.match, row)):
                # Skipping it would read the rows below under the wrong headings.
                raise InputError(
                    f"this header differs from the one on line {self._head.line}",
                    self._source.place(int(self.lines[i])),
                    "save each table as a file of its own",
                )
        return kept

    def _is_furniture(self, row: list[str]) -> bool:
        """Tell whether a row is blank, a rule, a title, or a remark that has been quoted."""
        alone = self._source.header is None and not "".join(row[1:]).strip()
        return is_blank(row) or (alone and (is_comment(row[0]) or not _DIGIT.search(row[0])))

    def _count_commented(self) -> None:
        first = self._head.line if any(self._head.headings) else 0
        heading = self._head.headings[self.time]
        hidden = [
            line
            for line, cells in self._source.comments
            if line > first and len(cells) == len(self.columns)
            if _DIGIT.search(cells[self.time]) and cells[self.time].strip() != heading
        ]
        if hidden:
            self.notices.append(f"a comment mark hides {tally(hidden)}")
            self.losses.append(f"{counted(len(hidden), 'row')} behind a comment mark")


def tally(lines: Sequence[int]) -> str:
    """Say how many rows there are, and where the first is."""
    if len(lines) == 1:
        return f"the row on line {lines[0]}"
    return f"{len(lines):,} rows, the first on line {min(lines)}"


def _filtered(column: pl.Series, kept: Mask) -> pl.Series:
    """Most tables lose only their header, which needs no copy."""
    first = int(kept.argmax())
    return column.slice(first) if kept[first:].all() else column.filter(kept)


def _gist(row: list[str]) -> str:
    return "\0".join(map(clean, row)).rstrip("\0").casefold()
