"""Sum many small models abreast, so that each call of NumPy serves them all.

Alone, a model of twenty nodes spends its time on the calls and not on the sums. Here a *state* is a
number with a digit for each earlier node that still matters, and every model has all such states.
The state that an edge leads to, and the cell that it reads, are then linear in the digits.

>>> from reasoner.model.model import Clauses, Factors, Nodes
>>> nodes = Nodes(np.full(2, 2), np.full(2, 0b11), np.arange(2), np.arange(2))
>>> either = Clauses.of(np.array([[0, 1]]), np.array([[0b10, 0b10]]))
>>> coins = Factors.of(np.array([[0], [1]]), nodes.sizes, np.array([0, 0]))
>>> cases = [(Model(nodes, either, coins), np.log([1 - p, p])) for p in np.arange(1, 10) / 10]
>>> [round(math.exp(own.log_total), 2) for own in posteriors(cases)][:3]
[0.19, 0.36, 0.51]
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from reasoner.arrays import Floats, Ints, bounds, firsts, tally
from reasoner.engine.diagram import Diagram
from reasoner.engine.layout import Layout, last_uses
from reasoner.engine.posterior import CellPosterior, Posterior, Sample
from reasoner.engine.sweep import LOWEST, DiagramPosterior
from reasoner.model.model import Model
from reasoner.run import checkpoint

_NODES = 128  # In one model. The longest has the later layers to itself.
_EDGES = 256  # In one layer, past which a diagram's fewer states make up for its calls.
_MODELS = 8, 256  # The fewest that are worth it, and the most whose arrays fit the cache.


def _in_turn(models: Sequence[Model]) -> tuple[Model, Ints]:
    """Return some models as one with no tables yet, and where each one's nodes start."""
    return Model.join(models, [0] * len(models)), bounds(np.array([len(m.linked) for m in models]))


def _waiting(model: Model) -> Ints:
    """Return how many nodes still matter after each layer, in the order of the ranks."""
    last = last_uses(model, model.nodes.ranks)
    waiting: Ints = (1 - np.bincount(last)).cumsum()
    return waiting


