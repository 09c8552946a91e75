"""The joint chain of a few variables across a gap: those that intervals or statements tie.

A *state* is a value for each of them. The chain is kept to the states that the required formulas
allow. For each other formula, a *condition*, it notes a *lapse*: that the formula fails on the way
though it holds at both ends. Whether it holds at the ends is for clauses to say.

In one step each variable moves by its chain, an action's effects override that, and the rules
override both. On a clock the effects come first, and the rules apply after them and each jump.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Bools, Floats, Ints, log, stack
from reasoner.model import transitions
from reasoner.model.chains import Chain
from reasoner.model.formulas import states
from reasoner.model.transitions import Transitions, log_stays, log_transitions

MAX_JOINT = 1024
"""States of one group."""
UNSET = -1
"""In place of the value that a rule or an effect gives a variable."""

Setting = tuple[int, ...]
"""The value that an effect gives each variable. It is empty if no action is done."""


class Coupling(NamedTuple):
    """What rules and conditional rates say, in every state."""

    ruled: tuple[tuple[int, ...], ...]
    """For each variable, the value that a rule gives it."""
    settled: tuple[int, ...]
    """The state once the rules have applied."""
    applying: tuple[tuple[bytes, ...], ...]
    """For each variable and each of its conditional rates, whether that applies."""


class Group(NamedTuple):
    """Some variables' numbers of values, and what the input says of their states."""

    sizes: tuple[int, ...]
    allowed: tuple[int, ...]
    fails: tuple[int, ...]
    """For each allowed state, the set of conditions that fail there."""
    conditions: int
    continuous: bool
    at_steps: bool
    """The formulas are looked at only at the steps, as they always are on integer time."""
    coupling: Coupling | None = None
    effects: tuple[tuple[int, ...], ...] = ()
    """For each variable, the values that an action may give it in the first step."""
    opening: bool = False
    """The gap starts at time 0, from the priors and not from a state."""

    @classmethod
    def of(
        cls, sizes: Sequence[int], allowed: Bools, continuous: bool, coupling: Coupling | None
    ) -> "Group":
        """Return one with no conditions, kept to these states as far as the rules allow them."""
        if coupling:
            allowed = allowed & (np.array(coupling.settled) == np.arange(len(allowed)))
        kept = tuple(allowed.nonzero()[0].tolist())
        return cls(tuple(sizes), kept, (0,) * len(kept), 0, continuous, not continuous, coupling)

    def unrestricted(self) -> "Group":
        """Return the group as if no interval said anything of it."""
        anything = np.ones(math.prod(self.sizes), np.bool_)
        free = Group.of(self.sizes, anything, self.continuous, self.coupling)
        return free._replace(effects=self.effects)

    @property
    def values(self) -> Ints:
        """Each variable's value in every allowed state."""
        return states(self.sizes)[:, np.array(self.allowed, np.int64)]

    @property
    def ruled(self) -> Ints:
        """The value that a rule gives each variable in every state."""
        return np.array(self.coupling.ruled) if self.coupling else 0 * states(self.sizes) + UNSET

    @property
    def independent(self) -> bool:
        """Whether each variable moves by nothing but its own chain."""
        return not (self.coupling or self.effects)

    @property
    def shape(self) -> tuple[int, ...]:
        """The axes of a table: the first state, the last state, each lapse and each effect."""
        effects = [1 + len(values) for values in self.effects if values]
        return (*self.sizes * (2 - self.opening), *[2] * self.conditions, *effects)

    @property
    def entries(self) -> int:
        """The size of a table."""
        return math.prod(self.shape)

    def settings(self) -> list[Setting]:
        """Return what the effects set, for each entry along their axes."""
        return list(product(*((UNSET, *values) for values in self.effects)))

    def lapses(self) -> Ints:
        """Return the lapses, by set of conditions failed, first allowed state and last one."""
        fails = np.array(self.fails, np.int64)
        return np.arange(1 << self.conditions)[:, None, None] & ~(fails[:, None] | fails)

    def tables(self, across: Transitions) -> Floats:
        """Return a flat table for each gap, less its scale. The first condition varies slowest."""
        count, allowed = math.prod(self.sizes), np.array(self.allowed, np.int64)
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


