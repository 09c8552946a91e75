"""Climb to a local maximum by L-BFGS, after Nocedal and Wright, *Numerical Optimization*, 7.2.

>>> def hill(x):
...     return -float(((x - 3) ** 2).sum()), -2 * (x - 3), np.ones(len(x))
>>> climb(hill, np.zeros(2)).position.round(6).tolist()
[3.0, 3.0]
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reasoner.arrays import Floats

Objective = Callable[[Floats], tuple[float, Floats, Floats]]
"""Gives a value, its gradient, and a rough guess at how sharply it curves along each axis."""

_MEMORY = 20  # Steps from which the curvature is learnt.
_STRIDE = 2.0  # The longest step along any axis. A longer one could leap to a mirrored optimum.
_ITERATIONS = 500


class Summit(NamedTuple):
    """Where a climb ended."""

    position: Floats
    value: float
    settled: bool


def climb(objective: Objective, position: Floats) -> Summit:
    """Return the maximum that is reached from here."""
    value, gradient, curvature = objective(position)
    memory: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORY)
    for _ in range(_ITERATIONS):
        direction = _direction(gradient, curvature, memory)
        if gradient @ direction < 1e-9 + 1e-12 * abs(value):
            return Summit(position, value, True)
        if np.abs(direction).max() > 2 * _STRIDE:
            # A rate on its way to 0 asks for a vast step. Shrunk, that would stall all the others.
            memory.clear()
            direction = (gradient / curvature).clip(-_STRIDE, _STRIDE)
        step = direction / max(1, np.abs(direction).max() / _STRIDE)
        while (found := objective(position + step))[0] < value + 1e-4 * (gradient @ step):
            if np.abs(step := step / 3).max() < 1e-7:
                return Summit(position, value, True)
        if step @ (gradient - found[1]) > 0:
            memory.append((step, gradient - found[1]))
        position, (value, gradient, curvature) = position + step, found
    return Summit(position, value, False)


def _direction(gradient: Floats, curvature: Floats, memory: deque[tuple[Floats, Floats]]) -> Floats:
    direction, shares = gradient.copy(), []
    for step, change in reversed(memory):
        shares.append(step @ direction / (step @ change))
        direction -= shares[-1] * change
    direction /= curvature
    for (step, change), share in zip(memory, reversed(shares)):
        direction += (share - change @ direction / (step @ change)) * step
    return direction
