"""A scenario as named facts: for a user's extension, and for plain clingo.

Rules may link anything, so the scenario is one part here, and all its candidates are listed.
"""

import os
from collections.abc import Sequence

import numpy as np

from grammar import Place
from reasoner.core.bits import Floats, bitset, unpack
from reasoner.core.parts import TRUE
from reasoner.core.solver.extension import Extension
from reasoner.core.solver.program import facts, quote
from reasoner.core.subsets import Subsets
from reasoner.core.sums import UNKNOWN, merge
from reasoner.errors import LimitError
from reasoner.temporal.candidates import affordable, link_facts
from reasoner.temporal.network import Network
from reasoner.temporal.weighing import Scale

VOCABULARY = {
    "point": ("variable", "time"),
    "holds": ("variable", "time"),
    "surprise": ("variable", "value", "time", "time"),
    "discarded": ("file", "line"),
    "stamp": ("time", "text"),
}

_LAST_INTEGER = 2**31 - 1


def scenario_facts(network: Network) -> str:
    """Write a network of one part as the input of scenario.lp and the encodings beneath it."""
    points, clock, shape = network.points, network.scenario.clock, network.parts[0].shape
    times, stamps = points.time, []
    if clock.kind != "integer":
        distinct, times = np.unique(points.time, return_inverse=True)
        moments = map(clock.moment, distinct.tolist())
        stamps = [
            (i, quote(m.isoformat())) for i, m in enumerate(moments) if not isinstance(m, int)
        ]
    elif times.max(initial=0) > _LAST_INTEGER:
        raise LimitError(
            f"the time {times.max()} is past {_LAST_INTEGER}, the last that clingo can hold",
            _latest_place(network),
            "shift or scale the times, or write them as dates, which clingo sees as ranks",
        )
    local = network.localise(network.parts[0])
    names = np.array(list(map(quote, points.names)), object)[points.owner]
    linked = np.flatnonzero(points.linked)
    doubts = zip(
        map(network.doubt_place, range(len(network.doubt_literals))), network.doubt_literals
    )
    return (
        link_facts(shape.problem, shape.links)
        + facts("_point", zip(names, times.tolist(), local[network.literals].tolist()))
        + facts("_next", zip(names[linked], times[linked - 1].tolist(), times[linked].tolist()))
        + facts("_doubt", [(quote(place.file), place.line, local[x]) for place, x in doubts])
        + facts("stamp", stamps)
    )


class Extended:
    """The candidates that an extension allows and keeps."""

    def __init__(
        self, network: Network, sources: Sequence[str | os.PathLike[str]], limit: int
    ) -> None:
        self._network, self._shape = network, network.parts[0].shape
        self._budget = affordable(self._shape, limit)
        files = {network.doubt_place(i).file for i in range(len(network.doubt_literals))}
        names = {"variable": network.points.names, "file": files}
        self.extension = Extension(sources, VOCABULARY, names)
        self._instance = scenario_facts(network)
        self.listing = self._search([], []).optimal(self._budget)
        if not self.listing.complete:
            raise LimitError(
                f"an extension makes the scenario one part, and it has more than {self._budget:,} "
                "candidates or takes too long a search",
                None,
                "raise `--limit`, tighten the rules, or explain less at a time",
            )

    def _search(self, encodings: list[str], watched: list[int]) -> Subsets:
        size = 2 * self._shape.links
        instance = self._instance + facts("_watch", enumerate(watched, size))
        return Subsets(
            ["surprises", "scenario", *encodings], instance, size + len(watched), self.extension
        )

    def weigh(self, scale: Scale) -> Floats | None:
        """Weigh each candidate's allowed histories, or return `None` if they are out of reach."""
        candidates, points = self.listing.sets, self._network.points
        read = np.array([self.extension.reads("holds", name) for name in points.names], np.bool_)
        variables = self._network.localise(self._network.parts[0])[self._network.literals]
        variables = variables[read[points.owner] & (variables > TRUE)]
        loose = np.zeros(len(variables), np.bool_)
        for chunk in scale.layout.chunks(len(candidates)):
            loose |= (scale.layout.values(candidates[chunk])[variables] == UNKNOWN).any(axis=1)
        watched = variables[loose].tolist()
        if not watched:
            return scale.weigh(candidates)

        # The rules read values that a candidate leaves open, so list the ways that they allow.
        search, size = self._search(["watch"], watched), 2 * self._shape.links
        any_values = bitset(range(size, size + len(watched)))
        owners: list[int] = []
        ways: list[int] = []
        for i, candidate in enumerate(candidates):
            sets, complete = search.every(
                self._budget - len(ways), candidate, candidate | any_values
            )
            if not complete:
                return None
            owners += [i] * len(sets)
            ways += [elements >> size for elements in sets]
        known = watched, unpack(ways, len(watched)).T.astype(np.int8)
        log_weights = scale.weigh([candidates[i] for i in owners], known)
        return None if log_weights is None else merge(np.array(owners), log_weights)[1]


def _latest_place(network: Network) -> Place | None:
    scenario = network.scenario
    places = [o.place for o in scenario.observations if any(a[1] > _LAST_INTEGER for a in o.atoms)]
    places += [Place(s.file, s.lines[-1]) for s in scenario.series if s.ends[-1] > _LAST_INTEGER]
    return min(places, default=None)
