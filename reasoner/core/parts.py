"""Fix what clauses force, and split the rest into independent parts.

Variables are numbered from 2, a *literal* is a variable or its negative, and 1 is the constant
`TRUE`. Besides clauses, a problem has *pairs* of literals, which carry weights.

>>> forced, clauses = propagate(6, [2], [(-2, 3, 4), (2, 5), (5, -6)])
>>> forced[2], forced[-3], clauses
(1, -3, [(3, 4), (-6, 5)])
>>> [(part.variables, part.problem.clauses) for part in split([3, 4, 5, 6], clauses, [])]
[([3, 4], ((2, 3),)), ([5, 6], ((-3, 2),))]
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from reasoner.core.run import checkpoint

TRUE = 1
FALSE = -TRUE

Clause = tuple[int, ...]
Pair = tuple[int, int]


class Problem(NamedTuple):
    """Clauses and pairs over the variables 2 to `size`. Equal problems are solved once."""

    size: int
    clauses: tuple[Clause, ...]
    pairs: tuple[Pair, ...] = ()


class Piece(NamedTuple):
    """A problem cut out of a larger one."""

    problem: Problem
    variables: list[int]
    """What its variables, from 2 up, are in the larger problem."""
    pairs: list[int]
    """Likewise, the indices of its pairs."""


class Unsatisfiable(Exception):
    """The clauses have no model. The arguments are variables at the heart of it, if known."""


def propagate(
    size: int, units: Iterable[int], clauses: Iterable[Clause]
) -> tuple[list[int], list[Clause]]:
    """Run unit propagation.

    Return a list, indexed by literal, of each literal itself or else the constant that it is
    forced to be, and the clauses that remain open.
    """
    forced = [*range(size + 1), *range(-size, 0)]
    for literal in units:
        if forced[literal] == FALSE:
            raise Unsatisfiable(abs(literal))
        forced[literal], forced[-literal] = TRUE, FALSE
    checkpoint("fixing forced values")
    remaining = _simplify(clauses, forced)
    queue = [clause[0] for clause in remaining if len(clause) == 1]
    if not queue:
        return forced, remaining

    holding = defaultdict(list)
    for i, clause in enumerate(remaining):
        for literal in clause:
            holding[literal].append(i)
    unknown = list(map(len, remaining))
    for literal in queue:
        if forced[literal] == FALSE:
            raise Unsatisfiable(abs(literal))
        if forced[literal] != TRUE:
            forced[literal], forced[-literal] = TRUE, FALSE
            for i in holding.get(-literal, ()):
                unknown[i] -= 1
                if unknown[i] == 1:
                    queue += [last for last in remaining[i] if forced[last] != FALSE]
    return forced, _simplify(remaining, forced)


def _simplify(clauses: Iterable[Clause], forced: Sequence[int]) -> list[Clause]:
    remaining: dict[Clause, None] = {}
    lookup = forced.__getitem__
    for clause in clauses:
        literals = set(map(lookup, clause))
        if TRUE in literals:
            continue
        literals.discard(FALSE)
        if not literals:
            raise Unsatisfiable(*map(abs, clause))
        if len(set(map(abs, literals))) == len(literals):
            remaining[tuple(sorted(literals))] = None
    return list(remaining)


def components(size: int, groups: Iterable[Sequence[int]]) -> list[int]:
    """Label the variables up to `size` so that those in one group, constants apart, are alike."""
    parent = list(range(size + 1))
    for group in groups:
        root = 0
        for literal in group:
            node = abs(literal)
            if node == TRUE:
                continue
            while (above := parent[node]) != node:
                parent[node] = node = parent[above]
            if node < root:
                parent[root] = root = node
            elif root:
                parent[node] = root
            else:
                root = node
    for node in range(size + 1):  # A parent is never above its child, so one sweep will do.
        parent[node] = parent[parent[node]]
    return parent


def split(
    variables: Sequence[int], clauses: Sequence[Clause], pairs: Sequence[Pair], whole: bool = False
) -> list[Piece]:
    """Group what hangs together, or everything if `whole`, and renumber it in the order given."""
    checkpoint("splitting into parts")
    size = max(variables, default=TRUE)
    labels = [0] * (size + 1) if whole else components(size, chain(clauses, pairs))
    local = [0] * (2 * size + 1)
    local[TRUE], local[FALSE] = TRUE, FALSE
    groups: dict[int, tuple[list[int], list[Clause], list[Pair], list[int]]]
    groups = defaultdict(lambda: ([], [], [], []), {0: ([], [], [], [])} if whole else {})
    for variable in variables:
        own = groups[labels[variable]][0]
        own.append(variable)
        local[variable], local[-variable] = len(own) + 1, -len(own) - 1
    for clause in clauses:
        groups[labels[abs(clause[0])]][1].append(tuple(sorted(map(local.__getitem__, clause))))
    for i, (x, y) in enumerate(pairs):
        _, _, own_pairs, indices = groups[labels[abs(y if -2 < x < 2 else x)]]
        own_pairs.append((local[x], local[y]))
        indices.append(i)
    return [
        Piece(Problem(len(own) + 1, tuple(sorted(own_clauses)), tuple(own_pairs)), own, indices)
        for own, own_clauses, own_pairs, indices in groups.values()
    ]
