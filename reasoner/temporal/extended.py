"""A scenario under a user's extension.

Rules may link anything, so the scenario is one part here, and all its candidates are listed.
"""

import os
from collections.abc import Sequence

import numpy as np

from reasoner.arrays import Floats, Ints, bounds, ramp
from reasoner.engine.bits import bitset, pack, unpack
from reasoner.engine.compaction import compact
from reasoner.engine.plan import Plan, Request
from reasoner.engine.simplify import stepwise
from reasoner.engine.solver.corrections import Corrections
from reasoner.engine.solver.extension import Extension
from reasoner.engine.solver.program import facts
from reasoner.engine.sweep import merge
from reasoner.engine.weighing import Weigher, pins
from reasoner.errors import LimitError, RuledOut
from reasoner.model.model import Unsatisfiable
from reasoner.temporal.facts import ENCODINGS, scenario_facts
from reasoner.temporal.histories import Histories, satisfiable
from reasoner.temporal.normalising import Solved, normalise
from reasoner.temporal.suspects import Prior
from reasoner.temporal.theory import PERSISTENCE

VOCABULARY = {
    ("point", 2): ("variable", "time"),
    ("holds", 2): ("variable", "time"),
    ("holds", 3): ("variable", "time", "value"),
    ("surprise", 4): ("variable", "value", "time", "time"),
    ("discarded", 2): ("file", "line"),
    ("stamp", 2): ("time", "text"),
}


class Extended:
    """The candidates that an extension allows and keeps."""

    def __init__(
        self, histories: Histories, sources: Sequence[str | os.PathLike[str]], request: Request
    ) -> None:
        self._histories, (self._part,) = histories, histories.parts
        self._budget = Plan(self._part.model, PERSISTENCE, request).budget()
        self._instance, self._writer = scenario_facts(histories)
        names = histories.scenario.symbols.names
        domains = {names[v]: self._writer.values[v] for v in self._writer.variables}
        readings = range(
            histories.first_reading, histories.first_reading + len(histories.trusted[0])
        )
        files = {histories.reading(default).file for default in readings}
        self._extension = Extension(
            sources, VOCABULARY, {"variable": domains, "file": files}, domains
        )
        self._instance += self._defaults()
        self.candidates, complete = self._corrections().optimal(self._budget)
        if not complete:
            raise LimitError(
                f"an extension makes the scenario one part, and it has more than {self._budget:,} "
                "candidates or takes too long a search",
                None,
                "raise `--limit`, tighten the rules, or explain less at a time",
            )
        if not self.candidates:
            raise RuledOut(sources) if satisfiable(stepwise(self._part.model)) else Unsatisfiable
        self.notices = (*histories.notices, *self._extension.notices)

    def _defaults(self) -> str:
        """Number the part's defaults, for speedups/axioms.lp and defaults.lp."""
        histories, writer, ids = self._histories, self._writer, self._part.defaults
        axioms = (ids < histories.first_reading).nonzero()[0]
        points = ids[axioms] % max(1, len(histories.points.times))
        (names, starts), (_, ends) = writer.at(points - 1), writer.at(points)
        values = writer.terms(points, self._part.model.defaults.values[axioms])
        readings = (ids[len(axioms) :] - histories.first_reading + writer.clauses).tolist()
        return facts("default", zip(axioms.tolist(), names, values, starts, ends)) + facts(
            "default", enumerate(readings, len(axioms))
        )

    def _corrections(self, watched: str = "", count: int = 0) -> Corrections:
        encodings = [*ENCODINGS, "speedups/axioms", "speedups/defaults", "speedups/watched"]
        return Corrections(
            self._part.model, encodings, self._instance + watched, self._extension, count
        )

    def solve(self, weights: Floats, request: Request, priors: Sequence[Prior]) -> Solved:
        """Rank what is kept, and share the probability among it."""
        model = self._part.model
        plan = Plan(model, PERSISTENCE, request)
        cover = compact(
            self.candidates, pack(model.defaults.joins) * request.compact, request.limit
        )
        if cover is None:
            raise LimitError("there are too many compact explanations", None, "use `--candidates`")
        weigher = plan.weigher(weights[self._part.entries])
        ranking = plan.listed(weigher, self.candidates, self._weigh(weigher), cover)
        return normalise(ranking, weigher, False, priors)

    def _open_and_read(self, weigher: Weigher) -> Ints:
        """Return the nodes that the rules may read, and that some candidate leaves open."""
        histories, points = self._histories, self._part.nodes
        own = (points < len(histories.points.times)).nonzero()[0]
        own = own[[self._extension.reads("holds", histories.name(p)) for p in points[own].tolist()]]
        unpinned = np.zeros(len(own), np.bool_)
        for _, given_up in weigher.chunks(self.candidates):
            masks = pins(weigher.model, given_up)[own]
            unpinned |= (masks & (masks - 1)).any(axis=1)
        return own[unpinned]

    def _weigh(self, weigher: Weigher) -> Floats | None:
        """Weigh each candidate's allowed histories, or return `None` if they are out of reach."""
        nodes, model = self._open_and_read(weigher), weigher.model
        if not len(nodes):
            return weigher.weigh(self.candidates)
        # The rules read values that a candidate leaves open, so list the ways that they allow.
        size, sizes = len(model.defaults.ids), model.nodes.sizes[nodes]
        points, values = self._part.nodes[nodes].repeat(sizes), ramp(sizes)
        numbers = range(size, size + len(values))
        rows = zip(numbers, *self._writer.at(points), self._writer.terms(points, values))
        corrections = self._corrections(facts("watched", rows), len(values))
        owners: list[int] = []
        ways: list[int] = []
        for i, candidate in enumerate(self.candidates):
            sets, complete = corrections.every(
                self._budget - len(ways), candidate, candidate | bitset(numbers)
            )
            if not complete:
                return None
            owners += [i] * len(sets)
            ways += [own >> size for own in sets]
        masks = np.full((len(model.linked), len(ways)), -1)
        masks[nodes] = np.add.reduceat(
            unpack(ways, len(values)).T << values[:, None], bounds(sizes)[:-1]
        )
        log_weights = weigher.weigh([self.candidates[i] for i in owners], masks)
        return None if log_weights is None else merge(np.array(owners), log_weights)[1]
