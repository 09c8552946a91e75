r"""Gather the rows of a table into columns, and keep account of the bad ones.

A million short strings take ten times the room of their text, so a column keeps its cells joined
by NULs, and is read as a few distinct texts and a code for each row.

>>> Column(["on\0off", "on"]).encode()
(['on', 'off'], array([0, 1, 0], dtype=int32))
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grammar.errors import InputError, Place
from reasoner.logs.cells import COMMENT_MARKS, clean, is_blank, is_comment
from reasoner.logs.head import Head
from reasoner.logs.layout import Layout
from reasoner.logs.sources import Batch, Source
from reasoner.logs.spellings import JOINT
from reasoner.run import checkpoint

Mask = NDArray[np.bool_]
Integers = NDArray[np.int64]

_CELLS = 3000  # In a batch; few enough to stay in the processor's cache.
_DIGIT = re.compile(r"\d")
_NO_DIGIT = re.compile("\0[^\0-\b0-9]*\0")


class Column(NamedTuple):
    """Cells, a batch to a chunk."""

    chunks: list[str]

    def encode(self) -> tuple[list[str], NDArray[np.int32]]:
        """Return the distinct texts, and the index among them of each cell's."""
        index: defaultdict[str, int] = defaultdict(count().__next__)
        codes = [np.empty(0, np.int32)]
        for chunk in self.chunks:
            checkpoint()
            cells = chunk.split("\0")
            codes.append(np.fromiter(map(index.__getitem__, cells), np.int32, len(cells)))
        return list(index), np.concatenate(codes)

    def cell(self, row: int) -> str:
        """Return one cell, slowly."""
        for chunk in self.chunks:
            size = chunk.count("\0") + 1
            if row < size:
                return chunk.split("\0")[row].replace(JOINT, " ").strip()
            row -= size
        raise IndexError(row)


class Fault(NamedTuple):
    """What is wrong with a row."""

    column: int
    message: str
    hint: str


