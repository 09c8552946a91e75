"""Explain a part with shortened segments, in real time and with exact probabilities.

clingo sees each such segment as a dozen steps. The boxes that it finds there fall into families,
and the likeliest box of each of the best families is stretched to the real lengths. It is weighed
by the groups' own chains, kept in each run to the changes that its windows allow.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Bools, Floats, bounds, log_sum, stack
from reasoner.engine.compaction import overlap
from reasoner.engine.plan import Plan, Ranking, Request
from reasoner.engine.ranking import best_solutions, heaviest
from reasoner.engine.sweep import Posterior
from reasoner.engine.weighing import Weigher
from reasoner.errors import LimitError
from reasoner.model import groups, transitions
from reasoner.model.chains import Chain
from reasoner.model.groups import Group
from reasoner.model.model import KNOWN, Model, lowest
from reasoner.model.network import Cells
from reasoner.model.segments import CELLS
from reasoner.temporal.histories import Histories
from reasoner.temporal.normalising import Cut, Solved, chance
from reasoner.temporal.runs import Pattern, Slope, count_boxes, count_candidates, stretch
from reasoner.temporal.suspects import Prior, suspects
from reasoner.temporal.theory import PERSISTENCE

_SHARE = 10  # Of the work budget: each order of changes is listed at every choice of cells.
_PATTERNS = 30  # Of one family, that are stretched to see which is best.


class Shortened(NamedTuple):
    """A shortened segment, as one part sees it."""

    group: Group
    chains: tuple[Chain, ...]
    times: tuple[int, ...]
    """Counted from the part's first."""
    factors: tuple[int, ...]
    """That of each cell, or `KNOWN`."""
    forced: tuple[tuple[int, ...], ...]
    """For each cell, the value of each node of its table, or `KNOWN` where the part has it."""
    defaults: tuple[tuple[int, int, int], ...]
    """Each default in it, with its cell and its variable's place in the group."""
    gates: tuple[tuple[tuple[int, int], ...], ...]
    """For each condition, the node and mask of its intervals. `KNOWN` has a mask if one holds."""


class RealTime(NamedTuple):
    """What a part's model lacks to be stretched."""

    segments: tuple[Shortened, ...]
    spans: tuple[tuple[int, int], ...]
    """The two times of each default."""


def real_times(histories: Histories) -> Iterator[RealTime | None]:
    """Yield one for each part, or `None` if it has no shortened segment."""
    all_cells = histories.network.cells
    ids = histories.tables.first_cell + bounds(
        np.array([len(c.lapses) for c in all_cells], np.int64)
    )
    for part in histories.parts:
        which = np.unique(ids.searchsorted(part.factors, "right") - 1).tolist() if all_cells else []
        own = [
            (all_cells[i], ids.item(i)) for i in which if i >= 0 and all_cells[i].segment.shortened
        ]
        if not own:
            yield None
            continue
        origin = min(cells.segment.times[0] for cells, _ in own)
        points, times = part.defaults % len(histories.points.times), histories.points.times
        ends = np.stack([times[points - 1], times[points]]) - origin
        ends[:, part.defaults >= histories.first_reading] = [[0], [1]]
        spans = zip(*ends.tolist())
        nodes, factors, defaults = (
            dict(zip(i.tolist(), range(len(i)))) for i in (part.nodes, part.factors, part.defaults)
        )
        seen = [
            _seen(histories, cells, first, origin, nodes, factors, defaults) for cells, first in own
        ]
        yield RealTime(tuple(seen), tuple(spans))


def _seen(
    histories: Histories,
    cells: Cells,
    first: int,
    origin: int,
    nodes: dict[int, int],
    factors: dict[int, int],
    defaults: dict[int, int],
) -> Shortened:
    (segment, points, _, gates), domains = cells, histories.domains
    assert segment.group
    return Shortened(
        segment.group,
        tuple(histories.parameters.chains[variable] for variable in segment.variables),
        tuple(time - origin for time in segment.times),
        tuple(factors.get(first + cell, KNOWN) for cell in range(CELLS)),
        tuple(
            tuple(KNOWN if node in nodes else value for node, value in zip(scope, values))
            for scope, values in zip(
                cells.scopes().tolist(), lowest(domains[cells.scopes()]).tolist()
            )
        ),
        tuple(
            (defaults[default], cell, i)
            for cell, row in enumerate(points[1:].tolist())
            for i, point in enumerate(row)
            for value in range(segment.group.sizes[i])
            if (default := histories.default(point, value)) in defaults
        ),
        tuple(
            tuple(
                (nodes[n], mask) if n in nodes else (KNOWN, mask & domains.item(n))
                for n, mask in own
            )
            for own in gates
        ),
    )


