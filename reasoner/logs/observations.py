r"""Read the names and values of a table, long or wide, into one list of observations.

>>> from reasoner.logs.options import LogOptions
>>> from reasoner.logs.reader import read_log
>>> log = read_log("time,mode,heat\n5,idle,21.5\n", "home.csv", LogOptions(wide=True))
>>> log.observations.names, log.observations.labels
(['mode'], [('idle',)])
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from grammar import show_name
from grammar.errors import InputError
from grammar.syntax import Read
from reasoner.logs.cells import Meaning, counted, listed, meaning, quoted
from reasoner.logs.columns import Columns
from reasoner.logs.headings import CODED
from reasoner.logs.sources import Integers, Mask, encode
from reasoner.logs.stamps import RowTimes
from reasoner.logs.statements import Statements
from reasoner.logs.table import Fault, Table
from reasoner.logs.values import BAD, UNKNOWN, Cells, Codes, LeftOut, Values, Vocabulary
from reasoner.run import checkpoint


@dataclass(frozen=True)
class Observations:
    """Columns with an entry for each value in a log, unknown ones included, grouped by name."""

    names: list[str]
    labels: list[tuple[str, ...] | None]
    plain: Mask
    """For each name, whether the log itself writes it as a Boolean."""
    codes: Cells
    """Indices into `names`."""
    values: Codes
    states: Codes
    """The values before any `read` test. Those of an amount are unknown."""
    starts: Integers
    ends: Integers
    lines: Integers

    def select(self, which: Mask | Integers) -> "Observations":
        """Return some of the entries, or all in another order."""
        starts = self.starts[which]
        return replace(
            self,
            codes=self.codes[which],
            values=self.values[which],
            states=self.states[which],
            starts=starts,
            ends=starts if self.ends is self.starts else self.ends[which],
            lines=self.lines[which],
        )

    def same_name(self) -> Mask:
        """Tell for each entry but the first whether it is on the name of the one before."""
        same: Mask = self.codes[1:] == self.codes[:-1]
        return same


class _Found(NamedTuple):
    """The rows of one name."""

    source: str
    rows: Integers
    values: Values
    states: Codes
    plain: bool
    read: Read | None


class Observer:
    """Reads a table's columns of values, and rejects the rows with a bad one."""

    def __init__(self, table: Table, columns: Columns, said: Statements) -> None:
        self._table, self._columns, self._said = table, columns, said
        self._found: dict[str, _Found] = {}
        self._left_out: dict[str, dict[str, int]] = defaultdict(dict)
        self._doubts: list[str] = []
        self._timed = table.good.copy()

    def read(self, column: int | None, part: str, groups: dict[str, Integers]) -> None:
        """Read a column on the rows of each name. With no column, every row says true."""
        table = self._table
        heading = "" if column is None else self._columns.head.headings[column]
        coded = column is not None and self._columns.keys[column] in CODED
        cells = np.ones(len(table.lines), np.uint32)
        texts = pl.Series(["true"])
        if column is not None:
            texts, cells = encode(table.columns[column])
            cells = cells + np.uint32(1)
        words = Vocabulary(pl.concat([pl.Series(["unknown"]), texts]))
        # An empty cell is no row on its name, so among events it does not end the value above it.
        filled = words.meanings[cells] != Meaning.EMPTY if part else None
        cells[~self._timed] = 0
        for prefix, rows in groups.items():
            checkpoint()
            name = ".".join(filter(None, (prefix, part)))
            if self._timed[rows[0]] or self._timed[rows].any():
                rows = rows if filled is None else rows[filled[rows]]
                if part and (self._said.ignores(name) or self._said.ignores(part)):
                    self._left_out["ignored"][name] = len(rows)
                    continue
                reads = self._said.reads_of(name)
                if prefix and not self._said.asks_for(name) and self._said.asks_for(heading):
                    # A `read` on a heading holds for each name in that column.
                    reads = [
                        read._replace(alias=read.alias and f"{prefix}.{read.alias}")
                        for read in self._said.reads_of(heading)
                    ]
                self._read_name(name, reads, rows, words, cells[rows], column or 0, coded)

    def observations(self, times: RowTimes, latest: int) -> tuple[Observations, Integers]:
        """Return what was found, and the table's row for each entry. Bad rows say `UNKNOWN`."""
        found = list(self._found.values())
        rows = np.concatenate([one.rows for one in found])
        values = np.concatenate([one.values.values for one in found])
        states = np.concatenate([one.states for one in found])
        if not self._table.good.all():
            bad = ~self._table.good[rows]
            values[bad] = states[bad] = UNKNOWN
        ends = starts = times.starts[rows]
        if times.ends is not times.starts:
            ends = np.where(times.open[rows], latest, times.ends[rows])
        observations = Observations(
            list(self._found),
            [one.values.labels for one in found],
            np.array([one.plain for one in found]),
            np.repeat(np.arange(len(found), dtype=np.uint32), [len(one.rows) for one in found]),
            *(values, states, starts, ends, self._table.lines[rows]),
        )
        return observations, rows

    @property
    def empty(self) -> bool:
        """Whether no name has been read."""
        return not self._found

    def account(self) -> None:
        """Tell the table what was left out."""
        self._table.notices += self._doubts[:3]
        for reason, counts in sorted(self._left_out.items()):
            names = list(map(quoted, sorted(counts)))
            size = f"{counted(sum(counts.values()), 'row')} on " * any(counts.values())
            self._table.losses.append(f"{size}{listed(names, most=3)} ({reason})")
            notice = f"left out {counted(len(names), 'name')} with {reason}: {', '.join(names)}"
            if reason == "numbers":
                notice += f"; a line such as `read {show_name(min(counts))} > 20` makes one Boolean"
            if reason != "ignored":
                self._table.notices.append(notice)

    def _read_name(
        self,
        source: str,
        reads: list[Read],
        rows: Integers,
        words: Vocabulary,
        cells: Cells,
        column: int,
        coded: bool,
    ) -> None:
        if not len(rows):
            self._left_out["no value"][source] = 0
            return
        for i, read in enumerate(reads or [None]):
            name = (read and read.alias) or source
            if name in self._said.declared and not (read and read.test):
                states: Values | LeftOut = words.declared(cells, name, self._said.declared[name])
            else:
                states = words.states(cells, coded, self._said.seen.get(name, ()))
            values = words.tested(cells, read) if read and read.test else states
            if isinstance(values, str):
                self._left_out[values][name] = len(rows)
                continue
            if values.complaint:
                self._reject(rows[values.values == BAD], column, values)
            if name in self._found:
                raise self._twice(name, source, read, column)
            if values.labels and not read and name not in self._said.declared:
                self._note_stray(name, values, rows)
            if read and read.test in ("in", "not in") and not isinstance(states, str):
                self._note_unseen(source, read, values)
            if values.labels == ():
                self._left_out["no value"][name] = len(rows)
            else:
                # A source that is read in several ways shows its changes only once.
                if i or isinstance(states, str):
                    states = Values(np.full(len(rows), UNKNOWN, np.uint8))
                plain = states.labels is None
                self._found[name] = _Found(source, rows, values, states.values, plain, read)

    def _note_stray(self, name: str, values: Values, rows: Integers) -> None:
        """Point out a single word that is all that keeps a name from being Boolean."""
        labels = values.labels or ()
        others = [i for i, label in enumerate(labels) if meaning(label) > Meaning.TRUE]
        if len(others) == 1 and labels[1:] and (own := rows[values.values == others[0]]).size == 1:
            self._doubts.append(
                f"{quoted(name)} is not Boolean, only because of {quoted(labels[others[0]])} "
                f"on line {self._table.lines[own[0]]}"
            )

    def _note_unseen(self, source: str, read: Read, values: Values) -> None:
        """Point out a test that no row passes, which a misspelt value would make."""
        if not (values.values == (read.test == "in")).any():
            wanted = listed(list(map(quoted, read.operands)), "or")
            self._doubts.append(f"{quoted(source)} is never {wanted}")

    def _reject(self, rows: Integers, column: int, values: Values) -> None:
        if len(rows) and (complaint := values.complaint):
            bad = np.zeros(len(self._timed), bool)
            bad[rows] = True
            cells = self._table.columns[column]
            self._table.reject(bad, lambda row: Fault(column, *complaint(cells[row])))

    def _twice(self, name: str, source: str, read: Read | None, column: int) -> InputError:
        other = self._found[name]
        read = read or other.read
        both = f"{quoted(other.source)} and {quoted(source)} are both"
        return InputError(
            f"{quoted(name)} is read in two ways"
            if other.source == source
            else f"{both} read as {quoted(name)}",
            read.place if read else self._columns.place(column),
            "give each a name of its own with `read ... as`",
        )
