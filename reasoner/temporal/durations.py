"""How long each name had each value: the expectation, and a range from histories drawn at random.

A variable that follows its own chain is summed link by link. Any other name has its probability
worked out at enough further times to sum it by quadrature.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from grammar.times import SECOND
from reasoner.arrays import Floats, Ints, stack, take, tally, unique
from reasoner.clock import Length
from reasoner.engine.sums import Exact
from reasoner.errors import Timeout
from reasoner.model.grounding import Grounding
from reasoner.model.network import Network
from reasoner.model.segments import SUMMED
from reasoner.results.base import greatest
from reasoner.results.durations import RANGE, Duration, Durations
from reasoner.run import checkpoint
from reasoner.temporal.histories import Histories
from reasoner.temporal.marginals import Asking, Marginals, Subject
from reasoner.temporal.occupancy import Bridges
from reasoner.temporal.periods import boundaries
from reasoner.temporal.quadrature import rule

_DRAWS = 200, 2000  # The fewest and the most,
_VALUES = 2**27  # and how many values of nodes that may come to.
_POINTS = 2**17  # Added for quadratures, past which the further names get a model of their own.
_CHUNK = 2**20  # Values that are gone through at once.
_RARE = 0.02  # The chance of a round trip, below which the draws that have one are picked at once.
_SLIGHT = 1e-3  # The share of its period, up to which a sure change's link is not drawn by itself.
_HELD, _EVEN = range(2)  # The kinds of `Bridges.plain`.


class _Links(NamedTuple):
    """The stretches between a subject's times."""

    periods: Ints
    gaps: Ints
    kinds: Ints
    """The row of each among some bridges."""


