"""The grammar of one statement.

    statement   = rate | definition | transient | evidence | hypothesis | conflict | observation
    rate        = ("p" | "reliability") "(" subject ")" "=" numeral
                | "eps" "(" [not] subject ")" "=" numeral
    subject     = name | "*"
    definition  = "define" name "=" formula
    transient   = "transient" names
    evidence    = "evidence" names ["=" numeral]
    hypothesis  = "hypothesis" name {"from" names | ("needs" | "weight" | "logweight") numeral}
                  ["claims" formula]
    conflict    = "conflict" name "," names
    observation = formula ["@" numeral]
    formula     = operand {connective operand}
    operand     = {"(" | not | stamp} (name | constant | surprise) {")"}
    stamp       = "[" numeral ["," numeral] "]"
    surprise    = "<" [not] name "," numeral "," numeral ">"

The grammar is flat, so it never recurses and never backtracks far. It yields tokens, each with its
role and its offset, and `grammar.precedence` nests those of a formula.

>>> [token.role for token in tokenize(STATEMENT, Place("-", 1, 1, "[5] ~a | c"))]
['stamp', 'start', 'not', 'name', 'or', 'name']
"""

import difflib
import re
from typing import NamedTuple

import pyparsing as pp

from grammar.errors import InputError, Place
from grammar.syntax import Connective
from grammar.words import BARE, LETTER, NUMERAL, OPENERS, QUOTED, RESERVED, SPACES, SPELLINGS, WORD


class Token(NamedTuple):
    """A piece of a statement that matters."""

    role: str
    offset: int


def _token(pattern: str, name: str, role: str | None = None) -> pp.ParserElement:
    element = pp.Regex(pattern).set_whitespace_chars(SPACES).set_name(name)
    return element.set_parse_action(lambda _text, offset, _: [Token(role, offset)] if role else [])


def _spelled(*spellings: str) -> str:
    """Match the longest of these, in any letter case, but not the start of a longer word."""
    ends = {"word": f"(?!{_AFTER_WORD})", "command": "(?![A-Za-z])", "sign": ""}
    patterns = (
        re.escape(s) + ends["word" if s.isalpha() else "command" if s[0] == "\\" else "sign"]
        for s in sorted(spellings, key=len, reverse=True)
    )
    return f"(?i:{'|'.join(patterns)})"


def _sign(text: str, role: str | None = None) -> pp.ParserElement:
    return _token(_spelled(text), f"`{text}`", role)


def _connective(connective: Connective) -> pp.ParserElement:
    return _token(_spelled(*SPELLINGS[connective]), connective, connective)


def _name(role: str) -> pp.ParserElement:
    return _token(_NAME, "a name", role)


def _names(role: str) -> pp.ParserElement:
    return _name(role) + pp.ZeroOrMore(_COMMA - _name(role))


def _time(role: str) -> pp.ParserElement:
    return _token(NUMERAL, "a time", role)


def _number(role: str) -> pp.ParserElement:
    return _token(NUMERAL, "a number", role)


def _either(name: str, *elements: pp.ParserElement) -> pp.ParserElement:
    # Where all fail after a space, pyparsing before 3.3 reports the first alternative's name.
    return pp.MatchFirst([elements[0].copy().set_name(name), *elements[1:]]).set_name(name)


def _whole(element: pp.ParserElement) -> pp.ParserElement:
    return element.parse_with_tabs()


# Classes of Unicode ranges are slow to compile, and words of the notation need no marks after them.
_AFTER_WORD = r"[\w.]"
_NAME = rf"(?!(?i:{'|'.join(sorted(RESERVED))})(?!{LETTER})){BARE}|{QUOTED}"
_COMMA, _EQUALS, _OPEN, _CLOSE = _sign(","), _sign("="), _sign("("), _sign(")")
_NOT = _connective("not")
_END = _token(r"\Z", "the end of the statement")
_FORMULA_END = _token(r"\Z", "a connective")

_stamp = _sign("[", "stamp") - _time("start") - pp.Opt(_COMMA - _time("end")) - _sign("]")
_surprise = (
    _token("<(?![-=])|⟨|〈", "a surprise", "surprise")
    - pp.Opt(_NOT)
    - _name("name")
    - _COMMA
    - _time("start")
    - _COMMA
    - _time("end")
    - _token("[>⟩〉]", "`>`")
)
_operand = (
    pp.ZeroOrMore(_NOT | _stamp | _sign("(", "("))
    + _either("a formula", _name("name"), _connective("true"), _connective("false"), _surprise)
    + pp.ZeroOrMore(_sign(")", ")"))
)
_binary = pp.MatchFirst(_connective(c) for c in ("or", "and", "implies", "iff", "xor"))
_formula = _operand + pp.ZeroOrMore(_binary - _operand)

