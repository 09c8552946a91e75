"""Weigh a part's candidates, in bulk.

A candidate weighs as much as the solutions that give up nothing outside it. It *pins* every node
that it changes or that is linked to a known value. If that is all that the factors read, its weight
is a product of table entries. Otherwise the rest is summed over: through the part's diagram, or if
that is too wide, through the diagrams of what the candidate leaves open.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from reasoner.arrays import Bools, Floats, Ints, firsts, slots, tally
from reasoner.engine.bits import unpack
from reasoner.engine.diagram import Diagram, compile_diagram
from reasoner.engine.parts import Models, settled, split
from reasoner.engine.posterior import Posterior
from reasoner.engine.simplify import restrict, stepwise
from reasoner.engine.sums import Sums
from reasoner.engine.sweep import DiagramPosterior, total
from reasoner.model.model import KNOWN, Model, Unsatisfiable, lowest, single
from reasoner.run import checkpoint

if TYPE_CHECKING:
    from reasoner.engine.approximation import Approximation

Masks = NDArray[np.integer[Any]]
"""A row for each node, and a column for each set of defaults."""

_CHUNK = 2**19  # Cells worked on at once, so that they fit the cache.
_RESTRICTING = 2 * 10**7  # Nodes and literals that may be revisited for a wide part's candidates.
_OVERHEAD = 2000  # What restricting even the smallest model costs, in the same units.
_VAST = 2**16  # Nodes.
_FLOOR = -1e6  # Stands in for the logarithm of 0 in odds.


def pins(model: Model, given_up: Bools) -> Masks:
    """Return the values left to each node where exactly the defaults in a column are given up."""
    values, before, after, _, _ = model.defaults
    domains = model.nodes.domains
    kind: type[np.signedinteger[Any]] = (
        np.int8 if model.nodes.sizes.max(initial=0) < 8 else np.int64
    )
    if not given_up.any():
        return model.unchanged.astype(kind)[:, None].repeat(given_up.shape[1], axis=1)
    masks = domains.astype(kind)[:, None].repeat(given_up.shape[1], axis=1)

    # A default with a known end says whether its other end has the value.
    ends = np.maximum(before, after)
    rows = ((np.minimum(before, after) == KNOWN) & (ends != KNOWN)).nonzero()[0]
    rows, bits = rows[ends[rows].argsort(kind="stable")], (1 << values).astype(kind)
    if_kept = np.where(before == KNOWN, bits, ~bits)[:, None]
    for slot in slots(ends[rows]):
        own = rows[slot]
        masks[ends[own]] &= if_kept[own] ^ -given_up[own].view(np.int8)
    if not model.linked.any():
        return masks

    links = ((before != KNOWN) & (after != KNOWN)).nonzero()[0]
    rows, columns = given_up[links].nonzero()
    own, changed = links[rows], ~model.linked[None].repeat(masks.shape[1], axis=0)
    masks[before[own], columns] &= bits[own]
    masks[after[own], columns] &= ~bits[own]
    changed[columns, after[own]] = True
    # Points with no change between them are alike.
    starts = np.flatnonzero(changed)
    runs = np.bitwise_and.reduceat(masks.T.ravel(), starts)
    alike: Masks = runs.repeat(np.diff(starts, append=masks.size)).reshape(changed.shape)
    return np.ascontiguousarray(alike.T)


def log_multiplicity(model: Model) -> float:
    """Bound the logarithm of how many solutions one candidate has."""
    masks, sizes = model.unchanged, model.nodes.sizes
    read = np.bincount(model.factors.scopes.nodes, minlength=len(sizes)) > 0
    unpinned = read & ~single(masks) & ~model.linked
    return float(np.log(np.where(unpinned, sizes, sizes - 1)).sum())


class Weigher:
    """Weighs the candidates of one part, under one set of weights."""

    def __init__(
        self,
        model: Model,
        weights: Floats,
        diagram: Callable[[], Diagram | None],
        sums: Sums | None = None,
        known: Posterior | None = None,
    ) -> None:
        """With `sums`, a posterior is looked for even where there is no diagram, unless `known`."""
        self._known = known
        self.model, self.weights, self._diagram, self._sums = model, weights, diagram, sums
        self._models: Models = {}
        self._totals: dict[tuple[Model, bytes], float | None] = {}
        factors, nodes, _ = model.factors.scopes
        self._arity = np.bincount(factors)
        self._read = np.bincount(nodes, minlength=len(model.linked)).nonzero()[0]

    @cached_property
    def posterior(self) -> DiagramPosterior | None:
        """The distribution of all the part's solutions, unless it is too wide."""
        diagram = self._diagram()
        return None if diagram is None else DiagramPosterior(diagram, self.weights)

    @cached_property
    def _exactly(self) -> Posterior | None:
        if self._known or self._sums is None:
            return self._known or self.posterior
        if self._sums.exact is not False and not self._sums.chain and self.posterior:
            return self.posterior
        return self._sums.exactly(self.weights)

    @property
    def vast_chain(self) -> bool:
        """Whether it is a chain so long that a diagram is worth avoiding."""
        return bool(self._sums and len(self.model.linked) > _VAST and self._sums.chain)

    @cached_property
    def approximation(self) -> "Approximation | None":
        """Some of the likeliest solutions, with as close a posterior as is needed and in reach."""
        if self._sums is None:
            return None
        if self._exactly:
            from reasoner.engine.approximation import likeliest  # Few inputs need it.

            return likeliest(self._exactly, self.weights)
        return self._sums.approximately(self.weights, rough=bool(self._sums.exact))

    @property
    def summed(self) -> Posterior | None:
        """The posterior to report, by whichever route."""
        if self._exactly or self._sums is None or self._sums.exact:
            return self._exactly
        return self.approximation if self.approximation and self.approximation.settled else None

    @cached_property
    def judged(self) -> DiagramPosterior | None:
        """The diagram's, for those that obey the stepwise clauses too, as a candidate's do."""
        if self.posterior is None or (model := stepwise(self.model)) is self.model:
            return self.posterior
        diagram = compile_diagram(model)
        return None if diagram is None else DiagramPosterior(diagram, self.weights)

    def chunks(self, sets: Sequence[int]) -> Iterator[tuple[slice, Bools]]:
        """Yield batches of sets, each with a row for each default and a column for each set."""
        size = len(self.model.defaults.ids)
        step = 1 + _CHUNK // (1 + size + len(self.model.linked))
        for start in range(0, len(sets), step):
            checkpoint()
            chunk = slice(start, start + step)
            yield chunk, np.ascontiguousarray(unpack(sets[chunk], size).T)

    def weigh(
        self, sets: Sequence[int], narrowed: Masks | None = None, doubtful: bool = False
    ) -> Floats | None:
        """Return each candidate's log-weight, or `None` if they are out of reach.

        Each may be `narrowed` to the solutions within a column of masks. If it is `doubtful` that
        there are any, the clauses are looked at even where the masks pin all.
        """
        log_weights = np.empty(len(sets))
        for chunk, given_up in self.chunks(sets):
            masks = pins(self.model, given_up)
            if narrowed is not None:
                masks &= narrowed[:, chunk].astype(masks.dtype)
            read = masks[self._read]
            summed = np.flatnonzero((read & (read - 1)).any(axis=0) | doubtful)
            if len(summed) < masks.shape[1]:
                log_weights[chunk] = self._product(masks)
            if not len(summed):
                continue
            if self.judged is not None:
                found = self.judged.within(given_up[:, summed], masks[:, summed])
                log_weights[chunk.start + summed] = found
                continue
            if len(sets) * (_OVERHEAD + self.model.size) > _RESTRICTING:
                return None
            for i in summed.tolist():
                log_weight = self.within(given_up[:, i], masks[:, i].astype(np.int64))
                if log_weight is None:
                    return None
                log_weights[chunk.start + i] = log_weight
        return log_weights

    def _product(self, masks: Masks) -> Floats:
        """Multiply the factors' entries, for the columns that pin all that they read."""
        (factors, nodes, strides), offsets, _ = self.model.factors
        boolean = self.model.nodes.sizes.max(initial=0) <= 2
        values = masks >> 1 if boolean else lowest(masks.astype(np.int64))
        if boolean and len(factors) == len(offsets) and np.isfinite(self.weights).all():
            # Factors of one Boolean each, as scores are, come to one matrix product.
            false, true = self.weights[offsets], self.weights[offsets + strides]
            summed: Floats = false.sum() + tally(nodes, true - false, len(masks)) @ values
            return summed
        entries = offsets[:, None].astype(np.int32).repeat(masks.shape[1], 1)
        for slot in slots(factors):
            steps = values[nodes[slot]] * strides[slot, None].astype(np.int32)
            if len(slot) == len(entries):
                entries += steps
            else:
                entries[factors[slot]] += steps
        log_weights: Floats = self.weights.take(entries, mode="clip").sum(axis=0)
        return log_weights

    def within(self, allowed: Bools, domains: Ints | None = None) -> float | None:
        """Return the log-weight of the solutions that give up only `allowed`, if it is in reach."""
        model = stepwise(self.model)
        if domains is not None:
            nodes = model.nodes._replace(domains=domains)
            model = Model(nodes, model.clauses, model.factors, model.defaults)
        return self.total(model, allowed, self.weights)

    def total(self, model: Model, allowed: Bools, weights: Floats) -> float | None:
        """Return the same for any model and its weights."""
        try:
            rest = restrict(model, allowed)
        except Unsatisfiable:
            return -math.inf
        log_weight = float(weights[settled(rest).entries].sum())
        for part in split(rest, models=self._models):
            own = weights[part.entries]
            if (key := (part.model, own.tobytes())) not in self._totals:
                diagram = compile_diagram(part.model)
                self._totals[key] = total(diagram, diagram.tables(own)) if diagram else None
            if (found := self._totals[key]) is None:
                return None
            log_weight += found
        return log_weight

    @cached_property
    def odds(self) -> tuple[Floats, Floats]:
        """The factors of one node or one link, taken apart.

        That is a log-weight for each value of each node, and for each default the log-odds of its
        link's likeliest change against none.
        """
        model, weights = self.model, np.maximum(self.weights, _FLOOR)
        (factors, nodes, strides), offsets, _ = model.factors
        first, sizes = firsts(factors).nonzero()[0], model.nodes.sizes
        value = np.arange(sizes.max(initial=1))
        by_value = np.where(value < sizes[:, None], 0.0, -math.inf)
        last = nodes[first + self._arity - 1]
        link = (self._arity == 2) & (last == nodes[first] + 1) & model.linked[last]
        own = ((self._arity == 1) | link).nonzero()[0]
        diagonal = np.bincount(factors, strides).astype(np.int64)[own, None] * value
        np.add.at(
            by_value, nodes[first[own]], weights.take(offsets[own, None] + diagonal, mode="clip")
        )

        tables = np.full(len(sizes), -1)
        tables[last[link]] = offsets[link]
        values, before, after, _, _ = model.defaults
        own = ((before != KNOWN) & (after != KNOWN) & (tables[after] >= 0)).nonzero()[0]
        size, left = sizes[after[own], None], values[own, None]
        rows = weights.take(tables[after[own], None] + left * size + value, mode="clip")
        by_default = np.zeros(len(values))
        changes = np.where((value < size) & (value != left), rows, -math.inf)
        by_default[own] = changes.max(axis=1) - np.take_along_axis(rows, left, 1)[:, 0]
        return by_value, by_default

    def rough(self, sets: Sequence[int]) -> Floats:
        """Return log-weights that take each open node at its likeliest, which ranks roughly."""
        by_value, by_default = self.odds
        found = [np.zeros(0)]
        for _, given_up in self.chunks(sets):
            masks = pins(self.model, given_up)
            best = np.full(masks.shape, _FLOOR)
            for value, column in enumerate(by_value.T):
                np.maximum(best, np.where(masks >> value & 1, column[:, None], _FLOOR), out=best)
            found.append(best.sum(axis=0) + by_default @ given_up)
        return np.concatenate(found)
