"""The grammar of one statement.

    statement   = rate | glitch | variable | read | ignore | definition | transient
                | law | do | caused | evidence | hypothesis | conflict | observation
    rate        = "p" "(" subject ["=" value] ")" "=" numeral
                | "reliability" "(" (not subject | subject ["=" value]) ")" "=" (numeral | "?")
                | "eps" "(" (not subject | subject ["=" value | arrow]) ")" "=" (quantity | "?")
                  ["if" formula]
    arrow       = ":" value implies value
    glitch      = "glitch" "(" subject ")" "=" quantity "lasting" quantity
    variable    = "variable" names "in" set
    read        = "read" subject [test] ["as" name]
    test        = ("<" | "<=" | ">" | ">=") numeral | "in" range | "not" "in" set | comparison
    ignore      = "ignore" subject {"," subject}
    definition  = "define" name "=" formula
    transient   = "transient" names
    law         = "action" name "causes" outcome {"," outcome} ["if" formula]
    outcome     = effects ["with" numeral]
    effects     = effect {and effect}
    effect      = not name | name ["=" value]
    do          = stamp "do" names
    caused      = "caused" effects "if" formula
    evidence    = "evidence" names ["=" numeral]
    hypothesis  = "hypothesis" name {"from" names | ("needs" | score) numeral} ["claims" formula]
    score       = "weight" | "logweight" | "probability"
    conflict    = "conflict" name "," names
    observation = formula ["@" numeral]

    formula     = operand {(connective | ",") operand}
    operand     = {"(" | not | stamp | count} (atom | constant | surprise) {")"}
    count       = ("atleast" | "atmost") "(" numeral ","
    stamp       = "[" numeral ["," numeral] "]"
    surprise    = "<" [not] atom "," numeral "," numeral ">"
    atom        = name [comparison]
    comparison  = ("=" | "!=") value | "in" set
    set         = "{" value {"," value} "}"
    value       = name | reserved word | numeral
    subject     = name | pattern
    quantity    = numeral [unit]
    range       = numeral ".." numeral

The grammar is flat, so it never recurses and never backtracks far. It yields tokens, each with its
role and its offset, and `grammar.precedence` nests those of a formula. Each rule is built when it
is first needed, since most inputs use few of them and start-up counts.

>>> place = Place("-", 1, 1, "[5] ~a | mode = idle")
>>> [token.role for token in tokenize(statement(kind_of(place.text)), place)]
['stamp', 'start', 'not', 'name', 'or', 'name', '=', 'value']
"""

import re
from collections.abc import Callable
from functools import cache

import pyparsing as pp

from grammar.errors import Place
from grammar.hints import syntax_error
from grammar.precedence import Token
from grammar.syntax import Connective
from grammar.terminals import Terminal, Word, either, sign, spelled
from grammar.words import OPENERS, SPACES, SPELLINGS, WORD, is_name, is_numeral, is_pattern

_COMMA, _EQUALS, _OPEN, _CLOSE = sign(","), sign("="), sign("("), sign(")")
_CALLED = ("p", "eps", "reliability", "glitch")
_DO = re.compile(r"\[[^][]*\]\s*do(?![\w.])\s*(?!in\s*\{)", re.IGNORECASE)


def kind_of(text: str) -> str:
    """Return a statement's keyword, or else "observation"."""
    if (do := _DO.match(text)) and (action := WORD.match(text, do.end())) and is_name(action[0]):
        return "do"
    first = WORD.match(text)
    if not first:
        return "observation"
    # Like the terminals, this takes the Turkish letters for cases of `i`.
    kind = first[0].replace("İ", "i").replace("ı", "i").casefold()
    kind = "eps" if kind == "ε" else kind
    if kind in _CALLED and not text[first.end() :].lstrip(SPACES).startswith("("):
        return "observation"
    return kind if kind in OPENERS else "observation"


@cache
def statement(kind: str) -> pp.ParserElement:
    """Return the rule for one kind of statement."""
    rule = _RULES[kind]()
    if kind not in ("observation", "do"):
        rule = Terminal(f"`{kind}`", {"": r"\w+"}) - rule
    return (rule + _end("the end of the statement")).parse_with_tabs()


