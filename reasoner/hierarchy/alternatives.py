"""The variants of a level's declared hypotheses: substitution, then Levitt's rule 2.

A variant is a set of hypotheses of the level below, by their indices there.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set

from grammar import show_name
from grammar.syntax import Hypothesis
from grammar.words import locate
from reasoner.errors import LimitError
from reasoner.run import checkpoint

MAX_VARIANTS = 1024
"""For one declared hypothesis. They all conflict, so the work grows with the square of this."""

_MAX_STEPS = 5_000_000

Support = frozenset[int]
Opponents = Sequence[Set[int]]
"""For each hypothesis of a level, those that it conflicts with."""


def substitute(
    hypothesis: Hypothesis, by_origin: Mapping[str, Sequence[int]], opponents: Opponents
) -> set[Support]:
    """Return each way to pick a variant of every support so that no two picks conflict."""
    options = [by_origin.get(name, ()) for name in hypothesis.supports]
    sure = frozenset(own[0] for own in options if len(own) == 1)
    ways = [sure] if all(opponents[pick].isdisjoint(sure) for pick in sure) else []
    for own in sorted((own for own in options if len(own) != 1), key=len):
        checkpoint()
        wider: list[Support] = []
        for way in ways:
            wider += [way | {pick} for pick in own if opponents[pick].isdisjoint(way)]
            if len(wider) > 50 * MAX_VARIANTS:
                raise too_many(hypothesis)
        ways = wider
    if len(ways) > MAX_VARIANTS:
        raise too_many(hypothesis)
    return set(ways)


def contested(support: Support, opponents: Opponents) -> Support:
    """Return what a variant contests: its supports, and all that conflicts with them."""
    return support.union(*map(opponents.__getitem__, support))


def generate(
    variants: dict[str, set[Support]], declared: Mapping[str, Hypothesis], opponents: Opponents
) -> None:
    """Add, until nothing is new, each variant without what another origin's variant contests."""
    users = defaultdict(list)
    for origin, supports in variants.items():
        for member in frozenset().union(*supports):
            users[member].append(origin)
    cuts: dict[str, set[Support]] = defaultdict(set)
    queue = [(origin, support) for origin, supports in variants.items() for support in supports]
    steps = -200 * len(queue)  # A large input may take work in proportion.

    def add(origin: str, remainders: set[Support]) -> None:
        new = remainders - variants[origin] - {frozenset()}
        variants[origin] |= new
        queue.extend((origin, support) for support in new)
        if len(variants[origin]) > MAX_VARIANTS:
            raise too_many(declared[origin])

    for origin, support in queue:
        checkpoint("generating alternatives")
        add(origin, {support - cut for cut in cuts[origin]})
        taken = defaultdict(list)
        for member in contested(support, opponents):
            for other in users.get(member, ()):
                taken[other].append(member)
        steps += len(cuts[origin]) + len(taken)
        for other, members in taken.items():
            if other != origin and (cut := frozenset(members)) not in cuts[other]:
                cuts[other].add(cut)
                steps += len(variants[other])
                add(other, {theirs - cut for theirs in variants[other]})
        if steps > _MAX_STEPS:
            largest = max(variants, key=lambda name: len(variants[name]))
            raise too_many(
                declared[largest], "and its rivals take too long to split into alternatives"
            )


def too_many(
    hypothesis: Hypothesis, problem: str = f"has more than {MAX_VARIANTS:,} alternatives"
) -> LimitError:
    """Return the error for a hypothesis whose alternatives are past a limit."""
    return LimitError(
        f"`{show_name(hypothesis.name)}` {problem}",
        locate(hypothesis.place, hypothesis.name),
        "each contested support can double them; `--no-alternatives` keeps to those declared",
    )
