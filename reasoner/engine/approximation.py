"""Approximate the posterior of a model that is too wide to sum, the same way on every run.

Screening closes the values that hardly matter, and what is left is summed within a beam. Both are
tightened until the probabilities stop moving.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice

import numpy as np

from reasoner.arrays import NO_INTS, Bools, Floats, Ints, bounds, ramp, ranges, tally
from reasoner.engine.beam import Beam
from reasoner.engine.layout import TooWide
from reasoner.engine.parts import part_numbers, settled, split
from reasoner.engine.posterior import Posterior, Sample, ends
from reasoner.engine.ranking import best_solutions
from reasoner.engine.screening import Screen
from reasoner.engine.simplify import condition, propagate
from reasoner.engine.sweep import DiagramPosterior
from reasoner.model.model import Model, Unsatisfiable, lowest
from reasoner.run import checkpoint

SETTLED = 0.015
"""The drift at which tightening stops."""
BUDGET = 2**26
"""States in all beams together."""

_THRESHOLD = 0.01  # The probability below which a value is closed, at first.
_WIDTHS = 64, 256  # Of the first beam, for the largest models and for the others.
_TIGHTER = 4  # Times that both are tightened in a round.
_LARGE = 2**20  # States, past which a round's sum narrows the next one's screen.
_WORD = 56  # Variables whose states fit a word, so that a beam can do without a doubtful screen.
_SHORT = 2**10  # Nodes, up to which it does without any.
_EACH = 200  # More of the budget for each node.
_ROUNDS = 7
_LAYER = 100  # What a layer costs by itself, in states.


class Approximation(Posterior):
    """The posterior of some of a model's solutions: those within `domains` and within a beam.

    Raises `Unsatisfiable` if there are none, and `TooWide` past the `budget`.
    """

    def __init__(
        self, model: Model, weights: Floats, domains: Ints, width: int, budget: int
    ) -> None:
        self.model, self._size = model, len(weights)
        self._domains = propagate(domains, model.clauses)
        rest = condition(model, self._domains)
        self._settled = settled(rest)
        (self.open,) = split(rest, whole=True)
        """The nodes that are left a choice."""
        inner = self.open.model
        order = np.lexsort((inner.nodes.ranks, part_numbers(inner)))
        self.beam = Beam(inner, weights[self.open.entries], order, width, budget)
        self._log_factor = 0.0
        self.reweigh(weights)
        if self.log_total == -math.inf:
            raise Unsatisfiable

    def reweigh(self, weights: Floats) -> None:
        """Sum the same solutions under other weights."""
        self.inner = DiagramPosterior(self.beam, weights[self.open.entries])
        self.log_total = self.inner.log_total + float(weights[self._settled.entries].sum())
        self.log_total += self._log_factor
        self._closed = np.zeros(self.model.nodes.sizes.sum())
        for stale in ("_summed", "marginals", "default_marginals"):
            vars(self).pop(stale, None)

    def add_closed(self, marginals: Floats, log_factor: float) -> None:
        """Take in estimates of what the closed values would add."""
        self._closed, self._log_factor = marginals, log_factor
        self.log_total += log_factor

    def solution(self, inner: Ints) -> Ints:
        """Return the values of all nodes, given those of the open ones."""
        values = lowest(self._domains)
        values[self.open.nodes] = inner
        return values

    @cached_property
    def _summed(self) -> Floats:
        sizes, nodes = self.model.nodes.sizes, self.open.nodes
        marginals = (self._domains.repeat(sizes) >> ramp(sizes) & 1).astype(np.float64)
        marginals[ranges(self._starts[nodes], sizes[nodes])] = self.inner.marginals
        return marginals

    @cached_property
    def _starts(self) -> Ints:
        return bounds(self.model.nodes.sizes)

    @cached_property
    def marginals(self) -> Floats:
        left = 1 - np.add.reduceat(self._closed, self._starts[:-1])
        marginals: Floats = self._summed * left.repeat(self.model.nodes.sizes) + self._closed
        return marginals

    @cached_property
    def default_marginals(self) -> Floats:
        found = np.zeros(len(self.model.defaults.ids))
        found[self._settled.defaults] = 1
        found[self.open.defaults] = self.inner.default_marginals
        return found

    @property
    def default_ends(self) -> tuple[Floats, Floats]:
        return ends(self.model, self._summed)

    def expected_reads(self) -> Floats:
        reads = tally(self.open.entries, self.inner.expected_reads(), self._size)
        return reads + np.bincount(self._settled.entries, minlength=self._size)

    def all_of(self, literals: Iterable[tuple[int, int]]) -> float:
        chance, inner = 1.0, []
        for node, mask in literals:
            if (place := _places(self.open.nodes, np.array([node]))).size:
                inner.append((place.item(), mask))
                continue
            closed = self._closed[self._starts[node] : self._starts[node + 1]]
            inside = mask >> np.arange(len(closed)) & 1 == 1
            chance *= 1 - closed[~inside].sum() if mask & self._domains[node] else closed @ inside
        return float(chance and chance * self.inner.all_of(inner))

    def none_of(self, defaults: Ints, booleans: Iterable[int] = ()) -> float:
        nodes = np.array(list(booleans), np.int64)
        if len(_places(self._settled.defaults, defaults)) or (self._domains[nodes] & 1 == 0).any():
            return 0.0
        inner = _places(self.open.defaults, defaults), _places(self.open.nodes, nodes).tolist()
        return self.inner.none_of(*inner)

    def sample(self, count: int, rng: "np.random.Generator") -> Sample:
        return self.inner.sample(count, rng)._replace(nodes=self.open.nodes)

    def given_up(self, inner: Bools) -> Bools:
        """Mark the defaults that are given up, given the marks of the open ones."""
        marked = np.zeros(len(self.model.defaults.ids), np.bool_)
        marked[self._settled.defaults] = True
        marked[self.open.defaults] = inner
        return marked


def _places(ascending: Ints, wanted: Ints) -> Ints:
    """Return the places of those wanted that are there."""
    places = ascending.searchsorted(wanted)
    inside = places < len(ascending)
    found: Ints = places[inside][ascending[places[inside]] == wanted[inside]]
    return found


def approximate(model: Model, weights: Floats, asked: Ints, rough: bool) -> Approximation | None:
    """Tighten until it has settled or the budget is spent, or if `rough` until it has a solution.

    Nothing that the `asked` nodes depend on at their own time is closed.
    """
    last = None
    with suppress(TooWide):
        for found in islice(_tightening(model, weights, asked), _ROUNDS):
            if found is None:
                continue
            whole = not found.beam.pruned and len(found.open.nodes) == len(model.linked)
            whole = whole and (found.open.model.nodes.domains == model.nodes.domains).all()
            moved = np.abs(found.marginals - last.marginals).max() if last else 1
            last, found.drift = found, 0.0 if whole else float(moved)
            if rough or found.drift <= SETTLED:
                break
    return last


def likeliest(posterior: Posterior, weights: Floats) -> Approximation | None:
    """Return some of the likeliest solutions, screened by a posterior that is known."""
    model, sizes = posterior.model, posterior.model.nodes.sizes
    domains = np.add.reduceat((posterior.marginals > _THRESHOLD) << ramp(sizes), bounds(sizes)[:-1])
    with suppress(Unsatisfiable, TooWide):
        return Approximation(model, weights, domains, _WIDTHS[1], BUDGET)
    return approximate(model, weights, NO_INTS, rough=True)


def _tightening(model: Model, weights: Floats, asked: Ints) -> Iterator[Approximation | None]:
    """Yield ever better approximations, and `None` for one that has no solution."""
    checkpoint("screening a wide part")
    screen, nodes = None, len(model.linked)
    budget, solved = BUDGET + _EACH * nodes, False
    if nodes > _SHORT:
        with suppress(TooWide):
            screen = Screen(model, weights)
            screen.keep(asked)
            screen = screen if screen.reliable or screen.variables > _WORD else None
    threshold, width = _THRESHOLD, int(np.clip(2**25 // nodes, *_WIDTHS))
    while True:
        checkpoint(f"approximating a wide part, with a beam of {width:,}")
        domains = screen.domains(threshold) if screen else model.nodes.domains
        try:
            # A first one is of no use without a second, which takes longer.
            found = Approximation(model, weights, domains, width, budget // (1 if solved else 3))
        except Unsatisfiable:
            if screen:
                screen.loosen(threshold)
                screen = None if (screen.domains(threshold) == domains).all() else screen
            width, budget = width * _TIGHTER, budget * 2 // 3
            yield None
            continue
        large, solved = found.beam.states > _LARGE, True
        if screen:
            best = next(best_solutions(found.beam, found.inner.tables, 1))[1]
            closed = screen.highest < threshold
            found.add_closed(*screen.closed(screen.around(found.solution(best)), closed))
            if large:
                screen.acquit(found.marginals)
        yield found
        budget -= found.beam.states + _LAYER * len(found.beam.layers)
        threshold, width = threshold / _TIGHTER, width * (2 if large else _TIGHTER)
