"""What `interpret` returns."""

import math
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal, NamedTuple

from reasoner.results.base import Record, Result, Weighed

Cause = Literal["origin", "declared", "shared", "propagated"]

SETTLED = 0.02
"""Approximate marginals have stopped moving once twice the effort moves none by more than this."""


class Hypothesis(NamedTuple):
    """A declared hypothesis or piece of evidence, or a variant generated from one."""

    name: str
    origin: str
    """The declared one that it comes from."""
    support: tuple[str, ...]
    log10_score: float
    dropped: tuple[str, ...] = ()
    """The origin's supports that it gives up."""
    marginal: float | None = None
    """The probability of the interpretations that hold it, on the interpreted level."""
    exact: bool = True
    """Otherwise its marginal is approximate."""

    @property
    def score(self) -> float | None:
        """Its accrued probability or its weight, or `None` if no float is that large."""
        return 10.0**self.log10_score if self.log10_score < 308 else None


class Conflict(NamedTuple):
    """Why two hypotheses of one level exclude each other."""

    first: str
    second: str
    cause: Cause
    over: tuple[str, ...] = ()
    """The supports that they share, or two supports that conflict."""


class Exclusion(NamedTuple):
    """Hypotheses of one level of which at most one can hold."""

    hypotheses: tuple[str, ...]
    cause: Cause
    over: tuple[str, ...] = ()
    """The support that they share, or each one's own among some that conflict."""


@dataclass(frozen=True)
class Level:
    """One level of the hierarchy. Level 0 is the evidence."""

    number: int
    hypotheses: tuple[Hypothesis, ...]
    exclusions: tuple[Exclusion, ...]
    """Those with the most direct cause come first."""
    probabilities: bool
    """Its scores are probabilities, not weights."""
    impossible: tuple[str, ...] = ()
    """Declared hypotheses whose supports cannot hold together."""

    @cached_property
    def conflicts(self) -> tuple[Conflict, ...]:
        """Every pair that conflicts. On a large level they are far more than the exclusions."""
        return self.conflicts_among({hypothesis.name for hypothesis in self.hypotheses})

    def conflicts_among(self, names: Container[str]) -> tuple[Conflict, ...]:
        """Return each pair of these that conflicts, once, with the most direct of its causes."""
        found: dict[tuple[str, str], Conflict] = {}
        for hypotheses, cause, over in self.exclusions:
            for i, j in combinations([i for i, name in enumerate(hypotheses) if name in names], 2):
                pair = hypotheses[i], hypotheses[j]
                if pair not in found:
                    reason = (over[i], over[j]) if cause == "propagated" else over
                    found[pair] = Conflict(*pair, cause, reason)
                elif cause == found[pair].cause == "shared":
                    found[pair] = Conflict(*pair, cause, found[pair].over + over)
        return tuple(found[pair] for pair in sorted(found))

    def rivals(self, name: str) -> list[str]:
        """Return the hypotheses that conflict with one."""
        found = {other: None for own in self._exclusions_of.get(name, ()) for other in own}
        return [other for other in found if other != name]

    @cached_property
    def _exclusions_of(self) -> dict[str, list[tuple[str, ...]]]:
        found = defaultdict(list)
        for hypotheses, _, _ in self.exclusions:
            for name in hypotheses:
                found[name].append(hypotheses)
        return found


@dataclass(frozen=True)
class Interpretation(Weighed):
    """Hypotheses of one level that hold together."""

    hypotheses: tuple[str, ...]
    log_score: float
    """The natural logarithm of the product of their scores."""
    shown: tuple[str, ...] = ()
    """An extension's shown atoms that hold with it."""


@dataclass(frozen=True)
class Contest:
    """A group of hypotheses that nothing ties to the others, and its own ranking."""

    hypotheses: tuple[str, ...]
    interpretations: tuple[Interpretation, ...]
    count: int | None
    proven: bool
    exact: bool = True
    """Otherwise the marginals of its hypotheses are approximate."""
    swayed: bool = False
    """Another set would win if the level, which is normalised as a whole, had nothing else."""

    @property
    def confidence(self) -> float:
        """The probability of its best set, or failing that, its share of those listed."""
        best = self.interpretations[0]
        if best.probability is not None:
            return best.probability
        if best.log_score == -math.inf:
            return 0.0
        return 1 / sum(math.exp(own.log_score - best.log_score) for own in self.interpretations)


class Branch(NamedTuple):
    """What lies beneath the best interpretation on one lower level."""

    level: int
    hypotheses: tuple[str, ...]
    unassociated: tuple[str, ...]
    bound: float | None
    """The paper's bound on the chance that these are not best on their own level."""
    agrees: bool | None
    """Whether they do lie inside a best interpretation of it; `None` past the work budget."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Interpretations(Result):
    """The likeliest interpretations of one level."""

    level: int
    interpretations: tuple[Interpretation, ...]
    count: int | None
    proven: bool
    greedy: Interpretation | None
    """What "strongest first" picks."""
    tree: tuple[Branch, ...]
    levels: tuple[Level, ...]
    """From the evidence up to the interpreted level."""
    parts: tuple[Contest, ...] = ()
    """The contested groups, those most in doubt first."""
    optional: bool = False
    ranking_only: bool = False
    extended: bool = False
    claims: bool = False
    """Some of the hypotheses, or some beneath them, make claims."""
    uneven: bool = False
    """Interpretations differ in size, and a product of probabilities favours the shorter."""

    @property
    def complete(self) -> bool:
        """Whether `count` is known."""
        return self.count is not None

    @property
    def settled(self) -> bool:
        """Whether any approximate marginals had stopped moving before the budget was spent."""
        return self.drift is None or self.drift <= SETTLED

    @property
    def hypotheses(self) -> tuple[Hypothesis, ...]:
        """Those of the interpreted level."""
        return self.levels[-1].hypotheses

    def records(self) -> list[Record]:
        """Return a row for each interpretation."""
        return [
            {
                "rank": rank,
                "probability": found.probability,
                "hypotheses": list(found.hypotheses),
                "log_score": found.log_score,
            }
            for rank, found in enumerate(self.interpretations, 1)
        ]
