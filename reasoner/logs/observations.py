r"""Read the names and values of a table, long or wide, into one list of observations.

>>> from reasoner.logs.options import LogOptions
>>> from reasoner.logs.reader import read_log
>>> log = read_log("time,mode,heat\n5,idle,21.5\n", "home.csv", LogOptions(wide=True))
>>> log.observations.names, log.observations.labels
(['mode'], [('idle',)])
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import polars as pl

from grammar import show_name
from grammar.errors import InputError
from grammar.syntax import Read
from reasoner.arrays import Ints
from reasoner.logs.cells import Meaning, counted, listed, meaning, quoted
from reasoner.logs.columns import Column
from reasoner.logs.headings import CODED
from reasoner.logs.layout import Layout
from reasoner.logs.names import row_names
from reasoner.logs.readings import OPEN, Observations
from reasoner.logs.sources import Cells, Codes, encode, grouped
from reasoner.logs.stamps import RowTimes
from reasoner.logs.statements import Statements
from reasoner.logs.table import Fault, Table
from reasoner.logs.values import BAD, UNKNOWN, LeftOut, Values, Vocabulary
from reasoner.run import checkpoint


class _Written(NamedTuple):
    """The cells of one name, as the log writes it."""

    name: str
    column: Column
    rows: Ints
    words: Vocabulary
    cells: Cells


class _Found(NamedTuple):
    """One reading of those cells."""

    written: _Written
    read: Read | None
    values: Values
    states: Codes
    plain: bool


class Observer:
    """Reads a table's columns of values name by name, and rejects the rows with a bad one."""

    def __init__(
        self,
        table: Table,
        layout: Layout,
        times: RowTimes,
        said: Statements,
        stem: str,
        amounts: dict[str, bool] | None = None,
    ) -> None:
        """In a growing log, `amounts` keeps whether each name has numbers. The others are Boolean
        unless they are declared."""
        self._table, self._times, self._said, self._amounts = table, times, said, amounts
        self.found: dict[str, _Found] = {}
        self._left_out: dict[str, dict[str, int]] = defaultdict(dict)
        self._doubts: list[str] = []
        groups = self._rows_by_name(layout)
        self._sound = table.good.copy()
        for column, part in layout.values.items():
            self._read_column(column, part, groups)
        if not layout.values:  # Every row of on-periods says true.
            implied = Column(0, "", "", [], "word")
            implied.cells = pl.repeat("true", len(table.lines), eager=True)
            self._read_column(implied, "" if layout.name else stem, groups)

    def observations(self) -> tuple[Observations, Ints | slice]:
        """Return what was found, and the table's row for each entry. Bad rows say `UNKNOWN`."""
        found, times = list(self.found.values()), self._times
        rows: Ints | slice = slice(None)  # One name on every row needs no copies.
        if found[1:] or len(found[0].states) < len(self._table.lines):
            rows = np.concatenate([one.written.rows for one in found])
        values = np.concatenate([one.values.values for one in found])
        states = np.concatenate([one.states for one in found])
        if not self._table.good.all():
            bad = ~self._table.good[rows]
            values[bad] = states[bad] = UNKNOWN
        starts = times.starts[rows]
        sizes = [len(one.states) for one in found]
        observations = Observations(
            names=list(self.found),
            labels=[one.values.labels for one in found],
            plain=np.array([one.plain for one in found]),
            codes=np.repeat(np.arange(len(found), dtype=np.uint32), sizes),
            values=values,
            states=states,
            starts=starts,
            ends=np.where(times.open, OPEN, times.ends)[rows] if times.end else starts,
            lines=self._table.lines[rows],
        )
        return observations, rows

    def account(self) -> None:
        """Tell the table what was left out."""
        self._table.notices += self._doubts[:3]
        if self._amounts is not None:  # Their values may be yet to come.
            self._left_out.pop("no value", None)
        for reason, counts in sorted(self._left_out.items()):
            names = list(map(quoted, sorted(counts)))
            size = f"{counted(sum(counts.values()), 'row')} on " * any(counts.values())
            self._table.losses.append(f"{size}{listed(names, most=3)} ({reason})")
            notice = f"left out {counted(len(names), 'name')} with {reason}: {', '.join(names)}"
            if reason == "numbers":
                notice += f"; a line such as `read {show_name(min(counts))} > 20` makes one Boolean"
            if reason != "ignored":
                self._table.notices.append(notice)

    def _rows_by_name(self, layout: Layout) -> dict[str, Ints]:
        """Group the rows, and drop those that are ignored or say nothing."""
        table, times = self._table, self._times
        names, codes = (
            row_names(layout.name) if layout.name else ([""], np.zeros(len(table.lines), np.uint32))
        )
        by_name, own_rows = grouped(codes)
        groups = dict(zip(names, own_rows))
        if ignored := [name for name in groups if name and self._said.ignores(name)]:
            rows = np.concatenate([groups.pop(name) for name in ignored])
            table.drop(rows, f"on {listed(list(map(quoted, ignored)), most=3)} (ignored)")
        if layout.values and not times.readable.all():
            empty = ~times.readable & ~table.dropped
            for column in (*layout.values, times.start[-1]):
                empty &= (column.texts.str.strip_chars() == "").to_numpy()
            table.drop(np.flatnonzero(empty), "with no time and no value")
        if layout.name and groups.pop("", None) is not None:
            nameless = Fault(layout.name[0].index, "this name is missing", "fill it in")
            table.reject(codes == names.index(""), lambda _: nameless)
        times.finish(codes, by_name)
        if table.good.all():
            return groups
        return {name: rows for name, rows in groups.items() if table.good[rows].any()}

    def _read_column(self, column: Column, part: str, groups: dict[str, Ints]) -> None:
        said = self._said
        texts, cells = encode(column.cells)
        words = Vocabulary(pl.concat([texts, pl.Series(["unknown"])]))
        # An empty cell is no row on its name, so among events it does not end the value above it.
        filled = ~words.empty[cells] if part else None
        # The cell of a row that is already bad must not count as one of its name's values.
        if not self._sound.all():
            cells = np.where(self._sound, cells, np.uint32(len(texts)))
        for prefix, rows in groups.items():
            checkpoint()
            name = f"{prefix}.{part}" if prefix and part else prefix or part
            rows = rows if filled is None else rows[filled[rows]]
            if part and (said.ignores(name) or said.ignores(part)):
                self._left_out["ignored"][name] = len(rows)
                continue
            reads = said.reads_of(name)
            if prefix and said.asks_for(column.heading) and not said.asks_for(name):
                # A `read` on a heading holds for each name in that column.
                reads = [
                    read._replace(alias=read.alias and f"{prefix}.{read.alias}")
                    for read in said.reads_of(column.heading)
                ]
            if not len(rows):
                self._left_out["no value"][name] = 0
                continue
            own = cells if len(rows) == len(cells) else cells[rows]
            written = _Written(name, column, rows, words, own)
            for i, read in enumerate(reads or [None]):
                self._read_name(written, read, again=i > 0)

    def _read_name(self, written: _Written, read: Read | None, again: bool) -> None:
        source, column, rows, words, cells = written
        name, test = (read.alias or source, read.test) if read else (source, None)
        states: Values | LeftOut
        if name in self._said.declared and not test:
            states = words.declared(cells, name, self._said.declared[name])
        elif self._amounts is not None and not test:
            states = self._boolean_or_amounts(written, name, self._amounts)
        else:
            states = words.states(cells, column.key in CODED, self._said.seen.get(name, ()))
        values = words.tested(cells, read) if read and test else states
        if isinstance(values, str):
            self._left_out[values][name] = len(rows)
            return
        if (complaint := values.complaint) and values.values.max() == BAD:
            bad = np.zeros_like(self._sound)
            bad[rows] = values.values == BAD
            self._table.reject(bad, lambda row: Fault(column.index, *complaint(column.cells[row])))
        if name in self.found:
            raise self._twice(name, written, read)
        if values.labels == () and self._amounts is None:  # Else it may end an earlier event.
            self._left_out["no value"][name] = len(rows)
            return
        if values.labels and not read and name not in self._said.declared:
            self._note_stray(name, values, rows)
        if read and test in ("in", "not in") and not isinstance(states, str):
            self._note_unseen(source, read, values)
        # A source that is read in several ways shows its changes only once. An action has none.
        if again or isinstance(states, str) or source in self._said.actions:
            states = Values(np.full(len(rows), UNKNOWN, np.uint8))
        self.found[name] = _Found(written, read, values, states.values, states.labels is None)

    def _boolean_or_amounts(
        self, written: _Written, name: str, amounts: dict[str, bool]
    ) -> Values | LeftOut:
        """Go by a name's first value, so that it cannot matter which rows arrive together."""
        values = written.words.booleans(written.cells, name)
        if name not in amounts and len(known := written.rows[values.values != UNKNOWN]):
            amounts[name] = meaning(written.column.cells[int(known[0])]) == Meaning.NUMBER
        return "numbers" if amounts.get(name) else values

    def _note_stray(self, name: str, values: Values, rows: Ints) -> None:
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

    def _twice(self, name: str, written: _Written, read: Read | None) -> InputError:
        other, read = self.found[name].written, read or self.found[name].read
        return InputError(
            f"{quoted(name)} is read in two ways"
            if other.name == written.name
            else f"{quoted(other.name)} and {quoted(written.name)} are both read as {quoted(name)}",
            read.place if read else self._table.columns.place(written.column),
            "give each a name of its own with `read ... as`",
        )
