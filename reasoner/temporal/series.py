"""What a scenario takes from a log, whatever the shape of its table."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from reasoner.temporal.clock import Stamps


class Series(NamedTuple):
    """What one log says of one name, in columns, ordered by `starts`.

    The name has `values[i]` at every step from `starts[i]` to `ends[i]`, both included, by the row
    on `lines[i]`. Times are raw, as in `Stamps`.
    """

    name: str
    file: str
    starts: Sequence[int]
    ends: Sequence[int]
    values: Sequence[bool]
    lines: Sequence[int]


class Log(Protocol):
    """A table of observations, read but not yet put on the input's time scale."""

    @property
    def stamps(self) -> Stamps:
        """How the log writes its times, and which it spans."""

    @property
    def notices(self) -> Sequence[str]:
        """What the reader chose or left out, a sentence each."""

    def series(self, step: int) -> list[Series]:
        """Return the observations, given the raw length of a step in the whole input."""
