"""Clauses for the shape of a formula, worked out once and used for every formula of that shape.

A template's literals are *slots*: 1 is true, then come the formula's atoms, then its gates. A gate
is equivalent to what it stands for, so adding it changes no count and no sum.

>>> from grammar import parse
>>> shape = next(parse("[0] a & (b -> c)")).formula.atoms[0].formula.shape
>>> asserted(shape, True)
Template(demands=((0, True),), atoms=(1, 2), gates=0, wiring=(), clauses=((-3, 4),), output=1)
"""

from functools import lru_cache
from typing import NamedTuple

from grammar.syntax import Connective, Shape, fold
from reasoner.core.parts import FALSE, TRUE, Clause

FIRST_ATOM = 2


class Template(NamedTuple):
    """Clauses over slots."""

    demands: tuple[tuple[int, bool], ...]
    """Atoms, by index, that simply have to be true or false."""
    atoms: tuple[int, ...]
    """Atoms that the clauses may read."""
    gates: int
    wiring: tuple[Clause, ...]
    """Clauses that define the gates."""
    clauses: tuple[Clause, ...]
    """Clauses that the formula asserts, beside its demands."""
    output: int


class _Term(NamedTuple):
    """A conjunction, or if not `sign` its negation, that has not needed a gate yet."""

    sign: bool
    slots: list[int]
    clauses: list[list[int]]
    """Further conjuncts, each a disjunction of slots."""


class _Builder:
    def __init__(self, shape: Shape) -> None:
        self.atoms = sum(connective == "atom" for connective, _ in shape)
        self.gates = 0
        self.clauses: list[Clause] = []
        leaves = (_Term(True, [FIRST_ATOM + i], []) for i in range(self.atoms))
        self.term = fold(shape, leaves, self._apply)

    def _apply(self, connective: Connective, terms: list[_Term]) -> _Term:
        if not terms:
            return _Term(True, [TRUE if connective == "true" else FALSE], [])
        if connective == "not":
            return _negated(terms[0])
        if connective == "and":
            return self._all(terms)
        if connective == "or":
            return _negated(self._all(list(map(_negated, terms))))
        if connective == "implies":
            return _negated(self._all([terms[0], _negated(terms[1])]))
        x, y = map(self.slot, terms)
        y = y if connective == "iff" else -y
        return _Term(True, [], [[-x, y], [x, -y]])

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
        gate = FIRST_ATOM + self.atoms + self.gates
        self.gates += 1
        self.clauses += [(-gate, slot) for slot in conjuncts]
        self.clauses.append((gate, *(-slot for slot in conjuncts)))
        return gate

    def slot(self, term: _Term) -> int:
        """Return a slot that is equivalent to a term."""
        if not term.slots and len(term.clauses) == 2 and _is_equivalence(*term.clauses):
            (x, y), gate = term.clauses[1], FIRST_ATOM + self.atoms + self.gates
            self.gates += 1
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


@lru_cache(maxsize=4096)
def valued(shape: Shape) -> Template:
    """Return a template whose output is equivalent to the formula."""
    builder = _Builder(shape)
    output = builder.slot(builder.term)
    return Template(
        (), tuple(range(builder.atoms)), builder.gates, tuple(builder.clauses), (), output
    )


@lru_cache(maxsize=4096)
def asserted(shape: Shape, sign: bool) -> Template:
    """Return a template that says that the formula is true, or that it is false."""
    builder = _Builder(shape)
    term = builder.term if sign else _negated(builder.term)
    slots, said = (term.slots, term.clauses) if term.sign else ([], [builder.clause(term)])
    demands = {abs(slot) - FIRST_ATOM: slot > 0 for slot in slots if abs(slot) != TRUE}
    said = said + [[FALSE]] * (FALSE in slots)
    return Template(
        tuple(sorted(demands.items())),
        tuple(i for i in range(builder.atoms) if i not in demands),
        builder.gates,
        tuple(builder.clauses),
        tuple(map(tuple, said)),
        TRUE,
    )
