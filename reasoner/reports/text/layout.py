"""Tables and paragraphs, and the line that says what was left out.

>>> print("\\n".join(table([("79.7%", "a", "x"), ("9%", "long", "y")], right=1)))
  79.7%  a     x
     9%  long  y
"""

import textwrap
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple, TypeVar

from reasoner.reports.words import counted

Item = TypeVar("Item")

_WIDEST = 60  # A longer cell pushes its own row along, and not the whole column.


def table(rows: Sequence[Sequence[str]], right: int = 0) -> list[str]:
    """Align rows in columns, the first so many to the `right`. A row's last cell takes no room."""
    columns = zip_longest(*(row[:-1] for row in rows), fillvalue="")
    widths = [
        max((len(cell) for cell in column if len(cell) <= _WIDEST), default=0) for column in columns
    ]

    def line(row: Sequence[str]) -> str:
        cells = (
            c.rjust(widths[i]) if i < right else c.ljust(widths[i]) for i, c in enumerate(row[:-1])
        )
        return "  ".join(["", *cells, row[-1]]).rstrip()

    return list(map(line, rows))


def titled(title: str, rows: Sequence[Sequence[str]], rest: list[str], right: int = 1) -> list[str]:
    """Put a table between its title and the line about the `rest`, unless it has no rows."""
    return [title, *table(rows, right), *rest] if rows else []


def paragraph(text: str) -> list[str]:
    """Wrap a remark."""
    return textwrap.wrap(text, 88, break_long_words=False, break_on_hyphens=False)


class Room(NamedTuple):
    """How much a report prints: everything if `full`."""

    full: bool

    def most(self, count: int) -> int | None:
        """Return a cap, or none."""
        return None if self.full else count

    def cut(
        self, items: Sequence[Item], most: int, noun: str, plural: str = ""
    ) -> tuple[Sequence[Item], list[str]]:
        """Return the first items, and a line about the rest."""
        if self.full or len(items) <= most:
            return items, []
        return items[:most], [left_out(len(items) - most, noun, plural)]


def left_out(count: int, noun: str, plural: str = "") -> str:
    """Say that some things are not shown, and how to see them."""
    more = counted(count, f"more {noun}", plural and f"more {plural}")
    return f"  ... {more} left out; --full prints everything"
