"""Choose an order of variables in which few are pending at any one moment.

The candidates are the caller's own order and Sloan's (*An algorithm for profile and wavefront
reduction of sparse matrices*, 1986), forwards and backwards.

>>> path = Problem(21, tuple((v, 23 - v) for v in range(2, 12)), ((2, 3),))
>>> order = narrow_order(path, range(2, 22))
>>> abs(order.index(5) - order.index(18))
1
"""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import chain, combinations, pairwise

import numpy as np

from reasoner.core.bits import Ints
from reasoner.core.parts import TRUE, Problem
from reasoner.core.run import checkpoint

_FEW = 18  # Variables, of which any order will do.
_CHEAP = 2**7  # States in an average layer, below which a better order would not repay its search.


def narrow_order(problem: Problem, suggested: Sequence[int]) -> list[int]:
    """Return an order of the problem's variables, at least as good as the suggested one."""
    best = list(suggested)
    if len(best) <= _FEW:
        return best
    edges = _edges(problem)
    cost = _cost(edges, best)
    neighbours: list[list[int]] = []
    for greed in (16, 2):
        if cost <= _CHEAP * len(best):
            break
        checkpoint()
        neighbours = neighbours or _neighbours(edges, problem.size)
        order = _sloan(neighbours, suggested, greed)
        for candidate in (order[::-1], order):
            if (candidate_cost := _cost(edges, candidate)) < cost:
                best, cost = candidate, candidate_cost
        if cost > 2**30 * len(best):  # No tuning brings this within reach.
            break
    return best


def _edges(problem: Problem) -> Ints:
    # However long a clause is, one bit says whether it is satisfied yet: a path, not a clique.
    joined = (combinations(c, 2) if len(c) <= 4 else pairwise(c) for c in problem.clauses)
    ends = chain.from_iterable(chain(problem.pairs, chain.from_iterable(joined)))
    edges = np.abs(np.fromiter(ends, np.int64)).reshape(-1, 2)
    between_variables: Ints = edges[(edges != TRUE).all(axis=1)]
    return between_variables


def _neighbours(edges: Ints, size: int) -> list[list[int]]:
    neighbours: list[dict[int, None]] = [{} for _ in range(size + 1)]
    for x, y in edges.tolist():
        neighbours[x][y] = neighbours[y][x] = None
    return list(map(list, neighbours))


def _cost(edges: Ints, order: Sequence[int]) -> float:
    """Bound the number of states, from how many placed variables wait for a neighbour."""
    position = np.zeros(len(order) + 2, np.int64)
    position[order] = np.arange(len(order))
    x, y = position[edges[:, 0]], position[edges[:, 1]]
    last = np.arange(len(order))
    np.maximum.at(last, np.minimum(x, y), np.maximum(x, y))
    waiting = np.cumsum(1 - np.bincount(last, minlength=len(order)))
    return float(np.exp2(np.minimum(waiting, 900)).sum())


def _distances(neighbours: Sequence[Sequence[int]], source: int) -> dict[int, int]:
    distance = {source: 0}
    queue = [source]
    for node in queue:
        for other in neighbours[node]:
            if other not in distance:
                distance[other] = distance[node] + 1
                queue.append(other)
    return distance


def _sloan(neighbours: Sequence[Sequence[int]], variables: Sequence[int], greed: int) -> list[int]:
    placed: dict[int, None] = {}
    for variable in variables:
        if variable not in placed:
            placed.update(dict.fromkeys(_sweep(neighbours, variable, greed)))
    return list(placed)


def _sweep(neighbours: Sequence[Sequence[int]], variable: int, greed: int) -> Iterator[int]:
    """Cross one component from end to end, preferring nodes that add little to the front."""
    distance = _distances(neighbours, next(reversed(_distances(neighbours, variable))))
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
