r"""Turn observations into the stretches of time over which they hold.

>>> from reasoner.logs.options import LogOptions
>>> from reasoner.logs.reader import read_log
>>> log = read_log("start,end,name\n2,5,fridge\n", "home.csv", LogOptions())
>>> (fridge,) = log.series(1)
>>> list(zip(fridge.starts, fridge.ends, fridge.values))
[(2, 4, True), (5, 5, False)]
"""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reasoner.clock import Stamps
from reasoner.logs.cells import Meaning
from reasoner.logs.observations import Observations
from reasoner.logs.table import Integers
from reasoner.run import checkpoint
from reasoner.series import Series

Reading = Literal["samples", "events", "intervals", "periods"]
"""Periods are intervals in which a name is true, and outside which it is false."""


@dataclass(frozen=True)
class TableLog:
    """A log that has been read: the `Log` of `reasoner.series`."""

    file: str
    stamps: Stamps
    notices: Sequence[str]
    reading: Reading
    observations: Observations
    """Sorted by name, then by time."""

    def series(self, step: int) -> list[Series]:
        """Return the observations by name, given the raw length of a step in the whole input."""
        checkpoint(f"reading {self.file}")
        found = self.observations
        if self.reading == "events":
            ends = np.where(found.same_name(), found.starts[1:] - step, self.stamps.latest)
            found = replace(found, ends=np.append(ends, self.stamps.latest))
        elif self.reading != "samples":
            found = replace(found, ends=np.maximum(found.starts, found.ends - step))
        if not (known := found.meanings <= Meaning.TRUE).all():
            found = found.select(known)
        series = self._split(found)
        if self.reading == "periods":
            series = (_false_between(periods, self.stamps, step) for periods in series)
        return sorted(series, key=lambda one: one.name)

    def _split(self, found: Observations) -> Iterator[Series]:
        starts, lines = found.starts, found.lines
        ends = starts if found.ends is found.starts else found.ends
        values = (found.meanings == Meaning.TRUE).view(np.uint8)
        first = 0
        for name, count in zip(found.names, np.bincount(found.codes).tolist()):
            rows = slice(first, first + count)
            first += count
            if count:
                own = starts[rows]  # Samples share one sequence for their starts and their ends.
                until = own if ends is starts else ends[rows]
                yield Series(name, self.file, own, until, values[rows], lines[rows])


def _packed(numbers: Integers) -> Sequence[int]:
    """Return Python integers, at 8 bytes each in place of a list's 40."""
    return array("q", numbers.tobytes())


def _false_between(periods: Series, stamps: Stamps, step: int) -> Series:
    """Add a false stretch, on a neighbouring row's line, wherever no period covers the span."""
    checkpoint()
    stretches = []
    uncovered = stamps.earliest
    for start, end, line in zip(periods.starts, periods.ends, periods.lines):
        if uncovered < start:
            stretches.append((uncovered, start - step, False, line))
        stretches.append((start, end, True, line))
        uncovered = max(uncovered, end + step)
    if uncovered <= stamps.latest:
        stretches.append((uncovered, stamps.latest, False, periods.lines[-1]))
    return Series(periods.name, periods.file, *map(np.array, zip(*stretches)))
