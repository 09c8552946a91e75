"""Clauses for the shape of a formula, worked out once and used for every formula of that shape.

This is Tseitin's transformation. A template's literals are signed *slots*: 1 is true, then come the
formula's atoms, then its gates. A gate is equivalent to the subformula that it stands for, so
adding it changes no count and no sum.

>>> from grammar import parse
>>> template = asserted(parse("[0] a & (b -> c)")[0].stamped[0].shape, True)
>>> template.demanded.tolist(), template.read.tolist(), template.slots.tolist()
([0], [1, 2], [-3, 4])
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from grammar.syntax import ATOM, NOT, Operator, Shape, fold
from reasoner.arrays import Bools, Ints

ONE = 1
"""The slot, and the proposition, that is always true."""
FIRST_ATOM = 2


class Template(NamedTuple):
    """Clauses over slots."""

    demanded: Ints
    """The atoms, by index, that simply have to be true, or if `negated` false."""
    negated: Ints
    read: Ints
    """The atoms that the clauses may read."""
    order: Ints
    """For each slot, its place among those that need a proposition. A gate follows its inputs."""
    width: int
    """How many do."""
    clauses: Ints
    """The clause of each literal."""
    slots: Ints
    wiring: int
    """So many of the clauses define the gates. The rest are what the formula asserts."""
    length: int
    """The number of clauses."""
    output: int


class _Term(NamedTuple):
    """A conjunction, or if not `sign` its negation, that has not needed a gate yet."""

    sign: bool
    slots: list[int]
    clauses: list[list[int]]
    """Further conjuncts, each a disjunction of slots."""


class _Builder:
    def __init__(self, shape: Shape) -> None:
        self.atoms = shape.count(ATOM)
        self.gates = 0
        self.clauses: list[Sequence[int]] = []
        leaves = (_Term(True, [FIRST_ATOM + i], []) for i in range(self.atoms))
        self.term = fold(shape, leaves, self._apply)

    def _apply(self, operator: Operator, terms: list[_Term]) -> _Term:
        connective = operator.connective
        if not terms:
            return _Term(True, [ONE if connective == "true" else -ONE], [])
        if connective == "not":
            return _negated(terms[0])
        if connective == "and":
            return self._all(terms)
        if connective == "or":
            return _negated(self._all(list(map(_negated, terms))))
        if connective == "implies":
            return _negated(self._all([terms[0], _negated(terms[1])]))
        if connective == "atleast":
            return self._at_least(operator.bound, terms)
        x, y = map(self.slot, terms)
        y = y if connective == "iff" else -y
        return _Term(True, [], [[-x, y], [x, -y]])

    def _at_least(self, bound: int, terms: list[_Term]) -> _Term:
        """Count with Sinz's sequential counter, here with gates that hold both ways."""
        if not 0 < bound <= len(terms):
            return _Term(True, [-ONE if bound else ONE], [])
        reached = {0: ONE}  # For each count that still matters, whether the operands so far do.
        for seen, operand in enumerate(map(self.slot, terms), 1):
            before, reached = reached, {0: ONE}
            for count in range(max(1, bound - len(terms) + seen), min(seen, bound) + 1):
                already, nearly = before.get(count, -ONE), before[count - 1]
                reached[count] = gate = self._fresh()
                self.clauses += [(-already, gate), (-nearly, -operand, gate)]
                self.clauses += [(-gate, already, operand), (-gate, nearly)]
        return _Term(True, [reached[bound]], [])

    def _fresh(self) -> int:
        self.gates += 1
        return FIRST_ATOM + self.atoms + self.gates - 1

    def _all(self, terms: list[_Term]) -> _Term:
        parts = [term if term.sign else _Term(True, [], [self.clause(term)]) for term in terms]
        # Adding to the largest keeps a long chain of connectives linear.
        whole = max(parts, key=lambda part: len(part.slots) + len(part.clauses))
        for part in parts:
            if part is not whole:
                whole.slots.extend(part.slots)
                whole.clauses.extend(part.clauses)
        return whole

    def clause(self, term: _Term) -> list[int]:
        """Return the disjunction that says that not all of a term's conjuncts hold."""
        return [-slot for slot in term.slots] + [self._gate([-s for s in c]) for c in term.clauses]

    def _gate(self, conjuncts: list[int]) -> int:
        if len(conjuncts) == 1:
            return conjuncts[0]
        gate = self._fresh()
        self.clauses += [(-gate, slot) for slot in conjuncts]
        self.clauses.append((gate, *(-slot for slot in conjuncts)))
        return gate

    def slot(self, term: _Term) -> int:
        """Return a slot that is equivalent to a term."""
        if not term.slots and len(term.clauses) == 2 and _is_equivalence(*term.clauses):
            (x, y), gate = term.clauses[1], self._fresh()
            self.clauses += [(-gate, x, y), (-gate, -x, -y), (gate, -x, y), (gate, x, -y)]
        else:
            gate = self._gate([-slot for slot in self.clause(term)])
        return gate if term.sign else -gate


