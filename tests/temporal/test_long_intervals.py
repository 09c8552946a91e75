"""Long intervals on integer time, against matrix powers and against their steps typed out."""

import random
from dataclasses import replace
from functools import reduce

import pytest
from brute_force import DOMAINS, key, show
from joint_chain import possible_scenario, random_queries
from pytest import approx

import reasoner

NAMES = pytest.mark.parametrize(
    "shapes",
    [[["a"], ["a", "b"], ["a", "b"], ["a", "b", "c"]], [["mode"], ["level"], ["mode", "a"]]],
    ids=["boolean", "many"],
)
LONG = 13  # Steps. The shortest interval whose cuts `explain` does not all list by default.
BUDGET = 1000  # For the typed-out side, to keep it quick.


def scenarios(seeds, shapes, horizons, rates, shortest=LONG):
    for rng in map(random.Random, seeds):
        yield rng, *possible_scenario(rng, shapes, horizons, rates, shortest)


def typed_out(world):
    """Return the same world, with each interval as a conjunction of points."""

    def points(formula):
        match formula:
            case ("at", start, end, inner):
                steps = [("at", t, t, inner) for t in range(start, end + 1)]
                return reduce(lambda x, y: ("&", x, y), steps)
            case (connective, *operands):
                return (connective, *map(points, operands))

    return replace(world, observations=[(points(f), r) for f, r in world.observations])


def within_budget(ask, *inputs, **options):
    try:
        result = ask(*inputs, **options)
    except reasoner.LimitError:
        return None
    return result if result.complete else None


def assert_queries(rng, world, chain, shortest, tolerance):
    queries = random_queries(rng, world, shortest)
    text, asked = world.text(), list(map(show, queries))
    found = [q.probability for q in reasoner.query(text, formulas=asked).queries]
    assert found == approx(list(map(chain.probability, queries)), rel=tolerance), (text, asked)


@NAMES
def test_queries_equal_a_forward_pass(seeds, shapes):
    for drawn in scenarios(seeds, shapes, range(LONG, 41), [0.001, 0.02, 0.1, 0.3]):
        assert_queries(*drawn, LONG, 1e-8)


@NAMES
def test_queries_over_a_billion_steps(seeds, shapes):
    for drawn in scenarios(seeds, shapes, [10**9], [1e-11, 3e-10, 2e-9, 1e-8], 10**8):
        # A rounding error of 1e-16 in one step is one of 1e-7 in its billionth power.
        assert_queries(*drawn, 10**8, 1e-5)


@NAMES
def test_counts_equal_those_of_the_steps_typed_out(seeds, shapes):
    compared = 0
    for _, world, _ in scenarios(seeds, shapes, range(LONG, 41), [0.001, 0.02]):
        found = within_budget(reasoner.count, world.text())
        if len(world.names) <= 2 and not DOMAINS.keys() & world.names:
            assert found is not None, world.text()
        expected = within_budget(reasoner.count, typed_out(world).text(), limit=BUDGET)
        if found is not None and expected is not None:
            assert found.count == expected.count, world.text()
            compared += 1
    assert compared >= len(seeds) // 2


def as_judged(world, discarded):
    """Return a world in which the discarded observations are false, and the others true."""
    judged = [
        (("~", formula) if line in discarded else formula, 1)
        for line, (formula, _) in enumerate(world.observations, 1)
    ]
    return replace(world, observations=judged)


@NAMES
def test_explanations_equal_those_of_the_steps_typed_out(seeds, shapes):
    compared = 0
    for _, world, _ in scenarios(seeds, shapes, range(LONG, 21), [0.001, 0.005, 0.02]):
        text, typed = world.text(), typed_out(world)
        counted = within_budget(reasoner.count, typed.text(), limit=BUDGET)
        if counted is None or counted.count > 300:
            continue
        candidates = reasoner.explain(typed.text(), top=None, candidates=True).explanations
        each = {key(e): e.probability for e in candidates}
        merged = {
            key(e): e.probability for e in reasoner.explain(typed.text(), top=None).explanations
        }

        listed = reasoner.explain(text).explanations
        assert listed[0].probability == approx(max(merged.values()), rel=0.05), text
        for explanation in listed:
            box = key(explanation)
            assert set(world.picks(box)) <= set(each), (text, box)
            expected = sum(each[pick] for pick in world.picks(box))
            assert explanation.probability == approx(expected, rel=1e-8), (text, box)
            windows = [f"<{s.fluent}, {s.start}, {s.end}>" for s in explanation.surprises]
            judged = as_judged(typed, {place.line for place in explanation.discarded})
            assert reasoner.check(judged.text(), surprises=", ".join(windows)).minimal, (text, box)

        everything = reasoner.explain(text, top=None).explanations
        assert {key(e): e.probability for e in everything} == approx(merged, rel=1e-8), text
        compared += 1
    assert compared >= len(seeds) // 2
