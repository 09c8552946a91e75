"""Find the rates and reliabilities under which the observations are likeliest.

A chain is taken to be stationary unless its prior is given.
"""

import random
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from reasoner.arrays import Floats, Ints, groups, ranges, tally
from reasoner.engine.sums import Exact
from reasoner.model.dynamics import Parameters
from reasoner.model.grounding import Grounding
from reasoner.model.parameters import CONDITIONAL, Pair, pairs
from reasoner.results.histories import Fit, Source
from reasoner.temporal.ascent import Summit, climb
from reasoner.temporal.likelihood import Likelihood
from reasoner.temporal.unknowns import Unknowns

_NUDGE = 1e-4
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
        self._batches = list(self._independent_slots())
        self.bounded: set[tuple[int, Pair]] = set()
        """The arrows that were never taken."""
        self.notices: list[str] = []
        self.drift: float | None = None

    def _independent_slots(self) -> Iterator[tuple[Ints, Ints, Ints]]:
        """Yield slots that share no table, and so can be nudged together.

        With them come the weights that they sway, and for each of those its slot.
        """
        tables, swayed = self._likelihood.tables, defaultdict(list)
        kinds, chains = tables.kinds, self._scenario.parameters.chains
        for variable, rows in groups(kinds.variables):
            lengths = np.full(len(rows), len(chains[variable].prior) ** 2)
            swayed[False, variable].append(ranges(tables.offsets[rows], lengths))
        for sensor, _, size, _, offset in tables.readings:
            swayed[True, sensor].append(np.arange(offset, offset + size))
        colours: dict[int, int] = {}
        neighbours: dict[int, set[int]] = defaultdict(set)
        for variables, group, offsets in tables.groups():
            for variable in variables:
                swayed[False, variable] += [
                    np.arange(i, i + group.entries) for i in offsets.values()
                ]
                neighbours[variable].update(variables)
        for variable, others in neighbours.items():
            colours[variable] = min(set(range(len(others))).difference(map(colours.get, others)))
        batches, seen = defaultdict(list), defaultdict[tuple[bool, int], int](int)
        for i, (kind, owner, _) in enumerate(self._unknowns.slots):
            key = kind == "reliability", owner
            batches[seen[key], 0 if key[0] else colours.get(owner, 0)].append((i, key))
            seen[key] += 1
        for batch in batches.values():
            entries = [np.concatenate([np.zeros(0, np.int64), *swayed[key]]) for _, key in batch]
            slots = np.array([i for i, _ in batch])
            yield slots, np.concatenate(entries), slots.repeat(list(map(len, entries)))

    def _objective(self, unknowns: Floats) -> tuple[float, Floats, Floats]:
        numbers, parameters = self._unknowns.numbers, self._unknowns.parameters
        position = unknowns[numbers]
        value, reads = self._likelihood.expect(parameters(position))
        here = self._likelihood.weights(parameters(position))
        slopes, bends = np.zeros((2, self._unknowns.count))
        for slots, entries, owners in self._batches:
            nudge = np.zeros(len(position))
            nudge[slots] = _NUDGE
            up, down = (
                (self._likelihood.weights(parameters(position + own)) - here)[entries]
                * reads[entries]
                for own in (nudge, -nudge)
            )
            slopes += tally(numbers[owners], up - down, len(slopes)) / (2 * _NUDGE)
            bends -= tally(numbers[owners], up + down, len(slopes)) / _NUDGE**2
        return value, slopes, np.maximum(np.maximum(np.abs(bends), np.abs(slopes) / 2), 1e-9)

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
                changes[number] += max(
                    tallies[variable].taken[arrow], own * values["arrow", variable][arrow]
                )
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
