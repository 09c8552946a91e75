"""The interpretations of one independent part of a level.

clingo lists them where they are few or the conflicts are dense. A narrow part without claims goes
through a diagram, where being maximal is one clause for each hypothesis: it is chosen, or an
opponent is. Past both, clingo's optimisation finds the best ones.

>>> chain = Graph(Problem(4, ((-3, -2), (-4, -3))), 3)
>>> (reading,) = read(Task(chain, [np.log([2.0, 3.0, 4.0])], Request(10, False, 100)))
>>> reading.sets, reading.marginals.round(3).tolist()
([5, 2], [0.727, 0.273, 0.727])
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from reasoner.core.bits import Bools, Floats, pack, unpack
from reasoner.core.diagram import Diagram, TooWide
from reasoner.core.parts import TRUE, Problem
from reasoner.core.ranking import best_models, heaviest, require_listable
from reasoner.core.run import checkpoint
from reasoner.core.solver.program import clause_facts, facts
from reasoner.core.subsets import Listing, Subsets
from reasoner.core.sums import Sums, log_sum
from reasoner.errors import Timeout

DEFAULT_LIMIT = 1_500_000
"""Interpretations that may be listed for one part."""

_ORDINARY = 200  # The number of hypotheses up to which an interpretation is one unit of work.
_CLAIMS = 6  # Units for one that has to be checked against claims.
_FEW = 10  # Hypotheses, up to which listing is quicker than a diagram.
_DENSE = 0.25  # The share of pairs in conflict, above which the same holds.
_FIRST = 2  # The first hypothesis's variable.


class Graph(NamedTuple):
    """A part whose first variables are hypotheses. Any others serve their claims."""

    problem: Problem
    size: int

    def is_conflict(self, clause: Sequence[int]) -> bool:
        """Tell whether a clause says that two hypotheses exclude each other."""
        return len(clause) == 2 and -_FIRST - self.size < clause[0] < clause[1] < 0

    def instance(self, eager: bool) -> str:
        """Write the input of interpretations.lp."""
        conflicts = [(-c[0], -c[1]) for c in self.problem.clauses if self.is_conflict(c)]
        others = tuple(c for c in self.problem.clauses if not self.is_conflict(c))
        hypotheses = range(_FIRST, _FIRST + self.size)
        claiming = {-literal for clause in others for literal in clause}
        return (
            clause_facts(Problem(self.problem.size, others))
            + facts("_hypothesis", hypotheses)
            + facts("_conflict", conflicts)
            + facts("_eager", [h for h in hypotheses if eager and h not in claiming])
        )

    def flip(self, hypotheses: int) -> int:
        """Turn a set of hypotheses into the solver's elements: the variables of those left out."""
        return (~hypotheses & (1 << self.size) - 1) << _FIRST

    def unflip(self, listing: Listing) -> Listing:
        """Turn the solver's elements into sets of hypotheses."""
        everything = (1 << self.size) - 1
        return Listing([out >> _FIRST ^ everything for out in listing.sets], listing.complete)


class Request(NamedTuple):
    """What to find for each part."""

    top: int | None
    optional: bool
    limit: int


class Task(NamedTuple):
    """A graph, and the distinct log-scores that its parts have."""

    graph: Graph
    scores: list[Floats]
    request: Request


class Reading(NamedTuple):
    """A part's best sets of hypotheses, heaviest first."""

    sets: list[int]
    log_weights: list[float]
    total: int | None
    proven: bool
    uneven: bool
    log_total: float | None = None
    marginals: Floats | None = None
    greedy: int = 0


def read(task: Task) -> list[Reading]:
    """Find a graph's interpretations under each of its scores."""
    graph, all_scores, request = task
    part = _Part(graph, request)
    return [part.read(scores)._replace(greedy=part.greedy(scores)) for scores in all_scores]


def read_listed(listing: Listing, scores: Floats, top: int | None) -> Reading:
    """Rank sets of hypotheses, and if they are all, normalise."""
    sets, size = listing.sets, len(scores)
    log_weights = _weigh(sets, scores)
    best = heaviest(log_weights, sets, top)
    uneven = len(set(map(int.bit_count, sets))) > 1
    reading = Reading([sets[i] for i in best], log_weights[best].tolist(), None, False, uneven)
    if not listing.complete:
        return reading
    log_total = log_sum(log_weights)
    marginals = np.zeros(size)
    for chunk, flags in _rows(sets, size) if log_total > -math.inf else ():
        marginals += np.exp(log_weights[chunk] - log_total) @ flags
    return reading._replace(
        total=len(sets), proven=True, log_total=log_total, marginals=np.minimum(marginals, 1)
    )


