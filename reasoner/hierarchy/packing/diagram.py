"""All the sets of a packing as a decision diagram, which the engine's sweeps then sum and rank.

A layer picks one hypothesis of a group, or none. A state is the set of hypotheses that the picks
so far block, among those that still matter: the ones to come, and if sets must be maximal, the
ones passed over that a later pick may yet block. So n tracks by n detections need 2^n states, as
in efficient hypothesis management, and a line of any length needs a handful.

>>> two_by_two = Packing.of([[0, 1], [2, 3], [0, 2], [1, 3]], 4, maximal=False)
>>> compile_packing(two_by_two, 100).count
7
"""

import math
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from reasoner.arrays import Bools, Floats, Ints, bounds, ranges
from reasoner.engine.diagram import Diagram, Layer
from reasoner.engine.order import sloan
from reasoner.engine.ranking import best_solutions
from reasoner.engine.sweep import BEST, Posterior, count, total
from reasoner.hierarchy.packing.problem import Packing
from reasoner.model.model import Model, Nodes
from reasoner.run import checkpoint

_FEW_OPEN = 8  # Groups pending at once, below which a better order would not repay its search.
_GREED = 16  # In Sloan's order, a narrow front counts for much more than steady progress.
_LAYERS = 100  # A layer may have this fraction of the budget in states, so that failing is quick.
_LONG = 2048  # Bits in a state that double the cost of an edge.
_COPIES = 4  # Edges of twins that cost as much as one that is worked out.


class Picks(Diagram):
    """A diagram with a node for each layer, whose value 0 picks nothing."""

    def __init__(self, layers: list[Layer], picked: Ints, size: int, cost: int) -> None:
        sizes = np.array([len(layer.target) for layer in layers], np.int64)
        self.order = self.position = own = np.arange(len(layers))
        self.model, self.layers, self.starts = (
            Model(Nodes(sizes, own, own, own)),
            layers,
            bounds(sizes),
        )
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


class Distribution(Posterior):
    """The probabilities of a packing's sets."""

    diagram: Picks

    def shares(self) -> Floats:
        """Return each hypothesis's marginal."""
        found = np.zeros(self.diagram.size + 1)
        found[self.diagram.picked] = self.marginals
        return found[:-1]

    def draw(self, rng: np.random.Generator) -> Ints:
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
    layer_of = _layers(packing)
    order = layer_of.argsort(kind="stable")
    allowed = np.ones(packing.size, np.bool_) if barred is None else ~barred
    layers, states, cost, left = [], [0], 0, int(allowed.sum())
    for picks, rows, due, shift in _steps(packing, layer_of, order, allowed):
        checkpoint()
        width = 1 + max(picks)[1].bit_length() / _LONG if picks else 1
        cost += int(len(states) * ((len(picks) + 1) * width + len(rows) / _COPIES))
        left -= len(rows)
        # Were the rest even a tenth as wide as this, it would be too much.
        if cost + len(states) * left // 10 > budget or len(states) > budget // _LAYERS + _LAYERS:
            return None
        layer, states = _advance(states, picks, due, shift)
        if len(rows) > len(picks):
            layer = layer[[0, *rows]]
        layers.append(Layer(layer, _cells(*layer.shape)))
    return Picks(layers, order[allowed[order]], packing.size, cost)


def _advance(
    states: list[int], picks: list[tuple[int, int]], due: int, shift: int
) -> tuple[Ints, list[int]]:
    """Return the target of each pick from each state, and the states reached. The last is dead."""
    reached = []
    for own, blocks in [(0, 0), *picks]:
        owed = due & ~blocks
        test, blocks = owed | own, blocks >> shift
        reached += [s >> shift | blocks if s & test == owed else -1 for s in states]
        reached.append(-1)
    following = dict.fromkeys(reached, 0)
    del following[-1]
    states = list(following)
    number = dict(zip([*states, -1], range(len(reached) + 1)))
    target = np.fromiter(map(number.__getitem__, reached), np.int64, len(reached))
    return target.reshape(len(picks) + 1, -1), states


@lru_cache(maxsize=256)
def _cells(values: int, states: int) -> Ints:
    """An edge's weight depends on its pick alone."""
    return np.broadcast_to(np.arange(values)[:, None], (values, states))


