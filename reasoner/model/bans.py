"""What has probability 0, as clauses: such histories do not exist, and go before minimising."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from reasoner.arrays import NO_INTS, Ints, groups, stack, take
from reasoner.model.chains import Chain
from reasoner.model.groups import impossible
from reasoner.model.model import Clauses, full, lowest
from reasoner.model.network import Cells, Network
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
    own = np.isin(points.variables, forbidding).nonzero()[0]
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


def joint_bans(cells: Cells, chains: Sequence[Chain]) -> Clauses:
    """Return what a segment's group rules out within one step, beyond its variables' own bans."""
    group = cells.segment.group
    assert group
    first, last, lapses = impossible(group, tuple(chains))
    bits = lapses >> np.arange(group.conditions)[:, None] & 1
    values = np.vstack([group.values[:, first], group.values[:, last], bits]).T
    masks = full(np.array([*group.sizes * 2, *[2] * group.conditions])) ^ 1 << values
    scopes = cells.scopes()
    return Clauses.of(scopes.repeat(len(masks), axis=0), np.tile(masks, (len(scopes), 1)), True)
