"""The best explanations of a part that has too many candidates to list.

The diagram of a narrow part proposes its likeliest histories, and clingo shrinks each to a
candidate. For a wide part, clingo's optimisation proposes too. Each candidate is then widened for
as long as clingo confirms every candidate that the wider window would cover.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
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
from reasoner.temporal.candidates import chains, link_facts
from reasoner.temporal.compaction import Box, picks
from reasoner.temporal.network import Shape
from reasoner.temporal.restriction import Judge
from reasoner.temporal.weighing import Layout, Scale

COST_SCALE = 20
"""Integer costs to the unit of log-weight. They only propose; exact weights rank."""

_SMALL = 60  # Links, up to which trying to list the candidates costs less than bounding them.
_PROPOSALS = 10_000
_LEADERS = 30  # The best candidates, whose supersets are skipped without asking clingo.
_CHECKS = 10**6  # Literals that may be revisited to widen the windows of one part.
_REACH = 2000  # Elements, beyond the candidates' own, that their windows may take in.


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
            chain_of = chains(shape)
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
    costs = np.clip(np.rint(-COST_SCALE * scale.element_odds), 1, 10**5).astype(np.int64)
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
    return [round(-COST_SCALE * value) for value in log_odds.tolist()]


def widen(
    shape: Shape, ranked: Sequence[int], wanted: int, everything: set[int] | None
) -> tuple[list[Box], list[int]]:
    """Grow up to `wanted` boxes from candidates, best first. Return them and all that they cover.

    `everything` holds all candidates, if they are known.
    """
    joins = shape.joins()
    seeds = ranked[: 4 * wanted]
    allowed = reduce(or_, seeds)
    for _ in range(_REACH // max(1, allowed.bit_count())):
        wider = allowed | (allowed & joins) << 1 | (allowed >> 1 & joins)
        if wider == allowed:
            break
        allowed = wider
    verdicts = dict.fromkeys(ranked, True)
    judge = None if everything else Judge(shape, allowed)
    checks = _CHECKS // (200 + judge.size) if judge else _CHECKS

    def all_candidates(sets: Sequence[int]) -> bool:
        nonlocal checks
        if len(sets) > checks:
            return False
        for elements in sets:
            checks -= 1
            if elements not in verdicts:
                known = (
                    judge.shrink(elements) == elements if judge else elements in (everything or ())
                )
                verdicts[elements] = known
            if not verdicts[elements]:
                return False
        return True

    boxes: list[Box] = []
    covered: dict[int, None] = {}
    for seed in seeds:
        if seed not in covered and len(boxes) < wanted:
            checkpoint("widening windows")
            boxes.append(_grow(seed, joins & allowed & allowed >> 1, all_candidates))
            covered.update(dict.fromkeys(picks(boxes[-1])))
    return boxes, list(covered)


def _grow(seed: int, joins: int, all_candidates: Callable[[Sequence[int]], bool]) -> Box:
    firsts = lasts = seed
    sets = [seed]
    for element in members(seed):
        own, first, last = 1 << element, 1 << element, 1 << element
        rests = [elements ^ own for elements in sets]
        for earlier in (True, False):
            while (first >> 1 if earlier else last) & joins:
                option = first >> 1 if earlier else last << 1
                more = [rest | option for rest in rests]
                if option & (firsts | lasts) or not all_candidates(more):
                    break
                sets += more
                if earlier:
                    firsts, first = firsts ^ first ^ option, option
                else:
                    lasts, last = lasts ^ last ^ option, option
    return firsts, lasts
