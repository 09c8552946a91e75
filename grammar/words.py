"""The words of the notation: how names, numerals and connectives are spelled.

>>> WORD.split('[5] "front door" | b')[1::2]
['5', '"front door"', 'b']
>>> read_number("1/480/min") == (1 / 480, "min")
True
"""

import math
import re
from decimal import Context, Decimal, InvalidOperation

from grammar.errors import Place
from grammar.syntax import Connective

SPELLINGS: dict[Connective, tuple[str, ...]] = {
    "true": ("true",),
    "false": ("false",),
    "not": ("~", "!", "¬", "not", r"\neg", r"\lnot"),
    "and": ("&", "&&", "∧", "and", r"\wedge", r"\land"),
    "xor": ("^", "⊕", "xor", r"\oplus"),
    "or": ("|", "||", "∨", "or", r"\vee", r"\lor"),
    "implies": ("->", "=>", "→", r"\to", r"\rightarrow"),
    "iff": ("<->", "<=>", "↔", r"\leftrightarrow"),
}
"""The printer uses the first of each."""

RESERVED = frozenset(word for words in SPELLINGS.values() for word in words if word.isalpha())
OPENERS = ("p", "eps", "reliability", "define", "transient", "evidence", "hypothesis", "conflict")
KEYWORDS = RESERVED | {*OPENERS, "ε", "from", "needs", "weight", "logweight", "claims"}

SPACES = (
    " \t\n\r\v\f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u2060\u3000\ufeff"
    "\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u200b"
)

# `\w` lacks the combining marks and joiners without which many scripts cannot spell a word.
_MARKS = (
    r"\u0300-\u036f\u0483-\u0489\u0591-\u05c7\u0610-\u065f\u0670\u06d6-\u06ed\u0711-\u109f"
    r"\u135d-\u135f\u1712-\u1dff\u200c\u200d\u3099\u309a\ua802-\uabed"
)
LETTER = rf"[\w.{_MARKS}]"
BARE = rf"[^\W\d]{LETTER}*"
QUOTED = r'"(?:[^"\n]|"")+"'
# Loose on purpose: what a numeral means, and what is wrong with it, is for `read_number` and
# `read_time` to say.
NUMERAL = r"-?\.?\d(?:[\w:.]|[+-](?=\d)| */ *(?=\w)|(?<=-\d\d) (?=\d\d?:))*"

WORD = re.compile(rf"({BARE}|{NUMERAL}|{QUOTED}|\\[A-Za-z]+)")

_UNITS = {
    spelling: unit
    for unit, spellings in {
        "s": ("s", "sec", "second"),
        "min": ("min", "minute"),
        "h": ("h", "hr", "hour"),
        "day": ("day", "d"),
    }.items()
    for spelling in spellings
}
_DECIMAL = r"\d*\.?\d+|\d+\."
_NUMBER = re.compile(
    rf"(-?(?:{_DECIMAL})(?:e[+-]?\d+)?)(?:/((?:{_DECIMAL})(?:e[+-]?\d+)?))?(?:/([a-z]+))?"
)
_QUIET = Context(traps=[])


def read_number(text: str) -> tuple[float, str | None]:
    """Return a numeral's value and its unit of time, or raise `ValueError` with the reason."""
    match = _NUMBER.fullmatch(text.replace(" ", "").lower())
    if not match:
        raise ValueError(f"`{text}` is not a number")
    top, bottom, unit = match.groups()
    if unit and unit not in _UNITS:
        raise ValueError(f"`{unit}` is not a unit of time; those are s, min, h and day")
    try:
        exact = Decimal(top)
        value = float(_QUIET.divide(exact, Decimal(bottom)) if bottom else exact)
    except InvalidOperation:
        value = math.inf
    if not math.isfinite(value) or (value == 0 and exact != 0):
        raise ValueError(f"`{text}` is outside what a float can hold")
    return value, _UNITS.get(unit)


def unquote(word: str) -> str:
    """Return the name that a word spells."""
    return word[1:-1].replace('""', '"') if word[0] == '"' else word


def locate(place: Place, name: str) -> Place:
    """Point at a name within its statement."""
    matches = [match for match in WORD.finditer(place.text) if unquote(match[0]) == name]
    return place.at(matches[0].start()) if matches else place