def _steps(
    packing: Packing, layer_of: Ints, order: Ints, allowed: Bools
) -> Iterator[tuple[list[tuple[int, int]], list[int], int, int]]:
    """Say what each layer does to a state, whose bits are numbered from the first that matters.

    That is its picks, each as its own bit and all that it blocks; the pick of each hypothesis; the
    bits that must be blocked by its end; and how many bits stop mattering. *Twins*, which are in
    the same groups, share a bit and a pick.
    """
    memberships, bits = packing.memberships, dict[tuple[int, ...], int]()
    bit_of = np.empty(packing.size, np.int64)
    bit_of[order] = [
        bits.setdefault(tuple(memberships[i]) or (~i,), len(bits)) for i in order.tolist()
    ]
    count, heads = layer_of.max(initial=-1) + 1, packing.starts[:-1]
    last = np.empty(len(bits), np.int64)
    last[bit_of] = layer_of
    if packing.maximal:
        ends = np.maximum.reduceat(layer_of[packing.members], heads)
        np.maximum.at(last, bit_of[packing.members], ends[packing.groups])
    bases = np.maximum.accumulate(last).searchsorted(np.arange(count + 1)).tolist()
    dues: list[list[int]] = [[] for _ in range(count)]
    for bit, layer in enumerate(last.tolist() if packing.maximal else ()):
        dues[layer].append(bit)

    lows = np.minimum.reduceat(bit_of[packing.members], heads)
    offsets, starts = (
        (bit_of[packing.members] - lows[packing.groups]).tolist(),
        packing.starts.tolist(),
    )
    low_of, masks = lows.tolist(), [0] * len(lows)
    order = order[allowed[order]]
    choices = list(zip(order.tolist(), bit_of[order].tolist()))
    limits = layer_of[order].searchsorted(np.arange(count + 1)).tolist()
    for layer, (base, following) in enumerate(pairwise(bases)):
        picks, rows, seen = list[tuple[int, int]](), [], dict[int, int]()
        for hypothesis, bit in choices[limits[layer] : limits[layer + 1]]:
            if bit not in seen:
                blocks = own = 1 << bit - base
                for group in memberships[hypothesis]:
                    if not masks[group]:  # Only now, since a wide packing never gets far.
                        for offset in offsets[starts[group] : starts[group + 1]]:
                            masks[group] |= 1 << offset
                    ahead = low_of[group] - base
                    blocks |= masks[group] << ahead if ahead >= 0 else masks[group] >> -ahead
                picks.append((own, blocks))
                seen[bit] = len(picks)
            rows.append(seen[bit])
        yield picks, rows, sum([1 << bit - base for bit in dues[layer]]), following - base


def _layers(packing: Packing) -> Ints:
    """Order the groups so that few are pending at once, and put each hypothesis in its first."""
    ranks, heads = packing.ranks[packing.members], packing.starts[:-1]
    natural = np.lexsort((-np.diff(packing.starts), np.minimum.reduceat(ranks, heads)))
    best = _layers_in(packing, natural)
    if (cost := _log_states(packing, best)) > _FEW_OPEN:
        neighbours = _neighbours(packing)
        by_degree = sorted(range(len(neighbours)), key=lambda group: len(neighbours[group]))
        other = _layers_in(packing, np.array(sloan(neighbours, by_degree, _GREED)))
        if _log_states(packing, other) < cost:
            return other
    return best


def _layers_in(packing: Packing, order: Ints) -> Ints:
    first = len(order) + np.arange(packing.size)
    np.minimum.at(first, packing.members, order.argsort()[packing.groups])
    return np.unique(first, return_inverse=True)[1]


def _log_states(packing: Packing, layer_of: Ints) -> float:
    """Estimate the states of an average layer, in bits, by the groups that are pending there."""
    layers, heads = layer_of[packing.members], packing.starts[:-1]
    count = layer_of.max(initial=0) + 1
    opened, closed = (
        np.bincount(end.reduceat(layers, heads), minlength=count)
        for end in (np.minimum, np.maximum)
    )
    return float(np.logaddexp2.reduce(1.0 * (opened - closed).cumsum()) - math.log2(count))


def _neighbours(packing: Packing) -> list[list[int]]:
    """Return, for each group, those that share a member with it."""
    flat, starts = packing.by_member
    first, count = starts[packing.members], packing.group_count
    counts = starts[packing.members + 1] - first
    pairs = np.unique(packing.groups.repeat(counts) * count + flat[ranges(first, counts)])
    one, other = np.divmod(pairs, count)
    others, limits = other[one != other].tolist(), bounds(np.bincount(one) - 1).tolist()
    return [others[start:stop] for start, stop in pairwise(limits)]
