"""The numbers that are to be fitted, as one vector of logarithms or log-odds."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np

from grammar.syntax import EVERY, Pattern, Rate
from reasoner.arrays import Floats
from reasoner.model.chains import Chain
from reasoner.model.dynamics import Parameters
from reasoner.model.parameters import CONDITIONAL, Given, Pair, pairs
from reasoner.model.scenario import Scenario

_FARTHEST = 80.0  # No logarithm or log-odds goes past this.


class Unknown(NamedTuple):
    """One number of one variable or sensor."""

    kind: Literal["arrow", "prior", "reliability"]
    owner: int
    which: Pair
    """The arrow, or twice the value."""


class Unknowns:
    """The slots that say `?`, or if `everything`, all that `fit` is free to move.

    Names under one pattern share an unknown, as do a sensor's values under one statement.
    """

    def __init__(self, scenario: Scenario, everything: bool) -> None:
        self._scenario, self._continuous = scenario, scenario.clock.continuous
        found = [*self._of_chains(everything), *self._of_sensors()]
        numbers: dict[Hashable, int] = {}
        self.slots = [slot for slot, _ in found]
        self.numbers = np.array(
            [numbers.setdefault(key, len(numbers)) for _, key in found], np.int64
        )
        """The unknown of each slot."""
        self.count = len(numbers)
        self.capped = False
        """A Boolean's two rates are kept from adding up to more than 1."""

    def _of_chains(self, everything: bool) -> Iterator[tuple[Unknown, Hashable]]:
        def movable(statement: Rate | None) -> bool:
            if statement is None:
                return everything
            intensity = self._continuous and statement.parameter == "eps"
            forbids = statement.number == 0 or (statement.number == 1 and not intensity)
            return statement.number is None or (
                everything and statement.subject == EVERY and not forbids
            )

        for variable, given in self._scenario.dynamics.given.items():
            if given.transient:
                free = [x for x in range(len(given.values)) if movable(given.priors.get(x))]
                if given.values[0] is False:
                    free = [1] * movable(given.priors.get(1))
                elif free:
                    del free[0]  # It gets what the others leave.
                yield from (
                    (slot, slot) for slot in (Unknown("prior", variable, (x, x)) for x in free)
                )
                continue
            asked = [own.statement for own in given.arrows.values() if own.rate is None]
            for arrow in pairs(len(given.values)):
                slot, own = Unknown("arrow", variable, arrow), given.arrows.get(arrow)
                # A `?` for one direction of a Boolean is for the other too, unless that is given.
                other = asked[0] if asked and given.values[0] is False else None
                statement = own.statement if own else other
                if movable(statement) and not (own and own.implied):
                    yield slot, _shared(statement, slot, tuple(given.values[x] for x in arrow))
            for i, (arrow, rate, condition, statement, _) in enumerate(given.conditional):
                if rate is None:
                    slot, values = Unknown("arrow", variable, (CONDITIONAL, i)), given.values
                    yield slot, _shared(statement, slot, *map(values.__getitem__, arrow), condition)

    def _of_sensors(self) -> Iterator[tuple[Unknown, Hashable]]:
        for name, (sensor, statements) in self._scenario.rows.noisy.items():
            for value, statement in enumerate(statements):
                if statement and statement.number is None:
                    slot = Unknown("reliability", sensor, (value, value))
                    truth = statement.source
                    yield slot, _shared(statement, (name, truth), truth, "reliability")

    def values(self, position: Floats) -> dict[tuple[str, int], dict[Pair, float]]:
        """Return the rates and probabilities of each variable and sensor, given each slot's log."""
        odds: dict[tuple[str, int], dict[Pair, float]] = defaultdict(dict)
        for slot, own in zip(self.slots, np.exp(position.clip(-_FARTHEST, _FARTHEST)).tolist()):
            odds[slot.kind, slot.owner][slot.which] = own
        given = self._scenario.dynamics.given
        for (kind, owner), own in odds.items():
            if kind == "reliability":
                odds[kind, owner] = self._reliabilities(owner, own)
            elif kind == "prior":
                left = 1 - sum(
                    r.number or 0 for x, r in given[owner].priors.items() if (x, x) not in own
                )
                odds[kind, owner] = {
                    which: left * x / (1 + sum(own.values())) for which, x in own.items()
                }
            elif not self._continuous:
                plain = {arrow: x for arrow, x in own.items() if arrow[0] != CONDITIONAL}
                odds[kind, owner] = _conditional(given[owner], own)
                odds[kind, owner] |= self._probabilities(given[owner], plain)
        return odds

    def _reliabilities(self, sensor: int, odds: Mapping[Pair, float]) -> dict[Pair, float]:
        """Keep a Boolean's rows from being wrong more often than right."""
        given = self._scenario.parameters.sensors[sensor]
        own = {which: x / (1 + x) for which, x in odds.items()}
        lacking = 1 - sum(own.get((x, x), figure) for x, figure in enumerate(given))
        raised = max(0, lacking) / len(own) if len(given) == 2 else 0
        return {which: figure + raised for which, figure in own.items()}

    def _probabilities(self, given: Given, odds: Mapping[Pair, float]) -> dict[Pair, float]:
        """Share out what the fixed arrows leave of each value's one step."""
        left, totals = [1.0] * len(given.values), [1.0] * len(given.values)
        for arrow, stated in given.arrows.items():
            left[arrow[0]] -= 0 if arrow in odds else stated.rate or 0
        for (source, _), own in odds.items():
            totals[source] += own
        rates = {
            arrow: max(0, left[arrow[0]]) * own / totals[arrow[0]] for arrow, own in odds.items()
        }
        excess = sum(rates.values()) if self.capped and len(rates) == len(left) == 2 else 1
        return {arrow: rate / max(1, excess) for arrow, rate in rates.items()}

    def parameters(self, position: Floats) -> Parameters:
        """Return the chains and the sensors, given each slot's log."""
        scenario = self._scenario
        chains, sensors = dict(scenario.parameters.chains), list(scenario.parameters.sensors)
        for (kind, owner), own in self.values(position).items():
            if kind == "reliability":
                sensors[owner] = tuple(own.get((x, x), old) for x, old in enumerate(sensors[owner]))
            else:
                chains[owner] = self.chain(kind, owner, own)
        return Parameters(chains, sensors)

    def chain(self, kind: str, variable: int, own: Mapping[Pair, float]) -> Chain:
        """Return a variable's chain with these numbers."""
        dynamics = self._scenario.dynamics
        given = dynamics.given[variable]
        if kind == "prior":
            return given.drawn({x: p for (x, _), p in own.items()})
        given = given._replace(
            arrows={a: stated for a, stated in given.arrows.items() if a not in own}
        )
        return given.chain(self._scenario.clock.span, {**dynamics.learnt.get(variable, {}), **own})

    def start(self, gaps: Mapping[int, float]) -> Floats:
        """Return unknowns at which change is rare between two looks, and the likelihood steep."""
        sizes = {v: len(given.values) for v, given in self._scenario.dynamics.given.items()}
        logs = [
            math.log(0.02 / gaps.get(owner, 1) / (sizes[owner] - 1))
            if kind == "arrow"
            else math.log(9)
            if kind == "reliability"
            else 0
            for kind, owner, _ in self.slots
        ]
        means: Floats = np.bincount(self.numbers, logs, self.count) / np.bincount(
            self.numbers, minlength=self.count
        )
        return means


def _conditional(given: Given, odds: Mapping[Pair, float]) -> dict[Pair, float]:
    """Share a value's one step among the arrows that leave it under one condition."""
    kinds = {
        (source, i): (given.conditional[i].arrow[0], given.conditional[i].condition)
        for source, i in odds
        if source == CONDITIONAL
    }
    return {
        key: odds[key] / (1 + sum(odds[other] for other in kinds if kinds[other] == kind))
        for key, kind in kinds.items()
    }


def _shared(statement: Rate | None, own: Hashable, *what: Hashable) -> Hashable:
    subject = statement and statement.subject
    return (subject, *what) if isinstance(subject, Pattern) and subject != EVERY else own