def durations(grounding: Grounding, by: Length | None, exact: Exact) -> Durations:
    """Return the time in each value, for each name and period."""
    scenario, clock = grounding.scenario, grounding.scenario.clock
    symbols = scenario.subjects()
    ends = boundaries(clock, by, len(symbols))
    asked, weights = _times(grounding, symbols, ends)
    rows, drifts, notices = list[Duration](), [], dict[str, None]()
    added = [len(weights.get(own, ())) * len(scenario.variables_of(own)) for own in symbols]
    cuts = np.flatnonzero(np.diff(np.cumsum(added) // _POINTS)) + 1
    for start, stop in pairwise([0, *cuts.tolist(), len(symbols)]):
        asking = Asking(grounding, {own: asked[own] for own in symbols[start:stop]})
        histories = Histories(asking.grounding, SUMMED)
        found, drift = _add_up(asking, histories, weights, ends, exact)
        rows += found
        drifts.append(drift)
        notices.update(dict.fromkeys(histories.notices))
    return Durations(
        durations=tuple(rows),
        rates=scenario.dynamics.report(scenario.parameters),
        clock=clock,
        notices=tuple(notices),
        drift=greatest(drifts),
    )


def _add_up(
    asking: Asking, histories: Histories, weights: Mapping[int, Floats], ends: Ints, exact: Exact
) -> tuple[list[Duration], float | None]:
    """Return those of the names that are asked for, and their drift."""
    scenario, clock = histories.scenario, histories.scenario.clock
    subjects = {symbol: asking.subject(histories, symbol) for symbol in asking.asked}
    for variable in subjects.keys() - weights.keys():  # Other names may have given it more points.
        own = np.arange(subjects[variable].nodes[0], subjects[variable].nodes[-1] + 1)
        subjects[variable] = Subject(histories.points.times[own], own, None)
    draws = int(np.clip(_VALUES // (1 + len(histories.model.linked)), *_DRAWS))
    nodes = np.concatenate([ends[:0], *(own.nodes for own in subjects.values())])
    found = Marginals(histories, exact, nodes, draws)
    if found.timed_out:
        raise Timeout
    plain = {symbol: own for symbol, own in subjects.items() if symbol not in weights}
    bridged = dict(_bridges(histories, plain)) if clock.last > clock.first else {}
    rows, rng = list[Duration](), np.random.default_rng(0)
    for symbol, subject in subjects.items() if clock.last > clock.first else ():
        checkpoint("adding up the durations")
        size, gaps = len(scenario.symbols.values[symbol]), np.diff(subject.times)
        periods = ends.searchsorted(subject.times[:-1], "right") - 1
        if symbol in bridged:
            bridges, kinds = bridged[symbol]
            pairs, means = found.pairs(subject.nodes), bridges.means.swapaxes(0, 1)
            shares = [np.einsum("nab,nab->n", pairs, own[kinds]) for own in means]
            each = np.stack(shares, axis=1) * gaps[:, None]
        else:
            bridges = Bridges.plain(size)
            kinds = np.where((gaps > 1) | clock.continuous, _EVEN, _HELD)
            chances = found.of(subject)
            each = chances[:-1] * weights[symbol][:-1, None]
            if clock.continuous:  # The trapezoid rule turns a sum over steps into an integral.
                each += np.diff(chances, axis=0) / 2
        expected = np.stack([tally(periods, own, len(ends) - 1) for own in each.T], axis=1)
        totals = _drawn(found, subject, _Links(periods, gaps, kinds), bridges, rng)
        is_exact = bool(found.exact[subject.nodes].all())
        rows += _rows(histories, symbol, ends, expected, totals, is_exact)
    return rows, found.drift


def _times(
    grounding: Grounding, symbols: list[int], ends: Ints
) -> tuple[dict[int, Ints], dict[int, Floats]]:
    """Return each name's times, and their weights if it is summed by quadrature."""
    scenario, chains = grounding.scenario, grounding.scenario.parameters.chains
    network = Network(grounding, chains, SUMMED)
    points = network.points
    moving = points.joint & ~network.frozen()
    grouped = set(unique(points.variables[moving]).tolist()) | scenario.dependent
    times, weights = {}, {}
    for symbol in symbols:
        variables = set(scenario.variables_of(symbol))
        relevant = unique(np.append(points.times_of(sorted(variables)), ends))
        times[symbol] = relevant[(ends[0] <= relevant) & (relevant <= ends[-1])]
        if symbol >= scenario.symbols.variables or symbol in grouped:
            swaying = variables if variables.isdisjoint(grouped) else variables | grouped
            pace = sum(chains[own].pace for own in swaying if own in chains)
            times[symbol], weights[symbol] = rule(times[symbol], pace)
    return times, weights


def _bridges(
    histories: Histories, subjects: Mapping[int, Subject]
) -> Iterator[tuple[int, tuple[Bridges, Ints]]]:
    """Yield each variable's bridges, which those with one chain share, and each link's kind."""
    alike, frozen = defaultdict(list), histories.network.frozen() | histories.points.held
    for variable in subjects:
        alike[histories.parameters.chains[variable]].append(variable)
    for chain, variables in alike.items():
        gaps = {variable: np.diff(subjects[variable].times) for variable in variables}
        held = {own: frozen[subjects[own].nodes[1:]] for own in variables}
        known = unique(np.concatenate([gaps[own][~held[own]] for own in variables]))
        bridges = Bridges.plain(len(chain.prior))
        if len(known):
            free = Bridges.of(chain, known, histories.scenario.clock.continuous)
            bridges = stack([bridges, free])
        for own in variables:
            kinds = np.where(held[own], _HELD, _EVEN + 1 + known.searchsorted(gaps[own]))
            yield own, (bridges, kinds)


def _drawn(
    found: Marginals, subject: Subject, links: _Links, bridges: Bridges, rng: "np.random.Generator"
) -> Floats:
    """Return the time in each value, by period and value, in each of the histories drawn."""
    nodes, (periods, gaps, kinds), size = subject.nodes, links, bridges.calm.shape[1]
    usual = subject.values(found.usual[nodes, None])[:, 0].astype(np.int64)
    draws = found.drawn(nodes[:0]).shape[1]
    totals = np.zeros((periods[-1] + 1, size, draws))

    def change(rows: Ints, columns: Ints, before: Ints, after: Ints) -> None:
        """Correct the links on which the value before did not simply stay."""
        for value in range(size):
            shares = bridges.draw(kinds[rows], value, before, after, rng) - (before == value)
            np.add.at(totals[:, value], (periods[rows], columns), shares * gaps[rows])

    varied, trips = found.varies(nodes), 1 - bridges.calm[kinds, usual[:-1]]
    fixed, stays = ~(varied[:-1] | varied[1:]), usual[:-1] == usual[1:]
    slight = fixed & ~stays & (gaps <= _SLIGHT * np.bincount(periods, gaps)[periods])
    if len(rows := slight.nonzero()[0]):
        ends = usual[rows], usual[rows + 1]
        means, variances = _summed(take(links, rows), *ends, bridges, len(totals))
        totals += rng.normal(means, variances**0.5, totals.shape)
    idle = fixed & stays & (trips <= _RARE)
    busy, quiet = ~(slight | idle), idle.nonzero()[0]
    steady = tally(periods[quiet] * size + usual[quiet], gaps[quiet] * 1.0, len(totals) * size)
    totals += steady.reshape(-1, size, 1)
    rows = quiet.repeat(rng.binomial(draws, trips[quiet]))
    change(rows, rng.integers(draws, size=len(rows)), usual[rows], usual[rows])
    for own in np.array_split(busy.nonzero()[0], 1 + int(busy.sum()) * draws // _CHUNK):
        checkpoint()
        before, after = (subject.values(found.drawn(nodes[i]), i) for i in (own, own + 1))
        cells = (periods[own, None] * size + before) * draws + np.arange(draws)
        totals += tally(cells, gaps[own].repeat(draws) * 1.0, totals.size).reshape(totals.shape)
        tripped = rng.random(before.shape) >= bridges.calm[kinds[own, None], before]
        at = ((before != after) | tripped).nonzero()
        change(own[at[0]], at[1], before[at].astype(np.int64), after[at].astype(np.int64))
    return totals


def _summed(links: _Links, before: Ints, after: Ints, bridges: Bridges, periods: int) -> Floats:
    """Return the mean and the variance of the time in each value on some links, by period.

    An event log has a very short link for each row, and their sum is as good as normal.
    """
    sums, gaps = np.zeros((2, periods, bridges.calm.shape[1])), links.gaps[:, None] * 1.0
    np.add.at(sums[0], links.periods, bridges.means[links.kinds, :, before, after] * gaps)
    np.add.at(sums[1], links.periods, bridges.variances[links.kinds, :, before, after] * gaps**2)
    return sums[..., None]


def _rows(
    histories: Histories, symbol: int, ends: Ints, expected: Floats, totals: Floats, exact: bool
) -> Iterator[Duration]:
    symbols, clock = histories.scenario.symbols, histories.scenario.clock
    lengths, scale = np.diff(ends)[:, None], clock.step / SECOND if clock.continuous else 1
    low, high = np.quantile(totals, [(1 - RANGE) / 2, (1 + RANGE) / 2], axis=2)
    if not clock.continuous:
        low, high = low.round(), high.round()
    figures = np.stack([expected, np.minimum(low, expected), np.maximum(high, expected)], axis=2)
    figures = figures.clip(0, lengths[..., None])
    shares, moments = figures[..., 0] / lengths, list(map(clock.moment, ends.tolist()))
    for x, value in enumerate(symbols.values[symbol]):
        for i, (mean, least, most) in enumerate((figures[:, x] * scale).tolist()):
            name, start, end = symbols.names[symbol], moments[i], moments[i + 1]
            yield Duration(name, value, start, end, mean, least, most, shares.item(i, x), exact)
