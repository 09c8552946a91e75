"""What a scenario says of rows that have yet to come: their meaning, and how variables move.

A `Scenario` learns from its logs which names there are. Here a stand-in log has a row on every name
that may come, and a new `World` takes over when another name or a finer time appears. So all that
outlasts one goes by names and raw times, which neither changes.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from grammar import InputError, Place, show_name, show_value
from grammar.syntax import (
    ATOM,
    EVERY,
    Definition,
    Do,
    Glitch,
    Law,
    Observations,
    Operator,
    Pattern,
    Rate,
    Statement,
    Variable,
)
from grammar.times import LAST_TIME, MINUTE
from reasoner.arrays import Floats, log
from reasoner.clock import Stamps
from reasoner.errors import LimitError
from reasoner.live.beliefs import Belief, Names
from reasoner.live.evidence import Condition, Evidence, certainly
from reasoner.live.motion import Motion
from reasoner.model import blocks
from reasoner.model.actions import draw_chances
from reasoner.model.definitions import Definitions
from reasoner.model.formulas import Numbered
from reasoner.model.groups import MAX_JOINT, Group
from reasoner.model.model import FALSE
from reasoner.model.names import Names as Roles
from reasoner.model.names import names_in
from reasoner.model.noise import log_likelihoods
from reasoner.model.parameters import pairs
from reasoner.model.scenario import Scenario
from reasoner.results.histories import Value
from reasoner.series import Series


class Effects(NamedTuple):
    """A law. Its outcome 0 sets nothing, and is the one wherever its condition fails."""

    condition: Condition | None
    outcomes: list[dict[str, int]]
    chances: Floats
    place: Place


class Outline:
    """What the statements tell before the log has a row."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self.statements = statements
        self.by_type: dict[type, list[Any]] = defaultdict(list)
        for statement in statements:
            self.by_type[type(statement)].append(statement)
        by_type = self.by_type
        used = names_in(by_type[Observations])
        self.names = Roles(by_type, Definitions(by_type[Definition]), used, set(), ()).all
        self.names |= {own.subject for own in by_type[Glitch] if isinstance(own.subject, str)}
        self.actions = sorted({law.action for law in by_type[Law]})
        self.done = [(Stamps.of(own.time, own.place), own) for own in by_type[Do]]

    def likely_stamps(self) -> Stamps:
        """Return times that suit the statements, so that those can be checked without a row."""
        given = [stamps for own in self.by_type[Observations] for stamps in blocks.stamps(own)]
        given += [stamps for stamps, _ in self.done]
        if given:
            return given[0]
        if any(own.unit for own in [*self.by_type[Rate], *self.by_type[Glitch]]):
            return Stamps("time of day", 0, 0, Place("", 1), MINUTE, "%H:%M")
        return Stamps("integer", 0, 0, Place("", 1))

    def unfit(self, names: Collection[str]) -> list[Rate | Glitch]:
        """Return the statements whose pattern fits none of these names."""
        return [
            own
            for own in [*self.by_type[Rate], *self.by_type[Glitch]]
            if isinstance(own.subject, Pattern) and not any(map(own.subject.matches, names))
        ]

    def stand_in(self, names: Collection[str], stamps: Stamps, events: bool) -> "_StandIn":
        """Return a log with a row on each of these names, and on each action."""
        declared = {name: own.values for own in self.by_type[Variable] for name in own.names}
        # No two actions are done together, since their laws may well disagree.
        start, taken = min(stamps.earliest, LAST_TIME // 2), {own.latest for own, _ in self.done}
        free = (time for time in count(start, stamps.precision) if time not in taken)
        times = dict.fromkeys(names, stamps.earliest) | dict(zip(self.actions, free))
        file, line = stamps.place.file, np.array([stamps.place.line])
        rows = []
        for name, time in times.items():
            at, value = np.array([time]), np.array([name in self.actions], np.uint8)
            rows.append(Series(name, file, at, at, value, line, declared.get(name), not events))
        return _StandIn(stamps, rows)


@dataclass(frozen=True)
class _StandIn:
    stamps: Stamps
    rows: list[Series]
    summary: str = ""
    notices: Sequence[str] = ()

    def series(self, step: int) -> list[Series]:
        return self.rows


class World:
    """A scenario, and these further names, on the time scale of it and these stamps."""

    def __init__(
        self, outline: Outline, names: Iterable[str], stamps: Stamps, events: bool
    ) -> None:
        self.names = outline.names.union(names).difference(outline.actions)
        unfit = outline.unfit(self.names)
        self.unfit = [own for own in unfit if own.subject != EVERY]
        """The statements that wait for a name which fits their pattern."""
        waiting = set(map(id, unfit))
        statements = [own for own in outline.statements if id(own) not in waiting]
        self.scenario = Scenario(statements, [outline.stand_in(self.names, stamps, events)])
        self.clock, self.formulas = self.scenario.clock, self.scenario.formulas
        self._symbols, self._chains = self.scenario.symbols, self.scenario.parameters.chains
        for rate in self.scenario.rates.statements:
            if rate.number is None and self._is_unknown(rate):
                hint = "`reasoner fit` finds it from an earlier log; give its output here too"
                raise InputError("`watch` needs this number given", rate.place, hint)
        self.laws: dict[str, list[Effects]] = {action: [] for action in outline.actions}
        for law, condition, outcomes, _ in self.scenario.actions.laws:
            chances = draw_chances(law)
            sets = [{self._symbols.names[v]: x for v, x in own.values.items()} for own in outcomes]
            when = condition and Condition(condition, self.formulas)
            weights = log([sum(chances[len(sets) :]), *chances[: len(sets)]])
            self.laws[law.action].append(Effects(when, [{}, *sets], weights, law.place))
        self.system, self.row = cache(self._system), cache(self._row)
        self.motion = lru_cache(maxsize=4096)(self._motion)
        self._alike = lru_cache(maxsize=256)(Motion)

    def is_variable(self, name: str) -> bool:
        """Tell whether a name has a chain of its own."""
        return self._symbols.index.get(name) in self._chains

    def is_transient(self, name: str) -> bool:
        """Tell whether a variable is drawn afresh at every step."""
        return self._chains[self._symbols.index[name]].transient

    def values(self, name: str) -> tuple[Value, ...]:
        """Return a variable's values, in the order of their numbers."""
        return self._symbols.values[self._symbols.index[name]]

    def inflows(self, name: str) -> Floats:
        """Return for each of a variable's values the most probability that a step can add."""
        chains = [self._chains[self._symbols.index[own]] for own in self.system(name)]
        if len(chains) == 1:
            most: Floats = np.array(chains[0].rates).max(axis=0)
            return most
        # By way of a rule, any change in a system may bring it about.
        pace = sum(np.sum(own.rates) + sum(rate for *_, rate in own.conditional) for own in chains)
        return np.full(len(self.values(name)), pace)

    def require_rates(self, name: str, place: Place | None = None) -> None:
        """Refuse a variable with a rate that would depend on the rows, or on their span."""
        variable, dynamics = self._symbols.index[name], self.scenario.dynamics
        given = dynamics.given[variable]
        briefly, long = (np.array(given.chain(span, {}).rates) for span in (1, 2))
        for x, y in pairs(len(given.values)):
            if briefly[x, y] != long[x, y]:
                shown, unit = show_name(name), self.clock.unit()
                subject = f"{shown} = {show_value(str(given.values[x]))}"
                if self._symbols.is_boolean(variable):
                    subject = shown if x else f"~{shown}"
                ignoring = f"; `ignore {shown}` leaves its rows out" if place else ""
                raise InputError(
                    f"`watch` needs the rates of `{shown}` given",
                    place,
                    f"write them as in `eps({subject}) = 0.001{f'/{unit}' * bool(unit)}`, or have "
                    f"`reasoner fit` find them from an earlier log{ignoring}",
                )

    def _is_unknown(self, rate: Rate) -> bool:
        """Tell whether a `?` applies to something, with no number to override it."""
        scenario = self.scenario
        return any(rate in own for _, own in scenario.rows.noisy.values()) or any(
            rate in given.statements() for given in scenario.dynamics.given.values()
        )

    def _system(self, name: str) -> Names:
        """Return a variable and those that rules or rates tie it to."""
        tied = self.scenario.ties.closure([self._symbols.index[name]])
        return tuple(self._symbols.names[variable] for variable in tied)

    def _row(self, name: str, value: Value) -> list[Evidence]:
        """Return what a row says."""
        symbols, rows = self._symbols, self.scenario.rows
        symbol = symbols.index[name]
        number = symbols.values[symbol].index(value)
        said = Numbered((ATOM,), (symbols.within(symbol, 1 << number),))
        if name in rows.hidden:
            calm = symbols.within(symbols.index[rows.hidden[name]], FALSE)
            said = Numbered((ATOM, ATOM, Operator("iff", 2)), (*said.atoms, calm))
        if name in rows.noisy:
            table = log_likelihoods(rows.sensors[rows.noisy[name][0]], number)
            if symbol < symbols.variables:
                return [Evidence.by_value(name, table)]
            if table[1 - number] > -np.inf:
                return [Condition(said, self.formulas).evidence(table[[1 - number, number]])]
        return certainly(said, self.formulas)

    def _motion(self, names: Names, holds: frozenset[Evidence]) -> Motion:
        """Return how whole systems move while some evidence holds."""
        variables = [self._symbols.index[name] for name in names]
        sizes = tuple(len(self.values(name)) for name in names)
        if math.prod(sizes) > MAX_JOINT:
            raise LimitError(
                f"what holds here ties `{show_name(names[0])}` and {len(names) - 1:,} more "
                f"variables, which have over {MAX_JOINT:,} joint values",
                None,
                "observe them at single times, as --samples does with the rows of a log",
            )
        anything = np.zeros(math.prod(sizes))
        every = Belief.of(names, sizes, anything, MAX_JOINT)
        allowed = sum((own.likelihoods(every) for own in holds), anything) > -np.inf
        coupling = self.scenario.ties.coupling(variables)
        group = Group.of(sizes, allowed, self.clock.continuous, coupling)
        return self._alike(group, tuple(self._chains[variable] for variable in variables))
