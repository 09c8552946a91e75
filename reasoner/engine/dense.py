"""Sum a model in which nearly every combination of the open values occurs.

A diagram would spend most of its time and memory on naming the states. Here a message is a plain
array with an axis for each node that still matters, and a few layers are one matrix product.
Only some messages are kept, and those in between are worked out again.

>>> from reasoner.model.model import Clauses, Factors, Nodes
>>> nodes = Nodes(np.full(2, 2), np.full(2, 0b11), np.arange(2), np.arange(2))
>>> either = Clauses.of(np.array([[0, 1]]), np.array([[0b10, 0b10]]))
>>> coins = Factors.of(np.array([[0], [1]]), nodes.sizes, np.array([0, 0]))
>>> DensePosterior(Blocks(Model(nodes, either, coins)), np.log([0.5, 0.5])).marginals.round(3)
array([0.333, 0.667, 0.333, 0.667])
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Bools, Floats, Ints, bounds, groups, tally
from reasoner.engine.layout import MAX_CELLS, Layout, TooWide, last_uses
from reasoner.engine.order import narrow_order
from reasoner.engine.posterior import CellPosterior, Sample, require_precision
from reasoner.model.model import Model
from reasoner.run import checkpoint

MAX_ENTRIES = 2**22
"""In one message."""
MAX_WORK = 2**31
"""Entries in the messages of all layers together."""

_MAX_NODES = 2**16
_FUSED = 2**10  # Cells, up to which consecutive layers share one table.
_STRIP = 128
_STORED = 2**23  # Entries that are kept of the messages in each direction.
_RANGE = 600  # The logarithm of the largest ratio that floats are trusted with.


class _Block(NamedTuple):
    """Consecutive layers, whose joint table has four axes.

    Those are for the earlier nodes that it reads and that stay open, its own that stay open, the
    earlier ones that close here, and its own that close here.
    """

    first: int
    before: tuple[int, ...]
    """The shape of the message that enters it."""
    axes: tuple[int, ...]
    """The order into which that message is put: those that stay, those that close, the rest."""
    shape: tuple[int, int, int, int]
    cells: Ints
    """For each layer, its cell in each joint cell that the clauses allow."""
    allowed: Bools


class Blocks(Layout):
    """A model's layers in blocks. Raises `TooWide`."""

    def __init__(self, model: Model) -> None:
        if len(model.linked) > _MAX_NODES:
            raise TooWide
        orders = model.nodes.ranks.argsort(), narrow_order(model)
        order = min(orders, key=lambda own: _entries(model, own).sum())
        entries = _entries(model, order)
        if entries.max() > MAX_ENTRIES * 1.001 or entries.sum() > MAX_WORK:
            raise TooWide
        super().__init__(model, order)
        self._sizes: list[int] = model.nodes.sizes[order].tolist()
        self._last: list[int] = last_uses(model, self.position).tolist()
        self._ending = dict(self._clauses())
        self.blocks = list(self._blocks())

    def _clauses(self) -> Iterator[tuple[int, list[list[tuple[int, int]]]]]:
        """Yield the clauses that end in each layer, as layers and masks."""
        clauses, nodes, masks = self.model.clauses.select(~self.model.clauses.stepwise).literals
        layers, ending = self.position[nodes], defaultdict(list)
        for _, rows in groups(clauses):
            literals = list(zip(layers[rows].tolist(), masks[rows].tolist()))
            ending[max(literals)[0]].append(literals)
        yield from ending.items()

    def _volume(self, layers: Sequence[int] | set[int]) -> int:
        return math.prod(map(self._sizes.__getitem__, layers))

    def _blocks(self) -> Iterator[_Block]:
        live, first = list[int](), 0
        while first < len(self._sizes):
            checkpoint()
            read, stop = set[int](), first
            while stop < len(self._sizes):
                more = read.union([stop], self.contexts.get(stop, ()))
                more.update(layer for own in self._ending.get(stop, ()) for layer, _ in own)
                if self._volume(more) > (_FUSED if read else MAX_CELLS):
                    break
                read, stop = more, stop + 1
            if not read:
                raise TooWide
            stay, own, close, brief = kinds = [
                [i for i in sorted(read) if (i < first, self._last[i] >= stop) == kind]
                for kind in ((True, True), (False, True), (True, False), (False, False))
            ]
            rest = [layer for layer in live if layer not in read]
            yield _Block(
                first,
                tuple(map(self._sizes.__getitem__, live)),
                tuple(map(live.index, stay + close + rest)),
                (self._volume(stay), self._volume(own), self._volume(close), self._volume(brief)),
                *self._joint([layer for kind in kinds for layer in kind], range(first, stop)),
            )
            live, first = stay + own + rest, stop

    def _joint(self, axes: list[int], layers: range) -> tuple[Ints, Bools]:
        """Return these layers' cells in a joint table, and which of its cells are allowed."""
        shape = [self._sizes[axis] for axis in axes]
        values = dict(zip(axes, np.indices(shape, sparse=True)))
        allowed, cells = np.ones(shape, np.bool_), np.empty((len(layers), *shape), np.int64)
        for row, layer in zip(cells, layers):
            allowed &= self.model.nodes.domains[self.order[layer]] >> values[layer] & 1 == 1
            for clause in self._ending.get(layer, ()):
                allowed &= sum(mask >> values[axis] & 1 for axis, mask in clause) > 0
            cell = np.zeros((), np.int64)
            for axis in (*self.contexts.get(layer, ()), layer):
                cell = cell * self._sizes[axis] + values[axis]
            row[...] = self.starts[layer] + cell
        return cells[:, allowed], allowed.ravel()


