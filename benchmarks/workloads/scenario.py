"""Scenarios in clausal form, over symmetric and stationary chains.

>>> print(Scenario(["a", "b"], [0.01, 0.01], [(0, [[1], [2]]), (5, [[-1, -2]])]).text(), end="")
eps(*) = 0.01
[0] a & b
[5] ~a | ~b
"""

from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from benchmarks.workloads.instance import Generator, Instance, log, text

Clause = list[int]
"""Literals as in DIMACS: fluents are numbered from 1, and a minus sign negates."""
Observation = tuple[int, list[Clause]]
"""A time, and clauses that all hold then."""


class Scenario(NamedTuple):
    """Fluents, the rate at which each changes either way, and what was observed."""

    names: Sequence[str]
    rates: Sequence[float]
    observations: Sequence[Observation]

    def text(self) -> str:
        """Return the scenario in our notation."""
        if len(set(self.rates)) == 1:
            rates = [f"eps(*) = {self.rates[0]}"]
        else:
            rates = [f"eps({name}) = {rate}" for name, rate in zip(self.names, self.rates)]
        return text(rates + self.statements())

    def statements(self) -> list[str]:
        """Return the observations alone, in our notation."""
        return [f"[{time}] {self.formula(clauses)}" for time, clauses in self.observations]

    def formula(self, clauses: Sequence[Clause]) -> str:
        """Write a conjunction of clauses."""
        conjuncts = []
        for clause in clauses:
            either = " | ".join("~" * (n < 0) + self.names[abs(n) - 1] for n in clause)
            conjuncts.append(f"({either})" if len(clause) > 1 and len(clauses) > 1 else either)
        return " & ".join(conjuncts)

    def instance(self) -> Instance:
        """Return it for us and for the peers."""
        return Instance({"input.scn": self.text()}, self._asdict(), self.logged)

    def logged(self) -> dict[str, str]:
        """Return a model that gives each distinct formula a name, and a log of those names."""
        names: dict[str, str] = {}
        rows = [
            (time, names.setdefault(self.formula(clauses), f"test{len(names)}"), True)
            for time, clauses in sorted(self.observations)
        ]
        model = self._replace(observations=[]).text()
        model += text(f"define {name} = {formula}" for formula, name in names.items())
        return {"model.scn": model, "tests.csv": log(rows)}


def generator(make: Callable[[int, Random], Scenario]) -> Generator:
    """Turn a maker of scenarios into a maker of instances."""
    return lambda size, rng: make(size, rng).instance()
