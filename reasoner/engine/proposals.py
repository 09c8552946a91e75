"""What steers the search towards the likeliest answers, in a diagram and in clingo's optimiser."""

import math
from collections.abc import Iterator

import numpy as np

from reasoner.arrays import Floats, Ints, firsts
from reasoner.engine.ranking import best_solutions
from reasoner.engine.solver.program import facts
from reasoner.engine.sweep import DiagramPosterior
from reasoner.engine.weighing import Weigher
from reasoner.model.model import KNOWN

_FINEST = 2**24  # The largest cost, which leaves clingo's 32 bits room for sums.


def typical_solution(posterior: DiagramPosterior) -> Iterator[tuple[float, Ints]]:
    """Yield the solution that is expected to have the most cells right: posterior decoding."""
    return best_solutions(
        posterior.diagram, np.where(posterior.cells > 0, posterior.cells, -math.inf), 1
    )


def spread(posterior: DiagramPosterior) -> Floats:
    """Return, for each default, how many times its likeliest stretch its whole window weighs.

    A change that may fall in any of ten stretches is ten times as likely as each solution that has
    it. A window is taken to last for as long as its value grows less likely.
    """
    joins, chances = posterior.diagram.model.defaults.joins, posterior.default_marginals
    had, has = posterior.default_ends
    falling = had > has
    together = np.zeros(len(joins), np.bool_)
    together[1:] = joins[:-1] & falling[:-1] & falling[1:]
    window = (~together).cumsum() - 1
    first = firsts(window).nonzero()[0]
    peak = np.maximum.reduceat(chances, first)
    mass = np.minimum(np.add.reduceat(had - has, first), np.add.reduceat(chances, first))
    ratios: Floats = np.log(np.maximum(mass / np.maximum(peak, 1e-300), 1))[window]
    return ratios


def cost_facts(weigher: Weigher, resolution: float | None) -> tuple[str, float, float]:
    """Return the facts of costs.lp, the log-weight of a cost of 0, and the cost of a unit of it."""
    by_value, by_default = weigher.odds
    (values, before, after, _, _), sizes = weigher.model.defaults, weigher.model.nodes.sizes
    losses = by_value.max(axis=1, keepdims=True) - by_value
    losses[np.isinf(losses)] = 0
    default_losses = np.maximum(-by_default, 0)
    # A Boolean's loss goes on its default, where it has one, since a hypothesis is no point.
    own = ((before == KNOWN) & (sizes[after] == 2)).nonzero()[0]
    own = own[np.unique(after[own], return_index=True)[1]]
    default_losses[own] = losses[after[own], 1 - values[own]] - losses[after[own], values[own]]
    losses[after[own]] = 0
    scale = resolution or _FINEST / max(1.0, np.abs(default_losses).max(initial=0))
    by_node, on_default = (
        np.rint(np.clip(scale * loss, -_FINEST, _FINEST)).astype(np.int64)
        for loss in (losses, default_losses)
    )
    nodes, value = by_node.nonzero()
    rows = zip(
        sizes[nodes].tolist(), nodes.tolist(), value.tolist(), by_node[nodes, value].tolist()
    )
    instance = facts("cost", rows) + facts("cost", enumerate(on_default.tolist()))
    return instance, float(by_value.max(axis=1).sum()), scale
