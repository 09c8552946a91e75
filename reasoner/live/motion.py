"""How the joint chain of a few variables moves across gaps that are not known in advance."""

import math
from functools import lru_cache

import numpy as np

from reasoner.arrays import Floats
from reasoner.model import groups, transitions
from reasoner.model.chains import Chain
from reasoner.model.groups import Group, Setting

_ENTRIES = 2**14  # In the tables that one chain keeps for the gaps that it has last seen.
_SMALL = 8  # States, up to which a product of logarithms is quickest term by term.


class Motion:
    """Tables of log Pr, by joint value before and after. The ways that break a hold are lost."""

    def __init__(self, group: Group, chains: tuple[Chain, ...]) -> None:
        self._group, self._chains, self.sizes = group, chains, group.sizes
        self._count, self._allowed = math.prod(group.sizes), np.array(group.allowed, np.int64)
        self._squares = [groups.step(group, chains)]
        self.across = lru_cache(max(2, _ENTRIES // self._count**2))(self._across)
        self.pinned = len(group.allowed) == 1 and self.across(1).max() > -np.inf
        """Its holds leave it one state, so that time tells nothing about it."""

    def opening(self) -> Floats:
        """Return the weight of each joint value at time 0."""
        weights: Floats = groups.tables(self._group._replace(opening=True), self._chains, [0])[0]
        return weights

    def anywhere(self) -> Floats:
        """Return 0 for each joint value that the rules and the holds allow."""
        weights = np.full(self._count, -np.inf)
        weights[self._allowed] = 0
        return weights

    def acting(self, setting: Setting) -> Floats:
        """Return the table of one step in which actions have these effects."""
        paths, scale, _ = groups.step(self._group, self._chains, 0, setting)
        return self._table(paths[0, 0] + scale[0])

    def _across(self, steps: int) -> Floats:
        """Return the table of a gap, up to a constant."""
        while len(self._squares) < steps.bit_length():
            self._squares.append(transitions.then(self._squares[-1], self._squares[-1]))
        paths, *others = (own.paths[0] for i, own in enumerate(self._squares) if steps >> i & 1)
        for other in others:
            if len(self._allowed) <= _SMALL:
                paths = np.logaddexp.reduce(paths[..., None] + other, axis=2)
            else:
                paths = transitions.log_product(paths, other)
        return self._table(paths[0])

    def _table(self, paths: Floats) -> Floats:
        if len(self._allowed) == self._count:
            return paths
        table = np.full((self._count, self._count), -np.inf)
        table[self._allowed[:, None], self._allowed] = paths
        return table