class Table:
    """The columns in use, over all rows but the blank ones, comments, titles and headers."""

    def __init__(self, source: Source, head: Head, layout: Layout) -> None:
        self.notices: list[str] = []
        self._source = source
        self._head = head
        self._width = len(head.headings)
        self._time = layout.start[-1]
        used = {*layout.start, *layout.end, *layout.name, *layout.values}
        self._columns = {i: Column([]) for i in used}
        # A wide table may leave off its last cells, as spreadsheets do.
        self._needed = 1 + max(used if layout.name else (*layout.start, *layout.end))
        self._used = 1 + max(used)
        self._first_fault: tuple[int, Fault] | None = None
        self._misshapen = 0
        self._short: list[int] = []
        self._commented: list[int] = []
        self._titles: set[str] = set()
        self.lines = self._gather()
        self.good: Mask = np.ones(len(self.lines), bool)
        if self._short:
            self.notices.append(f"missing cells at the end count as empty in {tally(self._short)}")
        if self._commented:
            self.notices.append(f"a comment mark hides {tally(self._commented)}")

    def column(self, numbers: Sequence[int]) -> Column:
        """Return one column, or several with their cells joined by `JOINT`."""
        if len(numbers) == 1:
            return self._columns[numbers[0]]
        return Column(
            [
                "\0".join(map(JOINT.join, zip(*(chunk.split("\0") for chunk in chunks))))
                for chunks in zip(*(self._columns[i].chunks for i in numbers))
            ]
        )

    def place(self, row: int, column: int) -> Place:
        """Point at a cell."""
        return self._source.place(int(self.lines[row]), column)

    def reject(self, rows: Mask, describe: Callable[[int], Fault]) -> None:
        """Mark rows as bad. Only the earliest is ever described."""
        rows = rows & self.good
        if rows.any():
            row = int(rows.argmax())
            if self._first_fault is None or self.lines[row] < self._first_fault[0]:
                self._first_fault = int(self.lines[row]), describe(row)
            self.good &= ~rows

    def settle(self, skip_bad_rows: bool) -> None:
        """Stop at the first bad row, or else count them all in a notice."""
        if self._first_fault is None:
            return
        line, (column, message, hint) = self._first_fault
        if not self.good.any():
            raise InputError(message, self._source.place(line, column), hint)
        if not skip_bad_rows:
            hint += "; --skip-bad-rows goes on without such rows"
            raise InputError(message, self._source.place(line, column), hint)
        bad = self._misshapen + int((~self.good).sum())
        where = "1 bad row, on" if bad == 1 else f"{bad:,} bad rows, the first on"
        self.notices.append(f"skipped {where} line {line}: {message}")

    def _gather(self) -> Integers:
        lines = array("q")
        last_title = max(self._head.skipped, default=0)
        for numbers, rows in self._source.batches(max(16, _CELLS // self._width)):
            checkpoint()
            cells = None if numbers[0] <= last_title else self._if_regular(rows)
            if cells is None:
                kept = list(self._sift((numbers, rows)))
                numbers, cells = [line for line, _ in kept], list(zip(*(row for _, row in kept)))
            if numbers:
                lines.extend(numbers)
                for i, column in self._columns.items():
                    column.chunks.append("\0".join(cells[i]))
        return np.frombuffer(lines, np.int64)

    def _if_regular(self, rows: list[list[str]]) -> list[tuple[str, ...]] | None:
        """Return the columns of a batch in which no row needs a look of its own."""
        try:
            cells = list(zip(*rows, strict=True))
        except ValueError:
            return None
        if len(cells) < self._used or any("".join(c).strip() for c in cells[self._width :]):
            return None
        first = "".join(cells[0])
        if any(mark in first for mark in COMMENT_MARKS):
            return None
        times = "\0".join(("", *cells[self._time], ""))
        heading = self._head.headings[self._time]
        return None if _NO_DIGIT.search(times) or (heading and heading in times) else cells

    def _sift(self, batch: Batch) -> Iterator[tuple[int, list[str]]]:
        """Yield the rows that belong to the table, with all the cells in use."""
        for line, row in zip(*batch):
            if line in self._head.skipped:
                self._titles.add(_gist(row))
            elif self._source.has_comments and is_comment(row):
                below = line > self._head.line or not any(self._head.headings)
                if below and len(row) == self._width and self._is_timed(row):
                    self._commented.append(line)
            elif not row or (not self._is_timed(row) and self._is_furniture(row)):
                continue
            elif self._is_header(row):
                # Skipping it would read the rows below under the wrong headings.
                raise InputError(
                    f"this header differs from the one on line {self._head.line}",
                    self._source.place(line),
                    "save each table as a file of its own",
                )
            elif len(row) < self._needed or clean("".join(row[self._width :])):
                self._misshape(line, row)
            elif len(row) < self._used:
                self._short.append(line)
                yield line, row + [""] * (self._used - len(row))
            else:
                yield line, row

    def _is_timed(self, row: list[str]) -> bool:
        if len(row) <= max(1, self._time):
            return False
        cell = row[self._time]
        return bool(_DIGIT.search(cell)) and cell.strip() != self._head.headings[self._time]

    def _is_furniture(self, row: list[str]) -> bool:
        """Tell whether a row is blank, a rule, a title, or the header again."""
        if is_blank(row) or _gist(row) in self._titles:
            return True
        alone = self._source.has_comments and not "".join(row[1:]).strip()
        return alone and not _DIGIT.search(row[0])

    def _is_header(self, row: list[str]) -> bool:
        heading = self._head.headings[self._time]
        return bool(heading) and heading in row and not any(map(_DIGIT.match, row))

    def _misshape(self, line: int, row: list[str]) -> None:
        self._misshapen += 1
        if self._first_fault is None:
            short = len(row) < self._needed
            message = (
                f"this row has {len(row)} cell{'s' * (len(row) > 1)}, "
                f"but the table has {self._width} columns"
            )
            hint = "fill in the row" if short else "put quotes around a cell that holds a delimiter"
            self._first_fault = line, Fault(min(len(row), self._width), message, hint)


def tally(lines: Sequence[int]) -> str:
    """Say how many rows there are, and where the first is."""
    if len(lines) == 1:
        return f"the row on line {lines[0]}"
    return f"{len(lines):,} rows, the first on line {min(lines)}"


def _gist(row: list[str]) -> str:
    return "\0".join(map(clean, row)).rstrip("\0").casefold()
