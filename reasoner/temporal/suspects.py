"""Name the rare values that variables seem to have had from their first relevant time.

A fault that is there from the start is no change, so no explanation lists it.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Bools, Floats, Ints, bounds, firsts, groups, stack, take
from reasoner.engine.bits import members, unpack
from reasoner.engine.posterior import Posterior
from reasoner.engine.simplify import restrict, stepwise
from reasoner.engine.solver.corrections import COSTS
from reasoner.engine.solver.program import facts
from reasoner.engine.weighing import Weigher, pins
from reasoner.model.model import KNOWN, Defaults, Model
from reasoner.model.tables import PRIOR, Kinds, point_tables
from reasoner.temporal.histories import Histories
from reasoner.temporal.theory import PERSISTENCE

_ALTERNATIVES = 20
_SLACK = math.log(20)  # How much less likely than the best an alternative may be.


class Prior(NamedTuple):
    """A rare value of a variable's first point."""

    node: int
    value: int
    log_probability: float


class Suspected(NamedTuple):
    """A node, a rare value of it, and its probability if that is known."""

    node: int
    value: int
    probability: float | None


def rare(log_priors: Floats) -> Bools:
    """Mark the values, along the last axis, that have under 2/5 of an equal share."""
    marked: Bools = log_priors < math.log(0.4 / log_priors.shape[-1])
    return marked


def likely_suspects(marginals: Floats, starts: Ints, priors: Sequence[Prior]) -> list[Suspected]:
    """Choose the rare values that have become far likelier, given where each node's are."""
    chances = (marginals.item(starts[node] + value) for node, value, _ in priors)
    return [
        Suspected(node, value, chance)
        for (node, value, prior), chance in zip(priors, chances)
        if chance >= min(0.5, max(0.01, 5 * math.exp(prior)))
    ]


def suspects(
    weigher: Weigher, posterior: Posterior | None, best: int, priors: Sequence[Prior]
) -> list[Suspected]:
    """Choose among rare values.

    Without a `posterior`, they are those of the likeliest histories of the `best` candidate.
    """
    if not priors:
        return []
    model = weigher.model
    if posterior is not None:
        return likely_suspects(posterior.marginals, bounds(model.nodes.sizes), priors)

    given_up = unpack([best], len(model.defaults.ids))[0]
    nodes, values = (np.array(column) for column in list(zip(*priors))[:2])
    # Having a rare value is giving up a default that it is not had.
    common = Defaults(
        values,
        nodes,
        np.full(len(nodes), KNOWN),
        np.zeros(len(nodes), np.bool_),
        np.arange(len(nodes)),
    )
    both = stack([model.defaults._replace(ids=np.full(len(given_up), -1)), common])
    domains = pins(model, given_up[:, None])[:, 0].astype(np.int64)
    rest = restrict(
        Model(model.nodes._replace(domains=domains), stepwise(model).clauses, defaults=both),
        np.append(given_up, np.ones(len(nodes), np.bool_)),
    )
    _, before, _, _, ids = rest.defaults
    named = set(ids[(ids >= 0) & (before == KNOWN)].tolist())
    own = (ids >= 0) & (before != KNOWN)
    ids, log_odds = ids[own], np.array([prior for _, _, prior in priors])[ids[own]]
    rest = Model(rest.nodes, rest.clauses, defaults=take(rest.defaults, own))
    costs = facts(
        "cost", enumerate(np.rint(-20 * np.maximum(log_odds, -1e3)).astype(np.int64).tolist())
    )
    likeliest = -math.inf
    for chosen, _ in islice(
        PERSISTENCE.corrections(rest, [COSTS], costs).cheapest(), _ALTERNATIVES
    ):
        likeliest = max(likeliest, odds := log_odds[members(chosen)].sum())
        if odds < likeliest - _SLACK:
            break
        named.update(ids[members(chosen)].tolist())
    return [Suspected(priors[i].node, priors[i].value, None) for i in sorted(named)]


def rare_priors(histories: Histories) -> Iterator[Prior]:
    """Yield the rare values that first points may have, by their nodes in the whole network."""
    points, chains = histories.points, histories.parameters.chains
    first = firsts(points.variables).nonzero()[0]
    # Where actions or other variables have a say, a chain's own balance says nothing of rarity.
    scenario = histories.scenario
    skipped = [
        v for v in scenario.dependent if v in chains and not scenario.dynamics.given[v].priors
    ]
    skipped += [v for v, chain in chains.items() if chain.transient or chain.hidden]
    first = first[~np.isin(points.variables[first], skipped)]
    for _, rows in groups(histories.network.nodes.sizes[first]):
        own = first[rows]
        kinds = Kinds(points.variables[own], points.gaps(own).view(np.int64), 0 * own + PRIOR)
        priors = point_tables(kinds, chains, histories.scenario.clock.continuous)[:, 0]
        possible = histories.domains[own, None] >> np.arange(priors.shape[1]) & 1 == 1
        which, values = (rare(priors) & possible).nonzero()
        yield from map(Prior, own[which].tolist(), values.tolist(), priors[which, values].tolist())
