"""Learn the numbers that a question needs, and that only the posterior can supply."""

import numpy as np

from reasoner.engine.sums import Exact
from reasoner.model.grounding import Grounding
from reasoner.results.base import greatest
from reasoner.temporal.likelihood import Likelihood

_ROUNDS = 100
_SETTLED = 0.005  # The relative change in every rate, below which another round changes nothing.


def learn(grounding: Grounding, exact: Exact) -> float | None:
    """Give a scenario its estimates under noise, and then the numbers for its `?`.

    Return the drift of the sums behind them, if those were approximate.
    """
    scenario, drifts = grounding.scenario, []
    scenario.require_rates()
    dynamics, names = scenario.dynamics, scenario.symbols.names
    # Rows alone do not show which changes are noise, or which an action or a rule accounts for.
    noisy = {variable for variable in dynamics.learnt if scenario.rows.are_noisy(names[variable])}
    if unclear := noisy | scenario.dependent.intersection(dynamics.learnt):
        drifts.append(_estimate(grounding, exact, unclear))
    if any(statement.number is None for statement in scenario.rates.statements):
        from reasoner.temporal.fit import Fitter
        from reasoner.temporal.unknowns import Unknowns

        fitter = Fitter(Likelihood(grounding, exact), Unknowns(scenario, everything=False))
        _, values, parameters = fitter.run()
        for (kind, variable), rates in values.items():
            if kind == "arrow":
                dynamics.learn(variable, rates, "fitted")
        dynamics.sensors[:] = parameters.sensors
        scenario.parameters = dynamics.parameters(scenario.clock.span)
        scenario.notices += fitter.notices
        drifts.append(fitter.drift)
    if (drift := greatest(drifts)) is not None:
        scenario.notices.append("the rates were learnt from approximate sums")
    return drift


def _estimate(grounding: Grounding, exact: Exact, variables: set[int]) -> float | None:
    """Count changes as they are expected to be, from low rates until they settle."""
    scenario = grounding.scenario
    dynamics, clock = scenario.dynamics, scenario.clock
    spans = {v: scenario.rows.span(scenario.symbols.names[v]) for v in variables}
    likelihood = Likelihood(grounding, exact, variables)
    for variable in variables:
        # Noise looks like two changes, so the rows' own count is far too high a start.
        low = {
            arrow: max(rate / 50, 0.5 / spans[variable] / len(dynamics.learnt[variable]))
            for arrow, rate in dynamics.learnt[variable].items()
        }
        dynamics.learn(variable, low, "estimated")
    for _ in range(_ROUNDS):
        scenario.parameters = dynamics.parameters(clock.span)
        likelihood.focus(scenario.parameters, rough=True)
        tallies, moved = likelihood.tallies(likelihood.expect(scenario.parameters)[1]), 0.0
        for variable in variables:
            rates = tallies[variable].rates(spans[variable], clock.continuous)
            old = dynamics.learnt[variable]
            new = {arrow: rates.item(arrow) for arrow in old}
            moved = max(moved, *(abs(np.log(new[arrow] / old[arrow])) for arrow in old))
            dynamics.learn(variable, new, "estimated")
        if moved < _SETTLED:
            break
    scenario.parameters = dynamics.parameters(clock.span)
    return likelihood.focus(scenario.parameters)
