"""What a row or a statement says of the variables at one time.

>>> from grammar import parse_formula
>>> (shape, _), _ = parse_formula("a & ~(b | c & d)")
>>> [own.atoms for own in conjuncts(Numbered(shape, (0, 1, 2, 3)), lambda atom: None)]
[(0,), (1,), (2, 3)]
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from grammar.syntax import ATOM, NOT
from reasoner.arrays import Bools, Floats
from reasoner.live.beliefs import Belief, Names
from reasoner.model.formulas import Formulas, Numbered

CERTAIN = np.array([-np.inf, 0])
"""The log likelihood of a reliable observation, where it is false and where it is true."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """A log likelihood for each state of a belief that has these variables."""

    names: Names
    likelihoods: Callable[[Belief], Floats]
    forcing: bool = False
    """It leaves its one variable one value."""

    @classmethod
    def by_value(cls, name: str, table: Floats) -> "Evidence":
        """Return the evidence that has a figure for each value of one variable."""
        forcing = bool((table > -np.inf).sum() == 1)
        return cls((name,), lambda belief: table[belief.column(name)], forcing)


class Condition:
    """A stamp-free formula, about variables that are known by their names."""

    def __init__(self, formula: Numbered, formulas: Formulas) -> None:
        self._formula, self._formulas = formula, formulas
        self._variables = formulas.variables(formula.atoms)
        self.names = tuple(formulas.symbols.names[variable] for variable in self._variables)

    def truth(self, belief: Belief) -> Bools:
        """Tell in which states it holds."""
        values = dict(zip(self._variables, map(belief.column, self.names)))
        return np.broadcast_to(self._formulas.truth(self._formula, values), len(belief.weights))

    def evidence(self, table: Floats = CERTAIN) -> Evidence:
        """Return the evidence that has one figure where it is false, and one where it is true."""
        if len(self.names) == 1:
            truth = self._formulas.truth(self._formula, self._formulas.states(self._variables))
            return Evidence.by_value(self.names[0], np.where(truth, table[1], table[0]))
        return Evidence(self.names, lambda own: np.where(self.truth(own), table[1], table[0]))


def certainly(formula: Numbered, formulas: Formulas) -> list[Evidence]:
    """Return that a formula holds, in pieces that tie as few variables as they can."""
    return [Condition(own, formulas).evidence() for own in conjuncts(formula, formulas.meaning)]


def conjuncts(formula: Numbered, meaning: Callable[[int], Numbered | None]) -> Iterator[Numbered]:
    """Split a formula by De Morgan's laws, looking through the atoms that have a meaning."""
    pending, seen = [(_Tree(formula), len(formula.shape) - 1, True)], set()
    while pending:
        tree, node, wanted = pending.pop()
        connective, operands = tree.shape[node].connective, tree.operands[node]
        if connective == "not":
            pending.append((tree, operands[0], not wanted))
        elif connective == ("and" if wanted else "or"):
            pending += [(tree, own, wanted) for own in reversed(operands)]
        elif connective != "atom" or not (meant := meaning(tree.at(node).atoms[0])):
            shape, atoms = tree.at(node)
            yield Numbered(shape + (NOT,) * (not wanted), atoms)
        elif (meant, wanted) not in seen:
            seen.add((meant, wanted))
            pending.append((_Tree(meant), len(meant.shape) - 1, wanted))


class _Tree:
    """A formula whose nodes are the positions in its shape."""

    def __init__(self, formula: Numbered) -> None:
        self.shape, self._atoms = formula
        self.operands: list[list[int]] = []
        self._starts: list[int] = []
        self._atoms_before = [0]
        stack: list[int] = []
        for node, operator in enumerate(self.shape):
            first = len(stack) - operator.arity
            self.operands.append(stack[first:])
            self._starts.append(self._starts[stack[first]] if operator.arity else node)
            self._atoms_before.append(self._atoms_before[-1] + (operator == ATOM))
            stack[first:] = [node]

    def at(self, node: int) -> Numbered:
        start, before = self._starts[node], self._atoms_before
        return Numbered(self.shape[start : node + 1], self._atoms[before[start] : before[node + 1]])
