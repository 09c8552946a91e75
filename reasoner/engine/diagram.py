"""Compile a model into a layered decision diagram, whose paths are its solutions.

Nodes are set one by one, a *layer* each. A *state* is all that the future needs to know of the
past: a bit for each rest of a clause that is still owed, and the bits of each value that a factor
or a default still waits for. Only states that occur are kept, so 100 exclusive hypotheses need 101
states and not 2^100. The cost is the nodes times the states, whatever the number of solutions.
An edge names a cell of its layer's table, so new weights need no new diagram.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from heapq import heappop, heappush
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reasoner.arrays import Floats, Ints
from reasoner.engine.layout import Layout, TooWide
from reasoner.engine.order import narrow_order
from reasoner.engine.simplify import beginning
from reasoner.model.model import Model
from reasoner.run import checkpoint

MAX_WIDTH = 2**18
"""States in one layer, unless its table has more cells than that."""
MAX_STATES = 2**25
"""States in all layers, beyond the first `_NARROW` of each."""
BIG_INTEGER_COST = 16
"""A state of over 63 bits is a Python integer, and counts this many times."""

States = NDArray[Any]
START: States = np.zeros(1, np.int64)

_NARROW = 128  # States, up to which a layer is remembered in case it recurs.
_LONG = 2**16  # Nodes, past which a look at the first few may spare ordering them all.
_END = 0  # The empty rest of a clause, and its bit.


class Layer(NamedTuple):
    """The edges for one node, indexed by its value and by the state. The last state is dead."""

    target: NDArray[np.integer[Any]]
    cell: NDArray[np.integer[Any]]


class Step(NamedTuple):
    """What setting one node does to the bits of a state."""

    size: int
    domain: int
    kept: int
    """The bits that it leaves alone."""
    context: tuple[tuple[tuple[int, ...], int], ...]
    """The bits and the size of each earlier node in its table."""
    remembered: tuple[int, ...]
    """The bits that take its value."""
    owed: tuple[tuple[int, int, int], ...]
    """For each rest that starts here: its bit, the mask that settles it, and the next rest's."""
    opened: tuple[tuple[int, int], ...]
    """The same for each clause that starts here, which has no bit yet."""
    big: bool
    """The states before it or after it may have over 63 bits."""


