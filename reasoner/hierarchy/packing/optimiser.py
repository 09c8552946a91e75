"""The heaviest sets of a packing that is too wide to sum, by reduced-cost fixing.

Put a price on each group. A set then weighs the sum of all prices, less the price of each group
that it leaves empty, less each member's *loss*: what the prices of its groups exceed its score by.
With the duals of the linear relaxation no loss is negative, so that sum is a ceiling, and a set
within some *gap* of it has no member whose loss is greater. Few hypotheses pass that test, and they
fall into pieces. A diagram ranks the narrow pieces and branch and bound the others. The gap grows
until the sets that were asked for lie within it, which proves them best.

>>> path = Packing.of([[0, 1], [1, 2]], 3, maximal=False)
>>> [own.tolist() for own in optimise(path, np.array([2.0, 3.0, 2.5]), 3, 10**6).sets]
[[0, 2], [1], [2]]
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from reasoner.arrays import Floats, Ints, tally
from reasoner.engine.ranking import best_products
from reasoner.errors import Timeout
from reasoner.hierarchy.packing import highs
from reasoner.hierarchy.packing.diagram import compile_packing
from reasoner.hierarchy.packing.problem import Packing, Solved
from reasoner.run import checkpoint

_FIRST_GAP = 0.05  # Wide enough for the inexact prices of an interior point.
_GROWTH = 4  # A round costs much more than the one before, so little is lost on the early ones.
_ROUNDING = 1e-7
_EDGES = 200_000  # Of a piece's diagram: about the time of one small integer program.
_EDGES_EACH = 200  # More for each hypothesis, so that a long and narrow piece qualifies.
_NODES = 30  # Times the work budget, for branch and bound: a minute or so, at the very most.


def optimise(packing: Packing, scores: Floats, top: int, limit: int) -> Solved:
    """Return the `top` sets under finite scores. Past the deadline, return the best so far."""
    found = Solved([packing.greedy(scores)], proven=False)
    with suppress(Timeout):
        for better in _Fixing(packing, scores, top, limit).rounds():
            found = better
    return found


class _Fixing:
    def __init__(self, packing: Packing, scores: Floats, top: int, limit: int) -> None:
        checkpoint("optimising")
        self._packing, self._scores, self._top, self._limit = packing, scores, top, limit
        self._prices = highs.prices(packing, scores)
        losses = tally(packing.members, self._prices[packing.groups], packing.size) - scores
        self._losses = np.maximum(losses, 0)
        self._ceiling = float(self._prices.sum() - np.minimum(losses, 0).sum())
        self._ranked: dict[bytes, Solved] = {}

    def rounds(self) -> Iterator[Solved]:
        """Yield the best sets within ever wider gaps."""
        gap, widest = _FIRST_GAP, max(self._losses.max(), self._prices.max(initial=0))
        while True:
            sets, sure = self._within(gap)[:2]
            needed = math.inf
            if len(sets) == self._top:
                needed = self._ceiling - float(self._scores[sets[-1]].sum())
            done = needed <= gap + _ROUNDING or gap > widest
            if sets:
                yield Solved(sets, proven=done and sure)
            if done or (sets and not sure):
                return
            gap = min(needed + _ROUNDING, gap * _GROWTH)

    def _within(self, gap: float) -> Solved:
        """Rank some sets, among which are all that lie within a gap of the ceiling."""
        packing, kept = self._packing, self._losses <= gap
        # A group that is too dear to leave empty, and has one member left, forces that member.
        left = np.bincount(packing.groups[kept[packing.members]], minlength=packing.group_count)
        dear = self._prices > gap
        forced = np.unique(
            packing.members[(dear & (left == 1))[packing.groups] & kept[packing.members]]
        )
        if (dear & (left == 0)).any() or packing.among(forced).group_count:
            return Solved([])
        free = ~packing.blocked(forced)
        scores = np.where(kept, self._scores, -math.inf)
        pieces = packing.pieces((free if packing.maximal else free & kept).nonzero()[0])
        ranked = [self._rank(piece, scores[piece]) for piece in pieces]
        weights = [[float(scores[own].sum()) for own in piece.sets] for piece in ranked]
        sets = [
            np.concatenate([forced, *(own.sets[picks.get(i, 0)] for i, own in enumerate(ranked))])
            for _, picks in best_products(weights, self._top)
        ]
        return Solved([np.sort(own) for own in sets], all(piece.proven for piece in ranked))

    def _rank(self, piece: Ints, scores: Floats) -> Solved:
        key = piece.tobytes() + scores.tobytes()
        if key not in self._ranked:
            solved = self._solve(self._packing.among(piece), scores)
            sets = sorted(solved.sets, key=lambda own: -scores[own].sum())
            self._ranked[key] = solved._replace(sets=[piece[own] for own in sets])
        return self._ranked[key]

    def _solve(self, piece: Packing, scores: Floats) -> Solved:
        budget = _EDGES + _EDGES_EACH * piece.size
        if diagram := compile_packing(piece, budget, np.isinf(scores)):
            return Solved(diagram.best(scores, self._top))
        found = list(islice(highs.heaviest_first(piece, scores, _NODES * self._limit), self._top))
        sets = [own for own, _ in found if -1 not in own]
        return Solved(sets, all(proven for _, proven in found))
