"""Turn text into statements.

Statements that differ only in their names and numerals have one *form*. The grammar parses the
first statement of each form, and every statement is then its form filled in with its own words.

>>> [type(statement).__name__ for statement in parse("eps(*) = 0.001; [0] a; [15] b")]
['Rate', 'Observation', 'Observation']
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from grammar import notation, source
from grammar.errors import InputError, Place
from grammar.precedence import Covered, nest, nest_timed
from grammar.syntax import (
    Conflict,
    Definition,
    Evidence,
    Formula,
    Hypothesis,
    Observation,
    Parameter,
    Rate,
    Shape,
    Stamped,
    Statement,
    Timed,
    Transient,
    Window,
)
from grammar.times import Time, read_time
from grammar.words import KEYWORDS, OPENERS, SPACES, WORD, read_number, unquote

_FIELDS = ("subject", "support", "value", "needs", "weight", "logweight")


class _Form(NamedTuple):
    """A parsed statement, with the numbers of its words in place of the words."""

    kind: str
    fields: dict[str, list[int]]
    shape: Shape
    stamps: list[Covered]


def parse(text: str, file: str = "<text>") -> Iterator[Statement]:
    """Yield the statements of a text, or raise `InputError` at the first mistake."""
    forms: dict[tuple[str, ...], _Form] = {}
    classes = _WordClasses()
    times: dict[str, Time] = {}
    for place in source.statements(text, file):
        pieces = WORD.split(place.text)
        words = pieces[1::2]
        pieces[1::2] = map(classes.__getitem__, words)
        key = tuple(pieces)
        form = forms.get(key)
        if form is None:
            form = forms[key] = _form(notation.tokenize(notation.STATEMENT, place), place)
        yield _BUILDERS[form.kind](_Filled(form, words, place, times))


def parse_query(text: str, file: str = "<query>") -> Observation:
    """Read one timed formula, whose times may be negative."""
    place = Place(file, 1, 1, text.strip(SPACES))
    form = _form(notation.tokenize(notation.FORMULA, place), place)
    return Observation(_Filled(form, WORD.findall(place.text), place, {}, True).timed(), 1, place)


def parse_surprises(text: str, file: str = "<surprises>") -> tuple[list[Window], Place]:
    """Read a set of surprises such as `<a, 0, 15>, <~c, 5, 20>`."""
    place = Place(file, 1, 1, text.strip(SPACES))
    tokens = notation.tokenize(notation.SURPRISES, place)
    if not tokens:
        return [], place
    timed = _Filled(_form(tokens, place), WORD.findall(place.text), place, {}).timed()
    windows = [
        Window(formula.names[0], len(formula.shape) == 1, start, end)
        for start, end, formula in timed.atoms[1::2]
    ]
    return windows, place


class _WordClasses(dict[str, str]):
    """Maps a word to all that the grammar sees of it."""

    def __missing__(self, word: str) -> str:
        fixed = word.casefold() in KEYWORDS or word[0] == "\\"
        self[word] = word if fixed else "0" if word[0] in "-." or word[0].isdecimal() else "name"
        return self[word]


def _form(tokens: list[notation.Token], place: Place) -> _Form:
    numbers = {match.start(): i for i, match in enumerate(WORD.finditer(place.text))}
    kind = tokens.pop(0).role if tokens[0].role in OPENERS else "observation"
    if kind == "eps" and tokens[0].role == "not":
        kind, tokens = "eps_not", tokens[1:]
    fields: dict[str, list[int]] = {}
    formula = []
    for token in tokens:
        if token.role in _FIELDS:
            fields.setdefault(token.role, []).append(numbers[token.offset])
        else:
            formula.append(token)
    if kind == "define":
        shape, names = nest(formula, place)
        return _Form(kind, fields | {"name": [numbers[name] for name in names]}, shape, [])
    shape, stamps = nest_timed(formula, place)
    stamps = [
        Covered(numbers[start], numbers[end], inner, tuple(numbers[name] for name in names))
        for start, end, inner, names in stamps
    ]
    return _Form(kind, fields, shape, stamps)


class _Filled:
    """A form with one statement's words."""

    __slots__ = ("form", "names", "place", "signed", "times", "words")

    def __init__(
        self,
        form: _Form,
        words: list[str],
        place: Place,
        times: dict[str, Time],
        signed: bool = False,
    ) -> None:
        self.form, self.words, self.place, self.times = form, words, place, times
        self.signed = signed
        self.names = list(map(unquote, words)) if '"' in place.text else words

    def error(self, word: int, message: str, hint: str) -> InputError:
        offset = list(WORD.finditer(self.place.text))[word].start()
        return InputError(message, self.place.at(offset), hint)

    def listed(self, field: str) -> tuple[str, ...]:
        return tuple(map(self.names.__getitem__, self.form.fields.get(field, ())))

    def distinct(self, field: str) -> tuple[str, ...]:
        seen = set()
        for word in self.form.fields.get(field, ()):
            if self.names[word] in seen:
                raise self.error(word, f"`{self.words[word]}` is listed twice", "list it once")
            seen.add(self.names[word])
        return self.listed(field)

    def quantity(
        self, field: str, what: str, allowed: Callable[[float, str | None], bool], hint: str
    ) -> tuple[float, str | None]:
        word, *again = self.form.fields[field]
        if again:
            raise self.error(again[0], f"`{field}` is given twice", "give it once")
        try:
            value, unit = read_number(self.words[word])
        except ValueError as reason:
            raise self.error(word, str(reason), "write it as `0.01`, `1e-6` or `1/480`") from None
        if not allowed(value, unit):
            raise self.error(word, f"`{self.words[word]}` cannot be {what}", hint)
        return value, unit

    def probability(self, what: str = "a probability", least: float = 0) -> float:
        hint = f"give a number from {least} to 1"
        return self.quantity("value", what, lambda x, unit: least <= x <= 1 and not unit, hint)[0]

    def time(self, word: int) -> Time:
        text = self.words[word]
        time = self.times.get(text)
        if time is None:
            try:
                time = self.times[text] = read_time(text)
            except ValueError as reason:
                hint = "write `[5]`, `[5, 9]`, `[18:15]` or `[2026-03-25 21:33]`"
                raise self.error(word, str(reason), hint) from None
            if isinstance(time, int) and time < 0 and not self.signed:
                raise self.error(word, "times start at 0", "shift all times up")
        return time

    def timed(self) -> Timed:
        atoms = []
        for first, last, shape, names in self.form.stamps:
            start = end = self.time(first)
            if last != first:
                end = self.time(last)
                if _position(end) < _position(start) and type(start) is type(end):
                    hint = "put the earlier time first; past midnight, write the dates"
                    raise self.error(last, "this interval ends before it starts", hint)
            formula = Formula(shape, tuple(map(self.names.__getitem__, names)))
            atoms.append(Stamped(start, end, formula))
        return Timed(self.form.shape, tuple(atoms))


