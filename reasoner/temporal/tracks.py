"""What a picture shows of each variable and each noisy log, put together only when looked at."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import overload

import numpy as np

from grammar.syntax import ATOM, NOT
from reasoner.arrays import groups, take
from reasoner.model.model import lowest, single
from reasoner.model.scenario import Scenario
from reasoner.results.explanations import Reading, Track
from reasoner.temporal.findings import Findings
from reasoner.temporal.histories import Histories


class Tracks(Sequence[Track]):
    """A track for each variable that has a point."""

    def __init__(self, histories: Histories, findings: Findings | None) -> None:
        self._points, self._clock = histories.points, histories.scenario.clock
        symbols, self._hidden = histories.scenario.symbols, histories.hidden
        self._names, self._values = symbols.names, symbols.values
        self._domains = histories.domains[: len(self._points.times)]
        self._posterior = findings and (
            findings.histories.points,
            findings.starts,
            findings.marginals,
        )

    def _chances(self, variable: int, times: Sequence[int]) -> list[tuple[float, ...] | None]:
        if not self._posterior:
            return [None] * len(times)
        points, starts, marginals = self._posterior
        own = points.of(variable)
        at = own.start + points.times[own.start : own.stop].searchsorted(times)
        rows = marginals[starts[at, None] + np.arange(len(self._values[variable]))]
        rows[points.times[at] != times] = math.nan
        return [None if math.isnan(row[0]) else tuple(row) for row in rows.tolist()]

    @cached_property
    def _tracks(self) -> list[Track]:
        real = ~(self._points.standing_in | self._hidden)
        points, domains = take(self._points, real), self._domains[real]
        times = points.times.tolist()
        moments = list(map(self._clock.moment, times))
        forced = np.where(single(domains), lowest(domains), -1).tolist()
        held = np.roll(points.held, -1)
        covered = (held | np.roll(self._points.standing_in, -1)[real]).tolist()
        tracks = []
        for variable, rows in groups(points.variables):
            own, labels = slice(rows[0], rows[-1] + 1), self._values[variable]
            values = [labels[x] if x >= 0 else None for x in forced[own]]
            track = Track(
                self._names[variable],
                tuple(moments[own]),
                tuple(values),
                tuple(held[own].tolist()),
                tuple(covered[own]),
                tuple(self._chances(variable, times[own])),
                labels,
            )
            tracks.append(track)
        return tracks

    def __len__(self) -> int:
        return len(self._tracks)

    @overload
    def __getitem__(self, index: int) -> Track: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Track]: ...
    def __getitem__(self, index: int | slice) -> Track | Sequence[Track]:
        return self._tracks[index]


class ReadingsByName(Mapping[str, Sequence[Reading]]):
    """The readings of each name: noisy rows, and `@` statements of a single value."""

    def __init__(self, scenario: Scenario, findings: Findings | None) -> None:
        symbols = scenario.symbols
        self._readings, self._clock = scenario.readings, scenario.clock
        self._symbols, self._rows = symbols, scenario.rows
        self._wrong = None if findings is None else findings.wrong

    @cached_property
    def _by_name(self) -> dict[str, list[Reading]]:
        symbols, moment, first = self._symbols, self._clock.moment, 0
        found: dict[str, list[Reading]] = defaultdict(list)
        for block, sensors, _ in self._readings:
            count = len(block.rows)
            wrong = (
                np.full(count, math.nan)
                if self._wrong is None
                else self._wrong[first : first + count]
            )
            first += count
            if block.shape != (ATOM,) or block.stamped[0].shape not in ((ATOM,), (ATOM, NOT)):
                continue
            starts, ends, shape, atoms = block.stamped[0]
            columns = starts, ends, atoms[:, 0] ^ (NOT in shape), wrong, block.rows, sensors
            for start, end, atom, chance, row, sensor in zip(*(own.tolist() for own in columns)):
                symbol, mask = symbols.subjects[atom], symbols.masks[atom]
                if sensor < 0:  # It says that there is no glitch, in a row of another name.
                    series, i = self._rows.locate(row)
                    symbol, mask = symbols.index[series.name], 1 << series.values.item(i)
                if mask.bit_count() == 1:
                    value = symbols.values[symbol][mask.bit_length() - 1]
                    reading = Reading(
                        moment(start), moment(end), value, None if math.isnan(chance) else chance
                    )
                    found[symbols.names[symbol]].append(reading)
        return {name: sorted(found[name], key=lambda own: own.start) for name in sorted(found)}

    def __getitem__(self, name: str) -> Sequence[Reading]:
        return self._by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)
