"""The factors of a network, and the shared tables that they read.

A point has the transition from the point before, or if it has none its prior. A group's links have
its table in place of those. A reading has the likelihood of what it reported.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from grammar import show_name
from reasoner.arrays import (
    NO_INTS,
    Bools,
    Floats,
    Ints,
    bounds,
    distinct,
    groups,
    log,
    ranges,
    stack,
    take,
)
from reasoner.errors import LimitError
from reasoner.model import groups as joint
from reasoner.model.chains import Chain
from reasoner.model.dynamics import Parameters
from reasoner.model.excuses import Excusal
from reasoner.model.groups import Group
from reasoner.model.links import Links
from reasoner.model.model import Evidence, Factors
from reasoner.model.network import Network
from reasoner.model.noise import log_likelihoods
from reasoner.model.points import Points
from reasoner.model.transitions import log_stays, log_transitions

PRIOR, LINK, HELD = range(3)
MAX_ENTRIES = 2**25
"""In all tables together, where rules or rates tie variables."""


class Kinds(NamedTuple):
    """Points that are alike in these have one table."""

    variables: Ints
    gaps: Ints
    kinds: Ints

    @classmethod
    def of(cls, points: Points, own: Ints | slice) -> "Kinds":
        """Return those of some points."""
        kinds = np.where(points.linked[own], LINK, PRIOR)
        kinds[points.held[own]] = HELD
        return cls(points.variables[own], points.gaps(own).view(np.int64), kinds)


class _Reports(NamedTuple):
    sensors: Ints
    reported: Ints


def point_tables(
    own: Kinds, chains: Mapping[int, Chain], continuous: bool, first_order: bool = False
) -> Floats:
    """Return a table, by value before and value after, for variables with equally many values.

    A prior's rows are all alike. To first order, a change weighs its rate times its gap, and
    staying weighs 1.
    """
    variables, which = np.unique(own.variables, return_inverse=True)
    listed = [chains[variable] for variable in variables.tolist()]
    rates, priors = np.array([c.rates for c in listed]), log([c.prior for c in listed])
    steps, size = own.gaps.view(np.uint64), rates.shape[1]
    if first_order:
        tables = log(rates[which] * steps[:, None, None] + np.eye(size))
        tables[own.kinds == PRIOR] = priors[which[own.kinds == PRIOR], None]
        return tables
    tables, moving = np.empty((len(steps), size, size)), own.kinds != HELD
    tables[moving] = log_transitions(rates, which[moving], steps[moving], continuous)
    rows = (own.kinds == PRIOR).nonzero()[0]
    tables[rows] = np.logaddexp.reduce(
        priors[which[rows], :, None] + tables[rows], 1, keepdims=True
    )
    if len(rows := (own.kinds == HELD).nonzero()[0]):
        drawn = np.array([chain.transient for chain in listed])[:, None]
        stays = (
            np.where(drawn, priors, log_stays(rates, continuous))[which[rows]] * steps[rows, None]
        )
        tables[rows] = np.where(np.eye(size, dtype=np.bool_), stays[:, None], -np.inf)
    return tables


class Tables:
    """Lays out the factors of some of a network's points, and of all its readings and cells."""

    def __init__(self, network: Network, wanted: Bools, apart: Sequence[slice] = ()) -> None:
        """The points that are set `apart`, and their readings, get tables but no factors."""
        self._network, self._continuous = network, network.scenario.clock.continuous
        self.size = 0
        self._groups: dict[tuple[tuple[int, ...], Group, bool], dict[int, int]] = defaultdict(dict)
        wanted = wanted & ~network.points.joint
        wanted[[link.point for link in network.excusals]] = False
        self._excusals: list[tuple[Excusal, int]] = []
        aside = np.zeros(len(network.nodes.ids), np.bool_)
        for run in apart:
            aside[run], wanted[run] = True, False
        several = [*self._lay_points(wanted.nonzero()[0], apart), self._lay_readings(aside)]
        several += map(self._lay_excusal, network.excusals)
        self.first_link = sum(len(own.offsets) for own in several)
        """The id of the factor of the first of the network's links. The others follow."""
        several += map(self._lay_links, network.links)
        self.first_cell = sum(len(own.offsets) for own in several)
        """The id of the first cell's factor. The others follow, segment by segment."""
        several += (self._lay_links(own.links(), own.segment.shortened) for own in network.cells)
        self.factors = Factors.join(several)
        if network.links and self.size > MAX_ENTRIES:
            raise too_many_entries(network, self.size)

    def cell_starts(self) -> Ints:
        """Return the factor of each segment's first cell, and where the last segment's end."""
        counts = np.array([len(cells.lapses) for cells in self._network.cells], np.int64)
        return self.first_cell + bounds(counts)

    def hand_over(self) -> tuple[list[Ints], Evidence]:
        """Give up the offsets of the tables of the points apart, by run, and their readings."""
        apart = self._links_apart, self._evidence_apart
        del self._links_apart, self._evidence_apart
        return apart

    def _reserve(self, entries: Ints) -> Ints:
        offsets = self.size + bounds(entries)
        self.size = offsets.item(-1)
        return offsets[:-1]

    def _lay_points(self, own: Ints, apart: Sequence[slice]) -> Iterator[Factors]:
        points, sizes = self._network.points, self._network.nodes.sizes
        several = [Kinds.of(points, own), *(Kinds.of(points, run) for run in apart)]
        table = stack(several)
        rows, which = distinct(table.variables, table.kinds, table.gaps)
        self.kinds = take(table, rows)
        self.sizes = sizes[points.variables.searchsorted(self.kinds.variables)]
        """How many values each of `kinds` has."""
        self.offsets = self._reserve(self.sizes**2)
        """Where the table of each of `kinds` starts."""
        ends = np.cumsum([len(some.gaps) for some in several])
        offsets, *self._links_apart = np.split(self.offsets[which], ends[:-1])
        first = several[0].kinds == PRIOR
        yield Factors.of(own[first, None], sizes, offsets[first])
        yield Factors.of(np.stack([own - 1, own], axis=1)[~first], sizes, offsets[~first])

    def _lay_readings(self, aside: Bools) -> Factors:
        network, sizes = self._network, self._network.nodes.sizes
        blocks = network.scenario.readings if len(network.readings.nodes) else ()
        said = stack([_Reports(NO_INTS, NO_INTS), *(_Reports(*own[1:]) for own in blocks)])
        (nodes, masks), (sensors, reported) = (
            take(own, said.sensors >= 0) for own in (network.readings, said)
        )
        rows, which = distinct(sensors, reported, sizes[nodes], masks)
        offsets = self._reserve(sizes[nodes[rows]])
        columns = sensors[rows], reported[rows], sizes[nodes[rows]], masks[rows], offsets
        self.readings = list(zip(*(column.tolist() for column in columns)))
        """Of each table of readings: sensor, report, the node's size and mask, and offset."""
        evidence, marks = Evidence(nodes, offsets[which]), aside[nodes]
        self._evidence_apart, (nodes, offsets) = take(evidence, marks), take(evidence, ~marks)
        return Factors.of(nodes[:, None], sizes, offsets)

    def _lay_excusal(self, link: Excusal) -> Factors:
        scope, sizes = np.array([link.scope]), self._network.nodes.sizes
        offsets = self._reserve(sizes[scope].prod(axis=1))
        self._excusals.append((link, offsets.item()))
        return Factors.of(scope, sizes, offsets)

    def _lay_links(self, links: Links, shortened: bool = False) -> Factors:
        variables, group, scopes, lengths = links
        known = self._groups[variables, group, shortened]
        distinct_lengths, which = np.unique(lengths, return_inverse=True)
        fresh = [length for length in distinct_lengths.tolist() if length not in known]
        known.update(zip(fresh, self._reserve(np.full(len(fresh), group.entries)).tolist()))
        offsets = np.array([known[length] for length in distinct_lengths.tolist()], np.int64)
        return Factors.of(scopes, self._network.nodes.sizes, offsets[which])

    def weights(
        self,
        parameters: Parameters,
        first_order: bool = False,
        proposing: bool = False,
        scaled: bool = False,
        skipped: Bools | None = None,
    ) -> Floats:
        """Return all tables, flat.

        If `proposing`, a shortened segment's cell weighs as if changes came at one step only.
        The tables of the `skipped` kinds of point are left at 0.
        """
        weights = np.zeros(self.size)
        self._fill_points(weights, parameters, first_order, skipped)
        self._fill_readings(weights, parameters)
        points = self._network.points
        for link, offset in self._excusals:
            kinds = Kinds.of(points, np.array([link.point]))
            (own,) = point_tables(kinds, parameters.chains, self._continuous, first_order)
            table = link.table(own, points).ravel()
            weights[offset : offset + len(table)] = table
        exact = cache(partial(joint.tables, first_order=first_order, scaled=scaled))
        for (variables, group, shortened), offsets in self._groups.items():
            chains = tuple(parameters.chains[variable] for variable in variables)
            if proposing and shortened and group.allowed:
                tables = _proposing(group, chains, list(offsets), first_order)
            else:
                tables = exact(group, chains, tuple(offsets))
            starts = np.array(list(offsets.values()), np.int64)
            weights[ranges(starts, np.full(len(starts), group.entries))] = tables.ravel()
        return weights

    def _fill_points(
        self, weights: Floats, parameters: Parameters, first_order: bool, skipped: Bools | None
    ) -> None:
        for size, rows in groups(self.sizes):
            if len(rows := rows if skipped is None else rows[~skipped[rows]]):
                kinds, lengths = take(self.kinds, rows), np.full(len(rows), size * size)
                tables = point_tables(kinds, parameters.chains, self._continuous, first_order)
                weights[ranges(self.offsets[rows], lengths)] = tables.ravel()

    def _fill_readings(self, weights: Floats, parameters: Parameters) -> None:
        for sensor, reported, size, mask, offset in self.readings:
            table = log_likelihoods(parameters.sensors[sensor], reported)
            if len(table) == 2:
                table = np.where(mask >> np.arange(size) & 1, table[reported], table[1 - reported])
            weights[offset : offset + size] = table

    def groups(self) -> Iterator[tuple[tuple[int, ...], Group, dict[int, int]]]:
        """Yield each group with its variables, and the offset of its table for each length."""
        return ((*key[:2], offsets) for key, offsets in self._groups.items())


