"""An error is data: a place, a message and a hint.

>>> place = Place("weather.scn", 3, 1, "[5] a |").at(7)
>>> print(InputError("expected a formula after `|`", place, "write `[5] a | c`"))
expected a formula after `|`
 --> weather.scn:3:8
  |
3 | [5] a |
  |        ^
  = help: write `[5] a | c`
"""

import unicodedata
from typing import NamedTuple

_SHOWN = 50  # Characters quoted on each side of the caret.


class Place(NamedTuple):
    """Where a statement or a log row starts, its text, and an offset of interest within it."""

    file: str
    line: int
    column: int = 1
    text: str = ""
    offset: int = 0

    def at(self, offset: int) -> "Place":
        """Point at one character of the text."""
        return self._replace(offset=offset)

    def quoted(self) -> str:
        """Return the text on one line, safe for a terminal."""
        return printable(" ".join(self.text.split()))

    def position(self) -> tuple[int, int]:
        """Return the line and the column pointed at."""
        before = self.text[: self.offset]
        if "\n" in before:
            return self.line + before.count("\n"), len(before) - before.rindex("\n")
        return self.line, self.column + self.offset

    def __str__(self) -> str:
        line, column = self.position()
        return f"{printable(self.file)}:{line}:{column}"


class InputError(Exception):
    """The input cannot be read, or makes no sense."""

    def __init__(self, message: str, place: Place | None = None, hint: str | None = None) -> None:
        super().__init__(message, place, hint)
        self.message = message
        self.place = place
        self.hint = hint

    def __str__(self) -> str:
        lines = [printable(self.message)]
        margin = " " * len(str(self.place.position()[0])) if self.place else " "
        if self.place:
            lines.append(f"{margin}--> {self.place}")
            if self.place.text:
                lines += _excerpt(self.place, margin)
        if self.hint:
            lines.append(f"{margin} = help: {printable(self.hint)}")
        return "\n".join(lines)


class WordError(ValueError):
    """A word is wrong. Whoever knows its place turns this into an `InputError`."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint


def printable(text: str) -> str:
    r"""Spell out the characters that a terminal would obey instead of show.

    >>> print(printable("a\x1b[2J"))
    a\x1b[2J
    """
    if text.isprintable():
        return text
    return "".join(
        " "
        if c == "\t"
        else c
        if c.isprintable() or unicodedata.category(c) == "Zs"
        else ascii(c)[1:-1]
        for c in text
    )


def _excerpt(place: Place, margin: str) -> list[str]:
    before = place.text[: place.offset].rpartition("\n")[2]
    after = place.text[place.offset :].partition("\n")[0]
    before = printable(before if len(before) <= _SHOWN else "..." + before[-_SHOWN:])
    after = printable(after if len(after) <= _SHOWN else after[:_SHOWN] + "...")
    width = sum(
        (unicodedata.east_asian_width(c) in "WF") + (not unicodedata.combining(c)) for c in before
    )
    return [
        f"{margin} |",
        f"{place.position()[0]} | {before}{after}".rstrip(),
        f"{margin} | {' ' * width}^",
    ]
