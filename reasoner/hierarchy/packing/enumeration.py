"""Visit every set of a densely conflicting packing, and keep only the sums and the best.

This is Bron and Kerbosch's search with a pivot, on bitsets, for thousands of search nodes at once.
A node has the hypotheses that are *free* of conflict with its set, and among them the *candidates*
that no earlier branch has covered. Each node's weight flows back up to the hypotheses on its way.

>>> path = Packing.of([[0, 1], [1, 2]], 3, maximal=True)
>>> solved = enumerate_sets(path, np.log([2.0, 1.0, 2.0]), 1, 100)
>>> solved.number, solved.marginals.round(2).tolist(), sorted(solved.sets[0].tolist())
(2, [0.8, 0.2, 0.8], [0, 2])
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from reasoner.arrays import Bools, Floats, Ints, tally
from reasoner.hierarchy.packing.problem import Packing, Solved, finite
from reasoner.run import checkpoint

Bitsets = NDArray[np.uint64]
"""A row of words for each set."""
Way = Sequence[tuple[Ints, Ints]]
"""For the nodes at each depth so far, their parents and the hypotheses that they add."""

_BATCH = 4096  # Nodes whose children still fit the cache.
_DEEPEST = 60  # Members of a set. Where there is room for so many, the sets are countless.
_WORDS = 4  # Of a bitset, up to which a node is one unit of the budget.


class _OverBudget(Exception):
    """There are too many sets."""


def enumerate_sets(packing: Packing, scores: Floats, top: int, budget: int) -> Solved | None:
    """Count, rank and sum the sets, unless that takes over `budget` search nodes."""
    rivals = np.array([packing.blocked(own) for own in np.arange(packing.size)[:, None]])
    # The pivot is the first free hypothesis, and one with few rivals makes few branches.
    order = rivals.sum(axis=1).argsort(kind="stable")
    rivals = rivals[order][:, order]
    search = _Search(rivals, finite(scores)[order], packing.maximal, top, budget)
    try:
        mass = search.run()
    except _OverBudget:
        return None
    sets = [order[own] for _, own in search.best]
    known = Solved(sets, True, search.number, -math.inf, None, len(search.sizes) > 1)
    if np.isinf(scores[sets[0]]).any():
        return known
    if np.isinf(scores).any():  # Their stand-ins rank rightly, but are not quite zero.
        search = _Search(rivals, scores[order], packing.maximal, 1, budget)
        mass = search.run()
    marginals = np.minimum(search.masses / mass, 1)[order.argsort()]
    return known._replace(log_total=search.scale + math.log(mass), marginals=marginals)


class _Search:
    def __init__(self, rivals: Bools, scores: Floats, maximal: bool, top: int, budget: int) -> None:
        self._scores, self._maximal, self._top = scores, maximal, top
        self._friends, self._before = _pack(~rivals), _pack(np.tri(len(scores), k=-1, dtype=bool))
        self._rivals = _pack(rivals)
        self._bits = 64 * self._friends.shape[1]
        self._budget = budget * _WORDS // max(_WORDS, self._friends.shape[1])
        self.number, self.sizes = 0, set[int]()
        self.best: list[tuple[float, Ints]] = []
        self.scale = -1e300
        """The greatest weight so far, to which all masses are relative."""
        self.masses = np.zeros(len(scores))

    def run(self) -> float:
        """Search, and return the mass of all sets."""
        everything, nothing = _pack(np.ones((1, len(self._scores)), np.bool_)), np.zeros(1)
        if not self._maximal:
            self._record(nothing, np.zeros(1, np.int64), [])
        below = self._expand(everything, everything, nothing, [])
        return below.item() + (0 if self._maximal else math.exp(-self.scale))

    def _expand(self, free: Bitsets, candidates: Bitsets, weights: Floats, way: Way) -> Floats:
        """Return the mass of the sets beneath each of these nodes."""
        checkpoint()
        branches = candidates
        if self._maximal:
            # One that is no candidate is the better pivot: it may leave no branch at all.
            pivots = _first([*(free ^ candidates).T, *candidates.T]) % self._bits
            branches = candidates & self._rivals.take(pivots, axis=0)
        places = _set_bits(branches)
        parents = places // self._bits
        added = places - parents * self._bits
        self._budget -= len(added)
        if self._budget < 0 or len(way) > _DEEPEST:
            raise _OverBudget
        friends = self._friends.take(added, axis=0)
        covered = branches.take(parents, axis=0) & self._before.take(added, axis=0)
        candidates = (candidates.take(parents, axis=0) ^ covered) & friends
        free = free.take(parents, axis=0) & friends
        own = weights.take(parents) + self._scores.take(added)

        ends = (~_any(free)).nonzero()[0] if self._maximal else np.arange(len(own))
        self._record(own.take(ends), ends, [*way, (parents, added)])
        masses, scale = np.zeros(len(own)), self.scale
        masses[ends] = np.exp(own.take(ends) - scale)
        open_ = _any(candidates).nonzero()[0]
        for start in range(0, len(open_), _BATCH):
            rows = open_[start : start + _BATCH]
            onward = [*way, (parents.take(rows), added.take(rows))]
            below = self._expand(
                free.take(rows, axis=0), candidates.take(rows, axis=0), own.take(rows), onward
            )
            if scale < self.scale:
                masses, scale = masses * math.exp(scale - self.scale), self.scale
            masses[rows] += below
        self.masses += tally(added, masses, len(self.masses))
        return tally(parents, masses, len(weights))

    def _record(self, weights: Floats, rows: Ints, way: Way) -> None:
        """Count some sets, and keep those that are among the heaviest."""
        if not len(rows):
            return
        self.number += len(rows)
        self.sizes.add(len(way))
        if (heaviest := float(weights.max())) > self.scale:
            self.masses *= math.exp(self.scale - heaviest)
            self.scale = heaviest
        least = self.best[-1][0] if len(self.best) == self._top else -math.inf
        if heaviest <= least:
            return
        better = (weights > least).nonzero()[0]
        better = better[(-weights[better]).argsort(kind="stable")[: self._top]]
        sets, rows = np.empty((len(better), len(way)), np.int64), rows[better]
        for depth, (parents, added) in reversed(list(enumerate(way))):
            sets[:, depth], rows = added[rows], parents[rows]
        self.best += zip(weights[better].tolist(), sets)
        self.best = sorted(self.best, key=lambda found: -found[0])[: self._top]


def _pack(flags: Bools) -> Bitsets:
    padded = np.pad(flags, [(0, 0), (0, -flags.shape[1] % 64)])
    return np.ascontiguousarray(np.packbits(padded, axis=1, bitorder="little")).view(np.uint64)


def _set_bits(sets: Bitsets) -> Ints:
    """Return the place of each bit that is set, counting through all rows. Most bytes have none."""
    octets = sets.view(np.uint8).ravel()
    used = (octets != 0).nonzero()[0]
    bits = np.unpackbits(octets.take(used), bitorder="little").view(np.bool_).nonzero()[0]
    places: Ints = used.take(bits >> 3) << 3 | bits & 7
    return places


def _first(words: Sequence[Bitsets]) -> Ints:
    """Return the least member of each set, given one word of all of them after another."""
    first, skipped = words[-1], np.full(len(words[-1]), len(words) - 1)
    for i in reversed(range(len(words) - 1)):
        used = words[i] != 0
        first, skipped = np.where(used, words[i], first), np.where(used, i, skipped)
    least: Ints = 64 * skipped + np.frexp(first & -first)[1] - 1
    return least


def _any(sets: Bitsets) -> Bools:
    united = sets[:, 0]
    for word in range(1, sets.shape[1]):  # NumPy reduces slowly along a short axis.
        united = united | sets[:, word]
    marked: Bools = united != 0
    return marked
