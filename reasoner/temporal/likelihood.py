"""The likelihood of a scenario's observations, as a function of its chains and sensors.

It is exact: the forced points' transitions times each part's total weight. One pass through each
diagram also says how often each entry of each table is expected to be read, from which come the
gradient (Fisher's identity) and the expected changes.
"""

from collections import defaultdict

import numpy as np

from reasoner.arrays import Floats, Ints, groups, ramp
from reasoner.engine.diagram import Diagram, compile_diagram
from reasoner.engine.sweep import Posterior
from reasoner.model.dynamics import Parameters
from reasoner.model.grounding import Grounding
from reasoner.model.model import Model
from reasoner.model.parameters import Tally
from reasoner.model.segments import SUMMED
from reasoner.model.tables import PRIOR
from reasoner.run import checkpoint
from reasoner.temporal.histories import Histories


class Likelihood:
    """Raises `Unsatisfiable` if the scenario has no history, and `LimitError` if it is too wide."""

    def __init__(self, grounding: Grounding, variables: set[int] | None = None) -> None:
        """Given some `variables`, parts that have none of them are left out."""
        self.histories = histories = Histories(grounding, SUMMED, likelihood=True)
        histories.require_possible()
        self.tables, points = histories.tables, histories.points
        self._forced = np.bincount(histories.settled.entries, minlength=self.tables.size)
        wanted = np.ones(len(histories.domains), np.bool_)
        if variables is not None:
            wanted[:] = False
            wanted[: len(points.times)] = np.isin(points.variables, list(variables))
        diagrams: dict[Model, Diagram | None] = {}
        self._parts: list[tuple[Diagram, Ints]] = []
        for part in (part for part in histories.parts if wanted[part.nodes].any()):
            if part.model not in diagrams:
                diagrams[part.model] = compile_diagram(part.model)
            if (diagram := diagrams[part.model]) is None:
                raise histories.too_wide(part)
            self._parts.append((diagram, part.entries))

    def weights(self, parameters: Parameters) -> Floats:
        """Return the tables, with 0 for what is forbidden and so never read."""
        weights = self.tables.weights(parameters, scaled=True)
        return np.where(np.isfinite(weights), weights, 0)

    def expect(self, parameters: Parameters) -> tuple[float, Floats]:
        """Return the log-likelihood, and how often each weight is expected to be read."""
        checkpoint("fitting the rates")
        weights = self.tables.weights(parameters, scaled=True)
        reads = self._forced.astype(np.float64)
        total = float(weights[reads > 0] @ reads[reads > 0])
        for diagram, entries in self._parts:
            posterior = Posterior(diagram, weights[entries])
            total += posterior.log_total
            if total == -np.inf:
                break
            np.add.at(reads, entries, posterior.expected_reads())
        return total, reads

    def tallies(self, reads: Floats) -> dict[int, Tally]:
        """Return each variable's expected changes between points, and its time in each value."""
        taken: dict[int, Floats] = defaultdict(lambda: np.zeros(()))
        spent: dict[int, Floats] = defaultdict(lambda: np.zeros(()))

        def add(variable: int, counts: Floats, gaps: Floats) -> None:
            taken[variable] = taken[variable] + counts.sum(axis=0) * (1 - np.eye(counts.shape[1]))
            spent[variable] = spent[variable] + gaps @ counts.sum(axis=2)

        kinds, chains = self.tables.kinds, self.histories.parameters.chains
        for variable, rows in groups(kinds.variables):
            rows, size = rows[kinds.kinds[rows] != PRIOR], len(chains[variable].prior)
            counts = reads[self.tables.offsets[rows, None] + ramp(np.array([size * size]))]
            add(variable, counts.reshape(-1, size, size), kinds.gaps[rows].astype(np.float64))
        for variables, group, offsets in self.tables.groups():
            counts = np.array(
                [reads[offset : offset + group.entries] for offset in offsets.values()]
            )
            counts = counts.reshape(len(offsets), *group.sizes, *group.sizes, -1)
            for i, variable in enumerate(variables):
                others = set(range(1, counts.ndim)) - {1 + i, 1 + len(variables) + i}
                add(variable, counts.sum(axis=tuple(others)), np.array(list(offsets), np.float64))
        return {variable: Tally(taken[variable], spent[variable]) for variable in taken}
