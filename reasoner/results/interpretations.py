"""What `interpret` returns."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from reasoner.results.base import Record, Result, Weighed

Cause = Literal["origin", "declared", "shared", "propagated"]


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


@dataclass(frozen=True)
class Level:
    """One level of the hierarchy. Level 0 is the evidence."""

    number: int
    hypotheses: tuple[Hypothesis, ...]
    conflicts: tuple[Conflict, ...]
    probabilities: bool
    """Its scores are probabilities, not weights."""
    impossible: tuple[str, ...] = ()
    """Declared hypotheses whose supports cannot hold together."""


@dataclass(frozen=True)
class Interpretation(Weighed):
    """Hypotheses of one level that hold together."""

    hypotheses: tuple[str, ...]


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
    optional: bool = False
    claims: bool = False
    """Some of the hypotheses, or some beneath them, make claims."""
    uneven: bool = False
    """Interpretations differ in size, and a product of probabilities favours the shorter."""

    @property
    def complete(self) -> bool:
        """Whether `count` is known."""
        return self.count is not None

    @property
    def hypotheses(self) -> tuple[Hypothesis, ...]:
        """Those of the interpreted level."""
        return self.levels[-1].hypotheses

    def records(self) -> list[Record]:
        """Return a row for each interpretation."""
        return [
            {"rank": rank, "probability": found.probability, "hypotheses": list(found.hypotheses)}
            for rank, found in enumerate(self.interpretations, 1)
        ]
