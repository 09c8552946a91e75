"""The likelihood of a scenario's observations, as a function of its chains and sensors.

It is the forced points' transitions times each part's total weight. One pass through each
part also says how often each entry of each table is expected to be read, from which come the
gradient (Fisher's identity) and the expected changes.
"""

import math
from collections import defaultdict
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from reasoner.arrays import Bools, Floats, Ints, groups, ramp, tally
from reasoner.engine.abreast import Abreast, AbreastPosterior, suited
from reasoner.engine.hmm import Smoother
from reasoner.engine.layout import TooWide
from reasoner.engine.sums import Exact, Sums
from reasoner.model.chains import Chain
from reasoner.model.dynamics import Parameters
from reasoner.model.formulas import states
from reasoner.model.grounding import Grounding
from reasoner.model.groups import UNSET, Group
from reasoner.model.parameters import Tally
from reasoner.model.segments import SUMMED
from reasoner.model.tables import PRIOR
from reasoner.results.base import greatest
from reasoner.run import checkpoint
from reasoner.temporal.histories import Histories

if TYPE_CHECKING:
    from reasoner.engine.approximation import Approximation


class Likelihood:
    """Raises `Unsatisfiable` if the scenario has no history, and `LimitError` if it is too wide."""

    def __init__(
        self, grounding: Grounding, exact: Exact, variables: set[int] | None = None
    ) -> None:
        """Given some `variables`, parts that have none of them are left out."""
        self.histories = histories = Histories(
            grounding, SUMMED, likelihood=True, apart=exact is not False
        )
        histories.require_possible()
        self.tables, points = histories.tables, histories.points
        self._forced = np.bincount(histories.settled.entries, minlength=self.tables.size)
        wanted = np.ones(len(histories.domains), np.bool_)
        if variables is not None:
            wanted[:] = False
            wanted[: len(points.times)] = np.isin(points.variables, list(variables))
        sums = cache(partial(Sums, exact=exact))
        parts = dict(enumerate(own for own in histories.parts if wanted[own.nodes].any()))
        self._abreast: list[tuple[Abreast, Ints]] = []
        for places in suited([own.model for own in parts.values() if exact is not False]):
            models, *_, entries = zip(*map(parts.pop, places))
            self._abreast.append(
                (Abreast(models, list(map(len, entries))), np.concatenate(entries))
            )
        self._parts = [(own, sums(own.model)) for own in parts.values()]
        self._sensors = [hmm for run, hmm in histories.sensors if wanted[run].any()]
        self._approximations: dict[int, Approximation] = {}
        self.focus(histories.parameters, rough=True)

    def focus(self, parameters: Parameters, rough: bool = False) -> float | None:
        """Choose anew which histories of the wide parts are summed, and return their drift.

        Until the next time, the same ones are, so that the likelihood is smooth.
        """
        if all(sums.quickest for _, sums in self._parts):
            return None
        if rough:  # A change that is left out for being rare could never be learnt to be common.
            least = 1 / self.histories.scenario.clock.span
            chains = {v: chain.at_least(least) for v, chain in parameters.chains.items()}
            parameters = parameters._replace(chains=chains)
        weights = cache(partial(self.tables.weights, parameters, scaled=True))
        for i, (part, sums) in enumerate(self._parts):
            if sums.quickest:
                continue
            found = None if sums.exact else sums.approximately(weights()[part.entries], rough=rough)
            if not found or not (rough or found.settled):
                raise self.histories.too_wide(part, sums.exact)
            self._approximations[i] = found
        return greatest(own.drift for own in self._approximations.values())

    @property
    def approximate(self) -> bool:
        """Whether some part is too wide to sum whole."""
        return bool(self._approximations)

    def expect(self, parameters: Parameters) -> tuple[float, Floats]:
        """Return the log-likelihood, and how often each weight is expected to be read."""
        checkpoint("fitting the rates")
        weights = self.tables.weights(parameters, scaled=True)
        reads = self._forced.astype(np.float64)
        total = float(weights[reads > 0] @ reads[reads > 0])
        for layout, entries in self._abreast:
            several = AbreastPosterior(layout, weights[entries])
            total, reads = (
                total + several.log_total,
                reads + tally(entries, several.reads, len(reads)),
            )
        for hmm in self._sensors:
            try:
                smoother = Smoother(hmm, weights)
            except TooWide:  # The weights are beyond what floats can hold.
                return -math.inf, reads
            total, reads = total + smoother.log_total, reads + smoother.expected_reads()
        for i, (part, sums) in enumerate(self._parts):
            entries, approximation = part.entries, self._approximations.get(i)
            if approximation:
                approximation.reweigh(weights[entries])
            if not (posterior := approximation or sums.exactly(weights[entries])):
                return -math.inf, reads  # Likewise.
            total += posterior.log_total
            if total == -np.inf:
                break
            np.add.at(reads, entries, posterior.expected_reads())
        return total, reads

    def tallies(self, reads: Floats) -> dict[int, Tally]:
        """Return each variable's expected changes between points, and its time in each value.

        What an action, a rule or a conditional rate accounts for is left out.
        """
        taken: dict[int, Floats] = defaultdict(lambda: np.zeros(()))
        spent: dict[int, Floats] = defaultdict(lambda: np.zeros(()))

        def add(variable: int, counts: Floats, steps: Floats) -> None:
            taken[variable] = taken[variable] + counts * (1 - np.eye(len(counts)))
            spent[variable] = spent[variable] + steps

        kinds, chains = self.tables.kinds, self.histories.parameters.chains
        for variable, rows in groups(kinds.variables):
            rows, size = rows[kinds.kinds[rows] != PRIOR], len(chains[variable].prior)
            counts = reads[self.tables.offsets[rows, None] + ramp(np.array([size * size]))]
            counts = counts.reshape(-1, size, size)
            add(variable, counts.sum(axis=0), kinds.gaps[rows] @ counts.sum(axis=2))
        for variables, group, offsets in self.tables.groups():
            if group.opening:
                continue
            entries = np.array(list(offsets.values()))[:, None] + np.arange(group.entries)
            gaps, count = np.array(list(offsets), np.float64), math.prod(group.sizes)
            counts = reads[entries].reshape(len(gaps), count, count, -1, len(group.settings()))
            for i, (variable, values) in enumerate(zip(variables, states(group.sizes))):
                unset = [not own or own[i] == UNSET for own in group.settings()]
                has, moving = np.eye(group.sizes[i])[values], counts[..., unset].sum(axis=(3, 4))
                own, exposed = _by_own_chain(group, i, chains[variable])
                steps = np.einsum("g,gpq->p", gaps, moving * exposed) @ has
                add(variable, has.T @ (moving.sum(axis=0) * own) @ has, steps)
        return {variable: Tally(taken[variable], spent[variable]) for variable in taken}


def _by_own_chain(group: Group, place: int, chain: Chain) -> tuple[Bools, Floats]:
    """Return, by first and last state: whether a variable's change is by its plain rates, and
    for how much of the gap those applied."""
    values, free = states(group.sizes)[place], group.ruled[place] == UNSET
    plain = np.ones((len(values),) * 2, np.bool_)
    applying = group.coupling.applying[place] if group.coupling else ()
    for (was, _, _), marks in zip(chain.conditional, applying):
        holds = np.frombuffer(marks, np.bool_)
        plain[values == was] &= ~(holds[values == was, None] | holds)
    return plain & free, plain * (free[:, None] * 0.5 + free * 0.5)
