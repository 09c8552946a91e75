"""Nest the flat tokens of a formula, by Dijkstra's shunting yard.

A stamp covers the longest stamp-free formula that follows it, so a timed formula is nested twice:
once under each stamp, and once over the stamped formulas.

>>> from grammar.notation import FORMULA, tokenize
>>> place = Place("-", 1, 1, "[0] a | b & [5] c")
>>> shape, stamps = nest_timed(tokenize(FORMULA, place), place)
>>> shape[-1], [stamp.shape[-1] for stamp in stamps]
(('and', 2), [('or', 2), ('atom', 0)])
"""

from collections.abc import Sequence
from typing import NamedTuple, cast

from grammar.errors import InputError, Place
from grammar.notation import Token
from grammar.syntax import ATOM, BINDING, NOT, Connective, Node, Shape
from grammar.words import WORD

_STAMPS = ("stamp", "surprise")
_LEAVES: dict[str, Shape] = {
    "name": (ATOM,),
    "stamp": (ATOM,),
    "surprise": (ATOM, ATOM, NOT, ("and", 2)),
    "true": (("true", 0),),
    "false": (("false", 0),),
}


class Covered(NamedTuple):
    """A stamped formula, with the offsets of its times and names in place of their values."""

    start: int
    end: int
    shape: Shape
    names: tuple[int, ...]


def nest(tokens: Sequence[Token], place: Place) -> tuple[Shape, tuple[int, ...]]:
    """Return the shape of a stamp-free formula, and the offsets of its names."""
    _groups(tokens, place)
    for role, offset in tokens:
        if role in _STAMPS:
            raise InputError(
                "a definition holds at every time, so it takes no stamp",
                place.at(offset),
                "stamp the name where it is used, as in `[5] path`",
            )
    return _shunt(tokens), _names(tokens)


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
                f"say when it holds, as in `[5] {name}`",
            )
        if token.role == "surprise":
            shape = (ATOM, NOT) if tokens[i].role == "not" else (ATOM,)
            i += len(shape) + 2
            name_at, start, end = (token.offset for token in tokens[i - 3 : i])
            stamps += [Covered(start, last, shape, (name_at,)) for last in (start, end)]
        elif token.role == "stamp":
            start = tokens[i].offset
            i += 1 + (tokens[i + 1].role == "end")
            covered = tokens[i : _scope(tokens, i, groups, place)]
            stamps.append(Covered(start, tokens[i - 1].offset, _shunt(covered), _names(covered)))
            i += len(covered)
    return _shunt(outer), stamps


def _names(tokens: Sequence[Token]) -> tuple[int, ...]:
    return tuple(offset for role, offset in tokens if role == "name")


def _groups(tokens: Sequence[Token], place: Place) -> dict[int, int]:
    """Check the parentheses, and map each stamp-free pair's opening to its closing."""
    groups = {}
    opened: list[int] = []
    last_stamp = -1
    for i, (role, offset) in enumerate(tokens):
        if role in _STAMPS:
            last_stamp = i
        elif role == "(":
            opened.append(i)
        elif role == ")":
            if not opened:
                raise InputError("this `)` closes nothing", place.at(offset), "remove it")
            if (opening := opened.pop()) > last_stamp:
                groups[opening] = i
    if opened:
        raise InputError("this `(` is never closed", place.at(tokens[opened[0]].offset), "add `)`")
    return groups


def _scope(tokens: Sequence[Token], first: int, groups: dict[int, int], place: Place) -> int:
    """Return where the longest stamp-free formula from `first` ends."""
    end = i = first
    while True:
        while tokens[i].role == "not":
            i += 1
        if tokens[i].role in _STAMPS or (tokens[i].role == "(" and i not in groups):
            break
        end = groups.get(i, i) + 1
        if end == len(tokens) or tokens[end].role == ")":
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
    output: list[Node] = []
    waiting: list[Node | None] = [None]  # `None` is an open parenthesis.

    def release(binding: int) -> None:
        while (top := waiting[-1]) and BINDING[top[0]] > binding:
            output.append(top)
            waiting.pop()

    for role, _ in tokens:
        if role in _LEAVES:
            output += _LEAVES[role]
        elif role in ("(", "not"):
            waiting.append(NOT if role == "not" else None)
        elif role == ")":
            release(0)
            waiting.pop()
        else:
            connective = cast(Connective, role)
            # `xor` and `iff` group to the left, `implies` to the right, and the others are n-ary.
            release(BINDING[connective] - (connective in ("xor", "iff")))
            top = waiting[-1]
            if top and top[0] == connective != "implies":
                waiting[-1] = (connective, top[1] + 1)
            else:
                waiting.append((connective, 2))
    release(0)
    return tuple(output)