def _entries(model: Model, order: Ints) -> Floats:
    """Return the size of the message after each layer."""
    bits = np.log2(model.nodes.sizes[order])
    closed = tally(last_uses(model, order.argsort()), bits, len(order))
    entries: Floats = np.exp2((bits - closed).cumsum().clip(max=900))
    return entries


def _strips(message: Floats) -> Floats:
    """View a stack of long matrices in strips.

    Products of those fit the cache, and are too small for BLAS to share among threads, which on a
    busy machine takes ten times as long.
    """
    stack, rows, length = message.shape
    width = next(own for own in range(min(length, _STRIP), 0, -1) if length % own == 0)
    return message.reshape(stack, rows, -1, width).swapaxes(1, 2)


def _times(matrices: Floats, message: Floats) -> Floats:
    product = np.empty((*matrices.shape[:2], message.shape[2]))
    np.matmul(matrices[:, None], _strips(message), out=_strips(product))
    return product


class DensePosterior(CellPosterior):
    """Raises `TooWide` if the weights are too far apart for floats, or if they are all 0."""

    def __init__(self, layout: Blocks, weights: Floats) -> None:
        super().__init__(layout, weights)
        self._blocks = blocks = layout.blocks
        self._firsts = np.array([block.first for block in blocks])
        entries = bounds(np.array([math.prod(block.before) for block in blocks]))
        self._stride = min(math.ceil(entries[-1] / _STORED), math.isqrt(len(blocks)))
        self._weights: list[Floats] = []
        """Those of each block's allowed cells, scaled so that the messages stay near 1."""
        self._above: dict[int, Floats] = {}
        above, self.log_total, forgets = np.ones(1), 0.0, weights.min() > -math.inf
        for i, block in enumerate(blocks):
            logs = self.tables[block.cells].sum(axis=0)
            possible, mass = logs[logs > -math.inf], above.sum()
            if not (len(possible) and mass) or np.ptp(possible) > _RANGE:
                raise TooWide
            self.log_total += possible.max() + math.log(mass)
            self._weights.append(np.exp(logs - possible.max()) / mass)
            if i % self._stride == 0:
                self._above[i] = above
            above = self._forward(i, above)
            if not forgets:
                require_precision(above)
        if not above.item():
            raise TooWide
        self.log_total += math.log(above.item())
        self._below = {len(blocks): 1 / above.ravel()}
        self._cells = self._backwards()

    def _table(self, i: int, kept: Bools | bool = True) -> Floats:
        block = self._blocks[i]
        table = np.zeros(len(block.allowed))
        table[block.allowed] = self._weights[i] * kept
        return table.reshape(block.shape)

    def _entering(self, i: int, above: Floats) -> Floats:
        _, before, axes, (stay, _, close, _), *_ = self._blocks[i]
        return above.reshape(before).transpose(axes).reshape(stay, close, -1)

    def _forward(self, i: int, above: Floats, kept: Bools | bool = True) -> Floats:
        checkpoint()
        return _times(self._table(i, kept).sum(axis=3), self._entering(i, above))

    def _in_reverse(self) -> Iterator[tuple[int, Floats]]:
        """Yield each block, from the last, with the message that enters it."""
        for start in reversed(self._above):
            entering = [self._entering(start, self._above[start])]
            for i in range(start + 1, min(start + self._stride, len(self._blocks))):
                above = _times(self._table(i - 1).sum(axis=3), entering[-1])
                entering.append(self._entering(i, above))
            while entering:
                checkpoint()
                yield start + len(entering) - 1, entering.pop()

    def _backwards(self) -> Floats:
        """Return the probability of each cell, and keep some of the backward messages."""
        cells, below = np.zeros(len(self.tables)), self._below[len(self._blocks)]
        for i, entering in self._in_reverse():
            block, table = self._blocks[i], self._table(i)
            below = below.reshape(*block.shape[:2], -1)
            both = (_strips(below) @ _strips(entering).swapaxes(2, 3)).sum(axis=1)
            joint = table * both[..., None]
            np.add.at(cells, block.cells, joint.ravel()[block.allowed][None])
            below = _times(table.sum(axis=3).swapaxes(1, 2), below)
            below = below.reshape([block.before[axis] for axis in block.axes])
            below = below.transpose(np.argsort(block.axes).tolist()).ravel()
            if not below.max() < math.exp(_RANGE):  # What underflowed may have mattered.
                raise TooWide
            if i in self._above:
                self._below[i] = below
        return cells

    def sample(self, count: int, rng: "np.random.Generator") -> Sample:
        layout, sizes = self._layout, self.model.nodes.sizes
        values, states = np.empty((len(sizes), count), np.uint8), np.zeros(count, np.int64)
        for i, entering in self._in_reverse():
            first, before, axes, shape, cells, allowed = self._blocks[i]
            stay, own, rest = np.unravel_index(states, (*shape[:2], entering.shape[2]))
            ways = self._table(i)[stay, own] * entering[stay, :, rest][..., None]
            ways = ways.reshape(count, -1).cumsum(axis=1)
            drawn = (ways <= rng.random((count, 1)) * ways[:, -1:]).sum(axis=1)
            close, brief = np.divmod(drawn, shape[3])
            chosen = (allowed.cumsum() - 1)[np.ravel_multi_index((stay, own, close, brief), shape)]
            layers = np.arange(first, first + len(cells))
            nodes = layout.order[layers]
            values[nodes] = (cells[:, chosen] - layout.starts[layers, None]) % sizes[nodes, None]
            places = np.arange(entering.size).reshape(before).transpose(axes)
            states = places.reshape(entering.shape)[stay, close, rest]
        return Sample(np.arange(len(sizes)), values)

    @property
    def cells(self) -> Floats:
        return self._cells

    def avoiding(self, cells: Ints) -> float:
        first, last = (self._firsts.searchsorted(self._layers_of(cells), "right") - 1).tolist()
        barred = np.zeros(len(self.tables), np.bool_)
        barred[cells] = True
        i = first - first % self._stride
        above = self._above[i]
        while i <= last or i not in self._below:
            above = self._forward(i, above, ~barred[self._blocks[i].cells].any(axis=0))
            i += 1
        return min(1.0, float(np.einsum("i,i", above.ravel(), self._below[i])))
