"""Group a column of times by spelling, and have polars read the fields of each group.

>>> first, second = by_spelling(pl.Series(["9:05", "18:15", "soon", "19:30"]))
>>> second.rows().tolist(), second.number("hour").tolist()
([1, 3], [18, 19])
"""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import polars as pl

from grammar.times import DAY
from reasoner.arrays import NO_INTS, Bools, Ints
from reasoner.logs.cells import UNSEEN
from reasoner.logs.sources import chunks, encode, grouped
from reasoner.logs.spellings import Spelling, mask, spelling_of

_ANY_INTEGER = Spelling("integer", {"whole": (0, 99)}, {})
_CODES = {"month": "%m", "day": "%d", "hour": "%H", "minute": "%M", "second": "%S"}


class Alike(NamedTuple):
    """Cells that differ only in their digits."""

    spelling: Spelling
    where: Ints | slice
    """Their rows in the column. Most columns have one spelling, and so need no list."""
    cells: pl.Series

    def rows(self, which: Bools | None = None) -> Ints:
        """Return the rows of the cells, or of some of them."""
        own = np.arange(len(self.cells)) if which is None else np.flatnonzero(which)
        return own if isinstance(self.where, slice) else self.where[own]

    def size(self, field: str) -> int:
        """Return how many characters a field has, or 0 where the spelling lacks it."""
        start, end = self.spelling.fields.get(field, (0, 0))
        return end - start

    def number(self, field: str, most: int = 99) -> Ints:
        """Return the value of a field's first digits: 0 if it has none, and -1 past 64 bits."""
        if not (size := min(most, self.size(field))):
            return np.zeros(len(self.cells), np.int64)
        digits = self.cells if self.cells.dtype.is_integer() else self._text(field, size)
        numbers = digits.cast(pl.Int64, strict=False)
        return np.concatenate(chunks(numbers.fill_null(-1) if numbers.has_nulls() else numbers))

    def fractional(self) -> Ints:
        """Return the rows whose numbers are not whole."""
        if not (size := self.size("decimals")):
            return NO_INTS
        return self.rows(self._text("decimals", size).str.contains("[1-9]").to_numpy())

    def moments(self, day_first: bool) -> tuple[Ints, Bools]:
        """Return the date and the time to the second, in microseconds, and which exist."""
        fields, cells = self.spelling.fields, self.cells
        codes = _CODES | {"year": "%Y" if self.size("year") == 4 else "%y"}
        codes |= {"left": "%d", "right": "%m"} if day_first else {"left": "%m", "right": "%d"}
        used = sorted(codes.keys() & fields.keys(), key=fields.__getitem__)
        start, end = fields[used[0]][0], fields[used[-1]][1]
        # The fraction and the offset are read apart. Only a year ever comes after them.
        if used[-1] == "year" and "hour" in used:
            clock_end, year = fields[used[-2]][1], self._text("year", 4)
            cells, form = cells.str.slice(start, clock_end - start) + " " + year, " %Y"
            used.pop()
        else:
            cells, form = cells.str.slice(start, end - start), ""
        example, position = self.cells[0], fields[used[-1]][1]
        for field in reversed(used):
            form = codes[field] + example[fields[field][1] : position] + form
            position = fields[field][0]
        if "year" not in fields:
            cells, form = "1970-01-01 " + cells, "%Y-%m-%d " + form
        elif "word" in fields:
            cells, form = f"{self.spelling.month} " + cells, "%m " + form
        raw = _parsed(cells, form)
        if raw.has_nulls() and "hour" in fields:
            midnight = form.replace("%H", "24").replace("%M", "00").replace("%S", "00")
            raw = raw.fill_null(_parsed(cells, midnight) + DAY)
        exists = raw.is_not_null()
        if "second" in fields:
            exists &= self._text("second", 1) != "6"  # Polars allows a leap second anywhere.
        return raw.fill_null(0).to_numpy(writable=True), exists.to_numpy(writable=True)

    def _text(self, field: str, size: int) -> pl.Series:
        return self.cells.str.slice(self.spelling.fields[field][0], size)


def by_spelling(cells: pl.Series) -> Iterator[Alike]:
    """Yield the cells that are times. Those like the first are found without making masks."""
    others = np.ones(len(cells), bool)
    usual = spelling_of(first := mask(cells[0]))
    if usual and "exponent" not in usual.fields:
        if first.isdecimal():
            usual, read = _ANY_INTEGER, cells.cast(pl.Int64, strict=False)
            alike = (read >= 0).fill_null(False)
        else:
            pattern = pl.escape_regex(first).replace("0", "[0-9]")
            read, alike = cells, cells.str.contains(f"^{pattern}$")
        if alike.all():
            yield Alike(usual, slice(None), read)
            return
        others = ~alike.to_numpy()
        if alike.any():
            yield Alike(usual, np.flatnonzero(~others), read.filter(alike))
    rows = np.flatnonzero(others)
    cells = _plain(cells.gather(rows))
    masks, codes = encode(cells.str.replace_many(list("123456789"), ["0"] * 9))
    for masked, group in zip(masks, grouped(codes)[1]):
        if spelling := spelling_of(masked):
            yield Alike(spelling, rows[group], cells.gather(group))


def _plain(cells: pl.Series) -> pl.Series:
    """Drop invisible marks, and write out wide digits and exponents."""
    if cells.str.contains("[^\x01 -~]").any():
        cells = cells.str.normalize("NFKC").str.replace_all(UNSEEN.pattern, "")
    powers = cells.str.contains(r"^\s*\+?[0-9]+(?:[.,][0-9]*)?[eE][-+]?[0-9]{1,2}\s*$")
    if powers.any():
        numbers = (Decimal(cell.replace(",", ".")).normalize() for cell in cells.filter(powers))
        cells = cells.clone().scatter(powers.arg_true(), [f"{number:f}" for number in numbers])
    return cells


def _parsed(cells: pl.Series, form: str) -> pl.Series:
    return cells.str.to_datetime(form, time_unit="us", strict=False, cache=False).to_physical()
