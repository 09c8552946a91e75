"""Persistence, for the engine: what the temporal paper makes of a model."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from reasoner.arrays import Bools, Ints, distinct, take
from reasoner.engine.diagram import Diagram
from reasoner.engine.ranking import best_solutions
from reasoner.engine.rules import Rules
from reasoner.engine.solver.cnf import Cnf
from reasoner.engine.solver.corrections import Corrections
from reasoner.engine.solver.program import facts, numbered
from reasoner.engine.sweep import total
from reasoner.engine.theory import Theory, by_value, literal_facts, point_facts
from reasoner.engine.weighing import log_multiplicity
from reasoner.model.model import FALSE, KNOWN, TRUE, Model, full

LIMIT = 250_000
"""Candidates that may be listed for one part, by default."""

_ORDINARY = 500  # The size of part up to which a candidate is one unit of work.
_LONG = 24  # Pruning by a clause costs the square of its length.


class Persistence(Theory):
    """The answers are the candidates. A reading is a value that persists from a known one."""

    resolution = 20.0
    takes_clauses = True

    def corrections(
        self, model: Model, more: Sequence[str] = (), instance: str = "", rules: Rules | None = None
    ) -> Corrections:
        sizes, values, before, after = _axioms(model)
        rows = list(zip(range(len(sizes)), *(c.tolist() for c in (sizes, values, before, after))))
        known = {(size, time, -1 - time) for _, size, _, *ends in rows for time in ends if time < 0}
        text, cnf, grounding = _histories(model, naming_all=bool(more or rules))
        return Corrections(
            model,
            [*["histories"] * grounding, "persistence", "speedups/axioms", *more],
            text + facts("holds", sorted(known)) + facts("default", rows) + instance,
            cnf,
            rules,
        )

    def effort(self, model: Model) -> float:
        return max(1, model.size / _ORDINARY)

    def surely_more(self, model: Model, count: int, diagram: Callable[[], Diagram | None]) -> bool:
        """Whatever positive cost each default has, the cheapest solutions are minimal, and one
        sweep counts those."""
        if model.clauses.stepwise.any() or (own := diagram()) is None:
            return False
        _, before, after, _, _ = model.defaults
        chains = model.chains[np.maximum(before, after)]
        # A unit of cost outweighs all solutions together, so their count is the remainder.
        cold = float(np.log(model.nodes.sizes).sum()) + 20
        costs, spare = np.ones(len(chains)), log_multiplicity(model)
        for again in (False, True):
            if again:  # One long fault may explain all. Without it, there may be countless ways.
                _, solution = next(best_solutions(own, own.default_tables(-costs), 1))
                culprits = chains[model.defaults.given_up(solution)]
                costs[np.isin(chains, culprits)] *= min(len(costs), 1000)
            log_total = total(own, own.default_tables(-cold * costs))
            if log_total == -math.inf:
                return False
            if (log_total + 1) % cold - 1 - spare > math.log(count + 1):
                return True
        return False

    def pruned(self, model: Model, idle: Bools | None = None) -> tuple[Corrections, bool]:
        """Clauses on the `idle` nodes only define those, and so need no run."""
        sizes, _, before, after = _axioms(model)
        stretches = np.stack([sizes, before, after])[:, sizes == 2]
        stretches = stretches[:, distinct(*stretches)[0]]
        on_chain = np.zeros(len(model.linked) + 2, np.bool_)
        on_chain[stretches[1:]] = True
        chains = np.where(on_chain[:-2], model.chains, -1)

        literals, lengths = model.clauses.literals, model.clauses.lengths()
        if idle is not None:
            literals = take(
                literals, model.clauses.lengths(idle[literals.nodes])[literals.clauses] == 0
            )
        long = lengths[literals.clauses] > _LONG
        clauses, size, nodes, value = by_value(model, take(literals, ~long))
        members = zip(*(column.tolist() for column in (clauses, size, nodes, value, chains[nodes])))
        instance = (
            facts("stretch", map(tuple, stretches.T.tolist()))
            + facts("member", members)
            + facts("needed", np.unique(literals.nodes[long]).tolist())
        )
        suffices = not long.any() and _like_hitting_sets(model, chains)
        return self.corrections(model, ["speedups/needed"], instance), suffices


def _histories(model: Model, naming_all: bool) -> tuple[str, Cnf, bool]:
    """Return the points and the clauses: as facts, and what is purely Boolean in ground form.

    Last comes whether anything is left for histories.lp to do.
    """
    clauses, (sizes, domains, _, _), (_, before, after, _, _) = (
        model.clauses,
        model.nodes,
        model.defaults,
    )
    named = np.append((domains != FALSE | TRUE) | (sizes != 2), False)  # `KNOWN` is last.
    _, nodes, masks = clauses.literals
    plain, text = (sizes[nodes] == 2) & ((masks == FALSE) | (masks == TRUE)), ""
    grounding = bool(named.any() or not plain.all())
    if grounding:
        others = clauses.lengths(~plain) > 0
        clauses, rest = clauses.select(~others), clauses.select(others)
        text = numbered("clause", len(rest.stepwise)) + literal_facts(model, rest.literals)
        named[rest.literals.nodes] = True
    named[before] = named[after] = True
    points, (_, nodes, masks) = (named[:-1] | naming_all).nonzero()[0], clauses.literals
    cnf = Cnf(
        (sizes == 2).nonzero()[0].tolist(),
        points[sizes[points] == 2].tolist(),
        np.where(masks == TRUE, nodes + 1, -1 - nodes).tolist(),
        clauses.lengths().tolist(),
    )
    return point_facts(model, points) + text, cnf, grounding


def _axioms(model: Model) -> tuple[Ints, Ints, Ints, Ints]:
    """Return each default as a persistence axiom: a variable, a value and two times."""
    values, before, after, _, _ = model.defaults
    return (
        model.nodes.sizes[np.maximum(before, after)],
        values,
        np.where(before == KNOWN, -1 - values, before),
        np.where(after == KNOWN, -1 - (values == 0), after),
    )


def _like_hitting_sets(model: Model, chains: Ints) -> bool:
    """Tell whether a solution that no single run can improve is minimal.

    It is so where every node is on a Boolean chain that is tied to a known value, clauses want one
    value only of each chain, and no clause mentions a chain twice.
    """
    _, before, after, _, _ = model.defaults
    clauses, nodes, masks = model.clauses.literals
    tied = chains[np.maximum(before, after)[np.minimum(before, after) == KNOWN]]
    return bool(
        (chains >= 0).all()
        and (model.nodes.domains == full(model.nodes.sizes)).all()
        and np.isin(chains, tied).all()
        and len(distinct(clauses, chains[nodes])[0]) == len(nodes)
        and len(distinct(chains[nodes], masks)[0]) == len(np.unique(chains[nodes]))
    )


PERSISTENCE = Persistence()
