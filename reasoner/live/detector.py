"""Find the values that have newly become sure, without moving every variable at every row.

A value's probability can have grown by at most its inflow for each step since the variable was last
moved. Only where that bound is sure is the probability worked out.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Bools, Floats
from reasoner.live.beliefs import Names
from reasoner.live.evidence import Condition
from reasoner.live.filter import Filter
from reasoner.results.alerts import Estimate
from reasoner.results.histories import Value

_ROUNDING = 1e-12
_PATIENCE = 5  # Times at which a variable is observed and left unsure. Noise lasts for fewer.


class Found(NamedTuple):
    """A variable or a formula, and its value that is now sure."""

    subject: str
    names: Names
    value: Value
    was: Value | None
    estimate: Estimate
    formula: bool


def estimate(state: Filter, subject: str | Condition) -> Estimate:
    """Return the probabilities of a variable or a formula now."""
    if isinstance(subject, str):
        belief, values = state.peek((subject,)), state.world.values(subject)
        column = belief.column(subject)
    else:
        belief, values = state.peek(subject.names), (False, True)
        column = subject.truth(belief).astype(np.int64)
    weights = np.bincount(column, np.exp(belief.weights), len(values))
    return Estimate(dict(zip(values, (weights / weights.sum()).tolist())), belief.exact)


class Detector:
    """Keeps the last value reported for each variable and formula."""

    def __init__(self, sure: float) -> None:
        self._sure = max(sure - _ROUNDING, 0.5 + _ROUNDING)  # Of two even values, neither is.
        self._rows: dict[str, int] = {}
        self._names: list[str] = []
        self._reported: dict[tuple[str, bool], Value] = {}
        self._unsure: dict[str, int] = {}
        """At how many times in a row each was observed and left unsure."""
        self.doubted: list[tuple[str, Value]] = []
        """Variables whose reported value has stopped being sure, while no other has become so."""
        # By variable and value: the probability when last moved, the inflow for each unit of raw
        # time, and 1 unless it is the value last reported.
        self._chances, self._inflows, self._unreported = np.zeros((3, 0, 1))
        # By variable: when it was last moved, and 1 unless it is pinned.
        self._since, self._free = np.zeros(0, np.int64), np.zeros(0)

    def watch(self, state: Filter, names: list[str]) -> None:
        """Add some variables."""
        inflows, size = list(map(state.world.inflows, names)), self._chances.shape[1]
        more = (0, len(names)), (0, max([size, *map(len, inflows)]) - size)
        self._chances, self._inflows, self._unreported = (
            np.pad(own, more) for own in (self._chances, self._inflows, self._unreported)
        )
        self._since, self._free = np.pad(self._since, more[0]), np.pad(self._free, more[0])
        for name, own in zip(names, inflows):
            state.start(name)
            self._rows[name] = row = len(self._names)
            self._names.append(name)
            self._inflows[row, : len(own)] = own / state.world.clock.step
            self._mark_unreported(state, name)
        state.touched.update(names)

    def look(self, state: Filter, formulas: Mapping[str, Condition], more: bool) -> Iterator[Found]:
        """Yield what is news now. If `more` rows may come for now, only of what was observed."""

        def due(names: Names) -> bool:
            return not more or all(state.seen.get(name) == state.now for name in names)

        self._refresh(state)
        gaps = (state.now - self._since) * self._free
        bounds = (self._chances + self._inflows * gaps[:, None]) * self._unreported
        rows = (bounds >= self._sure - _ROUNDING).nonzero()[0].tolist()
        for name in sorted({self._names[row] for row in rows}):
            if due((name,)) and (found := self._news(name, (name,), estimate(state, name), False)):
                self._mark_unreported(state, name)
                yield found
        for text, condition in formulas.items():
            names = condition.names
            if due(names) and (found := self._news(text, names, estimate(state, condition), True)):
                yield found

    def _news(self, subject: str, names: Names, own: Estimate, formula: bool) -> Found | None:
        value = max(own.probabilities, key=own.probabilities.__getitem__)
        was = self._reported.get((subject, formula))
        if own.probabilities[value] < self._sure or value == was:
            return None
        self._reported[subject, formula] = value
        return Found(subject, names, value, was, own, formula)

    def _mark_unreported(self, state: Filter, name: str) -> None:
        news = [value != self._reported.get((name, False)) for value in state.world.values(name)]
        self._unreported[self._rows[name], : len(news)] = news

    def _count_doubts(self, names: list[str], marginals: Floats, observed: Bools) -> None:
        """Note those that stay unsure, as two links do when the one route through both fails."""
        for i in observed.nonzero()[0].tolist():
            if marginals[i].max() >= self._sure:
                self._unsure.pop(names[i], None)
            elif (names[i], False) in self._reported:
                self._unsure[names[i]] = self._unsure.get(names[i], 0) + 1
                if self._unsure[names[i]] == _PATIENCE:
                    self.doubted.append((names[i], self._reported[names[i], False]))

    def _refresh(self, state: Filter) -> None:
        touched = state.touched
        while touched:
            if (belief := state.beliefs.get(touched.pop())) is None:
                continue
            touched.difference_update(belief.names)
            marginals = belief.marginals(self._chances.shape[1])
            if len(names := [own for own in belief.names if own in self._rows]) < len(marginals):
                marginals = marginals[[own in self._rows for own in belief.names]]
            rows = np.array([self._rows[name] for name in names], np.int64)
            since = [state.since[name] for name in names]
            if self._unsure or marginals.max(axis=1).min(initial=1) < self._sure:
                self._count_doubts(names, marginals, self._since[rows] != since)
            self._chances[rows], self._since[rows] = marginals, since
            self._free[rows] = [name not in state.pinned for name in names]