@cache
def query() -> pp.ParserElement:
    """Return the rule for a formula on its own."""
    return (_formula() + _end("a connective")).parse_with_tabs()


@cache
def surprises() -> pp.ParserElement:
    """Return the rule for a set of surprises."""
    listed = pp.ZeroOrMore((_surprise(pointwise=True) | sign("∅")) + pp.Opt(_COMMA))
    return (pp.Opt(sign("{")) + listed + pp.Opt(sign("}")) + _end("a surprise")).parse_with_tabs()


def tokenize(rule: pp.ParserElement, place: Place) -> list[Token]:
    """Parse the text at `place` as a whole."""
    try:
        return list(rule.parse_string(place.text))
    except pp.ParseBaseException as failure:
        expected = re.sub(r"^Expected |, found.*", "", failure.msg)
        raise syntax_error(expected, place, failure.loc) from None


def _end(expected: str) -> pp.ParserElement:
    return Terminal(expected, {"": r"\Z"})


def _spellings(*connectives: Connective) -> dict[str, str]:
    return {connective: spelled(*SPELLINGS[connective]) for connective in connectives}


def _name(role: str) -> pp.ParserElement:
    return Word("a name", role, is_name)


def _numeral(role: str, name: str = "a number") -> pp.ParserElement:
    return Word(name, role, is_numeral)


def _value(role: str = "value") -> pp.ParserElement:
    return Word("a value", role, lambda word: word[0] != "\\" and not is_pattern(word))


def _subject() -> pp.ParserElement:
    return Word("a name or a pattern", "subject", lambda word: is_name(word) or is_pattern(word))


def _listed(item: pp.ParserElement) -> pp.ParserElement:
    return item + pp.ZeroOrMore(_COMMA - item)


def _set() -> pp.ParserElement:
    return sign("{") - _listed(_value()) - Terminal("`,` or `}`", {"": "}"})


def _in(role: str = "in") -> pp.ParserElement:
    return Terminal("`in`", {role: spelled("in", "∈")})


def _equality() -> pp.ParserElement:
    return Terminal("`=`", {"=": "=(?!>)", "!=": "!=|≠"}) - _value()


def _quantity(role: str) -> pp.ParserElement:
    unit = Terminal("a unit", {f"{role} unit": rf"(?!{spelled('lasting', 'if')})[^\W\d]\w*"})
    return _numeral(role) + pp.Opt(unit)


@cache
def _atom() -> pp.ParserElement:
    return _name("name") + pp.Opt(_equality() | (_in() - _set()))


@cache
def _surprise(pointwise: bool = False) -> pp.ParserElement:
    end = _COMMA - _numeral("end", "a time")
    return (
        Terminal("a surprise", {"surprise": "<(?![-=])|⟨|〈"})
        - pp.Opt(Terminal("`~`", _spellings("not")))
        - _atom()
        - _COMMA
        - _numeral("start", "a time")
        - (pp.Opt(end) if pointwise else end)
        - Terminal("`>`", {"": "[>⟩〉]"})
    )


def _stamp() -> pp.ParserElement:
    times = _numeral("start", "a time") - pp.Opt(_COMMA - _numeral("end", "a time"))
    return sign("[", "stamp") - times - sign("]")


@cache
def _formula() -> pp.ParserElement:
    counter = Terminal("a count", {word: spelled(word) for word in ("atleast", "atmost")})
    count = counter + _OPEN - _numeral("bound", "a whole number") - _COMMA
    prefix = Terminal("`~` or `(`", _spellings("not") | {"(": r"\("})
    constant = Terminal("a constant", _spellings("true", "false"))
    operand = (
        pp.ZeroOrMore(prefix | _stamp() | count)
        + either("a formula", _atom(), constant, _surprise())
        + pp.ZeroOrMore(sign(")", ")"))
    )
    infix = Terminal("a connective", _spellings("or", "and", "implies", "iff", "xor") | {",": ","})
    return operand + pp.ZeroOrMore(infix - operand)


