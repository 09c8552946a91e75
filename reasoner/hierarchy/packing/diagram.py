"""All the sets of a packing as a decision diagram, which the engine's sweeps then sum and rank.

A layer picks one hypothesis of a group, or none. A state is the set of hypotheses that the picks
so far block, among those that still matter: the ones to come, and if sets must be maximal, the
ones passed over that a later pick may yet block. So n tracks by n detections need 2^n states, as
in efficient hypothesis management, and a line of any length needs a handful.

>>> two_by_two = Packing.of([[0, 1], [2, 3], [0, 2], [1, 3]], 4, maximal=False)
>>> compile_packing(two_by_two, 100).count
7
"""

from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from reasoner.arrays import Bools, Floats, Ints, bounds
from reasoner.engine.diagram import Diagram, Layer
from reasoner.engine.ranking import best_solutions
from reasoner.engine.sweep import BEST, DiagramPosterior, count, total
from reasoner.hierarchy.packing.order import narrow_layers
from reasoner.hierarchy.packing.problem import Packing
from reasoner.hierarchy.packing.steps import Step, Steps
from reasoner.model.model import Model, Nodes
from reasoner.run import checkpoint

_DEAD = -1
_LAYERS = 100  # A layer may have this fraction of the budget in states, so that failing is quick.
_LONG = 2048  # Bits in a state that double the cost of an edge.
_COPIES = 4  # Edges of twins that cost as much as one that is worked out.


class Picks(Diagram):
    """A diagram with a node for each layer, whose value 0 picks nothing."""

    def __init__(self, layers: list[Layer], picked: Ints, size: int, cost: int) -> None:
        sizes = np.array([len(layer.target) for layer in layers], np.int64)
        self.order = self.position = own = np.arange(len(layers))
        self.model = Model(Nodes(sizes, own, own, own))
        self.layers, self.starts = layers, bounds(sizes)
        self.size, self.cost = size, cost
        self.picked = np.insert(picked, bounds(sizes - 1)[:-1], size)
        """The hypothesis of each cell, or for none their number."""

    def tables(self, weights: Floats) -> Floats:
        """Return the score of every cell, given that of every hypothesis."""
        tables: Floats = np.append(weights, 0.0)[self.picked]
        return tables

    def chosen(self, values: Ints) -> Ints:
        """Return the set that a value for each layer picks."""
        picked: Ints = self.picked[(self.starts[:-1] + values)[values > 0]]
        return picked

    def best(self, scores: Floats, top: int | None) -> list[Ints]:
        """Return the heaviest sets."""
        return [self.chosen(values) for _, values in best_solutions(self, self.tables(scores), top)]

    @cached_property
    def count(self) -> int:
        """The number of sets."""
        return count(self)

    @cached_property
    def uneven(self) -> bool:
        """Whether the sets differ in size."""
        each = self.tables(np.ones(self.size))
        return bool(total(self, each, BEST) != -total(self, -each, BEST))


class Distribution(DiagramPosterior):
    """The probabilities of a packing's sets."""

    diagram: Picks

    def shares(self) -> Floats:
        """Return each hypothesis's marginal."""
        found = np.zeros(self.diagram.size + 1)
        found[self.diagram.picked] = self.marginals
        return found[:-1]

    def draw(self, rng: "np.random.Generator") -> Ints:
        """Return one set at random, by the Gumbel-max trick in each layer."""
        noisy, state, values = self.tables + rng.gumbel(size=len(self.tables)), 0, []
        for (target, _), below, cells in zip(
            self.diagram.layers, self._below[1:], pairwise(self._starts)
        ):
            ways = target[:, state]
            values.append((below[ways] + noisy[slice(*cells)]).argmax())
            state = ways[values[-1]]
        return self.diagram.chosen(np.array(values, np.int64))


def compile_packing(packing: Packing, budget: int, barred: Bools | None = None) -> Picks | None:
    """Return the diagram of a packing's sets, unless it has over `budget` edges."""
    allowed = np.ones(packing.size, np.bool_) if barred is None else ~barred
    steps = Steps(packing, narrow_layers(packing), allowed)
    layers, states, cost, left = [], [0], 0, len(steps.picked)
    for step in steps:
        checkpoint()
        picks, rows = len(step.picks), len(step.rows)
        length = 1 + max(step.picks)[1].bit_length() / _LONG if picks else 1
        cost += int(len(states) * ((picks + 1) * length + rows / _COPIES))
        left -= rows
        # Were the rest even a tenth as wide as this, it would be too much.
        if cost + len(states) * left // 10 > budget or len(states) > budget // _LAYERS + _LAYERS:
            return None
        target, states = _advance(states, step)
        if rows > picks:
            target = target[[0, *step.rows]]
        layers.append(Layer(target, _cells(*target.shape)))
    return Picks(layers, steps.picked, packing.size, cost)


def _advance(states: list[int], step: Step) -> tuple[Ints, list[int]]:
    """Return the target of each pick from each state, and the states reached. The last is dead."""
    picks, _, due, shift, moves = step
    reached = []
    for own, blocks in [(0, 0), *picks]:
        owed = due & ~blocks
        test, blocks = owed | own, blocks >> shift
        reached += [s >> shift | blocks if s & test == owed else _DEAD for s in states]
        reached.append(_DEAD)
    number = dict.fromkeys(reached, 0)
    del number[_DEAD]
    states = moved = list(number)
    for distance, bits in moves.items():
        moved = [s & ~((~s & bits) << distance) | bits for s in moved]
    if moves:
        place = {state: i for i, state in enumerate(dict.fromkeys(moved))}
        number, states = dict(zip(states, map(place.__getitem__, moved))), list(place)
    else:
        number = dict(zip(states, range(len(states))))
    number[_DEAD] = len(states)
    target = np.fromiter(map(number.__getitem__, reached), np.int64, len(reached))
    return target.reshape(len(picks) + 1, -1), states


@lru_cache(maxsize=256)
def _cells(values: int, states: int) -> Ints:
    """An edge's weight depends on its pick alone."""
    return np.broadcast_to(np.arange(values)[:, None], (values, states))
