"""Solve equal parts once.

>>> import numpy as np
>>> alike = Alike([("chain", np.ones(2)), ("star", np.ones(3)), ("chain", np.ones(2))])
>>> alike.spread([[weights.sum() for weights in own] for _, own in alike.shapes]) == [2, 3, 2]
True
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, TypeVar

from reasoner.core.bits import Floats

Shape = TypeVar("Shape", bound=Hashable)
Answer = TypeVar("Answer")


class Alike(Generic[Shape]):
    """Parts, each a shape and an array of weights, grouped so that equal ones are solved once."""

    def __init__(self, parts: Iterable[tuple[Shape, Floats]]) -> None:
        groups: dict[Shape, tuple[list[Floats], dict[bytes, int], list[tuple[int, int]]]] = {}
        self._size = 0
        for shape, weights in parts:
            distinct, seen, slots = groups.setdefault(shape, ([], {}, []))
            slots.append((self._size, seen.setdefault(weights.tobytes(), len(seen))))
            if len(seen) > len(distinct):
                distinct.append(weights)
            self._size += 1
        self.shapes = [(shape, distinct) for shape, (distinct, _, _) in groups.items()]
        """Each shape, with the distinct weights that it has."""
        self._slots = [slots for _, _, slots in groups.values()]

    def spread(self, answers: Sequence[Sequence[Answer] | None]) -> list[Answer | None]:
        """Give each part its answer, from a list of answers for each of `shapes`."""
        spread: list[Answer | None] = [None] * self._size
        for slots, own in zip(self._slots, answers):
            if own:
                for part, i in slots:
                    spread[part] = own[i]
        return spread
