"""What `explain`, `count` and `check` return."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, overload

from grammar.errors import Place
from reasoner.clock import Clock, Moment
from reasoner.results.base import Record, Result, Weighed
from reasoner.results.histories import Rates, Reliability, Value

Normalised = Literal["all", "minimal", "mixed"]

SURE = 0.95
"""The probability from which a change or an explanation is not in doubt."""

CHANGE_COLUMNS = (
    "variable",
    "was",
    "became",
    "from",
    "to",
    "probability",
    "likeliest_from",
    "likeliest_to",
    "cause",
)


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
    log10_exact: float | None = None
    """Under `first_order`, the probability without that approximation, if it is in reach."""
    abduced: tuple[str, ...] = ()
    """Each X of an extension's `abduced(X)`, as clingo prints it."""
    shown: tuple[str, ...] = ()
    """An extension's shown atoms that hold in all its histories."""

    @property
    def exact_probability(self) -> float | None:
        """The same as a float."""
        return None if self.log10_exact is None else 10.0**self.log10_exact


class Cause(NamedTuple):
    """An action done at a time, or a `caused` rule's condition, that accounts for a change."""

    action: str | None
    time: Moment | None
    condition: str | None
    place: Place
    """That of the law or the rule."""
    share: float
    """How much of the change's probability it accounts for."""


class Change(NamedTuple):
    """A likely change: `variable` had the value `was` at `start`, and another at `end`."""

    start: Moment
    end: Moment
    variable: str
    was: Value
    became: Value
    """The likeliest next value."""
    probability: float
    likeliest: tuple[Moment, Moment]
    """The stretch, between two consecutive relevant times, in which it is likeliest."""
    causes: tuple[Cause, ...] = ()
    """Those with a share of 10% or more, the likeliest first."""
    exact: bool = True

    @property
    def blamed(self) -> str | None:
        """The likeliest action or condition, if the change is likelier caused than not."""
        caused = sum(cause.share for cause in self.causes) > 0.5
        return self.causes[0].action or self.causes[0].condition if caused else None


class Rivals(NamedTuple):
    """Changes of which none is likely, but one surely happened."""

    changes: tuple[Change, ...]
    """The likeliest of them, which are among the result's `changes` too."""
    count: int  # type: ignore[assignment]
    probability: float
    """That at least one of them did."""


class RoundTrip(NamedTuple):
    """A variable that changed and changed back between two times, at no likely moment."""

    start: Moment
    end: Moment
    variable: str
    probability: float


class Idle(NamedTuple):
    """An action that drew no outcome: it failed, or none of its conditions held."""

    time: Moment
    action: str
    probability: float


class WrongReading(NamedTuple):
    """A log's row, or an `@` statement, that is likelier wrong than right."""

    time: Moment
    place: Place
    name: str | None
    """What it is about, unless that is several names."""
    probability: float
    exact: bool = True


@dataclass(frozen=True, eq=False, repr=False)
class WrongReadings(Sequence[WrongReading]):
    """Those as columns, since writing out each one's place takes long. It equals their tuple."""

    times: Sequence[Moment]
    files: Sequence[str]
    lines: Sequence[int]
    names: Sequence[str | None]
    probabilities: Sequence[float]
    exact: Sequence[bool]
    place: Callable[[int], Place]

    def __len__(self) -> int:
        return len(self.times)

    @overload
    def __getitem__(self, i: int) -> WrongReading: ...

    @overload
    def __getitem__(self, i: slice) -> Sequence[WrongReading]: ...

    def __getitem__(self, i: int | slice) -> WrongReading | Sequence[WrongReading]:
        if isinstance(i, slice):
            return tuple(self[row] for row in range(len(self))[i])
        time, name, probability = self.times[i], self.names[i], self.probabilities[i]
        return WrongReading(time, self.place(i), name, probability, self.exact[i])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, tuple | WrongReadings) and self[:] == other[:]

    def __hash__(self) -> int:
        return hash(self[:])

    def __repr__(self) -> str:
        return repr(self[:])

    def records(self) -> list[Record]:
        """Return a row for each."""
        columns = self.files, self.lines, self.names, self.times, self.probabilities
        return [
            {"file": file, "line": line, "name": name, "time": time, "probability": probability}
            for file, line, name, time, probability in zip(*columns)
        ]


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
    telling: bool = True
    """Its best explanations are short, and hold half the posterior or say more than `changes`."""
    changes: tuple[Change, ...] = field(default=(), repr=False)
    """The likely changes that fall in it."""

    @property
    def exact(self) -> bool:
        """Whether the probabilities of its explanations are."""
        return self.explanations[0].exact


