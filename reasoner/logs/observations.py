r"""Read the names and values of a table, long or wide, into one list of observations.

>>> from reasoner.logs.options import LogOptions
>>> from reasoner.logs.reader import read_log
>>> read_log("time,door,heat\n5,on,21.5\n", "home.csv", LogOptions()).notices
['home.csv: left out 1 name that is not Boolean: `heat`']
"""

import unicodedata
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from reasoner.logs.cells import Meaning, clean, meaning, quoted
from reasoner.logs.layout import Layout
from reasoner.logs.spellings import JOINT
from reasoner.logs.table import Fault, Integers, Mask, Table

Meanings = NDArray[np.uint8]


@dataclass(frozen=True)
class Observations:
    """Columns with an entry for each value in a log, unknown ones included."""

    names: list[str]
    codes: NDArray[np.int32]
    """Indices into `names`."""
    meanings: Meanings
    starts: Integers
    ends: Integers
    lines: Integers

    def select(self, which: Mask | NDArray[np.intp]) -> "Observations":
        """Return some of the entries, or all in another order."""
        starts = self.starts[which]
        return replace(
            self,
            codes=self.codes[which],
            meanings=self.meanings[which],
            starts=starts,
            ends=starts if self.ends is self.starts else self.ends[which],
            lines=self.lines[which],
        )

    def same_name(self) -> Mask:
        """Tell for each entry but the first whether it is on the name of the one before."""
        same: Mask = self.codes[1:] == self.codes[:-1]
        return same


def observe(
    table: Table, layout: Layout, starts: Integers, ends: Integers
) -> tuple[Observations, list[str]]:
    """Return what the good rows say of Boolean names, and the other names.

    Rows with a bad name or value are rejected.
    """
    if layout.name or not layout.values:
        names, codes, meanings, rows, left_out = _long(table, layout)
    else:
        names, codes, meanings, rows, left_out = _wide(table, layout)
    chosen = starts[rows]
    found = Observations(
        names, codes, meanings, chosen, chosen if ends is starts else ends[rows], table.lines[rows]
    )
    return found, sorted(left_out)


def lookalikes(names: list[str]) -> list[str]:
    """Return a notice if two names differ only by a slip of the keyboard."""
    seen: dict[str, str] = {}
    for name in sorted(names):
        gist = "".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")
        if (other := seen.setdefault(gist, name)) != name:
            return [f"{quoted(other)} and {quoted(name)} are read as two names"]
    return []


_Found = tuple[list[str], NDArray[np.int32], Meanings, NDArray[np.intp], list[str]]


def _long(table: Table, layout: Layout) -> _Found:
    names, codes = _names(table, layout)
    column = next(iter(layout.values), None)
    if column is None:
        meanings = np.full(len(codes), Meaning.TRUE, np.uint8)
    else:
        meanings = _meanings(table, column)
    counts = np.bincount(
        (codes.astype(np.int64) * len(Meaning) + meanings)[table.good],
        minlength=len(names) * len(Meaning),
    ).reshape(len(names), len(Meaning))
    boolean = _is_boolean(counts)
    kept = boolean[codes]
    if column is not None:
        _reject_words(table, column, kept & (meanings == Meaning.OTHER))
    rows = np.flatnonzero(kept & table.good)
    left_out = [names[i] for i in np.flatnonzero(~boolean & counts.any(axis=1)).tolist()]
    return names, codes[rows], meanings[rows], rows, left_out


def _wide(table: Table, layout: Layout) -> _Found:
    timed = table.good.copy()
    names, columns, left_out = [], [], []
    for column, name in layout.values.items():
        meanings = _meanings(table, column)
        if _is_boolean(np.bincount(meanings[timed], minlength=len(Meaning))):
            _reject_words(table, column, meanings == Meaning.OTHER)
            names.append(name)
            columns.append(meanings)
        else:
            left_out.append(name)
    grid = np.array(columns, np.uint8).reshape(len(names), len(timed))
    # An empty cell is no row on its name, so among events it does not end the value above it.
    filled = (grid != Meaning.EMPTY) & table.good
    codes, rows = np.nonzero(filled)
    return names, codes.astype(np.int32), grid[filled], rows, left_out


def _names(table: Table, layout: Layout) -> tuple[list[str], NDArray[np.int32]]:
    if not layout.name:
        return [layout.default_name], np.zeros(len(table.lines), np.int32)
    texts, codes = table.column(layout.name).encode()
    index: dict[str, int] = {}
    cleaned = (".".join(filter(None, map(clean, text.split(JOINT)))) for text in texts)
    codes = np.array([index.setdefault(name, len(index)) for name in cleaned], np.int32)[codes]
    if "" in index:
        nameless = Fault(layout.name[0], "this name is missing", "fill it in")
        table.reject(codes == index[""], lambda _: nameless)
    return list(index), codes


def _meanings(table: Table, column: int) -> Meanings:
    texts, codes = table.column([column]).encode()
    return np.fromiter(map(meaning, texts), np.uint8, len(texts))[codes]


def _is_boolean(counts: NDArray[np.intp]) -> Mask:
    """Judge names by how many of their values have each meaning."""
    some = counts[..., Meaning.FALSE] + counts[..., Meaning.TRUE] > 0
    boolean: Mask = some & (counts[..., Meaning.NUMBER] == 0)
    return boolean


def _reject_words(table: Table, column: int, rows: Mask) -> None:
    table.reject(
        rows,
        lambda row: Fault(
            column,
            f"{quoted(table.column([column]).cell(row))} is not a Boolean value",
            "write true/false, 1/0, yes/no, on/off, up/down, open/closed, pass/fail or `unknown`",
        ),
    )
