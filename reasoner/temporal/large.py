"""The best candidates of a part that has too many to list.

The diagram of a narrow part proposes its likeliest histories, and clingo shrinks each to a
candidate. For a wide part, clingo's optimisation proposes too.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator
from functools import reduce
from itertools import islice
from operator import or_

import numpy as np

from reasoner.core.bits import Floats, members, unpack
from reasoner.core.ranking import best_models
from reasoner.core.run import checkpoint
from reasoner.core.solver.program import facts
from reasoner.core.subsets import Subsets
from reasoner.core.sums import UNKNOWN, Sums
from reasoner.temporal.candidates import link_facts
from reasoner.temporal.restriction import Judge
from reasoner.temporal.weighing import Layout, Scale

_COST_SCALE = 20  # Integer costs to the unit of log-weight. They only propose; exact weights rank.
_SMALL = 60  # Links, up to which trying to list the candidates costs less than bounding them.
_PROPOSALS = 10_000
_LEADERS = 30  # The best candidates, whose supersets are skipped without asking clingo.


def surely_more_than(limit: int, layout: Layout) -> bool:
    """Tell whether a quick bound shows that a part has more candidates than `limit`.

    Whatever positive cost each element has, the cheapest histories are minimal, and the diagram
    counts those in one pass.
    """
    shape = layout.shape
    if shape.links <= _SMALL or layout.diagram is None:
        return False
    spare = _loose_variables(layout) * math.log(2)
    costs = np.ones(shape.links)
    costs[shape.changes :] = 2  # So that a glitch may go either way: one discard, or two changes.
    # A unit of cost outweighs all histories together, so it leaves the count as the remainder.
    cold = shape.problem.size + 20.0
    weights = np.zeros((len(layout.pairs), 2, 2))
    for again in (False, True):
        if again:  # One long fault may explain everything. Without it, there may be countless ways.
            _, history = next(best_models(layout.diagram, weights))
            changed = [element % shape.links for element in members(layout.elements(history))]
            chain_of = shape.chains()
            links = shape.problem.pairs[: shape.links]
            owners = np.array([chain_of[max(map(abs, pair))] for pair in links])
            costs[np.isin(owners, owners[changed])] *= min(shape.links, 1000)
        weights[: shape.links, [0, 1], [1, 0]] = -cold * costs[:, None]
        log_total = Sums(layout.diagram, weights).log_total
        if log_total == -math.inf:
            return False
        if (log_total + 1) % cold - 1 - spare > math.log(limit + 1):
            return True
    return False


def _loose_variables(layout: Layout) -> int:
    """Bound the number of binary choices that a candidate leaves open."""
    shape = layout.shape
    firsts = np.abs(layout.pairs[shape.links :, 1])
    return int((layout.values([0])[firsts] == UNKNOWN).sum())


def best_candidates(scale: Scale, top: int, merging: bool, found: dict[int, None]) -> float:
    """Add good candidates to `found`, and return a log-weight that no other exceeds.

    If they are for `merging`, those that differ only in their times may end up in one box.
    """
    layout, top = scale.layout, min(top, _PROPOSALS)
    ceiling = math.inf
    if layout.diagram is not None:
        proposals = best_models(layout.diagram, scale.weights)
        wanted, minimal = top * (3 if merging else 1), set()
        for batch in (wanted, 4 * wanted):
            checkpoint("looking for the likeliest candidates")
            proposed = [(w, layout.elements(history)) for w, history in islice(proposals, batch)]
            if not proposed:
                break
            judge = Judge(layout.shape, reduce(or_, (elements for _, elements in proposed)))
            for elements in dict.fromkeys(elements for _, elements in proposed):
                if any(other & elements == other for other in islice(found, _LEADERS)):
                    continue
                found[smallest := judge.shrink(elements) or 0] = None
                if smallest == elements:
                    minimal.add(elements)
            ceiling = proposed[-1][0] + _loose_variables(layout) * math.log(2)
            if len(minimal) >= top:
                break
    # Where each history is one candidate, what the diagram has not proposed yet is negligible.
    if len(found) < (1 if merging and layout.diagram and not _loose_variables(layout) else top):
        checkpoint("optimising")
        found.update((elements, None) for elements in islice(_cheapest(scale, merging), top))
    return ceiling


def _cheapest(scale: Scale, merging: bool) -> Iterator[int]:
    shape = scale.layout.shape
    costs = np.clip(np.rint(-_COST_SCALE * scale.element_odds), 1, 10**5).astype(np.int64)
    literals, log_odds = rare_literals(scale.layout, scale.weights, len(scale.weights))
    instance = (
        link_facts(shape.problem, shape.links)
        + facts("_element_cost", enumerate(costs.tolist()))
        + facts("_literal_cost", zip(literals, prior_costs(log_odds)))
    )
    search = Subsets(["surprises", "costs"], instance, 2 * shape.links)
    ends = [-1, *np.flatnonzero(~unpack([shape.joins()], 2 * shape.links)[0]).tolist()]
    for elements, _ in search.cheapest():
        yield elements
        if merging:  # Widening will find the same changes at other times, so look for other ones.
            runs = (bisect_left(ends, element) for element in members(elements))
            search.exclude_across(range(ends[i - 1] + 1, ends[i] + 1) for i in runs)


def rare_literals(layout: Layout, weights: Floats, stop: int) -> tuple[list[int], Floats]:
    """Return the less likely literal of each prior up to pair `stop`, and its log-odds."""
    priors = slice(layout.shape.links, stop)
    log_odds = np.clip(weights[priors, 1, 1] - weights[priors, 1, 0], -1e3, 1e3)
    return (layout.pairs[priors, 1] * np.where(log_odds < 0, 1, -1)).tolist(), -np.abs(log_odds)


def prior_costs(log_odds: Floats) -> list[int]:
    """Round log-odds to costs."""
    return [round(-_COST_SCALE * value) for value in log_odds.tolist()]
