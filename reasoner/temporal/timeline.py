"""Each name's probability at each of its relevant times, or on a grid, from one pass."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import compress

import numpy as np

from reasoner.arrays import NO_INTS, Bools, Floats, Ints, groups, ranges, unique
from reasoner.clock import Length
from reasoner.engine.rules import Extensions
from reasoner.engine.sums import Exact
from reasoner.errors import LimitError
from reasoner.model.grounding import Grounding
from reasoner.model.network import Network
from reasoner.model.segments import SUMMED, WRITTEN, Detail
from reasoner.results.histories import Distribution, Marginal, Timeline
from reasoner.temporal.histories import Histories, extend
from reasoner.temporal.marginals import Asking, Marginals, Subject, distributions
from reasoner.temporal.periods import grid

LISTED = 1000
"""The steps up to which an interval is listed step by step."""


def timeline(
    grounding: Grounding,
    every: Length | None,
    limit: int | None,
    extensions: Extensions | None,
    exact: Exact,
) -> Timeline:
    """Return the probabilities, less those of any parts that the deadline cuts off."""
    scenario = grounding.scenario
    if extensions:
        return _under_extension(grounding, every, limit, extensions)
    listing = not every and any(
        SUMMED.written < own.end - own.start <= LISTED for own in grounding.intervals
    )
    if listing:
        with suppress(LimitError):
            return _timeline(grounding, every, Detail(LISTED, 1), exact)
        scenario.notices.append("the intervals have too many steps to list, so only their ends are")
    return _timeline(grounding, every, SUMMED, exact)


def _timeline(grounding: Grounding, every: Length | None, detail: Detail, exact: Exact) -> Timeline:
    asking = _asking(grounding, every, detail)
    histories = Histories(asking.grounding, detail, apart=exact is not False)
    subjects = _subjects(asking, histories)
    wanted = _nodes(subjects) if grounding.scenario.chosen else None
    found = Marginals(histories, exact, wanted)
    result = _named(histories, subjects, found.chances, found.exact)
    return replace(result, timed_out=found.timed_out, drift=found.drift)


def _under_extension(
    grounding: Grounding, every: Length | None, limit: int | None, extensions: Extensions
) -> Timeline:
    histories = extend(grounding, extensions)
    histories.require_possible()
    program = histories.program
    asking = _asking(program.grounding, every, WRITTEN)
    if asking.asked:
        histories = program.asked(asking.grounding, asking.first, histories.parameters)
    subjects = _subjects(asking, histories)
    nodes, sizes = unique(_nodes(subjects)), histories.unsimplified.nodes.sizes
    chances = histories.forced_marginals()
    found = np.concatenate([np.zeros(0), *histories.marginals(nodes, limit)])
    chances[ranges(histories.starts[nodes], sizes[nodes])] = found
    return _named(histories, subjects, chances, np.ones(len(sizes), np.bool_))


def _asking(grounding: Grounding, every: Length | None, detail: Detail) -> Asking:
    """Add the grid. Without one, a defined name gets the relevant times of its variables."""
    scenario = grounding.scenario
    if every is not None:
        symbols = scenario.subjects()
        return Asking(grounding, dict.fromkeys(symbols, grid(scenario.clock, every, len(symbols))))
    defined = [own for own in scenario.chosen if own >= scenario.symbols.variables]
    if not defined:
        return Asking(grounding, {})
    points = Network(grounding, scenario.parameters.chains, detail).points
    return Asking(grounding, {own: points.times_of(scenario.variables_of(own)) for own in defined})


def _subjects(asking: Asking, histories: Histories) -> dict[int, Subject]:
    points, chosen = histories.points, histories.scenario.chosen
    own = {
        variable: Subject(points.times[rows], rows, None)
        for variable, rows in groups(points.variables)
        if not histories.hidden[rows[0]]
    }
    own |= {symbol: asking.subject(histories, symbol) for symbol in asking.asked}
    return {s: own.get(s, Subject(NO_INTS, NO_INTS, None)) for s in chosen} if chosen else own


def _nodes(subjects: Mapping[int, Subject]) -> Ints:
    return np.concatenate([NO_INTS, *(own.nodes for own in subjects.values())])


def _named(
    histories: Histories, subjects: Mapping[int, Subject], chances: Floats, exact: Bools
) -> Timeline:
    scenario, starts = histories.scenario, histories.starts
    fluents: dict[str, tuple[Marginal, ...] | tuple[Distribution, ...]] = {}
    approximate = {}
    for symbol, subject in subjects.items():
        name, values = scenario.symbols.names[symbol], scenario.symbols.values[symbol]
        rows = distributions(chances, starts, subject)
        known = ~np.isnan(rows[:, 0])
        moments = list(map(scenario.clock.moment, subject.times[known].tolist()))
        if scenario.symbols.is_boolean(symbol):
            fluents[name] = tuple(map(Marginal, moments, rows[known, -1].tolist()))
        else:
            each = [dict(zip(map(str, values), row)) for row in rows[known].tolist()]
            fluents[name] = tuple(map(Distribution, moments, each))
        if not (own := exact[subject.nodes[known]]).all():
            approximate[name] = frozenset(compress(moments, ~own))
    return Timeline(
        fluents=fluents,
        approximate=approximate,
        rates=scenario.dynamics.report(histories.parameters),
        clock=scenario.clock,
        notices=tuple(histories.notices),
        extended=histories.extended,
    )
