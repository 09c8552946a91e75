"""Observations as numbers, in columns. A log's rows are observations like any other."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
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
            if (integers := _integers(column)) is not None:
                earliest, latest = int(integers.min()), int(integers.max())
                yield Stamps("integer", earliest, latest, observations.places[0])
            else:
                rows = dict(zip(reversed(column), range(len(column) - 1, -1, -1)))
                for row in sorted(rows.values()):
                    yield Stamps.of(column[row], observations.places[row])


def _integers(column: Sequence[Time]) -> Ints | None:
    """Return some times as an array, unless any is on a clock."""
    try:
        return np.fromiter(column, np.int64, len(column))
    except (TypeError, ValueError):
        return None


class Numberer:
    """Turns parsed observations into blocks."""

    def __init__(self, symbols: Symbols, clock: Clock) -> None:
        self._symbols, self._clock = symbols, clock
        self._atoms = symbols.booleans()
        self._steps: dict[Time, int] = {}

    def block(self, observations: Observations) -> Block:
        """Return the block of these observations."""
        places, stamped = observations.places, []
        for starts, ends, shape, columns in observations.stamped:
            check_counters(shape, partial(places.__getitem__, 0))
            first = self._times(starts, places)
            last = first if ends is starts else self._times(ends, places)
            atoms = self.atoms(list(chain.from_iterable(columns)), places)
            matrix = np.array(atoms, np.int64).reshape(len(columns), len(places)).T
            stamped.append(StampedColumn(first, last, shape, matrix))
        check_counters(observations.shape, partial(places.__getitem__, 0))
        return Block(observations.shape, stamped, np.arange(len(places)), places.__getitem__)

    def atoms(self, atoms: Sequence[Atom], places: Sequence[Place]) -> list[int]:
        """Return the numbers of some columns of atoms, end to end, whose rows have these places."""
        try:
            return list(map(self._atoms.__getitem__, atoms))
        except KeyError:
            fresh = [atom for atom in dict.fromkeys(atoms) if atom not in self._atoms]

        def place(atom: Atom) -> Place:
            return places[atoms.index(atom) % len(places)]

        self._atoms |= {atom: self._symbols.atom(atom, partial(place, atom)) for atom in fresh}
        return self.atoms(atoms, places)

    def _times(self, column: Sequence[Time], places: Sequence[Place]) -> Ints:
        if not self._clock.continuous and (integers := _integers(column)) is not None:
            return integers
        for time, row in dict(zip(column, range(len(column)))).items():
            if time not in self._steps:
                self._steps[time] = self._clock.steps(time, places[row])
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
