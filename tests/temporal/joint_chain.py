"""Probabilities in a `World` of any horizon, from the chain of all its variables together.

Nothing here uses the product. Each stamped formula is a *claim*, and the chain's state carries a
flag for each claim, which falls when the claim's formula first fails. One forward pass then gives
the probability of every combination of true and false claims, with no subtraction.
"""

import itertools
from collections import defaultdict
from functools import cache, reduce

import numpy as np
from brute_force import (
    BINARY,
    DOMAINS,
    World,
    random_arrows,
    random_fluent,
    random_formula,
    random_literal,
    random_prior,
)
from scipy.linalg import expm
from scipy.sparse.csgraph import shortest_path

NEGLIGIBLE = 1e-200
"""Evidence less likely than this is impossible, or too near to underflow for this module."""


def claims(formula):
    """Return the stamped formulas, each `("at", t, u, f)`, that a timed formula is made of."""
    match formula:
        case ("at", *_):
            return [formula]
        case ("surprise", t, u, fluent):
            return [("at", t, t, fluent), ("at", t, u, fluent)]
        case (_, *operands):
            return [claim for operand in operands for claim in claims(operand)]


def truth(formula, known):
    """Evaluate a timed formula, given the truth of its claims."""
    match formula:
        case ("at", *_):
            return known[formula]
        case ("surprise", *_):
            at_first, throughout = claims(formula)
            return known[at_first] & ~known[throughout]
        case ("~", inner):
            return ~truth(inner, known)
        case (connective, x, y):
            return BINARY[connective](truth(x, known), truth(y, known))


def exponential(generator):
    """Return `expm`, without rounding noise where no path leads."""
    reachable = np.isfinite(shortest_path((generator > 0).astype(float), unweighted=True))
    return expm(generator) * reachable


class JointChain:
    """On a `clock` the world's rates are intensities, and its times need not be whole."""

    def __init__(self, world, clock=False):
        self.world, self.clock = world, clock
        # The models of a world with one time are the joint states.
        self.states = World(world.names, 0, world.chains, world.definitions)
        codes = {name: own[0] for name, own in self.states.codes.items()}
        self.prior = np.prod([world.prior(name)[own] for name, own in codes.items()], axis=0)
        if clock:
            differing = sum(own[:, None] != own for own in codes.values())
            jumps = sum(world.arrows(name)[own[:, None], own] for name, own in codes.items())
            jumps = jumps * (differing == 1)
            self.moves = jumps - np.diag(jumps.sum(axis=1))
        else:
            steps = [world.step(name)[own[:, None], own] for name, own in codes.items()]
            self.moves = np.prod(steps, axis=0)
        self.passage = cache(self._passage)

    def allowed(self, formulas):
        """Return the mask of the states in which all these formulas hold."""
        return reduce(np.logical_and, (self.states.holds(f, 0) for f in ["true", *formulas]))

    def _passage(self, formulas, gap):
        """Return the chance of going from each state to each state, by the formulas that last."""
        size, states = len(self.prior), np.arange(len(self.prior))
        holding = np.zeros(size, int)
        for i, formula in enumerate(formulas):
            holding |= self.allowed([formula]).astype(int) << i
        sets = 2 ** len(formulas)
        moves = np.zeros((sets, size, sets, size))
        for flags in range(sets):
            moves[flags, states[:, None], flags & holding, states] = self.moves
        # A flag is never up in a state where its formula fails.
        real = np.concatenate([flags & holding == flags for flags in range(sets)])
        moves = moves.reshape(sets * size, -1)[np.ix_(real, real)]
        whole = np.zeros((sets * size, sets * size))
        whole[np.ix_(real, real)] = (
            exponential(moves * gap) if self.clock else np.linalg.matrix_power(moves, gap)
        )
        from_start = whole.reshape(sets, size, sets, size)[holding, states]
        return {
            frozenset(f for i, f in enumerate(formulas) if flags >> i & 1): from_start[:, flags]
            for flags in range(sets)
        }

    def outcomes(self, stamped):
        """Map each set of the claims to the probability that exactly those fail."""
        times = sorted({0, *(t for _, start, end, _ in stamped for t in (start, end))})
        forward = {frozenset(): self.prior}
        for t, u in zip(times, [*times[1:], None]):
            for claim in (c for c in stamped if c[1] == t):
                holds, after = self.allowed([claim[3]]), defaultdict(float)
                for failed, weights in forward.items():
                    after[failed] += weights * holds
                    after[failed | {claim}] += weights * ~holds
                forward = {failed: weights for failed, weights in after.items() if weights.any()}
            if u is not None:
                running, after = [c for c in stamped if c[1] <= t and u <= c[2]], defaultdict(float)
                passage = self.passage(tuple(dict.fromkeys(c[3] for c in running)), u - t)
                for (failed, weights), lasting in itertools.product(forward.items(), passage):
                    lapsed = {c for c in running if c[3] not in lasting}
                    after[failed | lapsed] += weights @ passage[lasting]
                forward = {failed: weights for failed, weights in after.items() if weights.any()}
        return {failed: weights.sum() for failed, weights in forward.items()}

    def weight(self, *formulas):
        """Return the probability of the observations together with these timed formulas."""
        evidence = [*self.world.observations, *((formula, 1) for formula in formulas)]
        stamped = list(dict.fromkeys(c for formula, _ in evidence for c in claims(formula)))
        outcomes = self.outcomes(stamped)
        known = {c: np.array([c not in failed for failed in outcomes]) for c in stamped}
        weights = np.array(list(outcomes.values()))
        for formula, reliability in evidence:
            weights = weights * np.where(truth(formula, known), reliability, 1 - reliability)
        return weights.sum()

    def probability(self, formula):
        return self.weight(formula) / self.weight()


