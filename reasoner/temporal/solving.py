"""Solve one part of a scenario: its explanations, and its likely changes."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reasoner.arrays import Floats
from reasoner.engine.abreast import posteriors
from reasoner.engine.kept import Kept
from reasoner.engine.parts import Task
from reasoner.engine.plan import Plan, Ranking, Request
from reasoner.engine.posterior import Posterior
from reasoner.engine.rules import Rules
from reasoner.engine.weighing import Weigher
from reasoner.errors import Timeout
from reasoner.model.model import Model, Unsatisfiable
from reasoner.results.explanations import SURE
from reasoner.temporal.histories import satisfiable
from reasoner.temporal.likely import LIKELY, Likely, Needs, likely
from reasoner.temporal.normalising import Solved, normalise
from reasoner.temporal.real_time import RealTime
from reasoner.temporal.shortened import ShortenedPart
from reasoner.temporal.suspects import Prior
from reasoner.temporal.theory import PERSISTENCE

TOP = 10
"""So many of a part's explanations decide whether they are worth showing, whatever is listed."""
SHORT = 30
"""The changes that each of them may have for that."""


class Context(NamedTuple):
    """What a part needs beside its model and its weights."""

    priors: tuple[Prior, ...] = ()
    real: RealTime | None = None
    needs: Needs | None = None
    """Unless its likely changes are not wanted."""
    axioms: int | None = None
    """How many of its defaults are of persistence, if its report may show changes instead."""
    noisy: bool = False
    """It has readings, or a long history of changes that may be caused."""
    rules: Rules | None = None
    """Those of an extension, if there is one."""
    brief: bool = False
    """It is to be ranked only if a report would show that."""

    @property
    def plain(self) -> bool:
        """Whether its model and its weights are all there is to its posterior."""
        return self.real is None and self.rules is None


class Outcome(NamedTuple):
    """What was asked for of a part, as far as it is in reach."""

    solved: Solved | None
    likely: Likely | None = None
    wide: bool = False
    short: bool = True
    """None of its best explanations has many changes."""
    mass: float | None = None
    """What they hold of the posterior together, or enough of that to tell if it is half."""


def solve(
    request: Request, first_order: bool, tasks: Sequence[Task[Context]]
) -> Iterator[list[Outcome]]:
    """Solve each model under each of its weights. If the top 0 are asked for, list nothing."""
    summing = not first_order and request.exact is not False
    cases = [(model, weights) for model, cases in tasks for weights, own in cases if own.plain]
    summed = iter(posteriors(cases * summing))
    for model, own in tasks:
        yield list(_cases(request, first_order, model, own, summed))


def _cases(
    request: Request,
    first_order: bool,
    model: Model,
    cases: Sequence[tuple[Floats, Context]],
    summed: Iterator[Posterior | None],
) -> Iterator[Outcome]:
    plans: dict[bool, Plan] = {}
    kept: dict[Rules, Kept] = {}
    for weights, own in cases:
        if own.rules is not None:
            if own.rules not in kept:
                kept[own.rules] = Kept(model, PERSISTENCE, request, own.rules)
            yield _under_rules(kept[own.rules], weights, own.priors)
            continue
        if own.noisy not in plans:
            plans[own.noisy] = Plan(model, PERSISTENCE, request._replace(noisy=own.noisy))
        plan, known = plans[own.noisy], next(summed, None) if own.plain else None
        if request.top == 0:
            assert own.needs
            yield _changes(model, known or plan.sums.posterior(weights), own.needs)
        else:
            weigher = plan.weigher(weights, not first_order, known)
            yield _solve(plan, request, first_order, weigher, own)


def _changes(model: Model, posterior: Posterior | None, needs: Needs) -> Outcome:
    if posterior.log_total == -math.inf if posterior else not satisfiable(model):
        raise Unsatisfiable
    return Outcome(None, likely(posterior, needs)) if posterior else Outcome(None, wide=True)


def _solve(
    plan: Plan, request: Request, first_order: bool, weigher: Weigher, context: Context
) -> Outcome:
    priors, real, needs, axioms, *_ = context
    posterior = weigher.summed if context.brief else None
    if needs and posterior and posterior.log_total > -math.inf:
        changes = likely(posterior, needs)
        if _says_all(changes):
            return Outcome(None, changes)
    if real:
        wanted = request._replace(top=request.top and max(request.top, TOP))
        solved = ShortenedPart(plan.model, real, wanted, first_order).solve(weigher.weights, priors)
        short, mass = _standing(solved.ranking, solved.log_total, len(plan.model.defaults.ids))
        return Outcome(solved.first(request.top), None, False, short, mass)
    ranking = plan.rank(weigher)
    solved = normalise(ranking, weigher, not first_order, priors)
    if axioms is None:
        return Outcome(solved, wide=bool(needs))
    try:
        if solved.normalised != "all" or solved.log_total is None:
            found = likely(weigher.summed, needs) if needs and weigher.summed else None
            return Outcome(solved, found, bool(needs) and not found)
        short, mass = _standing(ranking, solved.log_total, axioms)
        if short and mass < 0.5 and len(ranking.boxes) == request.top and request.top < TOP:
            # The rest are no likelier than the last, which may settle it without listing them.
            most = mass + (TOP - request.top) * math.exp(ranking.log_weights[-1] - solved.log_total)
            if most >= 0.5 or not ranking.proven:
                ten = ranking.longer(TOP) or plan.rank(weigher, TOP)
                short, mass = _standing(ten, solved.log_total, axioms)
        unchanged = ranking.boxes[0] == (0, 0) and mass > 1 - LIKELY and len(ranking.boxes) == 1
        if not needs or (unchanged and not needs.restless):
            return Outcome(solved, None, False, short, mass)
        assert weigher.summed
        return Outcome(solved, likely(weigher.summed, needs), False, short, mass)
    except Timeout:
        return Outcome(solved, wide=True)


def _says_all(found: Likely) -> bool:
    """Tell whether the likely changes are all sure, or too many for explanations to be shown."""
    sure = sum(own.probability >= SURE for own in found.changes)
    return sure > SHORT or (0 < sure == len(found.changes) and not found.rivalries)


def _under_rules(kept: Kept, weights: Floats, priors: tuple[Prior, ...]) -> Outcome:
    weigher = kept.weigher(weights)
    ranking = kept.rank(weigher)
    solved = normalise(ranking, weigher, False, priors)
    return Outcome(solved._replace(shown=kept.shown(ranking.boxes)))


def _standing(ranking: Ranking, log_total: float | None, axioms: int) -> tuple[bool, float]:
    """Tell whether the best explanations are short, and what they hold together."""
    persistence = (1 << axioms) - 1
    short = all((firsts & persistence).bit_count() <= SHORT for firsts, _ in ranking.boxes[:TOP])
    mass = sum(math.exp(min(0, own - (log_total or 0))) for own in ranking.log_weights[:TOP])
    return short, mass
