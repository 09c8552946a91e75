"""What `query`, `timeline` and `fit` return."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from reasoner.clock import Clock, Moment
from reasoner.results.base import Record, Result, Weighed

Verdict = Literal["certain", "expected", "open", "unexpected", "impossible"]
Source = Literal["given", "assumed", "estimated", "fitted", "transient"]


class Rates(NamedTuple):
    """One variable's Markov chain. Rates are per step, and 0 for a transient, which has none."""

    variable: str
    p: float
    eps: float
    eps_not: float
    source: Source
    fitted: tuple[str, ...] = ()
    """Which of `p`, `eps` and `eps_not` were fitted."""
    bounded: tuple[str, ...] = ()
    """Those of them for a change that was never seen, which get the rate of half a change."""


@dataclass(frozen=True)
class Answer(Weighed):
    """The probability of a timed formula given the scenario, and what logic alone says of it."""

    formula: str
    verdict: Verdict | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Answers(Result):
    """The answers to some queries, in the order asked."""

    queries: tuple[Answer, ...]
    rates: tuple[Rates, ...] = ()
    clock: Clock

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


@dataclass(frozen=True, kw_only=True, repr=False)
class Timeline(Result):
    """Each variable's probability at each of its relevant times."""

    fluents: Mapping[str, tuple[Marginal, ...]]
    rates: tuple[Rates, ...] = ()
    clock: Clock

    def records(self) -> list[Record]:
        """Return a row for each variable and time."""
        return [
            {"variable": name, "time": time, "probability": probability}
            for name, marginals in self.fluents.items()
            for time, probability in marginals
        ]


@dataclass(frozen=True, kw_only=True, repr=False)
class Fit(Result):
    """Maximum-likelihood rates. It prints as statements that can be fed back in."""

    fluents: Mapping[str, Rates]
    clock: Clock

    def records(self) -> list[Record]:
        """Return a row for each variable."""
        return [rates._asdict() for rates in self.fluents.values()]
