"""Actions: their laws, and the times at which statements and logs do them.

Two kinds of hidden variable stand for what an action does. A law with a doubtful outcome has a
*draw*, and a variable that some law sets has an *effect*: the value that it is set to, or none.
Both exist only at the times of actions, and neither persists.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from grammar import InputError, Place, show_name
from grammar.syntax import Do, Law, Variable
from grammar.times import LAST_TIME
from grammar.words import locate
from reasoner.arrays import NO_INTS, Ints, distinct
from reasoner.clock import Clock
from reasoner.errors import LimitError
from reasoner.model.chains import Chain
from reasoner.model.formulas import Formulas, Numbered
from reasoner.model.names import names_of
from reasoner.model.symbols import Symbols, suggest
from reasoner.model.ties import Ties, disagreement
from reasoner.series import Series

_MAX_STATES = 2**20  # Of the variables in two laws' conditions, which are tried one by one.


class Outcome(NamedTuple):
    """The values that are set, by variable, if this atom of a draw holds or there is none."""

    values: dict[int, int]
    drawn: int | None


class Done(NamedTuple):
    """A law, and each time at which its action is done."""

    statement: Law
    condition: Numbered | None
    outcomes: list[Outcome]
    rows: Ints
    """Among `Actions.times`."""


class Effects(NamedTuple):
    """A variable's effect. Its value 0 sets nothing, and its value i + 1 sets `values[i]`."""

    variable: int
    values: tuple[int, ...]


