"""Compile a model into a layered decision diagram, whose paths are its solutions.

Nodes are set one by one, a *layer* each. A *state* is all that the future needs to know of the
past: a bit for each rest of a clause that is still owed, and the bits of each value that a factor
or a default still waits for. Only states that occur are kept, so 100 exclusive hypotheses need 101
states and not 2^100. The cost is the nodes times the states, whatever the number of solutions.

Each layer has a table, with a *cell* for each value of its node and of the earlier ones that its
factors read. An edge names its cell, so new weights need new tables but no new diagram.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from heapq import heappop, heappush
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reasoner.arrays import Floats, Ints, bounds, ramp, ranges, tally
from reasoner.engine.order import narrow_order
from reasoner.model.model import KNOWN, Model, lookups, row_major
from reasoner.run import checkpoint

MAX_WIDTH = 2**18
"""States in one layer, unless its table has more cells than that."""
MAX_CELLS = 2**22
"""In one layer's table."""
MAX_STATES = 2**25
"""States in all layers, beyond the first `_NARROW` of each."""

_NARROW = 128  # States, up to which a layer is remembered in case it recurs.
_BIG_INTEGER_COST = 16  # A state of over 63 bits is a Python integer, and counts this many times.
_END = 0  # The empty rest of a clause, and its bit.


class Layer(NamedTuple):
    """The edges for one node, indexed by its value and by the state. The last state is dead."""

    target: NDArray[np.integer[Any]]
    cell: NDArray[np.integer[Any]]


class _Step(NamedTuple):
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


class _TooWide(Exception):
    """The diagram would have too many states."""


def compile_diagram(model: Model) -> "Diagram | None":
    """Return the diagram of a model's solutions, unless it is too wide."""
    try:
        return Diagram(model)
    except _TooWide:
        return None


class Diagram:
    """The solutions of a simplified model, whether or not they obey its stepwise clauses."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.order = narrow_order(model)
        """The node of each layer."""
        size = len(self.order)
        self.position: Ints = np.empty(size, np.int64)
        self.position[self.order] = own = np.arange(size)

        scopes, linked = model.factors.scopes, model.linked.nonzero()[0]
        scoped = self.position[scopes.nodes]
        self._factor_layers = np.zeros(len(model.factors.offsets), np.int64)
        np.maximum.at(self._factor_layers, scopes.factors, scoped)
        x, y = self.position[linked - 1], self.position[linked]
        read = self._factor_layers[scopes.factors] * size + scoped
        links = np.maximum(x, y) * size + np.minimum(x, y)
        self._axes = np.unique(np.concatenate([read, links, own * (size + 1)]))
        layers, members = np.divmod(self._axes, max(size, 1))
        sizes = model.nodes.sizes[self.order[members]]
        if tally(layers, np.log2(sizes), size).max(initial=0) > np.log2(MAX_CELLS) + 1e-9:
            raise _TooWide
        self._places, cells = row_major(layers, sizes, size)
        self.starts = bounds(cells)
        """Where each layer's table starts among all cells."""

        contexts: dict[int, list[int]] = defaultdict(list)
        for layer, member in zip(layers.tolist(), members.tolist()):
            if member != layer:
                contexts[layer].append(member)
        width = max(MAX_WIDTH, 2 * cells.max(initial=0))
        self.layers = list(_layers(_steps(model, self.order, self.position, contexts), width))

    def _place(self, layers: Ints, nodes: Ints) -> Ints:
        """Return the stride of each node in a layer's table."""
        return self._places[
            self._axes.searchsorted(layers * len(self.order) + self.position[nodes])
        ]

    def _cells(self, layers: Ints) -> tuple[Ints, Ints]:
        counts = self.starts[layers + 1] - self.starts[layers]
        return ranges(self.starts[layers], counts), counts

    @cached_property
    def reads(self) -> tuple[Ints, Ints]:
        """Each cell with each weight that it takes, in two columns."""
        factors = self.model.factors
        places = self._place(self._factor_layers[factors.scopes.factors], factors.scopes.nodes)
        cells, counts = self._cells(self._factor_layers)
        return cells, lookups(factors, self.model.nodes.sizes, places, counts)

    @cached_property
    def breaks(self) -> tuple[Ints, Ints]:
        """Each cell with each default that it gives up, in two columns."""
        values, before, after, _, ids = self.model.defaults
        position = np.append(self.position, -1)
        layers = np.maximum(position[before], position[after])
        # Go through only the cells where `before` has the value, or there would be k^3 of them.
        sizes = np.append(self.model.nodes.sizes, 1)
        counts = (self.starts[layers + 1] - self.starts[layers]) // sizes[before]
        owners, rest = np.arange(len(ids)).repeat(counts), ramp(counts)
        had, has = (
            self._place(layers, np.where(nodes == KNOWN, other, nodes))[owners]
            for nodes, other in ((before, after), (after, before))
        )
        value, size = values[owners], sizes[before][owners]
        cell = (rest // had * size + value % size) * had + rest % had
        broken = (after[owners] == KNOWN) | (cell // has % sizes[after][owners] != value)
        return (cell + self.starts[layers][owners])[broken], owners[broken]

    def tables(self, weights: Floats) -> Floats:
        """Return the log-weight of every cell, given the factors' weights."""
        return tally(self.reads[0], weights[self.reads[1]], self.starts[-1])

    def default_tables(self, log_weights: Floats) -> Floats:
        """Return the log-weight of every cell, given one for giving up each default."""
        return tally(self.breaks[0], log_weights[self.breaks[1]], self.starts[-1])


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
) -> Iterator[_Step]:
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
        context, freed, owed, opened = [], list[int](), [], []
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
        yield _Step(size, domain, kept, tuple(context), remembered, tuple(owed), tuple(opened))


def _layers(steps: Iterator[_Step], max_width: int) -> Iterator[Layer]:
    states: NDArray[Any] = np.zeros(1, np.int64)
    big, total = False, 0
    for step in steps:
        if not big and max([0, *step.remembered, *[bit for _, bit in step.opened]]) >> 63:
            big, states = True, states.astype(object)
        if big or len(states) > _NARROW:
            checkpoint()
            if len(states) * step.size > 4 * max_width:
                raise _TooWide
            layer, states = _advance(states, step)
            width = len(states) * (_BIG_INTEGER_COST if big else 1)
            total += max(0, width - _NARROW) * step.size // 2
            if width > max_width or total > MAX_STATES:
                raise _TooWide
        else:
            layer, states = _advance_remembered(states.tobytes(), step)
        yield layer


@lru_cache(maxsize=8192)
def _advance_remembered(states: bytes, step: _Step) -> tuple[Layer, NDArray[Any]]:
    return _advance(np.frombuffer(states, np.int64), step)


def _advance(states: NDArray[Any], step: _Step) -> tuple[Layer, NDArray[Any]]:
    """Return the edges out of these states, and the states that they reach."""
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


def _after(states: NDArray[Any], step: _Step, value: int, opened: list[int]) -> NDArray[Any]:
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
