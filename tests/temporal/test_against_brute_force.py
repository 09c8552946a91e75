"""Every question about a scenario, against all its timed models written out."""

import itertools
import random

import numpy as np
import pytest
from brute_force import (
    domain,
    equals,
    fluent_of,
    key,
    random_formula,
    random_timed,
    show,
)
from causal_world import drawn
from pytest import approx

import reasoner
from reasoner.engine import listing, plan
from reasoner.engine.solver.corrections import Listing
from reasoner.model.segments import Detail

PASSIVE = {
    "plain": {},
    "edges": {"edges": True},
    "extras": {"extras": True},
    "both": {"edges": True, "extras": True},
    "many": {"many": True},
    "everything": {"many": True, "edges": True, "extras": True},
}
CAUSAL = {
    "causes": {"causal": True},
    "causes and all": {"causal": True, "edges": True, "extras": True},
}
KINDS = pytest.mark.parametrize("kind", (PASSIVE | CAUSAL).values(), ids=PASSIVE | CAUSAL)


def consistent(seeds, **kind):
    return (world for seed in seeds if (world := drawn(seed, **kind)).weights.any())


def listed(result):
    figures = [e.probability for e in result.explanations]
    assert all(x >= y * (1 - 1e-9) for x, y in itertools.pairwise(figures))
    assert len({key(e) for e in result.explanations}) == len(figures)
    return {key(e): e.probability for e in result.explanations}


def exact(world, compact):
    found = {c: world.probability(where) for c, where in world.candidates().items()}
    return (
        {box: sum(map(found.get, own)) for box, own in world.compact(found).items()}
        if compact
        else found
    )


@KINDS
def test_explanations_and_their_probabilities(seeds, kind):
    for world in consistent(seeds, **kind):
        text = world.text()
        assert reasoner.count(text).count == len(world.candidates()), text
        for compact in (False, True):
            expected = exact(world, compact)
            result = reasoner.explain(text, top=None, candidates=not compact)
            assert listed(result) == approx(expected, rel=1e-8), text
            assert (result.count, result.proven, result.normalised) == (len(expected), True, "all")
            for s in {s for e in result.explanations for s in e.surprises}:
                values = world.models[s.variable]
                both = (values[s.start] == s.was) & (values[s.end] != s.was)
                lost = [world.elements()[own] for (own,) in world.picks([(s.fluent, *s[:2])])]
                chances = [world.probability(both)]
                chances += [world.probability(np.any(lost, axis=0))] * result.causal
                assert any(s.probability == approx(own, rel=1e-8) for own in chances), text
        top = listed(reasoner.explain(text, top=2))
        assert list(top.values()) == approx(sorted(expected.values(), reverse=True)[:2]), text


@pytest.mark.parametrize("kind", PASSIVE.values(), ids=PASSIVE)
def test_first_order_figures(seeds, kind):
    for world in consistent(seeds, **kind):
        weights = {c: world.first_order(c, where) for c, where in world.candidates().items()}
        if total := sum(weights.values()):
            result = reasoner.explain(world.text(), top=None, candidates=True, first_order=True)
            assert listed(result) == approx({c: w / total for c, w in weights.items()}), (
                world.text()
            )
            assert result.normalised == "minimal"
            figures = {key(e): e.exact_probability for e in result.explanations}
            assert figures == approx(exact(world, False)), world.text()


@KINDS
def test_a_contradiction_quotes_a_minimal_clash(seeds, kind):
    standing = ("define", "transient", "variable", "action", "caused")

    def possible(lines):
        try:
            return reasoner.count("\n".join(lines)).count > 0
        except reasoner.Contradiction:
            return False

    for world in (drawn(seed, **kind) for seed in seeds):
        if world.weights.any():
            continue
        for ask in (reasoner.explain, reasoner.timeline, reasoner.fit, reasoner.count):
            with pytest.raises(reasoner.Contradiction) as caught:
                ask(world.text())
        quoted = [p.text for p in caught.value.statements if not p.text.startswith(standing)]
        rest = [line for line in world.text().splitlines() if line.startswith(standing)]
        rest += [f"[0] {show(equals(name, domain(name)[0]))} | true" for name in world.names]
        for name in (n for n in world.names if len(world.chains[n]) > 1 and True in domain(n)):
            keys = (f"eps({name})", f"eps(~{name})")
            rest += [
                f"{k} = 0.5"
                for k in keys
                if not any(q.startswith(k) and " if " not in q for q in quoted)
            ]
        assert not possible(quoted + rest), world.text()
        for dropped in (line for line in quoted if not line.startswith(("p(", "eps("))):
            assert possible([line for line in quoted if line != dropped] + rest), world.text()


@KINDS
def test_queries_and_timelines(seeds, kind):
    for i, world in enumerate(consistent(seeds, **kind)):
        text, relevant = world.text(), world.relevant()
        fluents = reasoner.timeline(text).fluents
        assert set(fluents) == set(relevant), text
        for name, marginals in fluents.items():
            shown = dict(marginals)
            assert {relevant[name][0], relevant[name][-1]} <= set(shown) <= set(relevant[name])
            for t in relevant[name]:
                expected = {x: world.probability(world.has(name, x, t)) for x in domain(name)}
                expected = expected.get(True, expected)
                if t not in shown:  # It is inside a held interval.
                    t = max(earlier for earlier in shown if earlier < t)
                assert shown[t] == approx(expected, abs=1e-12), text
        for j in range(3 if relevant else 0):
            query = random_timed(random.Random(3 * i + j), list(relevant), world.horizon)
            (answer,) = reasoner.query(text, formulas=show(query)).queries
            assert answer.probability == approx(world.probability(world.holds(query)), rel=1e-8), (
                text,
                show(query),
            )
            if answer.verdict or all(reliability == 1 for _, reliability in world.observations):
                assert answer.verdict == world.verdict(query), (text, show(query))


