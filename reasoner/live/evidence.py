"""What a row or a statement says of the variables at one time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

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
    return [Condition(own, formulas).evidence() for own in formulas.conjuncts(formula)]
