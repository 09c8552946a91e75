"""What `query`, `timeline` and `fit` return."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from reasoner.results.base import Record, Result, Weighed
from reasoner.temporal.clock import Clock, Moment

Verdict = Literal["certain", "expected", "open", "unexpected", "impossible"]
Source = Literal["given", "assumed", "estimated", "fitted", "bounded", "transient"]


class Rates(NamedTuple):
    """One variable's Markov chain. Rates are per step, and 0 for a transient, which has none."""

    variable: str
    p: float
    eps: float
    eps_not: float
    source: Source


@dataclass(frozen=True)
class Answer(Weighed):
    """The probability of a timed formula given the scenario, and what logic alone says of it."""

    formula: str
    verdict: Verdict | None


@dataclass(frozen=True, kw_only=True)
class Answers(Result):
    """The answers to some queries, in the order asked."""

    queries: tuple[Answer, ...]
    rates: tuple[Rates, ...] = field(default=(), repr=False)
    clock: Clock = field(default=Clock(), repr=False)

    def records(self) -> list[Record]:
        """Return a row for each query."""
        return [
            {"formula": q.formula, "probability": q.probability, "verdict": q.verdict}
            for q in self.queries
        ]


class Marginal(NamedTuple):
    """The probability that a variable is true at a time."""

    time: Moment
    probability: float


@dataclass(frozen=True, kw_only=True)
class Timeline(Result):
    """Each variable's probability at each of its relevant times."""

    fluents: Mapping[str, tuple[Marginal, ...]]
    rates: tuple[Rates, ...] = field(default=(), repr=False)
    clock: Clock = field(default=Clock(), repr=False)

    def records(self) -> list[Record]:
        """Return a row for each variable and time."""
        return [
            {"variable": name, "time": time, "probability": probability}
            for name, marginals in self.fluents.items()
            for time, probability in marginals
        ]


@dataclass(frozen=True, kw_only=True)
class Fit(Result):
    """Maximum-likelihood rates. It prints as statements that can be fed back in."""

    fluents: Mapping[str, Rates]
    clock: Clock = field(default=Clock(), repr=False)

    def records(self) -> list[Record]:
        """Return a row for each variable."""
        return [rates._asdict() for rates in self.fluents.values()]
