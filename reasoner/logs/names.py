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
from reasoner.logs.columns import Columns
from reasoner.logs.headings import NAME, NAME_PART, TAG, is_remark
from reasoner.logs.sources import Integers, Mask, encode
from reasoner.logs.spellings import JOINT
from reasoner.logs.table import Table


class Groups:
    """Rows with their times, in groups. `cells` are always the codes of a column's texts."""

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


def codes_of(table: Table, columns: Sequence[int]) -> Integers:
    """Number the distinct cells of some columns."""
    return encode(table.joined(columns).str.strip_chars())[1].astype(np.int64)


def tags(columns: Columns) -> list[int]:
    """Return the free columns whose headings suggest a part of a name, the likeliest first."""
    head = columns.head
    ids = [i for i in sorted(columns.free) if is_id(head.headings[i])]
    found = dict.fromkeys(columns.headed_by(TAG) + ids)
    return [i for i in found if head.contents[i] in ("text", "integer", "bit")]


def is_usual(columns: Columns, column: int) -> bool:
    """Tell whether a heading is a usual one for names, perhaps with `_id` after it."""
    key = columns.keys[column]
    stem = key.removesuffix("id") if is_id(columns.head.headings[column]) else key
    return key in NAME or stem in NAME_PART


def completed(
    columns: Columns,
    table: Table,
    times: Integers,
    name: list[int],
    value: int | None,
    among: list[int] | None = None,
) -> list[int]:
    """Add to the columns of a name every other, or those `among` some, that tell series apart."""
    contents = columns.head.contents
    usual = [i for i in columns.headed_by(NAME + NAME_PART) if contents[i] in _NAMING]
    likely = usual + tags(columns)
    others = columns.holding({"text"}) + columns.holding({"integer"})
    candidates = [i for i in dict.fromkeys(likely + others) if not is_remark(columns.keys[i])]
    candidates = [i for i in candidates if among is None or i in among]
    if any(columns.keys[i] == NAME[0] for i in name):
        value = None  # An entity's other columns are its attributes, and change with its state.
    if not candidates:
        return name
    rows = Groups(times, codes_of(table, name) if name else None)
    added = []
    for i in candidates:
        cells = codes_of(table, [i])
        if not is_usual(columns, i) and 4 * cells.max() > 3 * len(cells):
            continue  # Nearly every row has a cell of its own.
        parted = rows.split(cells)
        if parted.count == rows.count:
            continue
        # Under any heading, a column is needed if it alone keeps rows at one time apart.
        fitting = i in likely or (rows.share_times(cells) and not _clash(parted, len(cells)))
        if is_usual(columns, i) or (fitting and rows.repeat(cells)):
            added.append(columns.take(i))
            rows = parted
        elif value is not None and (contents[i] == "text" or not name) and rows.interleave(cells):
            values = codes_of(table, [value])
            # As two series, nearly all the changes would be gone.
            if 4 * parted.changes(values) + 2 < rows.changes(values):
                raise _unclear(columns, name + added, i)
    return sorted(name + added)


def row_names(table: Table, name: Sequence[int]) -> tuple[list[str], Integers]:
    """Return the names, in order of appearance, and the index among them of each row's."""
    if not name:
        return [""], np.zeros(len(table.lines), np.int64)
    texts, codes = encode(table.joined(name))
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


_NAMING = ("text", "integer", "bit", "empty")


def _clash(rows: Groups, size: int) -> bool:
    """Tell whether most rows still share their time with another of their group."""
    return rows.share_times(np.arange(size))


def _unclear(columns: Columns, name: list[int], column: int) -> InputError:
    label = columns.label(column)
    alone = f"give it for {columns.labels(name, 'and')} only" if name else "give --wide"
    return InputError(
        f"{label} may tell several series apart, or only describe each row",
        columns.place(column),
        f"give --name-column for each column of the name, {label} among them; or {alone}",
    )


def is_id(heading: str) -> bool:
    """Tell whether a heading is like `monitor_id` or `monitorId`."""
    return heading.lower().endswith(("_id", " id", "-id")) or heading.endswith(("Id", "ID"))


def _gist(name: str) -> str:
    return ".".join(filter(None, "".join(folded(name).split()).split(".")))
