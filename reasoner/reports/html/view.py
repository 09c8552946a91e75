"""What the templates show. Every string is plain text, except a picture's `svg`."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from reasoner.reports.text.layout import Room
from reasoner.reports.words import counted

WIDTH = 1096
"""Pixels, for a picture that has the page to itself."""
ROOM = Room(full=False)
"""A page cuts its lists as the text report does."""


class Picture(NamedTuple):
    """A drawing, with what a reader needs to trust it."""

    svg: str
    width: int
    height: float
    key: Sequence[str]
    """The marks that it uses, as `key.html` names them."""
    notes: Sequence[str]
    """What was binned or left out."""


class Line(NamedTuple):
    """One line of a ranked answer: a mark, a name, what is said of it, and an aside."""

    mark: str = ""
    name: str = ""
    text: str = ""
    aside: str = ""


class Entry(NamedTuple):
    """One answer in a ranking."""

    rank: str
    figure: str
    probability: float | None
    lines: Sequence[Line]
    tag: str = ""


class Doubt(NamedTuple):
    """The alternatives for one part of the input."""

    title: str
    ranking: Sequence[Entry]
    note: str


class Table(NamedTuple):
    """Rows of a figure, a thing, and what else there is to say."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    """Says what it leaves out."""
    faint: Collection[int] = ()
    """The rows that are no likelier than not."""
    folded: bool = False


class View(NamedTuple):
    """A result, ready for the templates. With only a title, it shows as its text report."""

    title: str
    headline: str = ""
    ranking: Sequence[Entry] = ()
    unranked: str = ""
    """Says what the ranking leaves out."""
    picture: Picture | None = None
    tables: Sequence[Sequence[str]] = ()
    """Blocks of the text report, each a title and then aligned lines."""
    remarks: Sequence[str] = ()
    lead: Sequence[Table] = ()
    """What changed, which goes before the picture."""
    unplaced: Sequence[Sequence[str]] = ()
    """Blocks like `tables`, which go there too."""
    doubts: Sequence[Doubt] = ()
    wrong: Table | None = None


def not_shown(count: int) -> str:
    """Say how many answers a ranking leaves out, if any."""
    return f"{counted(count, 'more is', 'more are').capitalize()} not shown." if count > 0 else ""
