"""A scenario as forced values and independent parts.

A *link* joins a variable's values at two consecutive relevant times. An unreliable observation is a
link too, from the constant true to the observation, which "falls" when the observation is false. Of
a part's n links, link i falling is *element* i and link i rising is element n + i, so a candidate
is a minimal set of elements, and a window is a run of consecutive elements.

>>> from grammar import parse
>>> from reasoner.temporal.grounding import Scenario, ground
>>> scenario = Scenario(list(parse("[0] a & c; [15] b; [20] ~a | ~b; [30] ~c")))
>>> network = Network(ground(scenario))
>>> [network.window(point, point, True) for point in network.forced_changes.tolist()]
[Surprise(start=0, end=30, variable='c', was=True, probability=None)]
>>> network.parts[0].shape.problem
Problem(size=3, clauses=((-3, -2),), pairs=((1, 2), (1, 3)))
"""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple, overload

import numpy as np

from grammar import Place, show_name
from reasoner.core.bits import Floats, Ints, bitset
from reasoner.core.parts import FALSE, TRUE, Pair, Piece, Problem, Unsatisfiable, propagate, split
from reasoner.core.solver.program import Program, clause_facts
from reasoner.errors import LimitError
from reasoner.results.explanations import Surprise, Track
from reasoner.temporal.grounding import Grounding
from reasoner.temporal.points import Points


class Shape(NamedTuple):
    """A part without its names, times and weights.

    Its pairs are the links of variables, up to `changes`; those of unreliable observations, up to
    `links`; the priors of first points, up to `priors`; and the priors of transients.
    """

    problem: Problem
    changes: int
    links: int
    priors: int
    order: tuple[int, ...]
    """Its variables by time."""

    def size(self) -> int:
        """Measure the work that one candidate takes."""
        return self.links + sum(map(len, self.problem.clauses))

    def pair_array(self) -> Ints:
        """Return the pairs, a row each."""
        return np.fromiter(chain.from_iterable(self.problem.pairs), np.int64).reshape(-1, 2)

    def chains(self) -> dict[int, int]:
        """Map each variable that ends a link to the first variable of its chain."""
        first: dict[int, int] = {}
        for x, y in self.problem.pairs[: self.links]:
            start = abs(y) if abs(x) == TRUE else first.setdefault(x, x)
            first.setdefault(abs(y), start)
        first.pop(TRUE, None)
        return first

    def persists(self) -> bool:
        """Tell whether all is well if each chain keeps the value that it is tied to."""
        first = self.chains()
        true = {TRUE}
        for x, y in self.problem.pairs[: self.links]:
            if abs(x) == TRUE or abs(y) == TRUE:
                true.add(first.get(abs(x * y), TRUE) * (1 if x * y > 0 else -1))
        if any(-literal in true for literal in true):
            return False
        holding = {v if start in true else -v for v, start in first.items()}
        return not any(map(holding.isdisjoint, self.problem.clauses))

    def joins(self) -> int:
        """Return the elements that a window can share with the next element."""
        pairs = self.problem.pairs
        # Moving a change past an unreliable reading would alter what is discarded.
        barred = {TRUE, *(abs(y) for _, y in pairs[self.changes : self.links])}
        falls = bitset(
            i
            for i in range(self.changes - 1)
            if pairs[i][1] == pairs[i + 1][0] and abs(pairs[i][1]) not in barred
        )
        return falls | falls << self.links

    def ends(self, first: int, last: int) -> Pair:
        """Return the two literals that hold when a change falls in this window of elements."""
        x, y = self.problem.pairs[first % self.links][0], self.problem.pairs[last % self.links][1]
        return (x, -y) if first < self.links else (-x, y)


class Part(NamedTuple):
    """A shape, and where it lies in the network."""

    shape: Shape
    variables: list[int]
    pairs: list[int]


