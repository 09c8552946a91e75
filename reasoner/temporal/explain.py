"""Explain a scenario, or count its candidates: solve each shape once, then combine the parts."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from reasoner.core.alike import Alike
from reasoner.core.bits import Floats
from reasoner.core.parts import Unsatisfiable
from reasoner.core.ranking import product
from reasoner.core.run import checkpoint, expired, solve_each
from reasoner.errors import LimitError, RuledOut
from reasoner.results.explanations import Count, Explanations
from reasoner.temporal.assembly import assemble, working
from reasoner.temporal.candidates import DEFAULT_LIMIT, affordable, list_candidates
from reasoner.temporal.grounding import ground
from reasoner.temporal.large import surely_more_than
from reasoner.temporal.network import Network, Part, Shape
from reasoner.temporal.ranked import Ranked, Request, Task, list_boxes, rank, rank_listed
from reasoner.temporal.scenario import Scenario
from reasoner.temporal.weighing import Layout, Scale

if TYPE_CHECKING:
    from reasoner.temporal.extended import Extended

_NEVER_LARGE = 18  # Links, which are too few to have more candidates than the default limit.

Sources = Sequence[str | os.PathLike[str]]


def count(scenario: Scenario, limit: int | None, extensions: Sources) -> Count:
    """Count the candidates."""
    network = Network(ground(scenario), whole=bool(extensions))
    limit = limit or DEFAULT_LIMIT
    if extensions:
        extended = _extend(network, extensions, limit)
        notices = (*scenario.notices, *extended.extension.notices)
        return Count(count=len(extended.listing.sets), notices=notices)
    shapes = sorted(dict.fromkeys(part.shape for part in network.parts), key=lambda s: -s.links)
    try:
        counts = dict(zip(shapes, solve_each(partial(_count, limit), shapes)))
    except _PastBudget as past:
        network.require_satisfiable()
        part = next(part for part in network.parts if part.shape == past.args[0])
        raise _too_many(network, part, limit) from None
    total = product([counts[part.shape] for part in network.parts])
    return Count(count=total, timed_out=total is None, notices=tuple(scenario.notices))


class _PastBudget(Exception):
    """The shape in the argument has too many candidates."""


def _count(limit: int, shape: Shape) -> int:
    sets, complete = list_candidates(shape, limit, partial(surely_more_than, layout=Layout(shape)))
    if not complete:
        checkpoint()
        raise _PastBudget(shape)
    if not sets:
        raise Unsatisfiable
    return len(sets)


def explain(
    scenario: Scenario,
    top: int | None,
    compact: bool,
    first_order: bool,
    steps: bool,
    limit: int | None,
    extensions: Sources,
) -> Explanations:
    """List the `top` explanations, or all of them."""
    scenario.require_rates()
    network = Network(ground(scenario), whole=bool(extensions))
    request = Request(top, compact, limit or DEFAULT_LIMIT, not first_order and not extensions)
    weights = network.weights(first_order)
    notices = list(scenario.notices)
    ranks: Sequence[Ranked | None]
    if extensions:
        extended = _extend(network, extensions, request.limit)
        notices += extended.extension.notices
        ranks = [_rank_extended(network, extended, weights, request)]
    else:
        ranks = _rank_parts(network, weights, request, ration=limit is None)

    solved = [(part, ranked) for part, ranked in zip(network.parts, ranks) if ranked]
    timed_out = expired() and not all(ranked and ranked.log_total is not None for ranked in ranks)
    for part, ranked in solved if top is None and not timed_out else ():
        if ranked.total is None:
            raise _too_many(network, part, request.limit)
    result = assemble(network, solved, request)
    result = replace(
        result,
        first_order=first_order,
        extended=bool(extensions),
        notices=tuple(notices),
        timed_out=timed_out,
    )
    if not steps or timed_out:
        return result
    plain = (
        explain(scenario, top, False, first_order, False, limit, extensions) if compact else result
    )
    return replace(result, working=working(network, result, plain))


def _extend(network: Network, sources: Sources, limit: int) -> "Extended":
    from reasoner.temporal.extended import Extended

    extended = Extended(network, sources, limit)
    if not extended.listing.sets:
        network.require_satisfiable()
        raise RuledOut(sources)
    return extended


def _rank_extended(
    network: Network, extended: "Extended", weights: Floats, request: Request
) -> Ranked:
    (part,) = network.parts
    boxes = list_boxes(part.shape, extended.listing, request)
    if boxes is None:
        raise LimitError("there are too many compact explanations", None, "use `--candidates`")
    scale = Scale(Layout(part.shape), weights)
    return rank_listed(scale, extended.listing.sets, extended.weigh(scale), boxes, request)


def _rank_parts(
    network: Network, weights: Floats, request: Request, ration: bool
) -> list[Ranked | None]:
    """Rank every part, the largest first.

    Once one is past the budget the total count is unknown anyway, so if `ration`, the others get a
    smaller budget. They go in waves, so that an executor cannot change which ones do.
    """
    alike = Alike((part.shape, weights[part.pairs]) for part in network.parts)
    waiting = sorted(range(len(alike.shapes)), key=lambda i: -alike.shapes[i][0].links)
    large = sum(shape.links > _NEVER_LARGE for shape, _ in alike.shapes)
    answers: dict[int, list[Ranked] | None] = {}
    while waiting:
        size = 1 + 7 * len(answers) if ration and len(answers) < large else len(waiting)
        wave, waiting = waiting[:size], waiting[size:]
        solved = solve_each(rank, [Task(*alike.shapes[i], request) for i in wave])
        answers.update(zip(wave, solved))
        if any(own and own[0].total is None for own in solved):
            if request.top is None:
                break
            share = request.limit // max(1, large - len(answers)) ** 2
            request, ration = request._replace(limit=max(100, share)), False
    return alike.spread([answers.get(i) for i in range(len(alike.shapes))])


def _too_many(network: Network, part: Part, limit: int) -> LimitError:
    return LimitError(
        f"the part with {network.describe(part)} is past the work budget, "
        f"which for its size is {affordable(part.shape, limit):,} candidates",
        None,
        "raise `--limit`, or use `explain` without `--all`, which lists the likeliest",
    )
