"""Pair changes into *spells*: a value that a variable took, and kept for a while."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from reasoner.clock import Clock
from reasoner.results.explanations import Change, Explanations, Surprise
from reasoner.results.histories import Value

_BLIPS = 100  # Unlikely changes that are looked past for the end of a spell.


class Spell(NamedTuple):
    """A change, and the one that ends what it began, if there is one."""

    begin: Change | Surprise
    end: Change | Surprise | None
    ongoing: bool = False
    """Its variable has no later change that is nearly as likely."""

    @property
    def value(self) -> Value | None:
        """The value that was taken, if that is known."""
        return became(self.begin)

    def length(self, clock: Clock) -> tuple[int, int] | None:
        """Return the fewest and the most steps that it can have lasted."""
        if self.end is None:
            return None
        least = clock.distance(self.begin.end, self.end.start) + 1
        return max(1, least), max(1, clock.distance(self.begin.start, self.end.end) - 1)

    def likeliest_length(self, clock: Clock) -> int | None:
        """Return the steps between its two likeliest stretches, if they narrow it down."""
        begin, end = self.begin, self.end
        if not (isinstance(begin, Change) and isinstance(end, Change)):
            return None
        if begin.likeliest == begin[:2] and end.likeliest == end[:2]:
            return None
        return max(1, sum(map(clock.distance, begin.likeliest, end.likeliest)) // 2)


def became(change: Change | Surprise) -> Value | None:
    """Return the next value, which a surprise leaves open unless it is of a Boolean."""
    if isinstance(change, Change):
        return change.became
    return not change.was if isinstance(change.was, bool) else None


def is_likely(change: Change | Surprise) -> bool:
    """Tell whether a change is likelier than not, or stands in for those that are."""
    return change.probability is None or change.probability > 0.5 + 1e-9


def story(result: Explanations) -> list[Change | Surprise]:
    """Return the likely changes, and where those are out of reach the best explanation's."""
    if result.changes is None:
        return list(result.explanations[0].surprises if result.explanations else ())
    best = (own for part in result.parts for own in part.explanations[0].surprises)
    known = {change[:4] for change in result.changes}
    wide = [own for own in best if own.variable in result.too_wide and own[:4] not in known]
    return sorted([*result.changes, *wide], key=lambda change: change[:3])


def tells_a_story(result: Explanations) -> bool:
    """Tell whether to lead with spells, and not with whole explanations."""
    changes = len(result.explanations[0].surprises) if result.explanations else 0
    if result.changes is None:  # The best explanation alone would hide each part's alternatives.
        changes = max((len(part.explanations[0].surprises) for part in result.parts), default=0)
    short = result.listed and changes <= 30 and all(part.telling for part in result.parts)
    return not short or bool(result.logs and result.changes is not None and not result.working)


def spells(changes: Sequence[Change | Surprise], result: Explanations) -> list[Spell]:
    """Return the spells in time order. A Boolean's are those of its rarer value."""
    priors = {rates.variable: rates.p for rates in result.rates}
    by_variable = defaultdict(list)
    for change in changes:
        by_variable[change.variable].append(change)
    if result.causal:  # A chain's own balance leaves out what is caused.
        booleans = [name for name in by_variable if priors[name] is not None]
        priors |= {name: _share_true(by_variable[name], result.clock) for name in booleans}
    found = [own for name, listed in by_variable.items() for own in _paired(listed, priors[name])]
    return sorted(found, key=lambda spell: spell.begin[:3])


def _share_true(changes: Sequence[Change | Surprise], clock: Clock) -> float:
    """Return how much of the time a Boolean is true, by its likely changes."""
    likely = list(filter(is_likely, changes)) or changes
    times = [clock.moment(clock.first), *(own.end for own in likely), clock.moment(clock.last)]
    values = [likely[0].was, *(not own.was for own in likely)]
    lengths = list(map(clock.distance, times, times[1:]))
    return sum(compress(lengths, values)) / (sum(lengths) or 1)


def _paired(changes: Sequence[Change | Surprise], p: float | None) -> Iterator[Spell]:
    first = next(filter(is_likely, changes), changes[0])
    usual = None if p is None else first.was if abs(p - 0.5) < 1e-9 else p > 0.5
    ends = set()
    for i, begin in enumerate(changes):
        if p is not None and begin.was != usual:
            if i not in ends:
                yield Spell(begin, None)
            continue
        # A blip inside a spell does not end it, so pass over what is under half as likely.
        chance, value = begin.probability or 1, became(begin)
        later = range(i + 1, min(len(changes), i + _BLIPS))
        j = next((j for j in later if (changes[j].probability or 1) >= chance / 2), None)
        if j is None:
            yield Spell(begin, None, later.stop == len(changes))
        elif value in (None, changes[j].was) and (changes[j].probability or 1) <= 2 * chance:
            ends.add(j)
            yield Spell(begin, changes[j])
        else:
            yield Spell(begin, None)
