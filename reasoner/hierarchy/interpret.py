"""Interpret a level: combine its parts' selections, and draw out the best one's tree."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import repeat

import numpy as np

from grammar import InputError
from reasoner.arrays import NO_INTS, Ints
from reasoner.engine.parts import Submodel
from reasoner.engine.ranking import best_products, product, require_listable
from reasoner.engine.rules import Extensions
from reasoner.errors import Timeout
from reasoner.hierarchy.declarations import Declarations
from reasoner.hierarchy.levels import Tier
from reasoner.hierarchy.selection import Question, Selection
from reasoner.hierarchy.space import Hierarchy, Space
from reasoner.results.base import greatest, log10_probability
from reasoner.results.interpretations import (
    Branch,
    Contest,
    Exclusion,
    Hypothesis,
    Interpretation,
    Interpretations,
    Level,
)
from reasoner.run import expired


def interpret(
    hierarchy: Hierarchy, question: Question, extensions: Extensions | None
) -> Interpretations:
    """List the likeliest interpretations of the hierarchy's last level."""
    tiers, tier, level = hierarchy.tiers, hierarchy.tiers[-1], len(hierarchy.tiers) - 1
    asked, notices = _asked_of(hierarchy, level, question), list(_notices(hierarchy, question))
    space, extended = hierarchy.space(), None
    if extensions:
        # clingo's syntax trees are slow to import.
        from reasoner.hierarchy.extended import Extended

        extended = Extended(space, extensions)
        selections, notices = extended.select(asked), notices + extended.notices
    else:
        selections = [own for own in space.select(asked, space.parts, space.scores) if own]
    unanswered = Interpretations(
        level=level,
        interpretations=(),
        count=None,
        proven=False,
        greedy=None,
        tree=(),
        levels=tuple(_level(tiers, n) for n in range(level)),
        optional=asked.optional,
        ranking_only=asked.ranking_only,
        extended=extended is not None,
        claims=tier.has_claims,
        notices=tuple(notices),
        timed_out=True,
    )
    if len(selections) < len(space.parts):
        return replace(unanswered, levels=(*unanswered.levels, _level(tiers, level)))

    log_total = _log_total(space, selections, hierarchy.declarations)
    count = product([own.number for own in selections])
    if asked.ranking_only:  # Some routes find these anyway, and the answer must not depend on that.
        selections = [s._replace(number=None, log_total=None, marginals=None) for s in selections]
        log_total = count = None
    chosen, picks = zip(*_combined(space.parts, selections, asked))
    found = [_interpretation(space, own, log_total) for own in chosen]
    if extended:
        shown = map(partial(extended.shown, selections), picks)
        found = [replace(own, shown=atoms) for own, atoms in zip(found, shown)]
    greedy = [p.defaults[s.greedy] for p, s in zip(space.parts, selections) if s.greedy is not None]
    tree = tuple(_tree(hierarchy, chosen[0].tolist(), question))
    swayed = [False] * len(selections) if extended else space.swayed(asked, selections)
    return replace(
        unanswered,
        interpretations=tuple(found),
        count=count,
        proven=all(own.proven for own in selections),
        greedy=None if extensions else _interpretation(space, _joined(greedy), log_total),
        tree=tree,
        levels=(*unanswered.levels, _level(tiers, level, _marginals(space, selections, asked))),
        parts=_contests(space, selections, swayed),
        drift=greatest(own.drift for own in selections),
        uneven=any(own.uneven for own in selections),
        timed_out=expired() and (count is None or any(branch.agrees is None for branch in tree)),
    )


def _asked_of(hierarchy: Hierarchy, level: int, question: Question) -> Question:
    return question._replace(optional=question.optional or hierarchy.declarations.are_odds(level))


def _notices(hierarchy: Hierarchy, question: Question) -> Iterator[str]:
    tiers, scores = hierarchy.tiers, hierarchy.tiers[-1].log_scores
    yield from hierarchy.scenario.notices
    yield from (notice for tier in tiers for notice in tier.notices)
    yield from hierarchy.declarations.unused(len(tiers) - 1)
    odds = hierarchy.declarations.are_odds(len(tiers) - 1)
    if question.optional and not odds and scores and max(scores) < 0:
        yield (
            "every score is below 1, so under `--optional` it is best to leave all out; "
            "if the weights are probabilities, write `probability` for `weight`"
        )


def _combined(
    parts: Sequence[Submodel], selections: Sequence[Selection], question: Question
) -> Iterator[tuple[Ints, dict[int, int]]]:
    """Yield the best ways to take one set from each part: the variants, and the ranks not 0."""
    firsts = [part.defaults[own.sets[0]] for part, own in zip(parts, selections)]
    listable = product([own.number or len(own.sets) for own in selections])
    require_listable(listable, question.top, sum(map(len, firsts)), question.limit)
    for _, picks in best_products([own.log_weights for own in selections], question.top):
        chosen = firsts.copy()
        for i, rank in picks.items():
            chosen[i] = parts[i].defaults[selections[i].sets[rank]]
        yield _joined(chosen), picks


