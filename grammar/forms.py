"""A statement as its form and its words.

Statements that differ only in their names, values and numerals have one *form*: the parsed
statement, with the numbers of its words in place of the words.

>>> form_of_statement(Place("-", 1, 1, "hypothesis H from a, b")).fields
{'subject': [1], 'support': [3, 4]}
"""

from collections import Counter
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import NamedTuple, TypeVar

from grammar.errors import InputError, Place, WordError
from grammar.precedence import Covered, Slot, Token, nest, nest_timed
from grammar.quantities import read_bound
from grammar.syntax import ATOM, NOT, Atom, Comparison, Formula, Operator, Shape, Stamped, Timed
from grammar.times import LAST_TIME, Time, read_time
from grammar.words import WORD, read_value, unquote

Meaning = TypeVar("Meaning")

_WITH_FORMULAS = ("observation", "define", "hypothesis")
_BESIDE_FORMULAS = ("subject", "support", "number", "needs", "weight", "logweight", "probability")


class Form(NamedTuple):
    """A parsed statement, with the numbers of its words in place of the words."""

    kind: str
    fields: dict[str, list[int]]
    """For each role outside the formula, the words that have it. A sign is word -1."""
    shape: Shape
    slots: Sequence[Slot]
    """The atoms of a definition, or of a condition."""
    stamps: Sequence[Covered]
    """The atoms of a timed formula."""
    bounds: list[int]
    """The words that are bounds. Being part of the shape, they are part of the form."""
    roles: list[tuple[str, int]]
    """The fields again, as they were written: each role with its word."""


def form_of_statement(place: Place) -> Form:
    """Parse a statement."""
    from grammar import notation  # A table alone needs no pyparsing, and start-up counts.

    kind = notation.kind_of(place.text)
    return form_of(kind, notation.tokenize(notation.statement(kind), place), place)


def form_of(kind: str, tokens: Sequence[Token], place: Place) -> Form:
    """Sort a statement's tokens into its fields and its formula."""
    matches = list(WORD.finditer(place.text))
    numbers = {match.start(): i for i, match in enumerate(matches)}
    fields: dict[str, list[int]] = {}
    roles: list[tuple[str, int]] = []
    formula: list[Token] = []
    bounds: list[int] = []
    for role, offset, *_ in tokens:
        word = numbers.get(offset, -1)
        if (kind not in _WITH_FORMULAS and "if" not in fields) or role in _BESIDE_FORMULAS:
            fields.setdefault(role, []).append(word)
            roles.append((role, word))
        elif role == "value":
            formula[-1] = formula[-1]._replace(values=(*formula[-1].values, word))
        elif role == "!=":
            formula.insert(-1, Token("not", offset))
        elif role == "bound":
            bounds.append(word)
            try:
                formula[-1] = formula[-1]._replace(bound=read_bound(matches[word][0]))
            except WordError as error:
                raise InputError(error.message, place.at(offset), error.hint) from None
        elif role not in ("=", "in"):
            formula.append(Token(role, offset, word))
    if kind == "define" or "if" in fields:
        shape, slots = nest(formula, place, kind == "define")
        return Form(kind, fields, shape, slots, (), bounds, roles)
    shape, stamps = nest_timed(formula, place)
    return Form(kind, fields, shape, (), stamps, bounds, roles)


def with_signs(form: Form, added: set[int], removed: set[int]) -> Form | None:
    """Return the form that has a `~` more, or one fewer, right before some words.

    Nothing binds tighter than such a sign, so it is a `not` right after its atom. That holds only
    for a name under one stamp. Any other word, as in a surprise, is for the grammar: `None`.
    """
    uses = Counter(slot.name for stamp in form.stamps for slot in stamp.slots)
    if any(uses[word] != 1 for word in added | removed):
        return None
    stamps = []
    for stamp in form.stamps:
        shape: list[Operator] = []
        operators, slots = iter(stamp.shape), iter(stamp.slots)
        for operator in operators:
            shape.append(operator)
            if operator == ATOM:
                word = next(slots).name
                if word in added:
                    shape.append(NOT)
                elif word in removed:
                    next(operators)
        stamps.append(stamp._replace(shape=tuple(shape)))
    return form._replace(stamps=stamps)


