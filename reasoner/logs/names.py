"""Which columns tell one series from another, judged on all rows.

Rows that agree in the columns of the name are a *group*. A column may vary within a group because
it is part of the name, or because it describes the row. Names take turns or share times.

>>> rows = Groups(np.array([1, 2, 3, 4]))
>>> rows.interleave(np.array([0, 1, 0, 1])), rows.interleave(np.array([0, 0, 1, 1]))
(True, False)
"""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from grammar.errors import InputError
from reasoner.arrays import Bools, Ints
from reasoner.logs.cells import clean, folded, quoted
from reasoner.logs.columns import Column, Columns, joined, labels
from reasoner.logs.headings import CODED, NAME, NAME_PART, TAG
from reasoner.logs.sources import Cells, encode, ordered
from reasoner.logs.spellings import JOINT

_LONGEST_TURN = 8  # Rows, on average. A column with longer runs follows a state.


class Groups:
    """Rows with their times, in groups. `cells` are always the `codes` of a column."""

    def __init__(self, times: Ints, groups: Ints | None = None) -> None:
        self._times = times
        self._groups = np.zeros(len(times), np.int64) if groups is None else groups
        if self._groups.max() >= len(times):
            self._groups = np.unique(self._groups, return_inverse=True)[1]
        self._sizes = np.bincount(self._groups)

    def split(self, cells: Ints) -> "Groups":
        """Part the rows that differ in a column."""
        return Groups(self._times, self._groups * (int(cells.max()) + 1) + cells)

    def within(self, rows: Bools) -> "Groups":
        """Return some of the rows."""
        return self if rows.all() else Groups(self._times[rows], self._groups[rows])

    def varying(self, cells: Ints) -> Bools:
        """Tell which rows are of a group in which a column varies."""
        some = np.empty(len(self._sizes), np.int64)
        some[self._groups] = cells
        varies = np.zeros(len(self._sizes), bool)
        varies[self._groups[cells != some[self._groups]]] = True
        return varies[self._groups]

    def repeat(self, cells: Ints) -> bool:
        """Tell whether most rows have their cell in common with another of their group."""
        sizes = self.split(cells)._sizes
        return bool(2 * sizes[sizes > 1].sum() >= len(cells))

    def share_times(self, cells: Ints) -> bool:
        """Tell whether most rows have their time in common with one whose cell differs."""
        tied = self._differ(cells) & (np.diff(self._times[self._order]) == 0)
        return bool(2 * (np.append(tied, False) | np.append(False, tied)).sum() >= len(cells))

    def kept_apart_by(self, cells: Ints) -> bool:
        """Tell whether most rows share their times, and would not if parted by a column."""
        if not (self.share_times(cells) and self.repeat(cells)):
            return False
        return not self.split(cells).share_times(np.arange(len(cells)))

    def steadied_by(self, cells: Ints, values: Ints) -> bool:
        """Tell whether a column often changes, and parting by it would remove most changes."""
        often = _LONGEST_TURN * self.changes(cells) > len(cells) and self.repeat(cells)
        return often and 4 * self.split(cells).changes(values) + 2 < self.changes(values)

    def interleave(self, cells: Ints) -> bool:
        """Tell whether the cells come back, and change from most rows to the next."""
        steps = len(cells) - int(np.count_nonzero(self._sizes))
        return 2 * self.changes(cells) > steps and self.repeat(cells)

    def changes(self, cells: Ints) -> int:
        """Count how often a column changes, in the order of time."""
        return int(self._differ(cells).sum())

    @cached_property
    def _order(self) -> Ints:
        by_time = np.argsort(self._times, kind="stable")
        return by_time[ordered(self._groups[by_time])]

    @cached_property
    def _adjacent(self) -> Bools:
        adjacent: Bools = np.diff(self._groups[self._order]) == 0
        return adjacent

    def _differ(self, cells: Ints) -> Bools:
        differ: Bools = (np.diff(cells[self._order]) != 0) & self._adjacent
        return differ


