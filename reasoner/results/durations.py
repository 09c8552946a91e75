"""What `durations` and `next` return."""

from dataclasses import dataclass
from typing import NamedTuple

from reasoner.clock import Clock, Moment
from reasoner.results.base import Record, Result
from reasoner.results.histories import Rates, Value

RANGE = 0.9
"""The probability that a duration lies between its `low` and its `high`, at least."""


class Duration(NamedTuple):
    """How long a name had a value from `start` up to, but not at, `end`.

    It is in steps, or on a clock in seconds.
    """

    variable: str
    value: Value
    start: Moment
    end: Moment
    expected: float
    low: float
    high: float
    share: float
    """What `expected` is of the period."""
    exact: bool = True


@dataclass(frozen=True, kw_only=True, repr=False)
class Durations(Result):
    """The time in each value: by name, then by value, then by period."""

    durations: tuple[Duration, ...]
    rates: tuple[Rates, ...] = ()
    clock: Clock

    def records(self) -> list[Record]:
        """Return a row for each."""
        return [own._asdict() for own in self.durations]

    def to_csv(self) -> str:
        """Return what `--csv` prints."""
        return self._csv(Duration._fields, self.records())


class Probe(NamedTuple):
    """A name that could be read."""

    name: str
    bits: float
    """The mutual information between its reading, noise included, and the state."""
    probability: float
    """That it has the `value`."""
    value: Value
    """True for a Boolean, and otherwise its likeliest."""
    exact: bool = True


@dataclass(frozen=True, kw_only=True, repr=False)
class Probes(Result):
    """The names to read at a time, the most informative first."""

    probes: tuple[Probe, ...]
    time: Moment
    rates: tuple[Rates, ...] = ()
    clock: Clock

    def records(self) -> list[Record]:
        """Return a row for each."""
        return [own._asdict() for own in self.probes]
