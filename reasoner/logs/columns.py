r"""The columns of a table, and the ways to give one of them a role.

>>> from reasoner.logs.delimited import TextSource
>>> from reasoner.logs.head import find_columns
>>> from reasoner.logs.options import LogOptions
>>> columns = find_columns(TextSource("time,Door,pump\n5,on,off\n", "home.csv"), LogOptions())
>>> columns.given("door", "--value-column").index, labels(columns.holding({"word"}))
(1, '`pump`')
"""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from grammar.errors import InputError, Place
from reasoner.arrays import Ints
from reasoner.logs.cells import BOOLEANS, Content, listed, quoted
from reasoner.logs.headings import NAME, NAME_PART, REMARKS, VALUE, key
from reasoner.logs.sources import Source, encode
from reasoner.logs.spellings import JOINT


@dataclass(eq=False)
class Column:
    """A column, as the first rows show it."""

    index: int
    heading: str
    """Empty, if there is none."""
    label: str
    """Names the column in a message."""
    samples: list[str]
    content: Content
    """What most of the samples look like."""
    cells: pl.Series = field(init=False)
    """Those of every row, once the table has been split: as text, or as categories."""

    @property
    def texts(self) -> pl.Series:
        """The cells, as text."""
        return self.cells.cast(pl.String)

    @cached_property
    def key(self) -> str:
        """The heading, in the form in which the usual ones are listed."""
        return key(self.heading)

    @cached_property
    def codes(self) -> Ints:
        """A number for each row, the same where the cells are."""
        texts, cells = encode(self.cells)
        if (stripped := texts.str.strip_chars()).equals(texts):
            return cells.astype(np.int64)
        return encode(stripped)[1].astype(np.int64)[cells]

    @property
    def is_repetitive(self) -> bool:
        """Whether the first cells keep coming back."""
        return 2 * len(set(self.samples)) <= len(self.samples)

    @property
    def has_few_texts(self) -> bool:
        """Whether the column is likely to hold names or states, as against times or amounts."""
        if self.content == "text":
            return self.key in NAME + NAME_PART or (self.key in VALUE and self.is_repetitive)
        return self.content in BOOLEANS and not self.is_remark

    @property
    def is_id(self) -> bool:
        """Whether the heading is like `monitor_id` or `monitorId`."""
        heading = self.heading
        return heading.lower().endswith(("_id", " id", "-id")) or heading.endswith(("Id", "ID"))

    @property
    def is_remark(self) -> bool:
        """Whether the heading, such as `failureMessage`, is over text that is never a name."""
        return self.key.endswith(REMARKS)

    @property
    def numbers_rows(self) -> bool:
        """Whether the cells count the rows."""
        return len(self.samples) > 2 and counts_up(self.samples)


@dataclass
class Columns:
    """Hands out each column at most once, and keeps the notices of the whole reading."""

    source: Source
    line: int
    """Of the header, or else of the first row."""
    every: list[Column]
    skipped: list[int]
    """Those of the first lines that are not rows of the table."""
    notices: list[str]

    def __post_init__(self) -> None:
        self.headed = any(column.heading for column in self.every)
        self.free = list(self.every)
        """The columns that have no role yet."""

    def headed_by(self, keys: Sequence[str]) -> list[Column]:
        """Return the free columns with one of these headings, in the order of `keys`."""
        return sorted((c for c in self.free if c.key in keys), key=lambda c: keys.index(c.key))

    def holding(self, contents: Container[str]) -> list[Column]:
        """Return the free columns that mostly hold one of these."""
        return [column for column in self.free if column.content in contents]

    def filled(self) -> list[Column]:
        """Return the free columns that are not empty."""
        return [column for column in self.free if column.content != "empty"]

    def take(self, *taken: Column) -> list[Column]:
        """Give columns their role."""
        self.free = [column for column in self.free if column not in taken]
        return list(taken)

    def take_first(self, fitting: Sequence[Column], role: str, option: str) -> Column:
        """Take the column with the best heading, unless another has the same one."""
        twins = [column for column in fitting if column.key == fitting[0].key]
        if len(twins) > 1:
            raise self.unclear(twins, role, option)
        return self.take(fitting[0])[0]

    def guess(self, fitting: Sequence[Column], role: str, option: str) -> Column:
        """Take the only column whose cells fit, and say so if its heading did not."""
        if len(fitting) > 1:
            raise self.unclear(fitting, role, option)
        if self.headed:
            self.notices.append(
                f"{fitting[0].label} is taken to hold the {role}; {option} chooses otherwise"
            )
        return self.take(fitting[0])[0]

    def given(self, text: str, option: str) -> Column:
        """Take the column that an option names."""
        text = str(text).strip()
        headed = [column for column in self.every if column.heading]
        found = (
            [column for column in headed if column.heading == text]
            or [column for column in self.every if str(column.index + 1) == text]
            or [column for column in headed if column.key and column.key == key(text)]
            or [column for column in headed if text.endswith(f".{column.heading}")]
        )
        if not found:
            choices = f"{labels(headed, 'or')}, or " if headed else ""
            hint = f"give {choices}a number from 1 to {len(self.every)}"
            raise InputError(f"there is no column {quoted(text)} for {option}", self.place(), hint)
        if len(found) > 1:
            hint = f"give {option} a column's number"
            raise InputError(f"two columns are headed {quoted(text)}", self.place(found[1]), hint)
        if found[0] not in self.free:
            hint = f"give {option} another column"
            raise InputError(f"{found[0].label} is given two roles", self.place(found[0]), hint)
        return self.take(found[0])[0]

    def unclear(self, fitting: Sequence[Column], role: str, option: str) -> InputError:
        """Return the error for columns that fit a role equally well."""
        if role == "values" and self.headed:
            option += ", or read them all with --wide, and --name-column for a column of names"
        return InputError(
            f"the {role} could be in {labels(fitting, 'or')}",
            self.place(fitting[0]),
            f"say which with {option}" + ("" if self.headed else ", or add a header"),
        )

    def place(self, column: Column | None = None) -> Place:
        """Point at the top of a column, or of the table."""
        return self.source.place(self.line, column.index if column else 0)


def labels(columns: Sequence[Column], conjunction: str = "and", most: int = 8) -> str:
    """Name some columns in a message."""
    return listed([column.label for column in columns], conjunction, most)


def joined(columns: Sequence[Column]) -> pl.Series:
    """Return the cells of one column, or those of several with `JOINT` between them."""
    cells = columns[0].texts
    for column in columns[1:]:
        cells = cells + JOINT + column.texts
    return cells


def counts_up(cells: list[str]) -> bool:
    """Tell whether cells count from 0 or from 1."""
    return any(cells == [str(first + i) for i in range(len(cells))] for first in (0, 1))