def _is_equivalence(one: list[int], other: list[int]) -> bool:
    return len(one) == 2 and one == [-slot for slot in other]


def _negated(term: _Term) -> _Term:
    if len(term.slots) == 1 and not term.clauses:
        return _Term(True, [-term.slots[0]], [])
    if not term.slots and len(term.clauses) == 2 and _is_equivalence(*term.clauses):
        x, y = term.clauses[0]
        return _Term(True, [], [[x, -y], [-x, y]])
    return term._replace(sign=not term.sign)


def _template(
    builder: _Builder, demands: dict[int, bool], said: Sequence[Sequence[int]], output: int
) -> Template:
    clauses = [*builder.clauses, *said]
    read = [i for i in range(builder.atoms) if i not in demands]
    slots = list(chain.from_iterable(clauses))
    # The clauses that define a gate are consecutive, and it is the highest slot of each.
    wiring = groupby(builder.clauses, lambda clause: max(map(abs, clause)))
    runs = [*(list(chain.from_iterable(own)) for _, own in wiring), *said]
    in_use = [abs(slot) for run in runs for slot in sorted(run, key=abs)]
    needed = dict.fromkeys([ONE, *in_use, *(FIRST_ATOM + i for i in read)])
    order = np.zeros(FIRST_ATOM + builder.atoms + builder.gates, np.int64)
    order[list(needed)] = np.arange(-1, len(needed) - 1)
    return Template(
        np.array(list(demands), np.int64),
        1 - np.array(list(demands.values()), np.int64),
        np.array(read, np.int64),
        order,
        len(needed) - 1,
        np.arange(len(clauses)).repeat(list(map(len, clauses))),
        np.array(slots, np.int64),
        len(builder.clauses),
        len(clauses),
        output,
    )


@lru_cache(maxsize=4096)
def valued(shape: Shape) -> Template:
    """Return a template whose output is equivalent to the formula."""
    builder = _Builder(shape)
    return _template(builder, {}, [], builder.slot(builder.term))


@lru_cache(maxsize=4096)
def asserted(shape: Shape, sign: bool, demanding: bool = True) -> Template:
    """Return a template that says that the formula is true, or that it is false.

    Unless `demanding`, an atom that simply has to hold gets a clause like any other.
    """
    builder = _Builder(shape)
    term = builder.term if sign else _negated(builder.term)
    slots, said = (term.slots, term.clauses) if term.sign else ([], [builder.clause(term)])
    atoms = range(FIRST_ATOM, FIRST_ATOM + builder.atoms * demanding)
    demands = {abs(slot) - FIRST_ATOM: slot > 0 for slot in slots if abs(slot) in atoms}
    said = said + [[slot] for slot in slots if slot != ONE and abs(slot) not in atoms]
    return _template(builder, demands, said, ONE)


@lru_cache(maxsize=4096)
def conjuncts(shape: Shape) -> list[tuple[Shape, slice]]:
    """Split a formula into those whose conjunction it is: each a shape, and which of its atoms."""
    starts, atoms = [], [0]  # Where each operator's subformula starts, and the atoms before there.
    stack: list[int] = []
    for i, operator in enumerate(shape):
        first = len(stack) - operator.arity
        starts.append(stack[first] if operator.arity else i)
        stack[first:] = starts[-1:]
        atoms.append(atoms[-1] + (operator == ATOM))
    found, pending = [], [(len(shape) - 1, True)]
    while pending:
        top, sign = pending.pop()
        connective, arity, _ = shape[top]
        if connective == "not" or connective in (("and",) if sign else ("or", "implies")):
            operand = top - 1
            for i in range(arity):
                flips = connective == "not" or (connective == "implies" and i == 1)
                pending.append((operand, sign != flips))
                operand = starts[operand] - 1
        else:
            own = shape[starts[top] : top + 1] + (NOT,) * (not sign)
            found.append((own, slice(atoms[starts[top]], atoms[top + 1])))
    return found


def evaluate(shape: Shape, atoms: Sequence[Bools]) -> Bools:
    """Return a formula's truth, given that of its atoms in any number of states."""

    def apply(operator: Operator, operands: list[Bools]) -> Bools:
        true = sum(operands, np.zeros((), np.int64))
        match operator.connective:
            case "and" | "true":
                return np.asarray(true == operator.arity)
            case "or" | "false":
                return np.asarray(true > 0)
            case "atleast":
                return np.asarray(true >= min(operator.bound, operator.arity + 1))
            case "implies":
                return ~operands[0] | operands[1]
            case "xor":
                return np.asarray(true == 1)
            case _:  # `not` and `iff`.
                return np.asarray(true != 1)

    return fold(shape, atoms, apply)