_subject = _either("a name or `*`", _name("subject"), _sign("*"))
_rate = (
    (
        ((_sign("p", "p") | _sign("reliability", "reliability")) + _OPEN)
        | (_token(_spelled("eps", "ε"), "`eps`", "eps") + _OPEN + pp.Opt(_NOT))
    )
    - _subject
    - _CLOSE
    - _EQUALS
    - _number("value")
)
_definition = _sign("define", "define") - _name("subject") - _EQUALS - _formula - _FORMULA_END
_transient = _sign("transient", "transient") - _names("subject")
_evidence = _sign("evidence", "evidence") - _names("subject") - pp.Opt(_EQUALS - _number("value"))
_hypothesis = (
    _sign("hypothesis", "hypothesis")
    - _name("subject")
    - pp.ZeroOrMore(
        (_sign("from") - _names("support"))
        | pp.MatchFirst(_sign(key) - _number(key) for key in ("needs", "weight", "logweight"))
    )
    - pp.Opt(_sign("claims") - _formula - _FORMULA_END)
)
_conflict = _sign("conflict", "conflict") - _name("subject") - _COMMA - _names("subject")
_observation = _formula + _either("a connective", _FORMULA_END, _sign("@") - _number("value"))

STATEMENT = _whole(
    _either(
        "a statement",
        *(_rate, _definition, _transient, _evidence, _hypothesis, _conflict, _observation),
    )
    + _END
)
FORMULA = _whole(_formula + _FORMULA_END)
SURPRISES = _whole(
    pp.Opt(_sign("{"))
    + pp.ZeroOrMore(_surprise + pp.Opt(_COMMA))
    + pp.Opt(_sign("}"))
    + _token(r"\Z", "a surprise")
)

_EXAMPLES = {
    "p": "p(a) = 0.7",
    "eps": "eps(~a) = 0.001",
    "reliability": "reliability(a) = 0.99",
    "define": "define path = l1 & l2",
    "transient": "transient x, y",
    "evidence": "evidence e = 0.7",
    "hypothesis": "hypothesis H from a, b needs 3",
    "conflict": "conflict A, B",
}


def tokenize(rule: pp.ParserElement, place: Place) -> list[Token]:
    """Parse the text at `place` as a whole."""
    try:
        return list(rule.parse_string(place.text))
    except pp.ParseBaseException as failure:
        expected = re.sub(r"^Expected |, found.*", "", failure.msg)
        raise _syntax_error(expected, place, failure.loc) from None


def _syntax_error(expected: str, place: Place, offset: int) -> InputError:
    """Say what was expected after what, and show how such a statement is written."""
    text = place.text
    rest = text[offset:].lstrip(SPACES)
    before = text[:offset].rstrip(SPACES)
    previous = re.search(rf"(?:{WORD.pattern}|[-=<>&|]+|.)\Z", before[-40:])
    message = f"expected {expected}" + (f" after `{previous[0]}`" if previous else "")
    first = WORD.match(text)
    opener = first[0].lower().replace("ε", "eps") if first else ""

    if rest[:1] in ('"', "'", "“", "”", "„", "‘"):
        hint = 'a quoted name is some text between two straight double quotes: `"front door"`'
    elif opener in _EXAMPLES:
        hint = f"write it as in `{_EXAMPLES[opener]}`"
    elif close := difflib.get_close_matches(opener[:40], OPENERS, 1, 0.7):
        hint = f"did you mean `{close[0]}`, as in `{_EXAMPLES[close[0]]}`?"
    elif expected == "a surprise" or before.count("<") > before.count(">"):
        hint = "write a surprise as in `<a, 0, 5>` or `<~a, 0, 5>`"
    elif before.count("[") > before.count("]"):
        hint = "write a stamp as in `[5]`, or `[5, 9]` for an interval"
    elif expected == "a connective":
        hint = 'join formulas with `&` or `|`, end a statement with `;`, and quote a "long name"'
    else:
        hint = "write an observation as in `[5] a | c`"
    return InputError(message, place.at(len(text) - len(rest)), hint)
