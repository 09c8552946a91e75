"""What it would cost to give one node another value, for all nodes at once.

This is parallel fault simulation. A *slice* is what clauses connect, as one observation does. Each
value of each of its *inputs* has a *lane*, a bit of a word, in which that input has that value and
the others keep theirs. The *gates* follow from them. The logic is three-valued: a node may be left
several values, and a cost counts only where it cannot be avoided.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reasoner.arrays import Bools, Floats, Ints, bounds, components, firsts, groups, ramp, tally
from reasoner.engine.layout import TooWide
from reasoner.model.model import FALSE, TRUE, Model
from reasoner.run import checkpoint

_MAX_WORDS = 2**24  # For all values of all literals together.

Words = NDArray[np.uint64]


class _Disjunctions(NamedTuple):
    """Some clauses, each as a run of *slots*: a slot is one value of one node."""

    slots: Ints
    starts: Ints

    def possible(self, lanes: Words) -> Words:
        """Return the lanes in which each may hold."""
        found: Words = np.bitwise_or.reduceat(lanes[self.slots], self.starts)
        return found


class Simulation:
    """Simulates one model. Raises `TooWide` if its slices are too large for that."""

    def __init__(self, model: Model, chained: Bools) -> None:
        """A node that is `chained` to another is no gate."""
        sizes, ranks = model.nodes.sizes, model.nodes.ranks
        clauses, nodes, masks = model.clauses.select(~model.clauses.stepwise).literals
        self._sizes, self._starts = sizes, bounds(sizes)
        same = (clauses[1:] == clauses[:-1]).nonzero()[0]
        self.slices = components(len(sizes), nodes[same], nodes[same + 1])
        """The first node of each node's slice."""

        # A gate is the last node of clauses that bar each of its two values.
        first = firsts(clauses).nonzero()[0]
        last = np.maximum.reduceat(ranks[nodes], first)[clauses] == ranks[nodes]
        self.gates = ~chained & (sizes == 2)
        for mask in (FALSE, TRUE):
            self.gates &= np.bincount(nodes[last & (masks == mask)], minlength=len(sizes)) > 0
        heads = last & self.gates[nodes]
        barred = np.full(len(first), -1)
        barred[clauses[heads]] = self._starts[nodes[heads]] + (masks[heads] == FALSE)
        """The slot that each clause rules out where the rest of it fails."""
        gates = np.full(len(first), -1)
        gates[clauses[heads]] = nodes[heads]

        rows, values = np.nonzero(masks[:, None] >> np.arange(sizes.max()) & 1 & ~heads[:, None])
        slots, owners = self._starts[nodes[rows]] + values, clauses[rows]
        self._number_lanes(len(slots))
        depths = _depths(len(sizes), nodes[~heads], gates[clauses[~heads]], self.gates)
        levels = np.append(depths, 0)[gates][owners]
        self._levels = []
        self._constraints = _Disjunctions(slots[:0], slots[:0]), slots[:0]
        for level, own in groups(levels):
            own = own[barred[owners[own]].argsort(kind="stable")]
            starts = firsts(owners[own]).nonzero()[0]
            rests, which = _Disjunctions(slots[own], starts), owners[own[starts]]
            if level:
                runs = firsts(barred[which]).nonzero()[0]
                self._levels.append((rests, runs, barred[which[runs]], gates[which[runs[::2]]]))
            else:
                self._constraints = rests, nodes[first[which]]

    def _number_lanes(self, literals: int) -> None:
        inputs = (~self.gates).nonzero()[0]
        inputs = inputs[self.slices[inputs].argsort(kind="stable")]
        sizes = self._sizes[inputs]
        self._counts = tally(self.slices[inputs], sizes * 1.0, len(self.gates)).astype(np.int64)
        self._firsts = bounds(self._counts)
        self._slots = self._starts[inputs].repeat(sizes) + ramp(sizes)
        """The slot of each lane, slice by slice."""
        self._words = self._counts.max() // 64 + 1
        if (literals + self._starts[-1]) * self._words > _MAX_WORDS:
            raise TooWide
        lanes = ramp(self._counts)
        self._own = np.zeros((self._starts[-1], self._words), np.uint64)
        self._own[self._slots, lanes >> 6] = np.uint64(1) << (lanes & 63).astype(np.uint64)
        self._others = ~np.bitwise_or.reduceat(self._own, self._starts[:-1]).repeat(self._sizes, 0)

    def losses(self, possible: Bools, weights: Floats, penalty: float) -> Floats:
        """Return, for each slot of an input, the log-weight that its slice then surely loses.

        The other inputs have their `possible` slots. A gate's slots have these `weights`, and a
        clause that fails costs the `penalty`.
        """
        lanes: Words = self._others * possible[:, None] | self._own
        losses = np.zeros(len(possible))
        for rests, runs, slots, gates in self._levels:
            checkpoint()
            both: Words = np.bitwise_and.reduceat(rests.possible(lanes), runs)
            both[~possible[slots]] = 0
            neither = ~(both[::2] | both[1::2])
            lanes[slots] = both | neither.repeat(2, axis=0)
            self._charge(losses, gates, neither, np.full(len(gates), penalty))
            odds = weights[slots[1::2]] - weights[slots[::2]]
            own = odds.nonzero()[0]
            likelier = slots[2 * own + (odds[own] > 0)]
            self._charge(losses, gates[own], ~lanes[likelier], np.abs(odds[own]).clip(max=penalty))
        clauses, nodes = self._constraints
        self._charge(losses, nodes, ~clauses.possible(lanes), np.full(len(nodes), penalty))
        return losses

    def _charge(self, losses: Floats, nodes: Ints, lanes: Words, costs: Floats) -> None:
        """Add each cost to some lanes of a node's slice."""
        rows, words = lanes.nonzero()
        bits: NDArray[Any] = lanes[rows, words].astype("<u8").view(np.uint8).reshape(-1, 8)
        used = min(64, self._counts.max())
        which, bit = np.unpackbits(bits, 1, used, "little").nonzero()
        rows, lane = rows[which], words[which] * 64 + bit
        slices = self.slices[nodes[rows]]
        real = lane < self._counts[slices]
        np.add.at(losses, self._slots[(self._firsts[slices] + lane)[real]], costs[rows[real]])


def _depths(size: int, inputs: Ints, readers: Ints, gates: Bools) -> Ints:
    """Return the longest chain of gates that ends in each node, given what reads each input."""
    depths, own = gates.astype(np.int64), gates[inputs] & (readers >= 0)
    inputs, readers, depth = inputs[own], readers[own], 1
    while len(inputs):
        checkpoint()
        depths[readers] = depth = depth + 1
        deeper = depths[inputs] == depth
        inputs, readers = inputs[deeper], readers[deeper]
    return depths
