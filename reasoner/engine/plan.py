"""Choose how to answer one part, within the work budget, and record the route taken.

- `listed`: clingo lists all the answers, and each is weighed.
- `searched`: there are too many for that, so only the best are looked for.

The budget is counted, never timed, and depends on nothing but the part and the request.
"""

import copy
import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from reasoner.arrays import Floats, log_sum
from reasoner.engine.bits import cheapest, pack
from reasoner.engine.compaction import Box, Cover, compact, overlap, singly, windows
from reasoner.engine.diagram import Diagram
from reasoner.engine.listing import Lister
from reasoner.engine.posterior import Posterior
from reasoner.engine.pruning import possible
from reasoner.engine.ranking import heaviest
from reasoner.engine.search import Best, Costs, Search
from reasoner.engine.solver.corrections import Listing
from reasoner.engine.sums import Exact, Sums
from reasoner.engine.theory import Theory
from reasoner.engine.weighing import Weigher
from reasoner.errors import Timeout
from reasoner.model.model import Model, Unsatisfiable

Route = Literal["listed", "searched"]

FEW = 100  # Answers, or defaults, so few that listing is always worth a try.
_HISTORY = 8  # Linked nodes in a row, past which a part's count explodes with its length.
_HISTORY_SHARE = 25  # So ranking one lists only this fraction of the budget,
_SETTLED = 8  # or this over its size squared, where its posterior rests on a few solutions anyway.
_PIECE = 2000  # Answers that are listed for a piece of a neighbourhood.


class Request(NamedTuple):
    """What to find for each part."""

    top: int | None
    limit: int
    compact: bool = False
    counting: bool = False
    """The answers are to be counted whenever the budget allows, even if few of them matter."""
    noisy: bool = False
    """Some defaults are readings, which multiply the answers as a long history does."""
    exact: Exact = None


class Ranking(NamedTuple):
    """A part's best boxes, heaviest first."""

    route: Route
    boxes: list[Box]
    log_weights: list[float]
    weighed: bool = True
    """Otherwise the weights only rank, roughly."""
    number: int | None = None
    """Of all its boxes, if that is known."""
    proven: bool = False
    """Nothing unlisted is heavier than something listed."""
    log_answers: float | None = None
    """The weight of all answers together."""
    overlapping: bool = False
    everything: tuple[Cover, Sequence[int], Floats] | None = None
    """All boxes, all answers and their weights if they were listed."""

    def longer(self, top: int | None) -> "Ranking | None":
        """Return it with the `top` boxes, or with all, if all were listed."""
        if self.everything is None:
            return None
        cover, _, each = self.everything
        boxes, log_weights = _top(cover.boxes, cover.weigh(each), top)
        return self._replace(boxes=boxes, log_weights=log_weights)


