"""Build each level from the one below: variants, unique supports, conflicts and accrual.

>>> from grammar import parse
>>> text = "evidence a, b, c = 0.5; hypothesis G from a, b; hypothesis H from b, c"
>>> [variant.name for variant in build(Declarations(parse(text)), 1, True)[1].variants]
['G-b', 'G', 'H', 'H-b']
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import NamedTuple

from grammar import InputError, show_name
from reasoner.errors import LimitError
from reasoner.hierarchy.alternatives import Support, generate, substitute, too_many
from reasoner.hierarchy.declarations import Declarations
from reasoner.results.interpretations import Cause, Conflict
from reasoner.run import checkpoint

MAX_CONFLICTS = 2_000_000
"""Pairs on one level."""


class Variant(NamedTuple):
    """A hypothesis of a level, declared or generated."""

    name: str
    origin: str
    support: tuple[int, ...]
    dropped: tuple[str, ...]
    claimants: frozenset[str]
    """The origins, its own and those beneath it, that make claims."""


@dataclass
class Tier:
    """A level, with its variants sorted by origin and then by support."""

    variants: list[Variant]
    probabilities: bool
    impossible: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    log_scores: list[float] = field(default_factory=list)
    conflicts: dict[tuple[int, int], Conflict] = field(default_factory=dict)
    opponents: list[set[int]] = field(default_factory=list)

    def by_origin(self) -> dict[str, list[int]]:
        """Return the variants of each origin."""
        groups = defaultdict(list)
        for i, variant in enumerate(self.variants):
            groups[variant.origin].append(i)
        return groups


def build(declarations: Declarations, top: int, alternatives: bool) -> list[Tier]:
    """Return the levels from the evidence up to `top`."""
    tiers: list[Tier] = []
    taken = set(declarations.named)
    for names in declarations.levels[: top + 1]:
        checkpoint(f"building level {len(tiers)}")
        given = [declarations.named[name].log_weight for name in names]
        if tiers:
            accrued = None in given
            tier = _raise(declarations, names, tiers[-1], accrued, alternatives, taken)
        else:
            accrued = False
            tier = Tier(
                [Variant(name, name, (), (), frozenset()) for name in names], None not in given
            )
        _find_conflicts(tier, tiers[-1] if tiers else tier, declarations)
        if accrued:
            tier.log_scores = _accrue(tier, tiers[-1], declarations)
        else:
            tier.log_scores = [
                declarations.named[v.origin].log_weight or 0.0 for v in tier.variants
            ]
        tiers.append(tier)
    return tiers


def _raise(
    declarations: Declarations,
    names: Sequence[str],
    below: Tier,
    accrued: bool,
    alternatives: bool,
    taken: set[str],
) -> Tier:
    by_origin, named = below.by_origin(), declarations.named
    supports = {name: substitute(named[name], by_origin, below.opponents) for name in names}
    tier = Tier([], accrued, [name for name in names if not supports[name]])
    if accrued and alternatives:
        generate(supports, named, below.opponents)
    pairs = [(origin, support) for origin in names for support in supports[origin]]

    def as_declared(origin: str, support: Support) -> bool:
        members = (below.variants[i] for i in support)
        return len(support) == len(named[origin].supports) and all(
            m.name == m.origin for m in members
        )

    if accrued:
        kept: dict[Support, str] = {}
        pairs.sort(
            key=lambda pair: (not as_declared(*pair), _needs(declarations, pair[0]), pair[0])
        )
        for origin, support in pairs:
            owner = kept.setdefault(support, origin)
            if owner != origin and not tier.notices and as_declared(owner, support):
                tier.notices.append(
                    f"{named[owner].place}: `{show_name(owner)}` looks like an alternative of "
                    f"`{show_name(origin)}`; if all are written out, use `--no-alternatives`"
                )
        pairs = [(origin, support) for support, origin in kept.items()]

    for origin, indices in sorted((origin, tuple(sorted(support))) for origin, support in pairs):
        members = [below.variants[i] for i in indices]
        dropped = tuple(sorted(set(named[origin].supports).difference(m.origin for m in members)))
        swapped = [m.name for m in members if m.name != m.origin]
        name = origin
        if swapped or dropped:
            name += f"[{','.join(swapped)}]" * bool(swapped) + "".join(f"-{s}" for s in dropped)
            while name in taken:
                name += "'"
            taken.add(name)
        claimants = frozenset([origin] if named[origin].claims else []).union(
            *(m.claimants for m in members)
        )
        tier.variants.append(Variant(name, origin, indices, dropped, claimants))
    return tier


def _needs(declarations: Declarations, origin: str) -> int:
    hypothesis = declarations.named[origin]
    return hypothesis.needs or len(hypothesis.supports)


def _find_conflicts(tier: Tier, below: Tier, declarations: Declarations) -> None:
    """Record each conflict once, with the most direct of its causes."""
    variants, by_origin = tier.variants, tier.by_origin()
    opponents = tier.opponents = [set() for _ in variants]

    def fresh(pairs: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
        for i, j in pairs:
            if j not in opponents[i]:
                opponents[i].add(j)
                opponents[j].add(i)
                if not len(tier.conflicts) % 2**14:
                    checkpoint("finding conflicts")
                if len(tier.conflicts) >= MAX_CONFLICTS:
                    raise _too_many_conflicts(by_origin, declarations)
                yield (i, j) if i < j else (j, i)

    def record(i: int, j: int, cause: Cause, over: Iterable[int] = ()) -> None:
        names = tuple([below.variants[member].name for member in over])
        tier.conflicts[i, j] = Conflict(variants[i].name, variants[j].name, cause, names)

    for group in by_origin.values():
        for i, j in fresh(combinations(group, 2)):
            record(i, j, "origin")
    for names, _ in declarations.conflicts:
        for one, other in combinations([by_origin[name] for name in names if name in by_origin], 2):
            for i, j in fresh(product(one, other)):
                record(i, j, "declared")
    resting = defaultdict(list)
    for i, variant in enumerate(variants):
        for member in variant.support:
            resting[member].append(i)
    for group in resting.values():
        for i, j in fresh(combinations(group, 2)):
            record(
                i, j, "shared", sorted(set(variants[i].support).intersection(variants[j].support))
            )
    for member in sorted(resting):
        for opposed in sorted(below.opponents[member]):
            if member < opposed and opposed in resting:
                for i, j in fresh(product(resting[member], resting[opposed])):
                    mine = member in variants[i].support
                    record(i, j, "propagated", (member, opposed) if mine else (opposed, member))


def _too_many_conflicts(by_origin: dict[str, list[int]], declarations: Declarations) -> LimitError:
    largest = max(by_origin, key=lambda origin: len(by_origin[origin]))
    problem = f"has more than {MAX_CONFLICTS:,} conflicting pairs"
    if len(by_origin[largest]) > 1:
        return too_many(
            declarations.named[largest], f"has so many alternatives that its level {problem}"
        )
    return LimitError(f"one level {problem}", None, "leave out the weakest hypotheses")


def _accrue(tier: Tier, below: Tier, declarations: Declarations) -> list[float]:
    """Return the logarithm of each variant's share of the level's accrued support."""
    resting = Counter(member for variant in tier.variants for member in variant.support)
    raw = [
        math.log(len(variant.support) / _needs(declarations, variant.origin))
        + _log_sum([below.log_scores[s] - math.log(resting[s]) for s in variant.support])
        for variant in tier.variants
    ]
    total = _log_sum(raw)
    if raw and total == -math.inf:
        raise InputError(
            "all scores on this hypothesis's level are zero",
            declarations.named[tier.variants[0].origin].place,
            "give some of its evidence a probability above 0",
        )
    return [score - total for score in raw]


def _log_sum(log_terms: list[float]) -> float:
    """Add exactly, so that the order of terms cannot break a tie."""
    top = max(log_terms, default=-math.inf)
    if top == -math.inf:
        return top
    return top + math.log(math.fsum([math.exp(term - top) for term in log_terms]))
