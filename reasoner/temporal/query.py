"""The probability of a timed formula given a scenario, and the verdict of logic alone."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from grammar import InputError, show_name
from reasoner.arrays import Bools, Floats, Ints, log
from reasoner.engine.diagram import Diagram
from reasoner.engine.parts import Submodel
from reasoner.engine.plan import Plan, Request
from reasoner.engine.rules import Extensions
from reasoner.engine.simplify import stepwise
from reasoner.engine.solver.corrections import Corrections
from reasoner.engine.sums import Exact, Sums
from reasoner.engine.sweep import total
from reasoner.errors import LimitError, Timeout
from reasoner.model.blocks import Block
from reasoner.model.dynamics import Parameters
from reasoner.model.grounding import Grounding
from reasoner.model.model import Model, Unsatisfiable
from reasoner.model.scenario import Scenario
from reasoner.model.segments import SHORTENED, SUMMED
from reasoner.results.base import greatest, log10_probability
from reasoner.results.histories import Answer, Answers, Verdict
from reasoner.run import checkpoint
from reasoner.temporal.histories import Histories, extend
from reasoner.temporal.theory import LIMIT, PERSISTENCE

_EFFORT = 50  # Units of the work budget for each try at a minimal history.


def query(
    grounding: Grounding, limit: int | None, extensions: Extensions | None, exact: Exact
) -> Answers:
    """Answer the scenario's queries. Each adds its own formula to the one grounding."""
    scenario, answers = grounding.scenario, list[Answer]()
    notices, drifts = dict.fromkeys(scenario.notices), []
    with suppress(Timeout):
        if extensions:
            answers += _under_extension(grounding, limit, extensions, notices)
        for question in () if extensions else scenario.queries:
            asked = _Asked(grounding, question, limit or LIMIT, exact)
            answers.append(asked.answer(first=not answers))
            drifts.append(asked.drift)
            notices.update(dict.fromkeys(asked.histories.notices))
    late = [
        Answer(question.place(0).text, None, log10_probability=None)
        for question in scenario.queries[len(answers) :]
    ]
    return Answers(
        queries=(*answers, *late),
        rates=scenario.dynamics.report(scenario.parameters),
        clock=scenario.clock,
        extended=extensions is not None,
        notices=tuple(notices),
        timed_out=bool(late),
        drift=greatest(drifts),
    )


def _under_extension(
    grounding: Grounding, limit: int | None, extensions: Extensions, notices: dict[str, None]
) -> Iterator[Answer]:
    from reasoner.temporal.extrapolation import extrapolate

    scenario, histories = grounding.scenario, extend(grounding, extensions)
    histories.require_possible()
    notices.update(dict.fromkeys(histories.notices))
    for question in scenario.queries:
        parameters = _parameters(scenario, question)
        odds, verdict = extrapolate(histories.program, question, parameters, limit)
        rates = scenario.dynamics.report(parameters)
        yield Answer(question.place(0).text, verdict, rates, log10_probability=_figure(odds))


def _figure(log_odds: float) -> float | None:
    return log10_probability(0, float(np.logaddexp(0, -log_odds)))


