"""What has probability 0, as clauses: such histories do not exist, and go before minimising."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from reasoner.arrays import NO_INTS, Bools, Ints, groups, stack, take
from reasoner.model.chains import Chain
from reasoner.model.groups import Group, tables
from reasoner.model.links import Links
from reasoner.model.model import KNOWN, TRUE, Clauses, Literals, full, lowest
from reasoner.model.network import Network
from reasoner.model.tables import HELD, LINK, PRIOR, Kinds, point_tables
from reasoner.model.tseitin import ONE


class Bans(NamedTuple):
    """Clauses of two literals: after the value `was`, a point has one of the `possible` values."""

    variables: Ints
    gaps: Ints
    kinds: Ints
    was: Ints
    possible: Ints
    points: Ints
    other_nodes: Ints
    other_masks: Ints
    """The literal by which the ban does not apply."""
    stepwise: Ints

    def clauses(self) -> Clauses:
        """Return them as clauses."""
        nodes = np.stack([self.other_nodes, self.points], axis=1)
        return Clauses.of(
            nodes, np.stack([self.other_masks, self.possible], axis=1), self.stepwise > 0
        )


def bans(network: Network) -> Bans:
    """Return what each variable's own chain rules out."""
    points, continuous = network.points, network.scenario.clock.continuous
    forbids = {chain: chain.forbids(continuous) for chain in set(network.chains.values())}
    forbidding = [variable for variable, chain in network.chains.items() if forbids[chain]]
    found = [Bans(*[NO_INTS] * len(Bans._fields))]
    if not forbidding:
        return found[0]
    never = network.literals(np.array([-ONE]))
    own = (np.isin(points.variables, forbidding) & ~points.dependent).nonzero()[0]
    kinds = np.where(points.linked[own], np.where(points.held[own], HELD, LINK), PRIOR)
    # Inside a group's cell, a candidate takes one step.
    stepwise = points.joint[own] & points.linked[own]
    gaps = np.where(stepwise, 1, points.gaps(own).view(np.int64))
    table = Kinds(points.variables[own], gaps, kinds)
    for rows, was, possible in supports(table, network.chains, continuous):
        linked, at = kinds[rows] != PRIOR, own[rows]
        others = full(network.nodes.sizes[at]) ^ 1 << was
        unless = np.where(linked, at - 1, never[0]), np.where(linked, others, never[1])
        found.append(Bans(*take(table, rows), was, possible, at, *unless, stepwise[rows] * 1))

    starts, masks, nodes, unless_held = network.guarded_holds
    own = np.isin(points.variables[starts], forbidding).nonzero()[0]
    table = Kinds(points.variables[starts[own]], 0 * own + 1, 0 * own + HELD)
    for rows, was, possible in supports(table, network.chains, continuous):
        kept = was == lowest(masks[own[rows]])
        rows, at = rows[kept], own[rows[kept]]
        unless = nodes[at], unless_held[at]
        found.append(
            Bans(*take(table, rows), was[kept], possible[kept], starts[at], *unless, 0 * at)
        )
    return stack(found)


