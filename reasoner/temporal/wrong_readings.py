"""The readings that are likelier wrong than right, each put into words only when looked at."""

import copy
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import overload

import numpy as np

from reasoner.arrays import NO_INTS, Bools, Floats, Ints, bounds, groups
from reasoner.model.scenario import Scenario
from reasoner.results.explanations import WrongReading


class WrongReadings(Sequence[WrongReading]):
    """In time order, and at one time by place. It equals a tuple of the same."""

    def __init__(self, scenario: Scenario, chances: Floats, exact: Bools) -> None:
        """The arrays have the probability that each reading is wrong, and whether that is exact."""
        self._blocks, self._clock = [own.block for own in scenario.readings], scenario.clock
        self._firsts = bounds(np.array([len(block.rows) for block in self._blocks], np.int64))
        shown = {hidden: name for name, hidden in scenario.rows.hidden.items()}
        self._names = [*(shown.get(name, name) for name in scenario.symbols.names), None]
        self._subjects = np.array(scenario.symbols.subjects, np.int64)
        self._chances, self._exact = chances, exact

        numbers, times = (chances > 0.5 + 1e-9).nonzero()[0], [NO_INTS]
        for i, rows in self._by_block(numbers):
            own = numbers[rows] - self._firsts[i]
            starts = [column.starts[own] for column in self._blocks[i].stamped]
            times.append(np.min(starts or [0 * own], axis=0))
        order = np.concatenate(times).argsort(kind="stable")
        self.numbers, self._times = numbers[order], np.concatenate(times)[order]
        """Among all of the scenario's readings."""

    def _by_block(self, numbers: Ints) -> Iterator[tuple[int, Ints]]:
        return groups(self._firsts.searchsorted(numbers, "right") - 1)

    def some(self, rows: Ints | slice) -> "WrongReadings":
        """Return those with these places among `numbers`, which ascend."""
        other = copy.copy(self)
        other.numbers, other._times = self.numbers[rows], self._times[rows]
        vars(other).pop("_all", None)
        return other

    @cached_property
    def _all(self) -> tuple[WrongReading, ...]:
        found: list[WrongReading] = []
        for i, rows in self._by_block(self.numbers):
            block, numbers = self._blocks[i], self.numbers[rows]
            own = block.select(numbers - self._firsts[i])
            about = self._subjects[own.atoms()]
            one = about.max(axis=1, initial=-1)
            one[(about != one[:, None]).any(axis=1)] = -1
            found += map(
                WrongReading,
                map(self._clock.moment, self._times[rows].tolist()),
                map(own.locate, own.rows.tolist()),
                map(self._names.__getitem__, one.tolist()),
                self._chances[numbers].tolist(),
                self._exact[numbers].tolist(),
            )
        return tuple(sorted(found, key=lambda own: own[:2]))

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[WrongReading]:
        return iter(self._all)

    @overload
    def __getitem__(self, index: int) -> WrongReading: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[WrongReading]: ...

    def __getitem__(self, index: int | slice) -> WrongReading | Sequence[WrongReading]:
        wanted = range(len(self))[index]
        if isinstance(wanted, range) and wanted.step == 1 and 0 < wanted.stop < len(self):
            # A report shows the first few, which takes only those up to their last time.
            stop = self._times.searchsorted(self._times[wanted.stop - 1], "right")
            return self.some(slice(stop))._all[wanted.start : wanted.stop]
        return self._all[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, tuple | WrongReadings) and self._all == tuple(other)

    def __hash__(self) -> int:
        return hash(self._all)

    def __repr__(self) -> str:
        return repr(self._all)