def affordable(graph: Graph, limit: int) -> int:
    """Return how many interpretations `limit` pays for."""
    cost = max(_ORDINARY, graph.problem.size) * (
        1 if graph.problem.size == graph.size + TRUE else _CLAIMS
    )
    return max(min(limit, 100), limit * _ORDINARY // cost)


def _rows(sets: Sequence[int], size: int) -> Iterator[tuple[slice, Bools]]:
    step = 1 + 2**18 // (size + 1)
    for start in range(0, len(sets), step):
        yield slice(start, start + step), unpack(sets[start : start + step], size)


def _finite(scores: Floats) -> Floats:
    """Replace the logarithm of 0 by a figure that ranks a set with it below all without."""
    possible = scores > -math.inf
    return np.where(possible, scores, -2 * np.abs(scores[possible]).sum() - 1)


def _weigh(sets: Sequence[int], scores: Floats) -> Floats:
    zero = scores == -math.inf
    log_weights = np.empty(len(sets))
    for chunk, flags in _rows(sets, len(scores)):
        log_weights[chunk] = np.where(
            flags[:, zero].any(axis=1), -math.inf, flags @ np.where(zero, 0, scores)
        )
    return log_weights


class _Part:
    def __init__(self, graph: Graph, request: Request) -> None:
        self._graph, self._request = graph, request
        self._claims = graph.problem.size > graph.size + TRUE
        self._opponents: list[list[int]] = [[] for _ in range(graph.size)]
        for x, y in filter(graph.is_conflict, graph.problem.clauses):
            self._opponents[-x - _FIRST].append(-y - _FIRST)
            self._opponents[-y - _FIRST].append(-x - _FIRST)

    def _search(self, eager: bool, costs: str = "") -> Subsets:
        encodings = ["interpretations", "costs"] if costs else ["interpretations"]
        return Subsets(encodings, self._graph.instance(eager) + costs, _FIRST + self._graph.size)

    @cached_property
    def _listing(self) -> Listing:
        optional, budget = self._request.optional, affordable(self._graph, self._request.limit)
        if not self._claims and self._separate_conflicts() > math.log2(budget):
            return Listing([], False)
        checkpoint("listing interpretations")
        search = self._search(eager=not optional)
        if self._claims and not optional:
            return self._graph.unflip(search.minimal(budget))
        return self._graph.unflip(search.every(budget, determined=not self._claims))

    def _separate_conflicts(self) -> int:
        """Count some conflicts that do not touch each other. Each doubles the interpretations."""
        count, used = 0, set[int]()
        for i in sorted(range(self._graph.size), key=lambda i: len(self._opponents[i])):
            free = [j for j in self._opponents[i] if j not in used]
            if i not in used and free:
                used.update(self._opponents[i], self._opponents[free[0]])
                count += 1
        return count

    @cached_property
    def _diagram(self) -> tuple[Diagram, int] | None:
        """The diagram and its number of models, if the part has no claims and is narrow."""
        size, clauses, _ = self._graph.problem
        if not self._request.optional:
            rows = enumerate(self._opponents)
            clauses += tuple(tuple(sorted([_FIRST + h for h in (i, *own)])) for i, own in rows)
        pairs = tuple((TRUE, variable) for variable in range(_FIRST, size + 1))
        with suppress(TooWide):
            if not self._claims:
                diagram = Diagram(Problem(size, clauses, pairs))
                return diagram, diagram.count()
        return None

    def read(self, scores: Floats) -> Reading:
        size = self._graph.size
        few = size <= _FEW or sum(map(len, self._opponents)) > _DENSE * size * size
        if not (few and self._listing.complete) and self._diagram:
            return self._read_diagram(*self._diagram, scores)
        if self._listing.complete:
            return read_listed(self._listing, scores, self._request.top)
        return self._optimise(scores)

    def _read_diagram(self, diagram: Diagram, count: int, scores: Floats) -> Reading:
        top, _, limit = self._request
        require_listable(count, top, self._graph.size // 4, limit)

        def weights(log_scores: Floats) -> Floats:
            tables = np.zeros((len(log_scores), 2, 2))
            tables[:, 1, 1] = log_scores
            return tables

        models = islice(best_models(diagram, weights(_finite(scores))), top and min(top, count))
        reading = read_listed(
            Listing([pack(values[_FIRST:]) for _, values in models], False), scores, top
        )

        def extreme_size(sign: int) -> float:
            return sign * next(best_models(diagram, weights(np.full(len(scores), sign))))[0]

        uneven = reading.uneven or extreme_size(1) != extreme_size(-1)
        sums = Sums(diagram, weights(scores))
        marginals = sums.marginals[_FIRST:, 1] if sums.log_total > -math.inf else None
        return reading._replace(
            total=count, proven=True, uneven=uneven, log_total=sums.log_total, marginals=marginals
        )

    def _optimise(self, scores: Floats) -> Reading:
        checkpoint("optimising")
        top, optional = min(self._request.top or 1, 1000), self._request.optional
        finite = _finite(scores)
        scale = 2**24 / max(1.0, np.abs(finite).max())
        costs = list(enumerate(np.rint(scale * finite).astype(np.int64).tolist(), _FIRST))
        instance = facts("_element_cost", [(h, max(0, cost)) for h, cost in costs])
        instance += facts("_literal_cost", [(h, -cost) for h, cost in costs if cost < 0])
        found: list[int] = []
        ceiling = math.inf
        with suppress(Timeout):
            for left_out, least in islice(
                self._search(not optional, instance).cheapest(not optional), top
            ):
                found.append(left_out)
                if least is not None:
                    ceiling = np.maximum(finite, 0).sum() - least / scale
        sets = {
            *self._graph.unflip(Listing(found, False)).sets,
            *self._listing.sets,
            self.greedy(scores),
        }
        reading = read_listed(Listing(sorted(sets), False), scores, top)
        # Costs are rounded to 24 bits, so this holds to seven digits or so.
        proven = (
            top == self._request.top and reading.log_weights[-1] >= ceiling - len(scores) / scale
        )
        return reading._replace(proven=bool(proven))

    @cached_property
    def _consistency(self) -> Subsets:
        return self._search(eager=False)

    def greedy(self, scores: Floats) -> int:
        """Take each hypothesis that fits with those taken, the strongest first."""
        taken, barred = 0, set[int]()
        for i in np.argsort(-np.round(scores, 11), kind="stable").tolist():
            if i in barred:
                continue
            if (
                not self._claims
                or self._consistency.within(self._graph.flip(taken | 1 << i)) is not None
            ):
                taken |= 1 << i
                barred.update(self._opponents[i])
        return taken
