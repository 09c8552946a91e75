"""Sum a smooth function over a great many steps, from its values at a few.

Between two relevant times a probability is a sum of exponentials. It is nearly a polynomial over
any stretch that is short for the rates, or short beside its distance from both ends.

>>> times, weights = rule(np.array([0, 10**6]), 1e-5)
>>> len(times), round(float(weights @ np.exp(-1e-5 * times)))
(52, 99996)
"""

import numpy as np

from reasoner.arrays import Floats, Ints, ramp

_NODES = 10  # In one panel, which is then exact for polynomials of a lower degree.
_SHORT = 24  # Steps, up to which a panel has them all. In a longer one the nodes are distinct.


def rule(relevant: Ints, pace: float) -> tuple[Ints, Floats]:
    """Return times and weights that sum from the first relevant time up to, but not at, the last.

    Each relevant time is among them, and no panel spans one. `pace` bounds the rates together.
    """
    starts, lengths = _panels(relevant[:-1] + 1, np.diff(relevant) - 1, pace)
    short = lengths <= _SHORT
    listed = starts[short].repeat(lengths[short]) + ramp(lengths[short])
    distinct, which = np.unique(lengths[~short], return_inverse=True)
    nodes, own = _panel_rules(distinct)
    times = np.concatenate([relevant, listed, (starts[~short, None] + nodes[which]).ravel()])
    weights = np.append(np.ones(len(relevant) + len(listed)), own[which])
    weights[len(relevant) - 1] = 0
    order = times.argsort()
    return times[order], weights[order]


def _panels(starts: Ints, lengths: Ints, pace: float) -> tuple[Ints, Ints]:
    """Cut stretches into panels that double in length from both ends inwards."""
    found, width = [], int(np.clip(1 / max(pace, 1e-300), _SHORT, 2**61))
    while len(starts):
        done = lengths <= 2 * width
        found.append((starts[done], lengths[done]))
        starts, lengths = starts[~done], lengths[~done]
        found += [(starts, 0 * starts + width), (starts + lengths - width, 0 * starts + width)]
        starts, lengths, width = starts + width, lengths - 2 * width, min(2 * width, 2**61)
    all_starts, all_lengths = map(np.concatenate, zip(*found, (starts, lengths)))
    return all_starts, all_lengths


def _panel_rules(lengths: Ints) -> tuple[Ints, Floats]:
    """Return Chebyshev's nodes on whole steps, and the weights that sum Gram's polynomials."""
    last, degrees = lengths[:, None] - 1.0, np.arange(_NODES)
    nodes = np.rint(last * (1 - np.cos(np.pi * (degrees + 0.5) / _NODES)) / 2)
    x, polynomials = (2 * nodes - last) / (last + 1), [np.zeros(nodes.shape), np.ones(nodes.shape)]
    for k in range(_NODES - 1):
        beta = k * k * (1 - (k / (last + 1)) ** 2) / (4 * k * k - 1)
        polynomials.append(x * polynomials[-1] - beta * polynomials[-2])
    # Over all the steps, each of those but the first sums to 0.
    sums = ((last + 1) * (degrees == 0))[..., None]
    return nodes.astype(np.int64), np.linalg.solve(np.stack(polynomials[1:], axis=1), sums)[..., 0]
