"""One level as a model, and its independent parts. Conflicts and claims become clauses."""

import os
from collections.abc import Collection, Sequence
from functools import partial
from itertools import repeat

import numpy as np

from grammar import InputError
from grammar.syntax import Statement
from reasoner.arrays import NO_INTS, stack
from reasoner.engine.compaction import singly
from reasoner.engine.parts import Submodel, solve_parts, split
from reasoner.engine.plan import Plan, Request
from reasoner.engine.simplify import simplify, stepwise
from reasoner.engine.solver.corrections import Corrections
from reasoner.engine.solver.program import facts, quote
from reasoner.errors import LimitError, RuledOut
from reasoner.hierarchy.declarations import Declarations
from reasoner.hierarchy.levels import build
from reasoner.hierarchy.selection import Selection, select, selection
from reasoner.hierarchy.theory import Hypotheses
from reasoner.model.bans import all_bans
from reasoner.model.grounding import ground
from reasoner.model.model import (
    FALSE,
    KNOWN,
    TRUE,
    Clauses,
    Defaults,
    Factors,
    Literals,
    Model,
    Nodes,
)
from reasoner.model.network import Network
from reasoner.model.scenario import Scenario
from reasoner.model.segments import SHORTENED, SUMMED
from reasoner.temporal.facts import Writer
from reasoner.temporal.histories import Histories

ENCODINGS = ("subformulas", "interpretations")
"""Beside histories.lp, those that read a level's facts."""
VOCABULARY = {
    ("hypothesis", 2): ("hypothesis", "origin"),
    ("support", 2): ("hypothesis", "support"),
    ("conflict", 2): ("hypothesis", "hypothesis"),
    ("chosen", 1): ("hypothesis",),
}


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
        self.grounding = ground(scenario, readings=False)
        if scenario.observations:
            Histories(self.grounding, SUMMED).require_possible()
        self.tiers = build(self.declarations, top if level is None else level, alternatives)

    def space(self, level: int | None = None, whole: bool = False) -> "Space":
        """Return a level, by default the last, as its parts or as one part."""
        return Space(self, len(self.tiers) - 1 if level is None else level, whole)


