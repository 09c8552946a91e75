"""Search a program's correction sets: the sets of defaults that its answer sets give up.

The minimal ones are the candidates. Sets are integers, as in `reasoner.engine.bits`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import NamedTuple

from reasoner.engine.bits import bitset, members
from reasoner.engine.rules import Rule, Rules
from reasoner.engine.solver.cnf import Cnf
from reasoner.engine.solver.program import AnswerSet, Mode, Program, facts
from reasoner.model.model import KNOWN, Model

COSTS = "speedups/costs"

_BITS = 30  # As in readout.lp.
_EFFORT = 20_000  # Conflicts for each of the cheapest sets.
_ORDINARY = 5000  # The size of model past which a conflict costs more, and fewer are allowed.
_SPARE = 2**32  # From here on, atoms that no part's rules have.
_TIES = 5000  # Optimal sets that are worth listing before it is known that they are minimal.

_MINIMAL = Mode("Domain", "domRec", "project")
# Backtracking through very many answer sets, learnt clauses and restarts cost more than they save.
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


class Corrections:
    """A program, and the sets of its model's defaults that its answer sets give up."""

    def __init__(
        self, model: Model, encodings: Sequence[str], instance: str, cnf: Cnf, rules: Rules | None
    ) -> None:
        size, sizes = len(model.defaults.ids), model.nodes.sizes
        watched = [(sizes[node], node, x) for node, x in rules.watched] if rules else []
        if watched:
            encodings = [*encodings, "speedups/watched"]
            instance += facts("watched", [(size + i, *own) for i, own in enumerate(watched)])
        # The cost vector carries the set, unless there is something to minimise.
        self._packed = COSTS not in encodings and not (rules and rules.costs)
        if self._packed:
            encodings = [*encodings, "speedups/readout"]
            instance += facts("levels", [((size + len(watched)) // _BITS + 1,)])
        self._effort = max(_EFFORT // 10, _EFFORT * _ORDINARY // max(_ORDINARY, model.size))
        self._plain = "enum" if self._packed else "ignore"
        self.program = Program(["speedups/booleans", *encodings], instance, cnf)
        self._atoms = self._add(model, rules) if rules else {}

    def _add(self, model: Model, rules: Rules) -> Mapping[int, int]:
        """Add a user's ground rules, with each input and output tied to the program's own atom."""

        def holds(node: int, value: int) -> int:
            return self.program.literal("holds", model.nodes.sizes.item(node), node, value)

        inputs = {atom: self._literals.get(default, 0) for atom, default in rules.defaults}
        inputs |= {atom: holds(node, x) for atom, node, x in rules.values if node != KNOWN}
        more = [Rule((atom,), ()) for atom, node, true in rules.values if node == KNOWN and true]
        for i, (atom, node, x) in enumerate(rules.outputs):
            inputs[own := _SPARE + i] = holds(node, x)
            more += [Rule((), (atom, -own)), Rule((), (-atom, own))]
        return self.program.add(rules._replace(rules=(*rules.rules, *more)), inputs)

    @cached_property
    def _literals(self) -> dict[int, int]:
        return self.program.literals("given_up")

    def _read(self, answer: AnswerSet) -> int:
        if not self._packed:
            holds = answer.is_true
            return bitset([d for d, literal in self._literals.items() if holds(literal)])
        defaults = 0
        for level in answer.cost:
            defaults = defaults << _BITS | level
        return defaults

    def _list(self, mode: Mode, limit: int, assumptions: Sequence[int] = ()) -> Listing:
        outcome = self.program.solve(
            self._read, mode, limit + 1, assumptions, self._conflicts(limit)
        )
        return Listing(outcome.found, outcome.exhausted and len(outcome.found) <= limit)

    def _conflicts(self, limit: int) -> int:
        """Return the conflicts that the solver may spend on listing so many sets."""
        return 10 * self._effort + 20 * limit

    def _outside(self, defaults: int) -> list[int]:
        inside = set(members(defaults))
        return [-literal for d, literal in self._literals.items() if d not in inside]

    def _inside(self, defaults: int) -> list[int]:
        return [self._literals[d] for d in members(defaults)]

    def minimal(self, limit: int) -> Listing:
        """List the minimal sets, or more than `limit` of them."""
        return self._list(_MINIMAL._replace(opt_mode=self._plain), limit)

    def every(
        self, limit: int, inside: int = 0, allowed: int | None = None, determined: bool = False
    ) -> Listing:
        """List all sets from `inside` up to `allowed`, or more than `limit` of them.

        It is quicker if each set is known to have one answer set only: if that is `determined`.
        """
        assumptions = self._inside(inside) + ([] if allowed is None else self._outside(allowed))
        mode = _EVERY._replace(opt_mode=self._plain, project="no" if determined else _EVERY.project)
        return self._list(mode, limit, assumptions)

    def within(self, allowed: int | None = None, assumptions: Sequence[int] = ()) -> int | None:
        """Return a subset of `allowed` that is minimal among those where the assumptions hold.

        So a set is minimal exactly when it is its own answer.
        """
        assumptions = [*assumptions, *([] if allowed is None else self._outside(allowed))]
        mode = Mode("Domain", opt_mode=self._plain)
        return next(iter(self.program.solve(self._read, mode, 1, assumptions).found), None)

    def always(self, atoms: Sequence[int], windows: Sequence[tuple[int, int]]) -> tuple[int, ...]:
        """Return the places of those of a user's atoms that hold wherever one default of each
        window is given up, and no other."""
        allowed = [[self._literals.get(d, 0) for d in range(i, j + 1)] for i, j in windows]
        guard = self.program.at_most_one_each([list(filter(None, own)) for own in allowed])
        inside = bitset(d for first, last in windows for d in range(first, last + 1))
        assumptions = [guard, *self._outside(inside)]
        left = {place: self._atoms[atom] for place, atom in enumerate(atoms)}

        def false(answer: AnswerSet) -> list[int]:
            return [place for place, literal in left.items() if not answer.is_true(literal)]

        for place in list(left):
            if place in left:
                found = self.program.solve(false, assumptions=[*assumptions, -left[place]]).found
                left = {own: left[own] for own in left.keys() - set(*found)}
        return tuple(sorted(left))

    def core(self) -> int:
        """Return some defaults that cannot all be kept, or none if all can."""
        core = set(self.program.solve(bool, assumptions=self._outside(0)).core)
        return bitset([d for d, literal in self._literals.items() if -literal in core])

    def exclude_above(self, defaults: int) -> None:
        """Rule out the proper supersets of a set."""
        others = [-literal for literal in self._outside(defaults)]
        self.program.forbid(self._inside(defaults), [others])

    def exclude_across(self, groups: Iterable[Iterable[int]]) -> None:
        """Rule out the sets that have a default from each of these groups."""
        known = self._literals
        self.program.forbid([], [[known[d] for d in group if d in known] for group in groups])

    def _optimum(self, conflicts: int) -> tuple[int | None, list[int] | None]:
        """Return the cheapest set found, and its costs if it is sure that none is cheaper."""
        outcome = self.program.solve(self._read, Mode(opt_mode="opt"), -1, conflicts=conflicts)
        if not outcome.found:
            return None if outcome.exhausted else self.within(), None
        costs = self.program.costs()
        return outcome.found[-1], costs if outcome.exhausted or not costs else None

    def cheapest(
        self, minimal: bool = True, proving: bool = False
    ) -> Iterator[tuple[int, int | None]]:
        """Yield distinct sets, cheapest first as far as a bounded effort can tell.

        Each is shrunk to a `minimal` one, and comes with a cost that no later one is below, if
        such a bound was shown. Unless `proving` that, the runners-up get a tenth of the effort.
        """
        for effort in chain([self._effort], repeat(self._effort // (1 if proving else 10))):
            defaults, costs = self._optimum(effort)
            if defaults is not None and minimal:
                defaults = self.within(defaults)
            if defaults is None:
                return
            yield defaults, None if costs is None else sum(costs)
            self.program.forbid(
                self._inside(defaults) + ([] if minimal else self._outside(defaults))
            )

    def _ties(self, limit: int) -> Listing:
        """List all sets of the least cost, or more than `limit` of them."""

        def read(answer: AnswerSet) -> int | None:
            return self._read(answer) if answer.optimality_proven else None

        mode = Mode(project="project", opt_mode="optN")
        outcome = self.program.solve(read, mode, limit + 1, conflicts=self._conflicts(limit))
        sets = [defaults for defaults in outcome.found if defaults is not None]
        return Listing(sets, outcome.exhausted and len(sets) <= limit)

    def optimal(self, limit: int, minimal: bool = True) -> Listing:
        """List those of the minimal sets, or of all, that an extension's `#minimize` keeps.

        Optimising first spares listing the others. If no optimal set is minimal, the supersets of
        their minimal subsets are ruled out, and the search goes on.
        """
        budget = limit
        while not self._packed and budget >= 0:
            defaults, costs = self._optimum(self._conflicts(limit))
            if defaults is None or costs == []:
                break
            if costs is None:
                return Listing([], False)
            listing = self._ties(min(limit, _TIES) if minimal else limit)
            if not minimal:
                return listing
            # Perhaps needless defaults cost nothing, and multiply the ties.
            if not listing.complete:
                bounded = ",".join(map(str, ["enum", *costs]))
                listing = self._list(_MINIMAL._replace(opt_mode=bounded), limit)
            smallest = [self.within(defaults) or 0 for defaults in listing.sets]
            kept = [defaults for defaults, own in zip(listing.sets, smallest) if defaults == own]
            if kept or not listing.complete:
                return Listing(kept, listing.complete)
            for defaults in set(smallest):
                self.exclude_above(defaults)
            budget -= 10 * len(smallest)
        if budget < 0:
            return Listing([], False)
        return self.minimal(limit) if minimal else self.every(limit)