def _observation() -> pp.ParserElement:
    ending = either("a connective", _end("a connective"), sign("@") - _numeral("number"))
    return _formula() + ending


def _rate(qualifier: pp.ParserElement, number: pp.ParserElement) -> pp.ParserElement:
    """Return the rule for `eps` or `reliability`, after that word."""
    # `not*` is `~*` where it fills the parentheses, and otherwise a pattern or the start of one.
    negation = spelled(*SPELLINGS["not"]) + r'|(?i:not)(?=\*[^\w.*=:"]*\))'
    negated = Terminal("`~`", {"negated": negation}) - _subject()
    subject = either("a name or a pattern", negated, _subject() + pp.Opt(qualifier))
    return _OPEN - subject - _CLOSE - _EQUALS - either("a number or `?`", sign("?"), number)


def _source() -> pp.ParserElement:
    return _EQUALS - _value("source")


def _arrow() -> pp.ParserElement:
    arrow = Terminal("`->`", {"": spelled(*SPELLINGS["implies"])})
    return sign(":") - _value("source") - arrow - _value("target")


def _read() -> pp.ParserElement:
    orders = {"<=": "<=|≤", ">=": ">=|≥", "<": "<", ">": ">"}
    test = (
        (Terminal("a test", orders) - _numeral("value"))
        | _equality()
        | (_in() - either("a range or a set", _numeral("range"), _set()))
        | (sign("not") - _in("not in") - _set())
    )
    return _subject() - pp.Opt(test) - pp.Opt(sign("as") - _name("alias"))


def _condition() -> pp.ParserElement:
    return sign("if", "if") - _formula() - _end("a connective")


def _effects() -> pp.ParserElement:
    negated = Terminal("`~`", {"negated": spelled(*SPELLINGS["not"])}) - _name("effect")
    effect = either("a name", negated, _name("effect") + pp.Opt(_EQUALS - _value("setting")))
    return effect + pp.ZeroOrMore(Terminal("`&`", {"": spelled(*SPELLINGS["and"])}) - effect)


def _law() -> pp.ParserElement:
    outcome = _effects() + pp.Opt(sign("with") - _numeral("with"))
    outcomes = outcome + pp.ZeroOrMore(sign(",", "or else") - outcome)
    return _name("subject") - sign("causes") - outcomes - pp.Opt(_condition())


def _hypothesis() -> pp.ParserElement:
    numbers = (sign(key) - _numeral(key) for key in ("needs", "weight", "logweight", "probability"))
    return (
        _name("subject")
        - pp.ZeroOrMore((sign("from") - _listed(_name("support"))) | pp.MatchFirst(numbers))
        - pp.Opt(sign("claims") - _formula() - _end("a connective"))
    )


_RULES: dict[str, Callable[[], pp.ParserElement]] = {
    "observation": _observation,
    "p": lambda: _OPEN - _subject() - pp.Opt(_source()) - _CLOSE - _EQUALS - _numeral("number"),
    "eps": lambda: _rate(_source() | _arrow(), _quantity("number")) - pp.Opt(_condition()),
    "reliability": lambda: _rate(_source(), _numeral("number")),
    "glitch": lambda: (
        (_OPEN - _subject() - _CLOSE - _EQUALS - _quantity("number"))
        - (sign("lasting") - _quantity("duration"))
    ),
    "variable": lambda: _listed(_name("subject")) - _in() - _set(),
    "read": _read,
    "ignore": lambda: _listed(_subject()),
    "define": lambda: _name("subject") - _EQUALS - _formula() - _end("a connective"),
    "transient": lambda: _listed(_name("subject")),
    "action": _law,
    "do": lambda: _stamp() - sign("do") - _listed(_name("subject")),
    "caused": lambda: _effects() - _condition(),
    "evidence": lambda: _listed(_name("subject")) - pp.Opt(_EQUALS - _numeral("number")),
    "hypothesis": _hypothesis,
    "conflict": lambda: _name("subject") - _COMMA - _listed(_name("subject")),
}
"""What follows each kind of statement's opening word."""
