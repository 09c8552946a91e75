"""The answers of one part that a user's rules allow, and that their costs keep.

clingo lists them, with the ground rules added to the part's own program. Where the rules can be
completed into clauses, a part with too many to list still has answers: it is searched like any
other, and under costs its diagram is first pruned to the cheapest solutions. Those are minimal,
since each default costs something.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from reasoner.arrays import Floats, Ints, bounds, log_sum, ramp, ranges
from reasoner.engine.bits import bitset, cheapest, pack, unpack
from reasoner.engine.compaction import Box, compact, windows
from reasoner.engine.completion import Completed, complete
from reasoner.engine.diagram import Diagram
from reasoner.engine.listing import Lister, keeps_all
from reasoner.engine.plan import FEW, Plan, Ranking, Request
from reasoner.engine.pruning import pruned
from reasoner.engine.ranking import best_solutions
from reasoner.engine.rules import Rules
from reasoner.engine.simplify import stepwise
from reasoner.engine.solver.corrections import Corrections, Listing
from reasoner.engine.solver.next_values import NextValues
from reasoner.engine.sweep import count, merge
from reasoner.engine.theory import Theory
from reasoner.engine.weighing import Masks, Weigher, log_multiplicity, pins
from reasoner.model.model import KNOWN, Model, Unsatisfiable, single


class PastBudget(Exception):
    """A part keeps too many answers, or takes too long a search. The argument is its size."""


class Kept:
    """Answers one model under its rules. Raises `Unsatisfiable` if they allow nothing."""

    def __init__(self, model: Model, theory: Theory, request: Request, rules: Rules) -> None:
        self._own, self._theory, self._rules = stepwise(model), theory, rules
        self._request = request._replace(counting=True)
        unruled = not (rules.rules or rules.costs or rules.edges or rules.outputs)
        self._completed = Completed(self._own, None) if unruled else None
        if not unruled and theory.takes_clauses:
            self._completed = complete(self._own, rules)
        self._costs = self._completed.costs if self._completed else None
        self.model = self._completed.model if self._completed else self._own
        """Its first nodes, and all its defaults and factors, are the part's own."""
        if not self.model.clauses.lengths().all():
            raise Unsatisfiable
        self._plan = Plan(self.model, theory, self._request, self._costs)

    def _corrections(self, watched: Sequence[tuple[int, int]] = ()) -> Corrections:
        return self._theory.corrections(
            self._own, rules=self._rules._replace(watched=tuple(watched))
        )

    @cached_property
    def _cheapest(self) -> Diagram | None:
        """The diagram of the kept solutions, if they are better swept than listed."""
        if self._costs is None or self._request.top is None or self._quick is not None:
            return None
        diagram = self._plan.diagram()
        return diagram and pruned(diagram, self._costs)

    @cached_property
    def _quick(self) -> list[int] | None:
        """The cheapest answers, if there are so few in all that listing beats optimising."""
        if self._costs is None or len(self._costs) > FEW:
            return None
        sets, whole = Lister(self.model, self._theory).list(FEW)
        return cheapest(sets, self._costs) if whole else None

    @cached_property
    def _listing(self) -> Listing:
        if self._completed and self._costs is None:
            return self._plan.listing()
        if self._quick is not None:
            return Listing(self._quick, True)
        return self._corrections().optimal(self._plan.budget(), self._theory.minimal)

    @property
    def _answers(self) -> list[int]:
        sets, whole = self._listing
        if not whole:
            raise PastBudget(self._own.size)
        if not sets:
            raise Unsatisfiable
        return sets

    def weigher(self, weights: Floats) -> Weigher:
        """Return what weighs the answers."""
        return Weigher(self.model, weights, lambda: self._cheapest or self._plan.diagram())

    def count(self, weigher: Weigher) -> int:
        """Return the number of answers."""
        if self._cheapest and not log_multiplicity(self._own):
            return count(self._cheapest)
        swept = self._cheapest and self._plan.rank_cheapest(weigher).number
        return swept or len(self._answers)

    def rank(self, weigher: Weigher) -> Ranking:
        """Return the best answers, with the weight of all if that is in reach."""
        if self._cheapest:
            return self._plan.rank_cheapest(weigher)
        if self._completed and self._costs is None:
            return self._plan.rank(weigher)
        joins = pack(self.model.defaults.joins) * self._request.compact
        if (cover := compact(self._answers, joins, self._request.limit)) is None:
            raise PastBudget(self._own.size)
        owners, log_weights = self._ways(weigher)[::2]
        each = None if log_weights is None else merge(owners, log_weights)[1]
        return self._plan.listed(weigher, self._answers, each, cover)

    def marginals(self, weigher: Weigher, nodes: Ints) -> Floats | None:
        """Return the probability of each value of these nodes, unless it is out of reach."""
        sizes = self.model.nodes.sizes
        if self._cheapest:
            assert weigher.posterior
            return weigher.posterior.marginals[ranges(bounds(sizes)[nodes], sizes[nodes])]
        owners, narrowed, log_weights = self._ways(weigher)
        if log_weights is None:
            return None
        sets = [self._answers[i] for i in owners]
        shares = np.exp(log_weights - log_sum(log_weights))
        found = np.zeros((len(nodes), sizes.max(initial=0)))
        for chunk, given_up in weigher.chunks(sets):
            masks = pins(self.model, given_up).astype(np.int64)
            masks &= -1 if narrowed is None else narrowed[:, chunk]
            for value in range(found.shape[1]):
                found[:, value] += (masks[nodes] == 1 << value) @ shares[chunk]
            for i in np.flatnonzero(~single(masks[nodes]).all(axis=1)).tolist():
                own = (~single(masks[nodes[i]])).nonzero()[0]
                chosen = [sets[chunk.start + j] for j in own.tolist()]
                if (split := _by_value(weigher, chosen, masks[:, own], nodes.item(i))) is None:
                    return None
                found[i, : len(split)] += split @ shares[chunk][own]
        marginals: Floats = found[np.arange(found.shape[1]) < sizes[nodes, None]].clip(0, 1)
        return marginals

    def within(self, allowed: int, free: int = 0) -> int | None:
        """Return an answer within `allowed` and `free`, with as much of `allowed` as any has."""
        if self._cheapest:
            barred = ~unpack([allowed], len(self.model.defaults.ids))[0]
            tables = self._cheapest.default_tables(np.where(barred, -math.inf, 1))
            best = (own for _, own in best_solutions(self._cheapest, tables, 1))
            return next((pack(self.model.defaults.given_up(own)) for own in best), None)
        if self._completed and self._costs is None:
            return self._plain.within(allowed)
        inside = [own & ~free for own in self._answers if not own & ~(allowed | free)]
        return max(inside, key=int.bit_count, default=None)

    @cached_property
    def _plain(self) -> Corrections:
        return self._theory.corrections(self.model)

    def require_some(self) -> None:
        """Raise `Unsatisfiable` unless the rules allow something."""
        if self._completed and keeps_all(self.model):
            return
        if (self._plain if self._completed else self._corrections()).within() is None:
            raise Unsatisfiable

    def shown(self, boxes: Sequence[Box]) -> list[tuple[int, ...]]:
        """Return, for each box, the places of the shown atoms that hold in all of its solutions."""
        if not self._rules.shown:
            return [()] * len(boxes)
        corrections = self._corrections()
        return [corrections.always(self._rules.shown, windows(box)) for box in boxes]

    def _ways(self, weigher: Weigher) -> tuple[Ints, Masks | None, Floats | None]:
        """Weigh the solutions that the rules allow, in batches that they cannot tell apart.

        Return each batch's answer, the values that it is narrowed to, and its log-weight.
        """
        answers, model, rules = self._answers, self.model, self._rules
        owners, masks = np.arange(len(answers)), None
        if not self._completed and len(nodes := self._read_and_open(weigher)):
            if (listed := self._list_ways(nodes)) is None:
                return owners, None, None
            owners, masks = listed
        sets = [answers[i] for i in owners.tolist()]
        log_weights = weigher.weigh(sets, masks)
        if log_weights is not None and rules.outputs:
            outputs = {atom: node for atom, node, _ in rules.outputs}
            for chunk, given_up in weigher.chunks(sets):
                own = pins(model, given_up) & (-1 if masks is None else masks[:, chunk])
                for atom, log_chance in rules.chances:
                    log_weights[chunk] += np.where(own[outputs[atom]] >> 1, log_chance, 0)
                if rules.excuses:
                    log_weights[chunk] -= list(map(self._next.log_count, own.T, given_up.T))
        return owners, masks, log_weights

    @cached_property
    def _next(self) -> NextValues:
        return NextValues(self._rules, self._plan.budget())

    def _read_and_open(self, weigher: Weigher) -> Ints:
        """Return the nodes that the rules read or set, and that some answer leaves open."""
        read = {node for _, node, _ in (*self._rules.values, *self._rules.outputs)} - {KNOWN}
        nodes, unpinned = np.array(sorted(read), np.int64), np.zeros(len(read), np.bool_)
        for _, given_up in weigher.chunks(self._answers):
            unpinned |= ~single(pins(self.model, given_up)[nodes].astype(np.int64)).all(axis=1)
        return nodes[unpinned]

    def _list_ways(self, nodes: Ints) -> tuple[Ints, Masks] | None:
        size, sizes = len(self.model.defaults.ids), self.model.nodes.sizes[nodes]
        values = ramp(sizes)
        corrections = self._corrections(list(zip(nodes.repeat(sizes).tolist(), values.tolist())))
        watched, budget = bitset(range(size, size + len(values))), self._plan.budget()
        owners, ways = list[int](), list[int]()
        for i, answer in enumerate(self._answers):
            sets, whole = corrections.every(budget - len(ways), answer, answer | watched)
            if not whole:
                return None
            owners += [i] * len(sets)
            ways += [own >> size for own in sets]
        masks = np.full((len(self.model.linked), len(ways)), -1)
        chosen = unpack(ways, len(values)).T << values[:, None]
        masks[nodes] = np.add.reduceat(chosen, bounds(sizes)[:-1])
        return np.array(owners), masks


def _by_value(weigher: Weigher, sets: list[int], masks: Ints, node: int) -> Floats | None:
    """Return the share that each value of a node has, within each of some narrowed answers."""
    each = []
    for value in range(weigher.model.nodes.sizes[node]):
        narrowed = masks.copy()
        narrowed[node] &= 1 << value
        if (log_weights := weigher.weigh(sets, narrowed, doubtful=True)) is None:
            return None
        each.append(log_weights)
    shares: Floats = np.exp(each - np.logaddexp.reduce(each, axis=0))
    return shares
