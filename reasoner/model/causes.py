"""Ground what actions and rules cause, and say where that accounts for a change.

Neither is evidence. An action fixes the effect that a group's table reads, and a rule leaves out
states that no table gives any weight.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from grammar.syntax import Caused, Law
from reasoner.arrays import NO_INTS, Ints, groups, ranges, stack
from reasoner.model.excuses import Judging
from reasoner.model.grounding import Disjunctions, Grounding
from reasoner.model.tseitin import ONE

_SHARED = 12  # Steps of a held interval, up to which each is a relevant time of a whole system.


class Settings(NamedTuple):
    """Where a statement sets a variable: at these times, each if its literal holds."""

    statement: Law | Caused
    value: int
    times: Ints
    literals: Ints


class Gates(NamedTuple):
    """Literals about the way to some points, each about losing one value there."""

    variables: Ints = NO_INTS
    times: Ints = NO_INTS
    values: Ints = NO_INTS
    literals: Ints = NO_INTS
    causes: Ints = NO_INTS
    """An index into `Causes.statements`, if it is about one."""


class Causes:
    """Grounds the actions at once, and the rules when all relevant times are known."""

    def __init__(self, grounding: Grounding, judging: Judging) -> None:
        self._grounding, self._scenario, self._judging = grounding, grounding.scenario, judging
        self.excuses = [np.zeros((4, 0), np.int64)]
        """After `surprises`, each excusable stretch: its variable, its ends, and its gate."""
        self.settings: dict[int, list[Settings]] = defaultdict(list)
        """By variable. An action's are at the step after it."""
        self.statements: list[Law | Caused] = []
        self.idle: list[tuple[str, Ints, Ints]] = []
        """After `caused`, each action with its times, and that no outcome of it is drawn there."""
        self._firing: dict[str, tuple[Ints, list[Ints]]] = {}
        self._times: dict[int, Ints] = {}
        self._ground_laws()
        for variable in self.settings:
            self._ground_effect(variable)

    def _ground_laws(self) -> None:
        grounding, actions = self._grounding, self._scenario.actions
        for law, condition, outcomes, rows in actions.laws:
            times = actions.times[rows]
            applies = [] if grounding.doing is None else [grounding.doing[rows]]
            applies += [grounding.at_each(condition, times)] if condition else []
            for values, drawn in outcomes:
                draw = [] if drawn is None else [grounding.mention(0 * times + drawn, times)]
                fires = grounding.all_of(applies + draw, times)
                self._firing.setdefault(law.action, (times, []))[1].append(fires)
                for variable, value in values.items():
                    self._grounding.has(variable, value, np.append(times, times + 1))
                    self.settings[variable].append(Settings(law, value, times + 1, fires))

    def _ground_effect(self, variable: int) -> None:
        """Give a variable's effect each value exactly where some outcome sets that."""
        effect, values = self._scenario.actions.effects[variable]
        times = self._scenario.actions.times_of(variable)
        for i, value in enumerate(values):
            own = [
                s for s in self.settings[variable] if s.value == value and value not in values[:i]
            ]
            rows = times.searchsorted(np.concatenate([NO_INTS, *(s.times - 1 for s in own)]))
            fires = np.concatenate([NO_INTS, *(s.literals for s in own)])
            is_set = self._grounding.has(effect, i + 1, times)
            self._grounding.add(np.stack([-fires, is_set[rows]], axis=1))
            clauses = np.append(np.arange(len(times)), rows)
            self._grounding.clauses.append(
                Disjunctions(clauses, np.append(-is_set, fires), len(times))
            )

    def share_short_holds(self) -> None:
        """Mention each step of the short intervals that hold a tied variable."""
        grounding = self._grounding
        tied = [variable for system in self._scenario.ties.systems for variable in system]
        for atoms, starts, ends, _ in grounding.held if tied else ():
            own = np.isin(grounding.subjects[atoms], tied) & (ends - starts <= _SHARED)
            lengths = (ends - starts)[own]
            grounding.mention(atoms[own].repeat(lengths), ranges(starts[own], lengths))

    def ground_rules(self) -> None:
        """Give each system's variables the same relevant times, and obey the rules there."""
        grounding, ties = self._grounding, self._scenario.ties
        judged = {*self.settings, *self._judging.excusable, *(self._judging.relevant or ())}
        if not (ties.systems or judged):
            return
        atoms, times, _ = grounding.gathered()[0]
        variables = grounding.subjects[atoms]
        own = {variable: times[rows] for variable, rows in groups(variables)}
        self._times = {variable: np.unique(own[variable]) for variable in judged}
        for system in ties.systems:
            shared = np.unique(np.concatenate([own.get(v, NO_INTS) for v in system]))
            for variable in system if len(shared) else ():
                self._times[variable] = shared
                self._grounding.has(variable, 0, shared)
                for _, value, condition, statement in ties.rules.get(variable, ()):
                    applies = grounding.at_each(condition, shared)
                    grounding.add(
                        np.stack([-applies, self._grounding.has(variable, value, shared)], axis=1)
                    )
                    self.settings[variable].append(Settings(statement, value, shared, applies))

    def _persisting(self) -> Iterator[tuple[int, Ints, list[Settings]]]:
        """Yield each variable that persists and may be set, its relevant times and its settings."""
        chains = self._scenario.parameters.chains
        for variable, settings in self.settings.items():
            if not chains[variable].transient:
                yield variable, self._times[variable], settings

    def _size(self, variable: int) -> int:
        return len(self._scenario.symbols.values[variable])

    def surprises(self) -> Gates:
        """Return that a value is lost by surprise, on each stretch where that is more than a change
        between two neighbouring points. After an outcome, the value to keep is the one it set."""
        found, (excusable, relevant, _) = [Gates()], self._judging
        cut = [v for v in relevant or () if len(self._times[v]) > len((relevant or {})[v])]
        for variable in sorted({*self.settings, *excusable, *cut}):
            if not self._scenario.parameters.chains[variable].transient:
                times = (
                    self._times[variable] if relevant is None else relevant.get(variable, NO_INTS)
                )
                found += self._surprises(variable, times[:-1], times[1:])
        return stack(found)

    def _surprises(self, variable: int, starts: Ints, ends: Ints) -> Iterator[Gates]:
        grounding, first, last = (
            self._grounding,
            *map(self._times[variable].searchsorted, (starts, ends)),
        )
        rules = [
            own for own in self.settings.get(variable, ()) if isinstance(own.statement, Caused)
        ]
        unless = [own.literals[last] for own in rules]
        acted = np.isin(starts, self._scenario.actions.times_of(variable))
        excusable = np.isin(starts, self._judging.excusable.get(variable, NO_INTS))
        if excusable.any():
            unless.append(np.full(len(starts), -ONE))
            unless[-1][excusable] = gates = grounding.fresh(starts[excusable])
            self.excuses.append(
                np.stack([0 * gates + variable, starts[excusable], ends[excusable], gates])
            )
        for acting, chosen in (
            (True, acted),
            (False, ~acted & (excusable | bool(rules) | (last > first + 1))),
        ):
            before, after = starts[chosen], ends[chosen]
            for value in range(self._size(variable) * bool(len(before))):
                had = grounding.has(variable, value, before)
                had = self._expected(variable, value, before, had) if acting else had
                lost = -grounding.has(variable, value, after)
                gates = grounding.all_of([had, lost, *(-own[chosen] for own in unless)], after)
                yield Gates(0 * after + variable, after, 0 * after + value, gates, 0 * after)

    def _expected(self, variable: int, value: int, times: Ints, had: Ints) -> Ints:
        """Return that a variable has a value once the actions at these times have set it."""
        effect, values = self._scenario.actions.effects[variable]
        kept = self._grounding.all_of([had, self._grounding.has(effect, 0, times)], times)
        if value not in values:
            return kept
        is_set = self._grounding.has(effect, 1 + values.index(value), times)
        return -self._grounding.all_of([-kept, -is_set], times)

    def caused(self) -> Gates:
        """Return that a statement has set a variable that had another value at the last point."""
        found = [Gates()]
        for variable, times, settings in self._persisting():
            for statement, value, after, literals in settings:
                links = times.searchsorted(after)
                after, literals, before = after[links > 0], literals[links > 0], times[links - 1]
                zero, before = 0 * after, before[links > 0]
                for was in set(range(self._size(variable))) - {value}:
                    ends = [
                        self._grounding.has(variable, was, before),
                        self._grounding.has(variable, value, after),
                    ]
                    gates = self._grounding.all_of([literals, *ends], after)
                    cause = zero + len(self.statements)
                    found.append(Gates(zero + variable, after, zero + was, gates, cause))
                self.statements.append(statement)
        for action, (times, outcomes) in self._firing.items():
            self.idle.append((action, times, self._grounding.all_of([-x for x in outcomes], times)))
        return stack(found)
