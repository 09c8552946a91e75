"""What each layer of a packing's diagram does to a state.

A state has a bit for each hypothesis, which is set once a pick blocks it. *Twins*, which are in the
same groups, share a bit. Bits are in the order of the layers, and a state starts at the first that
still matters, so it stays short however long the packing is.

>>> path = Packing.of([[0, 1], [1, 2]], 3, maximal=False)
>>> [step.picks for step in Steps(path, np.array([0, 0, 1]), np.ones(3, np.bool_))]
[[(1, 3), (2, 7)], [(1, 1)]]
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Bools, Ints, distinct
from reasoner.hierarchy.packing.problem import Packing

_WORTH_MOVING = 4  # Picks in a layer. With fewer, looking for moves costs more than they save.


class Step(NamedTuple):
    """One layer."""

    picks: list[tuple[int, int]]
    """For each choice other than none, its own bit and all those that it blocks."""
    rows: list[int]
    """The pick of each hypothesis, from 1."""
    due: int
    """The bits that nothing later can block, and that a maximal set must have blocked by now."""
    shift: int
    """So many bits stop mattering."""
    moves: dict[int, int]
    """By distance, the bits that then hand on to a later one their need to be blocked.

    The same picks will block both, and states that differ only in which of them waits become one.
    """


class Steps:
    """The steps of a packing in these layers, made as they are needed. A wide one needs few."""

    def __init__(self, packing: Packing, layer_of: Ints, allowed: Bools) -> None:
        self._maximal, self._memberships = packing.maximal, packing.memberships
        order, heads = layer_of.argsort(kind="stable"), packing.starts[:-1]
        twins: dict[tuple[int, ...], int] = {}
        bit_of = np.empty(packing.size, np.int64)
        bit_of[order] = [
            twins.setdefault(tuple(self._memberships[i]) or (~i,), len(twins))
            for i in order.tolist()
        ]
        self._ends = np.maximum.reduceat(layer_of[packing.members], heads)
        """The last layer of each group."""
        self._last = np.zeros(len(twins), np.int64)
        """The last layer in which each bit matters."""
        np.maximum.at(self._last, bit_of, layer_of)
        if packing.maximal:
            np.maximum.at(self._last, bit_of[packing.members], self._ends[packing.groups])

        lows = np.minimum.reduceat(bit_of[packing.members], heads)
        self._offsets = (bit_of[packing.members] - lows[packing.groups]).tolist()
        self._starts = packing.starts.tolist()
        self._lows, self._masks = lows.tolist(), [0] * len(lows)
        """With `_offsets`, each group as its first bit and a mask from there."""

        self.picked = order[allowed[order]]
        """The hypotheses that can be picked, layer by layer."""
        layers = np.arange(layer_of.max(initial=-1) + 2)
        self._choices = list(zip(self.picked.tolist(), bit_of[self.picked].tolist()))
        self._limits = layer_of[self.picked].searchsorted(layers).tolist()
        self._bases = np.maximum.accumulate(self._last).searchsorted(layers).tolist()
        self._waiting: dict[tuple[int, ...], int] = {}
        # A bit may take over from another only once all its twins have had their turn.
        self._twins_together = len(distinct(bit_of, layer_of)[0]) == len(twins)

    def __iter__(self) -> Iterator[Step]:
        dues = defaultdict(list)
        for bit, layer in enumerate(self._last.tolist() if self._maximal else ()):
            dues[layer].append(bit)
        for layer, (base, following) in enumerate(pairwise(self._bases)):
            picks, rows, row_of = list[tuple[int, int]](), [], dict[int, int]()
            choices = self._choices[self._limits[layer] : self._limits[layer + 1]]
            for hypothesis, bit in choices:
                if bit not in row_of:
                    picks.append(
                        (1 << bit - base, 1 << bit - base | self._rivals(hypothesis, base))
                    )
                    row_of[bit] = len(picks)
                rows.append(row_of[bit])
            due = sum([1 << bit - base for bit in dues.pop(layer, ())])
            moving = self._maximal and len(picks) >= _WORTH_MOVING and self._twins_together
            moves = self._moves(choices, layer, following) if moving else {}
            yield Step(picks, rows, due, following - base, moves)

    def _rivals(self, hypothesis: int, base: int) -> int:
        masks, bits = self._masks, 0
        for group in self._memberships[hypothesis]:
            if not masks[group]:
                for offset in self._offsets[self._starts[group] : self._starts[group + 1]]:
                    masks[group] |= 1 << offset
            ahead = self._lows[group] - base
            bits |= masks[group] << ahead if ahead >= 0 else masks[group] >> -ahead
        return bits

    def _moves(self, choices: list[tuple[int, int]], layer: int, base: int) -> dict[int, int]:
        moves: dict[int, int] = defaultdict(int)
        rests = {
            tuple([g for g in self._memberships[hypothesis] if self._ends.item(g) > layer]): bit
            for hypothesis, bit in choices
        }
        for rest, bit in rests.items():
            if rest and (earlier := self._waiting.get(rest)) is not None:
                moves[bit - earlier] |= 1 << earlier - base
        self._waiting |= rests
        return moves