def _position(time: Time) -> int:
    return time if isinstance(time, int) else time.micros


def _observation(it: _Filled) -> Observation:
    reliability = it.probability("a reliability", 0.5) if it.form.fields else 1.0
    return Observation(it.timed(), reliability, it.place)


def _rate(parameter: Parameter) -> Callable[[_Filled], Rate]:
    def build(it: _Filled) -> Rate:
        name, *_ = *it.listed("subject"), None
        if parameter == "p":
            return Rate(parameter, name, it.probability(), None, it.place)
        if parameter == "reliability":
            return Rate(parameter, name, it.probability("a reliability", 0.5), None, it.place)
        hint = "give a probability for each step, from 0 to 1"
        value, unit = it.quantity(
            "value", "a rate", lambda x, unit: x >= 0 and (x <= 1 or bool(unit)), hint
        )
        return Rate(parameter, name, value, unit, it.place)

    return build


def _hypothesis(it: _Filled) -> Hypothesis:
    fields = it.form.fields

    def number(field: str, allowed: Callable[[float], bool], hint: str) -> float:
        return it.quantity(field, f"`{field}`", lambda x, unit: allowed(x) and not unit, hint)[0]

    needs = log_weight = None
    if "needs" in fields:
        needs = int(number("needs", lambda x: x >= 1 and x.is_integer(), "give a whole number"))
    if "weight" in fields:
        log_weight = math.log(number("weight", lambda x: x > 0, "give a number above 0"))
    if "logweight" in fields:
        if log_weight is not None:
            raise it.error(fields["logweight"][0], "the weight is given twice", "give it once")
        log_weight = number("logweight", lambda x: abs(x) <= 1e12, "stay within ±1e12")
    claims = it.timed() if it.form.shape else None
    (name,) = it.listed("subject")
    return Hypothesis(name, it.distinct("support"), needs, log_weight, claims, it.place)


_BUILDERS: dict[str, Callable[[_Filled], Statement]] = {
    "observation": _observation,
    "p": _rate("p"),
    "eps": _rate("eps"),
    "eps_not": _rate("eps_not"),
    "reliability": _rate("reliability"),
    "define": lambda it: Definition(
        it.listed("subject")[0], Formula(it.form.shape, it.listed("name")), it.place
    ),
    "transient": lambda it: Transient(it.listed("subject"), it.place),
    "evidence": lambda it: Evidence(
        it.distinct("subject"), it.probability() if "value" in it.form.fields else None, it.place
    ),
    "hypothesis": _hypothesis,
    "conflict": lambda it: Conflict(it.distinct("subject"), it.place),
}