class Times(dict[str, Time]):
    """Maps a word to its time, and reads each word once."""

    def __init__(self, signed: bool = False) -> None:
        self.signed = signed

    def __missing__(self, word: str) -> Time:
        try:
            time = read_time(word)
        except ValueError as reason:
            hint = "write `[5]`, `[5, 9]`, `[18:15]` or `[2026-03-25 21:33]`"
            raise WordError(str(reason), hint) from None
        if isinstance(time, int) and time < 0 and not self.signed:
            raise WordError("times start at 0", "shift all times up")
        self[word] = time
        return time

    def column(self, words: list[str]) -> Sequence[Time]:
        """Return the times of many words. Digits alone, if too few to be too late, need no look."""
        if "".join(words).isdecimal() and max(map(len, words)) < len(str(LAST_TIME)):
            return list(map(int, words))
        return list(map(self.__getitem__, words))


def is_reversed(start: Time, end: Time) -> bool:
    """Tell whether an interval ends before it starts. Times of two kinds have no order."""
    if isinstance(start, int):
        return isinstance(end, int) and end < start
    return not isinstance(end, int) and end.micros < start.micros


class Filled:
    """A form with one statement's words. It reads them, and points at any that is wrong."""

    __slots__ = ("form", "names", "place", "times", "words")

    def __init__(self, form: Form, words: Sequence[str], place: Place, times: Times) -> None:
        self.form, self.words, self.place, self.times = form, words, place, times
        self.names: Sequence[str] = list(map(unquote, words)) if '"' in place.text else words

    def error(self, word: int, message: str, hint: str) -> InputError:
        """Return an error that points at a word."""
        offset = list(WORD.finditer(self.place.text))[word].start()
        return InputError(message, self.place.at(offset), hint)

    def read(self, word: int, reader: Callable[[str], Meaning]) -> Meaning:
        """Return what a word means."""
        try:
            return reader(self.words[word])
        except WordError as error:
            raise self.error(word, error.message, error.hint) from None

    def field(self, role: str, reader: Callable[[str], Meaning]) -> Meaning:
        """Return what the one word with a role means."""
        words = self.form.fields[role]
        meaning = self.read(words[0], reader)
        if len(words) > 1:
            raise self.error(words[1], f"`{role}` is given twice", "give it once")
        return meaning

    def name(self, role: str) -> str:
        """Return the one name with a role."""
        return self.names[self.form.fields[role][0]]

    def listed(self, role: str) -> tuple[str, ...]:
        """Return the names with a role."""
        return tuple(map(self.names.__getitem__, self.form.fields[role]))

    def distinct(self, role: str) -> tuple[str, ...]:
        """Return the names with a role, none of which may be repeated."""
        words = self.form.fields[role]
        if len(words) == 1:
            return (self.names[words[0]],)
        names: tuple[str, ...] = itemgetter(*words)(self.names)
        return names if len(set(names)) == len(names) else self.members(words, unquote)

    def members(self, words: Sequence[int], reader: Callable[[str], str]) -> tuple[str, ...]:
        """Return what some words mean, of which no two may mean the same."""
        meanings: dict[str, None] = {}
        for word in words:
            meaning = self.read(word, reader)
            if meaning in meanings:
                raise self.error(word, f"`{self.words[word]}` is listed twice", "list it once")
            meanings[meaning] = None
        return tuple(meanings)

    def formula(self, within: Covered | None = None) -> Formula:
        """Return the formula under a stamp, or else that of a definition or a condition."""
        own = within or self.form
        atoms: list[Atom] = [
            Comparison(self.names[name], self.members(values, read_value))
            if values
            else self.names[name]
            for name, values in own.slots
        ]
        return Formula(own.shape, tuple(atoms))

    def timed(self) -> Timed:
        """Return the timed formula."""
        return Timed(self.form.shape, tuple(map(self._stamped, self.form.stamps)))

    def _stamped(self, stamp: Covered) -> Stamped:
        # A surprise's atom comes before its times, and the first mistake is the one to report.
        if stamp.slots and stamp.slots[0].name < stamp.start:
            self.formula(stamp)
        start = self.read(stamp.start, self.times.__getitem__)
        end = self.read(stamp.end, self.times.__getitem__)
        if is_reversed(start, end):
            hint = "put the earlier time first; past midnight, write the dates"
            raise self.error(stamp.end, "this interval ends before it starts", hint)
        return Stamped(start, end, self.formula(stamp))
