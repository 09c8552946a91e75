"""Lazy ranking: the models of a diagram, and the product of ranked lists, heaviest first.

>>> [choices for _, choices in best_products([[0, -1], [0, -3, -4]], 4)]
[{}, {0: 1}, {1: 1}, {0: 1, 1: 1}]
"""

import math
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

import numpy as np

from reasoner.core.bits import Bools, Floats, Ints
from reasoner.core.diagram import Diagram
from reasoner.core.run import checkpoint
from reasoner.core.sums import backwards
from reasoner.errors import LimitError


def heaviest(
    log_weights: Floats, keys: Sequence[int | tuple[int, int]], top: int | None
) -> list[int]:
    """Return the indices of the `top` heaviest. Ties, give or take rounding, go by `keys`."""
    rounded = np.round(log_weights, 11)
    chosen: Sequence[int] = range(len(keys))
    if top is not None and top < len(keys):
        chosen = np.flatnonzero(rounded >= np.partition(rounded, -top)[-top]).tolist()
    ranks = (-rounded).tolist()
    return sorted(chosen, key=lambda i: (ranks[i], keys[i]))[:top]


def product(counts: Sequence[int | None]) -> int | None:
    """Multiply counts, as a balanced tree so that many large ones stay cheap."""
    known = [number for number in counts if number is not None]
    if len(known) < len(counts):
        return None
    while len(known) > 2:
        known = [math.prod(known[i : i + 2]) for i in range(0, len(known), 2)]
    return math.prod(known)


def require_listable(count: int | None, top: int | None, size: int, limit: int) -> None:
    """Refuse to write out more answers, of about `size` items each, than `limit` pays for."""
    listed = min(count or 0, top or count or 0)
    if listed > 100 and (listed > limit or listed * size > 40 * limit):
        raise LimitError(
            f"that is about 10^{math.log10(listed):.0f} answers of {size:,} items each, "
            "too many to write out",
            None,
            "ask for fewer with `--top`, or raise `--limit`",
        )


def best_products(
    lists: Sequence[Sequence[float]], top: int | None
) -> Iterator[tuple[float, dict[int, int]]]:
    """Yield the `top` ways to pick from each descending list of log-weights.

    Each comes with its total, and as the index picked from each list where that is not 0.
    """
    if not all(lists):
        return
    firsts = [weights[0] for weights in lists]
    best = math.fsum(firsts)

    def loss(i: int, rank: int) -> float:
        return 0.0 if lists[i][rank] == firsts[i] else firsts[i] - lists[i][rank]

    varied = sorted((i for i in range(len(lists)) if len(lists[i]) > 1), key=lambda i: loss(i, 1))
    # A pick lists (place in `varied`, rank). It has one parent, which is at least as heavy.
    heap: list[tuple[float, float, tuple[tuple[int, int], ...]]] = [(0.0, 0.0, ())]
    for _ in count() if top is None else range(top):
        if not heap:
            return
        _, lost, pick = heappop(heap)
        yield best - lost, {varied[place]: rank for place, rank in pick}
        place, rank = pick[-1] if pick else (-1, 0)
        children = []
        if pick and rank + 1 < len(lists[varied[place]]):
            children.append((*pick[:-1], (place, rank + 1)))
        if place + 1 < len(varied):
            children.append((*pick, (place + 1, 1)))
            if rank == 1:
                children.append((*pick[:-1], (place + 1, 1)))
        for child in children:
            lost = math.fsum(loss(varied[place], rank) for place, rank in child)
            heappush(heap, (round(lost, 11), lost, child))


class _Path(NamedTuple):
    """A way through the diagram: on each layer its state, its value, and the other value's loss."""

    states: Ints
    values: Bools
    losses: Floats


def best_models(
    diagram: Diagram, weights: Floats, branching: float = math.inf
) -> Iterator[tuple[float, Bools]]:
    """Yield the models of positive weight, heaviest first: a log-weight and each value.

    As in Eppstein's k shortest paths, a path is the best one with some sidetracks. Only
    the first `branching` paths are branched from, so 1 gives the best and its single departures.
    """
    tables = diagram.tables(weights)
    below = backwards(diagram, tables, np.maximum)
    size = len(diagram.layers)

    def follow(path: _Path, start: int, state: int) -> None:
        """Take the best way on from a state, until it rejoins the way that `path` had."""
        for place in range(start, size):
            if path.states[place] == state:
                return
            target, code = diagram.layers[place]
            ahead, table = below[place + 1].item, tables[place].item
            states = target.item(0, state), target.item(1, state)
            false = ahead(states[0]) + table(code.item(0, state))
            true = ahead(states[1]) + table(code.item(1, state))
            path.states[place], path.values[place] = state, true > false
            path.losses[place] = abs(true - false)
            state = states[true > false]

    heap: list[tuple[float, int, float, _Path, Ints]] = []
    tick = count()

    def offer(weight: float, path: _Path, sidetracks: Ints) -> None:
        """Queue the cheapest of a path's remaining sidetracks."""
        if len(sidetracks) and (loss := path.losses.item(sidetracks[0])) < math.inf:
            heappush(heap, (loss - weight, next(tick), weight, path, sidetracks))

    weight = float(below[0][0])
    if weight == -math.inf:
        return
    path = _Path(np.full(size, -1), np.zeros(size, np.bool_), np.zeros(size))
    follow(path, 0, 0)
    start, position = 0, np.array(diagram.position)
    while True:
        yield weight, np.append(path.values, True)[position]
        checkpoint()
        if (branching := branching - 1) >= 0:
            offer(weight, path, start + np.argsort(path.losses[start:], kind="stable"))
        if not heap:
            return
        negated, _, parent_weight, parent, sidetracks = heappop(heap)
        offer(parent_weight, parent, sidetracks[1:])
        weight, place = -negated, int(sidetracks[0])
        path = _Path(parent.states.copy(), parent.values.copy(), parent.losses.copy())
        path.values[place] = value = not path.values[place]
        start = place + 1
        follow(path, start, diagram.layers[place].target.item(int(value), path.states[place]))
