"""Random hierarchies, against the five steps and the definition of an interpretation."""

import itertools
import math
import random
from fractions import Fraction
from typing import NamedTuple

import networkx
import numpy as np
import pytest
from brute_force import World, random_timed, show
from pytest import approx

import reasoner
from reasoner.engine import plan
from reasoner.engine.solver.corrections import Listing
from reasoner.hierarchy import selection


class Declared(NamedTuple):
    supports: tuple
    needs: int
    weight: Fraction | None
    claims: tuple | None


class Variant(NamedTuple):
    origin: str
    support: frozenset


class Hierarchy:
    def __init__(self, seed):
        rng = random.Random(seed)
        self.world = World(["a", "b"], 2, dict.fromkeys("ab", (0.5, 0.1, 0.1)))
        claiming = rng.random() < 0.4
        self.names = [[f"e{i}" for i in range(rng.randint(2, 5))]]
        self.declared = {
            e: Declared((), 0, Fraction(rng.randint(1, 9), 10), None) for e in self.names[0]
        }
        for letter in "HGK"[: rng.randint(1, 3)]:
            below, weighted = self.names[-1], rng.random() < 0.3
            supports = [
                tuple(sorted(rng.sample(below, rng.randint(1, min(3, len(below))))))
                for _ in range(4)
            ]
            supports = supports[: rng.randint(2, 4)]
            self.names.append([])
            for i, own in enumerate(supports if weighted else dict.fromkeys(supports)):
                weight = Fraction(rng.randint(1, 12), 4) if weighted else None
                claims = (
                    random_timed(rng, ["a", "b"], 2) if claiming and rng.random() < 0.7 else None
                )
                self.names[-1].append(f"{letter}{i}")
                self.declared[f"{letter}{i}"] = Declared(
                    own, len(own) + rng.choice([0, 0, 1]), weight, claims
                )
        self.conflicts = [
            rng.sample(names, 2) for names in self.names if len(names) > 1 and rng.random() < 0.4
        ]
        if claiming:
            self.world.observations.append((("at", 1, 1, ("|", "a", "b")), 1))
        self.alternatives, self.optional = rng.random() < 0.8, rng.random() < 0.25
        self.levels = [{Variant(e, frozenset()): self.declared[e].weight for e in self.names[0]}]
        for names in self.names[1:]:
            self.levels.append(self.build(names, self.levels[-1]))

    def lines(self):
        lines = [f"evidence {e} = {self.declared[e].weight}" for e in self.names[0]]
        for name in itertools.chain(*self.names[1:]):
            supports, needs, weight, claims = self.declared[name]
            lines.append(
                f"hypothesis {name} from {', '.join(supports)} needs {needs}"
                + (f" weight {weight}" if weight else "")
                + (f" claims {show(claims)}" if claims else "")
            )
        lines += [f"conflict {x}, {y}" for x, y in self.conflicts]
        return lines + [show(formula) for formula, _ in self.world.observations]

    def contested(self, one, other):
        return {s for s in one.support if any(s == t or self.conflict(s, t) for t in other.support)}

    def conflict(self, one, other):
        return one != other and (
            one.origin == other.origin
            or any({one.origin, other.origin} == set(pair) for pair in self.conflicts)
            or bool(self.contested(one, other))
        )

    def as_declared(self, variant):
        whole = len(variant.support) == len(self.declared[variant.origin].supports)
        return whole and all(map(self.as_declared, variant.support))

    def build(self, names, below):
        variants = {
            Variant(name, frozenset(picks))
            for name in names
            for picks in itertools.product(
                *([v for v in below if v.origin == s] for s in self.declared[name].supports)
            )
            if not any(self.conflict(x, y) for x, y in itertools.combinations(picks, 2))
        }
        if self.declared[names[0]].weight:
            return {variant: self.declared[variant.origin].weight for variant in variants}
        while self.alternatives:
            pairs = ((x, y) for x in variants for y in variants if x.origin != y.origin)
            new = {Variant(x.origin, x.support - self.contested(x, y)) for x, y in pairs}
            if not (new := {variant for variant in new if variant.support} - variants):
                break
            variants |= new
        kept = [
            min(
                (v for v in variants if v.support == support),
                key=lambda v: (not self.as_declared(v), self.declared[v.origin].needs, v.origin),
            )
            for support in {variant.support for variant in variants}
        ]
        raw = {
            v: Fraction(len(v.support), self.declared[v.origin].needs)
            * sum(below[s] / sum(s in other.support for other in kept) for s in v.support)
            for v in kept
        }
        return {variant: score / sum(raw.values()) for variant, score in raw.items()}

    def histories(self, variant):
        claims = self.declared[variant.origin].claims
        own = self.world.holds(claims or "true") & (self.world.evidence() > np.zeros(64))
        return np.all([own, *map(self.histories, variant.support)], axis=0)

    def consistent(self, level):
        sets = {frozenset(): np.ones(64, bool)}
        for variant in self.levels[level]:
            own = self.histories(variant)
            for others, histories in list(sets.items()):
                if (histories & own).any() and not any(self.conflict(variant, o) for o in others):
                    sets[others | {variant}] = histories & own
        return set(sets)

    def interpretations(self, level, allowed=lambda chosen: True):
        sets = set(filter(allowed, self.consistent(level)))
        kept = [s for s in sets if self.optional or not any(s < other for other in sets)]
        weights = {s: math.prod(map(self.levels[level].get, s), start=Fraction(1)) for s in kept}
        return {s: weight / sum(weights.values()) for s, weight in weights.items()}

    def order(self, variant):
        return variant.origin, sorted(map(self.order, variant.support))

    def greedy(self, level):
        taken, sets = frozenset(), self.consistent(level)
        for variant in sorted(
            self.levels[level], key=lambda v: (-self.levels[level][v], self.order(v))
        ):
            if taken | {variant} in sets:
                taken |= {variant}
        return taken

    def ask(self, seed=0, **options):
        """Return the product's answer, and the variant that each of its names stands for."""
        lines = self.lines()
        random.Random(seed).shuffle(lines)
        result = reasoner.interpret(
            "\n".join(lines), alternatives=self.alternatives, optional=self.optional, **options
        )
        named = {}
        for hypothesis in (h for level in result.levels for h in level.hypotheses):
            assert hypothesis.name not in named
            named[hypothesis.name] = Variant(
                hypothesis.origin, frozenset(map(named.get, hypothesis.support))
            )
        return result, named


