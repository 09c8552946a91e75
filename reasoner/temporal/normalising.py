"""Turn one part's ranking into probabilities."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from reasoner.engine.compaction import windows
from reasoner.engine.plan import Ranking
from reasoner.engine.posterior import Posterior
from reasoner.engine.weighing import Weigher
from reasoner.errors import Timeout
from reasoner.model.model import KNOWN
from reasoner.results.explanations import Normalised
from reasoner.temporal.suspects import Prior, Suspected, suspects

Window = tuple[int, int]
"""Its first and last default."""


class Cut(NamedTuple):
    """What makes a box on shortened segments one in real time."""

    shifts: Mapping[Window, tuple[int, int]]
    """The steps by which the two ends of each window move."""
    chances: Mapping[Window, float]
    order: Sequence[tuple[Window, Window]]
    """Pairs whose windows are cut only because the first comes no later than the second."""


class Solved(NamedTuple):
    """A part's ranking, and what its weights are to be divided by."""

    ranking: Ranking
    log_total: float | None = None
    normalised: Normalised = "minimal"
    chances: Mapping[Window, float] | None = None
    """For each window, the probability of that net change."""
    suspects: Sequence[Suspected] = ()
    cuts: Sequence[Cut] = ()
    """One for each box, if the part has shortened segments."""
    shown: Sequence[tuple[int, ...]] = ()
    """For each box, the places of a user's shown atoms that hold throughout it."""
    drift: float | None = None
    """That of its total, if that is approximate."""

    def first(self, top: int | None) -> "Solved":
        """Return it with only so many boxes."""
        boxes, log_weights = self.ranking.boxes[:top], self.ranking.log_weights[:top]
        return self._replace(
            ranking=self.ranking._replace(boxes=boxes, log_weights=log_weights),
            cuts=self.cuts[:top],
        )


def normalise(ranking: Ranking, weigher: Weigher, exact: bool, priors: Sequence[Prior]) -> Solved:
    """Find what to divide by: all histories if that is wanted and in reach, else the candidates."""
    ranking = ranking._replace(everything=None)
    try:
        posterior = weigher.summed if exact else None
        suspected = suspects(weigher, posterior, ranking.boxes[0][0], priors)
        # Exact shares among all the candidates are not given up for an approximate total.
        approximate = posterior and posterior.drift is not None
        shares = approximate and ranking.log_answers is not None and weigher.posterior is None
        if posterior and ranking.weighed and not shares:
            listed = {window for box in ranking.boxes for window in windows(box)}
            chances = {window: chance(posterior, window) for window in listed}
            return Solved(
                ranking, posterior.log_total, "all", chances, suspected, drift=posterior.drift
            )
    except Timeout:
        return Solved(ranking)
    # First-order priors of 0 can leave no weight at all to share out.
    log_total = None if ranking.log_answers == -math.inf else ranking.log_answers
    return Solved(ranking, log_total, suspects=suspected)


def chance(posterior: Posterior, window: Window) -> float:
    """Return the probability that a window's value holds at its start and not at its end.

    Where a change may be caused, it is that of a surprise somewhere in the window.
    """
    first, last = window
    if first == last:
        return posterior.default_marginals.item(first)
    values, before, after, _, _ = posterior.model.defaults
    if (
        KNOWN in before[first + 1 : last + 1]
        or (after[first:last] != before[first + 1 : last + 1]).any()
    ):
        return 1 - posterior.none_of(np.arange(first, last + 1))
    mask = 1 << values.item(first)
    ends = [(before.item(first), mask), (after.item(last), ~mask)]
    return posterior.all_of([(node, mask) for node, mask in ends if node != KNOWN])
