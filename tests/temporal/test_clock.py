"""A clock runs continuously: its answers against the exponential of the joint generator."""

import math
import random
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np
import pytest
from brute_force import DOMAINS, World, domain, equals, key, show
from joint_chain import (
    JointChain,
    claims,
    exponential,
    possible_scenario,
    random_queries,
)
from pytest import approx

import reasoner

START, MINUTE = datetime(2026, 3, 1, 8), timedelta(minutes=1)
PRECISIONS = ["minutes", "seconds", "milliseconds"]
NAMES = pytest.mark.parametrize(
    "shapes",
    [[["a"], ["a", "b"], ["a", "b", "c"]], [["mode"], ["level"], ["mode", "a"], ["mode", "gear"]]],
    ids=["boolean", "many"],
)

# For each minute. The last two would be over 1 for each step, if time went by steps.
RATES = [[1e-6, 1e-4], [0.001, 0.02, 0.1], [0, 0.01, 0.05], [0.001, 0.05, 3], [0.01, 0.1, 2000]]


def stamps(precision):
    return lambda t: (START + t * MINUTE).isoformat(" ", precision)


def minutes(moment):
    return (moment - START) / MINUTE


def scenarios(seeds, shapes):
    for rng in map(random.Random, seeds):
        yield rng, *possible_scenario(rng, shapes, [20, 90], rng.choice(RATES), clock=True)


@NAMES
def test_queries_at_three_precisions(seeds, shapes):
    for rng, world, chain in scenarios(seeds[::2], shapes):
        queries = rng.sample(random_queries(rng, world), 2)
        expected = [chain.probability(query) for query in queries]
        for stamp in map(stamps, PRECISIONS):
            text, asked = world.text(stamp, "/min"), [show(query, stamp) for query in queries]
            found = [q.probability for q in reasoner.query(text, formulas=asked).queries]
            assert found == approx(expected, rel=1e-6, abs=1e-10), (text, asked)


@NAMES
def test_timelines_at_three_precisions(seeds, shapes):
    for rng, world, chain in scenarios(seeds[::2], shapes):
        for precision in PRECISIONS:
            text = world.text(stamps(precision), "/min")
            fluents = reasoner.timeline(text).fluents
            assert set(fluents) == set(world.names), text
            for name, entries in fluents.items():
                ends = minutes(entries[0].time), minutes(entries[-1].time)
                assert ends == (0, world.times[name][-1]), text
                entry = rng.choice(entries)
                t = minutes(entry.time)
                found = entry.values if name in DOMAINS else {True: entry.probability}
                expected = {
                    value: chain.probability(("at", t, t, equals(name, value)))
                    for value in DOMAINS.get(name, [True])
                }
                assert found == approx(expected, rel=1e-6, abs=1e-10), (text, name, t)


class Stepped(World):
    """A world's values at the steps of a clock, weighed by what may happen in between.

    A model stands for the histories through its values in which each interval that holds at its
    steps holds throughout. The other histories belong to no candidate, but count in the total.
    """

    @cached_property
    def chain(self):
        return JointChain(self, clock=True)

    @cached_property
    def weights(self):
        chain, state, stride = self.chain, 0, 1
        for name, codes in self.codes.items():
            state, stride = state + stride * codes.astype(int), stride * len(domain(name))
        stamped = {claim for formula, _ in self.observations for claim in claims(formula)}
        weight = self.evidence() * chain.prior[state[0]]
        for t in range(self.horizon):
            running = [claim for claim in stamped if claim[1] <= t < claim[2]]
            held = np.zeros(self.size, int)
            for i, claim in enumerate(running):
                held |= self.holds(claim).astype(int) << i
            for flags in np.unique(held):
                allowed = chain.allowed(c[3] for i, c in enumerate(running) if flags >> i & 1)
                step = exponential(chain.moves * np.outer(allowed, allowed))
                where = held == flags
                weight[where] *= step[state[t, where], state[t + 1, where]]
        return weight

    @cached_property
    def total(self):
        return self.chain.weight()

    def probability(self, where):
        return self.weights[where].sum() / self.total


def short_scenarios(seeds, shapes):
    for rng in map(random.Random, seeds):
        names, rates = rng.choice(shapes), rng.choice(RATES[1:4])
        longest = 4 if math.prod(len(domain(name)) for name in names) < 8 else 3
        drawn, _ = possible_scenario(rng, [names], range(2, longest + 1), rates, clock=True)
        world = Stepped(names, drawn.horizon, drawn.chains, observations=drawn.observations)
        if world.weights.any():
            yield world


@NAMES
def test_explanations_are_judged_at_the_steps(seeds, shapes):
    def in_steps(element):
        if isinstance(element, int):
            return element
        fluent, start, end = element
        return fluent, minutes(start), minutes(end)

    for world in short_scenarios(seeds, shapes):
        text = world.text(stamps("minutes"), "/min")
        each = {c: world.probability(where) for c, where in world.candidates().items()}
        merged = {box: sum(map(each.get, own)) for box, own in world.compact(each).items()}
        assert reasoner.count(text).count == len(each), text
        for candidates, expected in ((True, each), (False, merged)):
            listed = reasoner.explain(text, top=None, candidates=candidates).explanations
            found = {frozenset(map(in_steps, key(e))): e.probability for e in listed}
            assert found == approx(expected, rel=1e-6), text
        for s in {s for e in listed for s in e.surprises}:
            t, u, fluent = minutes(s.start), minutes(s.end), equals(s.variable, s.was)
            change = ("&", ("at", t, t, fluent), ("at", u, u, ("~", fluent)))
            assert s.probability == approx(world.chain.probability(change), rel=1e-6), text


@pytest.mark.parametrize(
    ("rate", "each_minute"),
    [("0.05/15min", 0.05 / 15), ("0.0001/ms", 6), ("0.01/s", 0.6), ("3/h", 0.05), ("72/day", 0.05)],
)
def test_a_rate_is_an_intensity(rate, each_minute):
    text = f"eps(a) = {rate}; eps(~a) = 0; [08:00] a"
    (answer,) = reasoner.query(text, formulas="[08:02] a").queries
    assert answer.probability == approx(math.exp(-2 * each_minute), rel=1e-9)


def test_evidence_too_unlikely_for_a_float_is_still_possible():
    text = "eps(a) = 1000/s; eps(~a) = 3000/s; [08:00, 16:00] a"
    (answer,) = reasoner.query(text, formulas="[17:00] a").queries
    assert answer.probability == approx(0.75)


def test_changes_at_one_instant_are_held_at_the_steps_with_a_notice():
    text = "eps(*) = 1/h; [08:00] a & ~b; [08:00, 08:10] a ^ b; [08:10] ~a & b"
    result = reasoner.query(text, formulas="[08:05] a")
    assert result.queries[0].probability == approx(0.5)
    assert result.notices


def test_a_variable_that_never_failed_is_fitted_as_likely_to_stay_up():
    for seconds in ("", ":00"):
        looks = [f"[{time}{seconds}] a" for time in ("09:00", "09:20", "09:40", "10:00")]
        (answer,) = reasoner.query(*looks, "eps(a) = ?", formulas="[18:00] a").queries
        assert answer.probability == approx(0.9, abs=0.001)
