"""Put the parts' ranked boxes back into the user's names and times, and multiply them out."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np

from grammar import Place
from reasoner.engine.compaction import windows
from reasoner.engine.parts import Submodel
from reasoner.engine.plan import Request
from reasoner.engine.ranking import best_products, product, require_listable
from reasoner.results.base import greatest, log10_probability
from reasoner.results.explanations import (
    Explanation,
    Explanations,
    Fleeting,
    Normalised,
    Part,
    Surprise,
    Suspect,
    Working,
)
from reasoner.temporal.findings import Summary
from reasoner.temporal.histories import Histories
from reasoner.temporal.normalising import Cut, Solved, Window
from reasoner.temporal.solving import SHORT, Outcome
from reasoner.temporal.suspects import likely_suspects, rare_priors
from reasoner.temporal.tracks import ReadingsByName, Tracks

_HIGHLY = 0.1  # A rate times the span. The paper asks for "far below 1"; the error is about this.


def assemble(
    histories: Histories,
    outcomes: Sequence[tuple[Submodel, Outcome]],
    request: Request,
    exact: bool,
    summary: Summary | None,
    unapproximated: Sequence[Solved | None] | None = None,
) -> Explanations:
    """Return the explanations of the whole, or only of these parts if some are missing.

    To first order, each part that was solved comes `unapproximated` too.
    """
    outcomes = [(part, own) for part, own in outcomes if own.solved]
    solved = [(part, own.solved) for part, own in outcomes if own.solved]
    certain, *described = _with_findings(
        histories,
        [_forced(histories, "all" if exact else "minimal", unapproximated is not None)]
        + [
            _describe(histories, part, own, other)
            for (part, own), other in zip_longest(solved, unapproximated or ())
        ],
        outcomes,
        summary,
    )
    settled = _merge([certain, *(part for part in described if part.count == 1)])
    weights = (own.ranking.log_weights for _, own in solved)
    varied = [(part, own) for part, own in zip(described, weights) if part.count != 1]
    varied.sort(key=lambda item: [s[:4] for s in item[0].explanations[0].surprises[:1]])
    only = settled.explanations[0]
    doubtful = (only.probability or 0) < 1 - 1e-12 or (only.log10_exact or 0) < -1e-12
    if not varied or only.surprises or only.discarded or only.abduced or only.shown or doubtful:
        varied.insert(0, (settled, [0.0]))
    parts = [part for part, _ in varied]
    whole = len(solved) == len(histories.parts) and not histories.sensors
    count = product([part.count for part in parts]) if whole else None
    return replace(
        unlisted(histories, summary),
        explanations=_multiply(varied, count, request) if whole else (),
        count=count,
        proven=whole and all(part.proven for part in parts),
        normalised=_overall([own.normalised for _, own in solved] or [certain.normalised]),
        parts=tuple(parts),
        listed=True,
        compact=request.compact,
        suspects=_suspects(histories, solved, summary),
        drift=greatest([summary.drift if summary else None, *(own.drift for _, own in solved)]),
    )


def unlisted(histories: Histories, summary: Summary | None) -> Explanations:
    """Return a result with no explanations."""
    scenario = histories.scenario
    # The likely changes may have come from finer cells than the explanations did.
    findings = summary.findings if summary else None
    result = Explanations(
        explanations=(),
        count=None,
        proven=False,
        normalised="all",
        parts=(),
        listed=False,
        compact=True,
        rates=scenario.dynamics.report(histories.parameters),
        reliabilities=tuple(scenario.rows.report(histories.parameters.sensors)),
        causal=scenario.caused,
        clock=scenario.clock,
        tracks=Tracks(histories, findings),
        readings=ReadingsByName(scenario, findings),
    )
    if summary is None:
        return result
    return replace(
        result,
        changes=summary.changes,
        wrong_readings=summary.wrong_readings,
        rivals=summary.rivals,
        round_trips=summary.round_trips,
        idle=summary.idle,
        too_wide=summary.too_wide,
        quiet=summary.quiet,
        drift=summary.drift,
    )


def _with_findings(
    histories: Histories,
    parts: list[Part],
    outcomes: Sequence[tuple[Submodel, Outcome]],
    summary: Summary | None,
) -> list[Part]:
    """Give each part, the forced one first, its likely changes."""
    if summary is None:
        return parts
    owners = np.zeros(len(histories.domains), np.int64)
    for i, (submodel, _) in enumerate(outcomes, 1):
        owners[submodel.nodes] = i
    changes = defaultdict(list)
    for change, point in zip(summary.changes, summary.points_in(histories).tolist()):
        changes[owners.item(point) or owners.item(point - 1)].append(change)
    found = []
    for i, part in enumerate(parts):
        best = part.explanations[0].surprises
        short, mass = outcomes[i - 1][1][-2:] if i else (len(best) <= SHORT, None)
        telling = short and (
            mass is None
            or mass >= 0.5
            or bool(part.explanations[0].order)
            or not {s.variable for s in best} <= {c.variable for c in changes[i]}
        )
        if changes[i] or not telling:
            part = replace(part, telling=telling, changes=tuple(changes[i]))
        found.append(part)
    return found


def working(histories: Histories, listed: Explanations, candidates: Explanations) -> Working:
    """Return the paper's steps towards the `listed` explanations."""
    points, distance = histories.points, histories.scenario.clock.distance
    skipped = histories.hidden | points.held | points.standing_in | np.roll(points.standing_in, 1)
    symbols, axioms = histories.scenario.symbols, []
    for point in (points.linked & ~skipped).nonzero()[0].tolist():
        variable = points.variables.item(point)
        values = (1, 0) if symbols.is_boolean(variable) else range(len(symbols.values[variable]))
        axioms += [histories.surprise(d, d) for d in (histories.default(point, x) for x in values)]
    return Working(
        tuple(axioms),
        candidates.explanations,
        candidates.count,
        tuple(
            product([distance(s.start, s.end) for s in explanation.surprises]) or 0
            for explanation in listed.explanations
        ),
    )


