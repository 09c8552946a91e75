"""Rank the explanations of one part, by whichever route its size and width allow."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reasoner.core.bits import Floats
from reasoner.core.parts import Unsatisfiable
from reasoner.core.ranking import best_models, heaviest
from reasoner.core.subsets import Listing
from reasoner.core.sums import log_sum
from reasoner.errors import Timeout
from reasoner.results.explanations import Normalised
from reasoner.temporal import stories
from reasoner.temporal.candidates import affordable, list_candidates
from reasoner.temporal.compaction import Box, Cover, compact, cover, singly, windows
from reasoner.temporal.large import best_candidates, surely_more_than
from reasoner.temporal.network import Shape
from reasoner.temporal.suspects import suspects
from reasoner.temporal.weighing import Layout, Scale
from reasoner.temporal.widening import widen


class Request(NamedTuple):
    """What to list of each part."""

    top: int | None
    compact: bool
    limit: int
    exact: bool
    """Normalise over all histories where possible, and not over the candidates."""


class Task(NamedTuple):
    """A shape, and the distinct weights that its parts have."""

    shape: Shape
    weights: list[Floats]
    request: Request


class Ranked(NamedTuple):
    """A part's best boxes, heaviest first."""

    boxes: list[Box]
    log_weights: list[float]
    """Or log-odds, where weights are out of reach."""
    total: int | None = None
    """How many boxes there are in all."""
    proven: bool = False
    log_total: float | None = None
    normalised: Normalised = "minimal"
    log_minimal: float | None = None
    """The weight of all candidates."""
    overlapping: bool = False
    chances: dict[tuple[int, int], float] | None = None
    """For each window, the probability of that net change."""
    suspects: Sequence[tuple[int, bool, float | None]] = ()


def rank(task: Task) -> list[Ranked]:
    """Rank the explanations of a shape under each of its weights."""
    shape, all_weights, request = task
    layout = Layout(shape)
    listing = Listing([], False)
    if not surely_more_than(affordable(shape, request.limit), layout):
        listing = list_candidates(shape, request.limit)
    ranks: list[Ranked] = []
    proposed: dict[int, None] = {}
    try:
        boxes = list_boxes(shape, listing, request)
        for weights in all_weights:
            scale, proposed = Scale(layout, weights), {}
            ranks.append(
                rank_listed(scale, listing.sets, scale.weigh(listing.sets), boxes, request)
                if boxes
                else _rank_large(scale, listing, request, proposed)
            )
    except Timeout:
        some = list(proposed | dict.fromkeys(listing.sets[:1000]))
        if not some:
            raise
        for weights in all_weights[len(ranks) :]:
            odds = Scale(layout, weights).odds(some)
            ranks.append(Ranked(*_top(singly(some), odds, request.top or 10)))
    return ranks


def list_boxes(shape: Shape, listing: Listing, request: Request) -> Cover | None:
    """Return all that is to be ranked, unless that is past the work budget."""
    if not listing.complete:
        return None
    if not listing.sets:
        raise Unsatisfiable
    if request.compact:
        return compact(listing.sets, shape.joins(), request.limit)
    return singly(listing.sets)


def rank_listed(
    scale: Scale, candidates: list[int], log_weights: Floats | None, boxes: Cover, request: Request
) -> Ranked:
    """Rank the boxes over all of a part's candidates, whose weights may be out of reach."""
    ranked = Ranked(
        *_top(boxes, scale.odds(candidates) if log_weights is None else log_weights, request.top),
        total=len(boxes.boxes),
        proven=log_weights is not None or len(boxes.boxes) <= (request.top or math.inf),
        log_minimal=None if log_weights is None else log_sum(log_weights),
        overlapping=len(boxes.covered) > len(candidates),
    )
    return _normalise(ranked, scale, request, weighed=log_weights is not None)


def _rank_large(
    scale: Scale, listing: Listing, request: Request, proposed: dict[int, None]
) -> Ranked:
    shape, top = scale.layout.shape, request.top or 1
    merging = request.compact and bool(shape.joins())
    if merging and not listing.complete and (story := _rank_stories(scale, request)):
        return story
    candidates, ceiling = listing.sets, -math.inf
    if not listing.complete:
        ceiling = best_candidates(scale, top, merging, proposed)
        candidates = list(proposed)
    if not candidates:
        raise Unsatisfiable
    log_weights = scale.weigh(candidates)
    weighed = log_weights is not None
    log_minimal = log_sum(log_weights) if listing.complete and log_weights is not None else None
    if log_weights is None:
        log_weights = scale.odds(candidates)

    boxes = singly(candidates)
    if merging:
        seeds = [candidates[i] for i in heaviest(log_weights, candidates, None)]
        grown, candidates = widen(shape, seeds, 2 * top, set(seeds) if listing.complete else None)
        boxes = cover(grown, candidates) or boxes
        exact = scale.weigh(candidates) if weighed else None
        weighed = exact is not None
        log_weights = scale.odds(candidates) if exact is None else exact
    listed, listed_weights = _top(boxes, log_weights, top)
    proven = weighed and not merging and len(listed) == top and listed_weights[-1] >= ceiling - 1e-9
    ranked = Ranked(
        listed,
        listed_weights,
        proven=proven,
        log_minimal=log_minimal,
        overlapping=len(boxes.covered) > len(candidates),
    )
    return _normalise(ranked, scale, request, weighed)


def _rank_stories(scale: Scale, request: Request) -> Ranked | None:
    """Rank a narrow part whose likeliest history is a long story."""
    layout = scale.layout
    if layout.diagram is None or layout.shape.links <= stories.LONG:
        return None
    _, history = next(best_models(layout.diagram, scale.weights), (0.0, None))
    if history is None or layout.elements(history).bit_count() <= stories.LONG:
        return None
    found = stories.Stories(scale)
    found.find(layout.diagram, min(request.top or 1, 100))
    seed_weights = scale.weigh(found.seeds)
    if seed_weights is None:
        return None
    boxes, log_weights = found.boxes(), seed_weights + found.log_gains()
    best = heaviest(log_weights, boxes, None)
    ranked = Ranked(
        [boxes[i] for i in best], log_weights[best].tolist(), overlapping=found.overlapping()
    )
    return _normalise(ranked, scale, request, weighed=True)


def _top(boxes: Cover, log_weights: Floats, top: int | None) -> tuple[list[Box], list[float]]:
    box_weights = boxes.weigh(log_weights)
    best = heaviest(box_weights, boxes.boxes, top)
    return [boxes.boxes[i] for i in best], box_weights[np.array(best)].tolist()


def _normalise(ranked: Ranked, scale: Scale, request: Request, weighed: bool) -> Ranked:
    ranked = ranked._replace(suspects=suspects(scale, ranked.boxes[0][0], request.exact))
    if not (weighed and request.exact and scale.sums):
        # First-order priors of 0 can leave no weight at all to share out.
        return ranked._replace(
            log_total=None if ranked.log_minimal == -math.inf else ranked.log_minimal
        )
    shape = scale.layout.shape
    listed = {window for box in ranked.boxes for window in windows(box)}
    chances = {
        w: scale.sums.both(*shape.ends(*w)) for w in listed if w[0] % shape.links < shape.changes
    }
    return ranked._replace(log_total=scale.sums.log_total, normalised="all", chances=chances)
