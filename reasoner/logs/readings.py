r"""Turn observations into the stretches of time over which they hold.

>>> from reasoner.logs.options import LogOptions
>>> from reasoner.logs.reader import read_log
>>> log = read_log("start,end,name\n2,5,fridge\n", "home.csv", LogOptions())
>>> (fridge,) = log.series(1)
>>> fridge.starts.tolist(), fridge.ends.tolist(), fridge.values.tolist()
([2, 5], [4, 5], [1, 0])
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reasoner.arrays import Bools, Ints
from reasoner.clock import Stamps
from reasoner.logs.sources import Cells, Codes
from reasoner.logs.values import UNKNOWN
from reasoner.run import checkpoint
from reasoner.series import Series

OPEN = np.iinfo(np.int64).min

Reading = Literal["samples", "events", "intervals", "on-periods"]
"""On-periods are intervals in which a name is true, and outside which it is false."""


@dataclass(frozen=True)
class Observations:
    """Columns with an entry for each value in a log, unknown ones included, grouped by name."""

    names: list[str]
    labels: list[tuple[str, ...] | None]
    plain: Bools
    """For each name, whether the log itself writes it as a Boolean."""
    codes: Cells
    """Indices into `names`."""
    values: Codes
    states: Codes
    """The values before any `read` test. Those of an amount are unknown."""
    starts: Ints
    ends: Ints
    """`OPEN` for an interval that has not ended."""
    lines: Ints

    def select(self, which: Bools | Ints) -> "Observations":
        """Return some of the entries, or all in another order."""
        starts = self.starts[which]
        return replace(
            self,
            codes=self.codes[which],
            values=self.values[which],
            states=self.states[which],
            starts=starts,
            ends=starts if self.ends is self.starts else self.ends[which],
            lines=self.lines[which],
        )

    def same_name(self) -> Bools:
        """Tell for each entry but the first whether it is on the name of the one before."""
        same: Bools = self.codes[1:] == self.codes[:-1]
        return same


@dataclass(frozen=True)
class TableLog:
    """A log that has been read: the `Log` of `reasoner.series`."""

    file: str
    stamps: Stamps
    summary: str
    notices: Sequence[str]
    reading: Reading
    observations: Observations
    """Sorted by name, then by time."""

    def series(self, step: int) -> list[Series]:
        """Return the observations by name, given the raw length of a step in the whole input."""
        checkpoint(f"reading {self.file}")
        found, latest = self.observations, self.stamps.latest
        if self.reading == "events":
            # A skipped row may fall between two steps, or after the last good one.
            ends = np.where(found.same_name(), found.starts[1:] - 1, latest)
            lengths = np.minimum(np.append(ends, latest), latest) - found.starts
            found = replace(found, ends=found.starts + lengths // step * step)
        elif self.reading != "samples":
            ends = np.maximum(found.starts, found.ends - step)
            found = replace(found, ends=np.where(found.ends == OPEN, latest, ends))
        if not (known := found.values < UNKNOWN).all():
            found = found.select(known)
        series = self._split(found)
        if self.reading == "on-periods":
            series = (_false_between(periods, self.stamps, step) for periods in series)
        return sorted(series, key=lambda one: one.name)

    def _split(self, found: Observations) -> Iterator[Series]:
        codes = np.arange(len(found.names) + 1, dtype=found.codes.dtype)
        bounds = np.searchsorted(found.codes, codes).tolist()
        for name, labels, first, last in zip(found.names, found.labels, bounds, bounds[1:]):
            if first < last:
                rows = slice(first, last)
                columns = found.starts[rows], found.ends[rows], found.values[rows]
                sampled = self.reading == "samples"
                yield Series(name, self.file, *columns, found.lines[rows], labels, sampled)


def _false_between(periods: Series, stamps: Stamps, step: int) -> Series:
    """Add a false stretch, on a neighbouring row's line, wherever no period covers the span."""
    checkpoint()
    # Gap i lies before period i, and the last one after them all.
    covered = np.append(stamps.earliest - step, np.maximum.accumulate(periods.ends))
    gap_ends = np.append(periods.starts - step, stamps.latest)
    gaps = np.flatnonzero(covered < gap_ends)
    return periods._replace(
        starts=np.insert(periods.starts, gaps, covered[gaps] + step),
        ends=np.insert(periods.ends, gaps, gap_ends[gaps]),
        values=np.insert(periods.values, gaps, 0),
        lines=np.insert(periods.lines, gaps, periods.lines.take(gaps, mode="clip")),
    )
