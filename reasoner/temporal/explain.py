"""Explain a scenario, or count its candidates: solve each part, then combine them."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from grammar import InputError
from reasoner.arrays import Floats
from reasoner.engine.parts import Part, require_stepwise, solve_parts
from reasoner.engine.plan import Plan, Request
from reasoner.engine.ranking import product
from reasoner.errors import LimitError
from reasoner.model.grounding import Grounding
from reasoner.model.model import Model, Unsatisfiable
from reasoner.model.segments import SHORTENED, SUMMED, WRITTEN
from reasoner.results.explanations import Count, Explanations
from reasoner.run import checkpoint, expired
from reasoner.temporal.assembly import assemble, working
from reasoner.temporal.histories import Histories
from reasoner.temporal.normalising import Solved, normalise
from reasoner.temporal.shortened import RealTime, Stretcher, real_times
from reasoner.temporal.suspects import Prior, rare_priors
from reasoner.temporal.theory import LIMIT, PERSISTENCE

Sources = Sequence[str | os.PathLike[str]]
Answer = TypeVar("Answer")


class _Context(NamedTuple):
    """What a part needs beside its model and its weights."""

    priors: tuple[Prior, ...]
    real: RealTime | None


class _NeedsEveryStep(Exception):
    """A dozen steps cannot stand for a long interval in this question."""


class _PastBudget(Exception):
    """The part with this many defaults has too many candidates."""


def at_the_steps(
    grounding: Grounding, question: Callable[[Histories], Answer], whole: bool = False
) -> Answer:
    """Ask a question about candidates: with long intervals shortened, or failing that in full."""
    for detail in (WRITTEN,) if whole else (SHORTENED, WRITTEN):
        histories = Histories(grounding, detail, whole=whole)
        try:
            require_stepwise(histories.model)
            return question(histories)
        except _NeedsEveryStep:
            continue
        except Unsatisfiable:
            if not histories.network.cells:
                raise
            Histories(grounding, SUMMED).require_possible()
            if not any(segment.shortened for segment in histories.network.segments):
                break
    raise InputError(
        "only a lapse shorter than one step fits this input, and explanations are judged at the steps",
        min(own.place() for own in grounding.intervals if not own.required),
        f"the step is {grounding.scenario.clock.step_length()}; write one of the times more finely",
    )


def count(grounding: Grounding, limit: int | None, extensions: Sources) -> Count:
    """Count the candidates."""
    request = Request(None, limit or LIMIT, counting=True)

    def ask(histories: Histories) -> Count:
        if extensions:
            from reasoner.temporal.extended import Extended

            extended = Extended(histories, extensions, request)
            return Count(count=len(extended.candidates), notices=extended.notices)
        parts, nothing = histories.parts, np.broadcast_to(0.0, histories.tables.size)
        try:
            counts = solve_parts(partial(_count, request), parts, nothing, real_times(histories))
        except _PastBudget as past:
            histories.require_possible()
            part = next(part for part in parts if part.model.size == past.args[0])
            raise _too_many(histories, part, request) from None
        total = product(counts)
        return Count(count=total, timed_out=total is None, notices=tuple(histories.notices))

    return at_the_steps(grounding, ask, bool(extensions))


def _count(request: Request, task: tuple[Model, list[tuple[Floats, RealTime | None]]]) -> list[int]:
    model, counts = task[0], []
    for _, real in task[1]:
        found = (
            Stretcher(model, real, request).count_all()
            if real
            else Plan(model, PERSISTENCE, request).count()
        )
        if found is None:
            checkpoint()
            raise (
                _NeedsEveryStep
                if real and Plan(model, PERSISTENCE, request).count()
                else _PastBudget(model.size)
            )
        counts.append(found)
    return counts


def explain(
    grounding: Grounding,
    top: int | None,
    compact: bool,
    first_order: bool,
    steps: bool,
    limit: int | None,
    extensions: Sources,
) -> Explanations:
    """List the `top` explanations, or all of them."""
    request = Request(top, limit or LIMIT, compact, counting=top is None)

    def ask(histories: Histories) -> Explanations:
        weights = histories.tables.weights(histories.parameters, first_order, proposing=True)
        priors = _by_part(histories)
        if extensions:
            from reasoner.temporal.extended import Extended

            extended = Extended(histories, extensions, request)
            notices = extended.notices
        else:
            notices, contexts = (
                tuple(histories.notices),
                list(map(_Context, priors, real_times(histories))),
            )

        def listed(request: Request) -> Explanations:
            answers: Sequence[Solved | None]
            if extensions:
                answers = [extended.solve(weights, request, priors[0])]
            else:
                answers = solve_parts(
                    partial(_solve, request, first_order), histories.parts, weights, contexts
                )
            solved = [(part, own) for part, own in zip(histories.parts, answers) if own]
            timed_out = expired() and not all(own and own.log_total is not None for own in answers)
            for part, own in solved if top is None and not timed_out else ():
                if own.cuts and own.ranking.count != len(own.cuts):
                    raise _NeedsEveryStep
                if own.ranking.count is None:
                    raise _too_many(histories, part, request)
            result = assemble(histories, solved, request, not first_order and not extensions)
            return replace(
                result,
                first_order=first_order,
                extended=bool(extensions),
                notices=notices,
                timed_out=timed_out,
            )

        result = listed(request)
        if not steps or result.timed_out:
            return result
        candidates = listed(request._replace(compact=False)) if compact else result
        return replace(result, working=working(histories, result, candidates))

    return at_the_steps(grounding, ask, bool(extensions))


def _by_part(histories: Histories) -> list[tuple[Prior, ...]]:
    """Return each part's rare priors, by its own nodes."""
    priors = defaultdict(list)
    for prior in rare_priors(histories):
        priors[prior.node].append(prior)
    if not priors:
        return [()] * len(histories.parts)
    return [
        tuple(
            p._replace(node=i)
            for i, node in enumerate(part.nodes.tolist())
            for p in priors.get(node, ())
        )
        for part in histories.parts
    ]


def _solve(
    request: Request, first_order: bool, task: tuple[Model, list[tuple[Floats, _Context]]]
) -> list[Solved]:
    plan, solved = Plan(task[0], PERSISTENCE, request), []
    for weights, (priors, real) in task[1]:
        if real:
            solved.append(Stretcher(plan.model, real, request, first_order).solve(weights, priors))
        else:
            weigher = plan.weigher(weights)
            solved.append(normalise(plan.rank(weigher), weigher, not first_order, priors))
    return solved


def _too_many(histories: Histories, part: Part, request: Request) -> LimitError:
    return LimitError(
        f"the part with {histories.describe(part)} is past the work budget, "
        f"which for its size is {Plan(part.model, PERSISTENCE, request).budget():,} candidates",
        None,
        "raise `--limit`, or use `explain` without `--all`, which lists the likeliest",
    )
