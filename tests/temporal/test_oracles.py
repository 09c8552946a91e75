"""The oracles against each other and against closed forms, with no part for the product."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest
from brute_force import DOMAINS, World, random_timed, random_world
from joint_chain import JointChain, random_queries, random_scenario
from pytest import approx


@pytest.mark.parametrize("many", [False, True])
def test_the_forward_pass_equals_brute_force(seeds, many):
    for seed in seeds:
        world = random_world(seed, edges=True, extras=True, many=many)
        query = random_timed(random.Random(seed), world.names, world.horizon)
        expected = world.weights[world.holds(query)].sum()
        assert JointChain(world).weight(query) == approx(expected, rel=1e-9, abs=0), world.text()


def test_a_clock_is_the_limit_of_short_steps(seeds):
    steps = 10**7

    def stretched(formula):
        match formula:
            case ("at" | "surprise" as kind, t, u, inner):
                return (kind, t * steps, u * steps, inner)
            case (connective, *operands):
                return (connective, *map(stretched, operands))

    for seed in seeds:
        rng = random.Random(seed)
        world = random_scenario(rng, rng.choice([["a", "b"], ["mode", "a"]]), 5, [0.05, 0.2, 1])
        slowed = {
            name: (p, *(np.divide(rate, steps) for rate in rates))
            for name, (p, *rates) in world.chains.items()
        }
        observations = [(stretched(f), r) for f, r in world.observations]
        fine = JointChain(replace(world, chains=slowed, observations=observations))
        query = rng.choice(random_queries(rng, world))
        expected = approx(fine.weight(stretched(query)), rel=1e-4, abs=1e-7)
        assert JointChain(world, clock=True).weight(query) == expected, world.text()


def test_a_held_interval_on_a_clock_has_no_jump():
    world = World(["a"], 10, {"a": (0.5, 0.3, 7)}, observations=[(("at", 0, 0, "a"), 1)])
    held = JointChain(world, clock=True).probability(("at", 0, 10, "a"))
    assert held == approx(math.exp(-3))


def test_a_thermostat_leaves_heat_once():
    heat, cool = ("=", "mode", "heat"), ("=", "mode", "cool")
    seen = [("at", 0, 0, heat), ("at", 2, 2, ("!=", "mode", "idle")), ("at", 5, 5, cool)]
    arrows = [[0, 0.01, 0.02], [0.03, 0, 0.04], [0.05, 0.06, 0]]
    chains = {"mode": ((0.2, 0.5, 0.3), arrows)}
    world = World(["mode"], 5, chains, observations=[(formula, 1) for formula in seen])
    early, late = frozenset({("mode=heat", 0, 2)}), frozenset({("mode=heat", 2, 5)})
    candidates = world.candidates()
    assert world.compact(candidates) == {frozenset({("mode=heat", 0, 5)}): {early, late}}
    assert world.first_order(late, candidates[late]) == approx(0.5 * 0.04 * 3)
    assert world.verdict(("at", 1, 1, ("=", "mode", "idle"))) == "unexpected"
    assert [world.pointwise_explains({(f"mode={x}", 3)}) for x in DOMAINS["mode"]] == [0, 1, 0]
