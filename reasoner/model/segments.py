"""Cut intervals into *segments*, within which one step is like any other.

A segment has some intervals that share variables, and nothing else mentions those inside it. Its
*cells* are the gaps between the times at which its formulas are grounded. A short segment has a
cell for each step. In a long one only the order of changes matters, so a few cells stand for all
the steps: it is *shortened*. Either way a group's table can weigh a whole cell.
"""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from grammar import show_name
from reasoner.arrays import Ints, components, groups, stack
from reasoner.errors import LimitError
from reasoner.model.chains import Chain
from reasoner.model.formulas import Numbered
from reasoner.model.grounding import Grounding, Interval
from reasoner.model.groups import MAX_JOINT, Group, is_frozen
from reasoner.model.links import with_effects
from reasoner.model.model import lowest
from reasoner.model.tseitin import ONE
from reasoner.run import checkpoint

CELLS = 12
"""In a shortened segment. It has room for that many changes, one after another."""
MAX_WRITTEN = 200_000
"""Variables times steps, over all the long segments that have a cell for each step."""

_MAX_ENTRIES = 2 * MAX_JOINT**2  # In a group's table, which doubles with each condition.


class Detail(NamedTuple):
    """How finely a question needs intervals."""

    written: float
    """The length up to which an interval has a cell for each step."""
    cells: int
    """Those of a longer one. With only 1, sums are exact but candidates cannot be judged."""


SUMMED = Detail(CELLS, 1)
SHORTENED = Detail(CELLS, CELLS)
WRITTEN = Detail(math.inf, CELLS)


class Segment(NamedTuple):
    """Intervals between two times, and the group of their variables."""

    times: Sequence[int]
    """The ends of its cells."""
    intervals: Sequence[Interval]
    mentioned: tuple[int, ...]
    """Their variables, and all that are tied to those."""
    variables: tuple[int, ...]
    """Those of them that are tied, or that no other interval holds at one value."""
    conditions: tuple[Numbered, ...]
    group: Group | None
    """Unless the variables' own factors will do, because every step is looked at and no more."""
    shortened: bool = False
    """Its cells stand for more steps than they are."""
    frozen: bool = False
    """It is a row of one name that may glitch, in which nothing can change."""

    @property
    def length(self) -> int:
        """Its steps."""
        return self.times[-1] - self.times[0]

    @property
    def key(self) -> tuple[int, int, tuple[int, ...]]:
        """What tells it from the others, at any detail."""
        return self.times[0], self.times[-1], self.variables

    def may_swap(self, chains: Mapping[int, Chain]) -> bool:
        """Tell whether it has two variables of the user's, which might have to change at once."""
        return sum(not chains[variable].hidden for variable in self.variables) > 1


