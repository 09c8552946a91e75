"""Compile a problem into a layered decision diagram, whose paths are its models.

Variables are set one by one. A *state* is all that the future needs to know of the past: a bit for
each rest of a clause that is still owed, and a bit for each value that a pair still waits for. Only
states that occur are kept, so 100 exclusive hypotheses need 101 states and not 2^100. The cost is
the number of variables times the number of states, whatever the number of models.

>>> Diagram(Problem(4, ((2, 3), (-3, -4)))).count()
4
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from heapq import heappop, heappush
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reasoner.core.bits import Floats, Ints
from reasoner.core.order import narrow_order
from reasoner.core.parts import TRUE, Problem
from reasoner.core.run import checkpoint

MAX_WIDTH = 2**18
"""States in one layer."""
MAX_STATES = 2**25
"""States in all layers, beyond the first `_NARROW` of each."""

_NARROW = 128
_BIG_INTEGER_COST = 16  # A state of over 63 bits is a Python integer, and counts this many times.
_END = 0  # The empty rest of a clause.


class TooWide(Exception):
    """The diagram would have too many states."""


class Layer(NamedTuple):
    """The edges for one variable, indexed by its value and by the state. The last state is dead."""

    target: NDArray[np.integer[Any]]
    code: NDArray[np.integer[Any]]
    """The variable's value, plus 2 and 4 for the values of its earlier partners in pairs."""


class _Effect(NamedTuple):
    """What giving the variable one value does to the bits of a state."""

    possible: bool
    fatal: int
    kept: int
    raised: int
    moved: tuple[tuple[int, int], ...]


_Step = tuple[_Effect, _Effect, tuple[int, ...]]  # For false, for true, and the partners' bits.


class Diagram:
    """The models of a problem in which no variable is paired with more than two others."""

    def __init__(self, problem: Problem, suggested: Sequence[int] = ()) -> None:
        self.problem = problem
        self.order = narrow_order(problem, suggested or range(2, problem.size + 1))
        self.position = [-1] * (problem.size + 1)
        for place, variable in enumerate(self.order):
            self.position[variable] = place
        partners = self._index_pairs()
        self.layers = list(_layers(_steps(problem, self.position, partners)))

    def _index_pairs(self) -> dict[int, list[int]]:
        """Note which entry of each pair's table each code selects, and return earlier partners."""
        position = self.position
        partners: dict[int, list[int]] = {}
        layers, kinds = [], []
        for x, y in self.problem.pairs:
            at_x, at_y = position[abs(x)], position[abs(y)]
            early, late = (at_x, at_y) if at_x < at_y else (at_y, at_x)
            source = _CONSTANT if early < 0 else 0
            if 0 <= early < late:
                known = partners.setdefault(late, [])
                if early not in known:
                    known.append(early)
                source = 1 + known.index(early)
            own = _CONSTANT if late < 0 else 0
            of_x, of_y = (source, own) if at_x < at_y else (own, source)
            layers.append(late)
            kinds.append(16 * of_x + 8 * (x < 0) + 2 * of_y + (y < 0))
        self.pair_layers: Ints = np.array(layers, np.int64)
        self.pair_entries = _ENTRIES[kinds]
        return partners

    def tables(self, weights: Floats) -> Floats:
        """Sum the pairs' 2x2 tables into a log-weight for each layer and code.

        A last row takes the pairs of two constants.
        """
        tables = np.zeros((len(self.layers) + 1, 8))
        rows = np.arange(len(weights))[:, None]
        np.add.at(tables, self.pair_layers, weights.reshape(-1, 4)[rows, self.pair_entries])
        return tables

    def count(self) -> int:
        """Return the number of models."""
        below = np.array([1, 0], object)
        for layer in reversed(self.layers):
            below = below[layer.target[0]] + below[layer.target[1]]
        return int(below[0])


# A literal reads bit 0, 1 or 2 of the code, or is a constant; and it may be negated.
_CONSTANT = 3
_TRUTH = np.array([(np.arange(8, 16) >> bit & 1) ^ sign for bit in range(4) for sign in (0, 1)])
_ENTRIES = (2 * _TRUTH[:, None] + _TRUTH[None, :]).reshape(64, 8).astype(np.int8)