def compile_diagram(model: Model, most: int = MAX_STATES) -> "Diagram | None":
    """Return the diagram of a model's solutions, unless it is too wide."""
    try:
        if len(model.linked) > _LONG:
            Diagram(beginning(model, _LONG // 16), most=most)
        return Diagram(model, most=most)
    except TooWide:
        return None


class Diagram(Layout):
    """The solutions of a simplified model, whether or not they obey its stepwise clauses."""

    boosts: Mapping[int, Floats] = {}
    """For some layers, a log-weight by which each state stands for others too, in sums."""

    def __init__(self, model: Model, order: Ints | None = None, most: int = MAX_STATES) -> None:
        self._most = most
        super().__init__(model, narrow_order(model) if order is None else order)
        self.layers = self._layers(_steps(model, self.order, self.position, self.contexts))

    def _layers(self, steps: Iterator[Step]) -> list[Layer]:
        widest = max(MAX_WIDTH, 2 * np.diff(self.starts).max(initial=0))
        layers, states, total = [], START, 0
        for step in steps:
            if len(states) * step.size > 4 * widest:
                raise TooWide
            layer, states = advance(states, step)
            layers.append(layer)
            if (width := len(states) * (BIG_INTEGER_COST if step.big else 1)) > _NARROW:
                total += (width - _NARROW) * step.size // 2
                if width > widest or total > self._most:
                    raise TooWide
        return layers


def _rests(
    model: Model, position: Ints
) -> tuple[dict[int, list[tuple[int, int]]], dict[int, list[tuple[int, int, int]]]]:
    """Number the rests of clauses, which those that end alike share.

    Return by layer the clauses that start there, as a mask and the rest after it, and likewise the
    rests, each led by its own number.
    """
    clauses, nodes, masks = model.clauses.literals
    order = np.lexsort((-position[nodes], clauses))
    order = order[~model.clauses.stepwise[clauses]]
    first = np.append(clauses[order[1:]] != clauses[order[:-1]], True)
    rests: dict[tuple[int, int, int], int] = {}
    opened: dict[int, list[tuple[int, int]]] = defaultdict(list)
    owed: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
    rest = _END
    for layer, mask, opens in zip(
        position[nodes[order]].tolist(), masks[order].tolist(), first.tolist()
    ):
        if opens:
            opened[layer].append((mask, rest))
            rest = _END
        elif (layer, mask, rest) in rests:
            rest = rests[layer, mask, rest]
        else:
            owed[layer].append((len(rests) + 1, mask, rest))
            rests[layer, mask, rest] = rest = len(rests) + 1
    return opened, owed


def _steps(
    model: Model, order: Ints, position: Ints, contexts: dict[int, list[int]]
) -> Iterator[Step]:
    """Say, for each node in turn, how it changes a state."""
    opening, owing = _rests(model, position)
    last_use = {earlier: layer for layer, context in contexts.items() for earlier in context}
    sizes: Sequence[int] = model.nodes.sizes[order].tolist()
    rest_bits, value_bits = {_END: _END}, dict[int, tuple[tuple[int, ...], int]]()
    spare: list[int] = []
    fresh = (1 << i for i in count())
    live = 0

    def bit() -> int:
        return heappop(spare) if spare else next(fresh)

    for layer, domain in enumerate(model.nodes.domains[order].tolist()):
        context, freed, owed, opened, before = [], list[int](), [], [], live
        for earlier in contexts.get(layer, ()):
            context.append(value_bits[earlier])
            if last_use[earlier] == layer:
                freed += value_bits.pop(earlier)[0]
        for rest, mask, following in owing.pop(layer, ()):
            own = rest_bits.pop(rest)
            if following in rest_bits:
                freed.append(own)
            live &= ~own
            owed.append((own, mask, rest_bits.setdefault(following, own)))
        for old in freed:
            heappush(spare, old)
            live &= ~old
        kept, size = live, sizes[layer]
        remembered: tuple[int, ...] = ()
        if layer in last_use:  # First, so that a chain keeps its bits and steps recur.
            remembered = (
                (bit(),) if size == 2 else tuple([bit() for _ in range((size - 1).bit_length())])
            )
            value_bits[layer] = remembered, size
            live |= sum(remembered)
        for mask, following in opening.pop(layer, ()):
            if following not in rest_bits:
                rest_bits[following] = bit()
            opened.append((mask, rest_bits[following]))
            live |= rest_bits[following]
        for _, _, following in owed:
            live |= following
        big = (before | live) >> 63 > 0
        yield Step(size, domain, kept, tuple(context), remembered, tuple(owed), tuple(opened), big)


def advance(states: States, step: Step) -> tuple[Layer, States]:
    """Return the edges out of these states, and the states that they reach, in order."""
    states = states.astype(object if step.big else np.int64, copy=False)
    if step.big or len(states) > _NARROW:
        checkpoint()
        return _advance(states, step)
    return _advance_remembered(states.tobytes(), step)


@lru_cache(maxsize=8192)
def _advance_remembered(states: bytes, step: Step) -> tuple[Layer, States]:
    return _advance(np.frombuffer(states, np.int64), step)


def _advance(states: States, step: Step) -> tuple[Layer, States]:
    width = len(states)
    reached = np.full((step.size, width + 1), -1, states.dtype)
    for value in range(step.size):
        unsettled = [following for mask, following in step.opened if not mask >> value & 1]
        if step.domain >> value & 1 and _END not in unsettled:
            reached[value, :width] = _after(states, step, value, unsettled)
    index = np.int64 if width <= 2**12 else np.int32  # NumPy indexes faster with its own integers.
    context: NDArray[Any] = np.zeros(width + 1, index)
    for bits, size in step.context:
        digits = sum((states & bit != 0) << i for i, bit in enumerate(bits))
        context[:width] = context[:width] * size + np.minimum(digits, size - 1)
    cell = context * step.size + np.arange(step.size, dtype=index)[:, None]
    if index is np.int32:
        cell = cell.astype(np.min_scalar_type(-cell.max() - 1))
    ordered = np.sort(reached, axis=None)
    following = ordered[1:][ordered[1:] != ordered[:-1]]
    if 0 < len(following) <= _NARROW and following[-1] < min(_NARROW, 4 * len(following)):
        # A few states that never occur do no harm, and make this layer one that recurs.
        following = np.arange(1 << int(following[-1]).bit_length()).astype(states.dtype)
    target = following.searchsorted(reached).astype(index, copy=False)
    target[reached < 0] = len(following)
    return Layer(target, cell), following


def _after(states: States, step: Step, value: int, opened: list[int]) -> NDArray[Any]:
    """Return the states once the node has this value, with -1 for those that it kills."""
    kept, fatal, raised = step.kept, 0, 0
    for bit in opened + [bit for i, bit in enumerate(step.remembered) if value >> i & 1]:
        raised |= bit
    moved = []
    for own, mask, following in step.owed:
        if mask >> value & 1:
            continue
        if following == _END:
            fatal |= own
        elif following == own:
            kept |= own
        else:
            moved.append((own, following))
    after: NDArray[Any] = states & kept | raised
    for old, new in moved:
        after[states & old != 0] |= new
    if fatal:
        after[states & fatal != 0] = -1
    return after
