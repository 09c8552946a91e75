"""The best answers of a part that has too many to list: propose, shrink, weigh, bound.

A diagram, or for a wide history a beam, *proposes* the likeliest solutions, and otherwise clingo's
optimisation does. Their defaults, widened into windows, make a *neighbourhood*. Kept to that, the
part falls into small pieces, whose answers clingo lists and so *shrinks* to minimal ones. What is
minimal there is minimal in the whole, and *weighs* the same. The last proposal *bounds* the rest.
"""

import math
from collections.abc import Callable, Iterator
from itertools import chain, islice, repeat
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Bools, Floats
from reasoner.engine.bits import bitset, members, unpack
from reasoner.engine.compaction import Box, windows
from reasoner.engine.parts import Models, Submodel, part_numbers, settled, split
from reasoner.engine.proposals import cost_facts, spread, typical_solution
from reasoner.engine.ranking import best_products, best_solutions, heaviest, product
from reasoner.engine.simplify import restrict, stepwise
from reasoner.engine.solver.corrections import COSTS
from reasoner.engine.sweep import DiagramPosterior
from reasoner.engine.theory import Theory
from reasoner.engine.weighing import Weigher, log_multiplicity
from reasoner.engine.widening import Widener
from reasoner.model.model import Model, Unsatisfiable
from reasoner.run import checkpoint

_TRIES = 3  # Proposals for each answer wanted, since some shrink to one that is known.
_TOGETHER = 10  # Proposals for one neighbourhood. More make its pieces too large to list.
_FEW_CHANGES = 30
_DIFFUSE = math.log(100)  # The entropy past which no one solution stands for the posterior.


class Best(NamedTuple):
    """Some boxes, heaviest first."""

    boxes: list[Box]
    log_weights: list[float]
    weighed: bool
    """Otherwise the weights only rank, roughly."""
    complete: bool = True
    """They were chosen from all that there are."""
    number: int | None = None
    """How many that is."""


Costs = tuple[int, ...] | None
"""That of each default, if only the cheapest answers count."""


