"""The terminals of the grammar, which yield tokens.

>>> [token.role for token in (sign("[", "stamp") + sign("]")).parse_string("[ ]")]
['stamp']
"""

import re
from collections.abc import Callable
from functools import cached_property

import pyparsing as pp

from grammar.precedence import Token
from grammar.words import SPACES, WORD

# Classes of Unicode ranges are slow to compile, and words of the notation need no marks after them.
_WORD_END = r"(?![\w.*])"


class Terminal(pp.Token):
    """Matches one of some regular expressions, and yields a token with its role, unless that is "".

    A `pp.Regex` with a parse action for each would do the same several times slower, and would be
    compiled at start-up whether or not the input needs it.
    """

    def __init__(self, name: str, patterns: dict[str, str]) -> None:
        super().__init__()
        self.roles, self.patterns = list(patterns), list(patterns.values())
        self.set_whitespace_chars(SPACES).set_name(name)

    @cached_property
    def regex(self) -> re.Pattern[str]:
        """The patterns, which have no groups of their own, as one group each."""
        return re.compile("|".join(f"({pattern})" for pattern in self.patterns))

    def parseImpl(
        self, instring: str, loc: int, do_actions: bool = True
    ) -> tuple[int, list[Token]]:
        """Return where the match at `loc` ends, and its token."""
        match = self.regex.match(instring, loc)
        if not match or not match.lastindex:
            raise pp.ParseException(instring, loc, self.errmsg, self)
        role = self.roles[match.lastindex - 1]
        return match.end(), [Token(role, loc)] if role else []


class Word(pp.Token):
    """Matches a whole word that passes a test, and yields a token with a role."""

    def __init__(self, name: str, role: str, accepts: Callable[[str], bool]) -> None:
        super().__init__()
        self.role, self.accepts = role, accepts
        self.set_whitespace_chars(SPACES).set_name(name)

    def parseImpl(
        self, instring: str, loc: int, do_actions: bool = True
    ) -> tuple[int, list[Token]]:
        """Return where the word at `loc` ends, and its token."""
        match = WORD.match(instring, loc)
        if not match or not self.accepts(match[0]):
            raise pp.ParseException(instring, loc, self.errmsg, self)
        return match.end(), [Token(self.role, loc)]


def spelled(*spellings: str) -> str:
    """Match the longest of these, in any letter case, but not the start of a longer word."""
    ends = {"word": _WORD_END, "command": "(?![A-Za-z])", "sign": ""}
    patterns = (
        re.escape(s) + ends["word" if s.isalpha() else "command" if s[0] == "\\" else "sign"]
        for s in sorted(spellings, key=len, reverse=True)
    )
    return f"(?i:{'|'.join(patterns)})"


def sign(text: str, role: str = "") -> pp.ParserElement:
    """Match a sign or a keyword."""
    return Terminal(f"`{text}`", {role: spelled(text)})


def either(name: str, *elements: pp.ParserElement) -> pp.ParserElement:
    """Match the first of these that fits, and call them all `name` if none does."""
    return pp.MatchFirst(elements).set_name(name)
