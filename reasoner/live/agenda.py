"""A scenario's own observations and actions, as steps for the filter to take at their times."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from grammar import InputError, Place
from grammar.syntax import ATOM
from reasoner.arrays import Floats
from reasoner.errors import Contradiction
from reasoner.live.beliefs import Belief
from reasoner.live.evidence import CERTAIN, Condition, Evidence, certainly
from reasoner.live.filter import Filter, Impossible
from reasoner.live.world import Outline, World
from reasoner.model.blocks import Block
from reasoner.model.formulas import Numbered
from reasoner.model.noise import log_likelihoods
from reasoner.model.tseitin import conjuncts, evaluate


class Clash(Contradiction):
    """A row or a statement cannot hold after all that came before it, which is no longer kept."""

    def __str__(self) -> str:
        return (
            super().__str__().replace("statement cannot hold", "cannot follow what came before", 1)
        )


class _Step(NamedTuple):
    time: int
    take: Callable[[Filter], None]
    place: Place


class _Stamped(NamedTuple):
    start: int
    end: int
    formula: Numbered


class Agenda:
    """The steps in the order of their times."""

    def __init__(self, outline: Outline, world: World) -> None:
        self._world, self._notes, scenario = world, count(), world.scenario
        rows, steps = scenario.rows, list[_Step]()
        for block in scenario.observations[: len(scenario.observations) - len(rows.observations)]:
            for row in range(len(block.rows)):
                steps += self._observation(block, row, None)
        for block, sensors, _ in scenario.readings[: len(scenario.readings) - len(rows.readings)]:
            for row, sensor in enumerate(sensors.tolist()):
                steps += self._observation(block, row, log_likelihoods(rows.sensors[sensor], 1))
        self._last = max(steps, key=lambda step: step.time, default=None)
        steps += [
            _Step(at.latest, partial(_do, own.actions), own.place) for at, own in outline.done
        ]
        self._steps = sorted(steps, key=lambda step: step.time)

    def require_before(self, time: int) -> None:
        """Refuse an observation that speaks of a time after the first row's."""
        if self._last and self._last.time > time:
            raise InputError(
                "this observation reaches past the log's first row, and `watch` cannot look ahead",
                self._last.place,
                "give it as a row of the log; what always holds can be a `caused` rule",
            )

    def run(self, state: Filter, time: int) -> None:
        """Advance a filter to a time, by way of the steps up to and at it."""
        while state.scheduled < len(self._steps) and self._steps[state.scheduled].time <= time:
            step = self._steps[state.scheduled]
            try:
                state.advance(step.time)
                step.take(state)
            except Impossible:
                raise Clash([step.place]) from None
            except InputError as error:
                raise type(error)(error.message, error.place or step.place, error.hint) from None
            state.scheduled += 1
        state.advance(time)

    def _observation(self, block: Block, row: int, noise: Floats | None) -> Iterator[_Step]:
        clock, formulas, place = self._world.clock, self._world.formulas, block.place(row)
        stamped = [
            _Stamped(
                clock.origin + clock.step * own.starts.item(row),
                clock.origin + clock.step * own.ends.item(row),
                Numbered(own.shape, tuple(own.atoms[row].tolist())),
            )
            for own in block.stamped
        ]
        whole = Numbered(block.shape, tuple(range(len(stamped))))
        if noise is not None:
            yield from self._across_times(whole, stamped, noise, place)
            return
        for shape, which in conjuncts(block.shape):
            part, own = Numbered(shape, whole.atoms[which]), stamped[which]
            if shape == (ATOM,):
                evidence, key = certainly(own[0].formula, formulas), object()
                if own[0].start == own[0].end:
                    for one in evidence:
                        yield _Step(own[0].start, partial(Filter.observe, evidence=one), place)
                else:
                    hold = partial(Filter.hold, key=key, evidence=evidence)
                    yield _Step(own[0].start, hold, place)
                    yield _Step(own[0].end, partial(Filter.release, key=key), place)
            else:
                yield from self._across_times(part, own, CERTAIN, place)

    def _across_times(
        self, formula: Numbered, stamped: list[_Stamped], table: Floats, place: Place
    ) -> Iterator[_Step]:
        """Note each stamped formula's truth at its time, and weigh the notes after the last."""
        notes = tuple(f"\0truth {next(self._notes)}" for _ in stamped)
        for note, (start, end, own) in zip(notes, stamped):
            if start < end:
                raise InputError(
                    "`watch` takes an interval only where it surely holds",
                    place,
                    "under `~`, `|` or `@`, give single times",
                )
            when = Condition(own, self._world.formulas)
            yield _Step(start, partial(_note, note, when), place)

        def weigh(state: Filter) -> None:
            def likelihoods(belief: Belief) -> Floats:
                truth = evaluate(formula.shape, [belief.column(note) == 1 for note in notes])
                return table.take(truth.astype(np.int64))

            state.observe(Evidence(notes, likelihoods))
            state.forget(notes)

        yield _Step(
            max((own.end for own in stamped), default=self._world.clock.origin), weigh, place
        )


def _note(name: str, when: Condition, state: Filter) -> None:
    state.note(name, when, CERTAIN)
    state.seen.update(dict.fromkeys(when.names, state.now))


def _do(actions: tuple[str, ...], state: Filter) -> None:
    state.doing.update(actions)