def too_many_entries(network: Network, entries: float) -> LimitError:
    """Return the error for joint tables that would not fit in memory."""
    links = max(network.links, key=lambda own: own.group.entries * len(own.lengths))
    name = show_name(network.scenario.symbols.names[links.variables[0]])
    return LimitError(
        f"`{name}` and what is tied to it have {math.prod(links.group.sizes):,} joint values, "
        f"whose tables at so many times take {entries:,.0f} entries; the limit is {MAX_ENTRIES:,}",
        max(network.scenario.ties.places(links.variables), default=None),
        "tie fewer variables, or explain less at a time",
    )


def _proposing(
    group: Group, chains: tuple[Chain, ...], lengths: Sequence[int], first_order: bool
) -> Floats:
    """Return tables in which changes come at only one of a cell's steps."""
    one, steps = joint.step(group, chains, first_order), np.array(lengths, np.float64)
    unchanged = np.zeros(one.paths.shape[2:], np.bool_)
    changed = np.any([unchanged, *(differs for _, _, differs in group.changes(chains))], 0)
    stays = np.zeros(len(group.allowed)) if first_order else joint.stays(group, chains)
    waits = np.maximum(stays - stays.max(initial=-1e6), -1e6)[:, None]
    paths = one.paths + np.multiply.outer(steps - 1, waits)[:, None]
    paths += np.multiply.outer(np.log(steps), changed)[:, None]
    return group.tables(one._replace(paths=paths, scale=steps))
