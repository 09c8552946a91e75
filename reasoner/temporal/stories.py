"""Compact explanations of a long history, whose windows cover too many picks to check one by one.

A point inside a window is *uncertain*: its value depends on the pick. Two conditions speak for all
picks at once. Each clause that has an uncertain point is satisfied by a certain one, so every pick
is a history. And the candidate is still minimal without those clauses, so every pick is minimal.
The windows are then independent, and a box's weight is a product of one sum for each.
"""

from collections import defaultdict
from functools import cache
from itertools import islice

import numpy as np

from reasoner.core.bits import Ints, bitset, members, unpack
from reasoner.core.diagram import Diagram
from reasoner.core.ranking import best_models
from reasoner.core.run import checkpoint
from reasoner.core.sums import log_sum
from reasoner.temporal.compaction import Box
from reasoner.temporal.restriction import Judge
from reasoner.temporal.weighing import Scale, true_literals

LONG = 12
"""Elements, past which a candidate is a long story."""

_ROUNDS = 20


class Stories:
    """The best boxes that can be found around the likeliest history of a narrow part."""

    def __init__(self, scale: Scale) -> None:
        self._scale, self._shape = scale, scale.layout.shape
        self._joins = set(members(self._shape.joins()))
        self._holding: dict[int, list[int]] = defaultdict(list)
        for i, clause in enumerate(self._shape.problem.clauses):
            for literal in clause:
                self._holding[abs(literal)].append(i)
        self._frozen: set[int] = set()  # Points that have to stay certain for minimality to show.
        self.seeds: list[int] = []
        self._windows: list[Ints] = []

    def find(self, diagram: Diagram, top: int) -> None:
        """Grow a box from the likeliest history, and from its likeliest departures from those."""
        layout, tries = self._scale.layout, 3 * top
        for _, history in islice(best_models(diagram, self._scale.weights, 1), 300 * top):
            elements = layout.elements(history)
            if not self._includes_a_pick(elements):
                checkpoint("widening windows")
                seed = Judge(self._shape, elements).shrink(elements) or 0
                if not self._includes_a_pick(seed):
                    self.seeds.append(seed)
                    self._windows.append(self._widen(seed))
                if len(self.seeds) == top or not (tries := tries - 1):
                    return

    def boxes(self) -> list[Box]:
        """Return a box for each seed."""
        return [(bitset(own[:, 0].tolist()), bitset(own[:, 1].tolist())) for own in self._windows]

    def overlapping(self) -> bool:
        """Tell whether two of the boxes share a pick."""
        return any(
            len(one) == len(other)
            and ((one[:, 0] <= other[:, 1]) & (other[:, 0] <= one[:, 1])).all()
            for i, one in enumerate(self._windows)
            for other in self._windows[:i]
        )

    def log_gains(self) -> list[float]:
        """Return, for each box, how many times its seed's weight it has."""
        links, tables = self._shape.links, np.maximum(self._scale.weights, -1e18)

        @cache
        def gain(element: int, first: int, last: int) -> float:
            was, own = int(first < links), tables[first % links : last % links + 1]
            before, change, after = own[:, was, was], own[:, was, 1 - was], own[:, 1 - was, 1 - was]
            moved = np.cumsum([0, *(before[:-1] - after[1:])]) + change
            return log_sum(moved) - float(moved[element - first])

        return [
            sum(
                gain(e, first, last)
                for e, (first, last) in zip(members(seed), own.tolist())
                if first < last
            )
            for seed, own in zip(self.seeds, self._windows)
        ]

    def _includes_a_pick(self, elements: int) -> bool:
        counts = np.cumsum(unpack([elements << 1], 2 * self._shape.links + 1)[0])
        return any((counts[own[:, 1] + 1] > counts[own[:, 0]]).all() for own in self._windows)

    def _widen(self, seed: int) -> Ints:
        shape, clauses = self._shape, self._shape.problem.clauses
        values = self._scale.layout.values([seed])[:, 0]
        true, runs = true_literals(values), np.cumsum(np.diff(values, prepend=0) != 0).tolist()
        for _ in range(_ROUNDS):
            windows, touched = self._stretch(seed, set(true))
            rest = tuple([clause for i, clause in enumerate(clauses) if i not in touched])
            relaxed = shape._replace(problem=shape.problem._replace(clauses=rest))
            smaller = Judge(relaxed, seed).shrink(seed) or 0
            if smaller == seed:
                return windows
            # Take back, for each run that nothing holds now, one clause that did.
            still = true_literals(self._scale.layout.values([smaller])[:, 0])
            holders = {
                runs[abs(min(true.intersection(clauses[i])))]: clauses[i]
                for i in sorted(touched)
                if still.isdisjoint(clauses[i])
            }
            self._frozen.update(abs(literal) for clause in holders.values() for literal in clause)
        return np.array(members(seed), np.int64)[:, None].repeat(2, axis=1)

    def _stretch(self, seed: int, certain: set[int]) -> tuple[Ints, set[int]]:
        """Widen each window while every clause keeps a `certain` literal. Return those touched."""
        pairs, links, clauses = (
            self._shape.problem.pairs,
            self._shape.links,
            self._shape.problem.clauses,
        )
        elements = members(seed)
        taken, touched = {element % links for element in elements}, set[int]()

        def take(join: int, link: int) -> bool:
            point = pairs[join % links][1]
            if join not in self._joins or link % links in taken or point in self._frozen:
                return False
            own = point if point in certain else -point
            certain.remove(own)
            holding = self._holding.get(point, ())
            if any(certain.isdisjoint(clauses[i]) for i in holding):
                certain.add(own)
                return False
            taken.add(link % links)
            touched.update(holding)
            return True

        windows = []
        for first in elements:
            last = first
            while take(first - 1, first - 1):
                first -= 1
            while take(last, last + 1):
                last += 1
            windows.append((first, last))
        return np.array(windows, np.int64).reshape(-1, 2), touched
