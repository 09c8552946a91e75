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
from reasoner.logs.cells import clean, folded, quoted
from reasoner.logs.columns import Column, Columns, joined, labels
from reasoner.logs.headings import NAME, NAME_PART, TAG
from reasoner.logs.sources import Integers, Mask, encode
from reasoner.logs.spellings import JOINT


class Groups:
    """Rows with their times, in groups. `cells` are always the `codes` of a column."""

    def __init__(self, times: Integers, groups: Integers | None = None) -> None:
        self._times = times
        self._groups = np.zeros(len(times), np.int64) if groups is None else groups
        self.count = int(self._groups.max()) + 1

    def split(self, cells: Integers) -> "Groups":
        """Part the rows that differ in a column."""
        pairs = self._groups * (int(cells.max()) + 1) + cells
        return Groups(self._times, np.unique(pairs, return_inverse=True)[1])

    def repeat(self, cells: Integers) -> bool:
        """Tell whether most rows have their cell in common with another of their group."""
        sizes = np.bincount(self.split(cells)._groups)
        return bool(2 * sizes[sizes > 1].sum() >= len(cells))

    def share_times(self, cells: Integers) -> bool:
        """Tell whether most rows have their time in common with one whose cell differs."""
        tied = self._differ(cells) & (np.diff(self._times[self._order]) == 0)
        return bool(2 * (np.append(tied, False) | np.append(False, tied)).sum() >= len(cells))

    def clash(self) -> bool:
        """Tell whether most rows have their time in common with another of their group."""
        return self.share_times(np.arange(len(self._times)))

    def interleave(self, cells: Integers) -> bool:
        """Tell whether the cells come back, and change from most rows to the next."""
        return 2 * self.changes(cells) > len(cells) - self.count and self.repeat(cells)

    def changes(self, cells: Integers) -> int:
        """Count how often a column changes, in the order of time."""
        return int(self._differ(cells).sum())

    @cached_property
    def _order(self) -> Integers:
        return np.lexsort((self._times, self._groups))

    def _differ(self, cells: Integers) -> Mask:
        order = self._order
        differ: Mask = (np.diff(cells[order]) != 0) & (np.diff(self._groups[order]) == 0)
        return differ


def tags(columns: Columns) -> list[Column]:
    """Return the free columns whose headings suggest a part of a name, the likeliest first."""
    found = dict.fromkeys(columns.headed_by(TAG) + [c for c in columns.free if c.is_id])
    return [column for column in found if column.content in ("text", "integer", "bit")]


def is_usual(column: Column) -> bool:
    """Tell whether a heading is a usual one for names, perhaps with `_id` after it."""
    stem = column.key.removesuffix("id") if column.is_id else column.key
    return column.key in NAME or stem in NAME_PART


def completed(
    columns: Columns,
    times: Integers,
    name: list[Column],
    value: Column | None,
    among: list[Column],
) -> list[Column]:
    """Add to the columns of a name each one `among` some others that tells series apart."""
    naming = ("text", "integer", "bit", "empty")
    likely = [c for c in columns.headed_by(NAME + NAME_PART) if c.content in naming] + tags(columns)
    candidates = dict.fromkeys(likely + columns.holding({"text"}) + columns.holding({"integer"}))
    if any(column.key == "entityid" for column in name):
        value = None  # An entity's other columns are its attributes, and change with its state.
    rows = None
    for column in (c for c in candidates if c in among and not c.is_remark):
        cells = column.codes
        if not is_usual(column) and 4 * cells.max() > 3 * len(cells):
            continue  # Nearly every row has a cell of its own.
        rows = rows or Groups(times, row_names(name)[1] if name else None)
        parted = rows.split(cells)
        if parted.count == rows.count:
            continue
        # Under any heading, a column is needed if it alone keeps rows at one time apart.
        fitting = column in likely or (rows.share_times(cells) and not parted.clash())
        if is_usual(column) or (fitting and rows.repeat(cells)):
            name, rows = name + columns.take(column), parted
        elif value and (column.content == "text" or not name) and rows.interleave(cells):
            changes, remaining = rows.changes(value.codes), parted.changes(value.codes)
            if 4 * remaining + 2 < changes:  # As two series, nearly all would be gone.
                raise _unclear(columns, name, column)
    return sorted(name, key=lambda column: column.index)


def row_names(name: Sequence[Column]) -> tuple[list[str], Integers]:
    """Return the names, in order of appearance, and the index among them of each row's."""
    texts, codes = encode(joined(name))
    index: dict[str, int] = {}
    cleaned = (".".join(filter(None, map(clean, text.split(JOINT)))) for text in texts)
    merged = [index.setdefault(unicodedata.normalize("NFC", n), len(index)) for n in cleaned]
    return list(index), np.array(merged)[codes]


def lookalikes(names: Iterable[str], known: Iterable[str]) -> list[str]:
    """Return a notice if a name differs from another only by a slip of the keyboard."""
    seen = {_gist(name): name for name in sorted(known)}
    for name in sorted(names):
        if (other := seen.setdefault(_gist(name), name)) != name:
            return [f"{quoted(other)} and {quoted(name)} are read as two names"]
    return []


def _unclear(columns: Columns, name: list[Column], column: Column) -> InputError:
    alone = f"give it for {labels(name)} only" if name else "give --wide"
    return InputError(
        f"{column.label} may tell several series apart, or only describe each row",
        columns.place(column),
        f"give --name-column for each column of the name, {column.label} among them; or {alone}",
    )


def _gist(name: str) -> str:
    return ".".join(filter(None, "".join(folded(name).split()).split(".")))
