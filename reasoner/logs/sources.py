"""Where rows come from. Whatever the format, cells come out as text, which `encode` numbers.

>>> source = FrameSource(pl.DataFrame({"time": [5, 9], "door": [True, None]}), "<rows>")
>>> source.header, source.row(0), source.row(1)
(['time', 'door'], ['5', 'true'], ['9', ''])
"""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from grammar.errors import Place
from reasoner.arrays import Ints, bounds

Cells = NDArray[np.uint32]
Sizes = NDArray[np.uint32]
Codes = NDArray[np.uint8]

_PLAIN = (pl.String, pl.Boolean, pl.Date, pl.Categorical, pl.Enum, pl.Null)


class Source(Protocol):
    """Rows of cells. A row's index counts from 0, and skips empty lines and comments."""

    file: str
    header: list[str] | None
    """The headings, if they are known apart from the rows."""
    lines: Ints
    """On which each row starts."""
    comments: Sequence[tuple[int, list[str]]]
    """The line of each, and its cells."""

    def row(self, index: int) -> list[str]:
        """Return the cells of one row."""

    def split(self, width: int, repetitive: Container[int] = ()) -> tuple[list[pl.Series], Sizes]:
        """Return the first columns, and each row's cells, not counting empty ones past those.

        The `repetitive` columns may come as categories, which take a quarter of the memory.
        """

    def place(self, line: int, column: int = 0) -> Place:
        """Point at a cell of the row that starts on this line."""


class FrameSource:
    """A typed table, with each cell written as a CSV file would have it."""

    def __init__(
        self, frame: pl.DataFrame, file: str, lines: Ints | None = None, headed: bool = True
    ) -> None:
        leaves = list(_leaves(frame))
        uses = Counter(path[-1] for path, _ in leaves)
        headings = [path[-1] if uses[path[-1]] == 1 else ".".join(path) for path, _ in leaves]
        self.file = file
        self.header = headings if headed else None
        self.lines = np.arange(1, len(frame) + 1) if lines is None else lines
        self.comments: Sequence[tuple[int, list[str]]] = ()
        self._columns = [_as_text(column).fill_null("") for _, column in leaves]

    def align(self, headings: Sequence[str]) -> None:
        """Take on the columns of an earlier piece of the log: by heading, or else as they stand."""
        own = dict(zip(self.header or headings, self._columns))
        if all(headings):
            empty = pl.repeat("", len(self.lines), eager=True)
            self.header = list(headings)
            self._columns = [own.get(heading, empty) for heading in headings]
        while len(self._columns) < len(headings):
            self._columns.append(pl.repeat("", len(self.lines), eager=True))

    def row(self, index: int) -> list[str]:
        """Return the cells of one row."""
        return [column[index] for column in self._columns]

    def split(self, width: int, repetitive: Container[int] = ()) -> tuple[list[pl.Series], Sizes]:
        """Return the first columns, and each row's cells, not counting empty ones past those."""
        sizes = np.full(len(self.lines), width, np.uint32)
        for size, column in enumerate(self._columns[width:], width + 1):
            sizes[(column != "").to_numpy()] = size
        return self._columns[:width], sizes

    def place(self, line: int, column: int = 0) -> Place:
        """Point at a cell of the row with this number."""
        row = self.row(int(np.searchsorted(self.lines, line)))
        cells = [cell.replace("\n", " ") for cell in row]
        text = ", ".join(cells)
        offset = sum(len(cell) + 2 for cell in cells[:column])
        return Place(self.file, line, 1, text, min(offset, len(text)))


def categorical() -> pl.DataType:
    """Return a type for one column of texts, numbered apart from those of any other."""
    return pl.Categorical(pl.Categories.random())


def encode(cells: pl.Series) -> tuple[pl.Series, Cells]:
    """Return the distinct texts in order of appearance, and the index among them of each cell."""
    texts = cells.unique(maintain_order=True)
    if cells.dtype == pl.String:
        return texts, cells.cast(pl.Enum(texts)).to_physical().cast(pl.UInt32).to_numpy()
    # Categories are numbered by whichever thread meets them first.
    numbers = texts.to_physical().to_numpy()
    indices = np.zeros(numbers.max(initial=0) + 1, np.uint32)
    indices[numbers] = np.arange(len(numbers))
    return texts.cast(pl.String), np.concatenate([indices.take(own) for own in chunks(cells)])


def chunks(cells: pl.Series) -> list[NDArray[Any]]:
    """Return the numbers behind cells as polars holds them. It is slow to free a joined copy."""
    return [own.to_numpy() for own in cells.to_physical().get_chunks()]


def ordered(codes: Ints | Cells) -> Ints:
    """Return the rows in the order of their codes, and otherwise as they stand."""
    # NumPy sorts 16-bit keys in linear time.
    keys = codes.astype(np.uint16) if codes.max(initial=0) < 2**16 else codes
    return np.argsort(keys, kind="stable")


def grouped(codes: Ints | Cells) -> tuple[Ints, list[Ints]]:
    """Return the rows in the order of their codes, and the same rows split by code."""
    if len(codes) and not codes.any():
        rows = np.arange(len(codes))
        return rows, [rows]
    rows = ordered(codes)
    return rows, [rows[first:last] for first, last in pairwise(bounds(np.bincount(codes)).tolist())]


def _leaves(
    columns: Iterable[pl.Series], path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], pl.Series]]:
    """Make a column of each field of nested records."""
    for column in columns:
        if column.dtype != pl.Struct:
            yield (*path, column.name), column
        elif column.struct.fields:
            yield from _leaves(column.struct.unnest(), (*path, column.name))


def _as_text(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if dtype in (pl.Datetime, pl.Time):
        micros = column.dt.microsecond()
        fraction = "%.6f" if (micros % 1000 > 0).any() else "%.3f" if (micros > 0).any() else ""
        day = "%Y-%m-%d " if dtype == pl.Datetime else ""
        offset = "%:z" if getattr(dtype, "time_zone", None) else ""
        return column.dt.to_string(f"{day}%H:%M:%S{fraction}{offset}")
    if dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if dtype.is_numeric() or dtype in _PLAIN:
        return column.cast(pl.String)
    if dtype == pl.Binary:
        cells = [(cell or b"").decode(errors="replace") for cell in column]
        return pl.Series(cells, dtype=pl.String)
    # A list or a duration is no value, and this mark has it left out.
    return pl.select(pl.when(column.is_not_null()).then(pl.lit("[...]"))).to_series()
