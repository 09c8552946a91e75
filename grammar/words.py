"""The words of the notation: how names, patterns, values, numerals and connectives are spelled.

>>> WORD.split('[5] "front door" | b')[1::2]
['5', '"front door"', 'b']
>>> [read_value(word) for word in ("idle", "007", '"007"')]
['idle', '7', '007']
"""

import re
from decimal import Decimal

from grammar.errors import Place, WordError
from grammar.syntax import Connective

SPELLINGS: dict[Connective, tuple[str, ...]] = {
    "true": ("true", "⊤"),
    "false": ("false", "⊥"),
    "not": ("~", "!", "¬", "not", r"\neg", r"\lnot"),
    "and": ("&", "&&", "∧", "and", r"\wedge", r"\land"),
    "xor": ("^", "⊕", "xor", r"\oplus"),
    "or": ("|", "||", "∨", "or", r"\vee", r"\lor"),
    "implies": ("->", "=>", "→", "⇒", r"\to", r"\rightarrow", r"\implies"),
    "iff": ("<->", "<=>", "↔", "⇔", r"\leftrightarrow", r"\iff"),
}
"""The printer uses the first of each."""

RESERVED = frozenset(word for words in SPELLINGS.values() for word in words if word.isalpha())
OPENERS = (
    *("p", "eps", "reliability", "glitch", "variable", "read", "ignore"),
    *("define", "transient", "action", "caused", "evidence", "hypothesis", "conflict"),
)
KEYWORDS = RESERVED | {
    *OPENERS,
    *("ε", "in", "atleast", "atmost", "lasting", "as", "causes", "with", "if", "do"),
    *("from", "needs", "weight", "logweight", "probability", "claims"),
    *("*", "not*"),
}
"""The words that the grammar tells from other names and patterns."""

SPACES = (
    " \t\n\r\v\f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u2060\u3000\ufeff"
    "\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u200b"
)

# `\w` lacks the combining marks and joiners without which many scripts cannot spell a word.
_MARKS = (
    r"\u0300-\u036f\u0483-\u0489\u0591-\u05c7\u0610-\u065f\u0670\u06d6-\u06ed\u0711-\u109f"
    r"\u135d-\u135f\u1712-\u1dff\u200c\u200d\u3099\u309a\ua802-\uabed"
)
# `\w` covers the ASCII ranges too, but they are quicker to test.
_LETTERS = rf"A-Za-z0-9_\w.{_MARKS}"
BARE = rf"[^\W\d][{_LETTERS}]*"
BARE_OR_PATTERN = rf"(?:[^\W\d]|\*)[{_LETTERS}*]*"
QUOTED = r'"(?:[^"\n]|"")+"'
# A pattern goes on wherever a quote and a `*` touch, as in `"web-"*`. The first branch only
# saves time.
_JOINED = rf'(?:(?![*"])|(?:(?<=\*){QUOTED}|(?<=")\*[\w.*]*)*)'
# Loose on purpose: what a numeral means, and what is wrong with it, is for `grammar.quantities` and
# `grammar.times` to say. It has spaces only around `/` and `..`, and between a date and a time.
NUMERAL = (
    r"-?\.?\d[\w:.]*"
    r"(?:(?:[+-](?=\d)| */ *(?=\w)|(?<=-\d\d) (?=\d\d?:)| +(?=\.\.)|(?<=\.\.) +(?=-?\.?\d))"
    r"[\w:.]*)*"
)

# The lookahead only saves time: it passes over the commonest signs without trying each alternative.
WORD = re.compile(
    rf"(?=[^ ,&|~\[\]])((?:{BARE_OR_PATTERN}|{QUOTED}){_JOINED}|{NUMERAL}|\\[A-Za-z]+)"
)


def is_numeral(word: str) -> bool:
    """Tell whether a word starts like a number."""
    return word[0] in "-." or word[0].isdecimal()


def is_integer(word: str) -> bool:
    """Tell whether a word is all digits, but for a minus sign."""
    return word.removeprefix("-").isdecimal()


def is_pattern(word: str) -> bool:
    """Tell whether a word has a `*` that stands for any text."""
    return "*" in word and not re.fullmatch(QUOTED, word)


def is_name(word: str) -> bool:
    """Tell whether a word is a name, quoted or not."""
    return not (
        word[0] == "\\" or is_numeral(word) or is_pattern(word) or word.casefold() in RESERVED
    )


def unquote(word: str) -> str:
    """Return the name that a word spells."""
    return word[1:-1].replace('""', '"') if word[0] == '"' else word


def read_value(word: str) -> str:
    """Return the value that a word spells, which for an integer is its shortest spelling."""
    if not is_numeral(word):
        return unquote(word)
    if not is_integer(word):
        hint = f'a value is a name, an integer or quoted text, as in `"{word}"`'
        raise WordError(f"`{word}` cannot be a value", hint)
    number = Decimal(word)  # Unlike `int`, it takes any number of digits.
    return str(number) if number else "0"


def locate(place: Place, name: str) -> Place:
    """Point at a name, a value or a pattern within its statement.

    >>> locate(Place("-", 1, 1, "[5] gear = 05"), "5").offset
    11
    """
    lookalikes: list[int] = []  # The opening keyword, times and bounds serve only as a last resort.
    in_braces, end = False, 0
    for match in WORD.finditer(place.text):
        word, gap, end = match[0], place.text[end : match.start()].rstrip(SPACES), match.end()
        in_braces = "{" in gap or (in_braces and "}" not in gap)
        if name not in (word, unquote(word)) and not (
            is_integer(word) and name == read_value(word)
        ):
            continue
        is_opener = match.start() == 0 and word.casefold() in KEYWORDS
        is_time_or_bound = is_numeral(word) and gap.endswith(("[", "(", ",")) and not in_braces
        if not is_opener and not is_time_or_bound:
            return place.at(match.start())
        lookalikes.append(match.start())
    return place.at(lookalikes[0]) if lookalikes else place
