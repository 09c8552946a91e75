"""The forward filter: what is believed of every variable, given all evidence up to now.

Variables are in separate beliefs until some evidence ties them. Each stays at the last time that
anything was said of it, and is moved on only when that happens again. What moves together is a
*block*: the variables that rules, rates and *holds* tie. A hold is evidence that goes on being
true, as an event row's does.

A *note* is a further column in a belief, which keeps a law's outcome or a formula's truth.
"""

import copy
import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from grammar import show_name
from reasoner.arrays import Floats, log
from reasoner.errors import LimitError
from reasoner.live.beliefs import WIDTH, Belief, Names
from reasoner.live.evidence import Condition, Evidence
from reasoner.live.motion import Motion
from reasoner.live.world import Effects, World
from reasoner.model.groups import UNSET
from reasoner.model.ties import disagreement

_SUPPORT = math.log(30)  # Evidence that leaves fewer grains than this rests on a few chance states.
_FLOOR = -600.0  # The weight of a state that a beam has lost, which counts only if no other fits.

Change = Callable[[Belief], Belief]


class Impossible(Exception):
    """The evidence so far cannot all hold."""


class Block(NamedTuple):
    """Variables that are at one time, and how they move on from there."""

    names: Names
    motion: Motion


class Filter:
    """Times are raw, and never go back."""

    def __init__(self, world: World, width: int) -> None:
        self.world, self._width = world, width
        self._origin = self.now = world.clock.origin
        self.beliefs: dict[str, Belief] = {}
        self.since: dict[str, int] = {}
        """The time of each variable's column."""
        self.seen: dict[str, int] = {}
        """The last time at which some evidence or effect was about each variable."""
        self.touched: set[str] = set()
        """Whose beliefs have changed. The reader empties this."""
        self.doing: set[str] = set()
        """The actions that are done now."""
        self.holds: dict[Hashable, Sequence[Evidence]] = {}
        self.holding: dict[str, frozenset[Evidence]] = {}
        """The holds on each variable that has any."""
        self.pinned: set[str] = set()
        """The variables of blocks that holds leave one state."""
        self._loose: set[str] = set()  # Those of other held blocks, which `advance` must move.
        self.restarts = 0
        """How often no state of a beam fitted the evidence."""
        self.scheduled = 0
        """How many steps of the agenda have been taken."""

    def copy(self) -> "Filter":
        """Return a filter that goes on from here by itself."""
        other = copy.copy(self)
        for key, value in vars(self).items():
            if isinstance(value, dict | set):
                setattr(other, key, value.copy())
        return other

    def start(self, name: str) -> None:
        """Give a variable's system its belief at time 0, unless it has one."""
        if name not in self.beliefs:
            names = self.world.system(name)
            motion = self.world.motion(names, frozenset())
            self.since.update(dict.fromkeys(names, self._origin))
            self._keep(Belief.of(names, motion.sizes, motion.opening(), self._width))

    def advance(self, time: int) -> None:
        """Let time pass, if this one is later."""
        if time > self.now:
            if self.doing:
                self._act()
            self.now = time
            self._move(sorted(self._loose))

    def observe(self, evidence: Evidence) -> None:
        """Weigh the states by what is seen now."""
        self._update(evidence.names, lambda own: own.weighed(evidence.likelihoods(own)))
        self.seen.update(dict.fromkeys(evidence.names, self.now))
        if evidence.forcing and not (belief := self.beliefs[evidence.names[0]]).exact:
            self._keep(belief._replace(exact=True))

    def hold(self, key: Hashable, evidence: Sequence[Evidence]) -> None:
        """Observe something now, and at every time until it is released."""
        for own in evidence:
            self.observe(own)
        self.holds[key] = evidence
        self._rehold(evidence, frozenset.union)

    def release(self, key: Hashable) -> None:
        """End a hold now, if there is one."""
        evidence = self.holds.pop(key, ())
        self._move(names := _names(evidence))
        self.seen.update(dict.fromkeys(names, self.now))
        self._rehold(evidence, frozenset.difference)

    def note(self, name: str, when: Condition | None, chances: Floats) -> None:
        """Add a column that is 0 where a condition fails now, and is otherwise drawn."""
        blank = Belief.certain((name,), [0], self._width)

        def drawn(belief: Belief) -> Belief:
            belief = belief.times(blank)
            holds = when.truth(belief) if when else np.ones(len(belief.weights), bool)
            rows = np.where(holds[:, None], chances, log(np.arange(len(chances)) == 0))
            return belief.moved((name,), (len(chances),), rows)

        self._update(when.names if when else (), drawn)

    def forget(self, notes: Iterable[str]) -> None:
        """Sum out some notes."""
        for note in notes:
            belief = self.beliefs.pop(note)
            self.seen.pop(note, None)
            if others := [name for name in belief.names if name != note]:
                self._keep(belief.only(others))

    def peek(self, names: Names) -> Belief:
        """Return the belief in some variables now, and leave the filter as it is."""
        blocks = self._blocks(names)
        wanted = _names(blocks)
        belief = self._joint(wanted, blocks, self._cut_out(wanted))
        return belief._replace(weights=belief.weights - belief.total())

    def _rehold(
        self, evidence: Sequence[Evidence], change: Callable[..., frozenset[Evidence]]
    ) -> None:
        before = _names(self._blocks(_names(evidence)))
        for own in evidence:
            for name in own.names:
                self.holding[name] = change(self.holding.get(name, frozenset()), [own])
                if not self.holding[name]:
                    del self.holding[name]
        self.pinned.difference_update(before)
        self._loose.difference_update(before)
        for names, motion in self._blocks(filter(self.holding.__contains__, before)):
            (self.pinned if motion.pinned else self._loose).update(names)

    def _blocks(self, names: Iterable[str]) -> list[Block]:
        """Return the blocks of these variables. A note has none."""
        blocks, found = [], set[str]()
        for first in names:
            if first not in found and self.world.is_variable(first):
                members, holds = [first], set[Evidence]()
                found.add(first)
                for name in members:
                    self.start(name)
                    fresh = self.holding.get(name, frozenset()) - holds
                    holds |= fresh
                    tied = {*self.world.system(name), *_names(fresh)}
                    members += tied - found
                    found |= tied
                own = tuple(sorted(members))
                blocks.append(Block(own, self.world.motion(own, frozenset(holds))))
        return blocks

    def _cut_out(self, names: Sequence[str]) -> dict[str, Belief]:
        """Return the beliefs in these variables, with all others summed out."""
        found: dict[str, Belief] = {}
        for name in names:
            if name not in found:
                belief = self.beliefs[name]
                belief = belief.only(own for own in names if self.beliefs[own] is belief)
                found.update(dict.fromkeys(belief.names, belief))
        return found

    def _joint(
        self, names: Sequence[str], blocks: Sequence[Block], beliefs: dict[str, Belief]
    ) -> Belief:
        """Move the blocks to now, each in as small a belief as it can be, and join the beliefs."""
        for block, motion in blocks:
            if steps := (self.now - self.since[block[0]]) // self.world.clock.step:
                belief = self._product(beliefs[name] for name in block)
                rows = motion.across(steps).take(belief.codes(block, motion.sizes), axis=0)
                belief = belief.moved(block, motion.sizes, rows)
                beliefs.update(dict.fromkeys(filter(beliefs.__contains__, belief.names), belief))
        return self._product(beliefs[name] for name in names)

    def _product(self, beliefs: Iterable[Belief]) -> Belief:
        distinct = _distinct(beliefs)
        if not distinct:
            return Belief.certain((), [], self._width)
        return reduce(Belief.times, sorted(distinct, key=lambda belief: len(belief.weights)))

    def _move(self, names: Iterable[str]) -> None:
        """Move the blocks of these variables to now, and keep them apart."""
        for block in self._blocks(names):
            self._update(block.names, lambda belief: belief)

    def _update(self, names: Names, change: Change) -> None:
        """Move some variables to now, and change the one belief that then has them all."""
        blocks = self._blocks(names)
        moving = _names(blocks)
        every = list(dict.fromkeys([*moving, *names]))
        joint = self._joint(every, blocks, {name: self.beliefs[name] for name in every})
        total = (belief := change(joint)).total()
        if not belief.exact and total <= belief.grain + _SUPPORT:
            total = (belief := self._afresh(every, blocks, change)).total()
        if total == -math.inf:
            raise Impossible
        self.since.update(dict.fromkeys(moving, self.now))
        self._keep(belief._replace(weights=belief.weights - total, grain=-math.inf))

    def _afresh(self, names: Sequence[str], blocks: Sequence[Block], change: Change) -> Belief:
        """Make a change that a beam has too few states for, on just the variables that it is about.

        Each block starts from its own marginal, with every state that the beam has lost put back.
        """
        beliefs = self._cut_out([name for name in names if not self.world.is_variable(name)])
        for block, motion in blocks:
            own = self._product(self._cut_out(block).values())
            weights = motion.anywhere() + _FLOOR
            np.logaddexp.at(weights, own.codes(block, motion.sizes), own.weights)
            fresh = Belief.of(block, motion.sizes, weights, max(WIDTH, self._width))
            beliefs.update(dict.fromkeys(block, fresh))
        belief = change(self._joint(names, blocks, beliefs))
        if not (len(belief.weights) or belief.exact):
            raise LimitError(
                f"this is too unlikely to follow among the joint values of {len(names):,} "
                f"variables, such as `{show_name(names[0])}`",
                None,
                "observe fewer variables at once",
            )
        self.restarts += -math.inf < belief.total() < _FLOOR / 2
        for old in _distinct(self.beliefs[name] for name in names):
            if others := [name for name in old.names if name not in belief.names]:
                self._keep(old.only(others)._replace(exact=False))
        return belief._replace(exact=False, width=self._width)

    def _keep(self, belief: Belief) -> None:
        for own in belief.split() if belief.names else ():
            self.beliefs.update(dict.fromkeys(own.names, own))
        self.touched.update(belief.names)

    def _act(self) -> None:
        """Draw each law's outcome now, and then take the step in which those have their effects."""
        laws = [law for action in sorted(self.doing) for law in self.world.laws[action]]
        notes = {f"\0outcome {i}": law for i, law in enumerate(laws)}
        for note, law in notes.items():
            self.note(note, law.condition, law.chances)
        sets = {note: {n for own in law.outcomes for n in own} for note, law in notes.items()}
        after = self.now + self.world.clock.step
        for block in self._blocks(sorted(set[str]().union(*sets.values()))):
            own = {note: law for note, law in notes.items() if sets[note] & {*block.names}}
            self._update((*block.names, *own), partial(_effects, block, own))
            self.since.update(dict.fromkeys(block.names, after))
        self.seen.update((name, self.now) for own in sets.values() for name in own)
        self.forget(notes)
        self.doing = set()


def _names(several: Iterable[Block | Evidence]) -> list[str]:
    return [name for own in several for name in own.names]


def _distinct(beliefs: Iterable[Belief]) -> list[Belief]:
    return list({id(belief): belief for belief in beliefs}.values())


def _effects(block: Block, laws: dict[str, Effects], belief: Belief) -> Belief:
    """Move a block by one step, under the outcomes that each state has noted."""
    names, motion = block
    codes, drawn = belief.codes(names, motion.sizes), np.array(list(map(belief.column, laws))).T
    rows = np.empty((len(codes), math.prod(motion.sizes)))
    for outcomes in np.unique(drawn, axis=0):
        setting: dict[str, tuple[int, Effects]] = {}
        for law, outcome in zip(laws.values(), outcomes):
            for name, value in law.outcomes[outcome].items():
                if (first := setting.setdefault(name, (value, law)))[0] != value:
                    problem = f"give `{show_name(name)}` different values"
                    raise disagreement("law", problem, first[1].place, law.place)
        chosen = (drawn == outcomes).all(axis=1)
        table = motion.acting(tuple(setting.get(name, [UNSET])[0] for name in names))
        rows[chosen] = table[codes[chosen]]
    return belief.moved(names, motion.sizes, rows)
