"""Random extensions on random scenarios, against all histories written out."""

import itertools
import json
import random
from collections import defaultdict
from functools import cache, cached_property

import numpy as np
import pytest
from brute_force import World, domain, key, random_timed, show, split
from causal_world import drawn
from pytest import approx

import reasoner
from reasoner.engine import kept, rules

CHANCES = {"x": 0.05, "y": 2}


class Extension:
    """Constraints, costs, abducibles and excuses, both as text and as what they mean."""

    def __init__(self, world, seed, abducing):
        self.world, rng = world, random.Random(seed)
        self.elements = world.elements()
        fluents = reasoner.timeline(world.text()).fluents
        self.points = {name: [m.time for m in own] for name, own in fluents.items()}
        self.abducibles = rng.sample(list(CHANCES), rng.randint(1, 2)) if abducing else []
        self.excuses = {}
        for name in self.points if abducing and type(world) is World else ():
            whole = self.points[name] == world.times[name] and not world.transient(name)
            for stretch in itertools.pairwise(self.points[name] if whole else ()):
                if rng.random() < 0.3 and len(self.excuses) < 3:
                    self.excuses[(name, *stretch)] = rng.choice(self.abducibles)
        atoms = [(n, t, rng.choice(domain(n))) for n, own in self.points.items() for t in own]
        atoms += [e for e in self.elements if isinstance(e, int) or self.is_stretch(e)]

        def literals(count):
            return [(atom, rng.random() < 0.7) for atom in rng.choices(atoms, k=count)]

        self.constraints = [literals(2) for _ in range(rng.randint(0, 2))]
        for what in self.abducibles:
            self.constraints.append([(what, True), *literals(1)])
        for (name, _, end), what in self.excuses.items():
            if rng.random() < 0.5:
                self.constraints.append(
                    [(what, True), ((name, end, rng.choice(domain(name))), True)]
                )
        self.shown = literals(2)
        self.ready = rng.choice([None, None, "fewest", "latest"])
        costly = [] if self.ready or rng.random() < 0.5 else rng.sample(atoms, len(atoms) // 2)
        self.costs = {atom: rng.choice([-1, 1, 2]) for atom in costly}
        self.helpers = rng.random() < 0.3

    def is_stretch(self, element):
        return element[1:] in itertools.pairwise(self.points[split(element[0])[0]])

    @staticmethod
    def atom(atom):
        match atom:
            case int():
                return f'discarded("<text>",{atom})'
            case str():
                return f"abduced({atom})"
            case (name, int() as t, True) if atom[2] is True and t % 2:
                return f'holds("{name}",{t})'
            case (name, t, bool() | str() as value):
                return f'holds("{name}",{t},{json.dumps(value)})'
        name, value = split(atom[0])
        return f'surprise("{name}",{json.dumps(value)},{atom[1]},{atom[2]})'

    def sources(self, path):
        def body(literals):
            return ", ".join("not " * (not sign) + self.atom(atom) for atom, sign in literals)

        lines = [f":- {body(own)}." for own in self.constraints[1:]]
        for own in self.constraints[:1]:  # By way of a helper, which may have a twin in doubt.
            lines.append(f"bad :- {body(own)}. :- bad." + " { twin } :- not bad." * self.helpers)
        lines += [f'{{ abduced({x}) }}. chance({x}, "{CHANCES[x]}").' for x in self.abducibles]
        lines += [f'excused("{v}",{t}) :- abduced({x}).' for (v, t, _), x in self.excuses.items()]
        lines += [f":~ {self.atom(a)}. [{w}, {self.atom(a)}]" for a, w in self.costs.items()]
        lines += [f"#show seen({i}) : {body([own])}." for i, own in enumerate(self.shown)]
        path.write_text("\n".join(lines))
        return [path, *filter(None, [self.ready])]

    def excused(self, abduced):
        return [stretch for stretch, what in self.excuses.items() if what in abduced]

    def truth(self, atom, abduced, ends=None):
        match atom:
            case str():
                return np.full(self.world.size, atom in abduced)
            case (name, t, bool() | str() as value):
                if (name, t) in (ends or {}):
                    return np.full(self.world.size, ends[name, t] == value)
                return self.world.has(name, value, t)
            case (fluent, t, u) if (split(fluent)[0], t, u) in self.excused(abduced):
                return np.zeros(self.world.size, bool)
        return self.elements[atom]

    def allowed(self, abduced, ends=None):
        found = np.ones(self.world.size, bool)
        for own in self.constraints:
            found &= ~np.all([self.truth(a, abduced, ends) == sign for a, sign in own], axis=0)
        return found

    def weights(self, abduced):
        world, excused = self.world, self.excused(abduced)
        weight = world.evidence() * np.ones(world.size) if excused else world.weights
        for name, codes in world.codes.items() if excused else ():
            steps = world.step(name)[codes[:-1], codes[1:]]
            for _, t, u in (own for own in excused if own[0] == name):
                changes = (codes[t:u] != codes[t + 1 : u + 1]).sum(axis=0)
                steps[t:u], steps[t] = 1, (changes == 0) + (changes == 1) / (u - t)
            weight = weight * world.prior(name)[codes[0]] * steps.prod(axis=0)
        ends = [(name, u) for name, _, u in excused]
        ways = itertools.product(*(domain(name) for name, _ in ends))
        next_values = sum(self.allowed(abduced, dict(zip(ends, own))) * 1 for own in ways)
        chance = np.prod([CHANCES[what] for what in abduced])
        return weight * chance * self.allowed(abduced) / np.maximum(next_values, 1)

    def cost(self, candidate, where):
        abduced = [e for e in candidate if isinstance(e, str)]
        changes = [e for e in candidate if not isinstance(e, str)]
        if self.ready == "latest":
            ends = [e[2] for e in changes if not isinstance(e, int)]
            return [ends.count(t) for t in range(self.world.horizon + 1)]
        if self.ready:
            return len(changes)
        each = sum((w * self.truth(a, abduced) for a, w in self.costs.items()), 0 * where)
        return each[where].min()

    @cached_property
    def kept(self):
        """Map each candidate that is kept to the weights of its histories."""
        found = {}
        for mask in itertools.product([False, True], repeat=len(self.abducibles)):
            abduced = list(itertools.compress(self.abducibles, mask))
            weights, codes = self.weights(abduced), np.zeros(self.world.size, np.int64)
            for i, element in enumerate(self.elements):
                codes |= self.truth(element, abduced).astype(np.int64) << i
            for code in set(codes[weights > 0].tolist()):
                own = [e for i, e in enumerate(self.elements) if code >> i & 1]
                found[frozenset(own + abduced)] = weights, codes, code
        minimal = []
        for candidate in sorted(found, key=len):
            minimal += [candidate] * (not any(other < candidate for other in minimal))
        found = {c: found[c][0] * (found[c][1] == found[c][2]) for c in minimal}
        costs = {c: self.cost(c, weights > 0) for c, weights in found.items()}
        found = {c: weights for c, weights in found.items() if costs[c] == min(costs.values())}
        total = sum(weights.sum() for weights in found.values())
        return {c: weights / total for c, weights in found.items()}

    def probability(self, where):
        return sum(weights[where].sum() for weights in self.kept.values())

    def boxes(self):
        by_abduced = defaultdict(set)
        for candidate in self.kept:
            abduced = frozenset(e for e in candidate if isinstance(e, str))
            by_abduced[abduced].add(candidate - abduced)
        return {
            box | abduced: [own | abduced for own in covered]
            for abduced, candidates in by_abduced.items()
            for box, covered in self.world.compact(candidates).items()
        }

    def seen(self, candidates):
        def always(candidate, atom, sign):
            abduced = [e for e in candidate if isinstance(e, str)]
            return (self.truth(atom, abduced) == sign)[self.kept[candidate] > 0].all()

        places = (i for i, own in enumerate(self.shown) if all(always(c, *own) for c in candidates))
        return tuple(f"seen({i})" for i in places)


KINDS = {
    "constraints": {"extras": True},
    "many values": {"many": True, "edges": True},
    "causes": {"causal": True},
    "abducing": {"extras": True, "abducing": True},
    "abducing among many": {"many": True, "edges": True, "abducing": True},
}


@pytest.fixture(params=["as planned", "by clingo, in one part", "swept"])
def route(request, monkeypatch):
    def one_part(model, ties):
        nodes = np.arange(len(model.linked))
        return split_parts(model, ties=(nodes, 0 * nodes))

    split_parts = rules.split
    if request.param == "swept":
        monkeypatch.setattr(kept, "FEW", 0)
    elif request.param != "as planned":
        monkeypatch.setattr(kept, "complete", lambda *_: None)
        monkeypatch.setattr(rules, "split", one_part)


@cache
def solved(seed, abducing=False, **kind):
    world = drawn(seed, **kind)
    if world.times and world.size <= 2**13 and world.weights.any():
        return Extension(world, seed, abducing)
    return None


@pytest.fixture(params=KINDS)
def cases(request, seeds, tmp_path):
    found = [solved(seed, **KINDS[request.param]) for seed in seeds[: len(seeds) // 2]]
    assert any(own and own.kept for own in found)
    return ((own.world, own, own.sources(tmp_path / "my.lp")) for own in found if own)


def test_explanations(cases, route):
    for world, extension, sources in cases:
        text, case = world.text(), (world.text(), sources[0].read_text(), sources[1:])
        if not extension.kept:
            for ask in (reasoner.explain, reasoner.timeline, reasoner.count):
                with pytest.raises(reasoner.RuledOut):
                    ask(text, extensions=sources)
            continue
        assert reasoner.count(text, extensions=sources).count == len(extension.kept), case
        for boxes in ({c: [c] for c in extension.kept}, extension.boxes()):
            merged = any(len(own) > 1 for own in boxes.values())
            result = reasoner.explain(text, top=1000, candidates=not merged, extensions=sources)
            found = {key(e) | set(e.abduced): e for e in result.explanations}
            assert result.count == len(found) and result.proven, case
            expected = {b: sum(extension.kept[c].sum() for c in own) for b, own in boxes.items()}
            assert {box: e.probability for box, e in found.items()} == approx(expected), case
            assert {box: e.shown for box, e in found.items()} == {
                box: extension.seen(own) for box, own in boxes.items()
            }, case


def test_timelines_queries_and_checks(cases, route):
    for seed, (world, extension, sources) in enumerate(cases):
        text, case = world.text(), (world.text(), sources[0].read_text(), sources[1:])
        if not extension.kept:
            continue
        for name, marginals in reasoner.timeline(text, extensions=sources).fluents.items():
            for t, found in marginals:
                expected = {x: extension.probability(world.has(name, x, t)) for x in domain(name)}
                assert found == approx(expected.get(True, expected), abs=1e-12), case
        rng = random.Random(seed)
        queries = [random_timed(rng, list(world.times), world.horizon) for _ in range(2)]
        answers = reasoner.query(text, formulas=list(map(show, queries)), extensions=sources)
        for query, answer in zip(queries, answers.queries):
            holds = world.holds(query)
            assert answer.probability == approx(extension.probability(holds), abs=1e-12), (
                case,
                query,
            )
            sides = extension.probability(holds) > 0, extension.probability(~holds) > 0
            assert (answer.verdict != "impossible", answer.verdict != "certain") == sides, case

        sets = {frozenset(e for e in c if not isinstance(e, str)) for c in extension.kept}
        stretches = [e for e in extension.elements if not isinstance(e, int)]
        picked = {e for e in rng.choice(sorted(sets, key=repr)) if not isinstance(e, int)}
        for own in (picked, picked | set(rng.sample(stretches, min(1, len(stretches))))):
            surprises = ", ".join("<{}, {}, {}>".format(*e) for e in own)
            check = reasoner.check(text, surprises=surprises, extensions=sources)
            assert check.explanation == any(c <= own for c in sets), (case, surprises)
            assert check.minimal == (own in sets), (case, surprises)
