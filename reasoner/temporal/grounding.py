"""Turn timed formulas into clauses over *points*: a variable at one of its relevant times.

A formula is grounded at many times at once, column by column. A definition gets one gate for each
time, shared by all that use it. A literal that is held over an interval is only noted, with its two
ends, so the interval's length costs nothing.

>>> from grammar import parse
>>> grounding = ground(Scenario(list(parse("[0, 9] a; [5] ~a | b"))))
>>> {name: dict(points) for name, points in grounding.points.items()}, grounding.clauses
({'a': {0: 2, 9: 3, 5: 4}, 'b': {5: 5}}, [(-4, 5)])
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress, count, islice, repeat
from operator import eq, neg, not_
from typing import NamedTuple

from grammar import Place, show_name
from grammar.syntax import ATOM, NOT, Formula
from reasoner.core.parts import FALSE, TRUE, Clause
from reasoner.core.run import checkpoint
from reasoner.errors import LimitError
from reasoner.series import Series
from reasoner.temporal.scenario import Assertion, Scenario
from reasoner.temporal.templates import FIRST_ATOM, Template, asserted, valued

MAX_EXPANSION = 200_000
"""Names times steps, over all the intervals that have to be written out."""

_SHORT = 64  # Steps up to which a query's interval is simply written out.

Column = Sequence[int]
Span = tuple[int, int]


class Doubts(NamedTuple):
    """The unreliable observations, in columns."""

    literals: list[int]
    log_weights: list[tuple[float, float]]
    """Of the histories where it is false, and of those where it is true."""
    places: list[Place | tuple[Series, int]]

    def add(self, literal: int, log_weights: tuple[float, float], place: Place) -> None:
        """Add one."""
        self.literals.append(literal)
        self.log_weights.append(log_weights)
        self.places.append(place)


class Unbroken(NamedTuple):
    """`gate` is to be true when `name` has `value` at every step from `start` to `end`."""

    gate: int
    name: str
    value: bool
    start: int
    end: int


class Grounding:
    """Clauses under construction. What is required under a `guard` holds if the guard does."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self._numbers = count(TRUE + 1)
        number = self._numbers.__next__
        self.points: dict[str, dict[int, int]] = defaultdict(lambda: defaultdict(number))
        self.gate_times: dict[int, int] = {}
        self.units: list[int] = []
        self.clauses: list[Clause] = []
        self.held: dict[tuple[str, bool, int], list[Span]] = defaultdict(list)
        """The intervals over which a name has a value, under a guard."""
        self.unbroken: list[Unbroken] = []
        self.doubts = Doubts([], [], [])
        self._defined: dict[str, dict[int, int]] = defaultdict(dict)
        self._expanded = 0

    def fresh(self, time: int = 0) -> int:
        """Return a new variable that is not a point."""
        variable = next(self._numbers)
        self.gate_times[variable] = time
        return variable

    def add(self, clauses: Iterable[Clause], guard: int = TRUE) -> None:
        """Require clauses."""
        self.clauses += clauses if guard == TRUE else ((*clause, -guard) for clause in clauses)

    def force(self, literals: Iterable[int], guard: int = TRUE) -> None:
        """Require literals."""
        if guard == TRUE:
            self.units += literals
        else:
            self.clauses += zip(literals, repeat(-guard))

    def require(self, assertion: Assertion, guard: int = TRUE) -> None:
        """Require a timed formula."""
        shape, atoms, _, place = assertion
        template = asserted(shape, True)
        for i, sign in template.demands:
            start, end, formula = atoms[i]
            if start == end:
                self._demand(formula, sign, (start,), (), guard, place)
            elif sign:
                self._demand(formula, True, (), ((start, end),), guard, place)
            else:
                times = self._expand(formula, ((start, end),), place)
                self.add([tuple(map(neg, self._values(formula, times)))], guard)
        if template.clauses:
            columns = {i: [self._throughout(*atoms[i], place)] for i in template.atoms}
            self._instantiate(template, len(atoms), columns, [_last_time(assertion)], guard)

    def literal(self, assertion: Assertion, asked: bool = False) -> int:
        """Return a literal that is equivalent to a timed formula, which is a query if `asked`."""
        shape, atoms, _, place = assertion
        columns = {i: [self._throughout(*atom, place, asked)] for i, atom in enumerate(atoms)}
        return self._instantiate(valued(shape), len(atoms), columns, [_last_time(assertion)])[0]

    def require_rows(self, series: Series, guard: int = TRUE) -> None:
        """Require what a log says of one name."""
        name, file, starts, ends, values, lines = series
        formula, place = Formula((ATOM,), (name,)), Place(file, lines[0])
        for value, chosen in ((True, values), (False, list(map(not_, values)))):
            times, spans = list(compress(starts, chosen)), []
            if ends is not starts:
                rows = list(zip(times, compress(ends, chosen)))
                times = [start for start, end in rows if start == end]
                spans = [(start, end) for start, end in rows if start < end]
            self._demand(formula, value, times, spans, guard, place)

    def doubt_rows(self, series: Series, reliability: float) -> None:
        """Take what a log says of one name as unreliable."""
        name, file, starts, ends, values, lines = series
        if all(map(eq, starts, ends)):
            column = self._column(name, starts)
            literals = [x if value else -x for x, value in zip(column, values)]
        else:
            literals = [
                self._throughout(start, end, _literal_formula(name, value), Place(file, line))
                for start, end, value, line in zip(starts, ends, values, lines)
            ]
        self.doubts.literals.extend(literals)
        self.doubts.log_weights.extend(repeat(_trust(reliability), len(literals)))
        self.doubts.places.extend(zip(repeat(series), range(len(literals))))

    def _demand(
        self,
        formula: Formula,
        sign: bool,
        times: Column,
        spans: Sequence[Span],
        guard: int,
        place: Place,
    ) -> None:
        """Require a formula to have one value at these times, and throughout these spans."""
        definitions = self.scenario.definitions
        pending, seen = [(formula, sign)], set()
        for formula, sign in pending:
            template = asserted(formula.shape, sign)
            for i, value in template.demands:
                name = formula.names[i]
                if name not in definitions:
                    self._hold(name, value, times, spans, guard)
                elif (name, value) not in seen:
                    seen.add((name, value))
                    pending.append((definitions[name].formula, value))
            if template.atoms:
                every = [*times, *self._expand(formula, spans, place)] if spans else times
                columns = {i: self._column(formula.names[i], every) for i in template.atoms}
                self._instantiate(template, len(formula.names), columns, every, guard)
            elif template.clauses and (times or spans):
                self._instantiate(template, len(formula.names), {}, [0], guard)

    def _hold(
        self, name: str, value: bool, times: Column, spans: Sequence[Span], guard: int
    ) -> None:
        point = self.points[name].__getitem__
        self.force(map(point, times) if value else map(neg, map(point, times)), guard)
        if spans:
            self.held[name, value, guard] += spans
            for start, end in spans:
                point(start), point(end)

    def _throughout(
        self, start: int, end: int, formula: Formula, place: Place, asked: bool = False
    ) -> int:
        """Return a literal for `[start, end] formula`."""
        if start == end:
            return self._values(formula, [start])[0]
        literals = self._as_literals(formula) if asked and end - start > _SHORT else None
        if literals is None:
            return self.conjoin(
                self._values(formula, self._expand(formula, [(start, end)], place)), end
            )
        gates = []
        for name, value in literals:
            self._column(name, [start, end])
            gates.append(self.fresh(end))
            self.unbroken.append(Unbroken(gates[-1], name, value, start, end))
        return self.conjoin(gates, end)

    def conjoin(self, literals: Sequence[int], time: int, gate: int | None = None) -> int:
        """Return a gate, new unless given, that is equivalent to a conjunction."""
        gate = gate or self.fresh(time)
        self.clauses += zip(repeat(-gate), literals)
        self.clauses.append((gate, *map(neg, literals)))
        return gate

    def _as_literals(self, formula: Formula) -> list[tuple[str, bool]] | None:
        """Return a formula as a conjunction of literals, if it is one."""
        scratch = Grounding(self.scenario)
        scratch._demand(formula, True, (0,), (), TRUE, Place("", 0))
        names = {points[0]: name for name, points in scratch.points.items()}
        return None if scratch.clauses else [(names[abs(x)], x > 0) for x in scratch.units]

    def _expand(self, formula: Formula, spans: Sequence[Span], place: Place) -> list[int]:
        """Return every step of these spans."""
        names = self.scenario.definitions.reach(formula.names)
        steps = sum(end - start + 1 for start, end in spans)
        if not names:
            return [start for start, _ in spans]
        self._expanded += steps * len(names)
        if self._expanded > MAX_EXPANSION:
            raise LimitError(
                f"intervals over `{show_name(min(formula.names))}` would be written out as "
                f"{self._expanded:,} points, and the limit is {MAX_EXPANSION:,}",
                place,
                "only a reliable conjunction of literals may be held for any length; "
                "use coarser times, or for a log, `--samples`",
            )
        return [time for start, end in spans for time in range(start, end + 1)]

    def _values(self, formula: Formula, times: Column) -> Column:
        """Return a literal for a formula at each of these times."""
        columns = {i: self._column(name, times) for i, name in enumerate(formula.names)}
        return self._instantiate(valued(formula.shape), len(formula.names), columns, times)

    def _column(self, name: str, times: Column) -> Column:
        """Return a literal for a name at each of these times."""
        definitions = self.scenario.definitions
        if name not in definitions:
            return list(map(self.points[name].__getitem__, times))

        def lacking(name: str, times: Column) -> list[int]:
            known = self._defined[name]
            return [time for time in dict.fromkeys(times) if time not in known]

        stack = [(name, times)]  # Depth first, by hand: definitions may nest thousands deep.
        while stack:
            top, wanted = stack[-1]
            formula = definitions[top].formula
            wanted = lacking(top, wanted)
            first = [(n, wanted) for n in formula.names if n in definitions and lacking(n, wanted)]
            if first:
                stack += first[::-1]
                continue
            stack.pop()
            if wanted:
                self._defined[top].update(zip(wanted, self._values(formula, wanted)))
        return list(map(self._defined[name].__getitem__, times))

    def _instantiate(
        self,
        template: Template,
        atoms: int,
        columns: dict[int, Column] | dict[int, list[int]],
        times: Column,
        guard: int = TRUE,
    ) -> Column:
        """Add a template's clauses for each time, and return its output."""
        slots: dict[int, Column] = {FIRST_ATOM + i: column for i, column in columns.items()}
        for gate in range(FIRST_ATOM + atoms, FIRST_ATOM + atoms + template.gates):
            slots[gate] = list(islice(self._numbers, len(times)))
            self.gate_times.update(zip(slots[gate], times))

        def column(slot: int) -> Iterable[int]:
            if slot in (TRUE, FALSE):
                return repeat(slot, len(times))
            return slots[slot] if slot > 0 else map(neg, slots[-slot])

        for clause in template.wiring:
            self.clauses += zip(*map(column, clause))
        for clause in template.clauses:
            self.add(zip(*map(column, clause)), guard)
        return () if template.clauses else list(column(template.output))


def ground(scenario: Scenario, doubts: bool = True) -> Grounding:
    """Ground a scenario's observations, or only the reliable ones."""
    grounding = Grounding(scenario)
    for i, observation in enumerate(scenario.observations):
        if not i % 1024:
            checkpoint("grounding the observations")
        if observation.reliability == 1:
            grounding.require(observation)
        elif doubts:
            literal = grounding.literal(observation)
            grounding.doubts.add(literal, _trust(observation.reliability), observation.place)
    for series in scenario.series:
        checkpoint("grounding the logs")
        if (reliability := scenario.reliability(series)) == 1:
            grounding.require_rows(series)
        elif doubts:
            grounding.doubt_rows(series, reliability)
    return grounding


def _trust(reliability: float) -> tuple[float, float]:
    return math.log1p(-reliability), math.log(reliability)


def _last_time(assertion: Assertion) -> int:
    return max((end for _, end, _ in assertion.atoms), default=0)


def _literal_formula(name: str, value: bool) -> Formula:
    return Formula((ATOM,) if value else (ATOM, NOT), (name,))
