"""Count a scenario's candidates, as the product of the counts of its parts."""

from functools import partial

import numpy as np

from reasoner.arrays import Floats
from reasoner.engine.kept import Kept
from reasoner.engine.parts import solve_parts
from reasoner.engine.plan import Plan, Request
from reasoner.engine.ranking import product
from reasoner.engine.rules import Extensions, Rules
from reasoner.model.grounding import Grounding
from reasoner.model.model import Model
from reasoner.results.explanations import Count
from reasoner.run import checkpoint
from reasoner.temporal.candidates import NeedsEveryStep, at_the_steps, too_many
from reasoner.temporal.histories import Histories
from reasoner.temporal.real_time import RealTime, real_times
from reasoner.temporal.shortened import ShortenedPart
from reasoner.temporal.theory import LIMIT, PERSISTENCE


class _PastBudget(Exception):
    """The part with this many defaults has too many candidates."""


def count(grounding: Grounding, limit: int | None, extensions: Extensions | None) -> Count:
    """Count the candidates."""
    request = Request(None, limit or LIMIT, counting=True)

    def ask(histories: Histories) -> Count:
        parts, nothing = histories.parts, np.broadcast_to(0.0, histories.tables.size)
        try:
            contexts = zip(real_times(histories), histories.rules)
            counts = solve_parts(partial(_count, request), parts, nothing, contexts)
        except _PastBudget as past:
            histories.require_possible()
            part = next(part for part in parts if part.model.size == past.args[0])
            raise too_many(histories, part, request) from None
        total = product(counts)
        return Count(count=total, timed_out=total is None, notices=tuple(histories.notices))

    return at_the_steps(grounding, ask, extensions)


def _count(
    request: Request, task: tuple[Model, list[tuple[Floats, tuple[RealTime | None, Rules | None]]]]
) -> list[int]:
    model, counts = task[0], []
    for weights, (real, rules) in task[1]:
        if rules is not None:
            kept = Kept(model, PERSISTENCE, request._replace(top=1), rules)
            counts.append(kept.count(kept.weigher(weights)))
            continue
        found = (
            ShortenedPart(model, real, request).count()
            if real
            else Plan(model, PERSISTENCE, request).count()
        )
        if found is None:
            checkpoint()
            raise (
                NeedsEveryStep
                if real and Plan(model, PERSISTENCE, request).count()
                else _PastBudget(model.size)
            )
        counts.append(found)
    return counts
