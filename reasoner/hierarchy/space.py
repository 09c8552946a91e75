"""One level as independent parts: conflicts and claims become clauses, and those are split."""

import os
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from grammar import InputError
from grammar.syntax import Statement
from reasoner.core.alike import Alike
from reasoner.core.parts import TRUE, propagate, split
from reasoner.core.run import solve_each
from reasoner.core.solver.program import facts, quote
from reasoner.core.subsets import Subsets
from reasoner.errors import LimitError, RuledOut
from reasoner.hierarchy.declarations import Declarations
from reasoner.hierarchy.levels import build
from reasoner.hierarchy.readings import Graph, Reading, Request, Task, affordable, read, read_listed
from reasoner.temporal.grounding import Grounding, ground
from reasoner.temporal.network import Network
from reasoner.temporal.points import Points
from reasoner.temporal.scenario import Scenario

VOCABULARY = {
    "hypothesis": ("hypothesis", "origin"),
    "support": ("hypothesis", "support"),
    "conflict": ("hypothesis", "hypothesis"),
    "chosen": ("hypothesis",),
}


class Part(NamedTuple):
    """A graph, and which of the level's variants its hypotheses are."""

    graph: Graph
    variants: list[int]


class Hierarchy:
    """An input's levels, from the evidence up to `level` or to the top."""

    def __init__(
        self,
        statements: Sequence[Statement],
        scenario: Scenario,
        level: int | None,
        alternatives: bool,
    ) -> None:
        self.declarations, self.scenario = Declarations(statements), scenario
        top = len(self.declarations.levels) - 1
        if level is not None and not 0 <= level <= top:
            raise InputError(f"there is no level {level}", None, f"the levels are 0 to {top}")
        Network(ground(scenario, doubts=False)).require_satisfiable()
        self.tiers = build(self.declarations, top if level is None else level, alternatives)

    def space(self, level: int | None = None, whole: bool = False) -> "Space":
        """Return a level, by default the last, as its parts or as one part."""
        return Space(self, len(self.tiers) - 1 if level is None else level, whole)


class Space:
    """The parts of a level, or one part for it all if `whole`.

    A variant whose claims cannot hold even alone may be in no part.
    """

    def __init__(self, hierarchy: Hierarchy, level: int, whole: bool) -> None:
        declarations, scenario = hierarchy.declarations, hierarchy.scenario
        self.tier = tier = hierarchy.tiers[level]
        self._below = hierarchy.tiers[level - 1].variants if level else []
        self.scores = np.array(tier.log_scores)
        claimants = sorted(frozenset().union(*(variant.claimants for variant in tier.variants)))
        grounding = ground(scenario, doubts=False) if claimants else Grounding(scenario)
        chosen = [grounding.fresh() for _ in tier.variants]
        grounding.add([(-chosen[i], -chosen[j]) for i, j in tier.conflicts])
        guards = {}
        for name, _, _, _, claims, place in map(declarations.named.__getitem__, claimants):
            guards[name] = grounding.fresh()
            if claims:
                grounding.require(scenario.assertion(claims, place), guards[name])
        grounding.add(
            (-h, guards[name]) for h, v in zip(chosen, tier.variants) for name in v.claimants
        )
        Points(grounding)
        size = grounding.fresh() - 1
        forced, clauses = propagate(size, grounding.units, grounding.clauses)

        index = {variable: i for i, variable in enumerate(chosen) if forced[variable] > TRUE}
        others = (
            sorted({abs(x) for clause in clauses for x in clause}.difference(index))
            if claimants
            else []
        )
        self.parts = []
        for piece in split([*index, *others], clauses, [], whole):
            variants = [index[variable] for variable in piece.variables if variable in index]
            if variants or whole:
                self.parts.append(Part(Graph(piece.problem, len(variants)), variants))

    def read(self, request: Request, parts: Sequence[Part]) -> list[Reading | None]:
        """Interpret each of these parts, or give `None` where the deadline cuts in."""
        alike = Alike((part.graph, self.scores[part.variants]) for part in parts)
        return alike.spread(solve_each(read, [Task(*like, request) for like in alike.shapes]))

    def agrees(self, selection: Collection[int], request: Request) -> bool | None:
        """Tell whether these variants lie inside a best interpretation."""
        request = request._replace(top=1)
        free, bound = [], []
        for graph, variants in self.parts:
            units = tuple((h,) for h, variant in enumerate(variants, 2) if variant in selection)
            if units and (request.optional or graph.problem.clauses):
                free.append(Part(graph, variants))
                problem = graph.problem._replace(clauses=graph.problem.clauses + units)
                bound.append(Part(graph._replace(problem=problem), variants))
        known = True
        for best, holding in zip(self.read(request, free), self.read(request, bound)):
            if best is None or holding is None:
                known = False
            elif holding.log_weights[0] >= best.log_weights[0] - 1e-9:
                known = known and best.proven
            elif holding.proven:
                return False
            else:
                known = False
        return known or None

    def facts(self) -> str:
        """Write a space of one part as the input of hierarchy.lp and the encodings beneath it."""
        ((graph, members),) = self.parts
        variants = self.tier.variants
        names = [quote(variant.name) for variant in variants]
        pairs = [(names[i], names[j]) for i, j in self.tier.conflicts]
        supports = [
            (n, quote(self._below[s].name)) for n, v in zip(names, variants) for s in v.support
        ]
        return (
            graph.instance(eager=False)
            + facts("_named", [(names[variant], h) for h, variant in enumerate(members, 2)])
            + facts("hypothesis", [(name, quote(v.origin)) for name, v in zip(names, variants)])
            + facts("support", supports)
            + facts("conflict", pairs + [(second, first) for first, second in pairs])
        )

    def read_extended(
        self, sources: Sequence[str | os.PathLike[str]], request: Request
    ) -> tuple[Reading, list[str]]:
        """Interpret a space of one part under an extension. Return clingo's remarks too."""
        from reasoner.core.solver.extension import Extension

        ((graph, members),) = self.parts
        names = {
            "hypothesis": {variant.name for variant in self.tier.variants},
            "origin": {variant.origin for variant in self.tier.variants}.union(
                self.tier.impossible
            ),
            "support": {variant.name for variant in self._below},
        }
        extension = Extension(sources, VOCABULARY, names)
        search = Subsets(["interpretations", "hierarchy"], self.facts(), 2 + graph.size, extension)
        budget = affordable(graph, request.limit // (1 if request.optional else 6) or 1)
        listing = graph.unflip(search.optimal(budget, minimal=not request.optional))
        if not listing.complete:
            raise LimitError(
                f"an extension makes the level one part, and it has more than {budget:,} "
                "interpretations or takes too long a search",
                None,
                "raise `--limit`, tighten the rules, or interpret less at a time",
            )
        if not listing.sets:
            raise RuledOut(sources)
        return read_listed(listing, self.scores[members], request.top), list(extension.notices)