class Space:
    """The parts of a level, or one part for it all if `whole`.

    A default's id is its variant's. One whose claims cannot hold even alone may be in no part.
    """

    def __init__(self, hierarchy: Hierarchy, level: int, whole: bool) -> None:
        self.tier = tier = hierarchy.tiers[level]
        self._below = hierarchy.tiers[level - 1].variants if level else []
        self.scores = np.array(tier.log_scores)
        self._weights = np.stack([np.zeros(len(self.scores)), self.scores], axis=1).ravel()
        own, two = np.arange(len(tier.variants)), np.full(len(tier.variants), 2)
        nodes = Nodes(two, 0 * own + (FALSE | TRUE), own, own)
        pairs = np.array(list(tier.conflicts), np.int64).reshape(-1, 2)
        clauses = [Clauses.of(pairs, 0 * pairs + FALSE)]
        self._network: Network | None = None
        self._claims = NO_INTS, NO_INTS
        if any(variant.claimants for variant in tier.variants):
            self._ground_claims(hierarchy)
        if self._network:
            variants, guards = self._claims
            history, (literals, marks) = self._history.nodes, self._history.clauses
            nodes = stack(
                [
                    nodes,
                    history._replace(ranks=history.ranks + len(own), ids=history.ids + len(own)),
                ]
            )
            clauses.append(Clauses(literals._replace(nodes=literals.nodes + len(own)), marks))
            claims = np.stack([variants, guards + len(own)], axis=1)
            clauses.append(Clauses.of(claims, 0 * claims + [FALSE, TRUE]))
        included = Defaults(0 * own + 1, 0 * own + KNOWN, own, own < 0, own)
        self._model = Model(
            nodes, Clauses.join(clauses), Factors.of(own[:, None], two, 2 * own), included
        )
        self.parts = [
            part for part in split(simplify(self._model), whole) if len(part.defaults) or whole
        ]

    def _ground_claims(self, hierarchy: Hierarchy) -> None:
        """Require each claim under a guard, which the variants that make it then imply."""
        scenario, grounding = hierarchy.scenario, hierarchy.grounding.fork()
        variants = self.tier.variants
        guards = {}
        for name in sorted(frozenset().union(*(variant.claimants for variant in variants))):
            guard = grounding.fresh(np.zeros(1, np.int64))
            grounding.require(scenario.claims[name], guard)
            guards[name] = guard.item()
        chains = scenario.parameters.chains
        self._network = network = Network(grounding, chains, SHORTENED)
        several = [network.clauses, all_bans(network)]
        self._history = stepwise(Model(network.nodes, Clauses.join(several)))
        rows = [
            (i, guards[name])
            for i, variant in enumerate(variants)
            for name in sorted(variant.claimants)
        ]
        claiming, literals = np.array(rows).T
        self._claims = claiming, network.literals(literals)[0]

    def select(
        self, theory: Hypotheses, request: Request, parts: Sequence[Submodel]
    ) -> list[Selection | None]:
        """Interpret each of these parts, or give `None` where the deadline cuts in."""
        return solve_parts(partial(select, theory, request), parts, self._weights, repeat(None))

    def agrees(self, chosen: Collection[int], theory: Hypotheses, request: Request) -> bool | None:
        """Tell whether these variants lie inside a best interpretation."""
        inside = np.zeros(len(self._model.linked), np.bool_)
        inside[list(chosen)] = True
        bound = self._model.nodes._replace(
            domains=np.where(inside, TRUE, self._model.nodes.domains)
        )
        rest = simplify(
            Model(bound, self._model.clauses, self._model.factors, self._model.defaults)
        )
        owners = np.full(len(inside), -1)
        for i, part in enumerate(self.parts):
            owners[part.defaults] = i
        request = request._replace(top=1)
        touched = set(owners[inside].tolist())
        pieces = [
            p for p in split(rest) if len(p.defaults) and owners.item(p.defaults[0]) in touched
        ]
        holding = np.bincount(
            owners[inside], self.scores[inside[: len(self.scores)]], len(self.parts)
        )
        proven = np.ones(len(self.parts), np.bool_)
        for piece, own in zip(pieces, self.select(theory, request, pieces)):
            holding[owners[piece.defaults[0]]] += own.log_weights[0] if own else 0
            proven[owners[piece.defaults[0]]] &= bool(own and own.proven)
        known, parts = True, sorted(touched)
        for i, best in zip(parts, self.select(theory, request, [self.parts[i] for i in parts])):
            if best is not None and holding[i] >= best.log_weights[0] - 1e-9:
                known = known and best.proven
            elif best is not None and proven[i]:
                return False
            else:
                known = False
        return known or None

    def facts(self) -> str:
        """Write the level as the input of interpretations.lp, and its claims for histories.lp."""
        variants = self.tier.variants
        names = [quote(variant.name) for variant in variants]
        pairs = [(names[i], names[j]) for i, j in self.tier.conflicts]
        supports = [
            (n, quote(self._below[s].name)) for n, v in zip(names, variants) for s in v.support
        ]
        text = (
            facts("hypothesis", [(name,) for name in names])
            + facts("hypothesis", [(name, quote(v.origin)) for name, v in zip(names, variants)])
            + facts("support", supports)
            + facts("conflict", pairs + [(second, first) for first, second in pairs])
        )
        if self._network is None:
            return text
        writer, (claiming, guards) = Writer(self._network, self._history, ranked=True), self._claims
        text += writer.histories(self._history.clauses)
        numbers = writer.clauses + np.arange(len(guards))
        claims = zip((names[i] for i in claiming.tolist()), numbers.tolist())
        return (
            text
            + facts("claim", claims)
            + writer.literals(Literals(numbers, guards, 0 * guards + TRUE))
        )

    def select_extended(
        self, sources: Sequence[str | os.PathLike[str]], theory: Hypotheses, request: Request
    ) -> tuple[Selection, list[str]]:
        """Interpret a space of one part under an extension. Return clingo's remarks too."""
        from reasoner.engine.solver.extension import Extension

        (part,), variants = self.parts, self.tier.variants
        names = {
            "hypothesis": {variant.name for variant in variants},
            "origin": {variant.origin for variant in variants}.union(self.tier.impossible),
            "support": {variant.name for variant in self._below},
        }
        extension = Extension(sources, VOCABULARY, names)
        numbers = facts(
            "default", enumerate(quote(variants[i].name) for i in part.defaults.tolist())
        )
        corrections = Corrections(
            part.model, [*ENCODINGS, "speedups/defaults"], self.facts() + numbers, extension
        )
        plan = Plan(part.model, theory, request)
        budget = plan.budget(6 if theory.minimal else 1)  # Maximal sets have no short cut here.
        answers, complete = corrections.optimal(budget, theory.minimal)
        if not complete:
            raise LimitError(
                f"an extension makes the level one part, and it has more than {budget:,} "
                "interpretations or takes too long a search",
                None,
                "raise `--limit`, tighten the rules, or interpret less at a time",
            )
        if not answers:
            raise RuledOut(sources)
        weigher = plan.weigher(self._weights[part.entries])
        ranking = plan.listed(weigher, answers, weigher.weigh(answers), singly(answers))
        return selection(ranking, weigher), list(extension.notices)
