"""A part in which only some elements may occur.

Points joined by links that cannot change become one variable, so however long a history is, what is
left to solve is about as large as the set of elements allowed.
"""

from collections.abc import Iterable

import numpy as np

from reasoner.core.bits import bitset, members, unpack
from reasoner.core.parts import TRUE, Clause, Piece, propagate, split
from reasoner.temporal.candidates import search
from reasoner.temporal.network import Shape


class Restriction:
    """The histories of a part whose elements are among those `allowed`.

    Given some literals as `exactly`, they have all those elements, and those literals hold.
    """

    def __init__(self, shape: Shape, allowed: int, exactly: Iterable[int] | None = None) -> None:
        size, clauses, _ = shape.problem
        falls, rises = unpack([allowed], 2 * shape.links)[0].reshape(2, -1)
        x, y = shape.pair_array()[: shape.links].T
        merged = np.arange(size + 1)
        merged[y[~falls & ~rises & (x > TRUE) & (y > TRUE)]] = 0
        merged = np.maximum.accumulate(merged)
        merged = np.concatenate([merged, -merged[:0:-1]])
        x, y = merged[x], merged[y]
        rename = merged.tolist().__getitem__

        rules: set[Clause] = {tuple(map(rename, clause)) for clause in clauses}
        for may, before, after in ((falls, x, -y), (rises, -x, y)):
            barred = ~may & (x != y)
            rules.update(zip((-before[barred]).tolist(), (-after[barred]).tolist()))
            if exactly is not None:
                rules.update(zip(before[may].tolist()), zip(after[may].tolist()))
        forced, self.clauses = propagate(size, map(rename, exactly or ()), sorted(rules))
        literals = np.array(forced)[merged]
        self.variables: list[int] = sorted(set(literals[literals > TRUE].tolist()))
        self.pairs = literals[shape.pair_array()]
        """The part's pairs, over the variables that are left."""

    def pieces(self, pairs: list[int], whole: bool = False) -> list[Piece]:
        """Split what is left, with these of its pairs."""
        chosen = list(map(tuple, self.pairs[pairs].tolist()))
        return split(self.variables, self.clauses, chosen, whole)


class Judge:
    """Decides which subsets of `allowed` are candidates. Some history has to be within it."""

    def __init__(self, shape: Shape, allowed: int) -> None:
        links = sorted({element % shape.links for element in members(allowed)})
        (piece,) = Restriction(shape, allowed).pieces(links, whole=True)
        self.size = len(links) + sum(map(len, piece.problem.clauses))
        self._search = search(piece.problem, len(links))
        self._elements = links + [shape.links + link for link in links]
        self._local = {element: i for i, element in enumerate(self._elements)}

    def shrink(self, elements: int) -> int | None:
        """Return a candidate within these elements, if there is one."""
        found = self._search.within(bitset(map(self._local.__getitem__, members(elements))))
        return None if found is None else bitset(map(self._elements.__getitem__, members(found)))
