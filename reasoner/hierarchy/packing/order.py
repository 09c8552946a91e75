"""Put a packing's hypotheses into layers, so that few groups are pending at any one of them.

A layer is a group's members that no earlier layer has. With 30 tracks and 10 detections, the tracks
have to be the layers, so that the states are the sets of detections.

>>> narrow_layers(Packing.of([[0, 1], [1, 2], [2, 3, 4]], 5, maximal=True)).tolist()
[0, 0, 1, 2, 2]
"""

import math
from itertools import pairwise

import numpy as np

from reasoner.arrays import Ints, bounds, ranges, unique
from reasoner.engine.order import narrow_order, sloan
from reasoner.hierarchy.packing.problem import Packing
from reasoner.model.model import FALSE, TRUE, Model, Nodes

_FEW_OPEN = 8  # Groups pending at once, below which a better order would not repay its search.
_PAIRLIKE = 2.5  # Members of an average group, below which most groups are pairs.
_TIES = 5_000_000  # Between groups. Past that, a sample of the hypotheses shows them well enough.
_GREED = 16  # In Sloan's order, a narrow front counts for much more than steady progress.


def narrow_layers(packing: Packing) -> Ints:
    """Return each hypothesis's layer."""
    if (
        len(packing.members) < _PAIRLIKE * packing.group_count
        and packing.group_count > packing.size
    ):
        # A graph, where a group says little about what belongs together. Order its vertices.
        own, two = np.arange(packing.size), np.full(packing.size, 2)
        nodes = Nodes(two, 0 * own + (FALSE | TRUE), packing.ranks, own)
        return narrow_order(Model(nodes, packing.as_clauses())).argsort()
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
    (flat, starts), count = packing.by_member, packing.group_count
    stride = 1 + int((np.diff(starts) ** 2).sum()) // _TIES
    groups, members = (
        own[packing.members % stride == 0] for own in (packing.groups, packing.members)
    )
    counts = starts[members + 1] - starts[members]
    pairs = unique(groups.repeat(counts) * count + flat[ranges(starts[members], counts)])
    one, other = np.divmod(pairs[pairs // count != pairs % count], count)
    others, limits = other.tolist(), bounds(np.bincount(one, minlength=count)).tolist()
    return [others[start:stop] for start, stop in pairwise(limits)]
