"""What can be asked of the distribution of a model's solutions, however it was summed."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reasoner.arrays import NO_INTS, Floats, Ints, bounds, ramp, ranges, tally
from reasoner.engine.layout import Layout, TooWide
from reasoner.model.model import KNOWN, Model

TOLERATED = 0.02
"""The drift past which an approximation is refused."""


class Sample(NamedTuple):
    """Solutions drawn at random. A node that is left out has its likeliest value in all."""

    nodes: Ints
    values: NDArray[np.uint8]
    """A row for each of those, and a column for each draw."""


class Posterior(ABC):
    """The distribution of a model's solutions under the weights of its factors."""

    model: Model
    log_total: float
    drift: float | None = None
    """If it is approximate, how far any probability moved when that was last tightened."""

    @property
    def settled(self) -> bool:
        """Whether it is exact, or close enough to report."""
        return self.drift is None or self.drift <= TOLERATED

    @property
    @abstractmethod
    def marginals(self) -> Floats:
        """The probability of each value of each node, node after node."""

    @property
    @abstractmethod
    def default_marginals(self) -> Floats:
        """The probability that each default is given up."""

    @property
    def default_ends(self) -> tuple[Floats, Floats]:
        """The probability that each default's value is had before, and that it is had after."""
        return ends(self.model, self.marginals)

    @abstractmethod
    def expected_reads(self) -> Floats:
        """Return how often each weight is expected to be read."""

    @abstractmethod
    def all_of(self, literals: Iterable[tuple[int, int]]) -> float:
        """Return the probability that these distinct nodes all have a value in their masks."""

    @abstractmethod
    def none_of(self, defaults: Ints, booleans: Iterable[int] = ()) -> float:
        """Return the probability that none of these defaults is given up, or these nodes true."""

    @abstractmethod
    def sample(self, count: int, rng: "np.random.Generator") -> Sample:
        """Draw so many solutions."""


def require_precision(message: Floats) -> None:
    """Raise `TooWide` if some entry is about to underflow.

    That is harmless where any value can turn into any other, but elsewhere it may be lost for good.
    """
    if ((message < 1e-220) & (message > 0)).any():
        raise TooWide


def ends(model: Model, marginals: Floats) -> tuple[Floats, Floats]:
    """Return the marginal of each default's value before it, and after it."""
    (values, before, after, _, _), starts = model.defaults, bounds(model.nodes.sizes)
    marginals = np.append(marginals, np.ones(values.max(initial=0) + 1))  # Where `KNOWN` points.
    had, has = (marginals[starts[nodes] + values] for nodes in (before, after))
    has[after == KNOWN] = 0
    return had, has


class CellPosterior(Posterior):
    """One that is read off the probabilities of a layout's cells."""

    def __init__(self, layout: Layout, weights: Floats) -> None:
        self.model, self._layout, self.weights = layout.model, layout, weights
        self.tables = layout.tables(weights)

    @property
    @abstractmethod
    def cells(self) -> Floats:
        """The probability of each cell."""

    @abstractmethod
    def avoiding(self, cells: Ints) -> float:
        """Return the probability of reading none of these cells, of which there is at least one."""

    def _layers_of(self, cells: Ints) -> tuple[int, int]:
        """Return the first and the last layer of some cells."""
        first, last = self._layout.starts.searchsorted([cells.min(), cells.max()], "right").tolist()
        return first - 1, last - 1

    @cached_property
    def marginals(self) -> Floats:
        sizes, order = self.model.nodes.sizes, self._layout.order
        starts, cells = bounds(sizes), np.diff(self._layout.starts)
        values = starts[order].repeat(cells) + ramp(cells) % sizes[order].repeat(cells)
        return np.minimum(tally(values, self.cells, starts[-1]), 1)

    @cached_property
    def default_marginals(self) -> Floats:
        cells, defaults = self._layout.breaks
        return np.minimum(tally(defaults, self.cells[cells], len(self.model.defaults.ids)), 1)

    def expected_reads(self) -> Floats:
        cells, entries = self._layout.reads
        return tally(entries, self.cells[cells], len(self.weights))

    def all_of(self, literals: Iterable[tuple[int, int]]) -> float:
        return self._avoiding([self._outside(node, mask) for node, mask in literals])

    def none_of(self, defaults: Ints, booleans: Iterable[int] = ()) -> float:
        cells, owners = self._layout.breaks
        starts, stops = owners.searchsorted(defaults), owners.searchsorted(defaults, "right")
        true = [self._outside(node, 1) for node in booleans]
        return self._avoiding([cells[ranges(starts, stops - starts)], *true])

    def _avoiding(self, several: list[Ints]) -> float:
        cells = np.concatenate([NO_INTS, *several])
        return self.avoiding(cells) if len(cells) else 1.0

    def _outside(self, node: int, mask: int) -> Ints:
        """Return the cells in which a node has a value outside a mask."""
        layer = self._layout.position.item(node)
        start, stop = self._layout.starts[layer : layer + 2].tolist()
        values = np.arange(stop - start) % self.model.nodes.sizes.item(node)
        cells: Ints = np.arange(start, stop)[mask >> values & 1 == 0]
        return cells
