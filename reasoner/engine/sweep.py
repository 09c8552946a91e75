"""One pass through a diagram, over a semiring: a total weight, a best weight or a count.

A second pass, forwards, turns the sums into every marginal: the forward-backward algorithm.

>>> from reasoner.model.model import Clauses, Factors, Model, Nodes
>>> nodes = Nodes(np.full(2, 2), np.full(2, 0b11), np.arange(2), np.arange(2))
>>> either = Clauses.of(np.array([[0, 1]]), np.array([[0b10, 0b10]]))
>>> coins = Factors.of(np.array([[0], [1]]), nodes.sizes, np.array([0, 0]))
>>> diagram = Diagram(Model(nodes, either, coins))
>>> posterior = DiagramPosterior(diagram, np.log([0.5, 0.5]))
>>> count(diagram), round(math.exp(posterior.log_total), 3), posterior.marginals.round(3).tolist()
(3, 0.75, [0.333, 0.667, 0.333, 0.667])
"""

import math
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reasoner.arrays import Bools, Floats, Ints, firsts, groups, tally
from reasoner.engine.diagram import Diagram
from reasoner.engine.posterior import CellPosterior, Sample
from reasoner.run import checkpoint

LOWEST = -1e300
"""Stands in for the logarithm of 0 where that is subtracted."""


class Semiring(NamedTuple):
    """How to combine the ways on from a state, and how to extend one by an edge."""

    add: np.ufunc
    multiply: np.ufunc
    one_and_zero: NDArray[Any]


SUM = Semiring(np.logaddexp, np.add, np.array([0, -math.inf]))
BEST = Semiring(np.maximum, np.add, np.array([0, -math.inf]))
COUNT = Semiring(np.add, np.multiply, np.array([1, 0], object))


def sweep(diagram: Diagram, tables: Floats | None, semiring: Semiring) -> Iterator[NDArray[Any]]:
    """Yield what the ways on from each state come to, from past the last layer to the first."""
    add, multiply, below = semiring
    if diagram.layers and not diagram.layers[-1].target.any():
        below = below[1:]  # Only the dead state is left.
    yield below
    layers, starts = diagram.layers, diagram.starts.tolist()
    boosts = diagram.boosts if semiring is SUM else {}
    for layer in reversed(range(len(layers))):
        target, cell = layers[layer]
        edges = (below + boosts[layer + 1] if layer + 1 in boosts else below)[target]
        if tables is not None:
            multiply(edges, tables[starts[layer] :][cell], edges)
        below = add(edges[0], edges[1]) if len(edges) == 2 else add.reduce(edges)
        yield below
    checkpoint()


def total(diagram: Diagram, tables: Floats | None, semiring: Semiring = SUM) -> Any:
    """Return what all solutions come to."""
    return deque(sweep(diagram, tables, semiring), 1)[0].item(0)


def count(diagram: Diagram) -> int:
    """Return the number of solutions."""
    return int(total(diagram, None, COUNT))


