"""Nest the flat tokens of a formula, by Dijkstra's shunting yard.

A stamp covers the longest stamp-free formula that follows it, so a timed formula is nested twice:
once under each stamp, and once over the stamped formulas.

>>> from grammar.notation import query, tokenize
>>> place = Place("-", 1, 1, "[0] a | b & [5] c")
>>> shape, stamps = nest_timed(tokenize(query(), place), place)
>>> shape[-1].connective, [stamp.shape[-1].connective for stamp in stamps]
('and', ['or', 'atom'])
"""

from collections.abc import Sequence
from typing import NamedTuple, cast

from grammar.errors import InputError, Place
from grammar.syntax import ATOM, BINDING, NOT, Connective, Operator, Shape
from grammar.words import WORD

_STAMPS = ("stamp", "surprise")
_COUNTS = ("atleast", "atmost")
_OPENINGS = ("(", *_COUNTS)
_LEAVES: dict[str, Shape] = {
    "name": (ATOM,),
    "stamp": (ATOM,),
    "surprise": (ATOM, ATOM, NOT, Operator("and", 2)),
    "true": (Operator("true", 0),),
    "false": (Operator("false", 0),),
}


class Token(NamedTuple):
    """A piece of a statement that matters. The grammar gives it only its role and its offset."""

    role: str
    offset: int
    word: int = -1
    """Which of the statement's words it is, counting from 0."""
    values: tuple[int, ...] = ()
    """The words that a name is compared with."""
    bound: int = 0
    """That of an `atleast` or an `atmost`."""


class Slot(NamedTuple):
    """An atom, with the numbers of its words in place of its name and values."""

    name: int
    values: tuple[int, ...]
    """Empty for a Boolean name."""


class Covered(NamedTuple):
    """A stamped formula, with the numbers of its words in place of its times and atoms."""

    start: int
    end: int
    shape: Shape
    slots: tuple[Slot, ...]


def nest(tokens: Sequence[Token], place: Place, defined: bool) -> tuple[Shape, tuple[Slot, ...]]:
    """Return the shape of a definition's formula or else of a condition, and its atoms."""
    _groups(tokens, place)
    for token in tokens:
        if token.role in _STAMPS:
            raise InputError(
                "a definition holds at every time, so it takes no stamp"
                if defined
                else "a condition is about whatever time it is, so it takes no stamp",
                place.at(token.offset),
                "stamp the name where it is used, as in `[5] path`" if defined else "remove it",
            )
    return _shunt(tokens), _slots(tokens)


def nest_timed(tokens: Sequence[Token], place: Place) -> tuple[Shape, list[Covered]]:
    """Return the shape of a timed formula, and its stamped formulas."""
    groups = _groups(tokens, place)
    outer: list[Token] = []
    stamps: list[Covered] = []
    i = 0
    while i < len(tokens):
        token = tokens[i]
        outer.append(token)
        i += 1
        if token.role == "name":
            name = WORD.split(place.text[token.offset :], 1)[1]
            raise InputError(
                f"`{name}` is under no stamp",
                place.at(token.offset),
                f"say when it holds, as in `[5] {name}{' = idle' if token.values else ''}`",
            )
        if token.role == "surprise":
            first = i
            while tokens[i].role != "start":
                i += 1
            fluent, start = tokens[first:i], tokens[i].word
            i += 1 + (i + 1 < len(tokens) and tokens[i + 1].role == "end")
            end = tokens[i - 1].word
            stamps += [Covered(start, to, _shunt(fluent), _slots(fluent)) for to in (start, end)]
        elif token.role == "stamp":
            start = tokens[i].word
            i += 1 + (tokens[i + 1].role == "end")
            covered = tokens[i : _scope(tokens, i, groups, place)]
            stamps.append(Covered(start, tokens[i - 1].word, _shunt(covered), _slots(covered)))
            i += len(covered)
    return _shunt(outer), stamps


def _slots(tokens: Sequence[Token]) -> tuple[Slot, ...]:
    return tuple([Slot(token.word, token.values) for token in tokens if token.role == "name"])


def _groups(tokens: Sequence[Token], place: Place) -> dict[int, int]:
    """Check the parentheses and commas, and map each stamp-free pair's opening to its closing."""
    groups = {}
    opened: list[int] = []
    last_stamp = -1
    for i, token in enumerate(tokens):
        role = token.role
        if role in _STAMPS:
            last_stamp = i
        elif role in _OPENINGS:
            opened.append(i)
        elif role == ")":
            if not opened:
                raise InputError("this `)` closes nothing", place.at(token.offset), "remove it")
            if (opening := opened.pop()) > last_stamp:
                groups[opening] = i
        elif role == "," and not (opened and tokens[opened[-1]].role in _COUNTS):
            raise InputError(
                "a comma separates formulas only directly inside `atleast(…)` or `atmost(…)`",
                place.at(token.offset),
                "join formulas with `&` or `|`, or count them as in `atleast(2, a, b, c)`",
            )
    if opened:
        offset = place.text.index("(", tokens[opened[0]].offset)
        raise InputError("this `(` is never closed", place.at(offset), "add `)`")
    return groups


def _scope(tokens: Sequence[Token], first: int, groups: dict[int, int], place: Place) -> int:
    """Return where the longest stamp-free formula from `first` ends."""
    end = i = first
    while True:
        while tokens[i].role == "not":
            i += 1
        if tokens[i].role in _STAMPS or (tokens[i].role in _OPENINGS and i not in groups):
            break
        end = groups.get(i, i) + 1
        if end == len(tokens) or tokens[end].role in (")", ","):
            break
        i = end + 1
    if end == first:
        inner = next(token for token in tokens[first:] if token.role in _STAMPS)
        raise InputError(
            "this stamp is inside another one",
            place.at(inner.offset),
            "give each formula one stamp, as in `[0] a & [5] b`",
        )
    return end


def _shunt(tokens: Sequence[Token]) -> Shape:
    output: list[Operator] = []
    waiting: list[Operator | None] = [None]  # `None` is an open parenthesis.
    opened: list[tuple[Token, int]] = []  # Each of those, and the operands begun in it.

    def release(binding: int) -> None:
        while (top := waiting[-1]) and BINDING[top.connective] > binding:
            output.append(top)
            waiting.pop()

    for token in tokens:
        role = token.role
        if role in _LEAVES:
            output += _LEAVES[role]
        elif role == "not":
            waiting.append(NOT)
        elif role in _OPENINGS:
            waiting.append(None)
            opened.append((token, 1))
        elif role == ",":
            release(0)
            opening, operands = opened.pop()
            opened.append((opening, operands + 1))
        elif role == ")":
            release(0)
            waiting.pop()
            output += _count(*opened.pop())
        else:
            connective = cast(Connective, role)
            # `xor` and `iff` group to the left, `implies` to the right, and the others are n-ary.
            release(BINDING[connective] - (connective in ("xor", "iff")))
            top = waiting[-1]
            if top and top.connective == connective != "implies":
                waiting[-1] = Operator(connective, top.arity + 1)
            else:
                waiting.append(Operator(connective, 2))
    release(0)
    return tuple(output)


def _count(opening: Token, operands: int) -> Shape:
    """Return the operators that a pair of parentheses applies to what is in it."""
    if opening.role == "atleast":
        return (Operator("atleast", operands, opening.bound),)
    if opening.role == "atmost":
        return (Operator("atleast", operands, opening.bound + 1), NOT)
    return ()
