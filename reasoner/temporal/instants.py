"""Intervals on a clock that are held at the steps only, and not all the time in between."""

import math

import numpy as np

from reasoner.engine.diagram import compile_diagram
from reasoner.engine.parts import split
from reasoner.engine.sweep import total
from reasoner.model.dynamics import Parameters
from reasoner.model.groups import needs_one_instant
from reasoner.model.model import Model
from reasoner.model.network import Network
from reasoner.model.tables import Tables


def needing_one_instant(
    network: Network, tables: Tables, model: Model, parameters: Parameters
) -> set[object]:
    """Return the segments that can hold only if two variables change at one instant."""
    chains, ids = parameters.chains, tables.cell_starts().tolist()
    suspects = {
        factor: cells.segment.key
        for cells, first, stop in zip(network.cells, ids, ids[1:])
        if (group := cells.segment.group)
        and cells.segment.may_swap(chains)
        and needs_one_instant(group, tuple(chains[v] for v in cells.segment.variables))
        for factor in range(first, stop)
    }
    if not suspects:
        return set()
    weights, (scopes, offsets, _) = tables.weights(parameters), model.factors
    constant = np.bincount(scopes.factors, minlength=len(offsets)) == 0
    failing = [(constant & (weights[offsets] == -math.inf)).nonzero()[0]]
    for part in split(model):
        if not suspects.keys().isdisjoint(part.factors.tolist()):
            diagram = compile_diagram(part.model)
            if diagram and total(diagram, diagram.tables(weights[part.entries])) == -math.inf:
                failing.append(part.factors)
    return {suspects[factor] for factor in np.concatenate(failing).tolist() if factor in suspects}


def notices_of_steps(network: Network, at_steps: set[object]) -> list[str]:
    """Name an interval for each reason there is to hold one at the steps."""
    clock, reasons = network.scenario.clock, {}
    for segment in network.segments if clock.continuous else ():
        if segment.key in at_steps:
            reasons["can hold only if two variables change at one instant"] = segment
        elif segment.variables and not segment.group:
            reasons["ties too many variables together to follow in between"] = segment
    return [
        f"{min(own.place() for own in segment.intervals)}: this interval {reason}, "
        f"so it is held at the steps of {clock.step_length()} only"
        for reason, segment in reasons.items()
    ]
