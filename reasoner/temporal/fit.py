"""Find the rates and reliabilities under which the observations are likeliest.

A chain is taken to be stationary unless its prior is given.
"""

import random

import numpy as np

from reasoner.arrays import Floats, groups
from reasoner.engine.sums import Exact
from reasoner.model.dynamics import Parameters
from reasoner.model.grounding import Grounding
from reasoner.model.parameters import CONDITIONAL, Pair, pairs
from reasoner.results.histories import Fit, Source
from reasoner.temporal.ascent import Summit, climb
from reasoner.temporal.likelihood import Likelihood
from reasoner.temporal.objective import Objective
from reasoner.temporal.unknowns import Unknowns

_STARTS = 4  # More of them, where variables are interchangeable.
_CLEARLY = 4.0  # The gain in log-likelihood for which a variable may change at most steps.
_ROUNDS = 20  # Of choosing the histories to sum,
_GAIN = 0.1  # until a climb adds less than this to the log-likelihood.
_UNSEEN = 0.01  # Changes expected in all, below which one counts as never seen.


class Fitter:
    """Maximises the likelihood over some unknowns."""

    def __init__(self, likelihood: Likelihood, unknowns: Unknowns) -> None:
        self._likelihood, self._unknowns = likelihood, unknowns
        self._scenario = likelihood.histories.scenario
        self._objective = Objective(likelihood, unknowns)
        self.bounded: set[tuple[int, Pair]] = set()
        """The arrows that were never taken."""
        self.notices: list[str] = []
        self.drift: float | None = None

    def run(self) -> tuple[float, dict[tuple[str, int], dict[Pair, float]], Parameters]:
        """Return the log-likelihood at the maximum, the numbers fitted, and all parameters."""
        unknowns, points = self._unknowns, self._likelihood.histories.points
        gaps = {
            variable: (points.times[rows[-1]] - points.times[rows[0]] + 1.0) / max(1, len(rows) - 1)
            for variable, rows in groups(points.variables)
        }
        start = unknowns.start(gaps)
        best = self._highest(start)
        if self._restless(best):
            unknowns.capped = True
            calm = self._highest(start)
            unknowns.capped = calm.value > best.value - _CLEARLY
            best = calm if unknowns.capped else best
        best = self._refocused(best)
        if not best.settled:
            self.notices.append("the search stopped before the likelihood had settled")
        position = best.position[unknowns.numbers]
        values, parameters = unknowns.values(position), unknowns.parameters(position)
        self._bound(values, parameters)
        chains = dict(parameters.chains)
        chains.update({v: unknowns.chain("arrow", v, values["arrow", v]) for v, _ in self.bounded})
        return best.value, values, parameters._replace(chains=chains)

    def _refocused(self, best: Summit) -> Summit:
        """Where only the likely histories are summed, choose them anew until the summit stays."""
        unknowns = self._unknowns
        for _ in range(_ROUNDS * self._likelihood.approximate):
            parameters = unknowns.parameters(best.position[unknowns.numbers])
            self._likelihood.focus(parameters, rough=True)
            before, best = best, climb(self._objective, best.position)
            if best.value - self._objective(before.position)[0] < _GAIN:
                break
        if self._likelihood.approximate:
            self.drift = self._likelihood.focus(
                unknowns.parameters(best.position[unknowns.numbers])
            )
            best = climb(self._objective, best.position)
        return best

    def _highest(self, start: Floats) -> Summit:
        """Climb, and from other points too if two variables end up alike, as twins would."""
        best, rng = climb(self._objective, start), random.Random(0)
        moved = {variable for kind, variable, _ in self._unknowns.slots if kind != "reliability"}
        owners = {
            self._unknowns.numbers.item(i): s.owner for i, s in enumerate(self._unknowns.slots)
        }
        chains = self._unknowns.parameters(best.position[self._unknowns.numbers]).chains
        histories, twins = self._likelihood.histories, False
        for part in histories.parts:
            points = part.nodes[part.nodes < len(histories.points.times)]
            own = moved.intersection(histories.points.variables[points].tolist(), owners.values())
            rounded = {
                tuple(f"{x:.4g}" for row in (chains[v].prior, *chains[v].rates) for x in row)
                for v in own
            }
            twins |= len(rounded) < len(own)
        for _ in range(_STARTS * twins):
            other = climb(self._objective, start + [rng.gauss(0, 2) for _ in start])
            best = other if other.value > best.value + 1e-6 else best
        return best

    def _restless(self, summit: Summit) -> bool:
        """Tell whether some Boolean's two fitted rates add up to over 1, on integer time."""
        values = self._unknowns.values(summit.position[self._unknowns.numbers])
        given = self._scenario.dynamics.given
        return not self._scenario.clock.continuous and any(
            kind == "arrow"
            and len(given[owner].values) == 2
            and own.get((0, 1), 0) + own.get((1, 0), 0) > 1
            for (kind, owner), own in values.items()
        )

    def _bound(
        self, values: dict[tuple[str, int], dict[Pair, float]], parameters: Parameters
    ) -> None:
        """Give half a change to each arrow never taken, since a rate of 0 would forbid it."""
        unknowns, clock = self._unknowns, self._scenario.clock
        tallies = self._likelihood.tallies(self._likelihood.expect(parameters)[1])
        spent, changes, looks = np.zeros((3, unknowns.count))
        arrows = [
            (n, s) for n, s in zip(unknowns.numbers.tolist(), unknowns.slots) if s.kind == "arrow"
        ]
        for number, (_, variable, arrow) in arrows:
            looks[number] += len(self._likelihood.histories.points.of(variable))
            if arrow[0] == CONDITIONAL:  # How long its condition held is not known, so take it all.
                spent[number] += clock.span
                changes[number] += clock.span * values["arrow", variable][arrow]
            elif variable in tallies:
                spent[number] += (own := tallies[variable].spent[arrow[0]])
                # Among more values, a change between two points may have gone by way of others.
                seen = tallies[variable].taken[arrow] * (len(tallies[variable].spent) == 2)
                changes[number] += max(seen, own * values["arrow", variable][arrow])
        for number, (_, variable, arrow) in arrows:
            if changes[number] < _UNSEEN:
                steps = spent.item(number)
                if clock.continuous and steps < 1:
                    # How long a step happens to be must not set a rate. A value that n looks never
                    # saw is left so soon that it has Jeffreys' share of the time, 1 in 2n + 2.
                    steps = (clock.span + 1) / (2 * looks[number] + 1) - 1
                others = len(parameters.chains[variable].prior) - 1
                values["arrow", variable][arrow] = 0.5 / (steps + 1) / others
                self.bounded.add((variable, arrow))


