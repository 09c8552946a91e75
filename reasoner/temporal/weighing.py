"""Weigh a part's candidates, in bulk.

A candidate fixes every variable that it changes or that is tied to a known value. If that is all of
them, its weight is a product of table entries. Otherwise the rest is summed over: through the
part's diagram, or if that is too wide, through the diagrams of what the candidate leaves open.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from reasoner.core.bits import Bools, Floats, Ints, pack, unpack
from reasoner.core.diagram import Diagram, TooWide
from reasoner.core.parts import FALSE, TRUE, Problem
from reasoner.core.run import checkpoint
from reasoner.core.sums import UNKNOWN, Sums
from reasoner.temporal.network import Shape
from reasoner.temporal.restriction import Restriction

Values = NDArray[np.int8]
"""A row for each variable and a column for each candidate: 0, 1 or `UNKNOWN`."""

_CHUNK = 2**19  # Cells worked on at once.
_CONDITIONING = 2 * 10**7  # Literals that may be revisited for candidates of a wide part.


class Layout:
    """What weighing needs of a shape, whatever the weights."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.pairs = shape.pair_array()

    @cached_property
    def diagram(self) -> Diagram | None:
        """The part's diagram, unless it is too wide."""
        try:
            return Diagram(self.shape.problem, self.shape.order)
        except TooWide:
            return None

    def elements(self, values: Bools) -> int:
        """Return the elements of a history, given each variable's value."""
        links = self.pairs[: self.shape.links]
        x, y = (values[np.abs(links)] ^ (links < 0)).T
        return pack(np.concatenate([x & ~y, ~x & y]))

    def values(self, candidates: Sequence[int]) -> Values:
        """Return what each candidate makes of each variable."""
        shape, size = self.shape, self.shape.problem.size
        flags = np.ascontiguousarray(unpack(candidates, 2 * shape.links).T).view(np.int8)
        falls, rises = flags[: shape.links], flags[shape.links :]
        x, y = self.pairs[: shape.links].T
        unchanged = 1 - falls - rises
        at_x, at_y = falls + unchanged * _constant(y), rises + unchanged * _constant(x)

        values = np.full((size + 1, len(candidates)), UNKNOWN, np.int8)
        own, doubts = slice(shape.changes), slice(shape.changes, None)
        values[np.abs(y[own])] = at_y[own]
        values[np.abs(x[own])] = np.maximum(values[np.abs(x[own])], at_x[own])
        values[np.abs(y[doubts])] = at_y[doubts] ^ (y[doubts, None] < 0)
        values[TRUE] = 1

        follows = np.zeros(size + 2, np.bool_)
        follows[y[(x > TRUE) & (y > TRUE)]] = True
        if follows.any():
            values = _fill(values, follows[:-1])
            values = _fill(values[::-1], follows[:0:-1])[::-1]
        return values

    def chunks(self, count: int) -> list[slice]:
        """Cut so many candidates into batches that fit the cache."""
        step = 1 + _CHUNK // (self.shape.problem.size + len(self.pairs))
        return [slice(start, start + step) for start in range(0, count, step)]


class Scale:
    """Weighs the candidates of one part."""

    def __init__(self, layout: Layout, weights: Floats) -> None:
        self.layout = layout
        self.weights = weights
        self._totals: dict[tuple[Problem, bytes], float] = {}

    @cached_property
    def sums(self) -> Sums | None:
        """The sums over all the part's histories, unless it is too wide."""
        return None if self.layout.diagram is None else Sums(self.layout.diagram, self.weights)

    @cached_property
    def element_odds(self) -> Floats:
        """For each element, the log-odds of that change against none."""
        tables = np.maximum(self.weights[: self.layout.shape.links], -1e6)
        return np.concatenate(
            [tables[:, 1, 0] - tables[:, 1, 1], tables[:, 0, 1] - tables[:, 0, 0]]
        )

    def odds(self, candidates: Sequence[int]) -> Floats:
        """Return the log-odds of each candidate's changes."""
        size, chunks = len(self.element_odds), self.layout.chunks(len(candidates))
        return np.concatenate([unpack(candidates[c], size) @ self.element_odds for c in chunks])

    def weigh(
        self, candidates: Sequence[int], known: tuple[list[int], Values] | None = None
    ) -> Floats | None:
        """Return each candidate's log-weight, or `None` if they are out of reach.

        `known` narrows each down to the histories in which some variables have these values.
        """
        pairs = self.layout.pairs
        variables, negated = np.abs(pairs), (pairs < 0).view(np.int8)[:, :, None]
        entries = 4 * np.arange(len(pairs))[:, None]
        log_weights = np.empty(len(candidates))
        for chunk in self.layout.chunks(len(candidates)):
            checkpoint()
            values = self.layout.values(candidates[chunk])
            if known:
                values[known[0]] = known[1][:, chunk]
            ends = values[variables]
            loose = np.flatnonzero(ends.min(axis=(0, 1), initial=0) == UNKNOWN)
            ends = (ends ^ negated) & 1
            log_weights[chunk] = self.weights.take(entries + (2 * ends[:, 0] + ends[:, 1])).sum(
                axis=0
            )
            if len(loose):
                summed = self._sum_over(
                    values[:, loose], [candidates[chunk.start + i] for i in loose], len(candidates)
                )
                if summed is None:
                    return None
                log_weights[chunk.start + loose] = summed
        return log_weights

    def _sum_over(self, values: Values, candidates: Sequence[int], total: int) -> Floats | None:
        shape = self.layout.shape
        if self.sums is not None:
            unchanging = self.weights.copy()
            unchanging[: shape.changes, [0, 1], [1, 0]] = -math.inf
            return self.sums.given(values, unchanging)
        if total * (500 + shape.size()) > _CONDITIONING:
            return None
        try:
            return np.array([self._conditioned(*both) for both in zip(candidates, values.T)])
        except TooWide:
            return None

    def _conditioned(self, candidate: int, values: Values) -> float:
        rest = Restriction(self.layout.shape, candidate, true_literals(values))
        fixed = (np.abs(rest.pairs) == TRUE).all(axis=1)
        x, y = (rest.pairs[fixed] == TRUE).view(np.int8).T
        log_weight = float(self.weights[fixed, x, y].sum())
        open_pairs = np.flatnonzero(~fixed)
        for piece in rest.pieces(open_pairs.tolist()):
            weights = self.weights[open_pairs[piece.pairs]]
            key = piece.problem, weights.tobytes()
            if key not in self._totals:
                self._totals[key] = Sums(Diagram(piece.problem), weights).log_total
            log_weight += self._totals[key]
        return log_weight


def true_literals(values: Values) -> set[int]:
    """Return the literals that one column of values makes true."""
    known = np.flatnonzero(values != UNKNOWN)
    return set((known * (2 * values[known] - 1)).tolist())


def _constant(literals: Ints) -> Values:
    column: Values = (2 * (literals == TRUE) + (literals == FALSE) - 1).astype(np.int8)[:, None]
    return column


def _fill(values: Values, follows: Bools) -> Values:
    """Give each unknown variable that `follows` the one above it the same value."""
    rows = np.arange(0, 4 * len(values), 4).astype(np.min_scalar_type(-4 * len(values)))[:, None]
    marks = (rows + (values + 1)) * ((values != UNKNOWN) | ~follows[:, None])
    filled: Values = (np.maximum.accumulate(marks) & 3).astype(np.int8) - 1
    return filled