def has_room(segment: Shortened) -> bool:
    """Tell whether no candidate can need more of a segment's steps than it has cells.

    A minimal history never returns to a state, except after showing a condition to fail. And where
    the formulas want one value only of each Boolean, none of them changes more than twice.
    """
    group = segment.group
    persistent = [not chain.transient for chain in segment.chains]
    states = len(set(map(tuple, group.values[persistent].T.tolist())))
    if (states - 1) * (group.conditions + 1) + group.conditions * (not all(persistent)) <= CELLS:
        return True
    allowed = np.zeros(group.sizes, np.int64)
    allowed.flat[list(group.allowed)] = 1
    slopes = (np.diff(allowed, axis=axis) for axis in range(len(group.sizes)))
    unate = set(group.sizes) == {2} and all(own.min() * own.max() >= 0 for own in slopes)
    free = not any(chain.forbids(group.continuous) for chain in segment.chains)
    return unate and free and not group.conditions and 2 * sum(persistent) <= CELLS


class Stretcher:
    """Solves one part."""

    def __init__(
        self, model: Model, real: RealTime, request: Request, first_order: bool = False
    ) -> None:
        self._model, self._request, self._first_order = model, request, first_order
        self._segments, self._spans = real
        self._positions = {
            default: (i, cell)
            for i, own in enumerate(self._segments)
            for default, cell, _ in own.defaults
        }
        self._places = {
            default: place for own in self._segments for default, _, place in own.defaults
        }
        self._lengths = [own.times[-1] - own.times[0] for own in self._segments]
        self._tables = cache(self._segment_tables)

    def _pattern(self, box: tuple[int, int]) -> Pattern:
        return Pattern(box, self._positions, len(self._segments), self._request.compact)

    def count(self, patterns: Sequence[Pattern]) -> int | None:
        """Return how many answers these, which are all that the cells have, stand for."""
        if len(patterns) == 1 and not patterns[0].windows:
            return 1
        if not all(has_room(own) for own in self._segments if own.defaults):
            return None
        return (count_boxes if self._request.compact else count_candidates)(patterns, self._lengths)

    def count_all(self) -> int | None:
        """Return the number of candidates, unless it is out of reach."""
        plan = Plan(self._model, PERSISTENCE, self._request)
        if plan.count() is None:
            return None
        return self.count([self._pattern((own, own)) for own in plan.listing().sets])

    def solve(self, weights: Floats, priors: Sequence[Prior]) -> Solved:
        """Rank the families, given the weights that propose."""
        top, limit, compact, _ = self._request
        plan = Plan(
            self._model, PERSISTENCE, Request(top, max(100, limit // _SHARE), compact, True)
        )
        weigher = plan.weigher(weights)
        ranking = plan.rank(weigher)
        boxes, rough, count = ranking.boxes, np.array(ranking.log_weights), None
        if isinstance(ranking.everything, tuple):
            cover, _, each = ranking.everything
            boxes, rough = cover.boxes, cover.weigh(each)
        patterns = [self._pattern(boxes[i]) for i in heaviest(rough, boxes, None)]
        if ranking.route == "listed":
            count = self.count(patterns)
        families: dict[object, dict[object, Pattern]] = defaultdict(dict)
        for pattern in patterns:
            alike = families[pattern.family]
            if sum(map(pattern.stretches, _runs(pattern))) > sum(
                map(pattern.stretches, _runs(alike.setdefault(pattern.key, pattern)))
            ):
                alike[pattern.key] = pattern
        wanted = list(families.values())[: top and 2 * top]
        found = [own for family in wanted if (own := self._best(weigher, list(family.values())))]
        if not found:
            hint = "write the interval with coarser times, so that it has fewer steps"
            raise LimitError(
                f"this input needs over {CELLS} changes in a row within one interval", None, hint
            )

        weighed = all(own.log_weight is not None for own in found)
        figures = np.array([own.log_weight if weighed else -rank for rank, own in enumerate(found)])
        best = [found[i] for i in heaviest(figures, [own.pattern.box for own in found], top)]
        listed, exact = [own.pattern.box for own in best], weighed and best[0].posterior is not None
        log_total = 0.0 if exact else self._first_order_total(ranking) if weighed else None
        if count == 1 and weighed:
            log_total = log_total if exact else best[0].log_weight
        ranking = Ranking(
            ranking.route,
            listed,
            sorted(figures.tolist(), reverse=True)[: len(best)],
            weighed,
            count,
            count == len(best),
            best[0].log_weight if count == 1 else None,
            overlap(listed),
        )
        suspected = suspects(weigher, best[0].posterior, listed[0][0], priors)
        return Solved(
            ranking,
            log_total,
            "all" if exact else "minimal",
            None,
            suspected,
            [own.cut for own in best],
        )

    def _first_order_total(self, ranking: Ranking) -> float | None:
        """Sum the candidates, each for as many as it stands for. Nothing but changes weighs here."""
        drawn = any(chain.transient for own in self._segments for chain in own.chains)
        if not (self._first_order and isinstance(ranking.everything, tuple)) or drawn:
            return None
        _, candidates, log_weights = ranking.everything
        shares = []
        for candidate in candidates:
            share = 0.0
            for own, runs, length in zip(
                self._segments, self._pattern((candidate, candidate)).runs, self._lengths
            ):
                cells = [run.open for run in runs for _ in range(run.cells)]
                busy = [
                    after - before
                    for (before, after), changes in zip(pairwise(own.times), cells)
                    if changes
                ]
                share += math.log(
                    math.comb(length, len(busy)) / math.comb(CELLS, len(busy)) / math.prod(busy)
                )
            shares.append(share)
        return log_sum(log_weights + shares)

    def _best(self, weigher: Weigher, family: Sequence[Pattern]) -> "_Stretched | None":
        """Stretch a family's likeliest pattern, and weigh it."""
        solution = None
        if weigher.judged:
            diagram, barred = (
                weigher.judged.diagram,
                np.where(self._allowed(family[0]), 0, -math.inf),
            )
            _, solution = next(
                best_solutions(diagram, weigher.judged.tables + diagram.default_tables(barred)),
                (0, None),
            )
        slopes = [self._slope(window, solution) for window in family[0].windows]
        times = [own.times for own in self._segments]
        stretched = [
            (own, pattern)
            for pattern in family[:_PATTERNS]
            if (own := stretch(pattern, slopes, times))
        ]
        if not stretched:
            return None
        (_, cuts), pattern = max(stretched, key=lambda item: round(item[0][0], 9))

        allowed, masked, plain = (
            self._allowed(pattern),
            weigher.weights.copy(),
            weigher.weights.copy(),
        )
        offsets = self._model.factors.offsets
        for i, own in enumerate(self._segments):
            # A lapse between two steps must not be all that breaks an interval.
            strict = sum(
                any(
                    mask if node == KNOWN else solution is None or mask >> solution[node] & 1
                    for node, mask in gates
                )
                << j
                for j, gates in enumerate(own.gates)
            )
            changes = [set[tuple[int, int]]() for _ in range(CELLS)]
            for default, cell, place in own.defaults:
                if allowed[default]:
                    changes[cell].add((place, self._model.defaults.values.item(default)))
            lengths = tuple(after - before for before, after in pairwise(cuts[i]))
            tables = self._tables(
                i, lengths, tuple(map(frozenset, changes)), strict * own.group.continuous
            )
            for factor, pair in zip(own.factors, tables):
                for weights, table in zip((masked, plain), pair if factor != KNOWN else ()):
                    weights[offsets[factor] : offsets[factor] + len(table)] = table
        log_weight = weigher.total(self._model, allowed, masked)
        posterior, chances = None, {}
        if log_weight is not None and not self._first_order and weigher.posterior:
            posterior = Posterior(weigher.posterior.diagram, plain)
            log_weight -= posterior.log_total
            chances = {window: chance(posterior, window) for window in pattern.windows}

        shifts = {
            window: (
                cuts[first[0]][first[1]] - times[first[0]][first[1]] if first else 0,
                cuts[last[0]][last[1] + 1] - times[last[0]][last[1] + 1] if last else 0,
            )
            for window, (first, last) in zip(pattern.windows, pattern.ends)
        }
        order = [(pattern.windows[i], pattern.windows[j]) for i, j, _ in pattern.order()]
        return _Stretched(pattern, log_weight, posterior, Cut(shifts, chances, order))

    def _allowed(self, pattern: Pattern) -> Bools:
        allowed = np.zeros(len(self._model.defaults.ids), np.bool_)
        for first, last in pattern.windows:
            allowed[first : last + 1] = True
        return allowed

    def _slope(self, window: tuple[int, int], solution: np.ndarray | None) -> Slope:
        first, last = window
        inside = next((d for d in (first, last) if d in self._positions), None)
        gain = 0.0
        if inside is not None and not self._first_order:
            own = self._segments[self._positions[inside][0]]
            rates = np.array([own.chains[self._places[inside]].rates])
            stays = transitions.log_stays(rates, own.group.continuous)[0]
            was, after = (
                self._model.defaults.values.item(first),
                self._model.defaults.after.item(last),
            )
            became = (
                rates[0, was].argmax() if after == KNOWN or solution is None else solution[after]
            )
            if after == KNOWN and last in self._positions:
                segment, cell = self._positions[last]
                ending = self._segments[segment]
                became = ending.forced[cell][len(ending.chains) + self._places[last]]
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
        group, one = own.group, groups.step(own.group, own.chains, self._first_order)
        kinds = list(dict.fromkeys(changes))
        steps = [one]
        for allowed in kinds:
            barred = group.lapses() & strict != 0
            for place, values, differs in group.changes(own.chains):
                if own.chains[place].hidden:
                    continue
                barred = (
                    barred
                    | differs & ~np.isin(values, [x for i, x in allowed if i == place])[:, None]
                )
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


class _Stretched(NamedTuple):
    pattern: Pattern
    log_weight: float | None
    """Its probability, where there is a posterior."""
    posterior: Posterior | None
    cut: Cut


def _runs(pattern: Pattern) -> list:
    return [run for runs in pattern.runs for run in runs]
