"""What the posterior of a whole scenario says, in the user's names and times."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from reasoner.arrays import NO_INTS, Floats, Ints, groups, ranges
from reasoner.engine.hmm import Smoother
from reasoner.engine.parts import Submodel
from reasoner.model.model import KNOWN, TRUE, single
from reasoner.results.explanations import Change, Idle, Rivals, RoundTrip, WrongReadings
from reasoner.temporal import sensor_changes
from reasoner.temporal.attribution import Attribution, idle
from reasoner.temporal.histories import Histories
from reasoner.temporal.likely import LIKELY, Found, Likely, Needs
from reasoner.temporal.round_trips import RoundTrips
from reasoner.temporal.sensors import readings_in
from reasoner.temporal.wrong_readings import wrong_readings


class Summary(NamedTuple):
    """What the posterior says of the whole input."""

    changes: tuple[Change, ...]
    wrong_readings: WrongReadings
    rivals: tuple[Rivals, ...]
    round_trips: tuple[RoundTrip, ...]
    idle: tuple[Idle, ...]
    too_wide: tuple[str, ...]
    quiet: bool
    findings: "Findings"
    points: Ints
    """The one at the end of each change's likeliest stretch."""
    drift: float | None

    def points_in(self, histories: Histories) -> Ints:
        """Return those points, or the next ones, among histories that may have fewer."""
        own, theirs = self.findings.histories.points, histories.points
        if own is theirs:
            return self.points
        return theirs.find(own.variables[self.points], own.times[self.points])


class _Outcome(Protocol):
    @property
    def likely(self) -> Likely | None: ...
    @property
    def wide(self) -> bool: ...


