"""Observations as numbers, in columns. A log's rows are observations like any other."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from grammar import Place
from grammar.syntax import ATOM, Atom, Observations, Shape
from grammar.times import Time
from reasoner.arrays import Bools, Ints
from reasoner.clock import Clock, Stamps
from reasoner.errors import LimitError
from reasoner.model.symbols import Symbols

MAX_COUNTER = 200_000
"""For one `atleast`: its bound times the operands that may be false, which is its gates."""


class StampedColumn(NamedTuple):
    """A stamped formula in each row. Times are steps."""

    starts: Ints
    ends: Ints
    shape: Shape
    atoms: Ints
    """A row of atoms, as `Symbols` numbers them."""

    def select(self, rows: Ints | Bools) -> "StampedColumn":
        """Return some of the rows."""
        return StampedColumn(self.starts[rows], self.ends[rows], self.shape, self.atoms[rows])


class Block(NamedTuple):
    """Timed formulas of one shape."""

    shape: Shape
    stamped: Sequence[StampedColumn]
    rows: Ints
    """What `locate` knows each formula by."""
    locate: Callable[[int], Place]

    def place(self, row: int) -> Place:
        """Return where a formula was written."""
        return self.locate(self.rows.item(row))

    def select(self, rows: Ints | Bools) -> "Block":
        """Return some of the formulas."""
        stamped = [own.select(rows) for own in self.stamped]
        return Block(self.shape, stamped, self.rows[rows], self.locate)

    def times(self) -> Ints:
        """Return the last time that each formula speaks of."""
        last: Ints = np.max([0 * self.rows, *(own.ends for own in self.stamped)], axis=0)
        return last

    def atoms(self) -> Ints:
        """Return all atoms, a row for each formula."""
        none = np.zeros((len(self.rows), 0), np.int64)
        return np.concatenate([none, *(own.atoms for own in self.stamped)], axis=1)

    @classmethod
    def of_atoms(
        cls, starts: Ints, ends: Ints, atoms: Ints, locate: Callable[[int], Place]
    ) -> "Block":
        """Return a formula for each atom, which holds from its start to its end."""
        stamped = StampedColumn(starts, ends, (ATOM,), atoms[:, None])
        return cls((ATOM,), [stamped], np.arange(len(atoms)), locate)


class Readings(NamedTuple):
    """Formulas that may be wrong, each with its sensor and the value that this reported.

    One whose sensor is -1 has no weight of its own.
    """

    block: Block
    sensors: Ints
    reported: Ints


def stamps(observations: Observations) -> Iterator[Stamps]:
    """Yield what the clock needs to know of these observations."""
    for starts, ends, _, _ in observations.stamped:
        for column in (starts,) if ends is starts else (starts, ends):
            rows = dict(zip(reversed(column), range(len(column) - 1, -1, -1)))
            times = sorted(rows, key=rows.__getitem__)
            integers = [time for time in times if isinstance(time, int)]
            if len(integers) == len(times):
                yield Stamps("integer", min(integers), max(integers), observations.places[0])
            else:
                yield from (Stamps.of(time, observations.places[rows[time]]) for time in times)


class Numberer:
    """Turns parsed observations into blocks."""

    def __init__(self, symbols: Symbols, clock: Clock) -> None:
        self._symbols, self._clock = symbols, clock
        self._atoms: dict[Atom, int] = {}
        self._steps: dict[Time, int] = {}

    def block(self, observations: Observations) -> Block:
        """Return the block of these observations."""
        places, stamped = observations.places, []
        for starts, ends, shape, columns in observations.stamped:
            check_counters(shape, partial(places.__getitem__, 0))
            first = self._times(starts, places)
            last = first if ends is starts else self._times(ends, places)
            atoms = [self.atoms(column, places) for column in columns]
            matrix = np.array(atoms, np.int64).reshape(len(columns), len(places)).T
            stamped.append(StampedColumn(first, last, shape, matrix))
        check_counters(observations.shape, partial(places.__getitem__, 0))
        return Block(observations.shape, stamped, np.arange(len(places)), places.__getitem__)

    def atoms(self, column: Sequence[Atom], places: Sequence[Place]) -> list[int]:
        """Return the numbers of some atoms, each of which stands at its place."""
        for atom in dict.fromkeys(column):
            if atom not in self._atoms:
                self._atoms[atom] = self._symbols.atom(
                    atom,
                    lambda atom=atom: places[column.index(atom)],  # type: ignore[misc]
                )
        return list(map(self._atoms.__getitem__, column))

    def _times(self, column: Sequence[Time], places: Sequence[Place]) -> Ints:
        for time, row in dict(zip(column, range(len(column)))).items():
            if time not in self._steps:
                plain = isinstance(time, int) and not self._clock.continuous
                self._steps[time] = time if plain else self._clock.steps(time, places[row])  # type: ignore[assignment]
        return np.array(list(map(self._steps.__getitem__, column)), np.int64)


def check_counters(shape: Shape, place: Callable[[], Place]) -> None:
    """Refuse a count that would take too many gates."""
    for _, arity, bound in shape:
        if bound * (arity - bound) > MAX_COUNTER:
            raise LimitError(
                f"counting to {bound:,} among {arity:,} formulas takes more than "
                f"{MAX_COUNTER:,} gates",
                place(),
                "count within smaller groups",
            )


def in_order(blocks: Sequence[Block], symbols: Symbols) -> list[tuple[int, Ints]]:
    """Return the blocks, and the rows of each, in an order that the input's own cannot sway."""
    subjects, masks = np.array(symbols.subjects, np.int64), np.array(symbols.masks, np.int64)
    ordered = []
    for i, block in enumerate(blocks):
        atoms = block.atoms()
        times = [column for own in block.stamped for column in own[:2]]
        keys = np.vstack([0 * block.rows, *times, subjects[atoms].T, masks[atoms].T])
        rows = np.lexsort(keys[::-1]) if len(block.rows) > 1 else np.arange(len(block.rows))
        shapes = [own.shape for own in block.stamped]
        ordered.append(((block.shape, shapes, keys[:, rows[0]].tolist()), i, rows))
    return [(i, rows) for _, i, rows in sorted(ordered, key=lambda item: item[:2])]