class Suspect(NamedTuple):
    """A value, rare beforehand, that a variable may have had from its first relevant time."""

    variable: str
    value: Value
    time: Moment
    probability: float | None


class Fleeting(NamedTuple):
    """A fluent that is not highly persistent, as the paper's first-order figures assume."""

    variable: str
    value: Value
    changes: float
    """Its rate times the span, which ought to be far below 1."""


class Track(NamedTuple):
    """One variable's relevant times, with the values that the scenario forces there."""

    variable: str
    times: tuple[Moment, ...]
    values: tuple[Value | None, ...]
    held: tuple[bool, ...]
    """Whether an interval holds the value from each time on to the next."""
    covered: tuple[bool, ...]
    """Whether every step from each time on to the next is a relevant time too."""
    chances: tuple[tuple[float, ...] | None, ...]
    """The probability of each value at each time, where `explain` had to work that out."""
    labels: tuple[Value, ...]
    """The variable's values."""


class Reading(NamedTuple):
    """What a row that may be wrong reported."""

    start: Moment
    end: Moment
    value: Value
    wrong: float | None
    """The probability that it is."""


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
    changes: tuple[Change, ...] | None = None
    """The likely changes in time order, unless under `first_order` or an extension."""
    wrong_readings: WrongReadings | None = None
    rivals: tuple[Rivals, ...] = ()
    round_trips: tuple[RoundTrip, ...] = ()
    """Those that are likelier than not."""
    idle: tuple[Idle, ...] = ()
    """Likewise."""
    too_wide: tuple[str, ...] = ()
    """The variables of the parts whose likely changes are out of reach."""
    quiet: bool = True
    """At these rates it is likelier than not that there were no changes, seen or unseen."""
    listed: bool = True
    """Explanations were asked for."""
    brief: bool = False
    """Only the parts in doubt were ranked, so there are no `explanations` of the whole."""
    compact: bool
    """These are compact explanations, not candidates."""
    first_order: bool = False
    fleeting: tuple[Fleeting, ...] = ()
    extended: bool = False
    causal: bool = False
    """Actions or rules may cause changes, which are then no surprises."""
    suspects: tuple[Suspect, ...] = ()
    rates: tuple[Rates, ...] = ()
    reliabilities: tuple[Reliability, ...] = ()
    """Those that were fitted, for a `?`."""
    clock: Clock
    tracks: Sequence[Track] = field(default=(), compare=False)
    readings: Mapping[str, Sequence[Reading]] = field(default_factory=dict, compare=False)
    """For each name whose rows may be wrong, those rows in time order."""
    working: Working | None = None

    @property
    def complete(self) -> bool:
        """Whether `count` is known."""
        return self.count is not None

    def records(
        self, of: Literal["explanations", "changes", "wrong_readings"] | None = None
    ) -> list[Record]:
        """Return a row for each surprise of each explanation, and for each that has none.

        Or for each likely change, which is all there is if no explanation was asked for; or for
        each wrong reading.
        """
        if of == "wrong_readings":
            return self.wrong_readings.records() if self.wrong_readings else []
        if of == "changes" or (of is None and not self.listed):
            return [
                dict(zip(CHANGE_COLUMNS, (*c[2:5], *c[:2], c.probability, *c.likeliest, c.blamed)))
                for c in self.changes or ()
            ]
        if of not in (None, "explanations"):
            raise ValueError(f"there are no records of {of!r}")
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
            rows += [head | {"abduced": text} for text in explanation.abduced]
            if not (explanation.surprises or explanation.discarded or explanation.abduced):
                rows.append(head)
        return rows

    def to_csv(self) -> str:
        """Return the likely changes as a table, which is what `--csv` prints."""
        return self._csv(CHANGE_COLUMNS, self.records("changes"))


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
