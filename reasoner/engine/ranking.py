"""Lazy ranking: the solutions of a diagram, and the product of ranked lists, heaviest first.

>>> [choices for _, choices in best_products([[0, -1], [0, -3, -4]], 4)]
[{}, {0: 1}, {1: 1}, {0: 1, 1: 1}]
"""

import math
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Bools, Floats, Ints, bounds
from reasoner.engine.diagram import Diagram
from reasoner.engine.sweep import BEST, sweep
from reasoner.errors import LimitError
from reasoner.run import checkpoint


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
    """A way through a diagram: each layer's state and value, and what each other value loses."""

    states: Ints
    values: Ints
    losses: Floats


class _Detour(NamedTuple):
    """Where a path differs from the one that it sidetracks from. The best path is all detour."""

    parent: "_Detour | None"
    layer: int
    edge: int
    """The first that it has, among those of all layers."""
    own: _Path

    def path(self) -> _Path:
        """Return the whole way."""
        detours = [self]
        while detours[-1].parent:
            detours.append(detours[-1].parent)
        states, values, losses = detours.pop().own
        path = _Path(states.copy(), values.copy(), losses.copy())
        for _, layer, edge, own in reversed(detours):
            for whole, part, start in zip(path, own, (layer, layer, edge)):
                whole[start : start + len(part)] = part
        return path


def best_solutions(
    diagram: Diagram, tables: Floats, most: int | None, passed_over: Bools | None = None
) -> Iterator[tuple[float, Ints]]:
    """Yield the `most` heaviest solutions of positive weight: a log-weight and each node's value.

    As in Eppstein's k shortest paths, a path is the best one with some sidetracks. None is taken
    at a node that is `passed_over`, and the caller may mark more of them as it goes.
    """
    below = list(sweep(diagram, tables, BEST))[::-1]
    size, starts = len(diagram.layers), diagram.starts.tolist()
    sizes = diagram.model.nodes.sizes[diagram.order]
    edges, layer_of = bounds(sizes), np.arange(size).repeat(sizes)

    def follow(parent: _Detour | None, path: _Path, first: int, value: int | None) -> _Detour:
        """Take this value or the best, and then the best way on until it rejoins the path."""
        states, values, weights = [], [], []
        state = path.states.item(first) if parent else 0
        for layer in range(first, size):
            if layer > first and path.states.item(layer) == state:
                break
            target, cell = diagram.layers[layer]
            ahead, start = below[layer + 1].item, starts[layer]
            best, taken = -math.inf, 0
            for other in range(len(target)):
                weight = ahead(target.item(other, state))
                weight += tables.item(start + cell.item(other, state))
                weights.append(weight)
                if weight > best:
                    best, taken = weight, other
            states.append(state)
            values.append(taken if layer > first or value is None else value)
            state = target.item(values[-1], state)
        own, ways = slice(first, first + len(states)), np.array(weights)
        chosen = edges[own] - edges[first] + np.array(values, np.int64)
        losses = ways[chosen].repeat(sizes[own]) - ways
        losses[chosen] = math.inf
        path.states[own], path.values[own] = states, values
        path.losses[edges[first] : edges[own.stop]] = losses
        detour = _Path(path.states[own].copy(), path.values[own].copy(), losses)
        return _Detour(parent, first, edges.item(first), detour)

    heap: list[tuple[float, int, float, _Detour, Ints, Floats]] = []
    tick = count()

    def offer(weight: float, detour: _Detour, sidetracks: Ints, losses: Floats) -> None:
        """Queue the cheapest of a path's remaining sidetracks."""
        if len(sidetracks):
            heappush(heap, (losses[0] - weight, next(tick), weight, detour, sidetracks, losses))

    weight = float(below[0][0])
    if weight == -math.inf:
        return
    path = _Path(np.full(size, -1), np.zeros(size, np.int64), np.zeros(edges[-1]))
    detour = follow(None, path, 0, None)
    for found in count(1):
        yield weight, path.values[diagram.position]
        if found == most:
            return
        checkpoint()
        first = edges[detour.layer + 1] if detour.parent else 0
        sidetracks = first + (path.losses[first:] < math.inf).nonzero()[0]
        if passed_over is not None:
            sidetracks = sidetracks[~passed_over[diagram.order[layer_of[sidetracks]]]]
        elif most and len(sidetracks) > most:  # The dearer ones will never be reached.
            losses = path.losses[sidetracks]
            sidetracks = sidetracks[losses <= np.partition(losses, most)[most]]
        sidetracks = sidetracks[path.losses[sidetracks].argsort(kind="stable")]
        sidetracks = sidetracks[:most].copy() if passed_over is None else sidetracks
        offer(weight, detour, sidetracks, path.losses[sidetracks])
        while heap:
            negated, _, parent_weight, parent, sidetracks, losses = heappop(heap)
            if passed_over is None or not passed_over[diagram.order[layer_of[sidetracks[0]]]]:
                break
            wanted = ~passed_over[diagram.order[layer_of[sidetracks]]]
            offer(parent_weight, parent, sidetracks[wanted], losses[wanted])
        else:
            return
        offer(parent_weight, parent, sidetracks[1:], losses[1:])
        weight, layer, path = -float(negated), layer_of.item(sidetracks[0]), parent.path()
        detour = follow(parent, path, layer, sidetracks.item(0) - edges.item(layer))
