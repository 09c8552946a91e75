"""Hypotheses, for the engine: what Levitt's paper makes of a model.

The first nodes are the hypotheses, each with the default that it is included and a factor for its
score. A conflict is a clause of two of them. Any other nodes serve their claims.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from reasoner.arrays import Bools, Ints, take
from reasoner.engine.diagram import Diagram
from reasoner.engine.solver.corrections import Corrections
from reasoner.engine.solver.program import facts, numbered
from reasoner.engine.theory import Theory, literal_facts, point_facts
from reasoner.model.model import TRUE, Clauses, Literals, Model

LIMIT = 1_500_000
"""Interpretations that may be listed for one part, by default."""

_ORDINARY = 200  # The number of nodes up to which an interpretation is one unit of work.
_CLAIMS = 6  # Units for one that has to be checked against claims.


def _conflicting(model: Model) -> Bools:
    """Mark the clauses that are conflicts."""
    marked: Bools = (
        model.clauses.lengths(model.clauses.literals.nodes < len(model.defaults.ids)) == 2
    )
    return marked


def conflicts(model: Model) -> Ints:
    """Return the two hypotheses of each conflict."""
    clauses, nodes, _ = model.clauses.literals
    return nodes[_conflicting(model)[clauses]].reshape(-1, 2)


def opponents(model: Model) -> list[list[int]]:
    """Return, for each hypothesis, those that it conflicts with."""
    found: list[list[int]] = [[] for _ in model.defaults.ids]
    for one, other in conflicts(model).tolist():
        found[one].append(other)
        found[other].append(one)
    return found


def has_claims(model: Model) -> bool:
    """Tell whether anything but conflicts binds the hypotheses."""
    return len(model.linked) > len(model.defaults.ids)


@dataclass(frozen=True)
class Hypotheses(Theory):
    """The answers are the maximal consistent sets, or unless `minimal` all consistent ones."""

    minimal: bool = True

    def corrections(
        self, model: Model, more: Sequence[str] = (), instance: str = ""
    ) -> Corrections:
        count, others = len(model.defaults.ids), model.clauses.select(~_conflicting(model))
        claiming = others.literals.nodes < count
        claims = take(others.literals, claiming)
        unclaiming = np.setdiff1d(np.arange(count * self.minimal), claims.nodes)
        return Corrections(
            model,
            ["interpretations", "speedups/defaults", "speedups/opposed", *more],
            numbered("hypothesis", count)
            + facts("default", [(i, i) for i in range(count)])
            + facts("conflict", map(tuple, conflicts(model).tolist()))
            + facts("unclaiming", unclaiming.tolist())
            + point_facts(model, np.arange(count, len(model.linked)))
            + facts("claim", zip(claims.nodes.tolist(), claims.clauses.tolist()))
            + facts("clause", (others.lengths(claiming) == 0).nonzero()[0].tolist())
            + literal_facts(model, take(others.literals, ~claiming))
            + instance,
        )

    def effort(self, model: Model) -> float:
        return max(1, len(model.linked) / _ORDINARY) * (_CLAIMS if has_claims(model) else 1)

    def surely_more(self, model: Model, count: int, diagram: Callable[[], Diagram | None]) -> bool:
        """Conflicts that do not touch each other each double the interpretations."""
        rivals, apart, used = opponents(model), 0, set[int]()
        for one in (
            () if has_claims(model) else sorted(range(len(rivals)), key=lambda i: len(rivals[i]))
        ):
            free = [other for other in rivals[one] if other not in used]
            if one not in used and free:
                used.update(rivals[one], rivals[free[0]])
                apart += 1
        return apart > math.log2(count)

    def answers(self, model: Model) -> Model | None:
        """Without claims, a maximal set has each hypothesis or one of its opponents."""
        if has_claims(model):
            return None
        if not self.minimal:
            return model
        pairs, own = conflicts(model), np.arange(len(model.linked))
        clauses, nodes = np.append(own, pairs.ravel()), np.append(own, pairs[:, ::-1].ravel())
        maximal = Clauses(Literals(clauses, nodes, 0 * nodes + TRUE), np.zeros(len(own), np.bool_))
        return Model(
            model.nodes,
            Clauses.join([model.clauses, maximal.normalised()]),
            model.factors,
            model.defaults,
        )
