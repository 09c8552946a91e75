"""One level as a model, and its independent parts. Groups and claims become clauses."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import repeat

import numpy as np

from grammar import InputError
from grammar.syntax import Statement
from reasoner.arrays import NO_INTS, Floats, Ints, stack
from reasoner.engine.parts import Submodel, solve_parts, split
from reasoner.engine.simplify import simplify, stepwise
from reasoner.engine.solver.program import facts, quote
from reasoner.hierarchy.declarations import Declarations
from reasoner.hierarchy.levels import build
from reasoner.hierarchy.packing.problem import Packing
from reasoner.hierarchy.selection import Question, Selection, as_weights, select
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

_TIE = 1e-6  # A difference of log scores that the optimiser can still see, and that counts as none.
_PAIRS = 2_000_000  # Conflicts that plain clingo spells out in some seconds.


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

    def space(self, level: int | None = None) -> "Space":
        """Return a level, by default the last."""
        return Space(self, len(self.tiers) - 1 if level is None else level)


class Space:
    """A level's model, and its parts.

    A default's id is its variant's. One whose claims cannot hold even alone may be in no part.
    """

    def __init__(self, hierarchy: Hierarchy, level: int) -> None:
        self.tier = tier = hierarchy.tiers[level]
        self.below = hierarchy.tiers[level - 1].variants if level else []
        self.scores = np.array(tier.log_scores)
        own, two = np.arange(len(tier.variants)), np.full(len(tier.variants), 2)
        # Numbered names tend to follow time or place, and this puts `t9` before `t10`.
        ranks = np.argsort([len(v.origin) for v in tier.variants], kind="stable").argsort()
        nodes, clauses = Nodes(two, 0 * own + (FALSE | TRUE), ranks, own), [Clauses()]
        self._network: Network | None = None
        self._claims = NO_INTS, NO_INTS
        if tier.has_claims:
            self._ground_claims(hierarchy)
            variants, guards = self._claims
            history, (literals, marks) = self._history.nodes, self._history.clauses
            later = history._replace(ranks=history.ranks + len(own), ids=history.ids + len(own))
            nodes = stack([nodes, later])
            clauses.append(Clauses(literals._replace(nodes=literals.nodes + len(own)), marks))
            claims = np.stack([variants, guards + len(own)], axis=1)
            clauses.append(Clauses.of(claims, 0 * claims + [FALSE, TRUE]))
        included = Defaults(0 * own + 1, 0 * own + KNOWN, own, own < 0, own)
        model = simplify(
            Model(nodes, Clauses.join(clauses), Factors.of(own[:, None], two, 2 * own), included)
        )
        # Only now, since simplifying would drop a whole group with one impossible member.
        possible = model.nodes.ids[model.nodes.ids < len(own)]
        packing = Packing.of(tier.binding, len(own), maximal=False).among(possible)
        clauses = [model.clauses, packing.as_clauses()]
        self.model = replace(model, clauses=Clauses.join(clauses))

    @cached_property
    def parts(self) -> list[Submodel]:
        """The independent ones."""
        return [part for part in split(self.model) if len(part.defaults)]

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
        self, question: Question, parts: Sequence[Submodel], scores: Floats
    ) -> list[Selection | None]:
        """Interpret each of these parts, or give `None` where the deadline cuts in."""
        return solve_parts(partial(select, question), parts, as_weights(scores), repeat(None))

    def _best(
        self, question: Question, parts: Sequence[Submodel], scores: Floats
    ) -> list[Ints | None]:
        """Return the variants of each part's best set under these scores, if it is proven."""
        question = question._replace(top=1, ranking_only=True, exact=None)
        return [
            part.defaults[own.sets[0]] if own and own.proven else None
            for part, own in zip(parts, self.select(question, parts, scores))
        ]

    def agrees(self, chosen: Collection[int], question: Question) -> bool | None:
        """Tell whether these variants lie inside a best interpretation, by giving them the ties."""
        inside = np.zeros(len(self.scores), np.bool_)
        inside[list(chosen)] = True
        parts = [part for part in self.parts if inside[part.defaults].any()]
        verdicts = {
            None if best is None else bool(inside[best].sum() == inside[part.defaults].sum())
            for part, best in zip(parts, self._best(question, parts, self.scores + _TIE * inside))
        }
        return False if False in verdicts else None if None in verdicts else True

    def swayed(self, question: Question, selections: Sequence[Selection]) -> list[bool]:
        """Mark the parts that would have another winner if each were normalised on its own."""
        alone, marks = self.scores.copy(), [False] * len(selections)
        if not self.tier.probabilities or not self.below or len(self.parts) < 2:
            return marks
        uneven = [i for i, own in enumerate(selections) if own.uneven and own.number]
        parts = [self.parts[i] for i in uneven]
        for part in parts:
            alone[part.defaults] -= np.logaddexp.reduce(self.scores[part.defaults])
        for i, part, best in zip(uneven, parts, self._best(question, parts, alone)):
            winner = math.fsum(alone[part.defaults[selections[i].sets[0]]].tolist())
            marks[i] = best is not None and math.fsum(alone[best].tolist()) > winner + _TIE
        return marks

    def facts(self) -> str:
        """Write the level as the input of interpretations.lp, and its claims for histories.lp.

        Other rules can read `conflict/2`, unless the pairs are many.
        """
        variants, groups = self.tier.variants, self.tier.binding
        names = [quote(variant.name) for variant in variants]
        supports = [
            (n, quote(self.below[s].name)) for n, v in zip(names, variants) for s in v.support
        ]
        pairwise = sum(math.comb(len(group), 2) for group in groups) <= _PAIRS
        text = (
            facts("hypothesis", [(name,) for name in names])
            + facts("hypothesis", [(name, quote(v.origin)) for name, v in zip(names, variants)])
            + facts("support", supports)
            + facts("at_most_one", [(n, names[i]) for n, own in enumerate(groups) for i in own])
            + ("pairwise.\n" if pairwise else "% Add `pairwise.` if your rules read conflict/2.\n")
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
