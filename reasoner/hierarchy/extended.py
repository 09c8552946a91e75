"""A level under a user's extension. Only the parts that its ground rules touch go to clingo."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

from reasoner.arrays import Floats
from reasoner.engine.kept import Kept, PastBudget
from reasoner.engine.parts import solve_parts
from reasoner.engine.plan import Request
from reasoner.engine.rules import Extensions, GivenUp, Rules, divide
from reasoner.engine.solver.extension import Extension, Vocabulary
from reasoner.engine.solver.integers import LARGEST, too_large
from reasoner.engine.solver.recorder import Supply
from reasoner.engine.uses import misnamed, report
from reasoner.errors import LimitError, RuledOut
from reasoner.hierarchy.selection import Question, Selection, as_weights, from_ranking, select
from reasoner.hierarchy.space import Space
from reasoner.hierarchy.theory import Inclusion
from reasoner.model.model import KNOWN, Model, Unsatisfiable

HYPOTHESIS, SUPPORT, CONFLICT = ("hypothesis", 2), ("support", 2), ("conflict", 2)
SCORE, CHOSEN = ("score", 2), ("chosen", 1)
VOCABULARY = Vocabulary(
    {
        HYPOTHESIS: ("hypothesis", "origin"),
        SUPPORT: ("hypothesis", "support"),
        CONFLICT: ("hypothesis", "hypothesis"),
        SCORE: ("hypothesis", "number"),
        CHOSEN: ("hypothesis",),
    },
    yielding=[SCORE],
)


class Extended:
    """Divides a space into parts anew, each with its rules."""

    def __init__(self, space: Space, extensions: Extensions) -> None:
        self._space, self._extension = space, Extension(*extensions, VOCABULARY)
        self._left_out: list[GivenUp] = []
        ground = self._extension.ground(self._give)
        tier = space.tier
        names = {
            "hypothesis": {variant.name for variant in tier.variants},
            "origin": {variant.origin for variant in tier.variants}.union(tier.impossible),
            "support": {variant.name for variant in space.below},
        }
        for use in ground.uses:
            for terms in use.instances:
                for problem in misnamed(use, terms, names):
                    report(self._extension, use, problem)
        self.notices = list(self._extension.notices)

        whole = ground.rules._replace(defaults=tuple(self._left_out))
        parts, rules, places = divide(space.model, whole)
        *texts, shown = ([ground.shown[i] for i in own] for own in places)
        held = [i for i, part in enumerate(parts) if len(part.defaults)]
        space.parts = [parts[i] for i in held]
        self._rules, self._texts = [rules[i] for i in held], [texts[i] for i in held]
        constant = Kept(Model.empty(), Inclusion(), Request(1, 1), rules[-1]._replace(costs=()))
        try:
            constant.require_some()
        except Unsatisfiable:
            raise RuledOut(extensions.sources) from None
        self._always_shown = [shown[i] for i in constant.shown([(0, 0)])[0]]

    def _give(self, supply: Supply) -> None:
        space, reads = self._space, self._extension.reads
        variants, memberships = space.tier.variants, space.tier.memberships()
        _, _, nodes, _, ids = space.model.defaults
        possible = {i: d for d, i in enumerate(ids.tolist()) if nodes[d] != KNOWN}
        for i, (name, origin, support, *_) in enumerate(variants):
            if reads(HYPOTHESIS, name):
                supply.give("hypothesis", (name, origin))
            for below in support if reads(SUPPORT, name) else ():
                supply.give("support", (name, space.below[below].name))
            if reads(CONFLICT, name):
                rivals = {j for group in memberships[i] for j in space.tier.binding[group]}
                for rival in sorted(rivals - {i}):
                    supply.give("conflict", (name, variants[rival].name))
            if reads(SCORE, name):
                supply.give("score", (name, _thousandths(space.scores.item(i), name)))
            if reads(CHOSEN, name) and i in possible:
                self._left_out.append(GivenUp(atom := supply.atom(), possible[i]))
                supply.give("chosen", (name,), [-atom])

    def select(self, question: Question) -> list[Selection]:
        """Interpret each part, but for those that the deadline cuts off."""
        space, each = self._space, partial(_select, question)
        try:
            found = solve_parts(each, space.parts, as_weights(space.scores), self._rules)
        except Unsatisfiable:
            raise RuledOut(self._extension.sources) from None
        except PastBudget:
            raise LimitError(
                "under an extension, all the interpretations that are kept must be gone through, "
                "and those of one group that its rules touch are past the work budget",
                None,
                "raise `--limit`, tighten the rules, or interpret less at a time",
            ) from None
        return [own for own in found if own]

    def shown(self, selections: Sequence[Selection], ranks: Mapping[int, int]) -> tuple[str, ...]:
        """Return the shown atoms that go with a set of each part: its first, or that of a rank."""
        found = [
            texts[place]
            for i, (own, texts) in enumerate(zip(selections, self._texts))
            for place in (own.shown[ranks.get(i, 0)] if own.shown else ())
        ]
        return tuple(sorted(self._always_shown + found))


def _select(
    question: Question, task: tuple[Model, list[tuple[Floats, Rules]]]
) -> Sequence[Selection]:
    model, cases = task
    plain = [(weights, None) for weights, rules in cases if rules == Rules()]
    unruled, found = iter(select(question, (model, plain)) if plain else ()), []
    for weights, rules in cases:
        if rules == Rules():
            found.append(next(unruled))
            continue
        # Maximal sets have no short cut under rules, so each takes longer.
        limit = question.limit if question.optional else max(1, question.limit // 6)
        kept = Kept(model, Inclusion(not question.optional), Request(question.top, limit), rules)
        ranking = kept.rank(kept.weigher(weights))
        selection = from_ranking(ranking, len(model.defaults.ids))
        found.append(selection._replace(shown=kept.shown(ranking.boxes)))
    return found


def _thousandths(log_score: float, name: str) -> int:
    if not (math.isfinite(log_score) and abs(1000 * log_score) < LARGEST):
        raise too_large(f"1,000 times the logarithm of the score of `{name}`", None)
    return round(1000 * log_score)
