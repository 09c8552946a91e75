"""The interpretations of one independent part of a level."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Floats
from reasoner.engine.bits import unpack
from reasoner.engine.plan import Plan, Ranking, Request
from reasoner.engine.sweep import BEST, Posterior, total
from reasoner.engine.weighing import Weigher
from reasoner.hierarchy.theory import Hypotheses, has_claims, opponents
from reasoner.model.model import Model


class Selection(NamedTuple):
    """A part's best sets of hypotheses, heaviest first."""

    sets: list[int]
    log_weights: list[float]
    number: int | None
    """Of all its interpretations, if that is known."""
    proven: bool
    uneven: bool
    """Its interpretations differ in size."""
    log_total: float | None = None
    marginals: Floats | None = None
    greedy: int = 0


def select(
    theory: Hypotheses, request: Request, task: tuple[Model, list[tuple[Floats, None]]]
) -> list[Selection]:
    """Find a model's interpretations under each of its scores."""
    plan, greedy, found = Plan(task[0], theory, request), _Greedy(task[0]), []
    for weights, _ in task[1]:
        weigher = plan.weigher(weights)
        found.append(
            selection(plan.rank(weigher), weigher)._replace(greedy=greedy.take(weights[1::2]))
        )
    return found


def selection(ranking: Ranking, weigher: Weigher) -> Selection:
    """Turn a ranking of what is left out into one of what is chosen, with its marginals."""
    size = len(weigher.model.defaults.ids)
    sets = [(1 << size) - 1 ^ left_out for left_out, _ in ranking.boxes]
    uneven, marginals, log_total = _differ_in_size(sets), None, ranking.log_answers
    if isinstance(ranking.everything, Posterior):
        diagram = ranking.everything.diagram
        each = diagram.tables(np.arange(2.0 * size) % 2)
        uneven = uneven or total(diagram, each, BEST) != -total(diagram, -each, BEST)
        marginals = ranking.everything.marginals[1::2] if log_total != -math.inf else None
    elif ranking.everything and log_total is not None:
        _, answers, log_weights = ranking.everything
        uneven, marginals = _differ_in_size(answers), np.zeros(size)
        step = 1 + 2**18 // (size + 1)
        for start in range(0, len(answers) if log_total > -math.inf else 0, step):
            chosen = ~unpack(answers[start : start + step], size)
            marginals += np.exp(log_weights[start : start + step] - log_total) @ chosen
        marginals = np.minimum(marginals, 1)
    return Selection(
        sets, ranking.log_weights, ranking.number, ranking.proven, uneven, log_total, marginals
    )


def _differ_in_size(sets: Sequence[int]) -> bool:
    return len(set(map(int.bit_count, sets))) > 1


class _Greedy:
    """Takes each hypothesis that fits with those taken, the strongest first."""

    def __init__(self, model: Model) -> None:
        self._opponents = opponents(model)
        self._consistent = (
            Hypotheses(minimal=False).corrections(model) if has_claims(model) else None
        )

    def take(self, scores: Floats) -> int:
        everything, taken, barred = (1 << len(scores)) - 1, 0, set[int]()
        for i in np.argsort(-np.round(scores, 11), kind="stable").tolist():
            if i in barred:
                continue
            if (
                not self._consistent
                or self._consistent.within(everything ^ taken ^ 1 << i) is not None
            ):
                taken |= 1 << i
                barred.update(self._opponents[i])
        return taken
