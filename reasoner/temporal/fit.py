"""Find the rates under which the observations are likeliest.

The likelihood is exact: the forced links' transitions times each part's total weight. Its gradient
is that of the expected transitions (Fisher's identity), which one pass through each diagram gives.
A chain is taken to be stationary unless its prior is given.
"""

import math

import numpy as np
from scipy.optimize import minimize

from grammar.syntax import Parameter
from reasoner.core.bits import Floats
from reasoner.core.diagram import Diagram, TooWide
from reasoner.core.parts import TRUE
from reasoner.core.run import checkpoint
from reasoner.core.sums import Sums
from reasoner.results.histories import Fit, Rates, Source
from reasoner.temporal.grounding import ground
from reasoner.temporal.network import Network, Part, Shape
from reasoner.temporal.rates import smoothed
from reasoner.temporal.scenario import Scenario

_NUDGE = 1e-5
_LOWEST, _HIGHEST = -60.0, 12.0  # Log-odds.


def fit(scenario: Scenario) -> Fit:
    """Fit every rate that has no statement of its own and does not forbid anything."""
    network = Network(ground(scenario))
    network.require_satisfiable()
    likelihood = _Likelihood(network)
    free, position = likelihood.free, likelihood.start()
    if free.any():

        def cost(values: Floats) -> tuple[float, Floats]:
            checkpoint("fitting the rates")
            position[free] = values
            log_likelihood, gradient = likelihood.at(position)
            return -log_likelihood, -gradient[free]

        bounds = [(_LOWEST, _HIGHEST)] * int(free.sum())
        options = {"ftol": 1e-13, "gtol": 1e-5, "maxiter": 1000}
        found = minimize(
            cost, position[free], jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        position[free] = found.x
    notices = list(scenario.notices)
    if free.any() and found.status == 1:
        notices.append("the search stopped before the likelihood had settled")
    return Fit(fluents=likelihood.rates(position), clock=scenario.clock, notices=tuple(notices))


class _Likelihood:
    """A function of a *position*.

    That is, for each variable, the log-odds of `eps` and `eps_not`; for a transient, of `p` alone.
    """

    def __init__(self, network: Network) -> None:
        self._network, self._points = network, network.points
        points, given = network.points, network.scenario.rates

        def is_free(name: str, parameter: Parameter) -> bool:
            rate = given.given(parameter, name)
            return rate is None or (rate.name is None and 0 < rate.value < 1)

        self.free = np.array(
            [
                [is_free(name, "p"), False]
                if transient
                else [is_free(name, "eps"), is_free(name, "eps_not")]
                for name, transient in zip(points.names, points.transient)
            ],
            np.bool_,
        ).reshape(-1, 2)
        forbidding = np.array([not (c.eps and c.eps_not) for c in points.chains], np.bool_)
        self._tied = (
            np.array([given.given("p", n) is None for n in points.names], np.bool_) & ~forbidding
        )

        # Points of one variable, gap and kind have one table, so they are counted together.
        everything = np.arange(len(points.time))
        keys = np.stack(
            [points.owner, points.gaps(everything).view(np.int64), points.linked, points.held]
        )
        order = np.lexsort(keys)
        fresh = np.diff(keys[:, order], prepend=-1).any(axis=0)
        self._kinds = order[fresh]
        self._kind = np.empty(len(order), np.int64)
        self._kind[order] = np.cumsum(fresh) - 1

        self._own_pairs = network.point_pairs()
        fixed = np.delete(everything, network.sources[self._own_pairs])
        before = (network.literals[fixed - 1] == TRUE) | ~points.linked[fixed]
        entries = 4 * self._kind[fixed] + 2 * before + (network.literals[fixed] == TRUE)
        self._forced = np.bincount(entries, minlength=4 * len(self._kinds)).reshape(-1, 2, 2)
        self._diagrams: dict[Shape, Diagram] = {}
        self._parts = [
            (self._diagram(part), np.array(part.pairs, np.int64)) for part in network.parts
        ]

    def _diagram(self, part: Part) -> Diagram:
        if part.shape not in self._diagrams:
            try:
                self._diagrams[part.shape] = Diagram(part.shape.problem, part.shape.order)
            except TooWide:
                raise self._network.too_wide(part) from None
        return self._diagrams[part.shape]

    def start(self) -> Floats:
        """Return a position where change is rare between two looks, and the likelihood steep."""
        points = self._points
        first, last = (
            np.array(points.bounds[:-1], np.int64),
            np.array(points.bounds[1:], np.int64) - 1,
        )
        gap = (points.time[last] - points.time[first] + 1.0) / np.maximum(1, last - first)
        return np.where(points.transient, 0, np.log(0.02 / gap))[:, None].repeat(2, axis=1)

    def _parameters(self, position: Floats) -> Floats:
        parameters = self._points.parameters.copy()
        transient, chances = self._points.transient, 1 / (1 + np.exp(-position))
        parameters[:, 2:] = np.where(self.free & ~transient[:, None], chances, parameters[:, 2:])
        drawn = transient & self.free[:, 0]
        parameters[drawn, :2] = 1 / (1 + np.exp(position[drawn, :1] * [-1, 1]))
        rates = parameters[self._tied, 2:]
        parameters[self._tied, :2] = rates[:, ::-1] / rates.sum(axis=1, keepdims=True)
        return parameters

    def _tables(self, position: Floats) -> Floats:
        """Return a table for each kind of point, with 0 for what is forbidden and never counted."""
        points, kinds = self._points, self._kinds
        parameters = self._parameters(position)[points.owner[kinds]]
        tables = points.weights(kinds, parameters)
        held, steps = points.held[kinds], points.gaps(kinds)[:, None].astype(np.float64)
        with np.errstate(divide="ignore", invalid="ignore"):
            drawn = points.transient[points.owner[kinds], None]
            stays = steps * np.where(
                drawn, np.log(parameters[:, 1::-1]), np.log1p(-parameters[:, :1:-1])
            )
        tables[held] = stays[held, None, :]
        return np.where(np.isfinite(tables), tables, 0)

    def _expect(self, position: Floats) -> tuple[float, Floats]:
        """Return the parts' log-weight, and how often each entry of each table is expected."""
        weights = self._network.weights(parameters=self._parameters(position))
        marginals = np.zeros_like(weights)
        total = 0.0
        for diagram, pairs in self._parts:
            sums = Sums(diagram, weights[pairs])
            marginals[pairs] = sums.pair_marginals
            total += sums.log_total
        counts = self._forced.astype(np.float64)
        np.add.at(
            counts, self._kind[self._network.sources[self._own_pairs]], marginals[self._own_pairs]
        )
        return total, counts

    def _by_variable(self, amounts: Floats) -> Floats:
        sums = np.zeros((len(self.free), *amounts.shape[1:]))
        np.add.at(sums, self._points.owner[self._kinds], amounts)
        return sums

    def at(self, position: Floats) -> tuple[float, Floats]:
        """Return the log-likelihood, up to a constant, and its gradient."""
        total, counts = self._expect(position)
        slopes = [
            (self._tables(position + nudge) - self._tables(position - nudge)) / (2 * _NUDGE)
            for nudge in _NUDGE * np.eye(2)
        ]
        gradient = self._by_variable(
            np.stack([(counts * s).sum(axis=(1, 2)) for s in slopes], axis=1)
        )
        return total + float((self._forced * self._tables(position)).sum()), gradient

    def rates(self, position: Floats) -> dict[str, Rates]:
        """Return the chains at a position.

        Where a value is never left, its likeliest rate is 0, which would forbid the change. It gets
        the rate of half a change instead, as in a log.
        """
        points = self._points
        counts = self._expect(position)[1] * points.linked[self._kinds, None, None]
        steps = self._by_variable(counts.sum(axis=2) * points.gaps(self._kinds)[:, None])[:, ::-1]
        changes = self._by_variable(counts[:, [1, 0], [0, 1]])
        unseen = self.free & ~points.transient[:, None] & (changes < 0.01)
        for i, j in zip(*np.nonzero(unseen)):
            rate = smoothed(0, steps[i, j])
            position[i, j] = math.log(rate / (1 - rate))
        fluents = {}
        for i, (p, _, eps, eps_not) in enumerate(self._parameters(position).tolist()):
            keys = np.array(["p", ""] if points.transient[i] else ["eps", "eps_not"])
            fitted, bounded = (tuple(keys[flags[i]].tolist()) for flags in (self.free, unseen))
            source: Source = "transient" if points.transient[i] else "fitted" if fitted else "given"
            name = points.names[i]
            fluents[name] = Rates(name, p, eps, eps_not, source, fitted, bounded)
        return fluents
