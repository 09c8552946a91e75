"""Choose how far the windows around a solution's changes may reach, and stay independent.

A node inside a window is *uncertain*: its value depends on where the change falls. A window grows
over a node while each clause on that node has a certain literal to rely on, or an unpinned node
that no other window relies on. This only proposes; clingo decides what is minimal in there.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from reasoner.arrays import Bools, Ints, bounds
from reasoner.engine.weighing import pins
from reasoner.model.model import KNOWN, Model, single


class Widener:
    """Widens sets of one model's defaults."""

    def __init__(self, model: Model) -> None:
        self._model = model
        clauses, nodes, masks = (column.tolist() for column in model.clauses.literals)
        starts = bounds(model.clauses.lengths()).tolist()
        literals = list(zip(nodes, masks))
        self._on: dict[int, list[list[tuple[int, int]]]] = defaultdict(list)
        own = [literals[i:j] for i, j in pairwise(starts)]
        for clause, node in zip(clauses, nodes):
            self._on[node].append(own[clause])
        _, before, after, joins, _ = model.defaults
        self._joins: list[bool] = [*joins.tolist(), False]
        self._inside: list[int] = after.tolist()
        links: Ints = np.where(before == KNOWN, after + len(model.linked), before)
        self._links: list[int] = links.tolist()

    def widen(
        self, given_up: Bools, solution: Ints | None = None
    ) -> Iterator[tuple[Bools, list[int]]]:
        """Yield the defaults in all the windows, and the uncertain nodes.

        An unpinned chain cannot suit each window as a lone node can, so a second try keeps such
        chains at the `solution`'s values.
        """
        masks = pins(self._model, given_up[:, None])[:, 0].astype(np.int64)
        yield self._grow(given_up, masks)
        chained = ~single(masks) & (self._model.linked | np.roll(self._model.linked, -1))
        if solution is not None and chained.any():
            yield self._grow(given_up, np.where(chained, 1 << solution, masks))

    def _grow(self, given_up: Bools, masks: Ints) -> tuple[Bools, list[int]]:
        certain: list[int] = np.where(single(masks), masks, 0).tolist()
        owners = dict.fromkeys((~single(masks)).nonzero()[0].tolist(), KNOWN)
        seeds = given_up.nonzero()[0].tolist()
        taken, allowed, uncertain = {self._links[seed] for seed in seeds}, given_up.copy(), []
        # In turns, so that two windows that get in each other's way meet in the middle.
        ends = deque((seed, seed, way) for seed in seeds for way in (-1, 1))
        while ends:
            seed, end, way = ends.popleft()
            join = min(end, end + way)
            if not self._joins[join] or self._links[end + way] in taken:
                continue
            node = self._inside[join]
            value, certain[node] = certain[node], 0
            unmet = [
                clause
                for clause in self._on.get(node, ())
                if not any(certain[other] & mask for other, mask in clause)
            ]
            if not all(_can_rely(clause, node, seed, owners) for clause in unmet):
                certain[node] = value
                continue
            owners.update((n, seed) for clause in unmet for n, _ in clause if n in owners)
            owners[node] = seed
            taken.add(self._links[end + way])
            allowed[end + way] = True
            uncertain.append(node)
            ends.append((seed, end + way, way))
        return allowed, uncertain


def _can_rely(clause: list[tuple[int, int]], node: int, seed: int, owners: dict[int, int]) -> bool:
    """Tell whether the clause has other open nodes, none of them another window's."""
    others = {owners[other] for other, _ in clause if other != node and other in owners}
    return bool(others) and others <= {KNOWN, seed}
