"""The relevant times of every variable, in arrays, and what the chains say about them.

Each point has one 2x2 table of log-weights. It is the transition from the variable's previous
point, or for a first point and for a transient, the prior in the row for true.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, pairwise
from operator import neg

import numpy as np

from grammar import Place
from reasoner.core.bits import Bools, Floats, Ints
from reasoner.core.parts import FALSE, TRUE
from reasoner.core.run import checkpoint
from reasoner.temporal.chains import Chain, Steps, log_priors, log_round_trip, log_transitions
from reasoner.temporal.grounding import Grounding

QUERY = Place("<query>", 0)
"""The place of what is weighed like an unreliable observation for the sake of a query."""

Excuses = Callable[[str, Callable[[Chain], bool]], Sequence[int]]
"""Given a name and a test of what a chain forbids, the guards of the statements to blame."""


class Points:
    """The points of a grounding, by name and then by time.

    Making them completes the grounding, with the clauses that depend on which points there are.
    """

    def __init__(self, grounding: Grounding, excuses: Excuses = lambda name, forbids: ()) -> None:
        checkpoint("ordering the relevant times")
        self._grounding = grounding
        self.names = sorted(name for name, points in grounding.points.items() if points)
        self.chains = [grounding.scenario.chains[name] for name in self.names]
        tables = [grounding.points[name] for name in self.names]
        self.bounds = [0, *accumulate(map(len, tables))]
        """The points of the i-th name are those from `bounds[i]` up to `bounds[i + 1]`."""
        self.owner: Ints = np.repeat(np.arange(len(tables)), np.diff(self.bounds))
        size = self.bounds[-1]
        times = np.fromiter(chain.from_iterable(tables), np.int64, size)
        variables = np.fromiter(chain.from_iterable(map(dict.values, tables)), np.int64, size)
        order = np.lexsort((times, self.owner))
        self.time: Ints = times[order]
        self.variable: Ints = variables[order]
        self.parameters = np.array([c[:4] for c in self.chains], np.float64).reshape(-1, 4)
        self.transient: Bools = np.array([c.source == "transient" for c in self.chains], np.bool_)
        self.linked: Bools = (np.diff(self.owner, prepend=-1) == 0) & ~self.transient[self.owner]
        """Whether the point's value tends to be that of the point before."""
        self.held: Bools = np.zeros(size, np.bool_)
        """Whether an interval holds its value all the way from the point before."""
        self._hold(excuses)
        self._forbid(excuses)
        self._join_unbroken()
        del self._grounding  # It is much larger than these arrays.

    @cached_property
    def _index(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.names)}

    @cached_property
    def _times(self) -> list[int]:
        return list(self.time.tolist())

    def of(self, name: str) -> range:
        """Return a name's points."""
        i = self._index.get(name)
        return range(0) if i is None else range(self.bounds[i], self.bounds[i + 1])

    def between(self, name: str, start: int, end: int) -> range:
        """Return a name's points from one time to another, both included."""
        own = self.of(name)
        first = bisect_left(self._times, start, own.start, own.stop)
        return range(first, bisect_right(self._times, end, first, own.stop))

    def around(self, name: str, time: int) -> tuple[int, int]:
        """Return the two consecutive relevant times between which a change at `time` falls."""
        after = self.between(name, time, time).start
        return self._times[after - 1], self._times[after]

    def gaps(self, points: Ints) -> Steps:
        """Return the steps to each point from the one before, or else from time 0."""
        time = self.time[points]
        same = (self.owner[points - 1] == self.owner[points]) & (points > 0)
        return np.where(same, time - self.time[points - 1], np.maximum(time, 0)).view(np.uint64)

    def weights(self, points: Ints, parameters: Floats | None = None) -> Floats:
        """Return the tables of these points, under other `parameters` for each point if given."""
        owner, gaps = self.owner[points], self.gaps(points)
        p, q, eps, eps_not = (self.parameters[owner] if parameters is None else parameters).T
        tables = log_transitions(eps, eps_not, gaps)
        first = np.flatnonzero(~self.linked[points])
        priors = log_priors(p[first], q[first], eps[first], eps_not[first], gaps[first])
        tables[first] = priors[:, None, :]
        return tables

    def first_order_weights(self, points: Ints) -> Floats:
        """Return the paper's tables: a change weighs its rate times its gap, and staying 1."""
        p, q, eps, eps_not = self.parameters[self.owner[points]].T
        gaps, one = self.gaps(points).astype(np.float64), np.ones(len(points))
        linked = self.linked[points][:, None]
        tables = np.where(
            linked, np.stack([one, gaps * eps_not, gaps * eps, one], 1), np.stack([q, p, q, p], 1)
        )
        with np.errstate(divide="ignore"):
            return np.log(tables).reshape(-1, 2, 2)

    def _hold(self, excuses: Excuses) -> None:
        """Force every point under a held interval."""
        for name, value, guard, spanned in self._intervals():
            variables = self.variable[spanned.start : spanned.stop].tolist()
            self._grounding.force(variables if value else map(neg, variables), guard)
            self.held[spanned.start + 1 : spanned.stop] |= guard == TRUE

            def must_leave(chain: Chain, value: bool = value) -> bool:
                return (chain.eps if value else chain.eps_not) == 1

            if must_leave(self._grounding.scenario.chains[name]):
                guards = [guard, *excuses(name, must_leave)]
                self._grounding.add([tuple(map(neg, guards))])

    def _forbid(self, excuses: Excuses) -> None:
        """Rule out what has probability 0."""
        forbidding = np.array([chain.forbids for chain in self.chains], np.bool_)
        points = np.flatnonzero(forbidding[self.owner])
        if not len(points):
            return
        rows, before, after = np.nonzero(self.weights(points) == -np.inf)
        points = points[rows]
        previous = np.where(self.linked[points], self.variable[points - 1], TRUE)
        xs, ys = previous * (1 - 2 * before), self.variable[points] * (1 - 2 * after)
        for k, clause in enumerate(zip(xs.tolist(), ys.tolist())):

            def impossible(chain: Chain, k: int = k) -> bool:
                table = self.weights(points[k : k + 1], np.array([chain[:4]]))[0]
                return bool(table[before[k], after[k]] == -np.inf)

            guards = excuses(self.names[self.owner[points[k]]], impossible)
            self._grounding.add([(*clause, *map(neg, guards))])

    def _join_unbroken(self) -> None:
        """Define a query's long intervals: the value holds at each point, and lapses in no gap.

        That it does not lapse in a gap is weighed like an unreliable observation, and like one is
        given up only where it has to be.
        """
        grounding = self._grounding
        steady: dict[tuple[int, bool], int] = {}
        for gate, name, value, start, end in grounding.unbroken:
            chain, spanned = grounding.scenario.chains[name], self.between(name, start, end)
            literals = [self.variable.item(point) * (1 if value else -1) for point in spanned]
            for point in spanned[1:]:
                steps = self._times[point] - self._times[point - 1]
                if steps > 1 and not self.held[point] and (point, value) not in steady:
                    weights = log_round_trip(chain, value, steps)
                    literal = TRUE if weights[0] == -np.inf else FALSE
                    if -np.inf not in weights:
                        literal = grounding.fresh(self._times[point])
                        grounding.doubts.add(literal, weights, QUERY)
                        if chain.source == "transient":  # Neither way is a surprise.
                            grounding.doubts.add(-literal, (0, 0), QUERY)
                    steady[point, value] = literal
                literals.append(steady.get((point, value), TRUE))
            grounding.conjoin(literals, end, gate)

    def _intervals(self) -> Iterator[tuple[str, bool, int, range]]:
        """Yield the points under each held interval, with overlapping intervals merged."""
        for (name, value, guard), spans in self._grounding.held.items():
            ordered = sorted(spans)
            reach = list(accumulate((end for _, end in ordered), max))
            breaks = [i for i in range(1, len(ordered)) if ordered[i][0] > reach[i - 1]]
            for first, stop in pairwise([0, *breaks, len(ordered)]):
                yield name, value, guard, self.between(name, ordered[first][0], reach[stop - 1])