def random_interval(rng, names, horizon, shortest):
    t = rng.choice([0, rng.randint(0, horizon - shortest)])
    u = rng.choice([horizon, rng.randint(t + shortest, horizon)])
    return ("at", t, u, random_formula(rng, names, rng.choice([0, 1, 1, 2])))


def random_point(rng, names, horizon):
    t = rng.randint(0, horizon)
    return ("at", t, t, random_formula(rng, names, 1))


def random_queries(rng, world, shortest=1):
    """Draw a point, an interval, a surprise and a compound."""
    names, horizon = world.names, world.horizon
    _, t, u, _ = random_interval(rng, names, horizon, shortest)
    interval = random_interval(rng, names, horizon, shortest)
    return [
        random_point(rng, names, horizon),
        random_interval(rng, names, horizon, shortest),
        ("surprise", t, u, random_fluent(rng, names)),
        (rng.choice(list(BINARY)), ("~", interval), random_point(rng, names, horizon)),
    ]


def random_scenario(rng, names, horizon, rates, shortest=1):
    """Draw some points, and one to three intervals of at least `shortest` steps.

    Every name is mentioned at time 0, which is therefore the earliest stamp.
    """
    chains = {
        name: (random_prior(rng, name), random_arrows(rng, name, rates))
        if name in DOMAINS
        else (rng.choice([0.1, 0.5, 0.8]), rng.choice(rates), rng.choice(rates))
        for name in names
    }
    observations = []
    for name in names:
        first = random_literal(rng, [name])
        if rng.random() < 0.25:
            first = ("|", first, ("~", first))
        observations.append((("at", 0, 0, first), 1))
        if rng.random() < 0.6:
            observations.append((("at", horizon, horizon, random_literal(rng, [name])), 1))
    for _ in range(rng.randint(0, 2)):
        observations.append((random_point(rng, names, horizon), rng.choice([1, 1, 0.9])))
    for _ in range(rng.choice([1, 1, 2, 2, 3])):
        interval = random_interval(rng, names, horizon, shortest)
        compound = (rng.choice(list(BINARY)), interval, random_point(rng, names, horizon))
        held, negated, unreliable = (interval, 1), (("~", interval), 1), (interval, 0.9)
        observations.append(rng.choice([held, held, negated, unreliable, (compound, 1)]))
    return World(names, horizon, chains, observations=observations)


def possible_scenario(rng, shapes, horizons, rates, shortest=1, clock=False):
    """Draw scenarios until one's evidence is possible, and return it with its chain."""
    while True:
        world = random_scenario(rng, rng.choice(shapes), rng.choice(horizons), rates, shortest)
        chain = JointChain(world, clock)
        if chain.weight() > NEGLIGIBLE:
            return world, chain
