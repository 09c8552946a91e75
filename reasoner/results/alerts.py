"""What `watch` prints, and what a `Monitor` returns."""

from typing import NamedTuple

from reasoner.clock import Moment
from reasoner.results.base import Record
from reasoner.results.histories import Value


class Estimate(NamedTuple):
    """The probability of each value of a variable or a formula, at the time of the last row."""

    probabilities: dict[Value, float]
    exact: bool


class Alert(NamedTuple):
    """A value has become sure. `time` is when that became known, which is after the change."""

    time: Moment
    variable: str
    """A variable's name, or a formula as it was given."""
    value: Value
    was: Value | None
    """The value in the last alert on it."""
    probability: float
    exact: bool
    observed: Moment | None
    """The last time that any row, observation or action was about it."""
    formula: bool = False

    def record(self) -> Record:
        """Return a plain dict, with the keys of a line of JSON."""
        keys = ("time", "variable", "value", "was", "probability")
        return dict(zip(keys, self)) | ({} if self.exact else {"exact": False})
