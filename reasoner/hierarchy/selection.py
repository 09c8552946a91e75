"""The interpretations of one independent part of a level, by the first route that is in budget.

| Part | Ranked by | Counted and summed by |
|---|---|---|
| With claims | clingo | Its listing |
| Narrow, or like an assignment | A diagram | The same |
| Dense | Enumeration | The same |
| Any other | The optimiser, and certified by clingo | Nothing; marginals are sampled |
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Floats, Ints
from reasoner.engine.bits import bitset, pack, unpack
from reasoner.engine.plan import Plan, Ranking, Request
from reasoner.engine.ranking import heaviest, require_listable
from reasoner.errors import LimitError, Timeout
from reasoner.hierarchy.packing.diagram import Distribution, Picks, compile_packing
from reasoner.hierarchy.packing.enumeration import enumerate_sets
from reasoner.hierarchy.packing.problem import Solved, finite
from reasoner.hierarchy.theory import Inclusion, certified, has_claims, packing_of
from reasoner.model.model import Model
from reasoner.run import expired

LIMIT = 1_500_000
"""The work budget of one part, by default."""

# For each unit of the budget, what takes about as long as clingo does to list an interpretation.
_EDGES = 10
_SEARCH_NODES = 12
_SAMPLED_EDGES = 30  # More, since nothing is left to try after it.
_EDGES_EACH = 200  # For each hypothesis, so that a narrow part may have any length.
_DENSE = 4  # Groups for each hypothesis, past which no order is narrow, and enumeration goes first.
_ENUMERABLE = 4096  # Hypotheses, whose table of conflicts then takes 16 MB.
_SMALL_SETS = 24  # Members of a greedy set. With more, the sets are far too many to visit.
_QUICK = 200  # Hypotheses, past which the optimiser ranks optional ones sooner than a diagram.


class Question(NamedTuple):
    """What to find out about a level."""

    top: int | None
    limit: int = LIMIT
    optional: bool = False
    ranking_only: bool = False
    exact: bool | None = None
    """True refuses to approximate, and false approximates even where there is no need."""

    def plan(self, model: Model) -> Plan:
        """Return the engine's plan for a part that clingo has to list."""
        return Plan(
            model, Inclusion(not self.optional), Request(self.top, self.limit, counting=True)
        )


class Selection(NamedTuple):
    """A part's best sets of hypotheses, heaviest first."""

    sets: list[Ints]
    log_weights: list[float]
    proven: bool
    number: int | None
    """Of all its interpretations, if that is known."""
    log_total: float | None
    marginals: Floats | None
    uneven: bool
    """Its interpretations differ in size."""
    greedy: Ints | None = None
    drift: float | None = None
    """If the marginals are approximate, the most that the last doubling of the effort moved one."""
    shown: Sequence[tuple[int, ...]] = ()
    """For each set, the places of an extension's shown atoms that go with it."""


def select(question: Question, task: tuple[Model, list[tuple[Floats, None]]]) -> list[Selection]:
    """Find a model's interpretations under each of its scores."""
    model, cases = task
    part = _Claimed(model, question) if has_claims(model) else _Packed(model, question)
    return [part.select(weights[1::2]) for weights, _ in cases]


def as_weights(scores: Floats) -> Floats:
    """Return the tables of the hypotheses' factors, in which leaving one out weighs nothing."""
    return np.stack([np.zeros(len(scores)), scores], axis=1).ravel()


def from_ranking(ranking: Ranking, size: int) -> Selection:
    """Turn clingo's ranking of what is left out into one of what is chosen, with its marginals."""
    answers = [left_out for left_out, _ in ranking.boxes]
    sets = [(~left_out).nonzero()[0] for left_out in unpack(answers, size)]
    marginals, log_total = None, ranking.log_answers
    if ranking.everything and log_total is not None:
        _, every, log_weights = ranking.everything
        answers, marginals, step = list(every), np.zeros(size), 1 + 2**18 // (size + 1)
        for start in range(0, len(answers) if log_total > -math.inf else 0, step):
            chosen = ~unpack(answers[start : start + step], size)
            marginals += np.exp(log_weights[start : start + step] - log_total) @ chosen
        marginals = np.minimum(marginals, 1)
    uneven = len(set(map(int.bit_count, answers))) > 1
    return Selection(
        sets, ranking.log_weights, ranking.proven, ranking.number, log_total, marginals, uneven
    )


def _refuse_what_needs_sums(question: Question, size: int) -> None:
    """Refuse what cannot be had of a part that is past the budget."""
    if question.top is None:
        raise LimitError(
            "one part has more interpretations than the work budget allows",
            None,
            "raise `--limit`, or leave out `--all` to list the likeliest",
        )
    if question.exact and not question.ranking_only:
        raise LimitError(
            f"a group of {size:,} hypotheses is too entangled to sum exactly",
            None,
            "raise `--limit`, give `--ranking-only`, or leave out `--exact`",
        )


