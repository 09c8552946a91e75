"""What a fit climbs: the log-likelihood, with its slope and its curvature along each unknown.

By Fisher's identity, the slope is that of a sum of *terms*: each weight times how often it is
expected to be read. Those counts stay as they are while the unknowns are nudged.

A variable with many values has many unknowns, and its tables take long to work out. So its gaps
are *bridged*: their terms make way for those of the single steps that are expected inside them.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from reasoner.arrays import NO_INTS, Floats, Ints, groups, log, numbered, ranges, take, tally
from reasoner.model.bridges import expected_steps
from reasoner.model.chains import Chain
from reasoner.model.dynamics import Parameters
from reasoner.model.tables import HELD, PRIOR, Kinds
from reasoner.model.transitions import log_moves, log_transitions
from reasoner.temporal.likelihood import Likelihood
from reasoner.temporal.unknowns import Unknowns

_NUDGE = 1e-4

_Owner = tuple[bool, int]
"""Whether it is a sensor or a variable, and its number."""


class _Bridged(NamedTuple):
    """Some variables with equally many values, and their tables.

    The terms of each are a row for the step from each value, and one more for its prior.
    """

    variables: list[int]
    kinds: Kinds
    """In which a variable goes by its place among those."""
    entries: Ints
    """Those of each kind's table."""

    def _chains(self, chains: Mapping[int, Chain]) -> tuple[Floats, Floats]:
        own = [chains[variable] for variable in self.variables]
        return np.array([chain.rates for chain in own]), log([chain.prior for chain in own])

    def weights(self, chains: Mapping[int, Chain], continuous: bool) -> Floats:
        """Return those of the terms."""
        rates, priors = self._chains(chains)
        return np.hstack([log_moves(rates, continuous), priors[:, None]]).ravel()

    def counts(self, chains: Mapping[int, Chain], continuous: bool, reads: Floats) -> Floats:
        """Return those of the terms, given those of all tables, and how far each bends the sum.

        Changes that the ends of a gap do not show say nothing, and so leave the likelihood flat.
        """
        (rates, priors), (which, gaps, kinds) = self._chains(chains), self.kinds
        ends, steps = reads[self.entries], gaps.view(np.uint64)
        first, held = kinds == PRIOR, kinds == HELD
        # A first point's table is of its own value alone, so share that out by the value at time 0.
        ways = priors[which[first], :, None]
        ways = ways + log_transitions(rates, which[first], steps[first], continuous)
        total = np.logaddexp.reduce(ways, axis=1, keepdims=True)
        shares = np.exp(ways - np.where(total > -np.inf, total, 0))
        ends[first] = ends[first].sum(axis=1, keepdims=True) * shares

        counts = np.zeros((len(rates), rates.shape[1] + 1, rates.shape[1]))
        counts[:, :-1] = expected_steps(rates, which[~held], steps[~held], ends[~held], continuous)
        np.add.at(counts[:, :-1], which[held], ends[held] * steps[held, None, None])
        np.add.at(counts[:, -1], which[first], ends[first].sum(axis=2))
        arrows = 1 - np.eye(rates.shape[1])
        seen = tally(which[~held], (ends[~held] * arrows).sum(axis=(1, 2)), len(rates))
        shown = np.minimum(1, (1 + seen) / (1 + (counts[:, :-1] * arrows).sum(axis=(1, 2))))
        return np.stack([counts, counts * shown[:, None, None] ** 2]).reshape(2, -1)