def supports(
    kinds: Kinds, chains: Mapping[int, Chain], continuous: bool
) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Yield the rows that rule something out: after which value, and what stays possible then."""
    sizes = np.array([len(chains[v].prior) for v in kinds.variables.tolist()], np.int64)
    for size, rows in groups(sizes):
        own = take(kinds, rows)
        possible = (point_tables(own, chains, continuous) > -np.inf) @ (1 << np.arange(size))
        held = (own.kinds == HELD)[:, None]
        possible = np.where(held & (possible > 0), (1 << size) - 1, possible)
        possible[own.kinds == PRIOR, 1:] = (1 << size) - 1
        which, was = (possible != (1 << size) - 1).nonzero()
        yield rows[which], was, possible[which, was]


def joint_bans(links: Links, chains: Mapping[int, Chain], stepwise: bool) -> Clauses:
    """Return what a group rules out across its links, or if `stepwise` within one step."""
    several = [Clauses()]
    for rows, _, cubes in joint_supports(links, chains, stepwise):
        several.append(as_clauses(links.scopes[rows], cubes, links.group, stepwise))
    return Clauses.join(several)


def all_bans(network: Network, stepwise: bool = True) -> Clauses:
    """Return all that has probability 0, and what a candidate cannot do `stepwise` in a cell."""
    own, gates = bans(network), np.full(len(network.points.times), KNOWN)
    gates[[link.point for link in network.excusals]] = [link.gate for link in network.excusals]
    excused = (gates[own.points] != KNOWN).nonzero()[0]
    unless = Literals(excused, gates[own.points[excused]], 0 * excused + TRUE)
    several = [own.clauses()._replace(literals=stack([own.clauses().literals, unless]))]
    several += (joint_bans(links, network.chains, False) for links in network.links)
    for cells in network.cells if stepwise else ():
        several.append(joint_bans(cells.links(), network.chains, True))
    return Clauses.join(several).normalised()


def joint_supports(
    links: Links, chains: Mapping[int, Chain], stepwise: bool
) -> Iterator[tuple[Ints, int, Ints]]:
    """Yield the links that rule out the same: their rows, a length like theirs, and the cubes."""
    variables, group, _, lengths = links
    own = tuple(chains[variable] for variable in variables)
    if group.at_steps and group.independent:  # Each variable's own bans say it all.
        return
    if stepwise or group.continuous:  # On a clock, what can happen at all can within one step.
        lengths = np.minimum(lengths, np.uint64(1))
    distinct, which = np.unique(lengths, return_inverse=True)
    kinds, found = _supports(group, own, tuple(distinct.tolist()))
    for kind, rows in groups(kinds[which]):
        yield rows, lengths.item(rows[0]), found[kind]


@lru_cache(maxsize=256)
def _supports(
    group: Group, chains: tuple[Chain, ...], lengths: tuple[int, ...]
) -> tuple[Ints, list[Ints]]:
    numbers: dict[bytes, int] = {}
    each = possible_entries(group, chains, lengths)
    kinds = np.array([numbers.setdefault(own.tobytes(), len(numbers)) for own in each], np.int64)
    allowed = np.zeros(math.prod(group.sizes), np.bool_)
    allowed[list(group.allowed)] = True  # Other clauses rule out the rest.
    ends = allowed if group.opening else allowed[:, None] & allowed
    asked = np.broadcast_to(ends.reshape(-1, 1), (ends.size, group.entries // ends.size))
    firsts = np.unique(kinds, return_index=True)[1]
    return kinds, [_cubes(each[i], asked.reshape(group.shape) & ~each[i]) for i in firsts]


def possible_entries(group: Group, chains: tuple[Chain, ...], lengths: Sequence[int]) -> Bools:
    """Mark them in a table for each length. A step that needs no lapse may have any."""
    found = tables(group, chains, lengths) > -np.inf
    effects = len(group.settings())
    found = found.reshape(len(lengths), -1, 1 << group.conditions, effects)
    possible: Bools = (found | found[:, :, :1]).reshape(len(lengths), *group.shape)
    return possible


def _cubes(possible: Bools, uncovered: Bools) -> Ints:
    """Cover some entries of a table with cubes that have no possible one: a mask for each axis.

    Each cube grows from one entry, an axis at a time, as in Espresso's `expand`.
    """
    cubes = []
    while uncovered.any():
        sides = [np.array([i]) for i in np.unravel_index(uncovered.argmax(), uncovered.shape)]
        for axis, size in enumerate(possible.shape):
            sides[axis] = np.arange(size)
            inside = np.moveaxis(possible[np.ix_(*sides)], axis, 0)
            sides[axis] = (~inside.reshape(size, -1).any(axis=1)).nonzero()[0]
        uncovered[np.ix_(*sides)] = False
        cubes.append([(1 << side).sum() for side in sides])
    return np.array(cubes, np.int64).reshape(-1, possible.ndim)


def as_clauses(scopes: Ints, cubes: Ints, group: Group, stepwise: bool) -> Clauses:
    """Return the clauses that keep each scope out of each cube."""
    masks = np.tile(full(np.array(group.shape)) ^ cubes, (len(scopes), 1))
    clauses = Clauses.of(scopes.repeat(len(cubes), axis=0), masks, stepwise)
    return clauses.select(np.ones(len(masks), np.bool_), masks.ravel() != 0)
