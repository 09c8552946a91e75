"""The variants of a level's declared hypotheses: substitution, then Levitt's rule 2.

A variant is a set of hypotheses of the level below, by their indices there. Two of those conflict
if some at-most-one group has both.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from grammar import show_name
from grammar.syntax import Hypothesis
from grammar.words import locate
from reasoner.engine.bits import members
from reasoner.errors import LimitError
from reasoner.run import checkpoint

MAX_VARIANTS = 200_000
"""On one level, beyond one for each declared hypothesis. So many take some seconds to build."""

_MAX_STEPS = 30_000_000  # Some seconds too, and enough to reach that many variants.
_STEPS_EACH = 200  # More for each declared hypothesis, so that size alone is no obstacle.

Support = tuple[int, ...]
"""Ascending."""
Memberships = Sequence[Sequence[int]]
"""For each hypothesis of a level, the groups that it is in."""


def substitute(
    declared: Sequence[Hypothesis], by_origin: Mapping[str, Sequence[int]], groups: Memberships
) -> dict[str, list[Support]]:
    """Return each way to pick a variant of every support so that no two picks conflict."""
    if not any(groups):  # Then nothing conflicts, and nothing has two variants.
        only = {name: own[0] for name, own in by_origin.items()}
        return {
            h.name: [tuple(sorted(map(only.__getitem__, h.supports)))]
            if all(map(only.__contains__, h.supports))
            else []
            for h in declared
        }
    variants, room = {}, MAX_VARIANTS
    for hypothesis in declared:
        checkpoint()
        options = sorted((by_origin.get(name, ()) for name in hypothesis.supports), key=len)
        ways = _compatible(options, groups, room + 1)
        if ways is None:
            raise _too_many(hypothesis)
        variants[hypothesis.name] = ways
        room -= max(0, len(ways) - 1)
    return variants


def _compatible(
    options: Sequence[Sequence[int]], groups: Memberships, most: int
) -> list[Support] | None:
    """Pick one from each list in all ways without a conflict, unless there are over `most`."""
    sure = [own[0] for own in options if len(own) == 1]
    taken = [group for pick in sure for group in groups[pick]]
    ways = [(tuple(sure), frozenset(taken))] if len(set(taken)) == len(taken) else []
    for own in (own for own in options if len(own) != 1):
        wider = []
        for way, used in ways:
            checkpoint()
            wider += [
                ((*way, pick), used.union(groups[pick]))
                for pick in own
                if used.isdisjoint(groups[pick])
            ]
            if len(wider) > most:
                return None
        ways = wider
    return [tuple(sorted(way)) for way, _ in ways]


class _Origin:
    """A declared hypothesis's variants, and its *cuts*: what one rival variant contests of it."""

    def __init__(self, variants: list[Support]) -> None:
        self.variants, self._known = variants, set(variants)
        self.supports = sorted(set().union(*variants))
        """All that its variants rest on. A cut is a set of places in this list."""
        self._cuts: set[int] = set()
        self._containing = dict.fromkeys(self.supports, 0)
        """For each support, the set of the cuts that have it, by their order of arrival."""
        self._applied = 0
        """So many cuts have been applied to all variants."""
        self.announced = 0
        """So many variants have given their cuts to the rivals."""

    def add_cut(self, cut: int) -> bool:
        """Note a cut, and tell whether it is new."""
        if cut in self._cuts:
            return False
        for place in members(cut):
            self._containing[self.supports[place]] |= 1 << len(self._cuts)
        self._cuts.add(cut)
        return True

    def split(self) -> Iterator[int]:
        """Add all that the cuts leave of the variants. Yield the steps taken for each variant."""
        every, old = (1 << len(self._cuts)) - 1, len(self.variants)
        fresh, self._applied = every >> self._applied << self._applied, len(self._cuts)
        for i, variant in enumerate(self.variants if fresh else ()):
            # Thousands of cuts leave the same few remainders, so sort them by what they leave.
            alike: list[tuple[int, Support]] = [(fresh if i < old else every, ())]
            for support in variant:
                dropping = self._containing[support]
                alike = [(both, kept) for cuts, kept in alike if (both := cuts & dropping)] + [
                    (rest, (*kept, support)) for cuts, kept in alike if (rest := cuts & ~dropping)
                ]
            new = [kept for _, kept in alike if kept and kept not in self._known]
            self._known.update(new)
            self.variants += new
            yield len(variant) * len(alike)


def generate(
    variants: dict[str, list[Support]], declared: Mapping[str, Hypothesis], groups: Memberships
) -> None:
    """Add, until nothing is new, each variant without what another origin's variant contests."""
    origins = {name: _Origin(own) for name, own in variants.items()}
    contested = _Contested(origins, groups)
    room = MAX_VARIANTS + len(variants) - sum(map(len, variants.values()))
    steps, due = _MAX_STEPS + _STEPS_EACH * len(variants), dict.fromkeys(origins)

    def spend(more: int, name: str) -> None:
        nonlocal steps
        checkpoint("generating alternatives")
        if (steps := steps - more) < 0:
            raise _too_many(
                declared[name], "and its rivals take too long to split into alternatives"
            )

    while due:
        names, due = list(due), {}
        for name in names:
            origin, before = origins[name], len(variants[name])
            for taken in origin.split():
                if len(origin.variants) - before > room:
                    raise _too_many(declared[name])
                spend(taken, name)
            room -= len(origin.variants) - before
        for name in names:
            origin = origins[name]
            for variant in origin.variants[origin.announced :]:
                cuts = _union(map(contested.__getitem__, variant))
                spend(len(cuts) * len(variant), name)
                for rival, cut in cuts.items():
                    if rival != name and origins[rival].add_cut(cut):
                        due[rival] = None
            origin.announced = len(origin.variants)


class _Contested(dict[int, dict[str, int]]):
    """What resting on one support contests of each origin: it, and all in a group with it."""

    def __init__(self, origins: Mapping[str, _Origin], groups: Memberships) -> None:
        self._groups = groups
        self._resting: dict[int, dict[str, int]] = defaultdict(dict)
        self._in_group: dict[int, dict[str, int]] = defaultdict(lambda: defaultdict(int))
        for name, origin in origins.items():
            for place, support in enumerate(origin.supports):
                self._resting[support][name] = 1 << place
                for group in groups[support]:
                    self._in_group[group][name] |= 1 << place

    def __missing__(self, support: int) -> dict[str, int]:
        opposed = map(self._in_group.__getitem__, self._groups[support])
        self[support] = _union([self._resting[support], *opposed])
        return self[support]


def _union(several: Iterable[Mapping[str, int]]) -> dict[str, int]:
    united: dict[str, int] = {}
    for cuts in several:
        for name, cut in cuts.items():
            united[name] = united.get(name, 0) | cut
    return united


def _too_many(
    hypothesis: Hypothesis, problem: str = f"takes its level past {MAX_VARIANTS:,} alternatives"
) -> LimitError:
    return LimitError(
        f"`{show_name(hypothesis.name)}` {problem}",
        locate(hypothesis.place, hypothesis.name),
        "each contested support can double them; `--no-alternatives` keeps to those declared",
    )
