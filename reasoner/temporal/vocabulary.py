"""What a user's rules may read of a scenario, and what they may say back.

Here points go by their variables and times, so that one ground program serves the scenario's own
network and that of each query.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

import numpy as np

from grammar import show_name
from grammar.syntax import Operator, fold
from grammar.times import SECOND
from reasoner.arrays import Ints, distinct, groups
from reasoner.engine.solver.extension import Extension, Ground, Use, Vocabulary
from reasoner.engine.solver.integers import LARGEST, too_large
from reasoner.engine.solver.recorder import Supply, Term
from reasoner.engine.uses import Problem, misnamed, report, show
from reasoner.model.formulas import Numbered
from reasoner.model.network import Network
from reasoner.temporal.facts import clingo_times
from reasoner.temporal.histories import Histories

POINT, HOLDS, VALUE = ("point", 2), ("holds", 2), ("holds", 3)
SURPRISE, DISCARDED = ("surprise", 4), ("discarded", 2)
STAMP, SECONDS = ("stamp", 2), ("seconds", 2)
ABDUCED, CHANCE, EXCUSED, PENALTY = ("abduced", 1), ("chance", 2), ("excused", 2), ("penalty", 2)


def vocabulary(penalties: bool) -> Vocabulary:
    """Return the predicates. `penalty` is anyone's unless its ready extension is in use."""
    given = {
        POINT: ("variable", "time"),
        HOLDS: ("variable", "time"),
        VALUE: ("variable", "time", "value"),
        SURPRISE: ("variable", "value", "time", "time"),
        DISCARDED: ("file", "line"),
        STAMP: ("time", "text"),
        SECONDS: ("time", "number"),
    }
    taken = {POINT: given[POINT], ABDUCED: ("",), CHANCE: ("", ""), EXCUSED: ("variable", "time")}
    taken |= {PENALTY: ("variable", "number")} if penalties else {}
    return Vocabulary(given, taken, (VALUE, SECONDS))


