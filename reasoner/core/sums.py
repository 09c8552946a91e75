"""Exact weighted sums over the models of a diagram, in logarithms.

A model weighs the product, over the pairs `(x, y)`, of `exp(weights[pair, x holds, y holds])`.

>>> from reasoner.core.parts import TRUE, Problem
>>> either = Diagram(Problem(3, ((2, 3),), ((TRUE, 2), (TRUE, 3))))
>>> sums = Sums(either, np.log(np.full((2, 2, 2), 0.5)))
>>> round(math.exp(sums.log_total), 3), round(sums.both(2, -3), 3)
(0.75, 0.333)
"""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from reasoner.core.bits import Floats, Ints
from reasoner.core.diagram import Diagram
from reasoner.core.parts import FALSE, TRUE
from reasoner.core.run import checkpoint

UNKNOWN = -1
"""In a partial assignment, beside 0 and 1."""

_LOWEST = -1e300  # Stands in for the logarithm of 0 where that is subtracted.


def log_sum(log_weights: Floats) -> float:
    """Return the logarithm of a sum of exponentials."""
    top = log_weights.max(initial=-math.inf)
    return float(top + math.log(np.exp(log_weights - top).sum())) if top > -math.inf else -math.inf


def backwards(
    diagram: Diagram, tables: Floats, combine: Callable[[Floats, Floats], Floats]
) -> list[Floats]:
    """Return, for each layer and state, the sum or the best of the ways to go on from there."""
    layers = diagram.layers
    alive = not layers or layers[-1].target.max() > 0
    below = np.array([tables[-1, 0], -math.inf] if alive else [-math.inf])
    values = [below]
    for (target, code), table in zip(reversed(layers), tables[-2::-1]):
        edges = below[target]
        edges += table[code]
        below = combine(edges[0], edges[1])
        values.append(below)
    checkpoint()
    return values[::-1]


class Sums:
    """The total weight, from one pass backwards, and every marginal, from one more forwards."""

    def __init__(self, diagram: Diagram, weights: Floats) -> None:
        self.diagram = diagram
        self.weights = weights
        self._tables = diagram.tables(weights)
        self._below = backwards(diagram, self._tables, np.logaddexp)
        self.log_total = float(self._below[0][0])

    def _flow(self, place: int, above: Floats) -> Floats:
        """Share out the probabilities of a layer's states among its edges."""
        target, code = self.diagram.layers[place]
        flow: Floats = self._below[place + 1][target]
        flow += self._tables[place][code]
        flow -= np.maximum(self._below[place], _LOWEST)
        np.exp(flow, out=flow)
        flow *= above
        return flow

    def _arrive(self, place: int, flow: Floats) -> Floats:
        return _tally(self.diagram.layers[place].target, flow, len(self._below[place + 1]))

    @cached_property
    def _forwards(self) -> tuple[list[Floats], Floats]:
        """The probability of each state, and of each code, on each layer."""
        above = [np.array([1.0, 0.0])]
        codes = np.zeros((len(self._tables), 8))
        codes[-1, 0] = 1
        for place, layer in enumerate(self.diagram.layers):
            flow = self._flow(place, above[-1])
            codes[place] = _tally(layer.code, flow, 8)
            above.append(self._arrive(place, flow))
        checkpoint()
        return above, codes / codes.sum(axis=1, keepdims=True)

    @cached_property
    def marginals(self) -> Floats:
        """For each variable, the probabilities that it is false and that it is true."""
        codes = self._forwards[1]
        by_value: Floats = codes.reshape(-1, 4, 2).sum(axis=1)[self.diagram.position]
        by_value[TRUE] = 0, 1
        return np.minimum(by_value, 1)

    @cached_property
    def pair_marginals(self) -> Floats:
        """For each pair, the probability of each entry of its table."""
        codes = self._forwards[1][self.diagram.pair_layers]
        entries = self.diagram.pair_entries + 4 * np.arange(len(codes))[:, None]
        return np.minimum(_tally(entries, codes, 4 * len(codes)), 1).reshape(-1, 2, 2)

    def both(self, x: int, y: int) -> float:
        """Return the probability that two literals hold together."""
        position = self.diagram.position
        x, y = sorted((x, y), key=lambda literal: position[abs(literal)])
        if abs(x) == TRUE:
            return 0.0 if x == FALSE else float(self.marginals[abs(y), int(y > 0)])
        first, last = position[abs(x)], position[abs(y)]
        flow = self._flow(first, self._forwards[0][first])
        flow[int(x < 0)] = 0
        for place in range(first, last):
            flow = self._flow(place + 1, self._arrive(place, flow))
        return min(1.0, float(flow[int(y > 0)].sum()))

    def given(self, assignments: NDArray[np.int8], unknown_weights: Floats) -> Floats:
        """Return the log-weight of the completions of each column of partial assignments.

        Where a variable is `UNKNOWN`, its pairs weigh by `unknown_weights`. All assignments go
        through the diagram together, each in only the states that it can reach.
        """
        tables = np.stack([self._tables, self.diagram.tables(unknown_weights)], axis=1)
        count = assignments.shape[1]
        owner, state, weight = np.arange(count), np.zeros(count, np.int64), np.zeros(count)
        merged = count
        for place, (target, code) in enumerate(self.diagram.layers):
            checkpoint()
            known = assignments[self.diagram.order[place]][owner]
            free = np.flatnonzero(known == UNKNOWN)
            source = np.concatenate([np.arange(len(owner)), free])
            value = np.concatenate([known != 0, np.zeros(len(free), np.bool_)])
            edge = value * target.shape[1] + state[source]
            table = code.ravel()[edge] + 8 * (known == UNKNOWN)[source]
            state = target.ravel()[edge].astype(np.int64, copy=False)
            weight = weight[source] + tables[place].ravel()[table]
            alive = np.flatnonzero(weight + self._below[place + 1][state] > -math.inf)
            owner, state, weight = owner[source[alive]], state[alive], weight[alive]
            if len(owner) > 2 * merged:
                width = len(self._below[place + 1])
                keys, weight = merge(owner * width + state, weight)
                (owner, state), merged = np.divmod(keys, width), len(keys)
        totals = np.full(count, -math.inf)
        owner, weight = merge(owner, weight)
        totals[owner] = weight + self._tables[-1, 0]
        return totals


def merge(keys: Ints, log_weights: Floats) -> tuple[Ints, Floats]:
    """Return the distinct keys, and the logarithm of the sum of the weights of each."""
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return keys[order[starts]], np.logaddexp.reduceat(log_weights[order], starts)


def _tally(bins: NDArray[np.integer], amounts: Floats, size: int) -> Floats:
    return np.bincount(bins.ravel(), amounts.ravel(), size).astype(np.float64, copy=False)
