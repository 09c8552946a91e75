"""Name the rare values that variables seem to have had from their first relevant time.

A fault that is there from the start is no change, so no explanation lists it.
"""

import math
from itertools import islice

import numpy as np

from reasoner.core.bits import members
from reasoner.core.solver.program import clause_facts, facts
from reasoner.core.subsets import Subsets
from reasoner.temporal.large import prior_costs, rare_literals
from reasoner.temporal.restriction import Restriction
from reasoner.temporal.weighing import Scale

RARE = math.log(1 / 4)
"""The prior log-odds below which a value is rare."""

_ALTERNATIVES = 20
_SLACK = math.log(20)  # How much less likely than the best an alternative may be.


def suspects(scale: Scale, best: int, exact: bool) -> list[tuple[int, bool, float | None]]:
    """Return the pair of each suspect's prior, the rare value, and its probability if `exact`.

    Otherwise they are the values that the likeliest histories of the `best` candidate have.
    """
    shape = scale.layout.shape
    if shape.links == shape.priors:
        return []
    literals, log_odds = rare_literals(scale.layout, scale.weights, shape.priors)
    rare = np.flatnonzero(log_odds < RARE).tolist()
    if not rare:
        return []
    if exact and scale.sums is not None:
        chances = {i: scale.sums.both(1, literals[i]) for i in rare}
        return [
            (shape.links + i, literals[i] > 0, chance)
            for i, chance in chances.items()
            if chance >= min(0.5, max(0.01, 5 * math.exp(log_odds[i])))
        ]

    rest = Restriction(shape, best, exactly=[])
    (piece,) = rest.pieces([shape.links + i for i in rare], whole=True)
    watched = [y if literals[i] > 0 else -y for i, (_, y) in zip(rare, piece.problem.pairs)]
    instance = clause_facts(piece.problem) + facts("_watch", enumerate(watched))
    instance += facts("_element_cost", enumerate(prior_costs(log_odds[rare])))
    named: set[int] = set()
    likeliest = -math.inf
    for values, _ in islice(
        Subsets(["watch", "costs"], instance, len(rare)).cheapest(), _ALTERNATIVES
    ):
        chosen = [rare[i] for i in members(values)]
        likeliest = max(likeliest, odds := log_odds[chosen].sum())
        if odds < likeliest - _SLACK:
            break
        named.update(chosen)
    return [(shape.links + i, literals[i] > 0, None) for i in sorted(named)]
