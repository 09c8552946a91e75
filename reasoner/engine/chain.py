"""The posterior of a part that is one long chain of nodes, by way of a hidden Markov model.

>>> from reasoner.model.model import Factors, Nodes
>>> nodes = Nodes(np.full(3, 2), np.full(3, 0b11), np.arange(3), np.arange(3))
>>> start = Factors.of(np.array([[0]]), nodes.sizes, np.array([0]))
>>> links = Factors.of(np.array([[0, 1], [1, 2]]), nodes.sizes, np.array([0, 0]))
>>> chain = Chain(Model(nodes, factors=Factors.join([start, links])))
>>> ChainPosterior(chain, np.log([0.9, 0.1, 0.5, 0.5])).marginals[::2].round(3).tolist()
[0.9, 0.86, 0.844]
"""

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from reasoner.arrays import Bools, Floats, Ints, firsts
from reasoner.engine.hmm import UNIFORM, Hmm, Smoother
from reasoner.engine.layout import TooWide
from reasoner.engine.posterior import Posterior, Sample
from reasoner.model.model import KNOWN, Evidence, Model
from reasoner.run import checkpoint


class Chain(Hmm):
    """A model with no clause, whose factors read one node or two in a row. Raises `TooWide`."""

    def __init__(self, model: Model) -> None:
        (factors, nodes, strides), offsets, _ = model.factors
        sizes, self.model = model.nodes.sizes, model
        count, size = len(sizes), sizes.item(0)
        if not model.clauses.stepwise.all() or (sizes != size).any():
            raise TooWide
        arity, first = np.bincount(factors, minlength=len(offsets)), firsts(factors).nonzero()[0]
        if arity.min() < 1 or arity.max() > 2:
            raise TooWide
        lone, pairs = first[arity == 1], first[arity == 2]
        in_a_row = np.array_equal(np.sort(nodes[pairs]), np.arange(count - 1))
        if not in_a_row or (nodes[pairs + 1] != nodes[pairs] + 1).any():
            raise TooWide
        if (strides[pairs] != size).any() or (strides[np.append(pairs + 1, lone)] != 1).any():
            raise TooWide
        links = np.full(count, UNIFORM)
        links[nodes[pairs + 1]] = offsets[arity == 2]
        evidence = Evidence(nodes[lone], offsets[arity == 1])
        super().__init__(size, links, evidence, model.nodes.domains)


class ChainPosterior(Posterior):
    """Raises `TooWide` if the weights are too far apart for floats, or if they are all 0."""

    def __init__(self, chain: Chain, weights: Floats) -> None:
        self.model, self._size, self._smoother = chain.model, chain.size, Smoother(chain, weights)
        # The first node has no link, and so got a uniform one.
        self.log_total = self._smoother.log_total + math.log(chain.size)

    @cached_property
    def _by_node(self) -> tuple[Floats, Floats]:
        marginals, lost = np.empty((2, len(self.model.linked), self._size))
        self._smoother.fill(marginals, lost)
        return marginals, lost

    @property
    def marginals(self) -> Floats:
        return self._by_node[0].ravel()

    @cached_property
    def default_marginals(self) -> Floats:
        (marginals, lost), (values, before, after, _, _) = self._by_node, self.model.defaults
        found: Floats = lost.ravel()[after * self._size + values]
        own = (before == KNOWN).nonzero()[0]
        found[own] = (marginals @ (1 - np.eye(self._size)))[after[own], values[own]]
        own = (after == KNOWN).nonzero()[0]
        found[own] = marginals[before[own], values[own]]
        return np.minimum(found, 1)

    def expected_reads(self) -> Floats:
        return self._smoother.expected_reads()

    def _within(self, first: int, allowed: Bools) -> float:
        """Return the probability that each step into some nodes is allowed, from this node on."""
        nodes = np.arange(first, first + len(allowed))
        chances = self._by_node[0][nodes[-1]]
        for table in (self._smoother.origins(nodes) * allowed)[::-1]:
            chances = table @ chances
        return min(1.0, float(chances.sum()))

    def all_of(self, literals: Iterable[tuple[int, int]]) -> float:
        if not (masks := dict(literals)):
            return 1.0
        first = min(masks)
        allowed = np.ones((max(masks) + 1 - first, 1, self._size), np.bool_)
        for node, mask in masks.items():
            allowed[node - first] = mask >> np.arange(self._size) & 1
        return self._within(first, allowed)

    def none_of(self, defaults: Ints, booleans: Iterable[int] = ()) -> float:
        values, before, after = (column[defaults] for column in self.model.defaults[:3])
        true, size = np.array(list(booleans), np.int64), self._size
        nodes = np.append(np.maximum(before, after), true)
        first, own = nodes.min(), np.arange(size) == values[:, None]
        had = own | (np.minimum(before, after) == KNOWN)[:, None]
        barred = had[:, :, None] & (own ^ (after != KNOWN)[:, None])[:, None]
        allowed = np.ones((nodes.max() + 1 - first, size, size), np.bool_)
        np.logical_and.at(allowed, nodes[: len(values)] - first, ~barred)
        allowed[true - first, :, 1:] = False
        return self._within(first, allowed)

    def sample(self, count: int, rng: "np.random.Generator") -> Sample:
        nodes = np.arange(len(self.model.linked))
        values, states = np.empty((len(nodes), count), np.uint8), np.zeros(count, np.int64)
        for own in np.array_split(nodes[::-1], self._smoother.hmm.blocks):
            checkpoint()
            shares = self._smoother.origins(np.minimum(own + 1, nodes[-1]))
            shares[own == nodes[-1]] = self._by_node[0][-1, :, None]
            bounds = shares.cumsum(axis=1)
            bounds = bounds[:, :-1] / np.maximum(bounds[:, -1:], 1e-300)
            for node, below, draws in zip(own.tolist(), bounds, rng.random((len(own), count))):
                values[node] = states = (below.take(states, axis=1) <= draws).sum(axis=0)
        return Sample(nodes, values)
