r"""Where rows come from: delimited text, or Python objects. Either way, cells come out as text.

>>> source = TextSource("5; door; on\n", "home.csv")
>>> list(source.batches(10))
[(range(1, 2), [['5', 'door', 'on']])]
>>> print(source.place(1, 2))
home.csv:1:10
"""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, time
from itertools import chain, islice
from typing import Protocol

import numpy as np

from grammar.errors import InputError, Place
from reasoner.logs.cells import COMMENT_MARKS, content, is_blank
from reasoner.run import checkpoint

Batch = tuple[Sequence[int], list[list[str]]]
"""Some rows, after the lines on which they start."""

_DELIMITERS = ",;\t|"
_DECLARED = re.compile(r'\s*"?sep=([,;\t|])', re.IGNORECASE)
_BLOCK = 1 << 16  # Characters split into lines at once.
_SNIFFED = 50  # Lines on which each delimiter is tried.


class Source(Protocol):
    """Rows of cells, none of which holds a NUL."""

    file: str
    has_comments: bool
    header: list[str] | None
    """The headings, if they are known apart from the rows."""

    def batches(self, size: int) -> Iterator[Batch]:
        """Go through all rows, from the first."""

    def place(self, line: int, column: int = 0) -> Place:
        """Point at a cell of the row that starts on this line."""


class TextSource:
    """The rows of a CSV file, by whichever delimiter brings out most times and values."""

    def __init__(self, text: str, file: str) -> None:
        self.file = file
        self.has_comments = True
        self.header: list[str] | None = None
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        # Fixed-width exports pad with NULs, and joined files keep their byte-order marks.
        self._text = text.replace("\0", " ").replace("\ufeff", "")
        declared = _DECLARED.match(self._text)
        self._delimiter = declared[1] if declared else self._sniff()

    def batches(self, size: int) -> Iterator[Batch]:
        """Go through all rows, from the first."""
        reader = csv.reader(self._lines(), delimiter=self._delimiter, skipinitialspace=True)
        # Follows the reader, so that rows of several lines can be read a second time.
        behind, passed = self._lines(), 0
        while True:
            first = reader.line_num + 1
            try:
                rows = list(islice(reader, size))
            except csv.Error:
                rows = []
            if reader.line_num < first:
                return
            lines: Sequence[int] = range(first, reader.line_num + 1)
            if len(rows) != len(lines):
                texts = list(islice(behind, first - 1 - passed, reader.line_num - passed))
                lines, passed = self._row_starts(texts, first), reader.line_num
            yield lines, rows

    def place(self, line: int, column: int = 0) -> Place:
        """Point at a cell of the row that starts on this line."""
        text = next(islice(self._lines(), line - 1, None), "").rstrip("\n")
        delimiter = re.escape(self._delimiter)
        cell = re.compile(rf' *(?:"[^"]*")*[^{delimiter}]*(?:{delimiter} *)?')
        offset = 0
        for match in islice(cell.finditer(text), column):
            offset = match.end()
        return Place(self.file, line, 1, text, offset)

    def _lines(self) -> Iterator[str]:
        return chain.from_iterable(map(io.StringIO, self._blocks()))

    def _blocks(self) -> Iterator[str]:
        start = 0
        while start < len(self._text):
            end = self._text.find("\n", start + _BLOCK) + 1 or len(self._text)
            yield self._text[start:end]
            start = end

    def _sniff(self) -> str:
        lines = (line[:2000] for line in self._lines() if not is_blank([line]))
        sample = list(islice((s for s in lines if not s.startswith(COMMENT_MARKS)), _SNIFFED))

        def score(delimiter: str) -> tuple[int, int]:
            rows = [
                next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                for line in sample
                if delimiter in line
            ]
            cells = [cell for row in rows if len(row) > 1 for cell in row]
            return sum(content(cell) not in ("text", "empty") for cell in cells), len(cells)

        return max(_DELIMITERS, key=score)

    def _row_starts(self, texts: list[str], first: int) -> list[int]:
        """Find the rows among these lines, and refuse a quote that swallows the rows below it."""
        reader = csv.reader(texts, delimiter=self._delimiter, skipinitialspace=True)
        starts = []
        start = 0
        try:
            for _ in reader:
                if reader.line_num > start + 1:
                    row = texts[start : reader.line_num]
                    next(
                        csv.reader(
                            row, delimiter=self._delimiter, skipinitialspace=True, strict=True
                        )
                    )
                starts.append(first + start)
                start = reader.line_num
        except csv.Error:
            place = self.place(first + start)
            if place.text.count('"') % 2:
                raise InputError(
                    "this quote is never closed",
                    place.at(place.text.rindex('"')),
                    'close it, or write a quote inside a quoted cell as `""`',
                ) from None
            raise InputError(
                "this row cannot be split into cells",
                place,
                f"check its quotes, and that no cell is over {csv.field_size_limit():,} characters",
            ) from None
        return starts