class Findings:
    """Gathers the parts' likely changes with those that are forced."""

    def __init__(self, histories: Histories) -> None:
        self.histories, self._points = histories, histories.points
        self._trips = RoundTrips(histories)
        self.changes: list[Change] = []
        self._scattered: list[RoundTrip] = []
        self._ends: list[int] = []
        self._windows: list[tuple[int, int]] = []
        self._lapsed: dict[int, float] = {}  # By a segment's lapse: that anything happened in it.
        self.rivals: list[Rivals] = []
        self._drifts: list[float] = []
        self.starts = histories.starts
        self.marginals = histories.forced_marginals()
        """Those of each node's values, or NaN where they were not worked out."""
        self.wrong = np.zeros(len(histories.trusted[0]))
        """The probability that each reading is, or NaN likewise."""
        ids = histories.model.defaults.ids
        self.wrong[ids[ids >= histories.first_reading] - histories.first_reading] = np.nan
        self._exact = np.ones(len(self.wrong), np.bool_)
        self._lost = np.zeros(self.starts[-1])  # By point and value, as the marginals are.
        self._give_up(histories.settled.defaults, np.ones(len(histories.settled.defaults)))
        for default in histories.settled.defaults.tolist():
            if default < histories.first_reading:
                self._change((default, default), default, 1.0, KNOWN, True)

    def needs(self) -> Iterator[Needs]:
        """Yield those of each part."""
        histories, times, count = self.histories, self._points.times, len(self._points.times)
        restless = np.zeros(len(histories.domains), np.bool_)
        restless[:count] = self._trips.restless | np.roll(self._trips.restless, -1)
        tied = np.zeros(len(restless), np.bool_)
        for links in histories.network.links:
            tied[links.ends] |= links.group.coupling is not None
        restless |= tied
        lapses, ends = np.zeros((2, len(restless)), np.int64)  # By node, its segment from 1 up.
        for i, cells in enumerate(histories.network.cells, 1):
            lapses[cells.lapses] = ends[cells.points[1:]] = i
        restless |= lapses > 0
        some = restless.any()
        for part in histories.parts:
            axioms, spans = int(part.defaults.searchsorted(histories.first_reading)), b""
            if axioms * LIKELY > 1 and part.model.chains[-1] * LIKELY >= 1:
                points = part.defaults[:axioms] % count
                if len(np.unique(self._points.variables[points])) * LIKELY > 1:
                    spans = (times[np.stack([points - 1, points])] - times[points[0]]).tobytes()
            if some and restless[part.nodes].any():
                inside = dict(groups(ends[part.defaults[:axioms] % count]))
                by_segment = (
                    (tuple(rows.tolist()), tuple(inside.get(i, NO_INTS).tolist()))
                    for i, rows in groups(lapses[part.nodes])
                    if i
                )
                yield Needs(axioms, spans, True, tuple(by_segment), bool(tied[part.nodes].any()))
            else:
                yield Needs(axioms, spans)

    def summary(self, outcomes: Sequence[tuple[Submodel, _Outcome]]) -> Summary:
        """Take in what the parts' posteriors say."""
        names, wide = self.histories.scenario.symbols.names, set[int]()
        for part, outcome in outcomes:
            if outcome.likely:
                self._add(part, outcome.likely)
            elif outcome.wide:
                points = part.defaults[part.defaults < self.histories.first_reading] % len(
                    self._points.times
                )
                wide.update(self._points.variables[points].tolist())
        self._add_sensors()
        order = sorted(
            range(len(self.changes)), key=lambda i: (self.changes[i][:3], self._windows[i])
        )
        self._add_lapses()
        caused = self._attribute() if self.histories.scenario.caused else 0
        changed = {own.variable for own in self.changes} | {own.variable for own in self._scattered}
        round_trips = sorted([*self._trips.likely(self._kept, changed), *self._scattered])
        return Summary(
            tuple(self.changes[i] for i in order),
            wrong_readings(self.histories.scenario, self.wrong, self._exact),
            tuple(self.rivals),
            tuple(round_trips),
            tuple(sorted(idle(self.histories, self.marginals, self.starts))),
            tuple(names[variable] for variable in sorted(wide)),
            float(self._lost.sum()) - caused + self._trips.unseen < 0.5,
            self,
            np.array(self._ends, np.int64)[order],
            max(self._drifts, default=None),
        )

    def _attribute(self) -> float:
        """Give the changes their causes, and return how many caused ones are expected."""
        histories, found = self.histories, {}
        attribution = Attribution(histories, self.marginals, self.starts)
        for change, (first, last) in zip(self.changes, self._windows):
            point, value = histories.axiom(first)
            lost = self._lost[self.starts[point : point + last - first + 1] + value].sum()
            found[change] = change._replace(causes=tuple(attribution.causes((first, last), lost)))
        self.changes = list(map(found.__getitem__, self.changes))
        self.rivals = [
            own._replace(changes=tuple(map(found.__getitem__, own.changes))) for own in self.rivals
        ]
        return attribution.expected

    def _kept(self, links: Ints, size: int) -> Floats:
        """Return the chance of each of a variable's values at both ends of these of its links."""
        before, after = (self.starts[own, None] + np.arange(size) for own in (links - 1, links))
        kept: Floats = self.marginals[before] - self._lost[after]
        return kept

    def _add(self, part: Submodel, likely: Likely) -> None:
        def change(found: Found) -> Change:
            first, last = map(part.defaults.item, found.window)
            likeliest = part.defaults.item(found.likeliest)
            return self._change((first, last), likeliest, *found[2:], likely.drift is None)

        for found in likely.changes:
            change(found)
        for listed, count, probability in likely.rivalries:
            self.rivals.append(Rivals(tuple(map(change, listed)), count, probability))
        for defaults, probability in likely.scattered:
            points = part.defaults[defaults] % len(self._points.times)
            self._scatter(int(points.min()) - 1, int(points.max()), probability)
        self._lapsed.update((part.nodes.item(node), chance) for node, chance in likely.lapsed)
        self.marginals[ranges(self.starts[part.nodes], part.model.nodes.sizes)] = likely.marginals
        self._give_up(part.defaults, likely.default_marginals)
        if likely.drift is not None:
            self._drifts.append(likely.drift)
            readings = part.defaults - self.histories.first_reading
            self._exact[readings[readings >= 0]] = False
        if likely.reads is not None:
            self._trips.add(part, likely.reads)

    def _add_sensors(self) -> None:
        """Sum the variables that were set apart."""
        histories = self.histories
        runs, (nodes, values) = [own.points for own in histories.sensors], histories.trusted
        for (run, hmm), rows in zip(histories.sensors, readings_in(runs, nodes)):
            marginals, lost = (histories.by_point(own, run) for own in (self.marginals, self._lost))
            smoother, linked = Smoother(hmm, histories.weights), self._points.linked[run]
            smoother.fill(marginals, lost)
            lost[~linked] = 0
            self.wrong[rows] = 1 - self.marginals[self.starts[nodes[rows]] + values[rows]]

            joined = linked & np.roll(linked, -1) & ~single(histories.domains[run])
            named = []
            for was, found in sensor_changes.changes(smoother, marginals, lost, joined):
                first = histories.default(run.start + 1, was)
                window = first + found.window[0], first + found.window[1]
                self._change(window, first + found.likeliest, *found[2:], True)
                named.append(found.likeliest)
            for first, last, chance in sensor_changes.scattered(
                marginals, lost, joined, np.array(named, np.int64)
            ):
                self._scatter(run.start + first, run.start + last, chance)

    def _scatter(self, first: int, last: int, probability: float) -> None:
        """Note a round trip somewhere between two points."""
        start, end = map(
            self.histories.scenario.clock.moment, self._points.times[[first, last]].tolist()
        )
        self._scattered.append(RoundTrip(start, end, self.histories.name(first), probability))

    def _add_lapses(self) -> None:
        """Note each interval condition that likely failed and recovered between two points."""
        histories = self.histories
        changed = {own.variable for own in self.changes} | {own.variable for own in self._scattered}
        for segment, points, lapses, *_ in histories.network.cells:
            chances = [self._lapsed.get(node, 0.0) for node in lapses.ravel().tolist()]
            chance = 1.0 if TRUE in histories.domains[lapses] else max(chances, default=0.0)
            self._trips.unseen += chance
            name = histories.name(points.item(0))
            if chance > 0.5 and len(segment.variables) == 1 and name not in changed:
                start, end = (histories.scenario.clock.moment(segment.times[i]) for i in (0, -1))
                self._scattered.append(RoundTrip(start, end, name, chance))

    def _give_up(self, defaults: Ints, chances: Floats) -> None:
        axioms = defaults.searchsorted(self.histories.first_reading)
        slots, points = np.divmod(defaults[:axioms], max(1, len(self._points.times)))
        self._lost[self.starts[points + 1] - 1 - slots] = chances[:axioms]
        self.wrong[defaults[axioms:] - self.histories.first_reading] = chances[axioms:]

    def _change(
        self, window: tuple[int, int], likeliest: int, probability: float, became: int, exact: bool
    ) -> Change:
        """Note a change, given its defaults' ids."""
        histories = self.histories
        start, end, name, was, _ = histories.surprise(*window)
        stretch = (
            (start, end) if window[0] == window[1] else histories.surprise(likeliest, likeliest)[:2]
        )
        point = histories.axiom(likeliest)[0]
        if became == KNOWN:
            became = histories.domains.item(point).bit_length() - 1
        values = histories.scenario.symbols.values[self._points.variables.item(point)]
        change = Change(start, end, name, was, values[became], probability, stretch, (), exact)
        self.changes.append(change)
        self._ends.append(point)
        self._windows.append(window)
        return self.changes[-1]