class Actions:
    """What is done, by name. `number` then gives it the input's symbols."""

    def __init__(
        self, laws: Sequence[Law], statements: Sequence[Do], rows: Sequence[Series], clock: Clock
    ) -> None:
        self._laws = list({law[:3]: law for law in reversed(laws)}.values())[::-1]
        self.names = {law.action: law.place for law in reversed(laws)}
        self._clock, self._places = clock, list[Place | tuple[Series, int]]()
        actions, times = self._gather(statements, rows)
        kept = np.sort(distinct(actions, times)[0])  # Twice at one time is once.
        self._places = [self._places[row] for row in kept.tolist()]
        self.times = times[kept]
        self._rows = {name: (actions[kept] == i).nonzero()[0] for i, name in enumerate(self.names)}
        if len(kept) and self.times.max() == LAST_TIME:
            message = "an action at the last time there is has no time left to take effect"
            raise LimitError(message, self.place(int(self.times.argmax())), "shift all times down")
        self.laws: list[Done] = []
        """Those that are done."""
        self.effects: dict[int, Effects] = {}
        """For each variable that they may set."""
        self.chains: dict[int, Chain] = {}
        """Those of the hidden variables."""

    def _gather(self, statements: Sequence[Do], rows: Sequence[Series]) -> tuple[Ints, Ints]:
        numbers, clock = {name: i for i, name in enumerate(self.names)}, self._clock
        written = []
        for time, actions, place in statements:
            for name in actions:
                if name not in numbers:
                    example = f"give it one, as in `action {show_name(name)} causes ready`"
                    raise InputError(
                        f"the action `{show_name(name)}` has no law",
                        locate(place, name),
                        suggest(name, numbers, example),
                    )
                written.append((numbers[name], clock.steps(time, place)))
                self._places.append(place)
        found = [np.array(written, np.int64).reshape(-1, 2).T]
        for series in rows:
            if series.labels is not None:
                name = show_name(series.name)
                raise InputError(
                    f"`{name}` is an action, so its rows must be true or false",
                    Place(series.file, series.lines.item(0)),
                    f"say which rows do it, as in `read {name} = {series.labels[0]}`",
                )
            true = series.values.nonzero()[0]
            times = (series.starts[true] - clock.origin) // clock.step
            found.append(np.stack([0 * true + numbers[series.name], times]))
            self._places += [(series, i) for i in true.tolist()]
        actions_, times = np.hstack(found)
        return actions_, times

    def place(self, row: int) -> Place:
        """Return where an action is done."""
        if isinstance(own := self._places[row], Place):
            return own
        series, i = own
        time = self._clock.text(self._clock.moment(self.times.item(row)))
        return Place(series.file, series.lines.item(i), 1, f"[{time}] do {show_name(series.name)}")

    def mentioned(self) -> set[str]:
        """Return the names in the laws that are done."""
        return {name for law in self._laws if len(self._rows[law.action]) for name in names_of(law)}

    def declarations(self, taken: Collection[str]) -> list[Variable]:
        """Return the hidden variables, whose names are not `taken`."""
        self._hidden: dict[Law | str, str] = {}
        values: dict[str, dict[object, Place]] = defaultdict(dict)
        found = []

        def declare(key: Law | str, name: str, size: int, place: Place) -> None:
            while name in taken:
                name += "'"
            self._hidden[key] = name
            found.append(Variable((name,), tuple(f"#{i}" for i in range(size)), place))

        for i, law in enumerate(self._laws):
            if len(self._rows[law.action]):
                if (size := len(draw_chances(law))) > 1:
                    declare(law, f"{law.action}~draw{i}", size, law.place)
                for name, value in (effect for own in law.outcomes for effect in own.effects):
                    values[name].setdefault(value, law.place)
        for name, own in values.items():
            declare(name, f"{name}~effect", 1 + len(own), max(own.values()))
        return found

    def number(self, formulas: Formulas, ties: Ties) -> None:
        """Number the laws, and refuse those that disagree."""
        symbols = formulas.symbols
        for law in self._laws:
            condition = law.condition and formulas.number(law.condition, law.place)
            done = Done(law, condition, list(self._outcomes(law, symbols)), self._rows[law.action])
            self.laws += [done] * bool(len(done.rows))
        setting: dict[int, list[Done]] = defaultdict(list)
        for done in self.laws:
            for variable in {v for outcome in done.outcomes for v in outcome.values}:
                setting[variable].append(done)
        for variable, laws in sorted(setting.items()):
            hidden = symbols.index[self._hidden[symbols.names[variable]]]
            values = sorted({x for done in laws for x in _values(done, variable)})
            size = len(symbols.values[hidden])
            # Two spellings of one value leave the effect a value to spare, which is never set.
            self.effects[variable] = Effects(
                hidden, tuple((values + values[-1:] * size)[: size - 1])
            )
            self.chains[hidden] = Chain.drawn([1 / size] * size)._replace(hidden=True)
            for one, other in combinations(laws, 2):
                self._check(variable, one, other, formulas, ties)

    def _outcomes(self, law: Law, symbols: Symbols) -> Iterator[Outcome]:
        draw = symbols.index[self._hidden[law]] if law in self._hidden else None
        if draw is not None:
            self.chains[draw] = Chain.drawn(draw_chances(law))._replace(hidden=True)
        numbered = [
            dict(symbols.effect(*e, law.place) for e in own.effects) for own in law.outcomes
        ]
        possible = (values for values, own in zip(numbered, law.outcomes) if own.probability)
        for i, values in enumerate(possible):
            yield Outcome(values, None if draw is None else symbols.within(draw, 1 << i))

    def _check(self, variable: int, one: Done, other: Done, formulas: Formulas, ties: Ties) -> None:
        if all(x == y for x, y in product(_values(one, variable), _values(other, variable))):
            return
        times = np.intersect1d(self.times[one.rows], self.times[other.rows])
        conditions = [own.condition for own in (one, other) if own.condition]
        read = formulas.variables(atom for own in conditions for atom in own.atoms)
        variables, symbols = ties.closure([variable, *read]), formulas.symbols
        if not len(times):
            return
        if math.prod(len(symbols.values[v]) for v in variables) > _MAX_STATES:
            raise LimitError(
                f"to tell whether this law and the one at {one.statement.place} can disagree "
                f"takes more than {_MAX_STATES:,} joint values",
                other.statement.place,
                "use fewer variables in their conditions",
            )
        values, _ = ties.settle(formulas.states(variables))
        if np.all([formulas.truth(own, values) for own in conditions], axis=0).any():
            time = self._clock.text(self._clock.moment(times.item(0)))
            problem = f"give `{show_name(symbols.names[variable])}` different values at {time}"
            raise disagreement("law", problem, one.statement.place, other.statement.place)

    def times_of(self, variable: int) -> Ints:
        """Return the times of the actions that may set a variable."""
        rows = [done.rows for done in self.laws if _values(done, variable)]
        return np.unique(self.times[np.concatenate([NO_INTS, *rows])])


def draw_chances(law: Law) -> list[float]:
    """Return the probabilities of the outcomes that can be drawn, and then any that is left."""
    chances = [own.probability for own in law.outcomes if own.probability]
    left = 1 - math.fsum(chances)
    return [*chances, left] if left > 1e-9 else chances


def _values(done: Done, variable: int) -> list[int]:
    return [own.values[variable] for own in done.outcomes if variable in own.values]