def _steps(
    problem: Problem, position: Sequence[int], partners: dict[int, list[int]]
) -> Iterator[_Step]:
    """Say, for each variable in turn, how it changes a state."""
    # Clauses that end alike share a *rest*: a falsifying value, and the rest after that.
    rests: dict[tuple[int, int], int] = {}
    opening: dict[int, list[tuple[int, int]]] = defaultdict(list)
    going_on: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
    for clause in problem.clauses:
        *later, first = sorted([2 * position[abs(x)] + (x < 0) for x in clause], reverse=True)
        rest = _END
        for head in later:
            if (head, rest) not in rests:
                rests[head, rest] = len(rests) + 1
                going_on[head >> 1].append((len(rests), head & 1, rest))
            rest = rests[head, rest]
        opening[first >> 1].append((first & 1, rest))
    last_use = {early: late for late in sorted(partners) for early in partners[late]}

    bits: dict[int, int] = {}  # For each rest, and for the complement of each awaited position.
    spare: list[int] = []
    fresh = (1 << i for i in count())

    def bit(key: int) -> int:
        if key not in bits:
            bits[key] = heappop(spare) if spare else next(fresh)
        return bits[key]

    live = 0
    for place in range(problem.size - TRUE):
        possible, fatal, cleared, raised = [True, True], [0, 0], [0, 0], [0, 0]
        moved: tuple[list[tuple[int, int]], ...] = ([], [])
        earlier = partners.get(place, ())
        context = tuple([bits[~early] for early in earlier])
        freed = [bits.pop(~early) for early in earlier if last_use[early] == place]
        for rest, value, following in going_on.pop(place, ()):
            owed = bits.pop(rest)
            if following != _END and following not in bits:
                bits[following] = owed
                cleared[1 - value] |= owed
                continue
            freed.append(owed)
            if following == _END:
                fatal[value] |= owed
            else:
                moved[value].append((owed, bits[following]))
        for old in freed:
            heappush(spare, old)
        if place in last_use:  # First, so that a chain keeps its bit and steps recur.
            raised[1] |= bit(~place)
        for value, following in opening.pop(place, ()):
            if following == _END:
                possible[value] = False
            else:
                raised[value] |= bit(following)
        kept = live & ~sum(freed)
        live = kept | raised[0] | raised[1]
        yield (
            _Effect(possible[0], fatal[0], kept ^ cleared[0], raised[0], tuple(moved[0])),
            _Effect(possible[1], fatal[1], kept ^ cleared[1], raised[1], tuple(moved[1])),
            context,
        )


def _layers(steps: Iterator[_Step]) -> Iterator[Layer]:
    states: NDArray[Any] = np.zeros(1, np.int64)
    big, total = False, 0
    for step in steps:
        if not big and (step[0].raised | step[1].raised) >> 63:
            big, states = True, states.astype(object)
        if big or len(states) > _NARROW:
            checkpoint()
            layer, states = _advance(states, step)
            width = len(states) * (_BIG_INTEGER_COST if big else 1)
            total += max(0, width - _NARROW)
            if width > MAX_WIDTH or total > MAX_STATES:
                raise TooWide
        else:
            layer, states = _advance_remembered(states.tobytes(), step)
        yield layer


@lru_cache(maxsize=8192)
def _advance_remembered(states: bytes, step: _Step) -> tuple[Layer, NDArray[Any]]:
    return _advance(np.frombuffer(states, np.int64), step)


def _advance(states: NDArray[Any], step: _Step) -> tuple[Layer, NDArray[Any]]:
    """Return the edges out of these states, and the states that they reach."""
    width = len(states)
    reached = np.full((2, width + 1), -1, states.dtype)
    for row, (possible, fatal, kept, raised, moved) in zip(reached, step[:2]):
        if possible:
            after = states & kept | raised
            for old, new in moved:
                after[states & old != 0] |= new
            if fatal:
                after[states & fatal != 0] = -1
            row[:width] = after
    index = np.int64 if width <= 2**12 else np.int32  # NumPy indexes faster with its own integers.
    code = np.zeros((2, width + 1), index if width <= 2**12 else np.int8)
    code[1] = 1
    for bit, worth in zip(step[2], (2, 4)):
        code[:, :width] += (states & bit != 0) * worth
    ordered = np.sort(reached, axis=None)
    following = ordered[1:][ordered[1:] != ordered[:-1]]
    if 0 < len(following) <= _NARROW and following[-1] < min(_NARROW, 4 * len(following)):
        # A few states that never occur do no harm, and make this layer one that recurs.
        following = np.arange(1 << int(following[-1]).bit_length()).astype(states.dtype)
    target = following.searchsorted(reached).astype(index, copy=False)
    target[reached < 0] = len(following)
    return Layer(target, code), following