class _Claimed:
    """A part whose hypotheses make claims."""

    def __init__(self, model: Model, question: Question) -> None:
        self._question, self._plan = question, question.plan(model)
        self._packing = packing_of(model, not question.optional)
        self._consistent = Inclusion(minimal=False).corrections(model)

    def select(self, scores: Floats) -> Selection:
        found = from_ranking(self._plan.rank(self._plan.weigher(as_weights(scores))), len(scores))
        if found.number is None and not expired():
            _refuse_what_needs_sums(self._question, len(scores))
        return found._replace(greedy=self._packing.greedy(scores, self._holds))

    def _holds(self, chosen: list[int]) -> bool:
        left_out = ((1 << self._packing.size) - 1) ^ bitset(chosen)
        return self._consistent.within(left_out) is not None


class _Packed:
    """A part that only conflicts bind."""

    def __init__(self, model: Model, question: Question) -> None:
        self._question, self._packing = question, packing_of(model, not question.optional)

    def select(self, scores: Floats) -> Selection:
        greedy, drift = self._packing.greedy(scores), None
        solved = self._exactly(scores, len(greedy))
        if solved is None:
            _refuse_what_needs_sums(self._question, len(scores))
            solved = self._optimised(scores, greedy)
        sets, log_weights = _in_order(solved.sets, scores)
        if log_weights[0] == -math.inf and solved.proven:
            solved = solved._replace(log_total=-math.inf)
        elif solved.number is None and not self._question.ranking_only:
            marginals, drift = self._approximated(scores, sets[0])
            solved = solved._replace(marginals=marginals)
        _, proven, number, log_total, marginals, uneven = solved
        uneven = uneven or len(set(map(len, sets))) > 1
        return Selection(
            sets, log_weights, proven, number, log_total, marginals, uneven, greedy, drift
        )

    def _exactly(self, scores: Floats, typical: int) -> Solved | None:
        """Try the routes that go through every set, given the size of a typical one."""
        packing, (top, limit, optional, ranking_only, exact) = self._packing, self._question
        if exact is False and top:
            return None
        enumerable = packing.size <= _ENUMERABLE and typical <= _SMALL_SETS
        dense = enumerable and packing.group_count > _DENSE * packing.size
        if ranking_only and top and optional and packing.size > _QUICK and not dense:
            return None
        if enumerable and (dense or not self._diagram):
            most = min(top or limit, limit)
            if solved := enumerate_sets(packing, scores, most, _SEARCH_NODES * limit):
                require_listable(solved.number, top, typical, limit)
                return solved
        return self._swept(self._diagram, scores) if self._diagram else None

    @cached_property
    def _diagram(self) -> Picks | None:
        budget = _EDGES * self._question.limit + _EDGES_EACH * self._packing.size
        return compile_packing(self._packing, budget)

    def _swept(self, diagram: Picks, scores: Floats) -> Solved:
        top, limit, _, ranking_only, _ = self._question
        if not ranking_only or not top or top > 100:  # So few can always be written out.
            require_listable(diagram.count, top, len(scores) // 4, limit)
        sets = diagram.best(finite(scores), top)
        if ranking_only:
            return Solved(sets)
        distribution = Distribution(diagram, scores)
        marginals = distribution.shares() if distribution.log_total > -math.inf else None
        uneven = len(set(map(len, sets))) > 1 or (diagram.count > len(sets) and diagram.uneven)
        return Solved(sets, True, diagram.count, distribution.log_total, marginals, uneven)

    def _optimised(self, scores: Floats, greedy: Ints) -> Solved:
        from reasoner.hierarchy.packing.optimiser import optimise  # Few inputs need HiGHS.

        top, limit, *_ = self._question
        proposed = optimise(self._packing, finite(scores), top or 1, limit)
        try:
            sets = certified(self._packing, proposed.sets)
        except Timeout:  # The answer is marked as incomplete, and the best so far is worth having.
            return proposed._replace(proven=False)
        return Solved(sets or [greedy], proposed.proven and len(sets) == len(proposed.sets))

    def _approximated(self, scores: Floats, best: Ints) -> tuple[Floats | None, float | None]:
        from reasoner.hierarchy.packing.sampling import approximate

        if np.isinf(scores[best]).any():
            return None, None
        try:
            return approximate(self._packing, scores, best, _SAMPLED_EDGES * self._question.limit)
        except Timeout:
            return None, None


def _in_order(sets: Sequence[Ints], scores: Floats) -> tuple[list[Ints], list[float]]:
    """Sort sets as the engine does, so that ties fall alike on every route."""
    log_weights, left_out = [math.fsum(scores[own].tolist()) for own in sets], []
    for own in sets:
        flags = np.ones(len(scores), np.bool_)
        flags[own] = False
        left_out.append(pack(flags))
    order = heaviest(np.array(log_weights), left_out, None)
    return [sets[i] for i in order], [log_weights[i] for i in order]
