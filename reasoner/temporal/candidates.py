"""List a part's candidates: the minimal sets of its elements.

clingo's `domRec` lists minimal sets directly, but slows down as they pile up. So past the first
few, it lists all the sets that survive `needed.lp`, at full speed, and any that include another one
are dropped.

>>> from reasoner.core.parts import Problem
>>> cats = Shape(Problem(3, ((-3, -2),), ((1, 2), (1, 3))), 2, 2, 2, (2, 3))
>>> sorted(list_candidates(cats, 100).sets)
[1, 2]
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from reasoner.core.bits import minimal_sets
from reasoner.core.parts import TRUE, Problem
from reasoner.core.solver.program import clause_facts, facts
from reasoner.core.subsets import Listing, Subsets
from reasoner.errors import Timeout
from reasoner.temporal.network import Shape

DEFAULT_LIMIT = 250_000
"""Candidates that may be listed for one part."""

_ORDINARY = 500  # The size of part up to which a candidate is one unit of work.
_FIRST = 100
_FEW = 1000
_TINY = 3
_SAMPLE = 200
_LONG = 24  # Pruning by a clause costs the square of its length.


def link_facts(problem: Problem, links: int) -> str:
    """Write the input of clauses.lp and surprises.lp."""
    rows = [(i, links + i, x, y) for i, (x, y) in enumerate(problem.pairs[:links])]
    return clause_facts(problem) + facts("_link", rows)


def search(problem: Problem, links: int) -> Subsets:
    """Return the sets of elements that a problem's first so many pairs can have."""
    return Subsets(["surprises"], link_facts(problem, links), 2 * links)


def pruned_search(shape: Shape, derived: Collection[int] = ()) -> Subsets:
    """Return a search that skips many sets, none of them minimal.

    `derived` are gates that nothing constrains, whose clauses therefore hold no run.
    """
    chain_of, supports, held = shape.chains(), [], set[int]()
    for i, clause in enumerate(shape.problem.clauses):
        if not derived or not any(abs(literal) in derived for literal in clause):
            if len(clause) <= _LONG:
                supports += [(i, literal, chain_of.get(abs(literal), 0)) for literal in clause]
            else:
                held.update(map(abs, clause))
    instance = link_facts(shape.problem, shape.links)
    instance += facts("_support", supports) + facts("_held", held)
    return Subsets(["surprises", "needed"], instance, 2 * shape.links)


def affordable(shape: Shape, limit: int, tiny: bool = True) -> int:
    """Return how many candidates `limit` pays for, since those of a larger part cost more.

    If they are `tiny`, as when any one of thousands of components may be to blame, it pays for
    one for each link.
    """
    each_link = shape.links + 1 if tiny and shape.links <= limit // 20 else 0
    return max(min(limit, _FIRST), each_link, limit * _ORDINARY // max(_ORDINARY, shape.size()))


def list_candidates(
    shape: Shape, limit: int, hopeless: Callable[[int], bool] = lambda _: False
) -> Listing:
    """List all candidates, or if there are more than `limit` pays for, some of them.

    `hopeless` is asked, after the first few, whether there are surely more than so many.
    """
    if shape.persists():
        return Listing([0], True)
    plain = search(shape.problem, shape.links)
    found = plain.minimal(min(limit, _FIRST))
    budget = affordable(shape, limit, all(s.bit_count() <= _TINY for s in found.sets))
    if found.complete or budget <= _FIRST:
        return found
    with suppress(Timeout):
        if not hopeless(budget):
            few = budget if budget <= 15 * _FEW else _FEW
            found = plain.minimal(few)
            many = None if found.complete or few == budget else _list_many(shape, budget)
            if many is not None and len(many) <= budget:
                return Listing(many, True)
    return found


def _list_many(shape: Shape, budget: int) -> list[int] | None:
    pruned = pruned_search(shape)
    if _pruning_suffices(shape):
        sets, complete = pruned.every(budget, determined=True)
        return sets if complete else None
    no_priors = shape.links == len(shape.problem.pairs)  # Every chain starts from a known value.
    for cap in (budget // 50, 2 * budget, 6 * budget):
        sets, complete = pruned.every(cap, determined=no_priors)
        if complete:
            return minimal_sets(sets)
        share = _share_minimal(pruned, sets)
        if share * len(sets) > 1.3 * budget:
            return None
        if share < 0.01:
            break
    sets, complete = pruned.minimal(budget)
    return sets if complete else None


def _share_minimal(pruned: Subsets, sets: Sequence[int]) -> float:
    sample = sets[:: 1 + len(sets) // _SAMPLE]
    return sum(pruned.within(elements) == elements for elements in sample) / max(1, len(sample))


def _pruning_suffices(shape: Shape) -> bool:
    """Tell whether a history that no single run can improve is minimal, as with hitting sets.

    It is so where every variable is in a chain that is tied to a constant, clauses want one value
    only of each chain, and no clause mentions a chain twice.
    """
    chain_of = shape.chains()
    pairs = shape.problem.pairs[: shape.links]
    tied = {chain_of[abs(x * y)] for x, y in pairs if TRUE in (abs(x), abs(y))}
    if len(chain_of) < shape.problem.size - TRUE or not tied.issuperset(chain_of.values()):
        return False
    wanted: dict[int, bool] = {}
    return all(
        len({chain_of[abs(x)] for x in clause}) == len(clause) <= _LONG
        and all(wanted.setdefault(chain_of[abs(x)], x > 0) == (x > 0) for x in clause)
        for clause in shape.problem.clauses
    )
