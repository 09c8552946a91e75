"""Each variable's relevant times and forced values, put together only when looked at."""

from collections.abc import Sequence
from functools import cached_property
from typing import overload

import numpy as np

from reasoner.arrays import groups, take
from reasoner.model.model import lowest, single
from reasoner.results.explanations import Track
from reasoner.temporal.histories import Histories


class Tracks(Sequence[Track]):
    """A track for each variable that has a point."""

    def __init__(self, histories: Histories) -> None:
        self._points, self._clock = histories.points, histories.scenario.clock
        self._names, self._values = (
            histories.scenario.symbols.names,
            histories.scenario.symbols.values,
        )
        self._domains = histories.domains[: len(self._points.times)]

    @cached_property
    def _tracks(self) -> list[Track]:
        real = ~self._points.standing_in
        points, domains = take(self._points, real), self._domains[real]
        moments = list(map(self._clock.moment, points.times.tolist()))
        forced = np.where(single(domains), lowest(domains), -1).tolist()
        held = np.roll(points.held, -1)
        covered = (held | np.roll(self._points.standing_in, -1)[real]).tolist()
        tracks = []
        for variable, rows in groups(points.variables):
            own, values = slice(rows[0], rows[-1] + 1), (*self._values[variable], None)
            columns = (
                moments[own],
                [values[x] for x in forced[own]],
                held[own].tolist(),
                covered[own],
            )
            tracks.append(Track(self._names[variable], *map(tuple, columns)))
        return tracks

    def __len__(self) -> int:
        return len(self._tracks)

    @overload
    def __getitem__(self, index: int) -> Track: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Track]: ...
    def __getitem__(self, index: int | slice) -> Track | Sequence[Track]:
        return self._tracks[index]
