"""Say which action or rule accounts for a likely change."""

from collections.abc import Iterator

import numpy as np

from grammar.printer import show_formula
from grammar.syntax import Law
from reasoner.arrays import Floats, Ints
from reasoner.results.explanations import Cause, Idle
from reasoner.temporal.histories import Histories
from reasoner.temporal.likely import LIKELY


class Attribution:
    """Reads the posterior of the gates that say that a statement caused a change."""

    def __init__(self, histories: Histories, marginals: Floats, starts: Ints) -> None:
        """`starts` has the place of each node's first value among the `marginals`."""
        network, (variables, times, values, nodes, causes) = (
            histories.network,
            histories.network.gates,
        )
        self._statements, self._clock = network.causes.statements, histories.scenario.clock
        ids = histories.defaults(network.points.find(variables, times), values)
        order = ids.argsort(kind="stable")
        self._ids, self._times, self._causes = ids[order], times[order], causes[order]
        self._chances = np.nan_to_num(marginals[starts[nodes[order]] + 1])
        self.expected = float(self._chances.sum())
        """How many changes are caused, on average."""

    def causes(self, window: tuple[int, int], lost: float) -> Iterator[Cause]:
        """Yield the likely causes in a window of defaults, where a value is `lost` so often."""
        rows = slice(*self._ids.searchsorted([window[0], window[1] + 1]).tolist())
        chances, causes = self._chances[rows], self._causes[rows]
        shares = np.minimum(np.bincount(causes, chances) / lost, 1)
        for i in (-shares.round(9)).argsort(kind="stable")[: (shares >= LIKELY).sum()].tolist():
            statement, share = self._statements[i], shares.item(i)
            if isinstance(statement, Law):
                time = self._times[rows].item(np.where(causes == i, chances, 0).argmax()) - 1
                yield Cause(
                    statement.action, self._clock.moment(time), None, statement.place, share
                )
            else:
                yield Cause(None, None, show_formula(statement.condition), statement.place, share)


def idle(histories: Histories, marginals: Floats, starts: Ints) -> Iterator[Idle]:
    """Yield the actions that likelier than not drew no outcome."""
    network, moment = histories.network, histories.scenario.clock.moment
    for action, times, literals in network.causes.idle:
        nodes, masks = network.literals(literals)
        values = np.arange(network.nodes.sizes[nodes].max())
        own = marginals.take(starts[nodes, None] + values, mode="clip")
        chances = np.where(masks[:, None] >> values & 1, own, 0).sum(axis=1)
        for i in (chances > 0.5 + 1e-9).nonzero()[0].tolist():
            yield Idle(moment(times.item(i)), action, min(1.0, chances.item(i)))
