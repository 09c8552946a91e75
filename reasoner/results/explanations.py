"""What `explain`, `count` and `check` return."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from grammar.errors import Place
from reasoner.clock import Clock, Moment
from reasoner.results.base import Record, Result, Weighed
from reasoner.results.histories import Rates, Value

Normalised = Literal["all", "minimal", "mixed"]


class Surprise(NamedTuple):
    """`variable` had the value `was` at `start`, and lost it by `end`."""

    start: Moment
    end: Moment
    variable: str
    was: Value
    probability: float | None = None
    """Of that value at `start` and another at `end`, whichever explanation is true."""

    @property
    def fluent(self) -> str:
        """What stopped holding: `a`, `~a` when `a` became true, or `mode=idle`."""
        name = self.variable
        if name.startswith(("~", '"')) or (isinstance(self.was, str) and "=" in name):
            name = '"' + name.replace('"', '""') + '"'
        if isinstance(self.was, str):
            return f"{name}={self.was}"
        return name if self.was else f"~{name}"


@dataclass(frozen=True)
class Explanation(Weighed):
    """Surprises in time order, and the unreliable observations taken as false."""

    surprises: tuple[Surprise, ...]
    discarded: tuple[Place, ...] = ()
    order: tuple[tuple[Surprise, Surprise], ...] = ()
    """Pairs inside a long interval of which only this is known: the first came no later than the
    second. Their windows could be cut at any step, and are cut where that is likeliest."""


@dataclass(frozen=True)
class Part:
    """The likeliest explanations of one independent part of a scenario."""

    explanations: tuple[Explanation, ...]
    count: int | None
    """How many there are, or `None` past the work budget."""
    proven: bool
    """Nothing unlisted is likelier than something listed."""
    normalised: Normalised
    log10_minimal: float | None
    """The probability of all its candidates together; the rest belongs to needless changes."""
    log10_odds: tuple[float, ...] = (0.0,)
    """Of each explanation against the first, which are known even where probabilities are not."""
    overlapping: bool = False
    """Some candidate is covered by two of its compact explanations."""
    route: Literal["forced", "listed", "searched"] = "forced"
    """How its explanations were found."""
    representative: bool = False
    """Of those that differ only in where a long interval is cut, it lists the likeliest alone."""


class Suspect(NamedTuple):
    """A value, rare beforehand, that a variable may have had from its first relevant time."""

    variable: str
    value: Value
    time: Moment
    probability: float | None


class Track(NamedTuple):
    """One variable's relevant times, with the values that the scenario forces there."""

    variable: str
    times: tuple[Moment, ...]
    values: tuple[Value | None, ...]
    held: tuple[bool, ...]
    """Whether an interval holds the value from each time on to the next."""
    covered: tuple[bool, ...]
    """Whether every step from each time on to the next is a relevant time too."""


class Working(NamedTuple):
    """The paper's steps. A surprise stands for the persistence axiom that it breaks."""

    persistence: tuple[Surprise, ...]
    """PERS, without the axioms inside long intervals and those that hold a value."""
    candidates: tuple[Explanation, ...]
    """The likeliest candidates. MaxCons has the complement of each in PERS."""
    candidate_count: int | None
    pointwise: tuple[int, ...]
    """How many pointwise explanations each listed explanation covers."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Explanations(Result):
    """The likeliest explanations of a scenario, which are the product of those of its `parts`."""

    explanations: tuple[Explanation, ...]
    count: int | None
    proven: bool
    normalised: Normalised
    parts: tuple[Part, ...]
    """The first part gathers what has no alternative, if there is any such thing."""
    compact: bool
    """These are compact explanations, not candidates."""
    first_order: bool = False
    extended: bool = False
    suspects: tuple[Suspect, ...] = ()
    rates: tuple[Rates, ...] = ()
    clock: Clock
    tracks: Sequence[Track] = field(default=(), compare=False)
    working: Working | None = None

    @property
    def complete(self) -> bool:
        """Whether `count` is known."""
        return self.count is not None

    def records(self) -> list[Record]:
        """Return a row for each surprise of each explanation, and for each that has none."""
        rows: list[Record] = []
        for rank, explanation in enumerate(self.explanations, 1):
            head: Record = {"rank": rank, "probability": explanation.probability}
            rows += [
                head
                | {
                    "variable": surprise.variable,
                    "was": surprise.was,
                    "became": None if isinstance(surprise.was, str) else not surprise.was,
                    "from": surprise.start,
                    "to": surprise.end,
                    "surprise_probability": surprise.probability,
                }
                for surprise in explanation.surprises
            ]
            rows += [head | {"discarded": f"{p.file}:{p.line}"} for p in explanation.discarded]
            if not explanation.surprises and not explanation.discarded:
                rows.append(head)
        return rows


@dataclass(frozen=True, kw_only=True, repr=False)
class Count(Result):
    """The number of candidates."""

    count: int | None

    @property
    def complete(self) -> bool:
        """Whether `count` is known."""
        return self.count is not None

    def records(self) -> list[Record]:
        """Return the one row."""
        return [{"count": self.count}]


@dataclass(frozen=True, kw_only=True, repr=False)
class Check(Result):
    """Whether some surprises are an explanation, a minimal one, and a compact one."""

    explanation: bool
    minimal: bool
    compact: bool
    counterexample: tuple[Surprise, ...] | None = None
    """Changes that they cover and that fail to explain, or explain with one to spare; or else a
    wider minimal explanation."""
    needless: Surprise | None = None
    """The change to spare."""
    clock: Clock

    def records(self) -> list[Record]:
        """Return the one row."""
        return [{"explanation": self.explanation, "minimal": self.minimal, "compact": self.compact}]