class _Asked:
    """A scenario with one query's formula and times."""

    def __init__(self, grounding: Grounding, question: Block, limit: int, exact: Exact) -> None:
        self._place, self._limit, self._exact = question.place(0), limit, exact
        self.drift: float | None = None
        self._parameters = _parameters(grounding.scenario, question)
        self._grounding = grounding.fork()
        self._first_proposition = self._grounding.size
        self._literal = self._grounding.literals(question)
        self.histories = Histories(self._grounding, SUMMED, self._parameters)

    def answer(self, first: bool) -> Answer:
        """Return the answer. The `first` also makes sure that the scenario has a history."""
        histories = self.histories
        part, node, mask = _locate(histories, self._literal)
        if first:
            histories.require_possible(but=part)
        rates = histories.scenario.dynamics.report(self._parameters)
        if part is None:
            verdict: Verdict | None = "certain" if mask else "impossible"
            return Answer(
                self._place.text, verdict, rates, log10_probability=0.0 if mask else -math.inf
            )
        doubtful = part.defaults.max(initial=-1) >= histories.first_reading
        odds = self._odds(part.model, histories.weights[part.entries], node, mask)
        # An approximation may have missed the few histories on one side.
        unsure = odds is None or (self.drift is not None and math.isinf(odds) and not doubtful)
        if unsure and (settled := _settled(part.model, node, mask)) is not None:
            odds, self.drift = settled, None
        if odds is None:
            verdict = None if doubtful else self._verdict()
            raise histories.too_wide(part, self._exact, self._place, verdict)
        if doubtful:
            verdict = None
        elif math.isinf(odds) and self.drift is None:
            verdict = "certain" if odds > 0 else "impossible"
        else:
            verdict = self._verdict()
        figure, exact = _figure(odds), self.drift is None
        return Answer(self._place.text, verdict, rates, log10_probability=figure, exact=exact)

    def _odds(self, model: Model, weights: Floats, node: int, mask: int) -> float | None:
        """Return a literal's log-odds, unless they are out of reach."""
        sums, sizes = Sums(model, self._exact), model.nodes.sizes
        inside = mask >> np.arange(sizes[node]) & 1 == 1
        if isinstance(diagram := sums.quickest, Diagram):  # Its logarithms never underflow.
            true, false = (_total(diagram, weights, node, side) for side in (inside, ~inside))
        elif posterior := sums.posterior(weights, np.array([node])):
            own, self.drift = posterior.marginals[sizes[:node].sum() :], posterior.drift
            true, false = log([own[: len(side)] @ side for side in (inside, ~inside)]).tolist()
        else:
            return None
        if max(true, false) == -math.inf:
            raise Unsatisfiable
        return true - false

    def _verdict(self) -> Verdict | None:
        """Judge a formula that holds in some histories and not in others."""
        checkpoint("finding the verdict")
        histories = self.histories
        if histories.network.cells or histories.scenario.caused:
            try:
                histories = Histories(self._grounding, SHORTENED, self._parameters)
            except LimitError:
                return None
        part, node, mask = _locate(histories, self._literal)
        if part is None:
            return "expected" if mask else "unexpected"
        model = stepwise(part.model)
        own = histories.network.gates_from(self._first_proposition)
        corrections, _ = PERSISTENCE.pruned(model, np.isin(part.nodes, own))
        tries = max(1, Plan(model, PERSISTENCE, Request(None, self._limit)).budget() // _EFFORT)
        true, false = (
            _in_some_minimal(corrections, _assuming(corrections, model, node, side), tries)
            for side in (mask, ~mask)
        )
        if true is False and false is False:
            return None
        if true is False or false is False:
            return "unexpected" if true is False else "expected"
        return "open" if true and false else None


def _parameters(scenario: Scenario, question: Block) -> Parameters:
    """Return the chains, with rates assumed for a span that takes in the query's own times."""
    clock = scenario.clock
    times = [column.item(0) for own in question.stamped for column in own[:2]]
    known = () if scenario.empty else (clock.first, clock.last)
    span = max(1, max([*times, *known], default=0) - min([*times, *known], default=0))
    parameters = scenario.parameters if span == clock.span else scenario.dynamics.parameters(span)
    for starts, _, _, atoms in question.stamped:
        for variable in scenario.variables_in(atoms) if starts[0] < 0 else ():
            name = show_name(scenario.symbols.names[variable])
            if scenario.ties.is_tied(variable):
                message = f"`{name}` is tied to other variables, so it has no past before time 0"
                raise InputError(message, question.place(0), "ask about a later time")
            if not parameters.chains[variable].stationary:
                raise InputError(
                    f"`{name}` is not stationary, so it has no past before time 0",
                    question.place(0),
                    "ask about a later time, or leave its `p` or one of its rates to be filled in",
                )
    return parameters


def _locate(histories: Histories, literal: Ints) -> tuple[Submodel | None, int, int]:
    """Return a literal's part, and its node and mask there. In no part, a mask means true."""
    node, mask = (own.item(0) for own in histories.network.literals(literal))
    domain = histories.domains.item(node)
    if mask & domain in (0, domain):
        return None, node, mask & domain
    part = next(p for p in histories.parts if p.nodes[0] <= node <= p.nodes[-1] and node in p.nodes)
    return part, int(part.nodes.searchsorted(node)), mask


def _total(diagram: Diagram, weights: Floats, node: int, values: Bools) -> float:
    """Return the log-weight of the solutions in which a node has one of some values."""
    tables, layer = diagram.tables(weights), diagram.position[node]
    own = tables[diagram.starts[layer] : diagram.starts[layer + 1]].reshape(-1, len(values))
    own[:, ~values] = -math.inf
    return float(total(diagram, tables))


def _assuming(corrections: Corrections, model: Model, node: int, mask: int) -> list[int]:
    size = model.nodes.sizes.item(node)
    if size == 2:  # Its atom is as in `Cnf`, and may have no name.
        return [sign * (node + 1) for x, sign in enumerate((1, -1)) if not mask >> x & 1]
    others = (
        corrections.program.literal("holds", size, node, x)
        for x in range(size)
        if not mask >> x & 1
    )
    return [-literal for literal in others if literal]


def _settled(model: Model, node: int, mask: int) -> float | None:
    """Return infinite log-odds if a literal holds in every history or in none."""
    corrections = PERSISTENCE.corrections(
        Model(model.nodes, model.clauses.select(~model.clauses.stepwise))
    )
    true, false = (
        corrections.within(None, _assuming(corrections, model, node, side)) is not None
        for side in (mask, ~mask)
    )
    if not (true or false):
        raise Unsatisfiable
    return None if true and false else math.inf if true else -math.inf


def _in_some_minimal(corrections: Corrections, assumptions: list[int], tries: int) -> bool | None:
    """Tell whether assumptions hold in some minimal history, unless that takes too many tries."""
    for _ in range(tries):
        given_up = corrections.within(None, assumptions)
        if given_up is None:
            return False
        smallest = corrections.within(given_up) or 0
        if smallest == given_up:
            return True
        corrections.exclude_above(smallest)
    return None
