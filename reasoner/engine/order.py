"""Choose an order of nodes in which few are pending at any one moment.

The choice is between the model's own ranks and Sloan's order (*An algorithm for profile and
wavefront reduction of sparse matrices*, 1986), forwards and backwards.

>>> from reasoner.model.model import Clauses, Nodes
>>> nodes = Nodes(np.full(30, 2), np.full(30, 3), np.arange(30), np.arange(30))
>>> nested = Clauses.of(np.array([[i, 29 - i] for i in range(15)]), np.full((15, 2), 2))
>>> order = narrow_order(Model(nodes, nested)).tolist()
>>> abs(order.index(3) - order.index(26))
1
"""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from reasoner.arrays import Bools, Floats, Ints, bounds, tally
from reasoner.model.model import Model
from reasoner.run import checkpoint

_FEW = 24  # Bits in all nodes together, up to which their ranks will do.
_CHEAP = 2**7  # States in an average layer, below which a better order would not repay its search.
_HOPELESS = 2**30  # The same, above which no tuning brings a sweep within reach.
_CLIQUE = 4  # Literals, up to which a clause ties each to each. A longer one is a path.


_orders: WeakKeyDictionary[Model, Ints] = WeakKeyDictionary()


def narrow_order(model: Model) -> Ints:
    """Return an order of the model's nodes, at least as good as that of their ranks."""
    if model not in _orders:
        _orders[model] = _narrow_order(model)
    return _orders[model]


def _narrow_order(model: Model) -> Ints:
    best, bits = model.nodes.ranks.argsort(), np.log2(model.nodes.sizes)
    if bits.sum() <= _FEW:
        return best
    ties = _ties(model)
    cost = _cost(model, ties, best, bits)
    neighbours: list[list[int]] = []
    for greed in (16, 2):
        if cost <= _CHEAP * len(best):
            break
        checkpoint()
        neighbours = neighbours or _neighbours(np.concatenate(ties, axis=1), len(best))
        order = np.array(sloan(neighbours, model.nodes.ranks.argsort().tolist(), greed))
        for other in (order[::-1], order):
            if (other_cost := _cost(model, ties, other, bits)) < cost:
                best, cost = other, other_cost
        if cost > _HOPELESS * len(best):
            break
    return best


class _Ties(NamedTuple):
    """Pairs of nodes of which one has to wait for the other, each kind in two rows."""

    factors: Ints
    short_clauses: Ints
    long_clauses: Ints


def _ties(model: Model) -> _Ties:
    factors, scoped, _ = model.factors.scopes
    last = scoped[factors.searchsorted(factors, "right") - 1]
    linked = model.linked.nonzero()[0]
    weighed = np.concatenate([[linked - 1, linked], [scoped, last]], axis=1)
    clauses, nodes, _ = model.clauses.literals
    short = model.clauses.lengths()[clauses] <= _CLIQUE

    def pairs(apart: int, chosen: Bools) -> Ints:
        same = (clauses[apart:] == clauses[:-apart]) & chosen[apart:]
        return np.stack([nodes[:-apart][same], nodes[apart:][same]])

    cliques = np.concatenate([pairs(apart, short) for apart in range(1, _CLIQUE)], axis=1)
    return _Ties(weighed[:, weighed[0] != weighed[1]], cliques, pairs(1, ~short))


def _neighbours(edges: Ints, size: int) -> list[list[int]]:
    neighbours: list[dict[int, None]] = [{} for _ in range(size)]
    for x, y in zip(*edges.tolist()):
        neighbours[x][y] = neighbours[y][x] = None
    return list(map(list, neighbours))


def _cost(model: Model, ties: _Ties, order: Ints, bits: Floats) -> float:
    """Bound the number of states.

    A short clause costs the bits of its placed nodes, or a bit of its own if that comes to less.
    Clauses of two literals that end on the same node share theirs.
    """
    size = len(order)
    position = np.empty(size, np.int64)
    position[order] = own = np.arange(size)

    factors, scoped, _ = model.factors.scopes
    ready, weighed = np.zeros(len(model.factors.offsets), np.int64), own.copy()
    np.maximum.at(ready, factors, position[scoped])
    np.maximum.at(weighed, position[scoped], ready[factors])

    def pending(starts: Ints, ends: Ints, costs: Floats) -> Floats:
        return np.cumsum(tally(starts, costs, size) - tally(ends, costs, size))

    def waiting(edges: Ints) -> Floats:
        (x, y), last = position[edges], weighed.copy()
        np.maximum.at(last, np.minimum(x, y), np.maximum(x, y))
        return pending(own, last, bits[order])

    lengths = model.clauses.lengths()
    lengths = lengths[lengths > 0]
    placed, starts = position[model.clauses.literals.nodes], bounds(lengths)[:-1]
    first, last = np.minimum.reduceat(placed, starts), np.maximum.reduceat(placed, starts)
    earliest = own.copy()
    np.minimum.at(earliest, last[lengths == 2], first[lengths == 2])
    by_node = waiting(np.concatenate(ties[:2], axis=1))
    by_node += pending(first, last, np.where(lengths > _CLIQUE, 1.0, 0.0))
    by_clause = waiting(ties.factors) + pending(earliest, own, bits[order])
    by_clause += pending(first, last, np.where(lengths > 2, 1.0, 0.0))
    return float(np.exp2(np.minimum(by_node, by_clause).clip(0, 900)).sum())


def _distances(neighbours: Sequence[Sequence[int]], source: int) -> dict[int, int]:
    distance = {source: 0}
    queue = [source]
    for node in queue:
        for other in neighbours[node]:
            if other not in distance:
                distance[other] = distance[node] + 1
                queue.append(other)
    return distance


def sloan(neighbours: Sequence[Sequence[int]], nodes: Sequence[int], greed: int) -> list[int]:
    """Order a graph's vertices, entering each component near the first of `nodes` in it."""
    placed: dict[int, None] = {}
    for start in nodes:
        if start not in placed:
            placed.update(dict.fromkeys(_sweep(neighbours, start, greed)))
    return list(placed)


def _sweep(neighbours: Sequence[Sequence[int]], start: int, greed: int) -> Iterator[int]:
    """Cross one component from end to end, preferring nodes that add little to the front."""
    distance = _distances(neighbours, next(reversed(_distances(neighbours, start))))
    penalty = {node: greed * (len(neighbours[node]) + 1) - far for node, far in distance.items()}
    heap = [(0, next(reversed(distance)))]
    reached = set()
    while heap:
        _, node = heappop(heap)
        if penalty.pop(node, None) is None:
            continue
        yield node
        for entering in (node, *neighbours[node]):
            if entering not in reached:
                reached.add(entering)
                for other in (entering, *neighbours[entering]):
                    if other in penalty:
                        penalty[other] -= greed
                        heappush(heap, (penalty[other], other))