class Cutter:
    """Finds the segments of a grounding whose definitions have been expanded."""

    def __init__(
        self,
        grounding: Grounding,
        chains: Mapping[int, Chain],
        detail: Detail,
        at_steps: Collection[object] = (),
        cuts: Iterable[tuple[int, int]] = (),
    ) -> None:
        """Segments whose keys are in `at_steps` are held at the steps only. `cuts` are further
        variables and times at which to cut."""
        self._grounding = grounding
        self._chains = chains
        self._detail = detail
        self._at_steps = at_steps
        self._scenario, self._written = grounding.scenario, 0
        self._formulas, self._ties = self._scenario.formulas, self._scenario.ties
        self._read = cache(lambda conjunct: self._formulas.variables(conjunct.atoms))
        self._variables = cache(lambda conjunct: self._ties.closure(self._read(conjunct)))
        self._acted = cache(lambda v: set(self._scenario.actions.times_of(v).tolist()))
        self._group = cache(self._make_group)
        tied = {v for interval in grounding.intervals for v in self._variables(interval.conjunct)}
        self._times: dict[int, set[int]] = {variable: set() for variable in tied}
        self._held: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for variable, time in cuts:
            self._times.get(variable, set()).add(time)
        if tied:
            self._gather(np.array(list(tied)))

    def _gather(self, tied: Ints) -> None:
        """Note when each tied variable is mentioned, and when it is held."""
        grounding = self._grounding
        for atoms, times, _ in grounding.mentions:
            rows = np.isin(grounding.subjects[atoms], tied)
            for variable, time in zip(
                grounding.subjects[atoms[rows]].tolist(), times[rows].tolist()
            ):
                self._times[variable].add(time)
        for held in [stack(grounding.held)] if grounding.held else ():
            rows = np.isin(grounding.subjects[held.atoms], tied)
            columns = grounding.subjects[held.atoms], lowest(grounding.masks[held.atoms]), *held[1:]
            for variable, value, start, end, guard in zip(*(c[rows].tolist() for c in columns)):
                self._times[variable].update((start, end))
                if guard == ONE:
                    self._held[variable].append((start, end, value))
        # Make the last span to start before a time the one that reaches farthest.
        for spans in self._held.values():
            spans.sort()
            for i in range(1, len(spans)):
                spans[i] = spans[i][:1] + max(spans[i - 1][1:], spans[i][1:])

    def segments(self) -> Iterator[Segment]:
        """Yield the segments of all intervals."""
        intervals = self._grounding.intervals
        sorted_times = {variable: sorted(times) for variable, times in self._times.items()}
        for cluster in self._overlapping(intervals):
            checkpoint("cutting intervals")
            starting, cuts = defaultdict(list), set[int]()
            for interval in cluster:
                starting[interval.start].append(interval)
                cuts.update(interval[1:3])
                for times in map(sorted_times.__getitem__, self._variables(interval.conjunct)):
                    cuts.update(
                        times[bisect_left(times, interval.start) : bisect_left(times, interval.end)]
                    )
            active: list[Interval] = []
            since: dict[tuple[Interval, ...], int] = {}
            for time in sorted(cuts):
                active = [own for own in active if own.end > time] + starting[time]
                now = dict.fromkeys(self._overlapping(active), time)
                for tied, start in since.items():
                    variables = sorted({v for own in tied for v in self._variables(own.conjunct)})
                    if tied in now and not any(time in self._times[v] for v in variables):
                        now[tied] = start
                    else:
                        yield self._segment(start, time, tied, tuple(variables))
                since = now

    def _overlapping(self, intervals: Sequence[Interval]) -> list[tuple[Interval, ...]]:
        """Group the intervals that are connected by having a variable in common at some time."""
        if len(intervals) < 2:
            return [tuple(intervals)] if intervals else []
        latest: dict[int, int] = {}
        edges = [(0, 0)]
        for i in sorted(range(len(intervals)), key=lambda i: intervals[i].start):
            for variable in self._variables(intervals[i].conjunct):
                other = latest.setdefault(variable, i)
                if intervals[other].end > intervals[i].start:
                    edges.append((other, i))
                if intervals[other].end < intervals[i].end:
                    latest[variable] = i
        labels = components(len(intervals), *np.array(edges).T)
        return [tuple([intervals[i] for i in rows.tolist()]) for _, rows in groups(labels)]

    def _segment(
        self, start: int, end: int, intervals: Sequence[Interval], mentioned: tuple[int, ...]
    ) -> Segment:
        held = tuple(
            (v, x) for v in mentioned if (x := self._held_value(v, start, end)) is not None
        )
        variables = tuple(v for v in mentioned if v not in dict(held) or self._ties.is_tied(v))
        conditions = tuple(dict.fromkeys(own.conjunct for own in intervals if not own.required))
        chains, (written, cells) = [self._chains[v] for v in variables], self._detail
        sizes = tuple(len(chain.prior) for chain in chains)
        continuous = self._scenario.clock.continuous
        length, joint = end - start, math.prod(sizes)
        if not variables:
            return Segment((start, end), intervals, mentioned, (), (), None)

        wide = joint > MAX_JOINT or joint**2 << len(conditions) > _MAX_ENTRIES
        at_steps = not continuous or wide or (start, end, variables) in self._at_steps
        restless = cells > 1 and any(chain.restless(continuous) for chain in chains)
        short = length <= cells or min(own.end - own.start for own in intervals) <= written
        every_step, group = wide or restless or short, None
        if not (at_steps and every_step):
            required = tuple(own.conjunct for own in intervals if own.required)
            group = self._group(variables, held, required, conditions, at_steps)
            settable = [variable for variable in variables if start in self._acted(variable)]
            group = with_effects(group, self._scenario, variables, settable)
            # Where nothing can change, one cell is exact. A glitch's rows are like that.
            unlisted = not short or any(chain.hidden for chain in chains)
            read = {variable for own in intervals for variable in self._read(own.conjunct)}
            bound = tuple(i for i, variable in enumerate(variables) if variable in read)
            if unlisted and is_frozen(group, tuple(chains), bound):
                own = Segment((start, end), intervals, mentioned, variables, conditions, group)
                return own._replace(frozen=len(bound) > 1 and not own.may_swap(self._chains))
        if every_step:
            self._count(length * len(mentioned) * (length > CELLS), intervals[0], wide, restless)
            times: Sequence[int] = range(start, end + 1)
        else:
            times = [start + length * i // cells for i in range(cells + 1)]
        return Segment(
            times,
            intervals,
            mentioned,
            variables,
            conditions if group else (),
            group,
            not every_step,
        )

    def _make_group(
        self,
        variables: tuple[int, ...],
        held: tuple[tuple[int, int], ...],
        required: tuple[Numbered, ...],
        conditions: tuple[Numbered, ...],
        at_steps: bool,
    ) -> Group:
        sizes = tuple(len(self._chains[variable].prior) for variable in variables)
        allowed, fails = np.ones(math.prod(sizes), np.bool_), np.zeros(math.prod(sizes), np.int64)
        values = self._formulas.states(variables)
        for variable, value in held:
            allowed &= values.setdefault(variable, np.full(len(allowed), value)) == value
        for conjunct in required:
            allowed &= self._formulas.truth(conjunct, values)
        for i, condition in enumerate(conditions):
            fails |= ~self._formulas.truth(condition, values) << i
        coupling = self._ties.coupling(variables)
        group = Group.of(sizes, allowed, self._scenario.clock.continuous, coupling)
        failing = tuple(fails[list(group.allowed)].tolist())
        return group._replace(fails=failing, conditions=len(conditions), at_steps=at_steps)

    def _held_value(self, variable: int, start: int, end: int) -> int | None:
        spans = self._held.get(variable, [])
        last = bisect_right(spans, (start, math.inf)) - 1
        return spans[last][2] if last >= 0 and spans[last][1] >= end else None

    def _count(self, points: int, interval: Interval, wide: bool, restless: bool) -> None:
        self._written += points
        if self._written <= MAX_WRITTEN:
            return
        hint = "`--all`, `--with` and `facts` look at every step; use coarser times"
        if wide:
            hint = (
                f"only up to {MAX_JOINT:,} joint values cost the same at any length; "
                "tie fewer variables together, or use coarser times"
            )
        elif restless:
            hint = "a rate of 1 makes a change at every step; use coarser times"
        name = self._scenario.symbols.names[self._read(interval.conjunct)[0]]
        raise LimitError(
            f"intervals over `{show_name(name)}` would be written out as {self._written:,} points, "
            f"and the limit is {MAX_WRITTEN:,}",
            interval.place(),
            hint,
        )