def tags(columns: Columns) -> list[Column]:
    """Return the free columns whose headings suggest a part of a name, the likeliest first."""
    tagged = [c for c in columns.headed_by(TAG) if c.content in ("text", "integer", "bit")]
    ids = [c for c in columns.holding({"text", "integer", "bit", "number"}) if c.is_id]
    return list(dict.fromkeys(tagged + ids))


def is_usual(column: Column) -> bool:
    """Tell whether a heading is a usual one for names, perhaps with `_id` after it."""
    stem = column.key.removesuffix("id") if column.is_id else column.key
    return column.key in NAME or stem in NAME_PART


def completed(
    columns: Columns,
    times: Ints,
    name: list[Column],
    value: Column | None,
    among: list[Column],
) -> list[Column]:
    """Add to the columns of a name each one `among` some others that tells series apart."""
    naming = ("text", "integer", "bit", "empty")
    likely = [c for c in columns.headed_by(NAME + NAME_PART) if c.content in naming] + tags(columns)
    others = columns.holding({"text"}) + columns.holding({"integer", "bit"})
    # Amounts are costly to compare, and are no names unless they keep coming back.
    others += [column for column in columns.holding({"number"}) if column.is_repetitive]
    if any(column.key == "entityid" for column in name):
        others = []  # An entity's other columns are its attributes, and change with its state.
    rows = None
    for column in (c for c in dict.fromkeys(likely + others) if c in among and not c.is_remark):
        cells = column.codes
        if not is_usual(column) and 4 * cells.max() > 3 * len(cells):
            continue  # Nearly every row has a cell of its own.
        rows = rows or Groups(times, row_names(name)[1].astype(np.int64) if name else None)
        # Names on which the column is constant show nothing, and must not outvote the others.
        if not (varying := rows.varying(cells)).any():
            continue
        own, own_cells = rows.within(varying), cells[varying]
        by_heading = column in likely and (is_usual(column) or rows.repeat(cells))
        if by_heading or (column.content in ("text", "integer") and own.kept_apart_by(own_cells)):
            name, rows = name + columns.take(column), rows.split(cells)
        elif value and own.steadied_by(own_cells, value.codes[varying]):
            _doubt(columns, name, column, own.interleave(own_cells))
    return sorted(name, key=lambda column: column.index)


def row_names(name: Sequence[Column]) -> tuple[list[str], Cells]:
    """Return the names, in order of appearance, and the index among them of each row's."""
    texts, codes = encode(joined(name) if name[1:] else name[0].cells)
    index: dict[str, int] = {}
    cleaned = (".".join(filter(None, map(clean, text.split(JOINT)))) for text in texts)
    merged = [index.setdefault(unicodedata.normalize("NFC", n), len(index)) for n in cleaned]
    return list(index), codes if len(index) == len(merged) else np.array(merged, np.uint32)[codes]


def lookalikes(names: Iterable[str], known: Iterable[str]) -> list[str]:
    """Return a notice if a name differs from another only by a slip of the keyboard."""
    seen = {_gist(name): name for name in sorted(known)}
    for name in sorted(names):
        if (other := seen.setdefault(_gist(name), name)) != name:
            return [f"{quoted(other)} and {quoted(name)} are read as two names"]
    return []


def _doubt(columns: Columns, name: list[Column], column: Column, by_turns: bool) -> None:
    """Stop if a column has all the marks of a name. If it has only some, say so."""
    message = f"{column.label} may tell several series apart, or only describe each row"
    hint = f"give --name-column for each column of the name, {column.label} among them"
    if by_turns and (column.content == "text" or (column.content != "bit" and not name)):
        alone = f"give it for {labels(name)} only" if name else "give --wide"
        raise InputError(message, columns.place(column), f"{hint}; or {alone}")
    if not column.key.endswith(CODED):
        columns.notices.append(f"{column.label} is not used; if it tells series apart, {hint}")


def _gist(name: str) -> str:
    return ".".join(filter(None, "".join(folded(name).split()).split(".")))
