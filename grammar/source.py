r"""Cut a text into statements, and drop its comments.

>>> list(statements("[0] a; [5] (a |  # or\n b)", "cats.scn"))
[(1, 1, '[0] a'), (1, 8, '[5] (a |  \n b)')]
"""

import re
from collections.abc import Iterator

from grammar.errors import InputError, Place
from grammar.words import QUOTED, SPACES

_TEXT = r'[^#%;"(){}]*'
_PLAIN = re.compile(rf"{_TEXT}(?:(?:\({_TEXT}\)|\{{{_TEXT}\}}){_TEXT})?")
_MARK = re.compile(rf"{QUOTED}|\\[\\;(){{}}]|[#%;(){{}}]")  # LaTeX's escapes are passed over.
_CLOSERS = {"(": ")", "{": "}"}
_STRETCH = 256  # Lines that are searched for marks together, far faster than one by one.


def statements(text: str, file: str) -> Iterator[tuple[int, int, str]]:
    """Yield the line, the column and the text of each statement."""
    pieces: list[str] = []
    first_line = first_column = depth = 0

    def finish() -> Iterator[tuple[int, int, str]]:
        whole = "\n".join(pieces)
        pieces.clear()
        if stripped := whole.strip(SPACES):
            yield first_line, first_column + whole.index(stripped[0]), stripped

    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for number, line in enumerate(lines, 1):
        if number % _STRETCH == 1:
            stretch = "".join(lines[number - 1 : number - 1 + _STRETCH])
            all_plain = not any(mark in stretch for mark in '#%;"(){}')
        if not depth:
            if all_plain or _PLAIN.fullmatch(line):
                if stripped := line.strip(SPACES):
                    yield number, 1 + line.index(stripped[0]), stripped
                continue
            first_line, first_column = number, 1
        start, end = 0, len(line)
        for mark in _MARK.finditer(line):
            if mark[0] in "#%":
                end = mark.start()
                if mark[0] == "%" and re.search(r"[=@]\s*[\d.]+\Z", line[:end]):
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
            elif mark[0] in ("(", ")", "{", "}"):
                depth = depth + 1 if mark[0] in _CLOSERS else max(0, depth - 1)
        pieces.append(line[start:end])
        if not depth:
            yield from finish()
    if pieces:
        raise _unclosed(Place(file, *next(finish())))


def _unclosed(place: Place) -> InputError:
    """Blame the bracket that meets the other kind's closer, or else the first that stays open."""
    opened: list[re.Match[str]] = []
    for mark in _MARK.finditer(place.text):
        if mark[0] in _CLOSERS:
            opened.append(mark)
        elif mark[0] in ")}" and opened:
            last = opened.pop()
            if _CLOSERS[last[0]] != mark[0]:
                opened = [last]
                break
    sign, offset = opened[0][0], opened[0].start()
    return InputError(f"this `{sign}` is never closed", place.at(offset), f"add `{_CLOSERS[sign]}`")