def fit(grounding: Grounding, exact: Exact) -> Fit:
    """Fit each `?`, and each rate that has no statement of its own and forbids nothing."""
    scenario, likelihood = grounding.scenario, Likelihood(grounding, exact)
    fitter = Fitter(likelihood, Unknowns(scenario, everything=True))
    log_likelihood, values, parameters = fitter.run()
    symbols, fluents = scenario.symbols, {}
    for variable in np.unique(
        likelihood.histories.points.variables[~likelihood.histories.hidden]
    ).tolist():
        arrows = values.get(("arrow", variable), {})
        sources: dict[tuple[int, int], Source] = dict.fromkeys(arrows, "fitted")
        name, given = symbols.names[variable], scenario.dynamics.given[variable]
        rates = given.report(name, parameters.chains[variable], sources)
        slots = pairs(len(given.values)) + [(CONDITIONAL, i) for i in range(len(given.conditional))]
        keys = {slot: arrow.key for slot, arrow in zip(slots, rates.arrows) if slot in arrows}
        fluents[name] = rates._replace(
            fitted=("p",) * (("prior", variable) in values) + tuple(keys.values()),
            bounded=tuple(
                key for arrow, key in keys.items() if (variable, arrow) in fitter.bounded
            ),
        )
    return Fit(
        fluents=fluents,
        reliabilities=tuple(scenario.rows.report(parameters.sensors)),
        log_likelihood=log_likelihood,
        clock=scenario.clock,
        drift=fitter.drift,
        notices=(*likelihood.histories.notices, *fitter.notices),
    )
