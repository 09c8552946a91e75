"""Build each level from the one below: variants, unique supports, groups in conflict and accrual.

>>> from grammar import parse
>>> text = "evidence a, b, c = 0.5; hypothesis G from a, b; hypothesis H from b, c"
>>> [variant.name for variant in build(Declarations(parse(text)), 1, True)[1].variants]
['G-b', 'G', 'H', 'H-b']
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from grammar import InputError, show_name
from reasoner.hierarchy.alternatives import Support, generate, substitute
from reasoner.hierarchy.declarations import Declarations
from reasoner.results.interpretations import Cause
from reasoner.run import checkpoint

_NOBODY: frozenset[str] = frozenset()


class Variant(NamedTuple):
    """A hypothesis of a level, declared or generated."""

    name: str
    origin: str
    support: tuple[int, ...]
    dropped: tuple[str, ...]
    claimants: frozenset[str]
    """The origins, its own and those beneath it, that make claims."""


class Group(NamedTuple):
    """Variants of which at most one can hold. Every conflict lies within some group."""

    members: list[int]
    cause: Cause
    over: Sequence[int] = ()
    """The support that they share, or each one's own among some that conflict."""
    implied: bool = False
    """A larger group has them all, so this one only says why."""


@dataclass
class Tier:
    """A level, with its variants sorted by origin and then by support."""

    variants: list[Variant]
    probabilities: bool
    impossible: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    log_scores: list[float] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)

    @cached_property
    def by_origin(self) -> dict[str, list[int]]:
        """The variants of each origin."""
        found: dict[str, list[int]] = {}
        for i, variant in enumerate(self.variants):
            found.setdefault(variant.origin, []).append(i)
        return found

    @cached_property
    def binding(self) -> list[list[int]]:
        """The members of the groups that are not implied."""
        return [group.members for group in self.groups if not group.implied]

    @property
    def has_claims(self) -> bool:
        """Whether some variant, or something beneath one, makes a claim."""
        return any(variant.claimants for variant in self.variants)

    def names(self, variants: Iterable[int]) -> tuple[str, ...]:
        """Name some variants: the declared ones, then the generated ones."""
        ordered = [self.variants[i] for i in sorted(variants)]
        declared = [v.name for v in ordered if v.name == v.origin]
        return (*declared, *[v.name for v in ordered if v.name != v.origin])

    def memberships(self) -> list[list[int]]:
        """Return the binding groups of each variant."""
        found: list[list[int]] = [[] for _ in self.variants]
        for number, group in enumerate(self.binding):
            for member in group:
                found[member].append(number)
        return found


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
            tier = Tier([Variant(name, name, (), (), _NOBODY) for name in names], None not in given)
        tier.groups = list(_groups(tier, tiers[-1] if tiers else None, declarations))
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
    named, memberships = declarations.named, below.memberships()
    supports = substitute([named[name] for name in names], below.by_origin, memberships)
    tier = Tier([], accrued, [name for name in names if not supports[name]])
    if accrued and alternatives:
        generate(supports, named, memberships)
    pairs = [(origin, support) for origin in names for support in supports[origin]]

    generated = {i for i, variant in enumerate(below.variants) if variant.name != variant.origin}
    claiming = {i for i, variant in enumerate(below.variants) if variant.claimants}

    def as_declared(origin: str, support: Support) -> bool:
        return len(support) == len(named[origin].supports) and generated.isdisjoint(support)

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

    for origin, support in sorted(pairs):
        name, dropped, claimants = origin, tuple[str, ...](), _NOBODY
        if not as_declared(origin, support):
            members = [below.variants[i] for i in support]
            dropped = tuple(sorted(set(named[origin].supports) - {m.origin for m in members}))
            swapped = [m.name for m in members if m.name != m.origin]
            name += f"[{','.join(swapped)}]" * bool(swapped) + "".join(f"-{s}" for s in dropped)
            while name in taken:
                name += "'"
            taken.add(name)
        if named[origin].claims or claiming:
            beneath = (below.variants[i].claimants for i in support)
            claimants = frozenset([origin] if named[origin].claims else []).union(*beneath)
        tier.variants.append(Variant(name, origin, support, dropped, claimants))
    return tier


def _needs(declarations: Declarations, origin: str) -> int:
    hypothesis = declarations.named[origin]
    return hypothesis.needs or len(hypothesis.supports)


def _groups(tier: Tier, below: Tier | None, declarations: Declarations) -> Iterator[Group]:
    """Yield the groups, those with the most direct cause first.

    A group below makes one group of all that rests on it, so conflicts never become pairs.
    """
    variants, by_origin = tier.variants, tier.by_origin

    def of_several_origins(members: list[int]) -> bool:
        return variants[members[0]].origin != variants[members[-1]].origin

    yield from (Group(own, "origin") for own in by_origin.values() if len(own) > 1)
    declared = (
        sorted([i for name in names for i in by_origin.get(name, ())])
        for names, _ in declarations.conflicts
    )
    yield from (
        Group(own, "declared") for own in sorted(declared) if own and of_several_origins(own)
    )
    resting = defaultdict(list)
    for i, variant in enumerate(variants):
        for support in variant.support:
            resting[support].append(i)
    lifted = []
    for opposed in below.binding if below else ():
        checkpoint("finding conflicts")
        if len(used := [support for support in opposed if support in resting]) > 1:
            members, over = map(list, zip(*sorted((i, s) for s in used for i in resting[s])))
            if of_several_origins(members):
                lifted.append(Group(members, "propagated", over))
    covered = {support for group in lifted for support in group.over}
    for support, members in sorted(resting.items()):
        if of_several_origins(members):
            yield Group(members, "shared", (support,), support in covered)
    yield from lifted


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
