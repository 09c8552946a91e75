"""The syntax tree.

A formula is its *shape*, the tree of its connectives in postfix order, and its atoms from left to
right. Nothing that walks one recurses, and formulas that differ only in their atoms share a shape,
and with it all the work that depends on the shape alone.

>>> formula = Formula((ATOM, NOT, ATOM, Operator("or", 2)), ("a", "b"))  # ~a | b
>>> fold(formula.shape, formula.atoms, lambda operator, operands: (operator.connective, *operands))
('or', ('not', 'a'), 'b')
"""

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Literal, NamedTuple, TypeVar

from grammar.errors import Place
from grammar.times import Time

Connective = Literal[
    "atom", "true", "false", "not", "and", "xor", "or", "implies", "iff", "atleast"
]
BINDING: dict[Connective, int] = {"iff": 1, "implies": 2, "or": 3, "xor": 4, "and": 5, "not": 6}
"""Higher binds tighter."""

Parameter = Literal["p", "eps", "reliability"]
Test = Literal["<", "<=", ">", ">=", "in", "not in", "between"]
Result = TypeVar("Result")


class Operator(NamedTuple):
    """A connective and its number of operands. `atmost(k, …)` is read as `~atleast(k + 1, …)`."""

    connective: Connective
    arity: int
    bound: int = 0
    """How many operands of an `atleast` have to hold."""


Shape = tuple[Operator, ...]
ATOM = Operator("atom", 0)
NOT = Operator("not", 1)


class Comparison(NamedTuple):
    """`name = value` or `name in {values}`. `name != value` is the negation of one."""

    name: str
    values: tuple[str, ...]


Atom = str | Comparison
"""A Boolean name, or a comparison."""


def name_of(atom: Atom) -> str:
    """Return the name that an atom is about."""
    return atom if isinstance(atom, str) else atom.name


class Formula(NamedTuple):
    """A stamp-free formula."""

    shape: Shape
    atoms: tuple[Atom, ...]

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each atom."""
        return tuple(map(name_of, self.atoms))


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
    """`<a, start, end>`, `<~a, start, end>` or `<mode = idle, start, end>` on its own."""

    name: str
    was: bool | str
    start: Time | None
    """`None` in a pointwise change `<a, end>`, which starts one step before its end."""
    end: Time


class StampedColumns(NamedTuple):
    """One stamped formula of many observations, with an entry in each column for each of them."""

    starts: Sequence[Time]
    ends: Sequence[Time]
    """The very same object as `starts`, where the stamp is written with one time."""
    shape: Shape
    atoms: Sequence[Sequence[Atom]]
    """A column for each atom of the shape."""


class Observations(NamedTuple):
    """Observations of one form, `formula` or `formula @ reliability`, in columns."""

    shape: Shape
    stamped: Sequence[StampedColumns]
    """For each atom of the shape."""
    reliabilities: Sequence[float]
    places: Sequence[Place]

    @classmethod
    def of(cls, formula: Timed, place: Place, reliability: float = 1.0) -> "Observations":
        """Return a single observation."""
        stamped = [
            StampedColumns([start], [end], inner.shape, [[atom] for atom in inner.atoms])
            for start, end, inner in formula.atoms
        ]
        return cls(formula.shape, stamped, [reliability], [place])

    def formula(self, row: int) -> Timed:
        """Return one observation's formula."""
        atoms = [
            Stamped(starts[row], ends[row], Formula(shape, tuple([c[row] for c in columns])))
            for starts, ends, shape, columns in self.stamped
        ]
        return Timed(self.shape, tuple(atoms))


class Pattern(NamedTuple):
    """`link_*`, `"web-"*` or just `*`. Outside quotes, a `*` stands for any text."""

    text: str
    """As written, with its quotes."""

    def matches(self, name: str) -> bool:
        """Tell whether a name fits."""
        return fnmatchcase(name, _glob(self.text))


@lru_cache(maxsize=1024)
def _glob(pattern: str) -> str:
    def literal(quoted: re.Match[str]) -> str:
        return re.sub(r"[*?[]", r"[\g<0>]", quoted[1].replace('""', '"'))

    return re.sub(r'"((?:[^"]|"")+)"', literal, pattern)


Subject = str | Pattern
EVERY = Pattern("*")


class Rate(NamedTuple):
    """`p(a) = 0.7`, `eps(~link_*) = 0.01/min`, `eps(mode: heat -> cool) = ?` and the like."""

    parameter: Parameter
    subject: Subject
    source: Literal[False] | str | None
    """`False` for `~a`, the value in `mode = heat` and `mode: heat -> cool`, and else `None`."""
    target: str | None
    """The value after an arrow."""
    number: float | None
    """Or `None` for `?`. `0.05/15min` is 0.05/15, with the unit `min`."""
    unit: str | None
    place: Place
    condition: Formula | None = None
    """What follows `if`."""


class Duration(NamedTuple):
    """`200ms`, or `2` with no unit."""

    number: float
    unit: str | None


class Glitch(NamedTuple):
    """`glitch(door) = 2/h lasting 200ms`."""

    subject: Subject
    number: float
    unit: str | None
    lasting: Duration
    place: Place


class Variable(NamedTuple):
    """`variable mode in {idle, heat, cool}`, for one name or several."""

    names: tuple[str, ...]
    values: tuple[str, ...]
    place: Place


class Read(NamedTuple):
    """`read Light > 365 as lit`, `read code in 200..399`, `read "63" as kitchen` and the like."""

    subject: Subject
    test: Test | None
    """`=` is `in` with one operand, `!=` is `not in`, and `in 200..399` is `between`."""
    operands: tuple[str, ...]
    """As written, without quotes. They are numbers that `float` reads, except for `in`/`not in`."""
    alias: str | None
    place: Place


class Ignore(NamedTuple):
    """`ignore debug_*, cpu`."""

    subjects: tuple[Subject, ...]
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


Effect = tuple[str, bool | str]
"""A name, and the value that it is given."""


class Outcome(NamedTuple):
    """`up & mode = idle with 0.9`."""

    effects: tuple[Effect, ...]
    probability: float = 1.0


class Law(NamedTuple):
    """`action shoot causes ~alive if loaded`, or with several outcomes."""

    action: str
    outcomes: tuple[Outcome, ...]
    condition: Formula | None
    place: Place


class Do(NamedTuple):
    """`[3] do shoot`, for one action or several."""

    time: Time
    actions: tuple[str, ...]
    place: Place


class Caused(NamedTuple):
    """`caused ~walking if ~alive`."""

    effects: tuple[Effect, ...]
    condition: Formula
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
    odds: bool = False
    """The weight was given as a `probability`, so it is the odds against leaving it out."""


class Conflict(NamedTuple):
    """`conflict A, B, C`."""

    names: tuple[str, ...]
    place: Place


Statement = (
    Observations
    | Rate
    | Glitch
    | Variable
    | Read
    | Ignore
    | Definition
    | Transient
    | Law
    | Do
    | Caused
    | Evidence
    | Hypothesis
    | Conflict
)


def fold(
    shape: Shape, atoms: Iterable[Result], apply: Callable[[Operator, list[Result]], Result]
) -> Result:
    """Evaluate a shape from its leaves up."""
    remaining = iter(atoms)
    stack: list[Result] = []
    for operator in shape:
        if operator.connective == "atom":
            stack.append(next(remaining))
        else:
            first = len(stack) - operator.arity
            stack[first:] = [apply(operator, stack[first:])]
    return stack[0]
