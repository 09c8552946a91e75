"""Find a part's likely changes in its posterior over all histories.

A window starts at the stretch where a value is likeliest to be lost. It grows while that raises the
probability of having the value at its start and not at its end, and is then trimmed to about 99% of
that. The growing treats the variable by itself as a Markov chain; the figure that it ends with is
exact.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple, cast

import numpy as np

from reasoner.arrays import Bools, Floats, Ints, unique
from reasoner.engine.posterior import Posterior
from reasoner.model.model import KNOWN
from reasoner.temporal.normalising import Window, chance

LIKELY = 0.1
"""The probability from which a change is listed."""
_ONE_OF = 0.9  # The probability from which one of some rivals has surely changed.
_TRIMMED = 0.005  # The share of a change's chance that each end of its window may leave out.
_AHEAD = 8  # Stretches past a window's end, or its own width if more, that may still add to it.
_RIVALS = 30  # Listed of one group.


class Needs(NamedTuple):
    """What finding a part's likely changes needs beside its model and its weights."""

    axioms: int
    """How many of its defaults are of persistence."""
    spans: bytes
    """Their times, if it has so many variables that none of some rivals may be likely."""
    restless: bool = False
    """Something in it may well change and change back, even if no value differs."""
    lapses: tuple[tuple[tuple[int, ...], tuple[int, ...]], ...] = ()
    """For each segment with conditions: the nodes that say that one of them failed only between
    two points, and the segment's defaults."""
    tied: bool = False
    """It has a system, whose round trips depend on all of its values at both ends."""


class Found(NamedTuple):
    """A change, by its part's defaults."""

    window: Window
    likeliest: int
    probability: float
    became: int
    """The likeliest next value, or `KNOWN` where the scenario forces it."""


class Rivalry(NamedTuple):
    """Changes of which none is likely, but one surely happened."""

    likeliest: list[Found]
    number: int
    probability: float


class Likely(NamedTuple):
    """What a part's posterior says."""

    changes: list[Found]
    rivalries: list[Rivalry]
    scattered: list[tuple[Ints, float]]
    """The defaults of each variable that has none of those but likely changed, and how likely."""
    lapsed: list[tuple[int, float]]
    """The first lapse of each segment, and the probability of any lapse or change in it."""
    marginals: Floats
    default_marginals: Floats
    reads: Floats | None
    """The probability of each entry of its tables, if it has a system."""
    drift: float | None


class Trace:
    """Values along consecutive points, as a row of *stretches* from one point to the next."""

    def __init__(self, had: Floats, has: Floats, lost: Floats, joined: Bools) -> None:
        """For each stretch: the probability of its value before it and after it, that of the
        value's loss, and but for the last whether a window may go on to the next."""
        # A view's items are read as quickly as a list's, with nothing to copy.
        self._had, self._has, self._lost = (
            cast(Sequence[float], own.data) for own in (had, has, lost)
        )
        self._losses, self._joined = lost, bytearray(joined.tobytes() + b"\0")

    def windows(self, seeds: Ints, least: float) -> Iterator[tuple[Window, int]]:
        """Yield the windows that may have the `least` probability, with their likeliest stretch."""
        lost, seen = self._losses, bytearray(len(self._lost))
        for seed in seeds[(-lost[seeds].round(12)).argsort(kind="stable")].tolist():
            while not seen[seed]:  # A window may be trimmed to leave out its own seed.
                first, last, best = self._grow(seed)
                seen[first : last + 1] = b"\1" * (last + 1 - first)
                if best < 0.9 * least:
                    seen[seed] = True
                    continue
                self._joined[first - 1] = self._joined[last] = False
                own = 0 if first == last else int(lost[first : last + 1].round(12).argmax())
                yield (first, last), first + own

    def _grow(self, seed: int) -> tuple[int, int, float]:
        """Grow a window around a stretch, and return it with its chance."""
        first = last = seed
        best, grown = self._lost[seed], True
        while grown and best < 1 - _TRIMMED:
            ahead = max(_AHEAD, last - first)
            # Once likelier than not, a change's window stops where the value comes back.
            rise = LIKELY if best > 0.5 else 1
            stop = self._joined.find(0, last, last + ahead)
            reach = _steady(self._has[last : (last + ahead if stop < 0 else stop) + 1], 1, rise)
            later = self._chances(first, last + reach, 1)
            last = first + later.index(max(later))

            start = max(self._joined.rfind(0, max(0, first - ahead), first) + 1, first - ahead)
            reach = _steady(self._had[start : first + 1][::-1], -1, rise)
            earlier = self._chances(first - reach, last, -1)
            first = last - earlier.index(reached := max(earlier))
            grown, best = reached > best * (1 + _TRIMMED), reached
        if first < last:
            last = first + _nearly(self._chances(first, last, 1), best)
            earlier = self._chances(first, last, -1)
            first = last - _nearly(earlier, max(earlier))
        return first, last, best

    def _chances(self, first: int, last: int, way: int) -> list[float]:
        """Return those of the windows that grow from one end of some stretches to the other."""
        own, found, memory = slice(first, last + 1), [], 1.0
        start, end = self._had[first], self._has[last]
        for had, has, lost in zip(
            self._had[own][::way], self._has[own][::way], self._lost[own][::way]
        ):
            # The correlation of a window's two ends is the product of those of its stretches.
            kept = 1 - lost / had - (has - had + lost) / (1 - had) if 0 < had < 1 else 0
            memory *= kept if -1 - 1e-9 <= kept <= 1 + 1e-9 else 0
            if way > 0:
                end = has
            else:
                start = had
            found.append(start * (1 - end - (1 - start) * memory))
        return found