@KINDS
def test_a_group_weighs_an_interval_as_its_steps_do(seeds, monkeypatch, kind):
    monkeypatch.setattr("reasoner.temporal.query.SUMMED", Detail(0, 1))
    for i, world in enumerate(consistent(seeds, **kind)):
        rng, names = random.Random(i), list(world.relevant())
        for _ in names:
            t, u = sorted(rng.sample(range(world.horizon + 1), 2))
            query = ("at", t, u, random_formula(rng, names, 1))
            (answer,) = reasoner.query(world.text(), formulas=show(query)).queries
            case = world.text(), show(query)
            assert answer.probability == approx(world.probability(world.holds(query))), case
            if answer.verdict or all(reliability == 1 for _, reliability in world.observations):
                assert answer.verdict == world.verdict(query), case


@pytest.mark.parametrize("compact", [False, True], ids=["candidates", "compact"])
@pytest.mark.parametrize("width", ["narrow", "wide"])
@pytest.mark.parametrize("many", [False, True], ids=["Boolean", "many"])
def test_the_search_tells_the_truth(seeds, monkeypatch, request, many, width, compact):
    monkeypatch.setattr(plan.Plan, "listing", lambda *_: Listing([], False))
    if width == "wide":
        request.getfixturevalue("wide")
    proven = searched = 0
    for world in consistent(seeds, extras=True, edges=True, many=many):
        text, expected, each = world.text(), exact(world, compact), exact(world, False)
        result = reasoner.explain(text, top=1000, candidates=not compact)
        searched += result.count is None
        assert result.count is None or result.count == len(expected) == 1
        found = {key(e): e.probability for e in result.explanations}
        if not compact:
            assert set(found) == set(expected), text
        for box, probability in found.items():
            assert set(world.picks(box)) <= set(each), text
            if width == "narrow":
                assert probability == approx(sum(map(each.get, world.picks(box)))), text
        for part in result.parts if width == "wide" and len(result.parts) == 1 else ():
            weights = [sum(map(each.get, world.picks(key(e)))) for e in part.explanations]
            assert [10**odds for odds in part.log10_odds] == approx(
                [w / weights[0] for w in weights]
            )
        best = reasoner.explain(text, top=1, candidates=not compact)
        if best.proven:
            proven += best.count is None
            assert expected[key(best.explanations[0])] == approx(max(expected.values())), text
    assert searched > len(seeds) / 5
    assert proven > searched / 4 or compact or width == "wide"


@KINDS
def test_pruned_listing_equals_direct_listing(seeds, monkeypatch, kind):
    monkeypatch.setattr(plan, "FEW", 0)
    monkeypatch.setattr(listing, "_DIRECT", 0)
    for world in consistent(seeds, **kind):
        result = reasoner.explain(world.text(), top=None, candidates=True)
        assert listed(result) == approx(exact(world, False)), world.text()


@KINDS
def test_a_wide_part_is_normalised_over_its_candidates(seeds, wide, kind):
    for world in consistent(seeds, **kind):
        expected = exact(world, False)
        result = reasoner.explain(world.text(), top=None, candidates=True)
        total = sum(expected.values())
        assert listed(result) == approx({c: p / total for c, p in expected.items()}), world.text()


@pytest.mark.parametrize("many", [False, True], ids=["Boolean", "many"])
def test_check_follows_definitions_6_to_8(seeds, many):
    def picks(windows):
        options = ([(f, t) for t in range(start + 1, end + 1)] for f, start, end in windows)
        return {frozenset(pick) for pick in itertools.product(*options)}

    def judge(world, windows):
        explains = all(map(world.pointwise_explains, picks(windows)))
        spare = (pick - {change} for pick in picks(windows) for change in pick)
        return explains, explains and not any(map(world.pointwise_explains, spare))

    for i, world in enumerate(consistent(seeds, many=many)):
        rng, boxes = random.Random(i), [sorted(box) for box in exact(world, True)]
        for _ in range(4 if world.relevant() else 0):
            windows = list(rng.choice(boxes))
            for _ in range(rng.randint(0, 2)):
                name = rng.choice(list(world.relevant()))
                fluent = fluent_of(name, rng.choice(domain(name)))
                if windows and rng.random() < 0.8:
                    fluent = windows.pop(rng.randrange(len(windows)))[0]
                if rng.random() < 0.9:
                    windows.append((fluent, *sorted(rng.sample(range(world.horizon + 1), 2))))
            text = ", ".join("<{}, {}, {}>".format(*window) for window in windows)
            result = reasoner.check(world.text(), surprises=text)
            explains, minimal = judge(world, set(windows))
            compact = minimal and sorted(set(windows)) in boxes
            assert (result.explanation, result.minimal, result.compact) == (
                explains,
                minimal,
                compact,
            ), (world.text(), text)
            if not compact:
                example = [(s.fluent, s.start, s.end) for s in result.counterexample]
                assert (
                    picks(example) > picks(windows) if minimal else picks(example) <= picks(windows)
                )
                assert judge(world, example)[:1] == (explains,), (world.text(), text)
