"""Stamp-free formulas over numbered atoms, and their truth in the states of a few variables.

>>> from grammar import parse
>>> (definition,) = statements = parse("define either = a | b")
>>> definitions = Definitions(statements)
>>> symbols = Symbols(["a", "b"], definitions, [], [])
>>> formulas = Formulas(symbols, definitions, Numberer(symbols, Clock()))
>>> either = formulas.number(definition.formula, definition.place)
>>> formulas.truth(either, formulas.states([0, 1])).tolist()
[False, True, True, True]
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from grammar import Place
from grammar.syntax import ATOM, NOT, Formula, Shape
from reasoner.arrays import Bools, Ints
from reasoner.clock import Clock  # noqa: F401
from reasoner.model.blocks import Numberer, check_counters
from reasoner.model.definitions import Definitions
from reasoner.model.model import FALSE
from reasoner.model.symbols import Symbols
from reasoner.model.tseitin import conjuncts, evaluate


class Numbered(NamedTuple):
    """A stamp-free formula."""

    shape: Shape
    atoms: tuple[int, ...]


def states(sizes: Sequence[int]) -> Ints:
    """Return each variable's value in every state. The last variable varies fastest."""
    return np.indices(sizes).reshape(len(sizes), -1) if sizes else np.zeros((0, 1), np.int64)


class Formulas:
    """Numbers formulas, and looks through the definitions in them."""

    def __init__(self, symbols: Symbols, definitions: Definitions, numberer: Numberer) -> None:
        self.symbols, self._definitions, self._numberer = symbols, definitions, numberer
        self.meanings = [self.number(*definitions[name][1:]) for name in sorted(definitions)]
        """Those of the definitions, in the order of the symbols."""

    def number(self, formula: Formula, place: Place) -> Numbered:
        """Return a formula with numbers for its atoms."""
        check_counters(formula.shape, lambda: place)
        atoms = self._numberer.atoms(formula.atoms, [place] * len(formula.atoms))
        return Numbered(formula.shape, tuple(atoms))

    def meaning(self, atom: int) -> Numbered | None:
        """Return the formula that an atom stands for, if it is of a definition."""
        symbols = self.symbols
        if (defined := symbols.subjects[atom] - symbols.variables) < 0:
            return None
        shape, atoms = self.meanings[defined]
        return Numbered(shape + (NOT,) * (symbols.masks[atom] == FALSE), atoms)

    def conjuncts(self, formula: Numbered) -> Iterator[Numbered]:
        """Split a formula, through its definitions, into its conjuncts."""
        pending, seen = [formula], {formula}
        for whole in pending:
            for shape, which in conjuncts(whole.shape):
                own = Numbered(shape, whole.atoms[which])
                if shape == (ATOM, NOT):
                    own = Numbered((ATOM,), (own.atoms[0] ^ 1,))
                if own.shape != (ATOM,) or (meaning := self.meaning(own.atoms[0])) is None:
                    yield own
                elif meaning not in seen:
                    seen.add(meaning)
                    pending.append(meaning)

    def variables(self, atoms: Iterable[int]) -> list[int]:
        """Return the variables that these atoms are about, through definitions too."""
        symbols = self.symbols
        reached = self._definitions.reach(symbols.names[symbols.subjects[a]] for a in set(atoms))
        return sorted(symbols.index[name] for name in reached.difference(self._definitions))

    def states(self, variables: Sequence[int]) -> dict[int, Ints]:
        """Return the value of each of these variables in every state of them all."""
        return dict(zip(variables, states([len(self.symbols.values[v]) for v in variables])))

    def truth(self, formula: Numbered, values: Mapping[int, Ints]) -> Bools:
        """Return a formula's truth in some states, given its variables' values there."""
        symbols, truth = self.symbols, dict[int, Bools]()
        pending = list(formula.atoms)  # Depth first, by hand: definitions may nest thousands deep.
        while pending:
            atom = pending.pop()
            if atom in truth:
                continue
            if (meaning := self.meaning(atom)) is None:
                truth[atom] = symbols.masks[atom] >> values[symbols.subjects[atom]] & 1 == 1
            elif missing := [own for own in meaning.atoms if own not in truth]:
                pending += [atom, *missing]
            else:
                truth[atom] = evaluate(meaning.shape, [truth[own] for own in meaning.atoms])
        found = evaluate(formula.shape, [truth[atom] for atom in formula.atoms])
        return np.broadcast_to(found, max(map(len, values.values()), default=1))
