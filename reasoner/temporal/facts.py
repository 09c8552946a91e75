"""A scenario as facts in the paper's words, with its own names and times."""

from collections.abc import Sequence

import numpy as np

from grammar import Place
from grammar.syntax import Law
from reasoner.arrays import Bools, Ints, take
from reasoner.engine.solver.program import facts, numbered, quote
from reasoner.engine.theory import by_value
from reasoner.errors import LimitError
from reasoner.model.model import Clauses, Literals, Model, full
from reasoner.model.network import Network
from reasoner.results.histories import Value
from reasoner.temporal.histories import Histories

ENCODINGS = ("subformulas", "persistence", "readings")
"""Beside histories.lp, those that read a scenario's facts. Some need causes.lp too."""

_LAST_INTEGER = 2**31 - 1


def term(value: Value) -> str:
    """Write a value as ASP does: `true`, `false` or a string."""
    return quote(value) if isinstance(value, str) else str(value).lower()


class Writer:
    """Writes a network's points and clauses as the input of histories.lp."""

    def __init__(self, network: Network, model: Model, ranked: bool = False) -> None:
        """The model has the network's nodes first, and all but its points are subformulas.

        Times that clingo cannot hold are refused, unless they may be `ranked`.
        """
        self._model, self._points, symbols = model, network.points, network.scenario.symbols
        self.variables = np.unique(self._points.variables).tolist()
        self._names = np.array(list(map(quote, symbols.names)), object)
        self._constant_is_read = (
            len(self._points.times) in network.readings[0] or network.scenario.caused
        )
        self.values = [tuple(map(term, values)) for values in symbols.values]
        self._times, self._stamps = clingo_times(network, ranked)

    def at(self, points: Ints) -> tuple[list[str], list[int]]:
        """Return the names and the times of points."""
        return self._names[self._points.variables[points]].tolist(), self._times[points].tolist()

    def terms(self, points: Ints, values: Ints) -> list[str]:
        """Return a value of each point."""
        variables = self._points.variables[points].tolist()
        return [self.values[v][x] for v, x in zip(variables, values.tolist())]

    def histories(self, clauses: Clauses) -> str:
        """Write the points, and as clauses what the domains leave out and then these."""
        count, (sizes, domains, _, _) = len(self._times), self._model.nodes
        narrowed = (domains != full(sizes)).nonzero()[0]
        narrowed = narrowed[(narrowed != count) | self._constant_is_used(clauses)]
        clauses = Clauses.join([Clauses.of(narrowed[:, None], domains[narrowed, None]), clauses])
        self.clauses = len(clauses.stepwise)
        """How many numbers they take."""
        return (
            facts("value", [(self._names[v], x) for v in self.variables for x in self.values[v]])
            + facts("point", zip(*self.at(np.arange(count))))
            + facts("stamp", [(rank, quote(text)) for rank, text in self._stamps])
            + facts("formula", range(not self._constant_is_used(clauses), len(sizes) - count))
            + numbered("clause", self.clauses)
            + self.literals(clauses.literals)
        )

    def _constant_is_used(self, clauses: Clauses) -> bool:
        """Tell whether anything reads the first gate, which stands for `true`."""
        return len(self._times) in clauses.literals.nodes or self._constant_is_read

    def literals(self, literals: Literals) -> str:
        """Write literals, those of one clause together."""
        count = len(self._times)
        clauses, _, nodes, values = by_value(self._model, take(literals, literals.nodes < count))
        rows = zip(clauses.tolist(), *self.at(nodes), self.terms(nodes, values))
        clauses, _, nodes, values = by_value(self._model, take(literals, literals.nodes >= count))
        truth = np.array(["false", "true"])[values].tolist()
        return facts("literal", rows) + facts(
            "literal", zip(clauses.tolist(), (nodes - count).tolist(), truth)
        )


def scenario_facts(histories: Histories) -> str:
    """Write the input of histories.lp and persistence.lp. Readings follow the other clauses."""
    writer = Writer(histories.network, histories.unsimplified)
    text = writer.histories(histories.unsimplified.clauses)
    # A glitch is no surprise: what it costs is the rows that it discards.
    linked = histories.points.linked & ~histories.hidden
    nodes, values = histories.trusted
    numbers = writer.clauses + np.arange(len(nodes))
    places = [histories.reading(histories.first_reading + i) for i in range(len(nodes))]
    causes, marked = _causes(histories, writer, writer.clauses + len(nodes))
    plain, causable = (linked & ~marked).nonzero()[0], (linked & marked).nonzero()[0]
    return (
        text
        + facts("next", zip(*writer.at(plain - 1), writer.at(plain)[1]))
        + facts("causable", zip(*writer.at(causable - 1), writer.at(causable)[1]))
        + causes
        + facts("reading", [(c, quote(p.file), p.line) for c, p in zip(numbers.tolist(), places)])
        + writer.literals(Literals(numbers, nodes, 1 << values))
    )


def _causes(histories: Histories, writer: Writer, first: int) -> tuple[str, Bools]:
    """Write the input of causes.lp, from this clause on, and mark the points that it is about."""
    network, text = histories.network, ""
    causable = np.zeros(len(network.points.times), np.bool_)
    for variable, settings in network.causes.settings.items():
        for statement, value, times, literals in settings:
            points, numbers = network.points.at(variable, times), first + np.arange(len(times))
            if isinstance(statement, Law):
                values = writer.terms(points, 0 * points + value)
                text += facts("effect", zip(*writer.at(points - 1), values, numbers.tolist()))
            else:
                text += facts("rule", zip(*writer.at(points), numbers.tolist()))
            text += writer.literals(Literals(numbers, *network.literals(literals)))
            causable[points], first = True, first + len(times)
    return text, causable


def clingo_times(network: Network, ranked: bool) -> tuple[Ints, Sequence[tuple[int, str]]]:
    """Return the points' times as clingo gets them, and on a clock what each stands for."""
    times, clock = network.points.times, network.scenario.clock
    if clock.continuous or (ranked and times.max(initial=0) > _LAST_INTEGER):
        distinct, ranks = np.unique(times, return_inverse=True)
        moments = enumerate(map(clock.moment, distinct.tolist()))
        return ranks, [(i, m.isoformat()) for i, m in moments if not isinstance(m, int)]
    if times.max(initial=0) > _LAST_INTEGER:
        raise LimitError(
            f"the time {times.max()} is past {_LAST_INTEGER}, the last that clingo can hold",
            _latest_place(network),
            "shift or scale the times, or write them as dates, which clingo sees as ranks",
        )
    return times, []


def _latest_place(network: Network) -> Place | None:
    scenario = network.scenario
    blocks = [
        *scenario.observations,
        *(r.block for r in scenario.readings),
        *scenario.claims.values(),
    ]
    late = [block for block in blocks if block.times().max() > _LAST_INTEGER]
    return min((block.place(int(block.times().argmax())) for block in late), default=None)