def rates_out(group: Group, chains: Sequence[Chain]) -> list[Floats]:
    """Return each variable's rate towards each of its values, by allowed state."""
    found, allowed = [], np.array(group.allowed, np.int64)
    for i, (chain, own) in enumerate(zip(chains, group.values)):
        rates = np.array(chain.rates)[own]
        applying = group.coupling.applying[i] if group.coupling else ()
        for (was, became, rate), holds in zip(chain.conditional, applying):
            rates[np.frombuffer(holds, np.bool_)[allowed] & (own == was), became] = rate
        found.append(
            rates * (group.ruled[i, allowed] == UNSET)[:, None] if group.continuous else rates
        )
    return found


@lru_cache(maxsize=256)
def step(
    group: Group, chains: tuple[Chain, ...], first_order: int = 0, setting: Setting = ()
) -> Transitions:
    """Return one step of the joint chain, or the paper's `first_order` weights for so many."""
    if first_order:
        rows = [
            log(rates * first_order + np.eye(rates.shape[1])[own])
            for rates, own in zip(rates_out(group, chains), group.values)
        ]
        # They are no probabilities, so nothing is to make them add up.
        found = _kept(group, _together(group, chains, rows, setting))
        return found._replace(lost=np.zeros_like(found.lost))
    if group.at_steps:
        return _kept(group, _unrestricted(group, chains, setting))
    moved = _continuously(group, chains)
    if setting:
        values = [
            own if chain.transient or value == UNSET else 0 * own + value
            for chain, own, value in zip(chains, group.values, setting)
        ]
        targets = _settled(group)[np.ravel_multi_index(values, group.sizes)]
        moved = transitions.then(_kept(group, log(np.eye(math.prod(group.sizes))[targets])), moved)
    if not any(chain.transient for chain in chains):
        return moved
    staying = [log(np.eye(size)[own]) for size, own in zip(group.sizes, group.values)]
    drawn = tuple(x if chain.transient else UNSET for chain, x in zip(chains, setting))
    return transitions.then(moved, _kept(group, _together(group, chains, staying, drawn)))


def _settled(group: Group) -> Ints:
    return np.array(group.coupling.settled) if group.coupling else np.arange(math.prod(group.sizes))


def _jumps(group: Group) -> list[Ints]:
    """Return where each allowed state goes as each variable jumps to each of its values."""
    allowed, found = np.array(group.allowed, np.int64), []
    for i, own in enumerate(group.values):
        stride = math.prod(group.sizes[i + 1 :])
        moved = allowed[:, None] + (np.arange(group.sizes[i]) - own[:, None]) * stride
        found.append(_settled(group)[moved])
    return found


def _continuously(group: Group, chains: Sequence[Chain]) -> Transitions:
    allowed, fails = np.array(group.allowed, np.int64), np.array(group.fails, np.int64)
    rates = np.zeros((len(allowed), math.prod(group.sizes)))
    for targets, own in zip(_jumps(group), rates_out(group, chains)):
        np.add.at(rates, (np.arange(len(allowed))[:, None], targets), own)
    leaks = np.delete(rates, allowed, axis=1).sum(axis=1)
    return transitions.exponential(rates[None, :, allowed], leaks[None], fails, group.conditions)


def _unrestricted(group: Group, chains: tuple[Chain, ...], setting: Setting) -> Floats:
    """Return log Pr(each state one step after each allowed one), whatever happens in between."""
    count = math.prod(group.sizes)
    if group.continuous and not group.independent:
        free = group.unrestricted()
        table = free.tables(one := step(free, chains, 0, setting)) + one.scale
        return table.reshape(count, count)[np.array(group.allowed, np.int64)]
    if group.continuous:
        once = np.zeros(1, np.int64), np.ones(1, np.uint64)
        rows = [
            log_transitions(np.array([chain.rates]), *once, True)[0][own]
            for chain, own in zip(chains, group.values)
        ]
    else:
        rows = [
            np.where(np.eye(size)[own], log_stays(rates[None], False).T, log(rates))
            for size, own, rates in zip(group.sizes, group.values, rates_out(group, chains))
        ]
    return _together(group, chains, rows, setting)


