"""The probability of a timed formula given a scenario, and the verdict of logic alone."""

import math

import numpy as np

from grammar import InputError, show_name
from reasoner.core.bits import Floats
from reasoner.core.diagram import Diagram, TooWide
from reasoner.core.parts import FALSE, TRUE
from reasoner.core.run import checkpoint
from reasoner.core.subsets import Subsets
from reasoner.core.sums import Sums
from reasoner.errors import Timeout
from reasoner.results.base import log10_probability
from reasoner.results.histories import Answer, Answers, Verdict
from reasoner.temporal.candidates import DEFAULT_LIMIT, affordable, pruned_search, search
from reasoner.temporal.grounding import ground
from reasoner.temporal.network import Network, Shape
from reasoner.temporal.points import QUERY
from reasoner.temporal.scenario import Assertion, Scenario


def query(scenario: Scenario, limit: int | None) -> Answers:
    """Answer the scenario's queries."""
    scenario.require_rates()
    answers: list[Answer] = []
    try:
        for question in scenario.queries:
            answers.append(_answer(scenario, question, limit or DEFAULT_LIMIT, first=not answers))
    except Timeout:
        unanswered = scenario.queries[len(answers) :]
        late = [Answer(q.place.text, None, log10_probability=None) for q in unanswered]
    else:
        late = []
    return Answers(
        queries=(*answers, *late),
        rates=scenario.reported_rates(),
        clock=scenario.clock,
        notices=tuple(scenario.notices),
        timed_out=bool(late),
    )


def _answer(scenario: Scenario, question: Assertion, limit: int, first: bool) -> Answer:
    _require_reachable(scenario, question)
    grounding = ground(scenario)
    own_gates = len(grounding.gate_times)
    literal = grounding.literal(question, asked=True)
    network = Network(grounding)
    if first:
        network.require_satisfiable()
    text, literal = question.place.text, network.forced[literal]
    if literal == TRUE:
        return Answer(text, "certain", log10_probability=0.0)
    if literal == FALSE:
        return Answer(text, "impossible", log10_probability=-math.inf)

    part = next(part for part in network.parts if abs(literal) in part.variables)
    shape, local = part.shape, network.localise(part)
    literal = local.item(literal)
    weighted = {abs(y) for _, y in shape.problem.pairs}
    derived = set(local[list(grounding.gate_times)[own_gates:]].tolist()) - weighted
    doubts = network.sources[part.pairs[shape.changes : shape.links]].tolist()
    doubtful = any(network.doubts.places[doubt] is not QUERY for doubt in doubts)

    odds = _odds(shape, network.weights()[part.pairs], literal)
    if odds is not None and -math.inf < odds < math.inf:
        verdict = None if doubtful else _verdict(shape, literal, derived, limit)
        figure = log10_probability(0, float(np.logaddexp(0, -odds)))
        return Answer(text, verdict, log10_probability=figure)
    if odds is None and (odds := _settled(shape, literal)) is None:
        verdict = None if doubtful else _verdict(shape, literal, derived, limit)
        raise network.too_wide(part, question.place, verdict)
    verdict = None if doubtful else "certain" if odds > 0 else "impossible"
    return Answer(text, verdict, log10_probability=min(0.0, odds))


def _odds(shape: Shape, weights: Floats, literal: int) -> float | None:
    """Return a literal's log-odds, unless its part is too wide."""
    asking = shape.problem._replace(pairs=(*shape.problem.pairs, (TRUE, literal)))
    try:
        diagram = Diagram(asking, shape.order)
    except TooWide:
        return None
    true, false = (
        Sums(diagram, np.concatenate([weights, [[only, only]]])).log_total
        for only in ([-math.inf, 0], [0, -math.inf])
    )
    return true - false


def _settled(shape: Shape, literal: int) -> float | None:
    """Return infinite log-odds if a literal holds in every history or in none."""
    histories = search(shape.problem, shape.links)
    for side, odds in ((-literal, math.inf), (literal, -math.inf)):
        if histories.within(literal=side) is None:
            return odds
    return None


def _require_reachable(scenario: Scenario, question: Assertion) -> None:
    for start, _, formula in question.atoms:
        for name in sorted(scenario.definitions.reach(formula.names)) if start < 0 else ():
            if name in scenario.chains and not scenario.chains[name].stationary:
                raise InputError(
                    f"`{show_name(name)}` is not stationary, so it has no past before time 0",
                    question.place,
                    "ask about a later time, or leave its `p` or one of its rates to be filled in",
                )


def _verdict(shape: Shape, literal: int, derived: set[int], limit: int) -> Verdict | None:
    """Judge a literal that holds in some histories and not in others."""
    checkpoint("finding the verdict")
    pruned = pruned_search(shape, derived)
    tries = max(1, affordable(shape, limit) // 50)
    true, false = (_in_some_minimal(pruned, side, tries) for side in (literal, -literal))
    if true is False or false is False:
        return "unexpected" if true is False else "expected"
    return "open" if true and false else None


def _in_some_minimal(histories: Subsets, literal: int, tries: int) -> bool | None:
    """Tell whether a literal holds in some minimal history, unless that takes too many tries."""
    for _ in range(tries):
        elements = histories.within(literal=literal)
        if elements is None:
            return False
        smallest = histories.within(elements) or 0
        if smallest == elements:
            return True
        histories.exclude_above(smallest)
    return None
