"""Interpret a level: combine its parts' selections, and draw out the best one's tree."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

from grammar import InputError
from reasoner.engine.bits import members
from reasoner.engine.plan import Request
from reasoner.engine.ranking import best_products, product, require_listable
from reasoner.errors import LimitError, Timeout
from reasoner.hierarchy.declarations import Declarations
from reasoner.hierarchy.levels import Tier
from reasoner.hierarchy.selection import Selection
from reasoner.hierarchy.space import Hierarchy, Space
from reasoner.hierarchy.theory import Hypotheses
from reasoner.results.base import log10_probability
from reasoner.results.interpretations import (
    Branch,
    Hypothesis,
    Interpretation,
    Interpretations,
    Level,
)
from reasoner.run import expired


def interpret(
    hierarchy: Hierarchy,
    theory: Hypotheses,
    request: Request,
    extensions: Sequence[str | os.PathLike[str]],
) -> Interpretations:
    """List the likeliest interpretations of the hierarchy's last level."""
    tiers, tier = hierarchy.tiers, hierarchy.tiers[-1]
    notices = [*hierarchy.scenario.notices, *(notice for own in tiers for notice in own.notices)]
    space = hierarchy.space(whole=bool(extensions))
    if extensions:
        selection, remarks = space.select_extended(extensions, theory, request)
        selections, notices = [selection], notices + remarks
    else:
        selections = [
            selection for selection in space.select(theory, request, space.parts) if selection
        ]
    whole = len(selections) == len(space.parts)
    count = product([selection.number for selection in selections]) if whole else None
    log_total = _log_total(space, selections, hierarchy.declarations) if whole else None
    if count is None and request.top is None and not expired():
        raise LimitError(
            "one part has more interpretations than the work budget allows",
            None,
            "raise `--limit`, or leave out `--all` to list the likeliest",
        )

    def spell(sets: Iterable[int]) -> list[list[int]]:
        return [part.defaults[members(own)].tolist() for part, own in zip(space.parts, sets)]

    def interpretation(chosen: list[list[int]]) -> Interpretation:
        variants = [i for own in chosen for i in own]
        log_weight = math.fsum(map(tier.log_scores.__getitem__, variants))
        return Interpretation(
            _names(tier, variants), log10_probability=log10_probability(log_weight, log_total)
        )

    firsts = spell(selection.sets[0] for selection in selections)
    listable = count or product([len(selection.sets) for selection in selections])
    require_listable(listable, request.top, sum(map(len, firsts)), request.limit)
    listed = []
    for _, picks in (
        best_products([r.log_weights for r in selections], request.top) if whole else ()
    ):
        chosen = firsts.copy()
        for i, rank in picks.items():
            chosen[i] = space.parts[i].defaults[members(selections[i].sets[rank])].tolist()
        listed.append(interpretation(chosen))

    marginals: dict[int, float | None] = (
        {} if not whole else dict.fromkeys(range(len(tier.variants)), 0.0)
    )
    for part, selection in zip(space.parts, selections) if whole else ():
        own = selection.marginals
        marginals.update(zip(part.defaults.tolist(), repeat(None) if own is None else own.tolist()))
    best = [i for own in firsts for i in own]
    tree = tuple(_tree(hierarchy, best, theory, request)) if whole else ()
    return Interpretations(
        level=len(tiers) - 1,
        interpretations=tuple(listed),
        count=count,
        proven=whole and all(selection.proven for selection in selections),
        greedy=interpretation(spell(r.greedy for r in selections))
        if whole and not extensions
        else None,
        tree=tree,
        levels=tuple(
            _level(tiers, n, marginals if own is tier else {}) for n, own in enumerate(tiers)
        ),
        optional=not theory.minimal,
        claims=any(variant.claimants for variant in tier.variants),
        uneven=any(selection.uneven for selection in selections),
        notices=tuple(notices),
        timed_out=expired() and (count is None or any(branch.agrees is None for branch in tree)),
    )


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


def _names(tier: Tier, variants: Iterable[int]) -> tuple[str, ...]:
    """Name some variants: the declared ones, then the generated ones."""
    ordered = [tier.variants[i] for i in sorted(variants)]
    return (
        *(v.name for v in ordered if v.name == v.origin),
        *(v.name for v in ordered if v.name != v.origin),
    )


def _tree(
    hierarchy: Hierarchy, best: Iterable[int], theory: Hypotheses, request: Request
) -> Iterator[Branch]:
    tiers, chosen = hierarchy.tiers, set(best)
    for level in reversed(range(len(tiers) - 1)):
        tier = tiers[level]
        if not hierarchy.declarations.levels[level]:
            return
        chosen = {member for i in chosen for member in tiers[level + 1].variants[i].support}
        present = {tier.variants[i].origin for i in chosen}
        try:
            trivial = not (
                not theory.minimal or tier.conflicts or any(v.claimants for v in tier.variants)
            )
            agrees = trivial or hierarchy.space(level).agrees(chosen, theory, request)
        except Timeout:
            agrees = None
        yield Branch(
            level,
            _names(tier, chosen),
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


def _level(tiers: Sequence[Tier], number: int, marginals: dict[int, float | None]) -> Level:
    tier, below = tiers[number], tiers[number - 1].variants
    hypotheses = [
        Hypothesis(
            name,
            origin,
            tuple([below[s].name for s in support]),
            score / math.log(10),
            dropped,
            marginals.get(i),
        )
        for i, ((name, origin, support, dropped, _), score) in enumerate(
            zip(tier.variants, tier.log_scores)
        )
    ]
    hypotheses.sort(key=lambda hypothesis: hypothesis.name != hypothesis.origin)
    conflicts = tuple(tier.conflicts[pair] for pair in sorted(tier.conflicts))
    return Level(number, tuple(hypotheses), conflicts, tier.probabilities, tuple(tier.impossible))
