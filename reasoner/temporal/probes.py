"""Which name to read next: the one whose reading would say the most about the state."""

import math
from collections.abc import Mapping
from functools import cache

import numpy as np

from grammar import InputError
from grammar.syntax import ATOM
from reasoner.arrays import Floats
from reasoner.engine.posterior import Posterior
from reasoner.engine.sums import Exact, Sums
from reasoner.model import noise
from reasoner.model.formulas import Numbered
from reasoner.model.grounding import Grounding
from reasoner.model.model import TRUE, Unsatisfiable
from reasoner.model.scenario import Scenario
from reasoner.model.segments import SUMMED
from reasoner.results.base import greatest
from reasoner.results.durations import Probe, Probes
from reasoner.run import checkpoint
from reasoner.temporal.histories import Histories
from reasoner.temporal.marginals import Asking

_STATES = 2**12  # Of a definition's variables, up to which it is read off their joint distribution.


def next_probe(grounding: Grounding, exact: Exact) -> Probes:
    """Rank the names at the time of the scenario's query, or else one step after its last."""
    scenario, clock, symbols = (
        grounding.scenario,
        grounding.scenario.clock,
        grounding.scenario.symbols,
    )
    time = scenario.queries[0].times().item() if scenario.queries else clock.last + 1
    if not 0 <= time < 2**63:
        raise InputError("that time is outside the time scale", None, "give another `--at`")
    logged = sorted({symbols.index[own.name] for own in scenario.rows.series})
    names = scenario.chosen or logged or scenario.subjects(defined=True)
    # A gate for each of a thousand routes would tie all their links together.
    members = {own: scenario.variables_of(own) for own in names}
    for symbol, variables in members.items():
        if math.prod(len(symbols.values[own]) for own in variables) > _STATES or not variables:
            members[symbol] = [symbol]
    asking = Asking(grounding, {own: np.array([time]) for some in members.values() for own in some})
    span = max(1, max(clock.last, time) - min(clock.first, time))
    parameters = scenario.parameters if span == clock.span else scenario.dynamics.parameters(span)
    state = _State(asking, Histories(asking.grounding, SUMMED, parameters), exact)
    probes = []
    for symbol, variables in members.items():
        checkpoint("weighing the probes")
        chances = state.distribution(symbol, variables)
        value = 1 if symbols.is_boolean(symbol) else int(chances.argmax())
        bits = _information(chances, _sensor(scenario, symbol))
        figures = bits, chances.item(value), symbols.values[symbol][value], state.exact(variables)
        probes.append(Probe(symbols.names[symbol], *figures))
    return Probes(
        probes=tuple(sorted(probes, key=lambda own: (-round(own.bits, 12), own.name))),
        time=clock.moment(time),
        rates=scenario.dynamics.report(parameters),
        clock=clock,
        notices=tuple(state.histories.notices),
        drift=greatest(own.drift for own in state.posteriors),
    )


class _State:
    """The joint distribution of the names that were asked about, each at its one time."""

    def __init__(self, asking: Asking, histories: Histories, exact: Exact) -> None:
        self.histories, self.posteriors = histories, list[Posterior]()
        self._subjects = {symbol: asking.subject(histories, symbol) for symbol in asking.asked}
        wanted = np.zeros(len(histories.domains), np.bool_)
        wanted[[own.nodes.item() for own in self._subjects.values()]] = True
        self._places: dict[int, tuple[int, int]] = {}  # Each open node's posterior, and its node.
        histories.require_possible()
        for part in histories.parts:
            if not len(own := wanted[part.nodes].nonzero()[0]):
                continue
            gates = own[part.nodes[own] >= len(histories.points.times)]
            posterior = Sums(part.model, exact).posterior(histories.weights[part.entries], gates)
            if posterior is None:
                raise histories.too_wide(part, exact)
            if posterior.log_total == -math.inf:
                raise Unsatisfiable
            self._places |= {part.nodes.item(i): (len(self.posteriors), i) for i in own.tolist()}
            self.posteriors.append(posterior)
        self._all_of = cache(lambda i, literals: self.posteriors[i].all_of(literals))

    def exact(self, symbols: list[int]) -> bool:
        """Tell whether the figures of these are."""
        places = (self._places.get(self._subjects[own].nodes.item()) for own in symbols)
        return all(self.posteriors[own[0]].drift is None for own in places if own)

    def chance(self, values: Mapping[int, int]) -> float:
        """Return the probability that some names all have these values."""
        by_part: dict[int, list[tuple[int, int]]] = {}
        for symbol, value in values.items():
            _, nodes, masks = self._subjects[symbol]
            mask = 1 << value if masks is None else masks.item() if value else ~masks.item()
            if place := self._places.get(nodes.item()):
                by_part.setdefault(place[0], []).append((place[1], mask))
            elif not mask & self.histories.domains[nodes.item()]:
                return 0.0
        return float(math.prod(self._all_of(i, tuple(own)) for i, own in by_part.items()))

    def distribution(self, symbol: int, variables: list[int]) -> Floats:
        """Return that of a name, by way of these variables."""
        symbols, formulas = self.histories.scenario.symbols, self.histories.scenario.formulas
        if variables == [symbol]:
            return np.array([self.chance({symbol: x}) for x in range(len(symbols.values[symbol]))])
        states = formulas.states(variables)
        true = formulas.truth(Numbered((ATOM,), (symbols.within(symbol, TRUE),)), states)
        side = bool(true.mean() <= 0.5)  # The one with fewer states.
        rows = np.stack(list(states.values()), axis=1)[true == side].tolist()
        chance = min(1.0, math.fsum(self.chance(dict(zip(variables, row))) for row in rows))
        return np.array([1 - chance, chance] if side else [chance, 1 - chance])


def _sensor(scenario: Scenario, symbol: int) -> noise.Sensor:
    name, size = scenario.symbols.names[symbol], len(scenario.symbols.values[symbol])
    if name in scenario.rows.noisy:
        return scenario.parameters.sensors[scenario.rows.noisy[name][0]]
    return noise.sensor(name, noise.statements_for(scenario.rates.tiers(symbol), size))


def _information(chances: Floats, sensor: noise.Sensor) -> float:
    """Return the mutual information of a value and its reading, in bits.

    >>> round(_information(np.array([0.5, 0.5]), (0.89, 0.89)), 2)
    0.5
    """
    likelihoods = np.exp([noise.log_likelihoods(sensor, x) for x in range(len(sensor))])
    joint = likelihoods * chances
    ratios = likelihoods / np.maximum(joint.sum(axis=1, keepdims=True), 1e-300)
    return max(0.0, float(joint[joint > 0] @ np.log2(ratios[joint > 0])))
