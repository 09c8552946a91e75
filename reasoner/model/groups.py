"""The joint chain of the few variables that intervals tie together, across a gap.

A *state* is a value for each of them. The chain is kept to the states that the required formulas
allow. For each other formula, a *condition*, it notes a *lapse*: that the formula fails on the way
though it holds at both ends. Whether it holds at the ends is for clauses to say.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Bools, Floats, Ints, log
from reasoner.model import transitions
from reasoner.model.chains import Chain
from reasoner.model.transitions import Transitions, log_stays, log_transitions


def states(sizes: Sequence[int]) -> Ints:
    """Return each variable's value in every state. The last variable varies fastest."""
    return np.indices(sizes).reshape(len(sizes), -1) if sizes else np.zeros((0, 1), np.int64)


class Group(NamedTuple):
    """Some variables' numbers of values, and what intervals say of their states."""

    sizes: tuple[int, ...]
    allowed: tuple[int, ...]
    fails: tuple[int, ...]
    """For each allowed state, the set of conditions that fail there."""
    conditions: int
    continuous: bool
    at_steps: bool
    """The formulas are looked at only at the steps, as they always are on integer time."""

    @property
    def values(self) -> Ints:
        """Each variable's value in every allowed state."""
        return states(self.sizes)[:, np.array(self.allowed, np.int64)]

    @property
    def entries(self) -> int:
        """The size of a table, by first state, last state and set of lapses."""
        return int(np.prod(self.sizes)) ** 2 << self.conditions

    def lapses(self) -> Ints:
        """Return the lapses, by set of conditions failed, first allowed state and last one."""
        fails = np.array(self.fails, np.int64)
        return np.arange(1 << self.conditions)[:, None, None] & ~(fails[:, None] | fails)

    def tables(self, across: Transitions) -> Floats:
        """Return a flat table for each gap, less its scale. The first condition varies slowest."""
        count, allowed = int(np.prod(self.sizes)), np.array(self.allowed, np.int64)
        lapses = self.lapses()
        found = np.full((len(across.scale), count, count, 1 << self.conditions), -np.inf)
        for own in range(1 << self.conditions):
            column = int(f"{own:0{self.conditions}b}"[::-1], 2)
            paths = np.logaddexp.reduce(np.where(lapses == own, across.paths, -np.inf), axis=1)
            found[:, allowed[:, None], allowed, column] = paths
        return found.reshape(len(found), -1)

    def changes(self, chains: Sequence[Chain]) -> list[tuple[int, Ints, Bools]]:
        """Return, for each variable that persists: its index, its value by state, and for each two
        states whether it differs."""
        own = enumerate(self.values)
        return [(i, row, row[:, None] != row) for i, row in own if not chains[i].transient]


@lru_cache(maxsize=256)
def step(group: Group, chains: tuple[Chain, ...], first_order: bool = False) -> Transitions:
    """Return one step of the joint chain, or the paper's first-order weights for it."""
    fails = np.array(group.fails, np.int64)
    if first_order:
        matrices = [
            log(
                [chain.prior] * len(chain.prior)
                if chain.transient
                else chain.rates + np.eye(len(chain.prior))
            )
            for chain in chains
        ]
        # They are no probabilities, so nothing is to make them add up.
        return _jump(group, matrices)._replace(lost=np.zeros((1, len(fails))))
    if group.at_steps:
        return _jump(group, _one_step(chains, group.continuous))
    rates = np.zeros((len(fails), int(np.prod(group.sizes))))
    allowed = np.array(group.allowed, np.int64)
    for i, (chain, own) in enumerate(zip(chains, group.values)):
        stride = int(np.prod(group.sizes[i + 1 :]))
        targets = allowed[:, None] + (np.arange(group.sizes[i]) - own[:, None]) * stride
        rates[np.arange(len(fails))[:, None], targets] += np.array(chain.rates)[own]
    leaks = np.delete(rates, allowed, axis=1).sum(axis=1)
    moved = transitions.exponential(rates[None, :, allowed], leaks[None], fails, group.conditions)
    if not any(chain.transient for chain in chains):
        return moved
    draws = [
        log([chain.prior] * len(chain.prior) if chain.transient else np.eye(len(chain.prior)))
        for chain in chains
    ]
    return transitions.then(moved, _jump(group, draws))


def _one_step(chains: Sequence[Chain], continuous: bool) -> list[Floats]:
    once = np.zeros(1, np.int64), np.ones(1, np.uint64)
    return [
        log([chain.prior] * len(chain.prior))
        if chain.transient
        else log_transitions(np.array([chain.rates]), *once, continuous)[0]
        for chain in chains
    ]


def _product(first: Ints, last: Ints, matrices: Sequence[Floats]) -> Floats:
    """Return the log-probability of going from each state to each, every variable by itself."""
    found = np.zeros((first.shape[1], last.shape[1]))
    for before, after, matrix in zip(first, last, matrices):
        found += matrix[before[:, None], after]
    return found


def _jump(group: Group, matrices: Sequence[Floats]) -> Transitions:
    allowed = np.array(group.allowed, np.int64)
    matrix = _product(group.values, states(group.sizes), matrices)
    lost = np.logaddexp.reduce(np.delete(matrix, allowed, axis=1), axis=1, initial=-np.inf)
    fails = np.array(group.fails, np.int64)
    return transitions.one_step(matrix[None, :, allowed], lost[None], fails, group.conditions)


def across(one: Transitions, lengths: Sequence[int]) -> Transitions:
    """Return a step repeated so many times, for each of these lengths."""
    return transitions.power(one, np.zeros(len(lengths), np.int64), np.array(lengths, np.uint64))


def without(one: Transitions, barred: Bools) -> Transitions:
    """Return a step that loses the barred paths."""
    gone = np.where(barred, one.paths, -np.inf) + one.scale[:, None, None, None]
    lost = np.logaddexp(one.lost, np.logaddexp.reduce(gone, axis=(1, 3)))
    return Transitions(np.where(barred, -np.inf, one.paths), one.scale, lost)


def stays(group: Group, chains: Sequence[Chain]) -> Floats:
    """Return log Pr(nothing that persists changes during one step), by allowed state."""
    found = np.zeros(len(group.allowed))
    for chain, own in zip(chains, group.values):
        found += log_stays(np.array([chain.rates]), group.continuous)[0, own]
    return found


@lru_cache(maxsize=256)
def impossible(group: Group, chains: tuple[Chain, ...]) -> tuple[Ints, Ints, Ints]:
    """Return the steps that each variable could take, but not together and without a lapse.

    Each is a first state, a last state and a set of lapses, by their columns in `values`.
    """
    if group.at_steps or not group.allowed:
        return (np.zeros(0, np.int64),) * 3
    paths, lapses = step(group, chains).paths[0], group.lapses()
    possible = np.array(
        [((paths > -np.inf) & (lapses == own)).any(axis=0) for own in range(len(paths))]
    )
    alone = _product(group.values, group.values, _one_step(chains, group.continuous)) > -np.inf
    own, first, last = (alone & ~possible[0] & ~possible).nonzero()
    return first, last, own


@lru_cache(maxsize=256)
def is_frozen(group: Group, chains: tuple[Chain, ...]) -> bool:
    """Tell whether no state can be left, since that would take two changes at one instant."""
    if group.at_steps or any(chain.transient for chain in chains):
        return False
    values = group.values
    return not ((values[:, :, None] != values[:, None, :]).sum(axis=0) == 1).any()