def _steady(chances: Sequence[float], sign: int, rise: float) -> int:
    """Return how many steps go by before the signed chances rise so far above their lowest."""
    lowest = math.inf
    for steps, own in enumerate(chances):
        if sign * own < lowest:
            lowest = sign * own
        elif sign * own > lowest + rise:
            return steps - 1
    return len(chances) - 1


def may_be_lost(had: Floats, has: Floats, lost: Floats, least: float) -> Bools:
    """Mark the stretches around which a window may have the `least` probability."""
    marked: Bools = (had >= least) & (has <= 1 - least) & (lost > 0)
    return marked


def _windows(posterior: Posterior, axioms: int, least: float) -> Iterator[tuple[Window, int]]:
    """Yield a part's windows, in which a stretch goes by its default."""
    values, before, after = (column[:axioms] for column in posterior.model.defaults[:3])
    had, has, lost = (
        own[:axioms] for own in (*posterior.default_ends, posterior.default_marginals)
    )
    joined = (after[:-1] == before[1:]) & (before[1:] != KNOWN) & (values[:-1] == values[1:])
    seeds = may_be_lost(had, has, lost, least).nonzero()[0]
    return Trace(had, has, lost, joined).windows(seeds, least)


def _nearly(chances: list[float], best: float) -> int:
    """Return the place of the first chance that is nearly the best."""
    least = best * (1 - _TRIMMED)
    return next((i for i, own in enumerate(chances) if own >= least), 0)


def likely(posterior: Posterior, needs: Needs) -> Likely:
    """Return the likely changes."""
    axioms, spans, _, lapses, tied = needs
    _, before, after, _, _ = posterior.model.defaults
    # If one of n things surely changed, nearly all of that is in those with a twentieth of 1/n.
    chains = posterior.model.chains
    least = 0.05 / len(unique(chains[np.maximum(before, after)[:axioms]])) if spans else LIKELY
    found = [
        Found(window, likeliest, chance(posterior, window), KNOWN)
        for window, likeliest in _windows(posterior, axioms, least)
    ]
    changes = [_with_next_value(posterior, own) for own in found if own.probability >= LIKELY]
    unlikely = [own for own in found if own.probability < LIKELY]
    times = np.frombuffer(spans, np.int64).reshape(2, -1)
    rivalries = list(_rivalries(posterior, unlikely, times)) if spans else []
    named = [own.likeliest for own in changes]
    scattered = [] if rivalries else list(_scattered(posterior, axioms, named))
    lapsed = [(nodes[0], 1 - posterior.none_of(np.array(own), nodes)) for nodes, own in lapses]
    marginals = posterior.marginals, posterior.default_marginals
    reads = posterior.expected_reads() if tied else None
    return Likely(changes, rivalries, scattered, lapsed, *marginals, reads, posterior.drift)


def _scattered(posterior: Posterior, axioms: int, named: list[int]) -> Iterator[tuple[Ints, float]]:
    """Yield the variables that likely changed and changed back, though at no likely time."""
    model = posterior.model
    if posterior.default_marginals[:axioms].sum() <= 1:
        return
    chains = model.chains[np.maximum(model.defaults.before, model.defaults.after)[:axioms]]
    expected = np.bincount(chains, posterior.default_marginals[:axioms])
    expected[chains[named]] = 0
    for chain in (expected > 1).nonzero()[0]:
        defaults = (chains == chain).nonzero()[0]
        if (probability := 1 - posterior.none_of(defaults)) > 0.5:
            yield defaults, probability


def _with_next_value(posterior: Posterior, found: Found) -> Found:
    model = posterior.model
    was, before, after = (column.item(found.likeliest) for column in model.defaults[:3])
    if after == KNOWN:
        return found
    others = [value for value in range(model.nodes.sizes[after]) if value != was]
    start = [(before, 1 << was)] * (before != KNOWN)
    if len(others) > 1:
        others.sort(key=lambda value: -round(posterior.all_of([*start, (after, 1 << value)]), 12))
    return found._replace(became=others[0])


def _rivalries(posterior: Posterior, unlikely: list[Found], spans: Ints) -> Iterator[Rivalry]:
    """Group the unlikely changes that overlap in time, and yield the sure groups.

    Those from one value go first, so that a failure is not grouped with a recovery.
    """
    if math.fsum(own.probability for own in unlikely) < _ONE_OF:
        return
    unlikely.sort(key=lambda own: -round(own.probability, 12))
    firsts, lasts = np.array([own.window for own in unlikely]).T
    chances = np.array([own.probability for own in unlikely])
    starts, ends = spans[0, firsts], spans[1, lasts]
    values = posterior.model.defaults.values[firsts]
    waiting = np.ones(len(unlikely), np.bool_)
    for kinds, leader in product((values, 0 * values), range(len(unlikely))):
        if not waiting[leader]:
            continue
        overlapping = (starts < ends[leader]) & (ends > starts[leader])
        group = (waiting & overlapping & (kinds == kinds[leader])).nonzero()[0]
        if chances[group].sum() < _ONE_OF:
            continue
        waiting[group] = False
        defaults = np.concatenate([np.arange(firsts[i], lasts[i] + 1) for i in group])
        if (probability := 1 - posterior.none_of(defaults)) >= _ONE_OF:
            listed = [_with_next_value(posterior, unlikely[i]) for i in group[:_RIVALS]]
            yield Rivalry(listed, len(group), probability)