class Supplier:
    """Grounds an extension on a network's points. What its `histories` force, if given, is fact."""

    def __init__(
        self, extension: Extension, network: Network, histories: Histories | None = None
    ) -> None:
        self._extension, self._network, self._histories = extension, network, histories
        self._scenario, self._symbols = network.scenario, network.scenario.symbols
        self.points = points = network.points
        self.times, self._stamps = clingo_times(network, ranked=False)
        """Those of the points, as the rules see them."""
        self._own = {
            variable: rows
            for variable, rows in groups(points.variables)
            if not network.chains[variable].hidden
        }
        self.values: dict[tuple[int, int], int] = {}
        """The input for each point and value that is open, or that ends an excusable stretch."""
        self.surprises: dict[tuple[int, int], int] = {}
        """Likewise for losing a value on the way to a point."""
        self.wrong: dict[int, int] = {}
        """Likewise for each reading."""
        self._ends = {own.end for own in network.excusals}
        self._defaults = self._settled = set[int]()
        if histories:
            self._defaults = set(histories.model.defaults.ids.tolist())
            self._settled = set(histories.settled.defaults.tolist())
        self.ground: Ground = extension.ground(self._give)

    def _give(self, supply: Supply) -> None:
        reads, symbols, self._supply = self._extension.reads, self._symbols, supply
        for variable, rows in self._own.items():
            name, values = symbols.names[variable], symbols.values[variable]
            wanted = {own for own in (POINT, HOLDS, VALUE, SURPRISE) if reads(own, name)}
            for point, time in zip(rows.tolist(), self.times[rows].tolist()) if wanted else ():
                if POINT in wanted:
                    supply.give("point", (name, time))
                for x, value in enumerate(values):
                    if SURPRISE in wanted and self.points.linked[point]:
                        start = self.times.item(point - 1)
                        self._if("surprise", (name, value, start, time), self._surprise(point, x))
                    if VALUE in wanted:
                        self._if("holds", (name, time, value), self._has(point, x))
                    if HOLDS in wanted and value is True:
                        self._if("holds", (name, time), self._has(point, x))
        for point in self._ends:
            for x in range(self._network.nodes.sizes[point]):
                self._has(point, x)
        self._give_definitions()
        self._give_readings()
        for rank, text in self._stamps if reads(STAMP) else ():
            supply.give("stamp", (rank, text))
        for rank, seconds in self._seconds.items() if reads(SECONDS) else ():
            if seconds > LARGEST:
                raise too_large(f"a time {seconds:,} seconds after the first", None)
            supply.give("seconds", (rank, seconds))

    def _if(self, name: str, terms: tuple[str | int, ...], body: list[int] | None) -> None:
        if body is not None:
            self._supply.give(name, terms, body)

    def _has(self, point: int, value: int) -> list[int] | None:
        """Return the body under which a point has a value, or `None` if it cannot."""
        if self._histories and point not in self._ends:
            if not (domain := self._histories.domains.item(point)) >> value & 1:
                return None
            if domain == 1 << value:
                return []
        if (point, value) not in self.values:
            self.values[point, value] = self._supply.atom()
        return [self.values[point, value]]

    def _surprise(self, point: int, value: int) -> list[int] | None:
        if self._histories:
            if (default := self._histories.default(point, value)) not in self._defaults:
                return None
            if default in self._settled:
                return []
        return [self.surprises.setdefault((point, value), self._supply.atom())]

    def _give_readings(self) -> None:
        first = self._histories.first_reading if self._histories else 0
        for i, (file, line) in enumerate(
            self._readings if self._extension.reads(DISCARDED) else ()
        ):
            if first + i in self._settled:
                self._supply.give("discarded", (file, line))
            elif first + i in self._defaults or not self._histories:
                self.wrong[i] = self._supply.atom()
                self._supply.give("discarded", (file, line), [self.wrong[i]])

    def _give_definitions(self) -> None:
        symbols, reads, formulas = self._symbols, self._extension.reads, self._scenario.formulas

        @cache
        def truth(atom: int, step: int) -> int:
            symbol, mask = symbols.subjects[atom], symbols.masks[atom]
            if symbol >= symbols.variables:
                return defined[symbol, step] * (1 if mask == 2 else -1)
            point = self.points.at(symbol, np.array([step])).item()
            values = (x for x in range(mask.bit_length()) if mask >> x & 1)
            return self._supply.atom(*(b for x in values if (b := self._has(point, x)) is not None))

        names = symbols.names[symbols.variables :]
        read = [name for name in names if reads(HOLDS, name) or reads(VALUE, name)]
        depths, defined = self._scenario.definitions.depths, dict[tuple[int, int], int]()
        needed = self._scenario.definitions.reach(read).intersection(names)
        for name in sorted(needed, key=lambda name: (-depths[name], name)):
            symbol = symbols.index[name]
            shape, atoms = formulas.meanings[symbol - symbols.variables]
            for step, time in self._uses[symbol].items():
                defined[symbol, step] = own = fold(
                    shape, (truth(a, step) for a in atoms), self._gate
                )
                self._supply.give("holds", (name, time), [own])
                for value in (True, False) if reads(VALUE) else ():
                    self._supply.give("holds", (name, time, value), [own if value else -own])

    def _gate(self, operator: Operator, operands: list[int]) -> int:
        atom = self._supply.atom
        match operator.connective, operands:
            case "not", [x]:
                return -x
            case "and" | "true", _:
                return atom(operands)
            case "or" | "false", _:
                return atom(*([x] for x in operands))
            case "implies", [x, y]:
                return atom([-x], [y])
            case "xor" | "iff", [x, y]:
                return atom([x, y], [-x, -y]) * (1 if operator.connective == "iff" else -1)
        return self._supply.at_least(min(operator.bound, len(operands) + 1), operands)

    @cached_property
    def _uses(self) -> dict[int, dict[int, int]]:
        """For each definition, the steps at which it is used, each with its time for the rules."""
        scenario, symbols = self._scenario, self._symbols
        subjects, spans = np.array(symbols.subjects, np.int64), defaultdict(list)
        blocks = [*scenario.observations, *(own.block for own in scenario.readings)]
        for starts, ends, _, atoms in (own for block in blocks for own in block.stamped):
            for column in subjects[atoms].T:
                for symbol, rows in groups(column):
                    spans[symbol].append(np.stack([starts[rows], ends[rows]]))
        for done in scenario.actions.laws:
            for atom in done.condition.atoms if done.condition else ():
                spans[subjects.item(atom)].append(
                    np.tile(scenario.actions.times[done.rows], (2, 1))
                )
        for symbol, step in scenario.points:
            spans[symbol].append(np.array([[step], [step]]))
        uses: dict[int, dict[int, int]] = defaultdict(dict)
        for symbol in [own for own in spans if own >= symbols.variables]:
            found = self._within(
                scenario.formulas.meanings[symbol - symbols.variables], spans[symbol]
            )
            for name in scenario.definitions.reach([symbols.names[symbol]]):
                uses[symbols.index[name]] |= found
        return uses

    def _within(self, meaning: Numbered, spans: list[Ints]) -> dict[int, int]:
        """Return the steps within some spans at which all of a formula's variables have points."""
        (starts, ends), variables = (
            np.hstack(spans),
            self._scenario.formulas.variables(meaning.atoms),
        )
        rows = np.concatenate([self._own[v] for v in variables] or [np.arange(len(self.times))])
        first, kinds = distinct(self.points.times[rows])
        rows = rows[first[np.bincount(kinds) >= len(variables)]]
        steps = self.points.times[rows]
        inside = np.sort(starts).searchsorted(steps, "right") > np.sort(ends).searchsorted(steps)
        return dict(zip(steps[inside].tolist(), self.times[rows[inside]].tolist()))

    @cached_property
    def _readings(self) -> list[tuple[str, int]]:
        blocks = [own.block for own in self._scenario.readings]
        return [block.place(row)[:2] for block in blocks for row in range(len(block.rows))]

    @cached_property
    def _seconds(self) -> dict[int, int]:
        steps, clock = np.unique(self.points.times).tolist(), self._scenario.clock
        return {i: step * clock.step // SECOND for i, step in enumerate(steps) if clock.continuous}

    def point(self, name: Term, time: Term) -> int | None:
        """Return the point that a rule names, if there is one."""
        rows = self._own.get(self._symbols.index.get(name, -1) if isinstance(name, str) else -1)
        if rows is None or type(time) is not int:
            return None
        found = rows[self.times[rows] == time]
        return found.item() if len(found) else None

    def check(self, times: bool = True) -> None:
        """Refuse the names that the input does not have, and the `times` that are no points."""
        symbols, definitions = self._symbols, self._scenario.definitions
        known = {symbols.names[v] for v, chain in self._network.chains.items() if not chain.hidden}
        names = {"variable": known | {name for name in definitions if self._is_weighed(name)}}
        if self._extension.reads(DISCARDED):
            names["file"] = {file for file, _ in self._readings}
        for use in self.ground.uses:
            for terms in use.instances:
                problems = [*misnamed(use, terms, names)] or self._misused(use, terms)
                for problem in problems:
                    report(self._extension, use, problem)
            if times and use.instances:
                first = self._mistimed(use, use.instances[0])
                if first and all(self._mistimed(use, terms) for terms in use.instances):
                    report(self._extension, use, first)

    def _is_weighed(self, name: str) -> bool:
        reached = self._scenario.definitions.reach([name]).difference(self._scenario.definitions)
        return all(self._symbols.index[own] in self._network.chains for own in reached)

    def _misused(self, use: Use, terms: tuple[Term | None, ...]) -> Iterator[Problem]:
        symbols, name = self._symbols, terms[0] if use.sorts[0] == "variable" else None
        symbol = symbols.index[name] if isinstance(name, str) else None
        values = dict.fromkeys(
            x for own in symbols.values for x in own if not str(x).startswith("#")
        )
        values = dict.fromkeys(values if symbol is None else symbols.values[symbol])
        for i, term in enumerate(terms):
            if (
                use.sorts[i] == "value"
                and term is not None
                and (type(term) is int or term not in values)
            ):
                hint = "write " + " or ".join(f"`{show(value)}`" for value in list(values)[:8])
                yield Problem(
                    i, f"`{show(term)}` is not a value" + f" of `{name}`" * bool(name), hint
                )
        if symbol is None:
            return
        if use.signature == HOLDS and not symbols.is_boolean(symbol):
            yield Problem(
                0,
                f"`{name}` is not Boolean",
                f"say which value, as in `holds({show(str(name))}, T, X)`",
            )
        chain = self._network.chains.get(symbol)
        if use.signature in (SURPRISE, EXCUSED, PENALTY) and (chain is None or chain.transient):
            message = f"`{show_name(str(name))}` has no inertia, so its changes are no surprises"
            yield Problem(0, message, "name a variable that persists", strict=chain is None)

    def _mistimed(self, use: Use, terms: tuple[Term | None, ...]) -> Problem | None:
        signature, name = use.signature, terms[0]
        if signature in (STAMP, SECONDS, DISCARDED):
            return self._unmatched(use, terms)
        if signature not in (HOLDS, VALUE, SURPRISE, EXCUSED) or use.guarded:
            return None
        symbol = self._symbols.index.get(name) if isinstance(name, str) else None
        columns = [self.times if symbol is None else self._times_of(symbol)]
        if signature in (SURPRISE, EXCUSED):
            columns = [columns[0][:-1], columns[0][1:]]
        places = [i for i, sort in enumerate(use.sorts) if sort == "time"]
        fitting = np.ones(len(columns[0]), np.bool_)
        for i, column in zip(places, columns):
            if type(time := terms[i]) is not int or (fitting := fitting & (column == time)).any():
                continue
            whose = "any variable" if symbol is None else f"`{name}`"
            if signature in (SURPRISE, EXCUSED):
                message = f"no stretch of {whose} {'ends' if i > 2 else 'starts'} at {time}"
                hint = "a stretch runs from one `point` to the next"
                return Problem(i, message, hint, strict=signature == EXCUSED and use.spelled[i])
            hint = f"make it one with `point({show(name) if name else 'V'}, {time}).`"
            if self._scenario.clock.continuous:
                hint = "on a clock, times are ranks: find one with `stamp(T, Text)`"
            return Problem(i, f"{time} is not a relevant time of {whose}", hint)
        return None

    def _times_of(self, symbol: int) -> Ints:
        if symbol >= self._symbols.variables:
            return np.array(list(self._uses[symbol].values()), np.int64)
        return self.times[self._own[symbol]] if symbol in self._own else self.times[:0]

    def _unmatched(self, use: Use, terms: tuple[Term | None, ...]) -> Problem | None:
        on_clock = use.signature != DISCARDED
        rows: Sequence[tuple[Term, Term]] = self._stamps if on_clock else self._readings
        rows = list(self._seconds.items()) if use.signature == SECONDS else rows
        if any(all(x is None or x == y for x, y in zip(terms, row)) for row in rows):
            return None
        name, last = use.signature[0], len(terms) - 1
        if not rows:
            lacking = "is not on a clock" if on_clock else "has no unreliable observation"
            wanted = on_clock or terms != (None, None)
            problem = Problem(0, f"`{name}` matches nothing", f"the input {lacking}", strict=False)
            return problem if wanted else None
        hint = f"the first is `{name}({', '.join(map(show, rows[0]))})`"
        return Problem(last, f"this `{name}` matches nothing", hint, strict=False)