class Search:
    """Looks for the `top` answers. `list_best` ranks those of a small piece, given its weights."""

    def __init__(
        self,
        weigher: Weigher,
        theory: Theory,
        top: int,
        merging: bool,
        list_best: Callable[[Model, Floats, Costs], Best],
        costs: Costs = None,
    ) -> None:
        """With `costs`, the weigher's diagram has only the cheapest solutions."""
        self._costs = costs
        self._weigher, self._theory, self._top, self._merging = weigher, theory, top, merging
        self._model, self._list_best = stepwise(weigher.model), list_best
        self._models: Models = {}
        self._pieces: dict[tuple[Model, bytes, Costs], Best] = {}
        self._marks_of_whole: Callable[[Bools], Bools] = np.asarray
        """Turns marks on the proposing model's defaults into marks on the whole's."""
        self.found: dict[Box, float | None] = {}
        """The boxes so far, with their log-weights where those are in reach."""
        self.ceiling = math.inf
        """A log-weight that no candidate outside them exceeds."""

    def run(self, proving: bool = True) -> None:
        """Find the boxes. Only a diagram of all solutions can prove them best, at its own cost."""
        checkpoint("looking for the likeliest answers")
        posterior = self._weigher.judged if self._theory.resolution and proving else None
        if posterior is not None:
            self._sweep(posterior)
            return
        # The beam is good for histories. Where nothing has a past, the optimiser does better.
        if self._model.linked.any() and (approximation := self._weigher.approximation):
            self._marks_of_whole = approximation.given_up
            self._sweep(approximation.inner)
            self._marks_of_whole, self.ceiling = np.asarray, math.inf
        if not self.found:
            self._optimise()

    def _sweep(self, posterior: DiagramPosterior) -> None:
        if self._merging:
            self._sweep_for_windows(posterior)
        else:
            self._sweep_for_candidates(posterior)

    def _sweep_for_candidates(self, posterior: DiagramPosterior) -> None:
        batches, defaults = (self._top + 1, _TRIES**2 * self._top), posterior.model.defaults
        solutions = best_solutions(posterior.diagram, posterior.tables, sum(batches))
        allowed, first = np.zeros(len(defaults.ids), np.bool_), None
        for wanted in batches:
            log_weights = []
            for log_weight, solution in islice(solutions, wanted):
                log_weights.append(log_weight)
                allowed |= defaults.given_up(solution)
                first = allowed.copy() if first is None else first
            if first is None or not log_weights or not self._add(allowed, first):
                return
            last = log_weights[-1] if len(log_weights) == wanted else -math.inf
            self.ceiling = last + log_multiplicity(self._model)
            if self._enough(last):
                return

    def _sweep_for_windows(self, posterior: DiagramPosterior) -> None:
        diagram, given_up = posterior.diagram, posterior.model.defaults.given_up
        widener, inside = Widener(stepwise(posterior.model)), np.zeros(len(diagram.order), np.bool_)
        tables = posterior.tables + diagram.default_tables(spread(posterior))
        solutions = best_solutions(diagram, tables, _TRIES * self._top, inside)
        # The best is looked at alone, in each way to widen it. The rest share neighbourhoods.
        for wanted in chain([1], repeat(_TOGETHER)):
            proposals, neighbourhoods = [], []
            for _, solution in islice(solutions, wanted):
                proposals.append(given_up(solution))
                for allowed, uncertain in widener.widen(proposals[-1], solution):
                    inside[uncertain] = True
                    neighbourhoods.append(allowed)
            if not proposals:
                break
            for allowed in neighbourhoods if wanted == 1 else [np.any(neighbourhoods, axis=0)]:
                self._add(allowed, proposals[0])
            if len(self.found) > self._top:
                break
        # Where a few changes may fall anywhere, the heaviest solution may leave windows no room.
        if posterior.default_marginals.sum() < _FEW_CHANGES and posterior.entropy > _DIFFUSE:
            for _, solution in typical_solution(posterior):
                self._add(next(widener.widen(given_up(solution)))[0], given_up(solution))

    def _optimise(self) -> None:
        checkpoint("optimising")
        model, theory, size = self._model, self._theory, len(self._model.defaults.ids)
        instance, most, scale = cost_facts(self._weigher, theory.resolution)
        corrections = theory.corrections(model, [COSTS], instance)
        widener = Widener(model) if self._merging else None
        runs = np.append(0, ~model.defaults.joins[:-1]).cumsum()
        # Exact costs bound the rest, so it is worth going on until the best are above the bound.
        bounding = theory.resolution is None and not widener
        proposals = corrections.cheapest(theory.minimal, bounding)
        for _ in range(self._top * (_TRIES if bounding else 1)):
            if (proposal := next(proposals, None)) is None:
                self.ceiling = self.ceiling if widener else -math.inf
                return
            defaults, least = proposal
            if widener:  # The same changes at other times are in its windows, so look for others.
                given_up = unpack([defaults], size)[0]
                self._add(next(widener.widen(given_up))[0], given_up)
                corrections.exclude_across(
                    (runs == runs[d]).nonzero()[0].tolist() for d in members(defaults)
                )
                continue
            weight = self._weigher.weigh([defaults])
            self.found[defaults, defaults] = None if weight is None else weight.item(0)
            if bounding and least is not None:
                self.ceiling = most - (least + size) / scale  # Each cost may be rounded by 1.
            if self._enough(self.ceiling if least is not None else -math.inf):
                return

    def _enough(self, log_weight: float) -> bool:
        """Tell whether as many boxes as are wanted weigh so much."""
        weights = (-math.inf if own is None else own for own in self.found.values())
        return sum(own >= log_weight for own in weights) >= self._top

    def within(self, allowed: Bools, proposal: Bools | None = None) -> Best:
        """Rank the boxes of a neighbourhood."""
        weights = self._weigher.weights
        return self._neighbourhood(self._model, weights, self._costs, allowed, proposal)

    def _add(self, allowed: Bools, proposal: Bools) -> bool:
        """Add the best boxes of a neighbourhood, and tell whether none there was overlooked."""
        best = self.within(self._marks_of_whole(allowed), self._marks_of_whole(proposal))
        for box, log_weight in zip(best.boxes, best.log_weights):
            self.found.setdefault(box, log_weight if best.weighed else None)
        if self._merging:
            for box in list(_nested(list(self.found))):
                del self.found[box]
        return best.complete

    def _neighbourhood(
        self, model: Model, weights: Floats, costs: Costs, allowed: Bools, proposal: Bools | None
    ) -> Best:
        """Rank the boxes within `allowed`. A piece with too many keeps to the `proposal`."""
        checkpoint()
        try:
            rest = restrict(model, allowed)
            pieces = split(rest, models=self._models)
            lists = [
                self._piece(piece, weights[piece.entries], costs, proposal) for piece in pieces
            ]
        except Unsatisfiable:
            return Best([], [], True)
        sure, constant = settled(rest)
        ends = [_in_whole(piece, own.boxes[:1]) for piece, own in zip(pieces, lists)]
        firsts_, lasts = (
            bitset([*sure.tolist(), *(d for own in ends for d in own[side])]) for side in (0, 1)
        )
        boxes, log_weights, base = [], [], float(weights[constant].sum())
        for log_weight, picks in best_products([own.log_weights for own in lists], self._top):
            box = [firsts_, lasts]
            for i, rank in picks.items():
                other = _in_whole(pieces[i], [lists[i].boxes[rank]])
                box = [box[side] ^ bitset(ends[i][side]) ^ bitset(other[side]) for side in (0, 1)]
            boxes.append((box[0], box[1]))
            log_weights.append(base + log_weight)
        weighed, complete = all(own.weighed for own in lists), all(own.complete for own in lists)
        return Best(boxes, log_weights, weighed, complete, product([own.number for own in lists]))

    def _piece(
        self, piece: Submodel, weights: Floats, costs: Costs, proposal: Bools | None
    ) -> Best:
        costs = costs and tuple(map(costs.__getitem__, piece.defaults.tolist()))
        key = piece.model, weights.tobytes(), costs
        if key not in self._pieces:
            self._pieces[key] = self._list_best(piece.model, weights, costs)
        best = self._pieces[key]
        if best.complete or proposal is None:
            return best
        own = self._untied(piece.model, weights, costs)
        own = own or self._neighbourhood(
            piece.model, weights, costs, proposal[piece.defaults], None
        )
        if costs:  # The cheapest of a part of its answers may not be the cheapest of all.
            return own._replace(complete=False, number=None)
        boxes, log_weights = own.boxes + best.boxes, own.log_weights + best.log_weights
        kept = list(dict(zip(boxes, log_weights)).items())
        order = heaviest(np.array([w for _, w in kept]), [box for box, _ in kept], self._top)
        weighed = own.weighed and best.weighed
        return Best([kept[i][0] for i in order], [kept[i][1] for i in order], weighed, False)

    def _untied(self, model: Model, weights: Floats, costs: Costs) -> Best | None:
        """Return the largest boxes of a piece that only its factors hold together, weighed."""
        bare, size = (
            Model(model.nodes, model.clauses, defaults=model.defaults),
            len(model.defaults.ids),
        )
        if not (self._merging and part_numbers(bare).any()):
            return None
        largest = self._neighbourhood(bare, np.zeros(0), costs, np.ones(size, np.bool_), None)
        found = {}
        for box in largest.boxes if largest.complete else ():
            inside = bitset(d for first, last in windows(box) for d in range(first, last + 1))
            if (weight := self._weigher.total(model, unpack([inside], size)[0], weights)) is None:
                return None
            found[box] = weight
        boxes = sorted(found, key=lambda box: -found[box])
        return Best(boxes, [found[box] for box in boxes], True) if boxes else None


def _in_whole(piece: Submodel, boxes: list[Box]) -> tuple[list[int], list[int]]:
    """Return the first and the last defaults of at most one box, as the whole numbers them."""
    firsts_, lasts = boxes[0] if boxes else (0, 0)
    own = piece.defaults.item
    return [own(d) for d in members(firsts_)], [own(d) for d in members(lasts)]


def _nested(boxes: list[Box]) -> Iterator[Box]:
    """Yield the boxes that lie inside another."""
    ends = [np.array(windows(box), np.int64).reshape(-1, 2) for box in boxes]
    for box, own in zip(boxes, ends):
        if any(
            other is not own
            and len(other) == len(own)
            and (other[:, 0] <= own[:, 0]).all()
            and (own[:, 1] <= other[:, 1]).all()
            for other in ends
        ):
            yield box
