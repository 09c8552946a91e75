"""Variables that only their own readings speak of, as in the log of a noisy sensor.

Such a variable is a hidden Markov model as it stands. A question about sums alone can therefore
set it *apart*, and spare it the factors and the defaults that every other point gets.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Ints, firsts
from reasoner.engine.hmm import RANGE, Hmm
from reasoner.engine.sums import LONG
from reasoner.model.chains import Chain
from reasoner.model.model import Clauses, Evidence
from reasoner.model.network import Network
from reasoner.model.tables import Tables

_RAREST = math.exp(-RANGE / 2)  # Of a rate or a prior. A gap may make a table's entry rarer still.


class Sensors(NamedTuple):
    """Consecutive variables of one size that are set apart, joined end to end."""

    points: slice
    hmm: Hmm


def set_apart(network: Network, clauses: Clauses) -> list[slice]:
    """Return the long runs of points that can be set apart."""
    points, scenario = network.points, network.scenario
    count, continuous = len(points.times), scenario.clock.continuous
    if count < LONG or not scenario.readings:
        return []
    starts = firsts(points.variables).nonzero()[0]
    bound, read = np.zeros((2, len(network.nodes.ids) + len(network.readings[0])), np.bool_)
    bound[clauses.literals.nodes] = read[network.readings[0]] = True
    bound[[link.point for link in network.excusals]] = True
    bound[:count] |= points.held | points.joint
    free = np.logical_or.reduceat(read[:count], starts)
    free &= ~np.logical_or.reduceat(bound[:count], starts)
    free &= [
        variable not in scenario.dependent and _mixes(network.chains[variable], continuous)
        for variable in points.variables[starts].tolist()
    ]
    sizes = network.nodes.sizes[starts] * free
    runs = firsts(sizes).nonzero()[0]
    ends = pairwise([*starts[runs].tolist(), count])
    return [slice(i, j) for (i, j), own in zip(ends, free[runs]) if own and j - i >= LONG]


def sensors(runs: list[slice], tables: Tables, sizes: Ints, domains: Ints) -> Iterator[Sensors]:
    """Yield the runs that were set apart in laying out the tables."""
    all_links, evidence = tables.hand_over()
    for run, links, rows in zip(runs, all_links, readings_in(runs, evidence.nodes)):
        own = Evidence(evidence.nodes[rows] - run.start, evidence.offsets[rows])
        yield Sensors(run, Hmm(sizes.item(run.start), links, own, domains[run]))


def readings_in(runs: Sequence[slice], nodes: Ints) -> list[Ints | slice]:
    """Return the places of the nodes that lie in each run."""
    order = None if (nodes[:-1] <= nodes[1:]).all() else nodes.argsort(kind="stable")
    ends = nodes.searchsorted([(run.start, run.stop) for run in runs], sorter=order).tolist()
    return [slice(i, j) if order is None else order[i:j] for i, j in ends]


def _mixes(chain: Chain, continuous: bool) -> bool:
    """Tell whether any value may follow any other, so that floats can hold all sums."""
    if chain.transient or chain.hidden or chain.forbids(continuous):
        return False
    return min(x for row in (chain.prior, *chain.rates) for x in row if x) > _RAREST