class Plan:
    """Answers one model, under any number of sets of weights."""

    def __init__(self, model: Model, theory: Theory, request: Request, costs: Costs = None) -> None:
        self.model, self._theory, self._request, self._costs = model, theory, request, costs
        self._lister = Lister(model, theory)
        self._pieces: dict[Model, tuple[Plan, Listing]] = {}
        self._covers: tuple[list[int], Cover | None] = [], None
        self.sums = Sums(model, request.exact)
        self._joins = pack(model.defaults.joins) if request.compact else 0

    def diagram(self) -> Diagram | None:
        """Return that of the solutions, unless it is too wide."""
        return self.sums.diagram

    def budget(self, share: int = 1) -> int:
        """Return how many answers the request pays for.

        Where any one of thousands of things may be to blame, it pays for one for each default.
        """
        limit, defaults = self._request.limit, len(self.model.defaults.ids)
        paid = int(limit / share / self._theory.effort(self.model))
        found = self._lister.found.sets
        singles = found and all(answer.bit_count() <= 3 for answer in found[:FEW])
        return max(
            min(limit, FEW), paid, defaults + 1 if singles and defaults <= limit // 10 else 0
        )

    def weigher(
        self, weights: Floats, summing: bool = False, known: Posterior | None = None
    ) -> Weigher:
        """Return what weighs this part's answers, and if `summing` its solutions at any width."""
        return Weigher(self.model, weights, self.diagram, self.sums if summing else None, known)

    def count(self) -> int | None:
        """Return the number of answers, unless it is past the budget."""
        listing = self.listing()
        if listing.complete and not listing.sets:
            raise Unsatisfiable
        return len(listing.sets) if listing.complete else None

    def listing(self, weigher: Weigher | None = None) -> Listing:
        """List the answers. With a `weigher`, they are wanted only as a way to the best ones."""
        many = len(self.model.defaults.ids) > FEW
        longest = np.bincount(self.model.chains).max(initial=0)
        history = self._request.noisy or longest > _HISTORY

        def hopeless(budget: int) -> bool:
            return many and self._theory.surely_more(self.model, budget, self.diagram)

        def budget() -> int:
            return self._worth(weigher, history) if weigher else self.budget()

        if weigher and weigher.vast_chain:
            return Listing([], False)
        # Grounding a long history costs more than the bound, and a wide part's diagram more than
        # a first few answers.
        if history and many and hopeless(max(budget(), len(self.model.defaults.ids) + 1)):
            return Listing([], False)
        # So does grounding a wide one that the budget could not even pay a few answers for.
        vast = self._request.limit / _HISTORY_SHARE / self._theory.effort(self.model) < FEW
        if history and many and vast and weigher and not self.diagram() and weigher.approximation:
            return Listing([], False)
        first = self._lister.list(min(self._request.limit, FEW))
        if first.complete or (not history and hopeless(budget())):
            return first
        return self._lister.list(budget())

    def _worth(self, weigher: Weigher, history: bool) -> int:
        """Return how many answers are worth listing for the sake of the best ones."""
        if not (history or self.model.linked.any()):
            return self.budget()
        if weigher.posterior is None:  # Only a full list gives probabilities, so try a short one.
            short = max(self.budget(_HISTORY_SHARE), min(self.budget(), _PIECE))
            return short if history else self.budget()
        entropy = weigher.posterior.entropy
        if history and entropy <= math.log(FEW):
            return self.budget(max(_HISTORY_SHARE, self.model.size**2 // _SETTLED))
        return self.budget(_HISTORY_SHARE if history or entropy < math.log(2) else 1)

    def rank(self, weigher: Weigher, top: int | None = None) -> Ranking:
        """Return the best answers, or another number of them than the request's.

        Past the deadline, they are the best of what had been found.
        """
        if top:
            other = copy.copy(self)
            other._request = self._request._replace(top=top)
            other._pieces = {}
            return other.rank(weigher)
        search = self._search(weigher)
        try:
            listing = self.listing(None if self._request.counting else weigher)
            if listing.complete and (cover := self._cover(listing.sets)):
                return self.listed(weigher, listing.sets, weigher.weigh(listing.sets), cover)
            search.run(proving=not (self._request.compact and weigher.vast_chain))
            return self._searched(weigher, search, listing)
        except Timeout:
            boxes = list(search.found) or [
                (s, s) for s in self._lister.found.sets[: self._request.top or 10]
            ]
            if not boxes:
                raise
            return Ranking("searched", boxes, [0.0] * len(boxes), weighed=False)

    def _search(self, weigher: Weigher) -> Search:
        top, merging = self._request.top or 1, bool(self._joins)
        return Search(weigher, self._theory, top, merging, self._list_piece, self._costs)

    def rank_cheapest(self, weigher: Weigher) -> Ranking:
        """Return the best of the cheapest answers, which are all that the weigher's diagram has.

        Kept to the defaults that those give up, a long history mostly falls into small pieces.
        """
        assert weigher.posterior
        search, log_total = self._search(weigher), weigher.posterior.log_total
        boxes, log_weights, _, whole, number = search.within(possible(weigher.posterior.diagram))
        if whole:
            return Ranking(
                "listed", boxes, log_weights, True, number, True, log_total, overlap(boxes)
            )
        search.run()
        return self._searched(weigher, search, Listing([], False))._replace(log_answers=log_total)

    def _cover(self, answers: list[int]) -> Cover | None:
        if not answers:
            raise Unsatisfiable
        if self._covers[0] != answers:
            self._covers = answers, compact(answers, self._joins, self._request.limit)
        return self._covers[1]

    def listed(
        self, weigher: Weigher, answers: Sequence[int], log_weights: Floats | None, cover: Cover
    ) -> Ranking:
        """Rank the boxes that cover all the answers, whose weights may be out of reach."""
        own = weigher.rough(answers) if log_weights is None else log_weights
        return Ranking(
            "listed",
            *_top(cover.boxes, cover.weigh(own), self._request.top),
            weighed=log_weights is not None,
            number=len(cover.boxes),
            proven=log_weights is not None or len(cover.boxes) <= (self._request.top or math.inf),
            log_answers=None if log_weights is None else log_sum(log_weights),
            overlapping=len(cover.covered) > len(answers),
            everything=(cover, answers, own),
        )

    def _searched(self, weigher: Weigher, search: Search, listing: Listing) -> Ranking:
        found, top = search.found, self._request.top or 1
        all_weights = weigher.weigh(listing.sets) if listing.complete or not found else None
        if not found:
            weights = [None] * len(listing.sets) if all_weights is None else all_weights.tolist()
            found = dict(zip(singly(listing.sets).boxes, weights))
        if not found:
            raise Unsatisfiable
        boxes, weighed = list(found), None not in found.values()
        if weighed:
            log_weights = np.array(list(found.values()))
        else:
            widths = [sum(math.log(j - i + 1) for i, j in windows(box)) for box in boxes]
            log_weights = weigher.rough([first for first, _ in boxes]) + widths
        boxes, best = _top(boxes, log_weights, top)
        enough = len(boxes) == self._request.top and best[-1] >= search.ceiling - 1e-9
        return Ranking(
            "searched",
            boxes,
            best,
            weighed,
            proven=weighed and (enough or search.ceiling == -math.inf),
            log_answers=log_sum(all_weights)
            if listing.complete and all_weights is not None
            else None,
            overlapping=bool(self._joins) and overlap(boxes),
        )

    def _list_piece(self, model: Model, weights: Floats, costs: Costs) -> Best:
        """Rank as many of a piece's answers as are quick to list."""
        if model not in self._pieces:
            top = self._request.top or 1
            plan = Plan(
                model, self._theory, self._request._replace(top=top, limit=max(_PIECE, 10 * top))
            )
            # One change that may fall anywhere in a long window has an answer for each stretch.
            first, defaults = plan._lister.list(FEW).sets, len(model.defaults.ids)
            window = (
                all(own.bit_count() == 1 for own in first)
                and defaults <= self._request.limit // _HISTORY_SHARE
            )
            self._pieces[model] = plan, plan._lister.list(max(plan.budget(), defaults * window))
        plan, listing = self._pieces[model]
        sets = cheapest(listing.sets, costs) if costs else listing.sets
        weigher, cover = plan.weigher(weights), plan._cover(sets)
        ranking = plan.listed(weigher, sets, weigher.weigh(sets), cover or singly(sets))
        number = ranking.number if listing.complete and cover else None
        return Best(ranking.boxes, ranking.log_weights, ranking.weighed, listing.complete, number)


def _top(boxes: list[Box], log_weights: Floats, top: int | None) -> tuple[list[Box], list[float]]:
    best = heaviest(log_weights, boxes, top)
    return [boxes[i] for i in best], log_weights[np.array(best, np.int64)].tolist()
