"""Find the values that a wide model can do without, by running each variable alone.

A variable is a chain of nodes. Its evidence is what `Simulation` says that each of its values would
lose, and the forward-backward algorithm gives its marginals under that. A value stays *open* if it
is likely enough in one of these runs:

- with the other variables free, so that it loses only what no other change could make up for;
- with the others at their likeliest from that run, as if it had to explain everything itself;
- with the others as in the best solution so far, and credited with all that this leaves open to
  question.
"""

import math

import numpy as np

from reasoner.arrays import Bools, Floats, Ints, bounds, firsts, groups, ramp, tally
from reasoner.engine.hmm import scan
from reasoner.engine.simulation import Simulation
from reasoner.model.model import Model
from reasoner.run import checkpoint

_DISCOUNT = 1.5  # A power. A value that explains nothing is estimated well enough while closed.
_DOUBT = 10  # Times its approximate marginal, that a value may still turn out to have.
_REPAIRABLE = 0.05
_MARGIN = 20.0  # By which a failed clause costs more than the dearest change and its return.


class Screen:
    """Screens the *slots* of a model, each of which is a value of a node. Raises `TooWide`."""

    def __init__(self, model: Model, weights: Floats) -> None:
        sizes, ((factors, nodes, strides), offsets, _) = model.nodes.sizes, model.factors
        self._sizes, self._starts = sizes, bounds(sizes)
        self._domain = model.nodes.domains.repeat(sizes) >> ramp(sizes) & 1 == 1
        arity, first = np.bincount(factors), firsts(factors).nonzero()[0]

        lone = first[arity == 1]
        values, owners = ramp(sizes[nodes[lone]]), lone.repeat(sizes[nodes[lone]])
        entries = offsets[factors[owners]] + strides[owners] * values
        self._own = tally(self._starts[nodes[owners]] + values, weights[entries], self._starts[-1])
        self._own[~self._domain] = -math.inf

        pairs = first[arity == 2]
        pairs = pairs[nodes[pairs] + 1 == nodes[pairs + 1]]
        pairs = pairs[sizes[nodes[pairs]] == sizes[nodes[pairs + 1]]]
        linked, plain = np.zeros(len(sizes), np.bool_), arity == 1
        linked[nodes[pairs + 1]] = plain[factors[pairs]] = True
        chains = (~linked).cumsum()
        tied = np.isin(chains, chains[nodes[~plain[factors]]])
        self._simulation = Simulation(model, linked | np.roll(linked, -1) | tied)
        self._screened = ~(tied | self._simulation.gates)
        self.screened = self._screened.repeat(sizes)
        """Marks the slots that may be closed: not those of gates or of tied variables."""

        self._links: list[tuple[Ints, Floats]] = []  # By size: the slots, and the tables into them.
        dearest = -self._own[np.isfinite(self._own) & self.screened].min(initial=0)
        for size, own in groups(np.where(self._screened, sizes, 0)):
            if size:
                into, value = pairs[np.isin(nodes[pairs + 1], own)], np.arange(size)[:, None]
                entries = offsets[factors[into]] + strides[into] * value[:, None]
                found = weights[entries + strides[into + 1] * value]
                tables = np.zeros((size, size, len(own)))
                np.add.at(tables.T, own.searchsorted(nodes[into + 1]), found.T)
                self._links.append((self._starts[own] + value, tables))
                dearest = max(dearest, -found[np.isfinite(found)].min(initial=0))
        self._penalty = 2 * dearest + _MARGIN

        free = self._alone(sure := self._losses(self._domain))[0]
        self._plausible = np.where(self.screened, free**_DISCOUNT, self._domain)
        usual = self._likeliest(free)
        self._suspected = np.maximum(self._alone(alone := self._losses(usual))[0], usual)
        harm = alone - self._least(alone, usual)
        self.variables = int((self._screened & ~linked).sum())
        self.reliable = (harm > sure + 1e-9).sum() < _REPAIRABLE * (harm > 0).sum()
        """Hardly any change does harm that another could undo, as when probes test routes.
        Otherwise several changes together may matter though each alone is closed."""

    @property
    def highest(self) -> Floats:
        """The highest probability that each slot had in any run."""
        return np.maximum(self._plausible, self._suspected)

    def acquit(self, marginals: Floats) -> None:
        """Stop suspecting the values that a sum has shown to be far less likely."""
        np.minimum(self._suspected, _DOUBT * marginals, out=self._suspected)

    def _losses(self, possible: Bools) -> Floats:
        possible = np.where(self.screened, possible, self._domain)
        return self._simulation.losses(possible, self._own.clip(min=-1e300), self._penalty)

    def _alone(self, losses: Floats) -> tuple[Floats, float]:
        """Return the marginals of the variables, each alone, and the sum of their log-totals."""
        checkpoint()
        marginals, log_total, evidence = np.zeros(len(losses)), 0.0, self._own - losses
        for slots, tables in self._links:
            steps, ones = tables + evidence[slots], np.zeros((len(slots), 1))
            above, below = scan(steps, ones - math.log(len(slots)), ones)
            both = above + below
            log_total += float(total := np.logaddexp.reduce(above[:, -1]))
            marginals[slots] = np.exp(both - np.logaddexp.reduce(both)) if total > -math.inf else 1
        return marginals, log_total

    def _run(self, losses: Floats) -> None:
        np.maximum(self._plausible, self._alone(losses)[0] ** _DISCOUNT, out=self._plausible)

    def _likeliest(self, marginals: Floats) -> Bools:
        tops = np.maximum.reduceat(marginals, self._starts[:-1]).repeat(self._sizes)
        slots = ((marginals == tops) & self.screened).nonzero()[0]
        marked = np.zeros(len(marginals), np.bool_)
        marked[slots[firsts(self._starts.searchsorted(slots, "right"))]] = True
        return marked

    def keep(self, nodes: Ints) -> None:
        """Keep all the values open in the slices of these nodes."""
        slices = self._simulation.slices
        self._plausible[np.isin(slices, slices[nodes]).repeat(self._sizes) & self._domain] = 1

    def loosen(self, threshold: float) -> None:
        """Open what it takes to go with the values that are open, for want of any solution."""
        self._run(self._credited(self._losses(possible := self.highest >= threshold), possible))

    def around(self, solution: Ints) -> Floats:
        """Open what might improve on a solution, and return each slot's losses there."""
        chosen = np.zeros(self._starts[-1], np.bool_)
        chosen[self._starts[:-1] + solution] = True
        losses = self._losses(chosen)
        self._run(self._credited(losses, chosen))
        return losses

    def _credited(self, losses: Floats, possible: Bools) -> Floats:
        """Credit each other value with all that a slice loses as it is, unless it makes up for
        that by itself. Two changes may do together what neither does alone."""
        return np.where(possible, losses, np.maximum(losses - self._least(losses, possible), 0))

    def _least(self, losses: Floats, possible: Bools) -> Floats:
        """Return, for each slot, the least loss of its node's possible ones."""
        least = np.minimum.reduceat(np.where(possible, losses, math.inf), self._starts[:-1])
        return np.where(self._screened, least, 0).repeat(self._sizes)

    def closed(self, losses: Floats, closed: Bools) -> tuple[Floats, float]:
        """Estimate what is left out: each closed slot's marginal, and the logarithm of the factor
        by which the total falls short."""
        marginals, log_total = self._alone(losses)
        return marginals * closed, log_total - self._alone(np.where(closed, math.inf, losses))[1]

    def domains(self, threshold: float) -> Ints:
        """Return the values that are open."""
        bits = ((self.highest >= threshold) & self._domain) << ramp(self._sizes)
        domains: Ints = np.add.reduceat(bits, self._starts[:-1])
        return domains
