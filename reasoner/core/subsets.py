"""Search the sets of elements that a program allows. Sets are integers, as in `bits`.

>>> from reasoner.core.parts import Problem
>>> from reasoner.core.solver.program import clause_facts
>>> instance = clause_facts(Problem(3, ())) + facts("_hypothesis", [2, 3])
>>> left_out = Subsets(["interpretations"], instance + facts("_conflict", [(2, 3)]), 4)
>>> sorted(left_out.minimal(10).sets), left_out.within(0b0100), left_out.within(0)
([4, 8], 4, None)
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from reasoner.core.bits import bitset, members
from reasoner.core.solver.program import Mode, Model, Program, facts

if TYPE_CHECKING:
    from reasoner.core.solver.extension import Extension

_BITS = 30  # As in readout.lp.
_EFFORT = 20_000  # Conflicts for each of the cheapest sets.
_ORDINARY = 100_000  # Characters of facts, past which a conflict costs more and fewer are allowed.
_TIES = 5000  # Optimal sets that are worth listing before it is known that they are minimal.
_MINIMAL = Mode("Domain", "domRec", "project")
# Backtracking through very many models, learnt clauses and restarts cost more than they save.
_EVERY = Mode(
    enum_mode="bt",
    project="project,3",
    restarts="no",
    del_max="200",
    sign_def="pos",
    save_progress="0",
)


class Listing(NamedTuple):
    """Some sets, and whether those are all."""

    sets: list[int]
    complete: bool


class Subsets:
    """A program whose `_in` atoms are the elements 0 to `size` - 1."""

    def __init__(
        self,
        encodings: Sequence[str],
        instance: str,
        size: int,
        extension: "Extension | None" = None,
    ) -> None:
        # The cost vector carries the elements, unless there is something to minimise.
        self._packed = "costs" not in encodings and not (extension and extension.optimises)
        if self._packed:
            encodings = [*encodings, "readout"]
            instance += facts("_levels", [size // _BITS + 1])
        self._effort = max(_EFFORT // 10, _EFFORT * _ORDINARY // max(_ORDINARY, len(instance)))
        self._plain = "enum" if self._packed else "ignore"
        self.program = Program(["clauses", "minimal", *encodings], instance, extension)

    @cached_property
    def _elements(self) -> dict[int, int]:
        return self.program.literals("_in")

    def _read(self, model: Model) -> int:
        if not self._packed:
            holds = model.is_true
            return bitset([e for e, literal in self._elements.items() if holds(literal)])
        elements = 0
        for level in model.cost:
            elements = elements << _BITS | level
        return elements

    def _list(self, mode: Mode, limit: int, assumptions: Sequence[int] = ()) -> Listing:
        outcome = self.program.solve(
            self._read, mode, limit + 1, assumptions, self._conflicts(limit)
        )
        return Listing(outcome.found, outcome.exhausted and len(outcome.found) <= limit)

    def _conflicts(self, limit: int) -> int:
        """Return the conflicts that the solver may spend on listing so many sets."""
        return 10 * self._effort + 20 * limit

    def _outside(self, elements: int) -> list[int]:
        inside = set(members(elements))
        return [-literal for e, literal in self._elements.items() if e not in inside]

    def _inside(self, elements: int) -> list[int]:
        return [self._elements[e] for e in members(elements)]

    def minimal(self, limit: int) -> Listing:
        """List the minimal sets, or more than `limit` of them."""
        return self._list(_MINIMAL._replace(opt_mode=self._plain), limit)

    def every(
        self, limit: int, inside: int = 0, allowed: int | None = None, determined: bool = False
    ) -> Listing:
        """List all sets from `inside` up to `allowed`, or more than `limit` of them.

        It is quicker if each set is known to have one model only: if that is `determined`.
        """
        assumptions = self._inside(inside) + ([] if allowed is None else self._outside(allowed))
        mode = _EVERY._replace(opt_mode=self._plain, project="no" if determined else _EVERY.project)
        return self._list(mode, limit, assumptions)

    def within(self, allowed: int | None = None, literal: int | None = None) -> int | None:
        """Return a subset of `allowed` that is minimal among those where `literal` holds.

        So a set is minimal exactly when it is its own answer.
        """
        assumptions = [] if allowed is None else self._outside(allowed)
        if literal is not None:
            true = self.program.literals("_true")
            if literal not in true:
                return None
            assumptions.append(true[literal])
        mode = Mode("Domain", opt_mode=self._plain)
        return next(iter(self.program.solve(self._read, mode, 1, assumptions).found), None)

    def exclude_above(self, elements: int) -> None:
        """Rule out the proper supersets of a set."""
        others = [-literal for literal in self._outside(elements)]
        self.program.forbid(self._inside(elements), [others])

    def exclude_across(self, groups: Iterable[Iterable[int]]) -> None:
        """Rule out the sets that have an element from each of these groups."""
        known = self._elements
        self.program.forbid([], [[known[e] for e in group if e in known] for group in groups])

    def _optimum(self, conflicts: int) -> tuple[int | None, list[int] | None]:
        """Return the cheapest set found, and its costs if it is sure that none is cheaper."""
        outcome = self.program.solve(self._read, Mode(opt_mode="opt"), -1, conflicts=conflicts)
        if not outcome.found:
            return None if outcome.exhausted else self.within(), None
        costs = self.program.costs()
        return outcome.found[-1], costs if outcome.exhausted or not costs else None

    def cheapest(self, minimal: bool = True) -> Iterator[tuple[int, int | None]]:
        """Yield distinct sets, cheapest first as far as a bounded effort can tell.

        Each is shrunk to a `minimal` one, and comes with a cost that no later one is below, if
        such a bound was shown.
        """
        while True:
            elements, costs = self._optimum(self._effort)
            if elements is not None and minimal:
                elements = self.within(elements)
            if elements is None:
                return
            yield elements, None if costs is None else sum(costs)
            self.program.forbid(
                self._inside(elements) + ([] if minimal else self._outside(elements))
            )

    def _ties(self, limit: int) -> Listing:
        """List all sets of the least cost, or more than `limit` of them."""

        def read(model: Model) -> int | None:
            return self._read(model) if model.optimality_proven else None

        mode = Mode(project="project", opt_mode="optN")
        outcome = self.program.solve(read, mode, limit + 1, conflicts=self._conflicts(limit))
        sets = [elements for elements in outcome.found if elements is not None]
        return Listing(sets, outcome.exhausted and len(sets) <= limit)

    def optimal(self, limit: int, minimal: bool = True) -> Listing:
        """List those of the minimal sets, or of all, that an extension's `#minimize` keeps.

        Optimising first spares listing the others. If no optimal set is minimal, the supersets of
        their minimal subsets are ruled out, and the search goes on.
        """
        budget = limit
        while not self._packed and budget >= 0:
            elements, costs = self._optimum(self._conflicts(limit))
            if elements is None or costs == []:
                break
            if costs is None:
                return Listing([], False)
            listing = self._ties(min(limit, _TIES) if minimal else limit)
            if not minimal:
                return listing
            # Perhaps needless elements cost nothing, and multiply the ties.
            if not listing.complete:
                bounded = ",".join(map(str, ["enum", *costs]))
                listing = self._list(_MINIMAL._replace(opt_mode=bounded), limit)
            smallest = [self.within(elements) or 0 for elements in listing.sets]
            kept = [elements for elements, own in zip(listing.sets, smallest) if elements == own]
            if kept or not listing.complete:
                return Listing(kept, listing.complete)
            for elements in set(smallest):
                self.exclude_above(elements)
            budget -= 10 * len(smallest)
        if budget < 0:
            return Listing([], False)
        return self.minimal(limit) if minimal else self.every(limit)