def _joined(variants: Sequence[Ints]) -> Ints:
    return np.concatenate([NO_INTS, *variants])


def _interpretation(space: Space, variants: Ints, log_total: float | None) -> Interpretation:
    log_score = math.fsum(space.scores[variants].tolist())
    return Interpretation(
        space.tier.names(variants.tolist()),
        log_score,
        log10_probability=log10_probability(log_score, log_total),
    )


def _contests(
    space: Space, selections: Sequence[Selection], swayed: Sequence[bool]
) -> tuple[Contest, ...]:
    """Return the parts that can be read in several ways, those most in doubt first."""
    contests = [
        Contest(
            space.tier.names(part.defaults.tolist()),
            tuple(_interpretation(space, part.defaults[s], own.log_total) for s in own.sets),
            own.number,
            own.proven,
            own.drift is None,
            moved,
        )
        for part, own, moved in zip(space.parts, selections, swayed)
        if own.number != 1 and (len(part.defaults) > 1 or len(own.sets) > 1 or own.number)
    ]
    return tuple(sorted(contests, key=lambda own: (own.exact, round(own.confidence, 11))))


def _marginals(
    space: Space, selections: Sequence[Selection], question: Question
) -> list[tuple[float | None, bool]]:
    """Return each variant's marginal, and whether it is exact. One in no part cannot hold."""
    found: list[tuple[float | None, bool]]
    found = [(None if question.ranking_only else 0.0, True)] * len(space.scores)
    for part, own in zip(space.parts, selections):
        shares = [None] * len(part.defaults) if own.marginals is None else own.marginals.tolist()
        for variant, share in zip(part.defaults.tolist(), shares):
            found[variant] = share, own.drift is None
    return found


def _log_total(
    space: Space, selections: Sequence[Selection], declarations: Declarations
) -> float | None:
    for part, selection in zip(space.parts, selections):
        if selection.log_total == -math.inf:
            zero = next(i for i in part.defaults.tolist() if space.scores[i] == -math.inf)
            raise InputError(
                "every interpretation scores zero, since each holds this or another zero score",
                declarations.named[space.tier.variants[zero].origin].place,
                "give its evidence a probability above 0, or use `--optional` to leave it out",
            )
    totals = [selection.log_total for selection in selections if selection.log_total is not None]
    return math.fsum(totals) if len(totals) == len(selections) else None


def _tree(hierarchy: Hierarchy, best: Iterable[int], question: Question) -> Iterator[Branch]:
    tiers, chosen = hierarchy.tiers, set(best)
    for level in reversed(range(len(tiers) - 1)):
        tier = tiers[level]
        if not hierarchy.declarations.levels[level]:
            return
        chosen = {member for i in chosen for member in tiers[level + 1].variants[i].support}
        present = {tier.variants[i].origin for i in chosen}
        own = _asked_of(hierarchy, level, question)
        try:
            if tier.groups or tier.has_claims:
                agrees = hierarchy.space(level).agrees(chosen, own)
            else:  # Each stands alone, and is left out only if that is allowed and better.
                agrees = not own.optional or all(tier.log_scores[i] >= 0 for i in chosen)
        except Timeout:
            agrees = None
        yield Branch(
            level,
            tier.names(chosen),
            tuple(name for name in hierarchy.declarations.levels[level] if name not in present),
            bound([tier.log_scores[i] for i in chosen]) if tier.probabilities else None,
            agrees,
        )


def bound(log_scores: Sequence[float]) -> float:
    """Return Levitt's min(1, (S^n - P) / n!), from the sum S and the product P of n scores.

    >>> round(bound([math.log(p) for p in (0.7, 0.1, 0.2)]), 3)
    0.164
    """
    n, total = len(log_scores), math.fsum(map(math.exp, log_scores))
    if n < 2 or total == 0:
        return 0.0
    power = n * math.log(total)
    spread = math.log1p(-math.exp(math.fsum(log_scores) - power))
    return math.exp(min(0.0, power + spread - math.lgamma(n + 1)))


def _level(
    tiers: Sequence[Tier], number: int, marginals: Sequence[tuple[float | None, bool]] = ()
) -> Level:
    tier, ten = tiers[number], math.log(10)
    name_of, below = ([v.name for v in tiers[n].variants].__getitem__ for n in (number, number - 1))
    hypotheses = [
        Hypothesis(name, origin, tuple(map(below, support)), score / ten, dropped, marginal, exact)
        for (name, origin, support, dropped, _), score, (marginal, exact) in zip(
            tier.variants, tier.log_scores, marginals or repeat((None, True))
        )
    ]
    hypotheses.sort(key=lambda hypothesis: hypothesis.name != hypothesis.origin)
    exclusions = tuple(
        Exclusion(tuple(map(name_of, members)), cause, tuple(map(below, over)))
        for members, cause, over, _ in tier.groups
    )
    return Level(number, tuple(hypotheses), exclusions, tier.probabilities, tuple(tier.impossible))
