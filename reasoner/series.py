"""What a scenario takes from a log, whatever the shape of its table."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from grammar import Place, show_name
from grammar.printer import show_value
from reasoner.clock import Clock, Stamps


class Series(NamedTuple):
    """What one log says of one name, in columns, ordered by `starts`.

    The name has `values[i]` at every step from `starts[i]` to `ends[i]`, both included, by the row
    on `lines[i]`. Times are raw, as in `Stamps`.
    """

    name: str
    file: str
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    values: NDArray[np.uint8]
    """Indices into `labels`, or 0 for false and 1 for true."""
    lines: NDArray[np.int64]
    labels: tuple[str, ...] | None = None
    """The name's values as first spelled, or `None` for a Boolean."""
    sampled: bool = True
    """The rows are samples, and not events or intervals."""

    def place(self, i: int, clock: Clock) -> Place:
        """Return the place of a row whose times are steps, with what it says in the notation."""
        start, end = self.starts.item(i), self.ends.item(i)
        stamp = clock.text(clock.moment(start))
        if end != start:
            stamp += f", {clock.text(clock.moment(end))}"
        fluent = _fluent(self.name, self.labels, self.values.item(i))
        return Place(self.file, self.lines.item(i), 1, f"[{stamp}] {fluent}")


@lru_cache(maxsize=1024)
def _fluent(name: str, labels: tuple[str, ...] | None, value: int) -> str:
    if labels is None:
        return "~" * (not value) + show_name(name)
    return f"{show_name(name)} = {show_value(labels[value])}"


class Log(Protocol):
    """A table of observations, read but not yet put on the input's time scale."""

    @property
    def stamps(self) -> Stamps:
        """How the log writes its times, and which it spans."""

    @property
    def summary(self) -> str:
        """One line, safe for a terminal: the file, how it was read, and what was left out."""

    @property
    def notices(self) -> Sequence[str]:
        """What the reader chose or left out, a sentence each."""

    def series(self, step: int) -> list[Series]:
        """Return the observations, given the raw length of a step in the whole input."""