class Network:
    """What is forced, and the parts of what is not; or all of that as one part, if `whole`.

    Raises `Unsatisfiable` if propagation alone finds a contradiction.
    """

    def __init__(self, grounding: Grounding, whole: bool = False) -> None:
        self.scenario, self.doubts = grounding.scenario, grounding.doubts
        self.points = points = Points(grounding)
        size = grounding.fresh() - 1
        self.forced, clauses = propagate(size, grounding.units, grounding.clauses)
        forced = np.array(self.forced)
        self.literals: Ints = forced[points.variable]
        """For each point, its variable or the constant that it is forced to be."""
        self.doubt_literals: Ints = forced[np.array(self.doubts.literals, np.int64)]

        before = np.where(points.linked, np.roll(self.literals, 1), TRUE)
        free = (np.abs(before) != TRUE) | (np.abs(self.literals) != TRUE)
        self.forced_changes: Ints = np.flatnonzero(
            points.linked & ~free & (before != self.literals)
        )
        """The points whose link surely changes."""
        self.forced_discards: Ints = np.flatnonzero(self.doubt_literals == FALSE)

        transient = points.transient[points.owner]
        links, firsts, draws = (
            np.flatnonzero(free & kind)
            for kind in (points.linked, ~points.linked & ~transient, transient)
        )
        doubts = np.flatnonzero(np.abs(self.doubt_literals) != TRUE)
        doubts = doubts[np.argsort(self.doubt_literals[doubts], kind="stable")]
        self.sources: Ints = np.concatenate([links, doubts, firsts, draws])
        """For each pair, the index of its point or of its unreliable observation."""
        self._stops = np.cumsum([len(links), len(doubts), len(firsts)]).tolist()
        priors = np.concatenate([firsts, draws])
        xs = np.concatenate([before[links], np.full(len(doubts) + len(priors), TRUE)])
        ys = np.concatenate(
            [self.literals[links], self.doubt_literals[doubts], self.literals[priors]]
        )

        open_points = np.flatnonzero(self.literals > TRUE)
        gates = {
            v: time
            for v, time in grounding.gate_times.items()
            if v <= size and self.forced[v] > TRUE
        }
        variables = self.literals[open_points].tolist()
        times = dict(zip(variables, points.time[open_points].tolist())) | gates
        pieces = split([*variables, *gates], clauses, list(zip(xs.tolist(), ys.tolist())), whole)
        self.parts = [self._part(piece, times) for piece in pieces]

    def _part(self, piece: Piece, times: dict[int, int]) -> Part:
        changes, links, priors = (bisect_left(piece.pairs, stop) for stop in self._stops)
        # At one time, the order of grounding has each gate right after its inputs.
        ranked = sorted([(times[v], v, i) for i, v in enumerate(piece.variables, 2)])
        order = tuple([i for _, _, i in ranked])
        return Part(
            Shape(piece.problem, changes, links, priors, order), piece.variables, piece.pairs
        )

    def weights(self, first_order: bool = False, parameters: Floats | None = None) -> Floats:
        """Return a table of log-weights for each pair, under other `parameters` if given."""
        doubtful = slice(*self._stops[:2])
        points = self.sources[self.point_pairs()]
        if first_order:
            tables = self.points.first_order_weights(points)
        else:
            own = None if parameters is None else parameters[self.points.owner[points]]
            tables = self.points.weights(points, own)
        trust = np.array(self.doubts.log_weights).reshape(-1, 1, 2)
        doubts = trust[self.sources[doubtful]].repeat(2, axis=1)
        return np.concatenate([tables[: doubtful.start], doubts, tables[doubtful.start :]])

    def point_pairs(self) -> Ints:
        """Return the pairs that belong to points, and not to unreliable observations."""
        return np.delete(np.arange(len(self.sources)), slice(*self._stops[:2]))

    def require_satisfiable(self) -> None:
        """Raise `Unsatisfiable` unless every part has a model."""
        for shape in {part.shape for part in self.parts}:
            clauses = shape.problem.clauses
            # Making every variable true, or every one false, settles most parts of a log.
            easy = all(c[0] < 0 for c in clauses) or all(c[-1] > 0 for c in clauses)
            if easy or shape.persists():
                continue
            if not Program(["clauses"], clause_facts(shape.problem)).solve(bool).found:
                raise Unsatisfiable

    def localise(self, part: Part) -> Ints:
        """Return an array, indexed by the network's literals, of what each is in a part, or 0."""
        local = np.zeros(len(self.forced), np.int64)
        variables = np.array([TRUE, *part.variables])
        local[variables] = np.arange(1, len(variables) + 1)
        local[-variables] = -local[variables]
        return local

    def describe(self, part: Part) -> str:
        """Name a part, for a message."""
        points = np.flatnonzero(np.isin(self.literals, part.variables))
        names = [
            f"`{show_name(self.points.names[i])}`" for i in np.unique(self.points.owner[points])
        ]
        return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")

    def too_wide(
        self, part: Part, place: Place | None = None, verdict: str | None = None
    ) -> LimitError:
        """Return the error for a part whose sums are out of reach."""
        return LimitError(
            f"the part with {self.describe(part)} is too wide for exact probabilities"
            + (f"; the verdict is `{verdict}`" if verdict else ""),
            place,
            "too many of its values are open at once; `explain` still ranks its explanations",
        )

    def window(
        self, first: int, last: int, was: bool, probability: float | None = None
    ) -> Surprise:
        """Return the surprise over the links into the points from `first` to `last`."""
        points, moment = self.points, self.scenario.clock.moment
        start, end = points.time.item(first - 1), points.time.item(last)
        return Surprise(
            moment(start), moment(end), points.names[points.owner.item(last)], was, probability
        )

    def doubt_place(self, doubt: int) -> Place:
        """Return where an unreliable observation stands."""
        place = self.doubts.places[doubt]
        return place if isinstance(place, Place) else place[0].place(place[1], self.scenario.clock)


class Tracks(Sequence[Track]):
    """Each variable's relevant times and forced values, put together only when looked at."""

    def __init__(self, network: Network) -> None:
        points = network.points
        self._names, self._bounds, self._clock = points.names, points.bounds, network.scenario.clock
        self._time, self._held, self._literals = points.time, points.held, network.literals

    @cached_property
    def _tracks(self) -> list[Track]:
        moments = list(map(self._clock.moment, self._time.tolist()))
        values = list(map({TRUE: True, FALSE: False}.get, self._literals.tolist()))
        held = [*self._held.tolist()[1:], False]
        return [
            Track(name, tuple(moments[i:j]), tuple(values[i:j]), tuple(held[i:j]))
            for name, i, j in zip(self._names, self._bounds, self._bounds[1:])
        ]

    def __len__(self) -> int:
        return len(self._names)

    @overload
    def __getitem__(self, index: int) -> Track: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Track]: ...
    def __getitem__(self, index: int | slice) -> Track | Sequence[Track]:
        return self._tracks[index]
