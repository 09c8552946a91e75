r"""Cut a text into statements, and drop its comments.

>>> [place.text for place in statements("[0] a; [5] (a |  # or\n b)", "cats.scn")]
['[0] a', '[5] (a |  \n b)']
"""

import re
from collections.abc import Iterator

from grammar.errors import InputError, Place
from grammar.words import QUOTED, SPACES

_PLAIN = re.compile(r'[^#%;"()]*(?:\([^#%;"()]*\)[^#%;"()]*)?')
_MARK = re.compile(rf"{QUOTED}|[#%;()]")
_PERCENTAGE = re.compile(r"[=@]\s*[\d.]+\Z")


def statements(text: str, file: str) -> Iterator[Place]:
    """Yield the place and text of each statement."""
    pieces: list[str] = []
    first_line = first_column = depth = 0

    def finish() -> Iterator[Place]:
        whole = "\n".join(pieces)
        pieces.clear()
        if stripped := whole.strip(SPACES):
            yield Place(file, first_line, first_column + whole.index(stripped[0]), stripped)

    for number, line in enumerate(re.split("\r\n?|\n", text), 1):
        if not depth:
            first_line, first_column = number, 1
        if not depth and _PLAIN.fullmatch(line):
            if stripped := line.strip(SPACES):
                yield Place(file, number, 1 + line.index(stripped[0]), stripped)
            continue
        start, end = 0, len(line)
        for mark in _MARK.finditer(line):
            if mark[0] in "#%":
                end = mark.start()
                if mark[0] == "%" and _PERCENTAGE.search(line, 0, end):
                    raise InputError(
                        "`%` starts a comment, but this looks like a percentage",
                        Place(file, number, 1, line, end),
                        "write 5% as `0.05`, or put a space before the comment",
                    )
                break
            if mark[0] == ";":
                pieces.append(line[start : mark.start()])
                yield from finish()
                start, depth = mark.end(), 0
                first_line, first_column = number, start + 1
            elif mark[0] in "()":
                depth = depth + 1 if mark[0] == "(" else max(0, depth - 1)
        pieces.append(line[start:end])
        if not depth:
            yield from finish()
    if pieces:
        raise _unclosed(next(finish()))


def _unclosed(place: Place) -> InputError:
    opened: list[int] = []
    for mark in _MARK.finditer(place.text):
        if mark[0] == "(":
            opened.append(mark.start())
        elif mark[0] == ")":
            del opened[-1:]
    return InputError("this `(` is never closed", place.at(opened[0]), "add `)`")
