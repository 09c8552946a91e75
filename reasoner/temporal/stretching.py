"""Stretch a box that was found on shortened segments to their real lengths, and weigh it.

It is weighed by the groups' own chains, kept in each phase to the changes that its windows allow.
"""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Bools, Floats, Ints, stack
from reasoner.engine.ranking import best_solutions
from reasoner.engine.sweep import DiagramPosterior
from reasoner.engine.weighing import Weigher
from reasoner.model import groups, transitions
from reasoner.model.groups import UNSET
from reasoner.model.model import KNOWN
from reasoner.model.segments import CELLS
from reasoner.temporal.normalising import Cut, chance
from reasoner.temporal.phases import Phasing, Slope, stretch
from reasoner.temporal.real_time import RealTime, Shortened

_PHASINGS = 30  # Of one family, that are stretched to see which is best.


class Stretched(NamedTuple):
    """The likeliest box of a family."""

    phasing: Phasing
    log_weight: float | None
    """Its probability, where there is a posterior."""
    posterior: DiagramPosterior | None
    cut: Cut


class Stretcher:
    """Stretches the boxes of one part."""

    def __init__(self, weigher: Weigher, real: RealTime, first_order: bool) -> None:
        self._weigher, self._model, self._first_order = weigher, weigher.model, first_order
        self._segments, self._spans = real
        self._positions = real.positions()
        self._places = {
            default: (place, value)
            for own in self._segments
            for default, _, place, value in own.defaults
        }
        self._tables = cache(self._segment_tables)

    def best(self, family: Sequence[Phasing]) -> Stretched | None:
        """Return a family's likeliest box, unless none of its phasings can stretch."""
        solution = self._likeliest_solution(self._allowed(family[0]))
        slopes = [self._slope(window, solution) for window in family[0].windows]
        times = [own.times for own in self._segments]
        stretched = [
            (own, phasing)
            for phasing in family[:_PHASINGS]
            if (own := stretch(phasing, slopes, times))
        ]
        if not stretched:
            return None
        (_, cuts), phasing = max(stretched, key=lambda item: round(item[0][0], 9))

        weigher, allowed = self._weigher, self._allowed(phasing)
        masked, plain = self._weights(allowed, cuts, solution)
        log_weight = weigher.total(self._model, allowed, masked)
        posterior, chances = None, {}
        if log_weight is not None and not self._first_order and weigher.posterior:
            posterior = DiagramPosterior(weigher.posterior.diagram, plain)
            log_weight -= posterior.log_total
            chances = {window: chance(posterior, window) for window in phasing.windows}

        shifts = {
            window: (
                cuts[first[0]][first[1]] - times[first[0]][first[1]] if first else 0,
                cuts[last[0]][last[1] + 1] - times[last[0]][last[1] + 1] if last else 0,
            )
            for window, (first, last) in zip(phasing.windows, phasing.ends)
        }
        order = [(phasing.windows[i], phasing.windows[j]) for i, j, _ in phasing.order()]
        return Stretched(phasing, log_weight, posterior, Cut(shifts, chances, order))

    def _allowed(self, phasing: Phasing) -> Bools:
        allowed = np.zeros(len(self._model.defaults.ids), np.bool_)
        for first, last in phasing.windows:
            allowed[first : last + 1] = True
        return allowed

    def _likeliest_solution(self, allowed: Bools) -> Ints | None:
        if (judged := self._weigher.judged) is None:
            return None
        tables = judged.tables + judged.diagram.default_tables(np.where(allowed, 0, -math.inf))
        return next((solution for _, solution in best_solutions(judged.diagram, tables, 1)), None)

    def _weights(
        self, allowed: Bools, cuts: Sequence[Sequence[int]], solution: Ints | None
    ) -> tuple[Floats, Floats]:
        """Return the part's weights under these cuts: with only `allowed` changes, and with any."""
        masked, plain = self._weigher.weights.copy(), self._weigher.weights.copy()
        offsets = self._model.factors.offsets
        for i, own in enumerate(self._segments):
            changes = [set[tuple[int, int]]() for _ in range(CELLS)]
            for default, cell, place, value in own.defaults:
                if allowed[default]:
                    changes[cell].add((place, value))
            lengths = tuple(after - before for before, after in pairwise(cuts[i]))
            tables = self._tables(
                i, lengths, tuple(map(frozenset, changes)), _strict(own, solution)
            )
            for factor, pair in zip(own.factors, tables):
                for weights, table in zip((masked, plain), pair if factor != KNOWN else ()):
                    weights[offsets[factor] : offsets[factor] + len(table)] = table
        return masked, plain

    def _slope(self, window: tuple[int, int], solution: Ints | None) -> Slope:
        first, last = window
        inside = next((d for d in (first, last) if d in self._positions), None)
        gain = 0.0
        if inside is not None and not self._first_order:
            own, (place, was) = self._segments[self._positions[inside][0]], self._places[inside]
            rates = np.array([own.chains[place].rates])
            stays = transitions.log_stays(rates, own.group.continuous)[0]
            after = self._model.defaults.after.item(last)
            became = (
                rates[0, was].argmax() if after == KNOWN or solution is None else solution[after]
            )
            if after == KNOWN and last in self._positions:
                segment, cell = self._positions[last]
                ending = self._segments[segment]
                became = ending.forced[cell][len(ending.chains) + self._places[last][0]]
            gain = float(stays[was] - stays[became if len(stays) > 2 else 1 - was])
        return Slope(self._spans[first][0], self._spans[last][1], gain)

    def _segment_tables(
        self,
        segment: int,
        lengths: tuple[int, ...],
        changes: tuple[frozenset[tuple[int, int]], ...],
        strict: int,
    ) -> list[tuple[Floats, Floats]]:
        """Return each cell's table with only these changes allowed, and with any."""
        own = self._segments[segment]
        group, one = own.group, groups.step(own.group, own.chains, int(self._first_order))
        kinds = list(dict.fromkeys(changes))
        steps = [one]
        for allowed in kinds:
            barred = group.lapses() & strict != 0
            for place, values, differs in group.changes(own.chains):
                if own.chains[place].hidden:
                    continue
                kept = ~np.isin(values, [x for i, x in allowed if i == place])[:, None]
                barred = barred | differs & kept & (group.ruled[place, group.allowed] == UNSET)
            steps.append(groups.without(one, barred))
        which = np.array([[1 + kinds.index(allowed), 0] for allowed in changes]).ravel()
        across = transitions.power(stack(steps), which, np.array(lengths, np.uint64).repeat(2))
        scales = across.scale - (0 if self._first_order else across.scale[1::2].repeat(2))
        shape = *group.sizes, *group.sizes, *[2] * group.conditions
        tables = (group.tables(across) + scales[:, None]).reshape(CELLS, 2, *shape)
        found = []
        for pair, forced in zip(tables, own.forced):
            index = tuple(slice(None) if value == KNOWN else value for value in forced)
            found.append((pair[0][index].ravel(), pair[1][index].ravel()))
        return found


def _strict(segment: Shortened, solution: Ints | None) -> int:
    """Return the conditions that hold at every step, and so may not lapse between two either."""

    def holds(node: int, mask: int) -> bool:
        if node == KNOWN:
            return mask != 0
        return solution is None or mask >> solution.item(node) & 1 == 1

    held = (any(holds(*gate) for gate in gates) for gates in segment.gates)
    return sum(own << i for i, own in enumerate(held)) if segment.group.continuous else 0