class DiagramPosterior(CellPosterior):
    """The distribution of a diagram's solutions under the weights of its factors."""

    def __init__(self, diagram: Diagram, weights: Floats) -> None:
        super().__init__(diagram, weights)
        self.diagram = diagram
        self._starts: list[int] = diagram.starts.tolist()
        self._below = list(sweep(diagram, self.tables, SUM))[::-1]
        self.log_total = float(self._below[0][0])

    def _shares(self, layer: int) -> Floats:
        """Return the probability of each edge of a layer, given its state."""
        target, cell = self.diagram.layers[layer]
        below, boosts = self._below[layer + 1], self.diagram.boosts
        shares: Floats = (below + boosts[layer + 1] if layer + 1 in boosts else below)[target]
        shares += self.tables[self._starts[layer] :][cell]
        shares -= np.maximum(self._below[layer], LOWEST)
        return np.exp(shares, shares)

    @cached_property
    def _forwards(self) -> tuple[list[Floats], Floats]:
        """The probability of each state of each layer, and of each cell."""
        above, starts = [np.array([1.0, 0.0])], self._starts
        cells = np.empty(len(self.tables))
        for layer, (target, cell) in enumerate(self.diagram.layers):
            flow = self._shares(layer)
            flow *= above[-1]
            flat = flow.ravel()
            start, stop = starts[layer], starts[layer + 1]
            cells[start:stop] = np.bincount(cell.ravel(), flat, stop - start)
            above.append(np.bincount(target.ravel(), flat, len(self._below[layer + 1])))
        checkpoint()
        totals = np.add.reduceat(cells, self.diagram.starts[:-1])
        return above, cells / totals.repeat(np.diff(self.diagram.starts))

    @cached_property
    def entropy(self) -> float:
        """The logarithm of the number of solutions that the distribution in effect rests on."""
        return self.log_total - float(self._forwards[1] @ np.maximum(self.tables, LOWEST))

    @property
    def cells(self) -> Floats:
        return self._forwards[1]

    @cached_property
    def _waists(self) -> Ints:
        """The first cell of each layer that has one state, and so is independent of all before."""
        return self.diagram.starts[np.array(list(map(len, self._below))) <= 2]

    def avoiding(self, cells: Ints) -> float:
        stretches = self._waists.searchsorted(cells, "right")
        if stretches.min() == stretches.max():
            return self._avoiding_nearby(cells)
        return math.prod(self._avoiding_nearby(cells[rows]) for _, rows in groups(stretches))

    def _avoiding_nearby(self, cells: Ints) -> float:
        first, last = self._layers_of(cells)
        above, start = self._forwards[0][first], self._starts[first]
        kept = np.ones(self._starts[last + 1] - start)
        kept[cells - start] = 0
        barring = set((self.diagram.starts.searchsorted(cells, "right") - 1).tolist())
        for layer in range(first, last + 1):
            (target, cell), flow = self.diagram.layers[layer], self._shares(layer) * above
            if layer in barring:
                flow *= kept[self._starts[layer] - start :][cell]
            above = tally(target, flow, len(self._below[layer + 1]))
        return min(1.0, float(above.sum()))

    def sample(self, count: int, rng: "np.random.Generator") -> Sample:
        values = np.empty((len(self.diagram.order), count), np.uint8)
        states = np.zeros(count, np.int64)
        for layer, node in enumerate(self.diagram.order.tolist()):
            shares = self._shares(layer).cumsum(axis=0)
            draws = rng.random(count) * shares[-1][states]
            values[node] = drawn = sum(own[states] <= draws for own in shares[:-1])
            states = self.diagram.layers[layer].target[drawn, states]
        checkpoint()
        return Sample(np.arange(len(values)), values)

    def within(self, allowed: Bools, masks: NDArray[np.integer[Any]]) -> Floats:
        """Return, for each column, the log-weight of the solutions that stay within it.

        They give up only `allowed` defaults, and each node is in its mask. All columns go through
        the diagram together, each in only the states that it can reach.
        """
        columns = masks.shape[1]
        owner, state, weight = np.arange(columns), np.zeros(columns, np.int64), np.zeros(columns)
        merged, breaks = columns, self._breaks
        for layer, (target, cell) in enumerate(self.diagram.layers):
            checkpoint()
            own = masks[self.diagram.order[layer]][owner]
            sources = [(own >> value & 1).nonzero()[0] for value in range(len(target))]
            edge = np.concatenate([state[s] + i * target.shape[1] for i, s in enumerate(sources)])
            source = np.concatenate(sources)
            owner, cells = owner[source], cell.ravel()[edge]
            state = target.ravel()[edge].astype(np.int64, copy=False)
            weight = weight[source] + self.tables[self._starts[layer] :][cells]
            alive = weight + self._below[layer + 1][state] > -math.inf
            for default, broken in breaks.get(layer, ()):
                alive &= allowed[default][owner] | ~broken[cells]
            kept = alive.nonzero()[0]
            owner, state, weight = owner[kept], state[kept], weight[kept]
            if len(owner) > 2 * merged:
                width = len(self._below[layer + 1])
                keys, weight = merge(owner * width + state, weight)
                (owner, state), merged = np.divmod(keys, width), len(keys)
        totals = np.full(columns, -math.inf)
        owner, weight = merge(owner, weight)
        totals[owner] = weight
        return totals

    @cached_property
    def _breaks(self) -> dict[int, list[tuple[int, Bools]]]:
        """By layer, each default of a link with the cells that give it up. Masks keep the rest."""
        cells, defaults = self.diagram.breaks
        _, before, after, _, _ = self.diagram.model.defaults
        links = np.minimum(before, after)[defaults] >= 0
        cells, found = cells[links], dict[int, list[tuple[int, Bools]]]()
        layers = self.diagram.starts.searchsorted(cells, "right") - 1
        for default, rows in groups(defaults[links]):
            layer = layers.item(rows[0])
            broken = np.zeros(self._starts[layer + 1] - self._starts[layer], np.bool_)
            broken[cells[rows] - self._starts[layer]] = True
            found.setdefault(layer, []).append((default, broken))
        return found


def merge(keys: Ints, log_weights: Floats) -> tuple[Ints, Floats]:
    """Return the distinct keys, and the logarithm of the sum of the weights of each."""
    order = keys.argsort(kind="stable")
    starts = firsts(keys[order]).nonzero()[0]
    return keys[order[starts]], np.logaddexp.reduceat(log_weights[order], starts)