def _together(
    group: Group, chains: Sequence[Chain], rows: Sequence[Floats], setting: Setting = ()
) -> Floats:
    """Multiply each variable's own move, unless a draw, an effect or a rule takes its place.

    A rule reads the final values of those before it, so the last state says whether it applied.
    """
    found = np.zeros((len(rows[0]), math.prod(group.sizes)))
    for i, (chain, last, ruled) in enumerate(zip(chains, states(group.sizes), group.ruled)):
        own = log(chain.prior)[last] if chain.transient else rows[i][:, last]
        if setting and setting[i] != UNSET:
            own = log(last == setting[i])
        found += np.where(ruled == UNSET, own, log(last == ruled))
    return found


def _kept(group: Group, matrix: Floats) -> Transitions:
    """Return the step that loses the ways out of the allowed states."""
    allowed = np.array(group.allowed, np.int64)
    lost = np.logaddexp.reduce(np.delete(matrix, allowed, axis=1), axis=1, initial=-np.inf)
    fails = np.array(group.fails, np.int64)
    return transitions.one_step(matrix[None, :, allowed], lost[None], fails, group.conditions)


def tables(
    group: Group,
    chains: tuple[Chain, ...],
    lengths: Sequence[int],
    first_order: bool = False,
    scaled: bool = False,
) -> Floats:
    """Return a flat table for each length. Unless `scaled`, each may be off by a constant."""
    if not group.allowed:
        return np.full((len(lengths), group.entries), -np.inf)
    if group.opening:
        return _opening(group, chains, [0] * len(lengths) if first_order else lengths)
    each = []
    for setting in group.settings():
        if first_order and not group.independent:
            ways = stack([step(group, chains, own, setting) for own in lengths])
        else:
            ways = across(step(group, chains, int(first_order), setting), lengths)
        each.append(group.tables(ways) + ways.scale[:, None] * bool(scaled or setting))
    return np.stack(each, axis=2).reshape(len(lengths), -1)


def _opening(group: Group, chains: tuple[Chain, ...], lengths: Sequence[int]) -> Floats:
    """Return log Pr(each state) after so many steps, with the rules applied to the first too."""
    prior = _together(group, chains, [log([chain.prior]) for chain in chains])[0]
    ways = tables(group._replace(opening=False), chains, lengths, scaled=True)
    found: Floats = np.logaddexp.reduce(prior[:, None] + ways.reshape(-1, *prior.shape * 2), 1)
    return found


def round_trips(
    group: Group, chains: tuple[Chain, ...], lengths: Sequence[int]
) -> Iterator[Floats]:
    """Yield for each variable, as tables, the chance that it left its value and came back."""
    any_way = tables(group, chains, lengths, scaled=True)
    for every, own in zip(states(group.sizes), group.values):
        kept = across(without(step(group, chains), own[:, None] != own), lengths)
        with np.errstate(invalid="ignore"):
            chances = -np.expm1(group.tables(kept) + kept.scale[:, None] - any_way)
        yield np.where((every[:, None] == every).ravel() & (chances > 1e-12), chances, 0)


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
    free = group.ruled[:, np.array(group.allowed, np.int64)] == UNSET
    each = [log_stays(rates[None], group.continuous)[0] for rates in rates_out(group, chains)]
    found: Floats = np.where(free, each, 0).sum(axis=0)
    return found


@lru_cache(maxsize=256)
def needs_one_instant(group: Group, chains: tuple[Chain, ...]) -> bool:
    """Tell whether some step between allowed states is possible only by way of other states."""
    if group.at_steps or not group.allowed:
        return False
    allowed = np.array(group.allowed, np.int64)
    return any(
        (
            (_unrestricted(group, chains, setting)[:, allowed] > -np.inf)
            & (step(group, chains, 0, setting).paths[0] == -np.inf).all(axis=0)
        ).any()
        for setting in group.settings()
    )


@lru_cache(maxsize=256)
def is_frozen(group: Group, chains: tuple[Chain, ...], bound: tuple[int, ...]) -> bool:
    """Tell whether the variables at these places cannot change, since that would take two jumps
    at one instant."""
    if group.at_steps or group.effects or any(chain.transient for chain in chains):
        return False
    values, targets = states(group.sizes)[list(bound)], np.hstack(_jumps(group))
    moved = (values[:, targets] != values[:, group.allowed, None]).any(axis=0)
    return not (moved & np.isin(targets, group.allowed)).any()