def _forced(histories: Histories, normalised: Normalised, first_order: bool) -> Part:
    defaults, first_reading = histories.settled.defaults.tolist(), histories.first_reading
    surprises = [histories.surprise(own, own, 1.0) for own in defaults if own < first_reading]
    discarded = [histories.reading(own) for own in defaults if own >= first_reading]
    exact = 0.0 if first_order else None
    only = Explanation(
        tuple(surprises),
        tuple(discarded),
        (),
        exact,
        (),
        tuple(sorted(histories.always_shown)),
        log10_probability=0.0,
    )
    return Part((only,), 1, True, normalised, 0.0)


def _describe(histories: Histories, part: Submodel, solved: Solved, exact: Solved | None) -> Part:
    ranking, log_total, normalised, chances, _, cuts, shown, drift = solved
    meanings: dict[Window, Surprise | Place | str] = {}

    def meaning(window: Window, cut: Cut | None) -> Surprise | Place | str:
        if cut or window not in meanings:
            first, last = map(part.defaults.item, window)
            own = cut.chances if cut else chances or {}
            meanings[window] = (
                histories.surprise(
                    first, last, own.get(window), cut.shifts[window] if cut else (0, 0)
                )
                if first < histories.first_reading
                else histories.reading(first)
                if first < histories.first_abduced
                else histories.abduced[first - histories.first_abduced]
            )
        return meanings[window]

    explanations, figures = [], _figures(exact) if exact else {}
    for rank, (box, log_weight) in enumerate(zip(ranking.boxes, ranking.log_weights)):
        cut = cuts[rank] if cuts else None
        items = {window: meaning(window, cut) for window in windows(box)}
        surprises = {window: item for window, item in items.items() if isinstance(item, Surprise)}
        explanations.append(
            Explanation(
                tuple(sorted(surprises.values())),
                tuple(sorted([item for item in items.values() if isinstance(item, Place)])),
                tuple(sorted((surprises[x], surprises[y]) for x, y in cut.order)) if cut else (),
                figures.get((box, cut and tuple(cut.shifts.items()))),
                tuple(sorted([item for item in items.values() if isinstance(item, str)])),
                histories.shown(part, shown[rank]) if shown else (),
                log10_probability=log10_probability(log_weight, log_total),
                exact=drift is None,
            )
        )
    minimal = None
    if ranking.log_answers is not None:
        minimal = log10_probability(ranking.log_answers, log_total)
    return Part(
        tuple(explanations),
        ranking.number,
        ranking.proven,
        normalised,
        minimal,
        tuple([_odds(weight, ranking.log_weights[0]) for weight in ranking.log_weights]),
        ranking.overlapping,
        "listed" if ranking.route == "listed" else "searched",
        bool(cuts) and ranking.number != len(cuts),
    )


