"""Read the likely changes off the posterior of sensors, as `likely.py` does for a part.

The arrays go by point and value, and `joined` marks the points that a window may span. A stretch
goes by the point before it.
"""

from collections.abc import Iterator

import numpy as np

from reasoner.arrays import Bools, Floats, Ints
from reasoner.engine.hmm import Smoother
from reasoner.temporal.likely import LIKELY, Found, Trace, may_be_lost


def changes(
    smoother: Smoother, marginals: Floats, lost: Floats, joined: Bools
) -> Iterator[tuple[int, Found]]:
    """Yield the likely changes, each with the value that is lost."""
    had, has, lost, size = marginals[:-1], marginals[1:], lost[1:], marginals.shape[1]
    stretches, values = np.divmod(np.flatnonzero(may_be_lost(had, has, lost, LIKELY)), size)
    found = [
        (x, *window, likeliest)
        for x in range(size)
        for window, likeliest in Trace(had[:, x], has[:, x], lost[:, x], joined[1:-1]).windows(
            stretches[values == x], LIKELY
        )
    ]
    was, first, last, likeliest = np.array(found, np.int64).reshape(-1, 4).T
    rows, others = np.arange(len(was)), np.arange(size) != was[:, None]
    chances = smoother.traced(has[last] * others, last + 1, first)[rows, was].clip(max=1)
    ways = smoother.origins(likeliest + 1)[rows, was] * has[likeliest]
    became = np.where(others, ways.round(12), -1).argmax(axis=1)
    for (x, i, j, k), chance, y in zip(found, chances.tolist(), became.tolist()):
        if chance >= LIKELY:
            yield x, Found((i, j), k, chance, y)


def scattered(
    marginals: Floats, lost: Floats, joined: Bools, named: Ints
) -> Iterator[tuple[int, int, float]]:
    """Yield the ends of each run of points that likely changed, though at none of the `named`
    stretches, and how likely."""
    starts = (~joined[:-1]).nonzero()[0]
    expected = np.add.reduceat(lost[1:].ravel(), starts * lost.shape[1])
    expected[starts.searchsorted(named, "right") - 1] = 0
    ends = np.append(starts[1:], len(joined) - 1)
    for first, last in zip(starts[expected > 1].tolist(), ends[expected > 1].tolist()):
        losing = lost[first + 1 : last + 1] / np.maximum(marginals[first:last], 1e-300)
        if (chance := 1 - float(marginals[first] @ (1 - losing).prod(axis=0))) > 0.5:
            yield first, last, chance
