"""Every variable's probability at each of its relevant times, from one pass through each part."""

import math

import numpy as np

from reasoner.core.alike import Alike
from reasoner.core.bits import Floats
from reasoner.core.diagram import Diagram, TooWide
from reasoner.core.parts import TRUE, Unsatisfiable
from reasoner.core.run import solve_each
from reasoner.core.sums import Sums
from reasoner.results.histories import Marginal, Timeline
from reasoner.temporal.grounding import ground
from reasoner.temporal.network import Network, Shape
from reasoner.temporal.scenario import Scenario


def timeline(scenario: Scenario) -> Timeline:
    """Return every point's probability, less those of any parts that the deadline cuts off."""
    scenario.require_rates()
    network = Network(ground(scenario))
    weights = network.weights()
    alike = Alike((part.shape, weights[part.pairs]) for part in network.parts)
    answers = solve_each(_marginals, alike.shapes)
    for (shape, _), answer in zip(alike.shapes, answers):
        if answer is not None and not answer:
            network.require_satisfiable()
            raise network.too_wide(next(part for part in network.parts if part.shape == shape))
    probability = np.zeros(len(network.forced))
    probability[TRUE] = 1
    for part, marginals in zip(network.parts, alike.spread(answers)):
        probability[part.variables] = math.nan if marginals is None else marginals

    points = network.points
    moments = map(scenario.clock.moment, points.time.tolist())
    rows = list(map(Marginal, moments, probability[network.literals].tolist()))
    return Timeline(
        fluents={
            name: tuple([row for row in rows[i:j] if not math.isnan(row.probability)])
            for name, i, j in zip(points.names, points.bounds, points.bounds[1:])
        },
        rates=scenario.reported_rates(),
        clock=scenario.clock,
        notices=tuple(scenario.notices),
        timed_out=any(answer is None for answer in answers),
    )


def _marginals(task: tuple[Shape, list[Floats]]) -> list[Floats]:
    """Return each variable's probability under each of the weights, or nothing if too wide."""
    shape, all_weights = task
    try:
        diagram = Diagram(shape.problem, shape.order)
    except TooWide:
        return []
    marginals = []
    for weights in all_weights:
        sums = Sums(diagram, weights)
        if sums.log_total == -math.inf:
            raise Unsatisfiable
        marginals.append(sums.marginals[2:, 1])
    return marginals