def _figures(solved: Solved) -> dict[object, float | None]:
    """Return the probability of each box, by the box and where it is cut."""
    cuts = [tuple(cut.shifts.items()) for cut in solved.cuts]
    keys = zip_longest(solved.ranking.boxes, cuts)
    weights = solved.ranking.log_weights
    return {key: log10_probability(own, solved.log_total) for key, own in zip(keys, weights)}


def fleeting(histories: Histories) -> Iterator[Fleeting]:
    """Yield the fluents that are not highly persistent over the span of the input."""
    scenario = histories.scenario
    for variable in np.unique(histories.points.variables[~histories.hidden]).tolist():
        chain = histories.parameters.chains[variable]
        for value, row in enumerate(chain.rates):
            rates = [sum(row), *(rate for was, _, rate in chain.conditional if was == value)]
            if (changes := max(rates) * scenario.clock.span) > _HIGHLY:
                name, values = scenario.symbols.names[variable], scenario.symbols.values[variable]
                yield Fleeting(name, values[value], changes)


def _odds(log_weight: float, best: float) -> float:
    return 0.0 if log_weight == best else (log_weight - best) / math.log(10)


def _merge(parts: Sequence[Part]) -> Part:
    """Join parts that have one explanation each."""
    only = _join([part.explanations[0] for part in parts])
    normalised = _overall([part.normalised for part in parts[1:] or parts])
    return Part(
        (only,),
        1,
        True,
        normalised,
        only.log10_probability,
        route="listed" if parts[1:] else "forced",
        telling=all(part.telling for part in parts) and len(only.surprises) <= SHORT,
        changes=tuple(sorted((c for part in parts for c in part.changes), key=lambda c: c[:3])),
    )


def _join(explanations: Sequence[Explanation]) -> Explanation:
    return Explanation(
        tuple(sorted(chain.from_iterable([e.surprises for e in explanations]))),
        tuple(sorted(chain.from_iterable([e.discarded for e in explanations]))),
        tuple(chain.from_iterable([e.order for e in explanations])),
        _log_product([e.log10_exact for e in explanations]),
        tuple(sorted(chain.from_iterable([e.abduced for e in explanations]))),
        tuple(sorted({text for e in explanations for text in e.shown})),
        log10_probability=_log_product([e.log10_probability for e in explanations]),
        exact=all(e.exact for e in explanations),
    )


def _log_product(figures: Sequence[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return math.fsum(known) if len(known) == len(figures) else None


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


def _suspects(
    histories: Histories, solved: Sequence[tuple[Submodel, Solved]], summary: Summary | None
) -> tuple[Suspect, ...]:
    found = [
        (part.nodes.item(node), value, chance)
        for part, own in solved
        for node, value, chance in own.suspects
    ]
    ranked = np.zeros(len(histories.domains) + len(histories.abduced), np.bool_)
    for part, _ in solved:
        ranked[part.nodes] = True
    others = [own for own in rare_priors(histories) if not ranked[own.node]]
    if summary and summary.findings.histories is histories:
        found += likely_suspects(summary.findings.marginals, histories.starts, others)
    else:
        found += [(node, x, 1.0) for node, x, _ in others if histories.domains[node] == 1 << x]
    points, scenario = histories.points, histories.scenario
    return tuple(
        Suspect(
            histories.name(point),
            scenario.symbols.values[points.variables[point]][value],
            scenario.clock.moment(points.times.item(point)),
            chance,
        )
        for point, value, chance in sorted(found, key=lambda s: (-round(s[2] or 0, 9), s[:2]))
    )
