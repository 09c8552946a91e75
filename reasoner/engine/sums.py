"""Choose how to sum a model: as a chain, by a diagram, densely, or else approximately."""

from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from reasoner.arrays import NO_INTS, Floats, Ints
from reasoner.engine.chain import Chain, ChainPosterior
from reasoner.engine.dense import Blocks, DensePosterior
from reasoner.engine.diagram import Diagram, compile_diagram
from reasoner.engine.layout import TooWide
from reasoner.engine.posterior import Posterior
from reasoner.engine.sweep import DiagramPosterior
from reasoner.model.model import Model

if TYPE_CHECKING:
    from reasoner.engine.approximation import Approximation

Exact = bool | None
"""Whether sums must be exact, or must be approximate. By default they are exact if they can be."""

LONG = 512
"""Nodes, from which a chain is quicker in blocks."""

_SPARSE = 2**19  # States, up to which a diagram is quick enough not to try dense sums first.


class Sums:
    """Sums one model, under any number of sets of weights."""

    def __init__(self, model: Model, exact: Exact = None) -> None:
        self.model, self.exact = model, exact

    @cached_property
    def _sparse(self) -> Diagram | None:
        return compile_diagram(self.model, _SPARSE)

    @cached_property
    def _blocks(self) -> Blocks | None:
        try:
            return Blocks(self.model)
        except TooWide:
            return None

    @cached_property
    def chain(self) -> Chain | None:
        """The model as a long chain, if it is one."""
        try:
            return Chain(self.model) if len(self.model.linked) >= LONG else None
        except TooWide:
            return None

    @cached_property
    def diagram(self) -> Diagram | None:
        """That of all the solutions, unless it is too wide."""
        return self._sparse or compile_diagram(self.model)

    @property
    def quickest(self) -> Chain | Diagram | Blocks | None:
        """What exact sums go through, if they are wanted and in reach."""
        if self.exact is False:
            return None
        return self.chain or self._sparse or self._blocks or self.diagram

    def exactly(self, weights: Floats) -> Posterior | None:
        """Return the exact posterior, if that is wanted and in reach."""
        with suppress(TooWide):
            if isinstance(layout := self.quickest, Chain):
                return ChainPosterior(layout, weights)
            if isinstance(layout, Blocks):
                return DensePosterior(layout, weights)
        return DiagramPosterior(self.diagram, weights) if layout and self.diagram else None

    def approximately(
        self, weights: Floats, asked: Ints = NO_INTS, rough: bool = False
    ) -> "Approximation | None":
        """Return the last approximation, which may not have settled. See `approximate`."""
        from reasoner.engine.approximation import approximate  # Few inputs need it.

        return approximate(self.model, weights, asked, rough)

    def posterior(self, weights: Floats, asked: Ints = NO_INTS) -> Posterior | None:
        """Return the posterior, unless it is out of reach."""
        if (found := self.exactly(weights)) or self.exact:
            return found
        found = self.approximately(weights, asked)
        return found if found and found.settled else None
