"""Approximate marginals, for a packing that is too wide to sum: blocked Gibbs sampling.

A *block* is a neighbourhood of hypotheses. Given what is chosen outside it, its sets make a small
packing, whose diagram gives both a draw and exact marginals. Those marginals are averaged, which
varies much less than the draws do (Rao-Blackwellisation). Blocks are as large as is cheap, so that
several tracks can trade detections in one step. The chain starts from the best set, with a fixed
seed, and doubles its length until the averages stop moving or the budget is spent.

>>> path = Packing.of([[0, 1], [1, 2]], 3, maximal=True)
>>> approximate(path, np.log([2.0, 1.0, 2.0]), np.array([0, 2]), 10**6).marginals.round(2).tolist()
[0.8, 0.2, 0.8]
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Floats, Ints, tally, unique
from reasoner.hierarchy.packing.diagram import Distribution, compile_packing
from reasoner.hierarchy.packing.order import narrow_layers
from reasoner.hierarchy.packing.problem import Packing
from reasoner.results.interpretations import SETTLED
from reasoner.run import checkpoint

_FIRST_SWEEPS = 8  # Fewer may agree by chance.
_COVERS = 3  # Each hypothesis is in so many blocks at least, so that no border is everyone's.
_LEAST_TRUST = 0.01  # Beside a variance of up to 1/4, so that every block has some say.
_SMALLEST = 16  # Hypotheses in a block, from which it is doubled.
_EDGES = 6000  # Of a block's diagram: as long to work out as the fixed cost of a block is.
_LEEWAY = 20  # Times that, for a block that other surroundings leave more open.
_LAYER = 200  # What the NumPy calls for one layer cost, in edges,
_ROW = 8  # and ordering for one member of one group,
_STEP = 1000  # and the rest of one step.
_REMEMBERED = 5_000_000  # Edges of diagrams that are kept, in case the same surroundings return.


class Approximation(NamedTuple):
    """Marginals, and the most that the last doubling of the effort moved one of them."""

    marginals: Floats
    drift: float


def approximate(packing: Packing, scores: Floats, start: Ints, budget: int) -> Approximation:
    """Estimate the marginals, from a set of positive weight, with about `budget` edges of work."""
    checkpoint("approximating marginals")
    # Most blocks can then keep the order of the whole, and need no search for their own.
    ranks = narrow_layers(packing).argsort(kind="stable").argsort()
    chain = _Chain(replace(packing, ranks=ranks), scores, start)
    blocks = chain.blocks()
    members = np.concatenate([block.members for block in blocks])
    sums, spreads = np.zeros((2, len(members)))
    sweeps, marginals, drift = 0, np.full(packing.size, math.inf), math.inf
    while drift > SETTLED and (sweeps <= _FIRST_SWEEPS or 2 * chain.cost <= budget):
        for _ in range(sweeps or _FIRST_SWEEPS):
            shares = np.concatenate(list(map(chain.step, blocks)))
            sums += shares
            spreads += shares * (1 - shares)
        sweeps += sweeps or _FIRST_SWEEPS
        # The more of a hypothesis's variance lies within a block, the less is left in its average.
        trust = (spreads / sweeps + _LEAST_TRUST) ** 2
        weighed, total = (tally(members, own, packing.size) for own in (trust * sums, trust))
        before, marginals = marginals, np.minimum(weighed / total / sweeps, 1)
        drift = float(np.abs(marginals - before).max())
    return Approximation(marginals, drift)


class _Block(NamedTuple):
    members: Ints
    reach: Ints
    """Its members, and then if sets must be maximal, their other rivals."""
    groups: Ints
    places: Ints
    """With `groups`, a row for each group of each hypothesis in `reach`."""


class _Chain:
    """The current set, and the moves from it."""

    def __init__(self, packing: Packing, scores: Floats, start: Ints) -> None:
        self._packing, self._scores, self._rng = packing, scores, np.random.default_rng(0)
        self._chosen = np.zeros(packing.size, np.bool_)
        self._used = np.zeros(packing.group_count, np.bool_)
        self._mark(start, True)
        self._known: dict[bytes, tuple[Distribution, Floats] | None] = {}
        self._remembered = self.cost = 0

    def blocks(self) -> list[_Block]:
        """Cover the hypotheses with blocks, around the strongest that still needs one."""
        blocks, covered = [], np.zeros(self._packing.size, np.int64)
        order = np.argsort(-self._scores, kind="stable")
        for cover in range(1, _COVERS + 1):
            for centre in order.tolist():
                if covered[centre] < cover:
                    blocks.append(self._around(centre))
                    covered[blocks[-1].members] += 1
        return blocks

    def step(self, block: _Block) -> Floats:
        """Draw a block anew, given the rest. Return the marginals that it was drawn from."""
        checkpoint()
        free, found = self._given_the_rest(block, _LEEWAY * _EDGES)
        shares = np.zeros(len(block.reach))
        if found is None:  # That depends on the rest alone, so staying put biases nothing.
            return self._chosen[block.members].astype(float)
        distribution, shares[free] = found
        self._mark(block.members[self._chosen[block.members]], False)
        self._mark(block.reach[free[distribution.draw(self._rng)]], True)
        self.cost += (
            _STEP + len(block.groups) // 4 + _LAYER // 10 * len(distribution.diagram.layers)
        )
        return shares[: len(block.members)]

    def _mark(self, hypotheses: Ints, chosen: bool) -> None:
        self._chosen[hypotheses] = self._used[self._packing.groups_of(hypotheses)[0]] = chosen

    def _given_the_rest(
        self, block: _Block, budget: int
    ) -> tuple[Ints, tuple[Distribution, Floats] | None]:
        """Return the places in its reach that the rest leaves free, and their distribution."""
        own = block.members[self._chosen[block.members]]
        self._mark(own, False)
        blocked = np.bincount(block.places[self._used[block.groups]], minlength=len(block.reach))
        self._mark(own, True)
        free = (blocked == 0).nonzero()[0]
        hypotheses, barred = block.reach[free], free >= len(block.members)
        key = b"%d %b%b" % (budget, hypotheses.tobytes(), barred.tobytes())
        if key not in self._known:
            if self._remembered > _REMEMBERED:
                self._known, self._remembered = {}, 0
            left = self._packing.among(hypotheses)
            diagram = compile_packing(left, budget, barred)
            self._known[key], cost = None, budget
            if diagram:
                distribution = Distribution(diagram, self._scores[hypotheses])
                self._known[key] = distribution, distribution.shares()
                cost = _STEP + diagram.cost + _LAYER * len(diagram.layers)
            self.cost += cost + _ROW * len(left.members)
            self._remembered += cost
        return free, self._known[key]

    def _around(self, centre: int) -> _Block:
        """Return the largest neighbourhood whose diagram is cheap in the present surroundings."""
        packing, near, size = self._packing, np.array([centre]), _SMALLEST
        block = self._block(near)
        while len(block.members) < packing.size:
            while len(near) < size and len(rivals := self._rivals(near)):
                # The strongest come first, since most moves are among them.
                noisy = self._scores[rivals] + self._rng.gumbel(size=len(rivals))
                near = np.append(near, rivals[np.argsort(-noisy, kind="stable")])
            wider = self._block(near[:size])
            if len(wider.members) == len(block.members):
                break
            if self._given_the_rest(wider, _EDGES)[1] is None:
                break
            block, size = wider, size * 3 // 2
        return block

    def _rivals(self, hypotheses: Ints) -> Ints:
        groups = unique(self._packing.groups_of(hypotheses)[0])
        return np.setdiff1d(self._packing.members_of(groups), hypotheses)

    def _block(self, members: Ints) -> _Block:
        members = np.sort(members)
        reach = np.append(members, self._rivals(members)) if self._packing.maximal else members
        return _Block(members, reach, *self._packing.groups_of(reach))
