"""Sum a long hidden Markov chain, such as one noisy sensor, a thousand steps at a time.

Time is cut into blocks, which advance together on the last axis. A first pass multiplies out each
block's matrices. That gives the messages between the blocks, and from those the ones inside.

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
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reasoner.arrays import Bools, Floats, Ints, firsts, log, tally
from reasoner.engine.layout import TooWide
from reasoner.engine.posterior import Posterior, Sample, require_precision
from reasoner.model.model import KNOWN, Model
from reasoner.run import checkpoint

_VALUES = 16  # Past which a product of matrices costs more than a diagram's layer.
_RANGE = 100  # The logarithm of the largest ratio of two weights that is safe from underflow.


class Chain:
    """A model with no clause, whose factors read one node or two in a row. Raises `TooWide`."""

    def __init__(self, model: Model) -> None:
        (factors, nodes, strides), offsets, _ = model.factors
        sizes, self.model = model.nodes.sizes, model
        self.count, self.size = count, size = len(sizes), sizes.item(0)
        if not model.clauses.stepwise.all() or size > _VALUES or (sizes != size).any():
            raise TooWide
        arity, first = np.bincount(factors, minlength=len(offsets)), firsts(factors).nonzero()[0]
        if not np.isin(arity, (1, 2)).all():
            raise TooWide
        lone, pairs = first[arity == 1], first[arity == 2]
        in_a_row = np.array_equal(np.sort(nodes[pairs]), np.arange(count - 1))
        if not in_a_row or (nodes[pairs + 1] != nodes[pairs] + 1).any():
            raise TooWide
        if (strides[pairs] != size).any() or (strides[pairs + 1] != 1).any():
            raise TooWide
        self.lone = nodes[lone], offsets[arity == 1], strides[lone]
        """The node, the offset and the stride of each factor of one node."""
        self.links = np.zeros(count, np.int64)
        """The offset of the table that leads to each node but the first."""
        self.links[nodes[pairs + 1]] = offsets[arity == 2]


class ChainPosterior(Posterior):
    """Raises `TooWide` if the weights are too far apart for floats, or if they are all 0.

    Arrays go by step within a block, then by value, then by block.
    """

    def __init__(self, chain: Chain, weights: Floats) -> None:
        self.model, self._chain, self._size = chain.model, chain, len(weights)
        count, size = chain.count, chain.size
        self._steps = math.isqrt(count // 4) + 1
        self._blocks = -(-count // self._steps)
        if np.ptp(np.append(weights[weights > -math.inf], 0)) > _RANGE:
            raise TooWide
        # The first node, and the padding after the last, get a table that changes nothing.
        self._odds = np.append(np.exp(weights), np.eye(size))
        self._cells = np.arange(size * size).reshape(size, size, 1)
        self._offsets = self._in_blocks(np.append(len(weights), chain.links[1:]), len(weights))
        nodes, offsets, strides = chain.lone
        own = np.stack([tally(nodes, weights[offsets + strides * x], count) for x in range(size)])
        own[chain.model.nodes.domains >> np.arange(size)[:, None] & 1 == 0] = -math.inf
        tops = own.max(axis=0)
        if tops.min() == -math.inf:
            raise TooWide
        self._evidence = self._in_blocks(np.exp(own - tops), 1)
        self._forgets = bool(weights.min() > -math.inf)
        self.log_total = float(tops.sum()) + self._sweep()

    def _in_blocks(self, columns: NDArray[Any], padding: int) -> NDArray[Any]:
        padded = np.full((*columns.shape[:-1], self._blocks * self._steps), padding, columns.dtype)
        padded[..., : columns.shape[-1]] = columns
        return np.moveaxis(padded.reshape(*columns.shape[:-1], self._blocks, -1), -1, 0).copy()

    def _by_node(self, blocked: Floats) -> Floats:
        """Return a row for each node."""
        return np.moveaxis(blocked, -1, 0).reshape(-1, *blocked.shape[1:-1])[: self._chain.count]

    def _tables(self, step: int) -> Floats:
        tables: Floats = self._odds.take(self._cells + self._offsets[step]) * self._evidence[step]
        return tables

    def _scaled(self, message: Floats, axis: int) -> tuple[Floats, Floats]:
        """Return a message that adds up to 1 along an axis, unless to 0, and what it did."""
        totals = message.sum(axis=axis, keepdims=True)
        message /= np.maximum(totals, 1e-300)
        if not self._forgets:
            require_precision(message)
        return message, totals

    def _sweep(self) -> float:
        """Work out the messages after each step, and return the logarithm of the total."""
        size, blocks = self._chain.size, self._blocks
        across, scales = np.eye(size)[..., None].repeat(blocks, 2), np.zeros((size, 1, blocks))
        for step in range(self._steps):
            checkpoint()
            across, totals = self._scaled(np.einsum("ijb,jkb->ikb", across, self._tables(step)), 1)
            scales += log(totals)
        across = np.moveaxis(log(across) + scales, 2, 0)
        entering, leaving = np.zeros((2, blocks + 1, size))
        for i in range(blocks):
            entering[i + 1] = np.logaddexp.reduce(entering[i, :, None] + across[i], axis=0)
            leaving[-i - 2] = np.logaddexp.reduce(across[-i - 1] + leaving[-i - 1], axis=1)
        if (log_total := float(np.logaddexp.reduce(entering[-1]))) == -math.inf:
            raise TooWide

        def linear(ends: Floats) -> Floats:
            gaps = ends - ends.max(axis=1, keepdims=True)
            if not self._forgets and (np.isfinite(gaps) & (gaps < -5 * _RANGE)).any():
                raise TooWide
            return self._scaled(np.exp(gaps).T.copy(), 0)[0]

        self._above = np.empty((self._steps + 1, size, blocks))
        self._below = np.empty((self._steps, size, blocks))
        self._above[0], self._below[-1] = linear(entering[:-1]), linear(leaving[1:])
        for step in range(self._steps):
            checkpoint()
            onward = np.einsum("ib,ijb->jb", self._above[step], self._tables(step))
            self._above[step + 1] = self._scaled(onward, 0)[0]
            if later := self._steps - 1 - step:
                back = np.einsum("ijb,jb->ib", self._tables(later), self._below[later])
                self._below[later - 1] = self._scaled(back, 0)[0]
        return log_total

    def _pairs(self, step: int) -> Floats:
        """Return the probability of each two values across a step."""
        pairs: Floats = self._above[step, :, None] * self._tables(step) * self._below[step]
        pairs /= pairs.sum(axis=(0, 1))
        return pairs

    @cached_property
    def marginals(self) -> Floats:
        both = self._above[1:] * self._below
        both /= both.sum(axis=1, keepdims=True)
        return self._by_node(both).ravel()

    @cached_property
    def default_marginals(self) -> Floats:
        size, (values, before, after, _, _) = self._chain.size, self.model.defaults
        others = 1 - np.eye(size)
        leaving = [np.einsum("ijb,ij->ib", self._pairs(i), others) for i in range(self._steps)]
        found: Floats = self._by_node(np.stack(leaving)).ravel()[after * size + values]
        marginals = self.marginals.reshape(-1, size)
        own = (before == KNOWN).nonzero()[0]
        found[own] = np.einsum("ni,ij->nj", marginals, others)[after[own], values[own]]
        own = (after == KNOWN).nonzero()[0]
        found[own] = marginals[before[own], values[own]]
        return np.minimum(found, 1)

    def expected_reads(self) -> Floats:
        reads, (nodes, offsets, strides) = np.zeros(len(self._odds)), self._chain.lone
        for step in range(self._steps):
            np.add.at(reads, (self._cells + self._offsets[step]).ravel(), self._pairs(step).ravel())
        for x, own in enumerate(self.marginals.reshape(-1, self._chain.size).T):
            reads += tally(offsets + strides * x, own[nodes], len(reads))
        return reads[: self._size]

    def _onward(self, first: int, last: int) -> Floats:
        """Return the probability of each node's value, given that of the node before."""
        blocks, steps = np.divmod(np.arange(first, last + 1), self._steps)
        tables = self._odds[self._offsets[steps, blocks, None, None] + self._cells[..., 0]]
        tables *= (self._evidence[steps, :, blocks] * self._below[steps, :, blocks])[:, None]
        shares: Floats = tables / np.maximum(tables.sum(axis=2, keepdims=True), 1e-300)
        return shares

    def _within(self, first: int, allowed: Bools) -> float:
        """Return the probability that each step into some nodes is allowed, from this node on."""
        size, start = self._chain.size, max(0, first - 1)
        above = self.marginals[start * size : (start + 1) * size]
        steps = self._onward(first, first + len(allowed) - 1)
        if not first:
            steps[0] = np.eye(size)
        for table in steps * allowed:
            above = above @ table
        return min(1.0, float(above.sum()))

    def all_of(self, literals: Iterable[tuple[int, int]]) -> float:
        if not (masks := dict(literals)):
            return 1.0
        first, size = min(masks), self._chain.size
        allowed = np.ones((max(masks) + 1 - first, 1, size), np.bool_)
        for node, mask in masks.items():
            allowed[node - first] = mask >> np.arange(size) & 1
        return self._within(first, allowed)

    def none_of(self, defaults: Ints, booleans: Iterable[int] = ()) -> float:
        values, before, after = (column[defaults] for column in self.model.defaults[:3])
        true, size = np.array(list(booleans), np.int64), self._chain.size
        nodes = np.append(np.maximum(before, after), true)
        first, own = nodes.min(), np.arange(size) == values[:, None]
        had = own | (np.minimum(before, after) == KNOWN)[:, None]
        barred = had[:, :, None] & (own ^ (after != KNOWN)[:, None])[:, None]
        allowed = np.ones((nodes.max() + 1 - first, size, size), np.bool_)
        np.logical_and.at(allowed, nodes[: len(values)] - first, ~barred)
        allowed[true - first, :, 1:] = False
        return self._within(first, allowed)

    def sample(self, count: int, rng: "np.random.Generator") -> Sample:
        chain = self._chain
        values, states = np.empty((chain.count, count), np.uint8), np.zeros(count, np.int64)
        for first in range(0, chain.count, self._steps):
            checkpoint()
            shares = self._onward(first, min(first + self._steps, chain.count) - 1)
            if not first:
                shares[0] = self.marginals[: chain.size]
            bounds = shares.cumsum(axis=2).swapaxes(1, 2)
            bounds = bounds[:, :-1] / np.maximum(bounds[:, -1:], 1e-300)
            for node, (own, draws) in enumerate(
                zip(bounds, rng.random((len(bounds), count))), first
            ):
                values[node] = states = (own.take(states, axis=1) <= draws).sum(axis=0)
        return Sample(np.arange(chain.count), values)