class RowSource:
    """Mappings or sequences, with each cell written as a CSV file would have it."""

    def __init__(self, rows: Iterable[Mapping[str, object] | Sequence[object]], file: str) -> None:
        self.file = file
        self.has_comments = False
        self._rows: list[list[str]] = []
        keys: dict[object, None] = {}
        keyed, triples = False, True
        for line, given in enumerate(rows, 1):
            if line % 4096 == 0:
                checkpoint()
            row: object = given._asdict() if hasattr(given, "_asdict") else given
            keyed = isinstance(row, Mapping) if line == 1 else keyed
            if keyed and isinstance(row, Mapping):
                if not row.keys() <= keys.keys():
                    keys.update(dict.fromkeys(row))
                self._rows.append([_written(row.get(key)) for key in keys])
            elif (
                keyed or isinstance(row, str | bytes) or not isinstance(row, Sequence | np.ndarray)
            ):
                raise InputError(
                    f"this row is of type `{type(row).__name__}`",
                    Place(file, line),
                    'give only dicts or only tuples; for a DataFrame, use `to_dict("records")`',
                )
            else:
                self._rows.append(list(map(_written, row)))
                triples = triples and len(row) == 3 and _name_and_value(row[1], row[2])
        if triples and not keyed:  # The types tell what the text would not, for a name like `up`.
            keyed, keys = True, dict.fromkeys(["time", "name", "value"])
        self.header = list(map(_written, keys)) if keyed else None
        for cells in self._rows:
            cells += [""] * (len(keys) - len(cells))

    def batches(self, size: int) -> Iterator[Batch]:
        """Go through all rows, from the first."""
        for start in range(0, len(self._rows), size):
            rows = self._rows[start : start + size]
            yield range(start + 1, start + 1 + len(rows)), rows

    def place(self, line: int, column: int = 0) -> Place:
        """Point at a cell of the row with this number."""
        cells = [cell.replace("\n", " ") for row in self._rows[line - 1 : line] for cell in row]
        text = ", ".join(cells)
        offset = sum(len(cell) + 2 for cell in cells[:column])
        return Place(self.file, line, 1, text, min(offset, len(text)))


def _name_and_value(name: object, value: object) -> bool:
    return isinstance(name, str) and isinstance(value, bool | np.bool_)


def _written(cell: object) -> str:
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell.replace("\0", " "))
    if isinstance(cell, np.datetime64) and np.datetime_data(cell.dtype)[0] == "ns":
        cell = cell.astype("datetime64[us]")  # In nanoseconds, `item` gives a bare integer.
    if isinstance(cell, np.datetime64) and isinstance(cell.item(), int):
        return str(cell)
    if isinstance(cell, np.generic) and not isinstance(cell, np.timedelta64):
        cell = cell.item()
    if isinstance(cell, int):
        return str(cell) if cell.bit_length() < 256 else "inf"
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(cell).removesuffix(".0")
    if isinstance(cell, datetime | time):
        micros = cell.microsecond
        unit = "microseconds" if micros % 1000 else "milliseconds" if micros else "seconds"
        return cell.isoformat(timespec=unit).replace("T", " ")
    return _written(cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell))