class Objective:
    """Gives the log-likelihood, its gradient, and how sharply it curves along each axis."""

    def __init__(self, likelihood: Likelihood, unknowns: Unknowns) -> None:
        self._likelihood, self._unknowns, self._tables = likelihood, unknowns, likelihood.tables
        scenario, tables = likelihood.histories.scenario, likelihood.tables
        self._continuous, chains = scenario.clock.continuous, scenario.parameters.chains
        lasting = [variable for variable, chain in chains.items() if not chain.transient]
        self._skipped = (tables.sizes > 2) & np.isin(tables.kinds.variables, lasting)
        self._bridged = list(self._bridge())
        plain = np.ones(tables.size, np.bool_)
        for own in self._bridged:
            plain[own.entries] = False
        self._plain = plain.nonzero()[0]
        """The weights that are terms as they stand. Those of the bridged variables follow."""
        self._batches = list(self._independent_slots())

    def _bridge(self) -> Iterator[_Bridged]:
        tables, skipped = self._tables, self._skipped.nonzero()[0]
        for size, rows in groups(tables.sizes[skipped]):
            kinds, offsets = take(tables.kinds, skipped[rows]), tables.offsets[skipped[rows]]
            variables, places = numbered(kinds.variables)
            entries = offsets[:, None, None] + np.arange(size * size).reshape(size, size)
            yield _Bridged(variables.tolist(), kinds._replace(variables=places), entries)

    def _swayed(self) -> dict[_Owner, Ints]:
        """Return the terms that each variable and each sensor has a say in."""
        tables, entries = self._tables, defaultdict[_Owner, list[Ints]](list)
        kept = (~self._skipped).nonzero()[0]
        for variable, rows in groups(tables.kinds.variables[kept]):
            own = ranges(tables.offsets[kept[rows]], tables.sizes[kept[rows]] ** 2)
            entries[False, variable].append(own)
        for sensor, _, size, _, offset in tables.readings:
            entries[True, sensor].append(np.arange(offset, offset + size))
        for variables, group, offsets in tables.groups():
            for variable in variables:
                entries[False, variable] += [
                    np.arange(i, i + group.entries) for i in offsets.values()
                ]
        terms = defaultdict[_Owner, Ints](lambda: NO_INTS)
        for owner, several in entries.items():
            terms[owner] = self._plain.searchsorted(np.concatenate(several))
        end = len(self._plain)
        for bridged in self._bridged:
            size = bridged.entries.shape[1]
            for variable in bridged.variables:
                own = np.arange(end, end := end + (size + 1) * size)
                terms[False, variable] = np.append(terms[False, variable], own)
        return terms

    def _independent_slots(self) -> Iterator[tuple[Ints, Ints, Ints]]:
        """Yield slots that share no table, and so can be nudged together.

        With them come the terms that they sway, and for each of those its slot.
        """
        colours: dict[int, int] = {}
        neighbours: dict[int, set[int]] = defaultdict(set)
        for variables, _, _ in self._tables.groups():
            for variable in variables:
                neighbours[variable].update(variables)
        for variable, others in neighbours.items():
            colours[variable] = min(set(range(len(others))).difference(map(colours.get, others)))
        swayed, batches, seen = self._swayed(), defaultdict(list), defaultdict[_Owner, int](int)
        for i, (kind, owner, _) in enumerate(self._unknowns.slots):
            key = kind == "reliability", owner
            batches[seen[key], 0 if key[0] else colours.get(owner, 0)].append((i, swayed[key]))
            seen[key] += 1
        for batch in batches.values():
            slots, terms = zip(*batch)
            yield np.array(slots), np.concatenate(terms), np.repeat(slots, list(map(len, terms)))

    def _weights(self, parameters: Parameters) -> Floats:
        """Return those of the terms, with 0 for what is forbidden and so never read."""
        plain = self._tables.weights(parameters, scaled=True, skipped=self._skipped)[self._plain]
        bridged = (own.weights(parameters.chains, self._continuous) for own in self._bridged)
        weights = np.concatenate([plain, *bridged])
        return np.where(np.isfinite(weights), weights, 0)

    def __call__(self, unknowns: Floats) -> tuple[float, Floats, Floats]:
        numbers, parameters = self._unknowns.numbers, self._unknowns.parameters
        position = unknowns[numbers]
        at = parameters(position)
        value, reads = self._likelihood.expect(at)
        bridged = (own.counts(at.chains, self._continuous, reads) for own in self._bridged)
        counts, bending = np.hstack([np.tile(reads[self._plain], (2, 1)), *bridged])
        here = self._weights(at)
        slopes, bends = np.zeros((2, self._unknowns.count))
        for slots, terms, owners in self._batches:
            nudge = np.zeros(len(position))
            nudge[slots] = _NUDGE
            up, down = (
                (self._weights(parameters(position + own)) - here)[terms] for own in (nudge, -nudge)
            )
            slopes += tally(numbers[owners], (up - down) * counts[terms], len(slopes)) / (
                2 * _NUDGE
            )
            bends -= tally(numbers[owners], (up + down) * bending[terms], len(slopes)) / _NUDGE**2
        return value, slopes, np.maximum(np.maximum(np.abs(bends), np.abs(slopes) / 2), 1e-9)
