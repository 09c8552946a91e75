"""The heaviest sets of a packing that is too wide to sum, by reduced-cost fixing.

Put a price on each group. A set then weighs the sum of all prices, less the price of each group
that it leaves empty, less each member's *loss*: what the prices of its groups exceed its score by.
With the duals of the linear relaxation no loss is negative, so that sum is a ceiling, and a set
within some *gap* of it has no member whose loss is greater. Few hypotheses pass that test, and they
fall into pieces. The gap grows until the sets that were asked for lie within it, which proves them
best.

A diagram ranks a narrow piece. For a wide one, branch and bound finds the best set not yet seen,
and a diagram adds those near it, until nothing unseen beats the last one wanted.

>>> path = Packing.of([[0, 1], [1, 2]], 3, maximal=False)
>>> [own.tolist() for own in optimise(path, np.array([2.0, 3.0, 2.5]), 3, 10**6).sets]
[[0, 2], [1], [2]]
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from reasoner.arrays import Floats, Ints, tally, unique
from reasoner.engine.ranking import best_products
from reasoner.errors import Timeout
from reasoner.hierarchy.packing import highs
from reasoner.hierarchy.packing.diagram import compile_packing
from reasoner.hierarchy.packing.problem import Packing, Solved
from reasoner.run import checkpoint

_FIRST_GAP = 0.05  # Wide enough for the inexact prices of an interior point.
_GROWTH = 4  # A round costs much more than the one before, so little is lost on the early ones.
_WORTHWHILE = 0.5  # A round that keeps more of the hypotheses costs about as much as the last one.
_REPAIRS = 8  # Tries to make the sets near a known one maximal. Each leaves far fewer faults.
_ROUNDING = 1e-7  # What HiGHS cannot tell apart.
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
        gap, needed, best = _FIRST_GAP, math.inf, dict[bytes, Ints]()
        while True:
            last = gap >= needed
            found = self._within(gap, last)
            best |= {own.tobytes(): own for own in found.sets}
            sets = _heaviest(best.values(), self._scores, self._top)
            if len(sets) == self._top:
                needed = self._ceiling - float(self._scores[sets[-1]].sum()) + _ROUNDING
            proven = found.proven and (last or gap >= needed)
            if sets:
                yield Solved(sets, proven)
            if last or proven:
                return
            gap = min(needed, gap * _GROWTH)
            if (self._losses <= gap).mean() > _WORTHWHILE:
                gap = needed

    def _within(self, gap: float, thorough: bool) -> Solved:
        """Rank some sets, among which are all that lie within a gap of the ceiling.

        Unless `thorough`, wide pieces only propose some, which show what gap is needed.
        """
        packing, kept = self._packing, self._losses <= gap
        # A group that is too dear to leave empty, and has one member left, forces that member.
        left = np.bincount(packing.groups[kept[packing.members]], minlength=packing.group_count)
        dear = self._prices > gap
        forced = unique(
            packing.members[(dear & (left == 1))[packing.groups] & kept[packing.members]]
        )
        if (dear & (left == 0)).any() or packing.among(forced).group_count:
            return Solved([])
        free = ~packing.blocked(forced)
        scores = np.where(kept, self._scores, -math.inf)
        pieces = packing.pieces((free if packing.maximal else free & kept).nonzero()[0])
        ranked = [self._rank(piece, scores[piece], thorough) for piece in pieces]
        weights = [[float(scores[own].sum()) for own in piece.sets] for piece in ranked]
        sets = [
            np.concatenate([forced, *(own.sets[picks.get(i, 0)] for i, own in enumerate(ranked))])
            for _, picks in best_products(weights, self._top)
        ]
        return Solved([np.sort(own) for own in sets], all(piece.proven for piece in ranked))

    def _rank(self, piece: Ints, scores: Floats, thorough: bool) -> Solved:
        key = piece.tobytes() + scores.tobytes()
        if key not in self._ranked or (thorough and not self._ranked[key].proven):
            packing = self._packing.among(piece)
            sets = _swept(packing, scores, self._top)
            if sets is None:
                solved = self._branched(packing, scores, self._losses[piece], thorough)
            else:
                solved = Solved(sets)
            self._ranked[key] = solved._replace(sets=[piece[own] for own in solved.sets])
        return self._ranked[key]

    def _branched(self, piece: Packing, scores: Floats, losses: Floats, thorough: bool) -> Solved:
        program, seen, top = highs.IntegerProgram(piece, scores), dict[bytes, Ints](), self._top
        sets, above = list[Ints](), -math.inf
        while True:
            unseen, proven = program.heaviest(_NODES * self._limit * thorough, above)
            if unseen is None:
                return Solved(sets, proven)
            near = _near(piece, scores, losses, [unseen, *sets], top) if top > 1 else []
            for own in [unseen, *near]:
                if seen.setdefault(np.sort(own).tobytes(), own) is own:
                    program.exclude(own)
            sets = _heaviest(seen.values(), scores, top)
            if len(sets) == top:
                above = float(scores[sets[-1]].sum()) + _ROUNDING
            settled = proven and scores[unseen].sum() <= above  # It was the best of all unseen.
            if settled or not (proven and thorough):
                return Solved(sets, bool(settled))


def _swept(packing: Packing, scores: Floats, top: int) -> list[Ints] | None:
    diagram = compile_packing(packing, _EDGES + _EDGES_EACH * packing.size, np.isinf(scores))
    return diagram.best(scores, top) if diagram else None


def _near(piece: Packing, scores: Floats, losses: Floats, sets: list[Ints], top: int) -> list[Ints]:
    """Rank the sets made of these sets' members, and of as many others as keeps that narrow."""
    members = unique(np.concatenate(sets))
    others = np.setdiff1d(np.isfinite(scores).nonzero()[0], members)
    others = others[losses[others].argsort(kind="stable")]
    others, unblocked = others[: len(others) * 2 // 3], np.zeros(piece.size, np.bool_)
    near, repairs = list[Ints](), _REPAIRS
    while len(others) and repairs:
        # A maximal set must block all the rest, but they would widen the diagram. So only those
        # that some set left unblocked are brought in, barred.
        kept = np.append(members, others)
        unblocked[kept] = False
        narrowed = np.append(scores[kept], np.full(unblocked.sum(), -math.inf))
        kept = np.append(kept, unblocked.nonzero()[0])
        if (found := _swept(piece.among(kept), narrowed, top)) is None:
            others = others[: len(others) * 2 // 3]
            continue
        faults = [~piece.blocked(kept[own]) & piece.maximal for own in found]
        near = [kept[own] for own, left in zip(found, faults) if not left.any()]
        if len(near) == len(found):
            break
        unblocked |= np.any(faults, axis=0)
        repairs -= 1
    return near


def _heaviest(sets: Iterable[Ints], scores: Floats, top: int) -> list[Ints]:
    return sorted(sets, key=lambda own: -scores[own].sum())[:top]
