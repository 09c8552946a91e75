"""Hypotheses, for the engine: what Levitt's paper makes of a model.

The first nodes are the hypotheses, each with the default that it is included and a factor for its
score. Any other nodes serve their claims. A clause over hypotheses alone stands for a group of
which at most one holds. As a clause it says only that not all of them do, which is enough to split
a level by; the encodings and the packing read it in full.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from reasoner.arrays import Bools, Ints, take, unique
from reasoner.engine.diagram import Diagram
from reasoner.engine.rules import Rules
from reasoner.engine.solver.cnf import Cnf
from reasoner.engine.solver.corrections import Corrections
from reasoner.engine.solver.program import Program, facts, numbered
from reasoner.engine.theory import Theory, literal_facts, point_facts
from reasoner.hierarchy.packing.problem import Packing
from reasoner.model.model import Model

_ORDINARY = 200  # The number of nodes up to which an interpretation is one unit of work.
_CLAIMS = 6  # Units for one that has to be checked against claims.


def _are_groups(model: Model) -> Bools:
    marked: Bools = (
        model.clauses.lengths(model.clauses.literals.nodes >= len(model.defaults.ids)) == 0
    )
    return marked


def packing_of(model: Model, maximal: bool) -> Packing:
    """Return a model's hypotheses and groups, without their claims."""
    groups, members, _ = model.clauses.select(_are_groups(model)).literals
    return Packing(groups, members, model.nodes.ranks[: len(model.defaults.ids)], maximal)


def has_claims(model: Model) -> bool:
    """Tell whether anything but conflicts binds the hypotheses."""
    return len(model.linked) > len(model.defaults.ids)


def _group_facts(groups: Ints, members: Ints) -> str:
    return facts("at_most_one", zip(groups.tolist(), members.tolist()))


def certified(packing: Packing, sets: Sequence[Ints]) -> list[Ints]:
    """Return those of some proposed sets that clingo finds to be interpretations."""
    concerned = np.arange(packing.size) if packing.maximal else unique(np.concatenate(sets))
    groups, places = packing.groups_of(concerned)
    program = Program(
        ["interpretations", "speedups/opposed"],
        numbered("hypothesis", len(concerned))
        + numbered("unclaiming", len(concerned) * packing.maximal)
        + _group_facts(groups, places),
    )
    chosen = program.literals("chosen")
    literals = np.array([chosen[place] for place in range(len(concerned))], np.int64)
    assumed = (np.where(np.isin(concerned, own), literals, -literals).tolist() for own in sets)
    return [
        own for own, fixed in zip(sets, assumed) if program.solve(bool, assumptions=fixed).found
    ]


@dataclass(frozen=True)
class Inclusion(Theory):
    """The answers are the maximal consistent sets, or unless `minimal` all consistent ones."""

    minimal: bool = True

    def corrections(
        self, model: Model, more: Sequence[str] = (), instance: str = "", rules: Rules | None = None
    ) -> Corrections:
        count, others = len(model.defaults.ids), model.clauses.select(~_are_groups(model))
        claiming, packing = others.literals.nodes < count, packing_of(model, self.minimal)
        claims = take(others.literals, claiming)
        unclaiming = np.setdiff1d(np.arange(count * (self.minimal and not rules)), claims.nodes)
        booleans = (count + (model.nodes.sizes[count:] == 2).nonzero()[0]).tolist()
        return Corrections(
            model,
            ["histories", "interpretations", "speedups/defaults", "speedups/opposed", *more],
            numbered("hypothesis", count)
            + facts("default", [(i, i) for i in range(count)])
            + _group_facts(packing.groups, packing.members)
            + facts("unclaiming", unclaiming.tolist())
            + point_facts(model, np.arange(count, len(model.linked)))
            + facts("claim", zip(claims.nodes.tolist(), claims.clauses.tolist()))
            + facts("clause", (others.lengths(claiming) == 0).nonzero()[0].tolist())
            + literal_facts(model, take(others.literals, ~claiming))
            + instance,
            Cnf(booleans, booleans),
            rules,
        )

    def effort(self, model: Model) -> float:
        return max(1, len(model.linked) / _ORDINARY) * (_CLAIMS if has_claims(model) else 1)

    def surely_more(self, model: Model, count: int, diagram: Callable[[], Diagram | None]) -> bool:
        """Claims may rule out any number of sets, so there is no quick bound."""
        return False
