"""What `query`, `timeline` and `fit` return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from reasoner.clock import Clock, Moment
from reasoner.results.base import Record, Result, Weighed

Verdict = Literal["certain", "expected", "open", "unexpected", "impossible"]
Source = Literal["given", "completed", "assumed", "estimated", "fitted", "transient"]
"""Where a rate comes from. A `completed` one follows from those that were given."""
Value = bool | str


class Arrow(NamedTuple):
    """The rate, for each step, at which a variable goes from one value to another."""

    was: Value
    became: Value
    rate: float
    source: Source
    condition: str | None = None
    """The formula after its `if`."""

    @property
    def key(self) -> str:
        """`eps` or `eps_not` for a Boolean, otherwise as in `idle->heat`, and then any `if`."""
        key = f"{self.was}->{self.became}"
        if isinstance(self.was, bool):
            key = "eps" if self.was else "eps_not"
        return key if self.condition is None else f"{key} if {self.condition}"


class Rates(NamedTuple):
    """One variable's Markov chain. `p`, `eps` and `eps_not` are a Boolean's, and otherwise `None`.

    Rates are per step, and on a clock intensities. A transient has no arrows, and rates of 0.
    """

    variable: str
    p: float | None
    eps: float | None
    eps_not: float | None
    source: Source
    """That of its least sure arrow."""
    fitted: tuple[str, ...] = ()
    """Which of `p` and its arrows' keys were fitted."""
    bounded: tuple[str, ...] = ()
    """Those of them for a change that was never seen, which get the rate of half a change."""
    prior: tuple[tuple[Value, float], ...] = ()
    """Each value's probability at time 0."""
    arrows: tuple[Arrow, ...] = ()

    @classmethod
    def of(
        cls, variable: str, prior: Mapping[Value, float], arrows: Sequence[Arrow], transient: bool
    ) -> "Rates":
        """Sum up a chain."""
        sources = [arrow.source for arrow in arrows]
        source: Source = "transient" if transient else "given"
        source = max([source, *sources], key=get_args(Source).index)
        rates = {arrow.key: arrow.rate for arrow in arrows}
        p = prior.get(True)
        eps, eps_not = (None if p is None else rates.get(key, 0) for key in ("eps", "eps_not"))
        return cls(variable, p, eps, eps_not, source, (), (), tuple(prior.items()), tuple(arrows))


class Reliability(NamedTuple):
    """How often a name's rows are right, as fitted: whatever the truth, or when it is `truth`."""

    name: str
    truth: Value | None
    probability: float


@dataclass(frozen=True)
class Answer(Weighed):
    """The probability of a timed formula given the scenario, and what logic alone says of it."""

    formula: str
    verdict: Verdict | None
    rates: tuple[Rates, ...] = field(default=(), repr=False)
    """Assumed ones depend on the span, which takes in this query's own times."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Answers(Result):
    """The answers to some queries, in the order asked."""

    queries: tuple[Answer, ...]
    rates: tuple[Rates, ...] = ()
    """Those of the input's own span."""
    extended: bool = False
    """They speak of the histories of the candidates that an extension keeps."""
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


class Distribution(NamedTuple):
    """The probability of each value of a many-valued variable at a time."""

    time: Moment
    values: Mapping[str, float]


@dataclass(frozen=True, kw_only=True, repr=False)
class Timeline(Result):
    """Each variable's probability at each of its relevant times, or on a grid."""

    fluents: Mapping[str, tuple[Marginal, ...] | tuple[Distribution, ...]]
    approximate: Mapping[str, frozenset[Moment]] = field(default_factory=dict)
    """The times at which a name's figures are approximate, if it has any."""
    rates: tuple[Rates, ...] = ()
    extended: bool = False
    clock: Clock

    def is_exact(self, name: str, time: Moment) -> bool:
        """Tell whether a name's figures at a time are."""
        return time not in self.approximate.get(name, ())

    def to_csv(self) -> str:
        """Return what `--csv` prints."""
        rows = (
            {"value": True, "exact": self.is_exact(row["variable"], row["time"])} | row
            for row in self.records()
        )
        return self._csv(("variable", "time", "value", "probability", "exact"), rows)

    def records(self) -> list[Record]:
        """Return a row for each variable and time, and for each value where it has several."""
        rows: list[Record] = []
        for name, marginals in self.fluents.items():
            for time, own in marginals:
                head = {"variable": name, "time": time}
                if isinstance(own, Mapping):
                    rows += [head | {"value": x, "probability": p} for x, p in own.items()]
                else:
                    rows.append(head | {"probability": own})
        return rows


@dataclass(frozen=True, kw_only=True, repr=False)
class Fit(Result):
    """Maximum-likelihood rates. It prints as statements that can be fed back in."""

    fluents: Mapping[str, Rates]
    reliabilities: tuple[Reliability, ...] = ()
    log_likelihood: float
    """The natural logarithm of the probability of the observations, at the maximum."""
    clock: Clock

    def records(self) -> list[Record]:
        """Return a row for each Boolean, and for each other arrow or transient value."""
        rows: list[Record] = []
        for rates in self.fluents.values():
            head = {"variable": rates.variable}
            if rates.p is not None:
                rows.append(dict(zip(Rates._fields[:7], rates)))
                rows += [head | arrow._asdict() for arrow in rates.arrows if arrow.condition]
            elif rates.source == "transient":
                rows += [head | {"was": x, "p": p, "source": "transient"} for x, p in rates.prior]
            else:
                rows += [head | arrow._asdict() for arrow in rates.arrows]
        return rows
