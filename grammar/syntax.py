"""The syntax tree.

A formula is its *shape*, the tree of its connectives in postfix order, and its atoms from left to
right. Nothing that walks one recurses, and formulas that differ only in their names share a shape,
and with it all the work that depends on the shape alone.

>>> formula = Formula((ATOM, NOT, ATOM, ("or", 2)), ("a", "b"))  # ~a | b
>>> fold(formula.shape, formula.names, lambda connective, operands: (connective, *operands))
('or', ('not', 'a'), 'b')
"""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple, TypeVar

from grammar.errors import Place
from grammar.times import Time

Connective = Literal["atom", "true", "false", "not", "and", "xor", "or", "implies", "iff"]
Node = tuple[Connective, int]
"""A connective and its number of operands."""
Shape = tuple[Node, ...]

ATOM: Node = ("atom", 0)
NOT: Node = ("not", 1)

BINDING: dict[Connective, int] = {"iff": 1, "implies": 2, "or": 3, "xor": 4, "and": 5, "not": 6}
"""Higher binds tighter."""

Parameter = Literal["p", "eps", "eps_not", "reliability"]
Value = TypeVar("Value")


class Formula(NamedTuple):
    """A stamp-free formula."""

    shape: Shape
    names: tuple[str, ...]


class Stamped(NamedTuple):
    """`[start, end] formula`."""

    start: Time
    end: Time
    formula: Formula


class Timed(NamedTuple):
    """Stamped formulas under connectives. `<f, t, u>` is read as `[t] f & ~[t, u] f`."""

    shape: Shape
    atoms: tuple[Stamped, ...]


class Window(NamedTuple):
    """`<name, start, end>` on its own, or `<~name, start, end>` when `was` is false."""

    name: str
    was: bool
    start: Time
    end: Time


class Observation(NamedTuple):
    """`formula`, or `formula @ reliability`."""

    formula: Timed
    reliability: float
    place: Place


class Rate(NamedTuple):
    """`p(a) = 0.7`, `eps(~a) = 0.01/min` and the like. The name `*` is `None`."""

    parameter: Parameter
    name: str | None
    value: float
    unit: str | None
    place: Place


class Definition(NamedTuple):
    """`define name = formula`."""

    name: str
    formula: Formula
    place: Place


class Transient(NamedTuple):
    """`transient x, y`."""

    names: tuple[str, ...]
    place: Place


class Evidence(NamedTuple):
    """`evidence a, b`, or `evidence e = probability`."""

    names: tuple[str, ...]
    probability: float | None
    place: Place


class Hypothesis(NamedTuple):
    """`hypothesis name from supports needs n weight w claims formula`."""

    name: str
    supports: tuple[str, ...]
    needs: int | None
    log_weight: float | None
    claims: Timed | None
    place: Place


class Conflict(NamedTuple):
    """`conflict A, B, C`."""

    names: tuple[str, ...]
    place: Place


Statement = Observation | Rate | Definition | Transient | Evidence | Hypothesis | Conflict


def fold(
    shape: Shape, atoms: Iterable[Value], apply: Callable[[Connective, list[Value]], Value]
) -> Value:
    """Evaluate a shape from its leaves up."""
    remaining = iter(atoms)
    stack: list[Value] = []
    for connective, arity in shape:
        if connective == "atom":
            stack.append(next(remaining))
        else:
            first = len(stack) - arity
            stack[first:] = [apply(connective, stack[first:])]
    return stack[0]
