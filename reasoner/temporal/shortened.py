"""Explain a part with shortened segments, in real time and with exact probabilities.

clingo sees each such segment as a dozen steps. The boxes that it finds there fall into families,
and the likeliest box of each of the best families is stretched to the real lengths.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise

import numpy as np

from reasoner.arrays import Floats, log_sum
from reasoner.engine.compaction import Box, overlap
from reasoner.engine.plan import FEW, Plan, Ranking, Request
from reasoner.engine.ranking import heaviest
from reasoner.errors import LimitError
from reasoner.model.model import Model
from reasoner.model.segments import CELLS
from reasoner.temporal.normalising import Solved
from reasoner.temporal.phases import Phasing, count_boxes, count_candidates
from reasoner.temporal.real_time import RealTime, has_room
from reasoner.temporal.stretching import Stretcher
from reasoner.temporal.suspects import Prior, suspects
from reasoner.temporal.theory import PERSISTENCE

_SHARE = 10  # Of the work budget: each order of changes is listed at every choice of cells.


class ShortenedPart:
    """Counts and ranks the answers of one part."""

    def __init__(
        self, model: Model, real: RealTime, request: Request, first_order: bool = False
    ) -> None:
        self._model, self._real, self._request = model, real, request
        self._first_order, self._positions = first_order, real.positions()
        self._lengths = [own.times[-1] - own.times[0] for own in real.segments]

    def count(self) -> int | None:
        """Return the number of candidates, unless it is out of reach."""
        plan = Plan(self._model, PERSISTENCE, self._request)
        if plan.count() is None:
            return None
        return self._stand_for([self._phasing((own, own)) for own in plan.listing().sets])

    def solve(self, weights: Floats, priors: Sequence[Prior]) -> Solved:
        """Rank the families, given the weights that propose."""
        top, limit, compact, *_ = self._request
        request = Request(top, max(FEW, limit // _SHARE), compact, counting=True)
        plan = Plan(self._model, PERSISTENCE, request)
        weigher = plan.weigher(weights)
        in_cells = plan.rank(weigher)
        phasings = [self._phasing(box) for box in (in_cells.longer(None) or in_cells).boxes]
        number = self._stand_for(phasings) if in_cells.route == "listed" else None

        stretcher = Stretcher(weigher, self._real, self._first_order)
        families = _families(phasings)[: top and 2 * top]
        found = [own for family in families if (own := stretcher.best(family))]
        if not found:
            raise LimitError(
                f"this input needs over {CELLS} changes in a row within one interval",
                None,
                "write the interval with coarser times, so that it has fewer steps",
            )
        weighed = all(own.log_weight is not None for own in found)
        figures = np.array([own.log_weight if weighed else -rank for rank, own in enumerate(found)])
        order = heaviest(figures, [own.phasing.box for own in found], top)
        boxes, best = [found[i].phasing.box for i in order], found[order[0]]

        exact = weighed and best.posterior is not None
        log_total = 0.0 if exact else None
        if weighed and not exact:
            log_total = best.log_weight if number == 1 else self._first_order_total(in_cells)
        ranking = Ranking(
            in_cells.route,
            boxes,
            figures[order].tolist(),
            weighed,
            number,
            proven=number == len(boxes),
            log_answers=best.log_weight if number == 1 else None,
            overlapping=overlap(boxes),
        )
        return Solved(
            ranking,
            log_total,
            "all" if exact else "minimal",
            suspects=suspects(weigher, best.posterior, boxes[0][0], priors),
            cuts=[found[i].cut for i in order],
        )

    def _phasing(self, box: Box) -> Phasing:
        return Phasing(box, self._positions, len(self._lengths), self._request.compact)

    def _stand_for(self, phasings: Sequence[Phasing]) -> int | None:
        """Return how many answers these, which are all that the cells have, stand for."""
        if len(phasings) == 1 and not phasings[0].windows:
            return 1
        if not all(has_room(own) for own in self._real.segments if own.defaults):
            return None
        return (count_boxes if self._request.compact else count_candidates)(phasings, self._lengths)

    def _first_order_total(self, ranking: Ranking) -> float | None:
        """Sum the candidates, each for as many as it stands for. Only their changes weigh."""
        drawn = any(chain.transient for own in self._real.segments for chain in own.chains)
        if not (self._first_order and isinstance(ranking.everything, tuple)) or drawn:
            return None
        _, candidates, log_weights = ranking.everything
        return log_sum(log_weights + [self._log_share(own) for own in candidates])

    def _log_share(self, candidate: int) -> float:
        """Return the logarithm of how much more a candidate weighs in real time than in cells."""
        share, phasing = 0.0, self._phasing((candidate, candidate))
        for own, phases, length in zip(self._real.segments, phasing.phases, self._lengths):
            cells = [phase.open for phase in phases for _ in range(phase.cells)]
            busy = [end - start for (start, end), some in zip(pairwise(own.times), cells) if some]
            ways = math.comb(length, len(busy)) / math.comb(CELLS, len(busy))
            share += math.log(ways / math.prod(busy))
        return share


def _families(phasings: Sequence[Phasing]) -> list[list[Phasing]]:
    """Group boxes by family. Of those with one phasing, keep the one that stretches most freely."""
    families: dict[Hashable, dict[Hashable, Phasing]] = defaultdict(dict)
    for phasing in phasings:
        alike = families[phasing.family]
        if phasing.slack > alike.setdefault(phasing.key, phasing).slack:
            alike[phasing.key] = phasing
    return [list(family.values()) for family in families.values()]
