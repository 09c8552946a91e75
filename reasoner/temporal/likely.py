"""Find a part's likely changes in its posterior over all histories.

A window starts at the stretch where a value is likeliest to be lost. It grows while that raises the
probability of having the value at its start and not at its end, and is then trimmed to about 99% of
that. The growing treats the variable by itself as a Markov chain; the figure that it ends with is
exact.
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Bools, Floats, Ints, bounds
from reasoner.engine.sweep import Posterior
from reasoner.model.model import KNOWN
from reasoner.temporal.normalising import Window, chance

LIKELY = 0.1
"""The probability from which a change is listed."""
SURE = 0.9
"""The probability from which one of some rivals has surely changed."""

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


class _Trace:
    """One value of one variable, along consecutive points."""

    def __init__(self, held: Floats, lost: Floats) -> None:
        """Take the probability of the value at each point, and of losing it in each stretch."""
        self._held, self._lost = held, lost
        with np.errstate(divide="ignore", invalid="ignore"):
            memory = 1 - lost / held[:-1] - (held[1:] - held[:-1] + lost) / (1 - held[:-1])
        self._memory = np.where(np.abs(memory) <= 1 + 1e-9, memory, 0)

    def _to(self, first: int, stop: int) -> Floats:
        """Return the chances of the windows from one stretch to each of those before `stop`."""
        held = self._held[first]
        tied = (1 - held) * self._memory[first:stop].cumprod()
        chances: Floats = held * (1 - self._held[first + 1 : stop + 1] - tied)
        return chances

    def _from(self, start: int, last: int) -> Floats:
        """Return the same for the windows up to one stretch, from it and back to `start`."""
        held = self._held[start : last + 1][::-1]
        tied = (1 - held) * self._memory[start : last + 1][::-1].cumprod()
        chances: Floats = held * (1 - self._held[last + 1] - tied)
        return chances

    def window(self, seed: int, taken: Bools) -> tuple[int, int, float]:
        """Grow a window around a stretch, clear of those taken, and return it with its chance."""
        first = last = seed
        best, grown = self._lost.item(seed), True
        while grown and best < 1 - _TRIMMED:
            ahead = max(_AHEAD, last - first)
            # A likely change's window does not reach past where the value comes back.
            rise = LIKELY if best >= LIKELY else 1
            held = self._held[last + 1 : last + 2 + ahead]
            stop = last + 1 + _clear(taken[last + 1 : last + 1 + ahead], held, rise)
            later = self._to(first, stop)
            last, start = first + int(later.argmax()), max(0, first - ahead)
            held = -self._held[start : first + 1][::-1]
            earlier = self._from(first - _clear(taken[start:first][::-1], held, rise), last)
            first = last - int(earlier.argmax())
            grown, best = earlier.max() > best * (1 + _TRIMMED), float(earlier.max())
        if first < last:
            last = first + int((self._to(first, last + 1) >= best * (1 - _TRIMMED)).argmax())
            earlier = self._from(first, last)
            first = last - int((earlier >= earlier.max() * (1 - _TRIMMED)).argmax())
        return first, last, best


def _clear(taken: Bools, held: Floats, rise: float) -> int:
    """Count the stretches before the first that is taken, or after which `held` has risen."""
    barred = taken | (held[1:] > np.minimum.accumulate(held)[:-1] + rise)
    return int(barred.argmax()) if barred.any() else len(barred)


def _windows(posterior: Posterior, axioms: int, least: float) -> Iterator[tuple[Window, int]]:
    """Yield the windows that may have the `least` probability, each with its likeliest default."""
    model = posterior.diagram.model
    values, before, after, _, _ = (column[:axioms] for column in model.defaults)
    starts, lost = bounds(model.nodes.sizes), posterior.default_marginals[:axioms]
    had, has = (
        np.where(
            nodes == KNOWN, known, posterior.marginals.take(starts[nodes] + values, mode="clip")
        )
        for nodes, known in ((before, 1.0), (after, 0.0))
    )
    seeds = ((had >= least) & (has <= 1 - least) & (lost > 0)).nonzero()[0]
    if not len(seeds):
        return
    goes_on = (after[:-1] == before[1:]) & (before[1:] != KNOWN) & (values[:-1] == values[1:])
    firsts = np.concatenate([[0], (~goes_on).nonzero()[0] + 1, [axioms]])
    seeds = seeds[(-lost[seeds]).round(12).argsort(kind="stable")]
    taken, seen, traces = (
        np.zeros(axioms, np.bool_),
        np.zeros(axioms, np.bool_),
        dict[int, _Trace](),
    )
    for seed, trace in zip(seeds.tolist(), firsts.searchsorted(seeds, "right").tolist()):
        start, stop = firsts.item(trace - 1), firsts.item(trace)
        while not seen[seed]:  # A window may be trimmed to leave out its own seed.
            first, last, best = seed, seed, lost.item(seed)
            if stop - start > 1 and best < 1 - _TRIMMED:
                if trace not in traces:
                    traces[trace] = _Trace(np.append(had[start], has[start:stop]), lost[start:stop])
                first, last, best = traces[trace].window(seed - start, taken[start:stop])
                first, last = start + first, start + last
            seen[first : last + 1] = True
            if best >= 0.9 * least:
                taken[first : last + 1] = True
                yield (first, last), first + int(lost[first : last + 1].round(12).argmax())
            else:
                seen[seed] = True


def likely(posterior: Posterior, needs: Needs) -> Likely:
    """Return the likely changes."""
    axioms, spans, _, lapses = needs
    variables = posterior.diagram.model.chains[-1] + 1
    # If one of n things surely changed, nearly all of that is in those with a twentieth of 1/n.
    least = 0.05 / variables if spans else LIKELY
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
    return Likely(changes, rivalries, scattered, lapsed, *marginals)


def _scattered(posterior: Posterior, axioms: int, named: list[int]) -> Iterator[tuple[Ints, float]]:
    """Yield the variables that likely changed and changed back, though at no likely time."""
    model = posterior.diagram.model
    chains = model.chains[np.maximum(model.defaults.before, model.defaults.after)[:axioms]]
    expected = np.bincount(chains, posterior.default_marginals[:axioms])
    expected[chains[named]] = 0
    for chain in (expected > 1).nonzero()[0]:
        defaults = (chains == chain).nonzero()[0]
        if (probability := 1 - posterior.none_of(defaults)) > 0.5:
            yield defaults, probability


def _with_next_value(posterior: Posterior, found: Found) -> Found:
    model = posterior.diagram.model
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
    if math.fsum(own.probability for own in unlikely) < SURE:
        return
    unlikely.sort(key=lambda own: -round(own.probability, 12))
    firsts, lasts = np.array([own.window for own in unlikely]).T
    chances = np.array([own.probability for own in unlikely])
    starts, ends = spans[0, firsts], spans[1, lasts]
    values = posterior.diagram.model.defaults.values[firsts]
    waiting = np.ones(len(unlikely), np.bool_)
    for kinds, leader in product((values, 0 * values), range(len(unlikely))):
        if not waiting[leader]:
            continue
        overlapping = (starts < ends[leader]) & (ends > starts[leader])
        group = (waiting & overlapping & (kinds == kinds[leader])).nonzero()[0]
        if chances[group].sum() < SURE:
            continue
        waiting[group] = False
        defaults = np.concatenate([np.arange(firsts[i], lasts[i] + 1) for i in group])
        if (probability := 1 - posterior.none_of(defaults)) >= SURE:
            listed = [_with_next_value(posterior, unlikely[i]) for i in group[:_RIVALS]]
            yield Rivalry(listed, len(group), probability)