def suited(models: Sequence[Model]) -> Iterator[list[int]]:
    """Yield the places of some of the models, in groups that are worth summing abreast."""
    by_size = defaultdict(list)
    for i, model in enumerate(models if len(models) >= _MODELS[0] else ()):
        if len(model.linked) <= _NODES:
            by_size[max(model.nodes.sizes.tolist())].append(i)
    for size, places in by_size.items():
        whole, starts = _in_turn([models[i] for i in places])
        widths = np.maximum.reduceat(_waiting(whole), starts[:-1])
        order = widths.argsort(kind="stable")
        narrow = np.array(places)[order[widths[order] + 1 <= math.log(_EDGES + 1, size)]]
        if len(narrow) >= _MODELS[0]:
            yield from (
                own.tolist() for own in np.array_split(narrow, 1 + len(narrow) // _MODELS[1])
            )


class Abreast(Layout):
    """The layers of some models, one model after another. Their weights lie end to end."""

    def __init__(self, models: Sequence[Model], entries: Sequence[int]) -> None:
        """Each model has so many `entries` in its tables."""
        self.entries = bounds(np.array(entries))
        model = Model.join(models, self.entries[:-1].tolist())
        super().__init__(model, model.nodes.ranks.argsort())
        lengths = np.array([len(own.linked) for own in models])
        self.firsts = bounds(lengths)
        """Each model's first node, which is also its first layer."""
        self.rounds = [self.firsts[:-1][lengths > i] + i for i in range(lengths.max())]
        """The layers that are taken together: each model's first, then its second, and so on."""

        size, width = int(model.nodes.sizes.max()), int(_waiting(model).max())
        last = last_uses(model, self.position)
        slots = self._slots(last)
        # By slot and edge. The node's own value comes last, and varies slowest.
        digits = np.arange(size ** (width + 1)) // size ** np.arange(width + 1)[:, None] % size

        def slot(layers: Ints, members: Ints) -> Ints:
            return np.where(layers == members, width, slots[members])

        layers, members, places = self.axes
        reading, moving = np.zeros((2, len(last), width + 1))
        reading[layers, slot(layers, members)] = places
        moving[:, :width] = size ** np.arange(width)
        kept = (last > np.arange(len(last))).nonzero()[0]
        moving[last[kept], slots[kept]] = 0
        moving[kept, width] = size ** slots[kept]

        shape = len(last), size, size**width
        cell, target = ((own @ digits).astype(np.int64).reshape(shape) for own in (reading, moving))
        self.cell = np.minimum(cell + self.starts[:-1, None, None], self.starts[1:, None, None] - 1)
        """By layer, value and state."""
        self.target = target.clip(max=size**width - 1)

        domains = model.nodes.domains[self.order, None]
        allowed = (domains >> np.arange(size) & 1 == 1)[:, digits[-1]]
        clauses, nodes, masks = model.clauses.select(~model.clauses.stepwise).literals
        starts, own = firsts(clauses).nonzero()[0], self.position[nodes]
        ends = np.maximum.reduceat(own, starts)
        holds = masks[:, None] >> digits[slot(ends[clauses], own)] & 1
        rows, edges = (np.add.reduceat(holds, starts) == 0).nonzero()
        allowed[ends[rows], edges] = False
        self.allowed = allowed.reshape(shape)

    def _slots(self, last: Ints) -> Ints:
        """Give each layer's node the lowest digit that is free, for as long as it matters."""
        bits, busy, freed = np.zeros((3, len(last) + 1), np.int64)
        for layers in self.rounds:
            taken = busy[layers] - freed[layers]
            bits[layers] = own = (~taken & (taken + 1)) * (last[layers] > layers)
            np.add.at(freed, last[layers], own)
            busy[layers + 1] = taken + own
        return np.frexp(bits[:-1])[1].astype(np.int64) - 1


class AbreastPosterior(CellPosterior):
    """That of all the models as one. It can be asked only about one of them at a time."""

    def __init__(self, layout: Abreast, weights: Floats) -> None:
        super().__init__(layout, weights)
        self.layout = layout
        edges = np.where(layout.allowed, self.tables[layout.cell], -math.inf)
        below = np.zeros((len(edges) + 1, edges.shape[2]))
        goes_on = np.ones(len(below), np.bool_)
        goes_on[layout.firsts] = False
        for layers in reversed(layout.rounds):
            following = np.where(goes_on[layers + 1], layers + 1, len(edges)) * below.shape[1]
            own = edges[layers] + below.ravel()[following[:, None, None] + layout.target[layers]]
            tops = np.maximum(own.max(axis=1, keepdims=True), LOWEST)
            own = np.exp(own - tops)
            totals = own.sum(axis=1, keepdims=True)
            with np.errstate(divide="ignore"):
                below[layers] = (tops + np.log(totals))[:, 0]
            edges[layers] = own / np.maximum(totals, 1)
        checkpoint()
        self._shares = edges
        """The probability of each edge, given its state."""
        self.log_totals: Floats = below[layout.firsts[:-1], 0]
        self.log_total = float(self.log_totals.sum())

    @cached_property
    def _above(self) -> Floats:
        """The probability of each state of each layer."""
        layout, states = self.layout, self._shares.shape[2]
        above = np.zeros((len(self._shares) + 1, states))
        above[layout.firsts, 0] = 1
        for layers in layout.rounds:
            bins = layout.target[layers] + states * np.arange(len(layers))[:, None, None]
            flow = self._shares[layers] * above[layers, None]
            above[layers + 1] = tally(bins, flow, len(layers) * states).reshape(-1, states)
        return above

    @cached_property
    def cells(self) -> Floats:
        cells = tally(self.layout.cell, self._shares * self._above[:-1, None], len(self.tables))
        totals = np.add.reduceat(cells, self.layout.starts[:-1])
        shares: Floats = cells / np.maximum(totals, 1e-300).repeat(np.diff(self.layout.starts))
        return shares

    def avoiding(self, cells: Ints) -> float:
        first, last = self._layers_of(cells)
        start, layers = self.layout.starts[first], slice(first, last + 1)
        kept = np.ones(self.layout.starts[last + 1] - start)
        kept[cells - start] = 0
        above, shares = (
            self._above[first],
            self._shares[layers] * kept[self.layout.cell[layers] - start],
        )
        for target, own in zip(self.layout.target[layers], shares):
            above = np.bincount(target.ravel(), (own * above).ravel(), len(above))
        return min(1.0, float(above.sum()))

    def sample(self, count: int, rng: "np.random.Generator") -> Sample:
        return DiagramPosterior(Diagram(self.model, self.layout.order), self.weights).sample(
            count, rng
        )

    @cached_property
    def ends(self) -> tuple[Floats, Floats]:
        """The `default_ends`, worked out once for all."""
        return self.default_ends

    @cached_property
    def reads(self) -> Floats:
        """Likewise the `expected_reads`."""
        return self.expected_reads()


class _Member(Posterior):
    """The posterior of one of the models, as a view of theirs."""

    def __init__(
        self, model: Model, whole: AbreastPosterior, place: int, values: slice, defaults: slice
    ) -> None:
        self.model, self.log_total = model, whole.log_totals.item(place)
        self._whole, self._values, self._defaults = whole, values, defaults
        self._first = whole.layout.firsts.item(place)
        self._entries = slice(*whole.layout.entries[place : place + 2])

    @property
    def marginals(self) -> Floats:
        return self._whole.marginals[self._values]

    @property
    def default_marginals(self) -> Floats:
        return self._whole.default_marginals[self._defaults]

    @property
    def default_ends(self) -> tuple[Floats, Floats]:
        had, has = self._whole.ends
        return had[self._defaults], has[self._defaults]

    def expected_reads(self) -> Floats:
        return self._whole.reads[self._entries]

    def all_of(self, literals: Iterable[tuple[int, int]]) -> float:
        return self._whole.all_of((node + self._first, mask) for node, mask in literals)

    def none_of(self, defaults: Ints, booleans: Iterable[int] = ()) -> float:
        nodes = (node + self._first for node in booleans)
        return self._whole.none_of(defaults + self._defaults.start, nodes)

    def sample(self, count: int, rng: "np.random.Generator") -> Sample:
        weights = self._whole.weights[self._entries]
        return DiagramPosterior(Diagram(self.model), weights).sample(count, rng)


def posteriors(cases: Sequence[tuple[Model, Floats]]) -> list[Posterior | None]:
    """Return that of each model under its weights, if it is suited to summing abreast."""
    found: list[Posterior | None] = [None] * len(cases)
    for places in suited([model for model, _ in cases]):
        models, weights = zip(*(cases[i] for i in places))
        layout = Abreast(models, list(map(len, weights)))
        whole = AbreastPosterior(layout, np.concatenate(weights))
        values = bounds(layout.model.nodes.sizes)[layout.firsts].tolist()
        defaults = bounds(np.array([len(own.defaults.ids) for own in models])).tolist()
        for i, (place, model) in enumerate(zip(places, models)):
            own = slice(*values[i : i + 2]), slice(*defaults[i : i + 2])
            found[place] = _Member(model, whole, i, *own)
    return found
