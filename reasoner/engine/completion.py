"""Write a part's rules as clauses of its model, where they only define and forbid.

That is Clark's completion, which is exact for normal rules with no cycle. Every route of the engine
is then open to the part, and not only a listing by clingo.
"""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np

from reasoner.arrays import stack
from reasoner.engine.rules import Rules
from reasoner.model.model import FALSE, KNOWN, TRUE, Clauses, Literals, Model, Nodes

Literal = tuple[int, int]
"""A node and a mask."""
Term = list[Literal] | None
"""A conjunction, or `None` for false."""


class Completed(NamedTuple):
    """A model with its rules in it."""

    model: Model
    costs: tuple[int, ...] | None
    """That of giving up each default, with all priorities in one number, if there are any."""


def complete(model: Model, rules: Rules) -> Completed | None:
    """Return the completion, unless it would be inexact, or the costs are more than a positive
    one for each default."""
    normal = all(len(r.head) < 2 and not r.choice and r.bound is None for r in rules.rules)
    if not normal or rules.edges or rules.outputs:
        return None
    bodies: dict[int, list[tuple[int, ...]]] = defaultdict(list)
    for rule in rules.rules:
        bodies[rule.head[0] if rule.head else 0].append(rule.body)
    graph = {atom: {abs(x) for body in own for x in body} for atom, own in bodies.items()}
    try:
        order = list(TopologicalSorter(graph).static_order())
    except CycleError:
        return None
    costs = _costs(model, rules, bodies) if rules.costs else None
    if rules.costs and not costs:
        return None
    needed = {0}
    for atom in reversed(order):
        needed.update(graph.get(atom, ()) if atom in needed else ())
    builder = _Builder(model, rules)
    for atom in order:
        if atom and atom in needed and atom in bodies:
            builder.define(atom, bodies[atom])
    for body in bodies.get(0, ()):
        builder.forbid(builder.conjunction(body))
    return Completed(builder.model(), costs)


def _costs(
    model: Model, rules: Rules, bodies: dict[int, list[tuple[int, ...]]]
) -> tuple[int, ...] | None:
    defaults, links = dict(rules.defaults), np.stack(model.defaults[1:3], axis=1).tolist()
    by_priority: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for literal, weight, priority in rules.costs:
        atoms, reached = [literal], set()
        for atom in atoms:
            if atom in defaults:
                reached.add(defaults[atom])
            elif atom < 0 or atom not in bodies or any(len(body) != 1 for body in bodies[atom]):
                return None
            else:
                atoms += (body[0] for body in bodies[atom])
        # The defaults of one link exclude each other, so that any one of them is their sum.
        if weight < 0 or not _exclusive(reached, links, model):
            return None
        by_priority[priority] += ((default, weight) for default in reached)
    costs, unit = [0] * len(links), 1
    for _, terms in sorted(by_priority.items()):
        for default, weight in terms:
            costs[default] += weight * unit
        unit *= 1 + sum(weight for _, weight in terms)
    return tuple(costs) if all(costs) else None


def _exclusive(defaults: set[int], links: list[list[int]], model: Model) -> bool:
    ends = {tuple(links[default]) for default in defaults}
    return len(defaults) == 1 or (len(ends) == 1 and ends.pop()[0] != KNOWN)


class _Builder:
    def __init__(self, model: Model, rules: Rules) -> None:
        self._model, self._clauses = model, list[list[Literal]]()
        self._ranks: list[int] = model.nodes.ranks.tolist()
        self._full: list[int] = ((1 << model.nodes.sizes) - 1).tolist()
        self._terms: dict[int, Term] = {}
        for atom, node, value in rules.values:
            self._terms[atom] = [(node, 1 << value)] if node != KNOWN else [] if value else None
        for atom, default in rules.defaults:
            value, before, after = (column.item(default) for column in model.defaults[:3])
            ends = (before, 1 << value), self._negated((after, 1 << value))
            self._terms[atom] = [own for own in ends if own[0] != KNOWN]

    def _negated(self, literal: Literal) -> Literal:
        return literal[0], self._full[literal[0]] ^ literal[1]

    def conjunction(self, body: tuple[int, ...]) -> Term:
        """Return the term for a rule's body."""
        literals = []
        for literal in body:
            if (term := self._terms.get(literal) if literal > 0 else self._not(-literal)) is None:
                return None
            literals += term
        return literals

    def _not(self, atom: int) -> Term:
        if not (term := self._terms.get(atom)):
            return [] if term is None else None
        self._terms[atom] = [self._gate(term)]
        return [self._negated(self._gate(self._terms[atom] or []))]

    def define(self, atom: int, bodies: list[tuple[int, ...]]) -> None:
        """Make an atom stand for the disjunction of its bodies."""
        terms = [term for term in map(self.conjunction, bodies) if term is not None]
        if len(terms) < 2 or not all(terms):
            term = min(terms, key=len, default=None)
            self._terms[atom] = [self._gate(term)] if term and len(term) > 2 else term
        else:
            none = self._gate([self._negated(self._gate(term)) for term in terms])
            self._terms[atom] = [self._negated(none)]

    def _gate(self, term: list[Literal]) -> Literal:
        if len(term) == 1:
            return term[0]
        gate = len(self._ranks)
        self._ranks.append(max(self._ranks[node] for node, _ in term))
        self._full.append(FALSE | TRUE)
        self._clauses += ([(gate, FALSE), literal] for literal in term)
        self.forbid([*term, (gate, FALSE)])
        return gate, TRUE

    def forbid(self, term: Term) -> None:
        """Add the clause that a conjunction does not hold."""
        if term is not None:
            self._clauses.append(list(map(self._negated, term)))

    def model(self) -> Model:
        """Return the model with the gates and the clauses so far."""
        model, gates = self._model, np.arange(len(self._model.linked), len(self._ranks))
        ranks = np.array(self._ranks, np.int64).argsort(kind="stable").argsort()
        nodes = stack([model.nodes, Nodes(0 * gates + 2, 0 * gates + (FALSE | TRUE), gates, gates)])
        rows = [(i, *literal) for i, clause in enumerate(self._clauses) for literal in clause]
        literals = Literals(*np.array(rows, np.int64).reshape(-1, 3).T)
        clauses = Clauses(literals, np.zeros(len(self._clauses), np.bool_)).normalised()
        return Model(
            nodes._replace(ranks=ranks),
            Clauses.join([model.clauses, clauses]),
            model.factors,
            model.defaults,
        )