def found(result, named):
    return {frozenset(map(named.get, i.hypotheses)): i.probability for i in result.interpretations}


def floats(fractions):
    return {key: float(value) for key, value in fractions.items()}


@pytest.mark.parametrize("route", ["diagram", "enumeration"])
def test_random_hierarchies(seeds, monkeypatch, route):
    if route == "enumeration":
        monkeypatch.setattr(selection, "compile_packing", lambda *_: None)
    for seed in seeds:
        truth = Hierarchy(seed)
        top = len(truth.levels) - 1
        result, named = truth.ask(top=None)
        for level, scores in zip(result.levels, truth.levels, strict=True):
            assert {named[h.name]: h.score for h in level.hypotheses} == approx(floats(scores)), (
                seed
            )
            pairs = {frozenset([named[c.first], named[c.second]]) for c in level.conflicts}
            assert pairs == {
                frozenset([x, y]) for x in scores for y in scores if truth.conflict(x, y)
            }
        expected = truth.interpretations(top)
        assert found(result, named) == approx(floats(expected)), seed
        assert (result.count, result.proven) == (len(expected), True)
        assert result.uneven == (len(set(map(len, expected))) > 1)
        assert result.interpretations[0].probability == approx(max(expected.values()))
        for h in result.hypotheses:
            assert h.marginal == approx(sum(p for s, p in expected.items() if named[h.name] in s))
        assert set(map(named.get, result.greedy.hypotheses)) == truth.greedy(top), seed

        beneath = set(map(named.get, result.interpretations[0].hypotheses))
        assert [branch.level for branch in result.tree] == list(reversed(range(top)))
        for branch in result.tree:
            beneath = {s for variant in beneath for s in variant.support}
            own = truth.interpretations(branch.level)
            assert set(map(named.get, branch.hypotheses)) == beneath
            assert set(branch.unassociated) == set(truth.names[branch.level]) - {
                v.origin for v in beneath
            }
            assert branch.agrees == any(beneath <= s for s in own if own[s] == max(own.values())), (
                seed
            )
            scores = [truth.levels[branch.level][variant] for variant in beneath]
            bound = min(
                1, (sum(scores) ** len(scores) - math.prod(scores)) / math.factorial(len(scores))
            )
            weighted = branch.level and truth.declared[truth.names[branch.level][0]].weight
            assert branch.bound == (None if weighted else approx(bound))
        assert truth.ask(seed + 1, top=None)[0].to_json() == result.to_json()


def test_optimisation_finds_the_best(seeds, monkeypatch):
    monkeypatch.setattr(plan.Plan, "listing", lambda *_: Listing([], False))
    for seed in seeds:
        truth = Hierarchy(seed)
        expected = truth.interpretations(len(truth.levels) - 1)
        assert set(found(*truth.ask(top=1000, exact=False, ranking_only=True))) == set(expected), (
            seed
        )
        result, named = truth.ask(top=2, exact=False)
        weights = [expected[chosen] for chosen in found(result, named)]
        assert weights == sorted(expected.values(), reverse=True)[:2], seed
        assert result.proven, seed


def test_extensions(seeds, tmp_path):
    for seed in seeds:
        truth, rng = Hierarchy(seed), random.Random(seed)
        result, named = truth.ask()
        if not result.hypotheses:
            continue
        x, y, z = (rng.choice(result.hypotheses).name for _ in range(3))
        sign, optimise = rng.random() < 0.5, rng.random() < 0.5
        path = tmp_path / "my.lp"
        path.write_text(
            f':- chosen("{x}"), {"" if sign else "not "}chosen("{y}").'
            + f':~ chosen("{z}"). [1]' * optimise
        )
        x, y, z = map(named.get, (x, y, z))
        kept = truth.interpretations(
            result.level, lambda s, x=x, y=y, sign=sign: not (x in s and (y in s) == sign)
        )
        if optimise and any(z not in chosen for chosen in kept):
            kept = {chosen: p for chosen, p in kept.items() if z not in chosen}
        result, _ = truth.ask(top=None, extensions=path)
        assert found(result, named) == approx(
            {s: float(p / sum(kept.values())) for s, p in kept.items()}
        ), seed
        assert result.greedy is None


def test_conflict_graphs_give_the_maximal_cliques_of_the_complement(seeds):
    for seed in seeds[:40]:
        rng = random.Random(seed)
        graph = networkx.gnp_random_graph(
            rng.randint(1, 24), rng.choice([0.1, 0.2, 0.5, 0.8]), seed
        )
        text = [f"hypothesis h{node} weight {rng.randint(1, 9)}" for node in graph]
        text += [f"conflict h{x}, h{y}" for x, y in graph.edges]
        result = reasoner.interpret("\n".join(text), top=None)
        cliques = networkx.find_cliques(networkx.complement(graph))
        assert sorted(sorted(i.hypotheses) for i in result.interpretations) == sorted(
            sorted(f"h{node}" for node in clique) for clique in cliques
        )
