"""List all of a part's answers, with clingo.

Its `domRec` lists minimal sets directly, but slows down as they pile up. So past the first few, it
lists at full speed all the sets that survive the theory's pruning, and any that include another
one are dropped.
"""

from collections.abc import Sequence
from functools import cached_property

from reasoner.engine.bits import minimal_sets
from reasoner.engine.simplify import stepwise
from reasoner.engine.solver.corrections import Corrections, Listing
from reasoner.engine.theory import Theory
from reasoner.engine.weighing import log_multiplicity
from reasoner.model.model import Model

_DIRECT = 1000  # Minimal sets, up to which `domRec` is the quicker way.
_SAMPLE = 200  # Sets checked to estimate the share of minimal ones.
_SURPLUS = 6  # Times the budget, up to which it pays to list sets and drop most of them.


def keeps_all(model: Model) -> bool:
    """Tell whether a glance finds a solution that gives up no default."""
    masks = model.unchanged
    _, nodes, wanted = model.clauses.literals
    return bool(masks.all() and model.clauses.lengths((masks & -masks)[nodes] & wanted != 0).all())


class Lister:
    """Lists the answers of one model, and remembers how far it got."""

    def __init__(self, model: Model, theory: Theory) -> None:
        self._model, self._theory = stepwise(model), theory
        self.found = Listing([], False)
        self._tried = -1

    @cached_property
    def _plain(self) -> Corrections:
        return self._theory.corrections(self._model)

    def list(self, budget: int) -> Listing:
        """Return all answers; or, if there are more than `budget`, some of them."""
        if not self.found.complete and budget > self._tried:
            self.found, self._tried = self._list(budget), budget
        return self.found._replace(complete=self.found.complete and len(self.found.sets) <= budget)

    def _list(self, budget: int) -> Listing:
        model, theory = self._model, self._theory
        if theory.minimal and self._tried < 0 and keeps_all(model):
            return Listing([0], True)
        if not theory.minimal:
            return self._plain.every(budget)
        if self._tried < _DIRECT or budget <= 2 * _DIRECT:
            self.found = self._plain.minimal(budget if budget <= 2 * _DIRECT else _DIRECT)
        if self.found.complete or budget <= 2 * _DIRECT:
            return self.found
        pruned, suffices = theory.pruned(model) or (None, False)
        if pruned is None:
            return self._plain.minimal(budget)
        if suffices:
            return pruned.every(budget, determined=True)
        determined = not log_multiplicity(model)
        listing = pruned.every(budget // 50, determined=determined)
        if not listing.complete:
            share = _share_minimal(pruned, listing.sets)
            if share * _SURPLUS**2 < 1:
                return pruned.minimal(budget)
            # The more that would be dropped, the longer `domRec` stays the quicker way.
            direct = min(budget, int(_DIRECT / share**0.5))
            if direct > 1.5 * _DIRECT and (found := pruned.minimal(direct)).complete:
                return found
            listing = pruned.every(int(budget * min(_SURPLUS, 1.5 / share)), determined=determined)
        return Listing(minimal_sets(listing.sets), True) if listing.complete else self.found


def _share_minimal(pruned: Corrections, sets: Sequence[int]) -> float:
    sample = sets[:: 1 + len(sets) // _SAMPLE]
    return sum(pruned.within(defaults) == defaults for defaults in sample) / max(1, len(sample))
