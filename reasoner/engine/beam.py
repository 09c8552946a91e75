"""A diagram that keeps only the states that are likeliest so far: a beam search.

Of the other states it keeps an even sample, which is weighed up to stand for them all. That is the
resampling of Fearnhead and Clifford, *On-line inference for hidden Markov models via particle
filters*, 2003.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from reasoner.arrays import Floats, Ints
from reasoner.engine.diagram import BIG_INTEGER_COST, START, Diagram, Layer, Step, advance
from reasoner.engine.layout import TooWide
from reasoner.model.model import Model

_UNDER_WAY = 0.2
_GOLDEN = 0.6180339887498949  # Its multiples spread evenly, and stand in for random numbers.


class Beam(Diagram):
    """At most `width` states in a layer. Raises `TooWide` past a `budget` of states in all."""

    def __init__(self, model: Model, weights: Floats, order: Ints, width: int, budget: int) -> None:
        self._weights, self._width, self._budget = weights, width, budget
        self.pruned = False
        """Some state that may occur was dropped."""
        self.states = 0
        self.boosts: dict[int, Floats] = {}
        super().__init__(model, order)

    @cached_property
    def _odds(self) -> Floats:
        """The weight of each cell, against the heaviest of its layer."""
        tables = self.tables(self._weights)
        tops = np.maximum.reduceat(tables, self.starts[:-1]).clip(min=-1e300)
        odds: Floats = np.exp(tables - tops.repeat(np.diff(self.starts)))
        return odds

    def _layers(self, steps: Iterator[Step]) -> list[Layer]:
        layers, states = list[Layer](), START
        above, weighed = np.array([1.0, 0.0]), 0  # The weights of the states after so many layers.
        for step in steps:
            layer, states = advance(states, step)
            layers.append(layer)
            self.states += len(states) * (BIG_INTEGER_COST if step.big else 1)
            # Once it is well under way, give up if it is going at twice the pace that it may.
            share = max(_UNDER_WAY, 2 * len(layers) / len(self.order))
            if self.states > self._budget * min(1, share):
                raise TooWide
            if len(states) == 1:
                above, weighed = np.array([1.0, 0.0]), len(layers)
            elif len(states) > self._width:
                for i in range(weighed, len(layers)):
                    width = (
                        layers[i + 1].target.shape[1] if i + 1 < len(layers) else len(states) + 1
                    )
                    above = self._forward(above, layers[i], i, width)
                kept, weights = resampled(above[:-1], self._width, len(layers) * _GOLDEN % 1)
                self.boosts[len(layers)] = np.append(np.log(weights / above[kept]), 0)
                self.pruned |= int(np.count_nonzero(above)) > len(kept)
                numbers = np.full(len(above), len(kept), layer.target.dtype)
                numbers[kept] = np.arange(len(kept))
                layers[-1] = layer._replace(target=numbers[layer.target])
                states, above, weighed = states[kept], np.append(weights, 0), len(layers)
        return layers

    def _forward(self, above: Floats, layer: Layer, number: int, width: int) -> Floats:
        flow = self._odds[self.starts[number] :][layer.cell] * above
        reached = np.bincount(layer.target.ravel(), flow.ravel(), width)
        reached[-1] = 0
        return reached / (reached.max() or 1)


def resampled(weights: Floats, width: int, offset: float) -> tuple[Ints, Floats]:
    """Return the places of at most `width` states, in order, and their new weights.

    >>> resampled(np.array([1.0, 8, 0, 1, 1, 1]), 3, 0.25)
    (array([0, 1, 4]), array([2., 8., 2.]))
    """
    least = grain_of(np.sort(weights).cumsum(), width)
    kept = weights > least
    if least > 0:
        marks = np.floor(np.where(kept, 0, weights / least).cumsum() + 1 - offset)
        kept[1:] |= marks[1:] > marks[:-1]
        kept[0] |= marks[0] > 0
    places = kept.nonzero()[0]
    return places, np.maximum(weights[places], least)


def grain_of(below: Floats, places: int) -> float:
    """Return the weight at which the lighter states fill just the places that the others leave.

    `below` has the running sums of the weights, lightest first.
    """
    return float((below[-places:] / np.arange(1, places + 1)).min())
