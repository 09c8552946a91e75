"""Put the parts' ranked boxes back into the user's names and times, and multiply them out."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from grammar import Place
from reasoner.core.parts import TRUE
from reasoner.core.ranking import best_products, product, require_listable
from reasoner.results.base import log10_probability
from reasoner.results.explanations import (
    Explanation,
    Explanations,
    Normalised,
    Part,
    Surprise,
    Suspect,
    Working,
)
from reasoner.temporal import network as networks
from reasoner.temporal.compaction import windows
from reasoner.temporal.network import Network, Tracks
from reasoner.temporal.ranked import Ranked, Request
from reasoner.temporal.suspects import RARE

Solved = Sequence[tuple[networks.Part, Ranked]]


def assemble(network: Network, solved: Solved, request: Request) -> Explanations:
    """Return the explanations of the whole, or only of these parts if some are missing."""
    certain = _forced(network, "all" if request.exact else "minimal")
    described = [(_describe(network, part, ranked), ranked.log_weights) for part, ranked in solved]
    settled = _merge([certain, *(part for part, _ in described if part.count == 1)])
    varied = [(part, weights) for part, weights in described if part.count != 1]
    varied.sort(key=lambda item: [s[:4] for s in item[0].explanations[0].surprises[:1]])
    only = settled.explanations[0]
    if not varied or only.surprises or only.discarded or (only.probability or 0) < 1 - 1e-12:
        varied.insert(0, (settled, [0.0]))
    parts = [part for part, _ in varied]

    whole = len(solved) == len(network.parts)
    count = product([part.count for part in parts]) if whole else None
    return Explanations(
        explanations=_multiply(varied, count, request) if whole else (),
        count=count,
        proven=whole and all(part.proven for part in parts),
        normalised=_overall([ranked.normalised for _, ranked in solved] or [certain.normalised]),
        parts=tuple(parts),
        compact=request.compact,
        suspects=_suspects(network, solved),
        rates=network.scenario.reported_rates(),
        clock=network.scenario.clock,
        tracks=Tracks(network),
    )


def working(network: Network, listed: Explanations, candidates: Explanations) -> Working:
    """Return the paper's steps towards the `listed` explanations."""
    points, distance = network.points, network.scenario.clock.distance
    links = np.flatnonzero(points.linked & ~points.held).tolist()
    return Working(
        tuple(network.window(link, link, was) for link in links for was in (True, False)),
        candidates.explanations,
        candidates.count,
        tuple(
            product([distance(s.start, s.end) for s in explanation.surprises]) or 0
            for explanation in listed.explanations
        ),
    )


def _forced(network: Network, normalised: Normalised) -> Part:
    points = network.forced_changes
    was = (network.literals[points] != TRUE).tolist()
    surprises = [network.window(i, i, value, 1.0) for i, value in zip(points.tolist(), was)]
    discarded = map(network.doubt_place, network.forced_discards.tolist())
    only = Explanation(tuple(surprises), tuple(discarded), log10_probability=0.0)
    return Part((only,), 1, True, normalised, 0.0)


def _describe(network: Network, part: networks.Part, ranked: Ranked) -> Part:
    links, changes = part.shape.links, part.shape.changes
    meanings: dict[tuple[int, int], Surprise | Place] = {}

    def meaning(window: tuple[int, int]) -> Surprise | Place:
        if window not in meanings:
            first, last = (network.sources.item(part.pairs[end % links]) for end in window)
            chance = ranked.chances.get(window) if ranked.chances else None
            meanings[window] = (
                network.window(first, last, window[0] < links, chance)
                if window[0] % links < changes
                else network.doubt_place(first)
            )
        return meanings[window]

    explanations = []
    for box, log_weight in zip(ranked.boxes, ranked.log_weights):
        items = list(map(meaning, windows(box)))
        explanations.append(
            Explanation(
                tuple(sorted([item for item in items if isinstance(item, Surprise)])),
                tuple(sorted([item for item in items if isinstance(item, Place)])),
                log10_probability=log10_probability(log_weight, ranked.log_total),
            )
        )
    minimal = None
    if ranked.log_minimal is not None:
        minimal = log10_probability(ranked.log_minimal, ranked.log_total)
    return Part(
        tuple(explanations),
        ranked.total,
        ranked.proven,
        ranked.normalised,
        minimal,
        tuple([_odds(weight, ranked.log_weights[0]) for weight in ranked.log_weights]),
        ranked.overlapping,
    )


def _odds(log_weight: float, best: float) -> float:
    return 0.0 if log_weight == best else (log_weight - best) / math.log(10)


def _merge(parts: Sequence[Part]) -> Part:
    """Join parts that have one explanation each."""
    only = _join([part.explanations[0] for part in parts])
    normalised = _overall([part.normalised for part in parts[1:] or parts])
    return Part((only,), 1, True, normalised, only.log10_probability)


def _join(explanations: Sequence[Explanation]) -> Explanation:
    figures = [e.log10_probability for e in explanations if e.log10_probability is not None]
    return Explanation(
        tuple(sorted(chain.from_iterable([e.surprises for e in explanations]))),
        tuple(sorted(chain.from_iterable([e.discarded for e in explanations]))),
        log10_probability=math.fsum(figures) if len(figures) == len(explanations) else None,
    )


def _multiply(
    parts: Sequence[tuple[Part, list[float]]], count: int | None, request: Request
) -> tuple[Explanation, ...]:
    firsts = [part.explanations[0] for part, _ in parts]
    size = sum(len(e.surprises) + len(e.discarded) for e in firsts)
    known = count or product([len(part.explanations) for part, _ in parts])
    require_listable(known, request.top, size, request.limit)
    joined = []
    for _, picks in best_products([weights for _, weights in parts], request.top):
        chosen = firsts.copy()
        for i, rank in picks.items():
            chosen[i] = parts[i][0].explanations[rank]
        joined.append(chosen[0] if len(chosen) == 1 else _join(chosen))
    return tuple(joined)


def _overall(kinds: Iterable[Normalised]) -> Normalised:
    distinct = set(kinds)
    return distinct.pop() if len(distinct) == 1 else "mixed"


def _suspects(network: Network, solved: Solved) -> tuple[Suspect, ...]:
    points = network.points
    found = [
        (network.sources.item(part.pairs[pair]), value, chance)
        for part, ranked in solved
        for pair, value, chance in ranked.suspects
    ]
    firsts = np.array(points.bounds[:-1], np.int64)[~points.transient]
    firsts = firsts[np.abs(network.literals[firsts]) == TRUE]
    values = network.literals[firsts] == TRUE
    priors = points.weights(firsts)[:, 1]
    rare = np.where(values, 1, -1) * (priors[:, 1] - priors[:, 0]) < RARE
    found += [(i, value, 1.0) for i, value in zip(firsts[rare].tolist(), values[rare].tolist())]
    moment = network.scenario.clock.moment
    return tuple(
        Suspect(points.names[points.owner[point]], value, moment(points.time.item(point)), chance)
        for point, value, chance in sorted(
            found, key=lambda item: (-round(item[2] or 0, 9), item[0])
        )
    )
