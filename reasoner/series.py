"""What a scenario takes from a log, whatever the shape of its table."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from grammar import Place, show_name
from reasoner.clock import Clock, Stamps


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

    def row(self, i: int) -> "Series":
        """Return one row."""
        only = slice(i, i + 1)
        return Series(
            *self[:2], self.starts[only], self.ends[only], self.values[only], self.lines[only]
        )

    def place(self, i: int, clock: Clock) -> Place:
        """Return the place of a row whose times are steps, with what it says in the notation."""
        times = dict.fromkeys([self.starts[i], self.ends[i]])
        stamp = ", ".join(clock.text(clock.moment(time)) for time in times)
        text = f"[{stamp}] {'~' * (not self.values[i])}{show_name(self.name)}"
        return Place(self.file, self.lines[i], 1, text)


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
