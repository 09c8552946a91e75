"""Lay a model's weights out along an order of its nodes, one *layer* for each.

A layer has a table, with a *cell* for each value of its node and of the earlier ones that its
factors and defaults read. Whatever sums the model reads cells, so new weights need only new tables.
"""

from collections import defaultdict
from functools import cached_property

import numpy as np

from reasoner.arrays import Floats, Ints, bounds, ramp, ranges, tally, unique
from reasoner.model.model import KNOWN, Model, lookups, row_major

MAX_CELLS = 2**22
"""In one layer's table."""


class TooWide(Exception):
    """Too many values would be open at once."""


class Layout:
    """The tables of a simplified model."""

    def __init__(self, model: Model, order: Ints) -> None:
        self.model, self.order = model, order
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
        self._keys = unique(np.concatenate([read, links, own * (size + 1)]))
        layers, members = np.divmod(self._keys, max(size, 1))
        sizes = model.nodes.sizes[self.order[members]]
        if tally(layers, np.log2(sizes), size).max(initial=0) > np.log2(MAX_CELLS) + 1e-9:
            raise TooWide
        self._places, cells = row_major(layers, sizes, size)
        self.starts = bounds(cells)
        """Where each layer's table starts among all cells."""

        self.axes = layers, members, self._places
        """Of all tables: each one's layer, the layer whose value it takes, and its stride."""

    @cached_property
    def contexts(self) -> dict[int, list[int]]:
        """The earlier layers in each layer's table, which has an axis for each and then its own."""
        contexts = defaultdict(list)
        for layer, member in zip(self.axes[0].tolist(), self.axes[1].tolist()):
            if member != layer:
                contexts[layer].append(member)
        return contexts

    def _place(self, layers: Ints, nodes: Ints) -> Ints:
        """Return the stride of each node in a layer's table."""
        return self._places[
            self._keys.searchsorted(layers * len(self.order) + self.position[nodes])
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


def last_uses(model: Model, position: Ints) -> Ints:
    """Return, for each layer, the last one that reads its value."""
    last = np.arange(len(position))
    linked, clauses = model.linked.nonzero()[0], model.clauses.select(~model.clauses.stepwise)
    links = np.tile(np.arange(len(linked)), 2), np.append(linked - 1, linked)
    for owners, nodes in (links, clauses.literals[:2], model.factors.scopes[:2]):
        ends = np.zeros(owners.max(initial=0) + 1, np.int64)
        np.maximum.at(ends, owners, position[nodes])
        np.maximum.at(last, position[nodes], ends[owners])
    return last
