"""Every variable's probability at each of its relevant times, from one pass through each part."""

import math
from contextlib import suppress
from itertools import repeat

import numpy as np

from reasoner.arrays import Floats, bounds, groups, ranges
from reasoner.engine.diagram import compile_diagram
from reasoner.engine.parts import solve_parts
from reasoner.engine.rules import Extensions
from reasoner.engine.sweep import DiagramPosterior
from reasoner.errors import LimitError
from reasoner.model.grounding import Grounding
from reasoner.model.model import Model, Unsatisfiable
from reasoner.model.segments import SUMMED, Detail
from reasoner.results.histories import Distribution, Marginal, Timeline
from reasoner.temporal.histories import Histories, extend

LISTED = 1000
"""The steps up to which an interval is listed step by step."""


def timeline(grounding: Grounding, limit: int | None, extensions: Extensions | None) -> Timeline:
    """Return every point's probability, less those of any parts that the deadline cuts off."""
    if extensions:
        extended = extend(grounding, extensions)
        extended.require_possible()
        marginals = extended.marginals(np.arange(len(extended.points.times)), limit)
        return _named(extended, np.concatenate([np.zeros(0), *marginals]), timed_out=False)
    if not any(SUMMED.written < own.end - own.start <= LISTED for own in grounding.intervals):
        return _timeline(Histories(grounding, SUMMED))
    with suppress(LimitError):
        return _timeline(Histories(grounding, Detail(LISTED, 1)))
    histories = Histories(grounding, SUMMED)
    histories.notices.append("the intervals have too many steps to list, so only their ends are")
    return _timeline(histories)


def _timeline(histories: Histories) -> Timeline:
    parts = histories.parts
    histories.require_settled_possible()
    answers = solve_parts(_marginals, parts, histories.weights, repeat(None))
    sizes = histories.unsimplified.nodes.sizes
    starts = bounds(sizes)
    chances = histories.forced_marginals()
    for part, marginals in zip(parts, answers):
        if marginals is not None and not len(marginals):
            histories.require_possible()
            raise histories.too_wide(part)
    if parts:
        nodes = np.concatenate([part.nodes for part in parts])
        found = (
            np.full(p.model.nodes.sizes.sum(), math.nan) if own is None else own
            for p, own in zip(parts, answers)
        )
        chances[ranges(starts[nodes], sizes[nodes])] = np.concatenate(list(found))
    return _named(histories, chances, any(answer is None for answer in answers))


def _named(histories: Histories, chances: Floats, timed_out: bool) -> Timeline:
    points, scenario = histories.points, histories.scenario
    starts = bounds(histories.unsimplified.nodes.sizes)
    fluents: dict[str, tuple[Marginal, ...] | tuple[Distribution, ...]] = {}
    for variable, own in groups(points.variables):
        if histories.hidden[own[0]]:
            continue
        own = own[~np.isnan(chances[starts[own]])]
        name, values = scenario.symbols.names[variable], scenario.symbols.values[variable]
        moments = map(scenario.clock.moment, points.times[own].tolist())
        if scenario.symbols.is_boolean(variable):
            fluents[name] = tuple(map(Marginal, moments, chances[starts[own] + 1].tolist()))
        else:
            rows = chances[starts[own, None] + np.arange(len(values))].tolist()
            fluents[name] = tuple(
                map(Distribution, moments, [dict(zip(map(str, values), row)) for row in rows])
            )
    return Timeline(
        fluents=fluents,
        rates=scenario.dynamics.report(histories.parameters),
        clock=scenario.clock,
        notices=tuple(histories.notices),
        extended=histories.extended,
        timed_out=timed_out,
    )


def _marginals(task: tuple[Model, list[tuple[Floats, None]]]) -> list[Floats]:
    """Return each node's distribution under each of the weights, or nothing if too wide."""
    diagram, marginals = compile_diagram(task[0]), []
    for weights, _ in task[1]:
        posterior = diagram and DiagramPosterior(diagram, weights)
        if posterior and posterior.log_total == -math.inf:
            raise Unsatisfiable
        marginals.append(posterior.marginals if posterior else np.zeros(0))
    return marginals
