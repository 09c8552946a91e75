"""Changes that are undone before the next relevant time, and so show at no point."""

from collections.abc import Callable, Collection, Iterator

import numpy as np

from reasoner.arrays import Bools, Floats, Ints, distinct, groups, numbered, ranges, tally
from reasoner.engine.parts import Submodel
from reasoner.model import groups as joint
from reasoner.model.tables import HELD, LINK, Kinds, point_tables
from reasoner.results.explanations import RoundTrip
from reasoner.temporal.histories import Histories

Kept = Callable[[Ints, int], Floats]
"""Gives the chance of each of so many values at both ends of some links."""

_RESTLESS = 0.3  # Odds of a variable's round trips, past which their chances are worked out.


class RoundTrips:
    """The chance of a round trip on each link where one may be likely."""

    def __init__(self, histories: Histories) -> None:
        self._histories, self._points = histories, histories.points
        self.unseen = 0.0
        """Bounds the expected number of round trips."""
        self.restless = self._restless_links()
        """Marks the links of the variables that may well make one by their own chains."""
        self._trips = self._tied_tables()
        self._tied = np.zeros((len(self._trips), histories.tables.first_cell))
        scopes, offsets, _ = histories.model.factors
        forced = np.bincount(scopes.factors, minlength=len(offsets))[: self._tied.shape[1]] == 0
        self._tied[:, forced] = self._trips[:, offsets[forced.nonzero()[0]]]

    def _restless_links(self) -> Bools:
        histories, points, chains = self._histories, self._points, self._histories.parameters.chains
        paces = np.zeros((len(histories.scenario.symbols.names), 2))
        known = {own: [0, *sorted(map(sum, own.rates))][-2:] for own in set(chains.values())}
        paces[list(chains)] = np.reshape([known[own] for own in chains.values()], (-1, 2))
        free = points.linked & ~(points.held | points.joint | histories.hidden)
        gaps = np.diff(points.times, prepend=0)
        if not histories.scenario.clock.continuous:
            free &= gaps > 1
            paces = -np.log1p(-np.minimum(paces, 1 - 1e-15))
        variables, gaps = points.variables[free], gaps[free]
        rows, kinds = distinct(variables, gaps)
        # The odds of leaving the shortest-lived value and coming back, against keeping it.
        slow, fast = np.minimum(paces[variables[rows]].T * gaps[rows], 100)
        odds = (slow * np.expm1(fast) + fast * np.expm1(-slow)) / np.maximum(slow + fast, 1e-300)
        odds = tally(variables[rows], odds * np.bincount(kinds), len(paces))
        self.unseen += float(odds[odds <= _RESTLESS].sum())
        marked: Bools = free & (odds > _RESTLESS)[points.variables]
        return marked

    def _tied_tables(self) -> Floats:
        """Return, by a variable's place in its system, the chance that goes with each weight."""
        histories = self._histories
        systems = [own.variables for own in histories.network.links if own.group.coupling]
        trips = np.zeros((max(map(len, systems), default=0), histories.tables.size))
        for variables, group, offsets in histories.tables.groups() if systems else ():
            if not group.coupling or group.opening or group.effects or group.conditions:
                continue
            chains = tuple(histories.parameters.chains[variable] for variable in variables)
            starts, lengths = np.array(list(offsets.values())), tuple(offsets)
            entries = ranges(starts, np.full(len(starts), group.entries))
            for place, own in zip(range(len(trips)), joint.round_trips(group, chains, lengths)):
                trips[place, entries] = own.ravel()
        return trips

    def add(self, part: Submodel, reads: Floats) -> None:
        """Take in the probability of each entry of a part's tables."""
        own = part.factors < self._tied.shape[1]
        chances = np.add.reduceat(
            self._trips[:, part.entries] * reads, part.model.factors.offsets, 1
        )
        self._tied[:, part.factors[own]] = chances[:, own]

    def likely(self, kept: Kept, changed: Collection[str]) -> Iterator[RoundTrip]:
        """Yield each gap with a round trip that is likelier than not.

        A variable with no such gap, and that has not `changed`, may still have one somewhere.
        """
        histories, times = self._histories, self._points.times
        moment, chances = histories.scenario.clock.moment, self._chances(kept)
        self.unseen += float(chances.sum())
        links = (self.restless | (chances > 0)).nonzero()[0]
        for _, rows in groups(self._points.variables[links]):
            own, name = links[rows], histories.name(links[rows[0]])
            spans = [(i, i, chances.item(i)) for i in own[chances[own] > 0.5].tolist()]
            if not spans and name not in changed:
                spans = [(own.item(0), own.item(-1), 1 - float(np.prod(1 - chances[own])))]
            for first, last, chance in spans:
                if chance > 0.5:
                    yield RoundTrip(
                        moment(times.item(first - 1)), moment(times.item(last)), name, chance
                    )

    def _chances(self, kept: Kept) -> Floats:
        histories, points = self._histories, self._points
        chances, links = np.zeros(len(points.times)), self.restless.nonzero()[0]
        for _, rows in groups(points.variables[links]):
            trips = self._alone(links[rows])
            both = kept(links[rows], trips.shape[1])
            chances[links[rows]] = np.einsum("nx,nx->n", both.clip(0, 1), trips)
        first = histories.tables.first_link
        for own in histories.network.links:
            if own.group.coupling:
                factors = slice(first, first + len(own.lengths))
                chances[own.ends.T] = self._tied[: len(own.variables), factors]
            first += len(own.lengths)
        return np.fmax(chances.clip(0, 1, out=chances), 0, out=chances)  # NaN becomes 0.

    def _alone(self, links: Ints) -> Floats:
        """Return the chance on one variable's links, given that it has each value at both ends."""
        histories, points = self._histories, self._points
        gaps, which = numbered(points.times[links] - points.times[links - 1])
        same, stays = (
            point_tables(
                Kinds(0 * gaps + points.variables[links[0]], gaps, 0 * gaps + kind),
                histories.parameters.chains,
                histories.scenario.clock.continuous,
            ).diagonal(axis1=1, axis2=2)
            for kind in (LINK, HELD)
        )
        with np.errstate(invalid="ignore"):
            trips: Floats = np.nan_to_num(-np.expm1(stays - same))[which]
        return trips
