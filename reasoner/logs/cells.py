"""What a single cell says.

>>> meaning(" ON "), meaning("0.0"), meaning("21.5")
(<Meaning.TRUE: 1>, <Meaning.FALSE: 0>, <Meaning.NUMBER: 4>)
>>> content("18:15"), content("up"), content("door")
('time of day', 'word', 'text')
"""

import re
import string
import unicodedata
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import Literal

from grammar.times import DAY
from reasoner.logs.spellings import mask, spelling_of

_NAMELIKE_TRUE = ("t", "passed", "online", "healthy", "active")
_NAMELIKE_FALSE = ("f", "failure", "offline", "unhealthy", "inactive")
NAMELIKE = frozenset(_NAMELIKE_TRUE + _NAMELIKE_FALSE)
"""Boolean words that are also likely names."""

Content = Literal[
    "empty", "word", "bit", "integer", "number", "time of day", "day", "moment", "text"
]
"""A `word` is a Boolean one and a `bit` is 0 or 1; a `moment` has a date and a time of day."""

CLOCKS: frozenset[Content] = frozenset({"time of day", "day", "moment"})
TIMES: frozenset[Content] = CLOCKS | {"bit", "integer", "number"}
BOOLEANS: frozenset[Content] = frozenset({"word", "bit"})


class Meaning(IntEnum):
    """What a cell says as a value."""

    FALSE = 0
    TRUE = 1
    UNKNOWN = 2
    EMPTY = 3
    NUMBER = 4
    WORD = 5
    MARK = 6
    """Punctuation, or a spreadsheet's `#REF!`: more likely a gap or a fault than a state."""


GAPS = (Meaning.UNKNOWN, Meaning.EMPTY)

_WORDS = {
    word: sense
    for sense, words in (
        (Meaning.TRUE, ("1", "true", "yes", "on", "up", "open", "ok", "success", "pass")),
        (Meaning.FALSE, ("0", "false", "no", "off", "down", "closed", "fail", "failed")),
        (Meaning.TRUE, _NAMELIKE_TRUE),
        (Meaning.FALSE, _NAMELIKE_FALSE),
        (Meaning.UNKNOWN, ("unknown", "unavailable")),
        (Meaning.EMPTY, ("", "nan", "na", "n/a", "null", "<na>", "nat", "\\n")),
    )
    for word in words
}
UNSEEN = re.compile("\x1b\\[[0-9;]*m|[\ufeff\u200b\x1a\0]")
_NUMBER = re.compile(
    r"[-+\u2212]?(?:(?:[0-9]+(?:[.,][0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf(?:inity)?"
    r"|[0-9]{1,3}(?:[ '.,][0-9]{3})+(?:[.,][0-9]+)?)"
)
_ADDRESS = re.compile(r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}")  # Of IPv4, unlike a number in thousands.
_AMOUNT = re.compile(r"[-+]?[0-9]+(?:[.,][0-9]+ ?[^\s0-9.]{1,5}| ?[%°].?| (?:ms|s|[kmg]i?b))")
_BIT = re.compile(r"\+?([01])(?:\.0*|,00?)?(?:e[-+]?0+)?")
_FAILED_FORMULA = re.compile(r"#N/A|#[A-Z/0]+[!?]")
_RULE = re.compile(r"[-=_+*:|~`\s\u2013\u2014\u2500-\u257f]*")


def clean(cell: str) -> str:
    """Drop padding, colour codes and invisible marks."""
    return (cell if cell.isprintable() else UNSEEN.sub("", cell)).strip()


def folded(cell: str) -> str:
    """Drop all that does not tell one value from another."""
    return unicodedata.normalize("NFKC", clean(cell)).casefold()


@lru_cache(maxsize=4096)
def meaning(cell: str) -> Meaning:
    """Read a cell as a value. An amount with its unit, or a time, counts as a number."""
    text = folded(cell)
    if text in _WORDS:
        return _WORDS[text]
    if bit := _BIT.fullmatch(text):
        return _WORDS[bit[1]]
    number = _NUMBER.fullmatch(text) and not _ADDRESS.fullmatch(text)
    if number or _AMOUNT.fullmatch(text) or spelling_of(mask(text)):
        return Meaning.NUMBER
    if _FAILED_FORMULA.fullmatch(text.upper()) or not text.strip(string.punctuation + "–— "):
        return Meaning.MARK
    return Meaning.WORD


@lru_cache(maxsize=4096)
def content(cell: str) -> Content:
    """Tell what a cell looks like, before its column's role is known."""
    sense = meaning(cell)
    if sense in GAPS:
        return "empty"
    spelling = spelling_of(mask(unicodedata.normalize("NFKC", clean(cell))))
    if sense <= Meaning.TRUE:
        return "bit" if spelling else "word"
    if spelling is None:
        return "number" if sense == Meaning.NUMBER else "text"
    if spelling.kind == "integer":
        return "number" if re.search(r"[.,]0*[1-9][0-9]*\s*$", cell) else "integer"
    if spelling.kind == "time of day":
        return "time of day"
    return "day" if spelling.precision == DAY else "moment"


def is_blank(row: Sequence[str]) -> bool:
    """Tell whether a row is empty, or only a rule of dashes."""
    return _RULE.fullmatch(clean("".join(row))) is not None


def is_comment(text: str) -> bool:
    """Tell whether a line starts with a comment mark, other than a spreadsheet's `#REF!`."""
    text = text.lstrip()
    return text.startswith(("#", "%")) and not _FAILED_FORMULA.match(text)


def quoted(cell: str) -> str:
    """Quote a cell in a message, cut short if it is long."""
    text = " ".join(cell.split())
    return f"`{text if len(text) <= 60 else text[:57] + '...'}`"


def listed(items: Sequence[str], conjunction: str = "and", most: int = 8) -> str:
    """Join some words, and count those past the first few."""
    items = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else items
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def counted(count: int, noun: str) -> str:
    """Write `1 row` or `1,200 rows`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def tally(lines: Sequence[int]) -> str:
    """Say how many rows there are, and where the first is."""
    if len(lines) == 1:
        return f"the row on line {lines[0]}"
    return f"{len(lines):,} rows, the first on line {min(lines)}"
